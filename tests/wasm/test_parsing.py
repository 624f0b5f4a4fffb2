"""Expected values are the constants in programs/*.wat."""

import gzip
import math
import re
import struct

import pandas as pd
import pytest

from explorer import DecodeError, ExplorerError, LimitError, wasm
from explorer.wasm.parsing import chunks, event_table, skipped_lines
from tests.wasm import recorded
from tests.wasm.recorded import accesses, named, rows, text, trace

COLUMNS = "line kind tier function position opcode depth memory address global_index type width bits"
COLUMNS += " bits_high int_value float_value"


def f32(value):
    return struct.unpack("<I", struct.pack("<f", value))[0]


def f64(value):
    return struct.unpack("<Q", struct.pack("<d", value))[0]


INTEGER_STORES = [
    (0x10, "i8", 1, 0xFF, 255),
    (0x12, "i16", 2, 0x8001, 0x8001),
    (0x14, "i32", 4, 2**32 - 2, -2),
    (0x18, "i64", 8, 2**64 - 3, -3),
    (0x20, "i8", 1, 0x80, 0x80),
    (0x22, "i16", 2, 7, 7),
    (0x24, "i32", 4, 2**32 - 1, -1),
    (0x28, "i64", 8, 9007199254740993, 9007199254740993),
    (0x121, "i32", 4, 0x11223344, 0x11223344),
]
F32_STORES = [
    *map(f32, [3.14159274, -0.0, math.inf, -math.inf]),
    0x7FC00000,
    0xFFA00001,
    f32(1e-10),
    0x7F7FFFFF,
]
F64_STORES = [*map(f64, [math.e, -0.0, math.inf]), 0x7FF0000000000001]
F64_STORES += [*map(f64, [5e-324, 1e50, 1e66, 1e70, 1e80]), 0xFFEFFFFFFFFFFFFF]


@pytest.mark.parametrize("name", named("widths"))
def test_every_dialect_gives_what_the_program_stored(name):
    events = accesses(trace(name).events)
    stores = events[events.kind == "store"]
    assert (len(events), trace(name).skipped_count) == (43, 0)
    assert list(events.columns[:16]) == COLUMNS.split()
    integers = stores[stores.int_value.notna()]
    assert rows(integers, "address", "type", "width", "bits", "int_value") == INTEGER_STORES
    assert rows(stores[stores.type == "f32"], "bits") == F32_STORES
    whole = {"node12": 5, "node20": 6}.get(name.split(".")[1], 10)
    assert rows(stores[stores.type == "f64"], "bits") == F64_STORES[:whole] + [None] * (10 - whole)
    assert (
        stores[stores.type == "f32"].float_value.iloc[6] == struct.unpack("<f", struct.pack("<f", 1e-10))[0]
    )
    assert rows(events.tail(1), "kind", "memory", "address", "bits") == [
        ("load", 0, 0x200, 0x0807060504030201)
    ]


def test_a_cut_f64_keeps_its_value_only_if_the_decimal_is_whole():
    assert rows(trace("widths.node20.liftoff").events[35:39], "float_value") == [1e66, 1e70, 1e80, None]


@pytest.mark.slow
@pytest.mark.parametrize("name", recorded.NAMES)
def test_every_line_is_an_event_or_is_skipped(name):
    lines = [number for number, line in enumerate(text(name).split("\n"), 1) if line.strip()]
    assert sorted([*trace(name).events.line, *trace(name).skipped.line]) == lines
    assert trace(name).skipped.empty != bool(re.search("chatty|torn|cut", name))


@pytest.mark.parametrize("name", [name for name in named("wordcount") if "cut" not in name])
def test_one_program_gives_the_same_events_everywhere(name):
    effects = ("kind", "memory", "address", "type", "width", "bits", "int_value", "float_value")
    assert rows(accesses(trace(name).events), *effects) == rows(
        trace("wordcount.node26.liftoff").events, *effects
    )


@pytest.mark.parametrize("name", named("simd"))
def test_vectors(name):
    expected = ("s128", 16, 0xFFFFFFFE_04030281, 0x80000000_0C0B0A09, None)
    assert rows(trace(name).events, "type", "width", "bits", "bits_high", "int_value")[0] == expected


@pytest.mark.parametrize("name", named("mem64") + named("multimem") + named("f16"))
def test_newer_memories_and_types(name):
    events = trace(name).events
    if "mem64" in name:
        assert rows(events, "address")[::2] == [0x14, 0x80000014, 0x100000014]
    elif "f16" in name:
        assert rows(events, "type", "width", "bits") == [("f16", 2, None)] * 2 + [("i16", 2, 0x3E00)]
    else:
        assert rows(events, "memory", "int_value") == [(0, 111), (1, 222)] * 2


