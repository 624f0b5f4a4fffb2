import random

import numpy as np
import pytest

from explorer import ExplorerError, wasm
from tests.wasm.recorded import line, rows, trace


def test_last_write_finds_stores_that_cover_the_bytes():
    stores = [(0x10, "i64", 1), (0x12, "i16", 2), (0x17, "i32", 3), (0x12, "i8", 4)]
    written = wasm.parse(
        "".join(line("store", *store) for store in stores) + line("store", 0x12, "i8", 5, memory=1)
    )
    assert written.last_write(0x11).index.tolist() == [0]
    assert written.last_write(0x12).index.tolist() == [3]
    assert written.last_write(0x12, before=10**9).index.equals(written.last_write(0x12).index)
    assert written.last_write(0x12, before=3).index.tolist() == [1]
    assert written.last_write(0x12, width=2).index.tolist() == [1, 3]
    assert written.last_write(0x10, width=16).index.tolist() == [0, 1, 2, 3]
    assert written.last_write(0x12, memory=1).index.tolist() == [4]
    assert written.last_write(0x1B).empty and written.last_write(0x10, before=0).empty
    assert written.history(0x13).index.tolist() == [0, 1]


def test_the_planted_bug_is_the_last_writer():
    wordcount = trace("wordcount.node26.liftoff", with_module=True)
    writers = wordcount.last_write(0x2980, width=4)
    assert rows(writers, "line", "function_name", "source_line")[-1] == (698, "copy_word", 55)


def test_each_byte_says_how_it_is_known():
    bare, named = trace("bulk.node26.liftoff"), trace("bulk.node26.liftoff", with_module=True)
    assert rows(bare.memory_at(0, 0x13, 2), "value", "state", "event") == [
        (0x11, "observed", 0),
        (None, "unknown", None),
    ]
    assert rows(named.memory_at(0, 0x13, 2), "value", "state") == [(0x11, "initial"), (0, "initial")]
    assert rows(named.memory_at(0, 0x10000, 1), "state") == ["unknown"]
    assert rows(bare.memory_at(1, 0x20, 2), "value", "state", "event") == [(1, "stored", 1), (0, "stored", 1)]
    after_fill = bare.memory_at(2, 0x20, 1)
    assert rows(after_fill, "value", "state", "untraced_write") == [(0x22, "observed", True)]
    assert bare.untraced_writes.index.tolist() == named.untraced_writes.index.tolist() == [2, 3, 4, 5]


def test_a_store_with_no_bits_leaves_unknown_bytes():
    half = trace("f16.node26.liftoff", with_module=True)
    assert rows(half.memory_at(1, 0x10, 3), "state") == ["unknown", "unknown", "initial"]
    assert half.untraced_writes.empty


def test_vectors_and_high_addresses():
    vector = trace("simd.node26.liftoff").memory_at(0, 0x10, 16).value
    assert bytes(vector.tolist()).hex() == "81020304feffffff090a0b0c00000080"
    assert rows(trace("mem64.node20.liftoff").memory_at(5, 0x100000014, 1), "value") == [3]
    top = wasm.parse(line("store", 2**64 - 4, "i32", 0x11223344))
    assert rows(top.memory_at(0, 2**64 - 1, 1), "address", "value") == [(2**64 - 1, 0x11)]


def test_replay_agrees_with_a_dictionary():
    chance, memory, lines, contradicted = random.Random(1), {}, [], []
    for event in range(3000):
        kind, width = chance.choice(["load", "store"]), chance.choice([1, 2, 4, 8])
        address, data = chance.randrange(3000), bytes(chance.choices([0, 0, 0, 7], k=width))
        if kind == "load" and any(memory.get(address + at, byte) != byte for at, byte in enumerate(data)):
            contradicted.append(event)
        memory.update(enumerate(data, address))
        lines.append(line(kind, address, f"i{8 * width}", int.from_bytes(data, "little")))
    replayed = wasm.parse("".join(lines))
    assert replayed.untraced_writes.index.tolist() == contradicted
    assert rows(replayed.memory_at(2999, 3, 3100), "value") == list(map(memory.get, range(3, 3103)))


def test_heat_map_leaves_out_unused_memory():
    heat = wasm.parse("".join(line("load", a, "i8", 0) for a in (0x10, 0x11, 0x9000, 0x10))).heat_map(
        rows=2, columns=2
    )
    assert (heat.counts.tolist(), heat.addresses.tolist()) == ([[2, 1], [0, 1]], [0x10, 0x9000])
    assert (heat.block_bytes, heat.lines.tolist()) == (2, [1, 3, 5])
    wordcount = trace("wordcount.node26.liftoff.all")
    stores = wordcount.events.index[wordcount.events.kind == "store"]
    assert wordcount.heat_map(stores).counts.sum() == len(stores)


@pytest.mark.parametrize(
    "ask",
    [
        lambda bulk: bulk.memory_at(7, 0, 1),
        lambda bulk: bulk.memory_at(-1, 0, 1),
        lambda bulk: bulk.memory_at(0, 0, 1 << 40),
        lambda bulk: bulk.memory_at(0, 2**64 - 1, 2),
        lambda bulk: bulk.last_write("0x20"),
        lambda bulk: bulk.last_write(0x20, before=-1),
        lambda bulk: bulk.stack(1.5),
        lambda bulk: bulk.heat_map(np.array([99])),
    ],
)
def test_bad_questions_are_refused(ask):
    with pytest.raises(ExplorerError):
        ask(trace("bulk.node26.liftoff"))
