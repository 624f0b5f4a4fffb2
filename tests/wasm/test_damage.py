"""Truncates and mutates our samples, then asks every question. EXPLORER_FUZZ_ROUNDS makes it longer."""

import os
import random
from contextlib import suppress
from functools import partial

import pytest

from explorer import DecodeError, ExplorerError, wasm
from tests.wasm import recorded

ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", "25"))
NAMES = ["widths.node12.liftoff", "widths.miniracer0.14.liftoff.all", "simd.node22.turbofan"]
NAMES += ["globals.node25.turbofan", "globals.node26.turbofan", "optimise.node26.turbofan"]
NAMES += ["unwind.node26.liftoff", "atomics.node24.liftoff", "chatty.node26.liftoff"]
PIECES = [b"\n", b" ", b"9" * 20, b"f" * 16, b"4294967295", b"-", b"\xff", b"\0", b"}", b'"', b"e+", b"val: "]


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 2, 20])):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        new = [
            chance.choice(PIECES),
            chance.randbytes(1),
            b"%d" % chance.randrange(10),
            data[other : other + 40],
        ]
        new = chance.choice(new)
        data[at : at + chance.choice([0, len(new), len(new), 5])] = new
    return bytes(data[: chance.randrange(len(data) + 1)] if chance.random() < 0.2 else data)


def survivors(loads, clean):
    """How many damaged inputs load. One that does must then answer every question."""
    count = 0
    for load in loads:
        try:
            trace = load()
        except ExplorerError:
            continue
        count += 1
        with suppress(wasm.IncomparableError, DecodeError):
            ask_everything(trace, clean)
    return count


def ask_everything(trace, clean):
    assert trace.functions.loads.sum() == (trace.events.kind == "load").sum()
    assert len(trace.calls) == (trace.events.kind == "call").sum()
    assert trace.heat_map().counts.sum() == trace.events.address.count()
    assert set(trace.untraced_writes.kind) <= {"load"}
    for event in trace.events.index[-2:]:
        trace.stack(event), trace.text(event), trace.memory_at(event, 0, 2000), trace.last_write(16, event, 8)
    for rule in ("effects", "v8"):
        result = wasm.diff(trace, clean, rule)
        assert result.frame.empty == (result.first is None)
        assert result.omitted.index.intersection(result.uncompared.index).empty
        assert wasm.diff(trace, trace, rule).first is None


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_damaged_traces(name):
    chance, data = random.Random(name), recorded.text(name).encode()
    modules = (chance.choice([None, recorded.module(name)]) for _ in range(ROUNDS))
    loads = (partial(wasm.load, damaged(data, chance), module, partial=True) for module in modules)
    assert survivors(loads, recorded.trace(name)) > ROUNDS // 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["wordcount.node26.turbofan", "globals.node26.turbofan", "bulk.node26.liftoff"]
)
def test_damaged_modules(name):
    chance, data, clean = random.Random(name), recorded.module(name).read_bytes(), recorded.trace(name)
    loads = (partial(clean.with_module, damaged(data, chance), partial=True) for _ in range(ROUNDS))
    assert survivors(loads, clean) > 0


def test_damaged_parquet_files(tmp_path):
    name = "widths.miniracer0.14.liftoff.all"
    wasm.to_parquet(recorded.text(name).encode(), tmp_path / "out")
    chance, data = random.Random(1), (tmp_path / "out").read_bytes()
    assert survivors([partial(wasm.load, data)], recorded.trace(name)) == 1
    loads = (partial(wasm.load, damaged(data, chance)) for _ in range(4 * ROUNDS))
    assert survivors(loads, recorded.trace(name)) < 4 * ROUNDS
