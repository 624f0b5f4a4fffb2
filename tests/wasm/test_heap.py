import pickle

import pytest

from explorer import WasmTraceExplorer, wasm
from tests.support import needs
from tests.support.screen import Screen
from tests.wasm.built import BARE, built, marked_line, recorded
from tests.wasm.recorded import rows, trace

PAST, AFTER_FREE = "write past a block", "use after free"
C_BUGS = {
    "terminator": (PAST, 10),
    "twice": ("double free", 40),
    "moved": (AFTER_FREE, 16),
    "dangling": (AFTER_FREE, 8),
    "format": (PAST, 6),
    "clear": (PAST, 40),
    "inside": ("invalid free", 64),
    "below": ("write before a block", 24),
    "stale": (AFTER_FREE, 48),
    "local": ("invalid free", None),
}
RUST_BUGS = {"grown": (AFTER_FREE, 16), "twice": ("double free", 36), "clear": (PAST, 21)}
PLANTED = [("more_bugs.c", case, *expected) for case, expected in C_BUGS.items()]
PLANTED += [("more_bugs.rs", case, *expected) for case, expected in RUST_BUGS.items()]


@pytest.mark.slow
@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(("source", "case", "fault", "size"), PLANTED)
def test_a_planted_bug_is_the_first_fault(source, case, fault, size, level):
    faults = recorded(source, case, level).heap_faults
    lines = [marked_line(source, f"{case} {verb}") for verb in ("faults", "allocated")]
    assert rows(faults, "fault", "block_size", "source", "allocated_source")[0] == (fault, size, *lines)
    if freed := marked_line(source, f"{case} freed"):
        assert faults.freed_source.iloc[0] == freed


@pytest.mark.slow
@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("source", ["correct.c", "correct.rs"])
def test_a_correct_program_has_no_fault(source, level):
    recording = recorded(source, None, level)
    assert not recording.heap_notes and len(recording.allocations) > 100
    assert recording.heap_faults.empty


@pytest.mark.slow
def test_blocks_are_those_that_the_program_prints():
    recording = recorded("correct.c", None, 2)
    printed = [
        tuple(map(int, text.split()[1:])) for text in recording.skipped.text if text.startswith("took")
    ]
    taken = recording.allocations.query("allocated_source == 'correct.c:11'")
    assert len(printed) > 30 and rows(taken, "address", "byte_size") == printed


def test_a_bulk_copy_out_of_a_freed_block_is_found_and_saved(tmp_path):
    module = built("more_bugs.c", 2, "-mbulk-memory")
    recording = wasm.record(module, "stale", out=tmp_path / "text")
    columns = "fault", "source", "offset", "byte_count", "block_size", "reused_source"
    line = marked_line("more_bugs.c", "stale faults")
    assert rows(recording.heap_faults, *columns) == [(AFTER_FREE, line, 0, 40, 48, None)]
    assert recording.events.opcode[recording.heap_faults.index[0]] == "memory.copy"
    wasm.to_parquet(tmp_path / "text", tmp_path / "parquet")
    assert wasm.load(tmp_path / "parquet", module).heap_faults.equals(recording.heap_faults)


@pytest.mark.slow
def test_correct_bulk_copies_are_no_fault():
    recording = recorded("correct.rs", None, 2, "-Ctarget-feature=+bulk-memory")
    assert (recording.events.opcode == "memory.copy").any()
    assert not recording.heap_notes and recording.heap_faults.empty


def test_an_overflow_is_one_fault_of_its_own_block():
    recording = recorded("bugs.c", "h")
    columns = "fault", "source", "offset", "byte_count", "block_size", "allocated_source"
    assert rows(recording.heap_faults, *columns) == [(PAST, "bugs.c:9", 16, 20, 16, "bugs.c:11")]
    assert rows(recording.stack(recording.heap_faults.index[0]), "source_line")[-2:] == [14, 9]
    assert pickle.loads(pickle.dumps(recording.heap_faults)).equals(recording.heap_faults)


@pytest.mark.slow
@pytest.mark.parametrize("level", [0, 1, 2])
def test_a_stale_pointer_is_found_though_its_bytes_are_in_use_again(level):
    recording = recorded("bugs.c", "u", level)
    columns = "fault", "source", "allocated_source", "freed_source", "reused_source"
    assert rows(recording.heap_faults, *columns) == [
        (AFTER_FREE, "bugs.c:7", "bugs.c:18", "bugs.c:20", "bugs.c:21")
    ]
    event, address = recording.heap_faults.index[0], recording.heap_faults.address.iloc[0]
    assert rows(recording.blocks_at(address, event), "allocated_line", "is_live")[-2:] == [
        (18, False),
        (21, True),
    ]


