"""Damaged input gives a result or an ExplorerError. EXPLORER_FUZZ_ROUNDS asks for a longer pass."""

import os
import random
from contextlib import suppress

import pytest

from explorer import DecodeError, ExplorerError, refmap, samples
from explorer.samples.refmap.build_image import STACK_POINTER, STACK_TABLE

ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", 150))
IMAGE = samples.path("refmap/shop.elf").read_bytes()
LOG = samples.path("refmap/crash.log").read_bytes()


def damaged(data, seed):
    chance, changed = random.Random(seed), bytearray(data)
    for _ in range(chance.choice([1, 2, 8])):
        at, source = chance.randrange(len(data)), chance.randrange(len(data))
        patch = chance.choice(
            [chance.randbytes(1), b"\xff\xff\xff\x7f", b"\xff" * 4, data[source & -4 :][:4]]
        )
        at &= -len(patch)
        changed[at : at + len(patch)] = patch
    return bytes(changed[: chance.randrange(len(data))] if chance.random() < 0.1 else changed)


def attempt(call, *arguments, **options):
    with suppress(ExplorerError):
        return call(*arguments, **options)


@pytest.mark.slow
def test_maps():
    tables = {"instance": refmap.load(IMAGE).table, "stack": STACK_TABLE}
    walked = set()
    for seed in range(ROUNDS * 4):
        for kind, table in tables.items():
            try:
                steps = refmap.walk(damaged(table, seed), (0, 4, 10, 28)[seed % 4], kind=kind).steps
                walked.add(kind)
            except DecodeError as error:
                steps = error.steps
            assert all(step.text for step in steps[:200])
    assert walked == set(tables)


@pytest.mark.slow
def test_images():
    loaded = 0
    for seed in range(ROUNDS):
        if image := attempt(refmap.load, damaged(IMAGE, seed)):
            loaded += 1
            assert image.maps["class_count"].sum() <= len(image.classes)
            attempt(refmap.references, image)
            attempt(refmap.lay_frame, image, LOG.decode(), 10, sp=STACK_POINTER)
            for position in random.Random(seed).choices(image.objects["position"].tolist(), k=4):
                attempt(refmap.object_at, image, position)
    assert loaded


def test_logs():
    image = refmap.load(IMAGE)
    logs = [damaged(LOG, seed).decode("latin-1") for seed in range(ROUNDS)]
    assert sum(bool(attempt(refmap.lay, image, log, address=0x7F3A64001A40)) for log in logs)
    assert sum(bool(attempt(refmap.lay_frame, image, log, 10, sp=STACK_POINTER)) for log in logs)
