"""Answers stay right beside other threads, and too little memory is an error that gives advice."""

import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

from explorer import LimitError, dwarf, interop, samples, wasm
from explorer.core import limits, memory
from explorer.dwarf.types.shapes import Shapes
from tests.dwarf_types.building import load_c
from tests.dwarf_types.test_damage import FIRST, reference, with_variable
from tests.test_results import for_debug_info, for_image, for_kernel, for_trace, tables_of, trace

MIB = 1 << 20


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_shape_is_whole_when_another_thread_matches_the_declarations_first(tmp_path, monkeypatch):
    (tmp_path / "a.c").write_text("struct far *pointer; int main(void) { return 0; }")
    (tmp_path / "b.c").write_text("struct far { char bytes[24]; } far;")
    subprocess.run(["gcc", "-g", "a.c", "b.c"], cwd=tmp_path, check=True)
    info = dwarf.load(tmp_path / "a.out")
    ids, shapes, read = info.find("far", "structure_type").index, info.catalogue.shapes, Shapes._read

    def overtaken(*arguments):
        lacking = read(*arguments)
        monkeypatch.undo()
        shapes.of(ids)
        return lacking

    monkeypatch.setattr(Shapes, "_read", overtaken)
    assert shapes.of(ids, "bit_size").tolist() == [24 * 8] * 2


@pytest.mark.slow
@pytest.mark.parametrize("make", [for_debug_info, for_trace, for_kernel, for_image])
def test_threads_get_the_answers_that_one_thread_gets(make):
    alone, arguments, _ = make()
    expected = {name: get() for name, get in tables_of(alone, arguments)}
    subject = dwarf.load(samples.path("dwarf/inventory")) if make is for_debug_info else make()[0]

    def ask(name):
        found = getattr(subject, name)
        return found(*arguments.get(name, ())) if callable(found) else found

    interval, names = sys.getswitchinterval(), [name for name in expected for _ in range(2)]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            answers = list(pool.map(ask, names))
    finally:
        sys.setswitchinterval(interval)
    for name, answer in zip(names, answers, strict=True):
        assert answer.to_csv() == ask(name).to_csv() == expected[name].to_csv(), name