@pytest.mark.parametrize("name", named("globals"))
def test_globals(name):
    events, is_typed = trace(name).events, "node26" in name
    assert rows(events[:3], "kind", "global_index", "int_value") == [
        ("global.get", 0, 7), ("global.set", 0, 8), ("global.set", 1, -2),
    ]  # fmt: skip
    assert rows(events, "type", "bits")[2] == (("i32", 2**32 - 2) if is_typed else (None, None))
    assert rows(events, "int_value", "bits")[4] == (-9007199254740993, 2**64 - 9007199254740993)
    assert rows(events, "bits", "float_value")[6] == (None, 3.141593)
    assert rows(events, "float_value")[13:16] == [math.inf, None, 1e80]
    assert rows(events, "bits", "bits_high")[16] == (0x0706050403020100, 0xFF0E0D0C0B0A0908)
    if is_typed:
        assert rows(events, "type")[22:26] == ["anyref", "(ref null 18)", "(ref null 18)", "(ref i31)"]


def test_inlining_loses_the_direction_of_globals():
    events = trace("optimise.node26.turbofan").events
    assert rows(events[7:9], "kind", "global_index", "int_value") == [
        ("global.unknown", 0, n) for n in (0, 1)
    ]
    assert rows(events, "kind", "opcode")[-2] == ("store", "invalid opcode")


def test_calls():
    calls = trace("calls.node26.turbofan")
    returns = calls.events[calls.events.kind == "return"]
    assert rows(returns[:3], "function", "tier", "int_value", "float_value") == [
        (1, "turbofan", -5, None), (2, "turbofan", -9007199254740993, None), (3, "turbofan", None, 0.0),
    ]  # fmt: skip
    assert calls.function_names[9] == 'ns::f<T>("q") { é'
    assert calls.events.depth.max() == 86


def test_columns_that_touch():
    line = "turbofan    func:123456:0x1234ab" + "load from 0000000000000020 val: i32:1 / 00000001"
    assert rows(wasm.parse(line).events, "function", "position", "address") == [(123456, 0x1234AB, 20)]


def test_unknown_tier_and_type():
    events = wasm.parse("?           func:     0:0x4d     store to 0000000000000020 val: ???").events
    assert rows(events, "tier", "address", "type", "width", "bits") == [(None, 20, None, None, None)]


def test_program_output_in_front_of_a_line():
    chatty = trace("chatty.node26.liftoff")
    assert rows(chatty.events, "line", "address", "int_value")[0] == (2, 0x414, 12345)
    assert rows(chatty.skipped, "reason", "text") == [
        (skipped_lines.OUTPUT, "starting"),
        (skipped_lines.OUTPUT, "total 1"),
    ]
    calls = wasm.parse('50%   1: ~wasm-function[0] "run" {\ndone   1: } -> 24\n')
    assert rows(calls.events, "kind", "depth", "int_value") == [("call", 1, None), ("return", 1, 24)]


def test_damaged_traces_name_the_line():
    assert rows(trace("threads.node26.liftoff.torn-excerpt").skipped, "line", "reason") == [
        (48, skipped_lines.TORN)
    ]
    assert rows(trace("wordcount.miniracer0.14.liftoff.cut").skipped, "line", "reason") == [
        (1927, skipped_lines.CUT)
    ]
    assert (
        rows(trace("chatty.node24.liftoff.lossy-pipe").skipped, "reason").count(skipped_lines.FRAGMENT) == 3
    )


VALUES = ("kind", "function", "position", "address", "global_index", "type", "bits", "bits_high", "int_value")


@pytest.mark.parametrize(
    "name",
    ["widths.node12.liftoff", "widths.node20.liftoff", "widths.node24.liftoff", "widths.node26.liftoff"],
)
def test_no_cut_of_a_memory_line_gives_a_wrong_value(name):
    lines = text(name).splitlines()
    cuts = [(row, line[:end]) for row, line in enumerate(lines) for end in range(1, len(line))]
    events = wasm.parse("".join(f"{cut}\n" for _, cut in cuts)).events
    whole = rows(trace(name).events, *VALUES)
    for number, found in zip(events.line, rows(events, *VALUES), strict=True):
        # At the length where old engines cut a value themselves, the event stays, without its bits.
        assert found[6] is None and found == (*whole[cuts[number - 1][0]][:6], None, None, None)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["globals.node25.turbofan", "globals.node26.liftoff", "unwind.node26.liftoff"]
)
def test_no_cut_of_a_file_gives_a_wrong_value(name):
    for line in text(name).splitlines()[::2]:
        whole = rows(wasm.parse(f"{line}\n").events, *VALUES, "float_value")
        assert rows(wasm.load(f"{line}\n".encode()).events, *VALUES, "float_value") == whole
        for end in range(max(len(line) - 14, 9), len(line)):
            try:
                cut = wasm.load(line[:end].encode())
            except DecodeError:
                continue
            assert rows(cut.events, *VALUES, "float_value") in ([], whole), line[:end]