@pytest.mark.parametrize(
    ("source", "case", "read", "expected"),
    [
        ("bugs.c", "h", 7, ["fill, bugs.c:9", "heap  bugs.c:14"]),
        ("bugs.c", "u", 7, ["uaf, bugs.c:21", "freed at bugs.c:20"]),
        ("bugs.c", "s", 8, ["stack, bugs.c:27", "strcpy(name, s);"]),
        ("bugs.c", "m", 8, ["receive, bugs.c:34", "memcpy(packet.body, wire, n);"]),
        pytest.param(
            "overflow.rs", None, 2, ["main, overflow.rs:8", "line 8: guilty"], marks=pytest.mark.slow
        ),
    ],
)
def test_a_click_on_the_wrong_value_leads_to_the_guilty_line(source, case, read, expected):
    view = WasmTraceExplorer(recorded(source, case))
    screen = Screen(view)
    screen.type("Filter", f'kind == "load" and user_source == "{source}:{read}" and value != 100')
    screen.follow(screen.rows("Events")[0]["value"], within="Events")
    assert [words for words in expected if words not in screen.text] == []


def test_a_program_without_lines_still_leads_out_of_the_library():
    faults = recorded("more_bugs.c", "format", 1, "-g0").heap_faults
    assert rows(faults, "fault", "function_name")[0] == (PAST, "format")


def test_a_trap_is_shown_at_its_line():
    recording = recorded("bugs.c", "t")
    assert rows(recording.trap_stack.query("not is_library"), "function_name", "source_line") == [
        ("main", 43),
        ("trap", 36),
        ("balance", 7),
    ]
    shown = Screen(WasmTraceExplorer(recording)).text
    assert "a trap in balance, bugs.c:7" in shown and "the read that is wrong" in shown


def test_the_summary_leads_to_the_fault_and_its_block():
    view = WasmTraceExplorer(recorded("bugs.c", "h"))
    screen = Screen(view)
    screen.follow("1 heap fault")
    assert view.selection.source == "bugs.c:9" and "heap  bugs.c:14" in screen.text
    view.show_memory(view.selection.address - 4, view.selected)
    assert "byte 12 of 16 bytes at" in screen.text
    screen.tab("Allocations")
    assert [row["allocated_source"] for row in screen.rows("Allocations")][-2:] == ["bugs.c:11", "bugs.c:12"]


def test_the_last_lines_of_a_saved_recording_are_an_excerpt(tmp_path):
    wasm.record(built("bugs.c"), "u", out=tmp_path / "trace.txt")
    lines = (tmp_path / "trace.txt").read_text().splitlines(True)
    tail = wasm.parse("".join(lines[-20:]), built("bugs.c"))
    assert tail.run and tail.is_excerpt and "mid-run" in tail.heap_notes[0]


def test_a_saved_recording_keeps_its_heap(tmp_path):
    first = wasm.record(built("bugs.c"), "u", out=tmp_path / "trace.txt")
    wasm.to_parquet(tmp_path / "trace.txt", tmp_path / "trace.parquet")
    again = wasm.load(tmp_path / "trace.parquet", built("bugs.c"))
    assert len(first.heap_faults) == 1 and again.heap_faults.equals(first.heap_faults)
    assert again.allocations.equals(first.allocations)


@pytest.mark.parametrize(("count", "faults"), [(10, []), (11, [(PAST, 10)])])
def test_an_allocator_of_the_programs_own(count, faults):
    recording = recorded("arena.c", count, 1, *BARE)
    assert rows(recording.allocations, "byte_size") == [10, 10, 16]
    assert rows(recording.heap_faults, "fault", "offset") == faults


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_an_inlined_allocator_is_said_and_nothing_is_reported(debug):
    recording = recorded("arena.c", 11, 1, *BARE, "-DHOW=always_inline", debug)
    assert "inlined" in recording.heap_notes[0]
    assert recording.allocations.empty and recording.heap_faults.empty
    view = WasmTraceExplorer(recording)
    view.show_tab("Faults")
    assert recording.heap_notes[0] in Screen(view).text


def test_other_reasons_for_no_heap_are_said():
    module = built("bugs.c")
    cases = {
        "none was given": trace("wordcount.node26.liftoff"),
        "names no allocator": trace("wordcount.node26.liftoff", with_module=True),
        "calls": wasm.record(module, "h", calls=False),
        "arguments": wasm.record(module, "h", instrument=False),
    }
    for words, recording in cases.items():
        assert (
            words in recording.heap_notes[0] and recording.allocations.empty and recording.heap_faults.empty
        )


@pytest.mark.slow
def test_an_allocator_with_only_some_names_gives_no_false_fault(tmp_path):
    # This build exports malloc and free, but its realloc has no name.
    package = needs.npm("sql.js@1.12.0") / "dist"
    script = tmp_path / "query.cjs"
    script.write_text(
        "require(process.argv[2])().then((SQL) => new SQL.Database().exec("
        "`select group_concat(hex(zeroblob(200))) from (values (1), (2), (3))`));"
    )
    recording = wasm.record(script, package / "sql-wasm-debug.js", module=package / "sql-wasm-debug.wasm")
    assert "inlined or has no known name" in recording.heap_notes[0] and recording.heap_faults.empty
