"""Truncated and mutated samples give a result or one of our errors. EXPLORER_FUZZ_ROUNDS makes it longer."""

import os
import random
from contextlib import suppress

import pytest

from explorer import ExplorerError, ascend, samples
from tests.ascend.inputs import CASES, SAMPLE
from tests.ascend.test_kernels import SMALL

ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", 150))
REPORT = samples.path("ascend/report.txt").read_text()


def damaged(data):
    generator = random.Random(len(data))
    for _ in range(ROUNDS):
        changed = bytearray(data)
        for _ in range(generator.randint(1, 6)):
            at, count = generator.randrange(len(data)), generator.choice([1, 1, 1, 4, 8])
            elsewhere = data[generator.randrange(len(data)) :][:count].ljust(count)
            changed[at : at + count] = generator.choice(
                [generator.randbytes(count), b"\xff" * count, elsewhere]
            )
        yield bytes(changed[: generator.randrange(len(data))] if generator.random() < 0.1 else changed)


def query_kernels(data):
    ascend.recognises(data)
    for kernel in ascend.load(data):
        assert repr(kernel) and kernel.problems is not None
        for name in kernel.functions["name"]:
            kernel.code(name), kernel.callers(name)
        ascend.mark_loops(kernel.instructions), kernel.mix(), kernel.mix("name")
        kernel.locate(REPORT, next(iter(kernel.entries), None))


def query_code(data):
    for mode in ("scalar", "simt"):
        ascend.mark_loops(ascend.sweep(data, mode=mode))
    ascend.classify(data)


def sample(name):
    return samples.path(f"ascend/{name}").read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "query"),
    [
        (sample("synthetic.o"), query_kernels),
        (b"host" + SMALL * 2, query_kernels),
        (sample("synthetic.o")[0x100:0x210], query_code),
        (
            b"0x4020000d, 41600000 # end\n0b101 0x15e0000515400000",
            lambda data: query_code(data.decode("latin-1")),
        ),
        (sample("instr_log.dump")[:900], lambda data: ascend.hottest(ascend.load_log(data))),
        (sample("patterns.csv"), lambda data: ascend.classify(0x020C0880, patterns=data)),
        (sample("report.txt"), lambda data: ascend.load(SAMPLE)[0].locate(data.decode("latin-1"))),
        (
            b"".join(path.read_bytes() for path in sorted(CASES.glob("t*.txt"))),
            lambda data: ascend.findings(ascend.read_report(data.decode("latin-1"))),
        ),
    ],
    ids=["kernel", "host", "code", "words", "log", "patterns", "report", "report alone"],
)
def test_damage(data, query):
    query(data)
    for changed in damaged(data):
        with suppress(ExplorerError):
            query(changed)