def test_a_value_from_another_thread_is_not_taken():
    first, second = "liftoff     func:     1:0x17e  load from 000000000000103{} val: ", "  i8:{0} / {0:02x}\n"
    torn = first.format(1) + first.format(2) + second.format(2)
    swapped = first.format(3) + second.format(1) + second.format(3)
    result = wasm.parse(torn + swapped + first.format(4) + second.format(4))
    assert rows(result.events, "address", "bits") == [(1034, 4)]
    assert rows(result.skipped, "reason") == [
        skipped_lines.TORN,
        skipped_lines.INTERLEAVED,
        skipped_lines.FRAGMENT,
    ]


def test_a_value_stays_owed_across_chunks_unless_there_is_one_thread(monkeypatch):
    head, value = "liftoff     func:     1:0x17e  load from 0000000000001031 val: ", "  i8:1 / 01\n"
    whole, torn = head + value, head + head + value
    assert len(wasm.parse(torn + whole * 50).events) == 50
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1100)
    assert len(wasm.parse((torn + value) * 2 + torn + whole * 50 + value + whole).events) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"$ node --trace-wasm run.js\n\n" + data.replace(b"\n", b"\n\n"),
        lambda data: re.sub(rb" +", b" ", data),
        lambda data: re.sub(rb"(?m)^(?=.)", b"2026-01-01T10:00:00Z ", data),
        lambda data: gzip.compress(data[:999]) + gzip.compress(data[999:]),
        lambda data: data.replace(b" ", "\xa0".encode()),
        lambda data: data.replace(b"store", b"\x1b[01;31m\x1b[Kstore\x1b[m\x1b[K"),
        lambda data: b"x" * 5_000_000 + data,
    ],
)
def test_files_as_users_save_them(change):
    name = "wordcount.node26.liftoff.all"
    changed = wasm.load(change(text(name).encode())).events
    pd.testing.assert_frame_equal(changed.drop(columns="line"), trace(name).events.drop(columns="line"))


@pytest.mark.parametrize(
    "name", ["wordcount.node26.liftoff.all", "chatty.node26.liftoff", "globals.node26.liftoff"]
)
def test_chunks_do_not_show(name, monkeypatch):
    whole = trace(name)
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1100)
    pieces = wasm.load(text(name).encode())
    pd.testing.assert_frame_equal(pieces.events, whole.events)
    pd.testing.assert_frame_equal(pieces.skipped, whole.skipped)
    last = pieces.events.index[-1]
    assert pieces.text(last) == text(name).splitlines()[pieces.events.line[last] - 1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (recorded.line("load", 0, "i8", 1).encode("utf-16"), "UTF-16"),
        (recorded.WORDCOUNT.read_bytes(), "a Wasm module, not a trace"),
        (text("bulk.node26.liftoff").replace("\n", "\r").encode(), "CR alone"),
        (b"hello\n", "no V8 trace lines"),
        (gzip.compress(text("widths.node26.liftoff").encode())[:200], "gzipped trace is damaged"),
    ],
)
def test_what_is_no_trace_is_named(data, cause):
    with pytest.raises(ExplorerError, match=cause):
        wasm.load(data)


def test_an_empty_trace_answers():
    empty = wasm.load(b"", recorded.WORDCOUNT)
    assert empty.events.empty and empty.functions.empty and empty.calls.empty and empty.last_write(0).empty
    assert wasm.diff(empty, empty).first is None


def test_limits(monkeypatch):
    with pytest.raises(LimitError, match="pasted text"):
        wasm.parse("x" * ((64 << 20) + 1))
    bomb = wasm.load(gzip.compress(b"x\n" * 300_000 + b"liftoff func\n"))
    assert (bomb.skipped_count, len(bomb.skipped)) == (300_001, 100_001)
    assert "100,001 of the 300,001" in bomb.notes[0]
    monkeypatch.setattr(event_table, "_BYTES_AN_EVENT", 1 << 40)
    with pytest.raises(LimitError, match="to_parquet"):
        wasm.load(text("bulk.node26.liftoff").encode())


def test_recognises():
    assert all(wasm.recognises(recorded.HERE / "traces" / f"{name}.txt.gz") for name in recorded.NAMES)
    assert not any(map(wasm.recognises, [recorded.WORDCOUNT, b"", b"liftoff", b"\x1f\x8bno", b"PAR1no"]))


def test_pasted_lines_may_end_in_cr_alone():
    assert wasm.parse(text("bulk.node26.liftoff").replace("\n", "\r")).events.line.tolist() == [*range(1, 8)]