@pytest.fixture(params=[1, 2], ids="cgroups {}".format)
def container(request, tmp_path, monkeypatch):
    """A group without a limit, inside one of 512 MiB of which 412 are in use and 90 are cached files."""
    if request.param == 2:
        own, root, name, unlimited, counters = "0::", "", "memory.max", "max", "anon {}\nfile {}\n"
    else:
        own, root, name, unlimited = "5:cpu,cpuacct:/\n4:memory:", "memory", "memory.limit_in_bytes", 2**63
        counters = "total_rss {}\ntotal_cache {}\n"
    for group, limit in (("pod", 512 * MIB), ("pod/kernel", unlimited)):
        (folder := tmp_path / root / group).mkdir(parents=True)
        (folder / name).write_text(f"{limit}\n")
        (folder / "memory.stat").write_text(counters.format(412 * MIB, 90 * MIB))
    (tmp_path / "own").write_text(f"{own}/pod/kernel\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)


def test_a_containers_limit_is_honoured(container, tmp_path):
    assert memory.total_bytes() == 512 * MIB
    memory.check_room(100 * MIB)
    with pytest.raises(MemoryError):
        memory.check_room(101 * MIB)
    info = load_c(tmp_path, "char large[1 << 22];")
    with pytest.raises(LimitError, match=r"not enough memory .* 0\.5 GiB in all; give a path"):
        info.globals("large")
    assert len(info.globals("large[:10]")) == 10
    with pytest.raises(LimitError, match="fewer addresses"):
        info.lookup(np.arange(1_000_000))
    with pytest.raises(LimitError, match="fewer bytes"):
        trace().memory_at(0, 0, 16 * MIB)


def test_a_failed_allocation_gives_advice_and_spoils_nothing(monkeypatch):
    info = dwarf.load(samples.path("dwarf/inventory"))
    with monkeypatch.context() as patch:
        patch.setattr(info.index, "names", lambda ids: np.empty(1 << 60, np.uint8))
        with pytest.raises(LimitError, match=r"memory for DebugInfo\.entries.*ask for a part") as raised:
            _ = info.entries
    assert raised.value.__context__ is None
    assert len(info.entries) == len(info.index)


@pytest.mark.parametrize("compare", [dwarf.diff, dwarf.growth, dwarf.coverage_changes])
def test_a_failed_allocation_in_a_comparison_gives_advice(compare, monkeypatch):
    info = dwarf.load(samples.path("dwarf/inventory"))
    monkeypatch.setattr(info.index, "column", lambda *given, **named: np.empty(1 << 60, np.uint8))
    with pytest.raises(LimitError, match="not enough memory"):
        compare(info, info)


def test_a_failed_allocation_in_a_paste_gives_advice(monkeypatch):
    monkeypatch.setattr("explorer.wasm.loading.read_blocks", lambda *given: np.empty(1 << 60, np.uint8))
    with pytest.raises(LimitError, match="save the text"):
        wasm.parse("")


@pytest.mark.parametrize("question", ["find", "layout", "globals", "referrers", "meanings"])
def test_a_name_past_its_limit_is_refused(question):
    with pytest.raises(LimitError, match="the name is over the limit of 1,000,000"):
        getattr(dwarf.load(samples.path("dwarf/inventory")), question)("1 " * 500_001)


def test_the_widest_range_of_memory_costs_only_what_was_touched():
    loaded = trace()
    accesses = loaded.events.query("kind in ('load', 'store')")
    assert loaded.history(0, 256 * MIB).index.equals(accesses.index)
    assert peak_bytes(partial(loaded.last_write, 0, width=256 * MIB)) < 16 * MIB
    with pytest.raises(LimitError, match="16,777,216 bytes"):
        loaded.memory_at(0, 0, 16 * MIB + 1)


@pytest.mark.parametrize(("start", "width"), [(0, 5000), (1003, 2999), (1005, 2998), (1021, 1), (1001, 33)])
def test_last_writers_of_a_range_with_gaps(start, width):
    places = [1000, 1020, 1002, 2047, 2047, 3999, 4002, 3990]
    line = "liftoff     func:     0+0x10     store to {:08x} val: i32:1 / 00000001\n"
    loaded = wasm.parse("".join(map(line.format, places)))
    writers = {byte: event for event, place in enumerate(places) for byte in range(place, place + 4)}
    expected = {event for byte, event in writers.items() if start <= byte < start + width}
    assert loaded.last_write(start, width=width).index.tolist() == sorted(expected)


def test_fields_far_past_the_limit_are_refused_before_they_are_listed():
    levels = (b"\2s\0\4" + (b"\3m\0" + reference(FIRST + 19 * (n + 1))) * 2 + b"\0" for n in range(60))
    info = with_variable(b"".join(levels) + b"\2e\0\4\0")
    assert len(info.globals(depth=3)) == 15
    assert peak_bytes(partial(pytest.raises, LimitError, info.globals)) < 200 * MIB


def test_fields_are_counted_exactly(tmp_path, monkeypatch):
    info = load_c(tmp_path, "struct { struct { int a, b[3]; } in[5]; char c[100]; } v[4];")
    count = 1 + 4 * (3 + 5 * 6)
    monkeypatch.setattr("explorer.dwarf.globals.flatten._WORTH_COUNTING", 0)
    monkeypatch.setattr(limits, "FIELDS", limits.Limit("fields", count, "fields"))
    assert len(info.globals()) == count
    monkeypatch.setattr(limits, "FIELDS", limits.Limit("fields", count - 1, "fields"))
    with pytest.raises(LimitError):
        info.globals()


def test_a_foreign_type_past_the_nesting_limit_is_refused_before_it_is_converted():
    levels = (b"\2s\0\4\3m\0" + reference(FIRST + 12 * (n + 1)) + b"\0" for n in range(10_001))
    with pytest.raises(LimitError, match="is that deep"):
        interop.from_dwarf(with_variable(b"".join(levels) + b"\2e\0\4\0"), 1)


def test_addresses_as_text_have_the_limit_of_a_paste():
    with pytest.raises(LimitError, match="pasted text"):
        dwarf.load(samples.path("dwarf/inventory")).lookup("1 " * (limits.PASTE.most // 2 + 1))
