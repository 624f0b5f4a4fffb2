import re
import shutil

import pytest

from explorer import ExplorerError, WasmTraceExplorer, samples, wasm
from explorer.widgets.wasm.cells import brief_name
from tests.support import needs
from tests.support.screen import Screen
from tests.wasm import recorded
from tests.wasm.built import built
from tests.wasm.recorded import WORDCOUNT, text, trace

HEAT = "Accesses by address and time"


def opened(*arguments):
    widget = WasmTraceExplorer(*arguments)
    return widget, Screen(widget)


def test_from_a_wrong_count_to_the_line_that_wrote_it():
    widget, screen = opened()
    screen.type("Filter", 'kind == "load" and source_line == 94 and int_value == 0')
    assert widget.frame.address.tolist() == [0x2980]
    screen.follow("0", within="Events")
    assert (widget.selection.function_name, widget.selection.source_line) == ("copy_word", 55)
    assert re.search(r"copy_word  wordcount.c:55\ncount_word  wordcount.c:\d+\nrun  ", screen.text)
    screen.follow("history")
    stores = widget.frame[widget.frame.kind == "store"]
    assert stores.source_line.tolist()[-2:] == [66, 55]
    assert widget.selection.source_line == 55


def test_filters_by_click():
    widget, screen = opened(trace("wordcount.node26.mixed"), WORDCOUNT)
    for menu, item in (
        ("kind", "store"),
        ("tier", "liftoff"),
        ("function_name", "copy_word"),
        ("type", "i8"),
    ):
        screen.menu(menu, item)
    events = widget.trace.events
    expected = events.query('kind == "store" and tier == "liftoff" and function == 7')
    assert len(expected) and widget.frame.index.equals(expected.index)


def test_the_heat_map_follows_and_narrows_the_filter():
    widget, screen = opened()
    screen.type("Filter", 'kind == "store"')
    counts = screen.state(HEAT)["counts"]
    assert sum(map(sum, counts)) == len(widget.frame)
    screen.send(HEAT, "pick", 1, 10, 20, 90)
    assert 0 < len(widget.frame) == sum(sum(row[10:91]) for row in counts[1:21])
    assert sum(map(sum, screen.state(HEAT)["counts"])) == len(widget.frame)


def test_memory_follows_the_slider():
    widget, screen = opened(trace("bulk.node26.liftoff", with_module=True))
    screen.follow("4 loads after an untraced write")
    screen.type("Address", "0x20")

    def line():
        state = screen.state("Memory bytes")
        found = state["lines"][2 - state["start"]]
        return found["hex"][:10], found["spans"][0][-1]

    for event, expected in enumerate(
        [("????????00", "unknown"), ("0100000000", "stored"), ("2222222200", "untraced")]
    ):
        screen.send("Time", "change", event)
        assert line() == expected
    screen.type("After event", "99")
    assert "from 0 to 6" in screen.error and "After event 2" not in screen.text
    screen.type("After event", "2")
    screen.follow("event 2")
    assert widget.selection.name == 2 and "an untraced write" in screen.text


def test_functions_and_calls_lead_to_their_events():
    widget, screen = opened()
    screen.tab("Functions")
    screen.follow("hash")
    assert set(widget.frame.function_name) == {"hash"}
    screen.tab("Calls")
    row = screen.rows("Calls")[1]
    assert (row["function_name"], row["ending"]) == ("make_word", "returned")
    screen.follow(row["events"], within="Calls")
    assert widget.frame.kind.iloc[[0, -1]].tolist() == ["call", "return"]


def test_doubtful_attribution_is_marked_until_the_module_is_given():
    widget, screen = opened(trace("wordcount.node26.turbofan"))
    assert screen.rows("Events")[2]["function"] == "0 ?" and "may have inlined" in screen.text
    screen.tab("Functions")
    assert screen.rows("Functions")[0]["function"] == "0 ?"
    screen.type("Module", str(recorded.module("widths")))
    assert "does not match" in screen.error and widget.trace.module is None
    screen.type("Module", str(WORDCOUNT))
    screen.tab("Events")
    row = screen.rows("Events")[2]
    assert (row["function"], row["function_name"], row["attribution"]) == ("↳ 1", "make_word", "repaired")
    screen.select("Events", 2)
    assert "1 make_word (inlined in 0)" in screen.text


def test_diff_opens_at_the_first_difference():
    widget, screen = opened()
    screen.tab("Diff")
    screen.type("Other trace", str(samples.path("wasm/wordcount.turbofan.txt.gz")))
    assert "No real difference" in screen.text
    widget, screen = opened(wasm.diff(trace("wordcount.node26.liftoff"), trace("wordcount.node26.turbofan")))
    screen.choose("Rule", "v8")
    assert (widget.selection.a, widget.selection.reason) == (2, "function")
    assert "922 differences" in screen.text


def test_skipped_lines_are_counted_and_listed():
    _, screen = opened(text("threads.node26.liftoff.torn-excerpt"))
    screen.follow("1 line skipped")
    assert screen.rows("Skipped lines")[0]["line"] == "48"


def test_a_bad_file_leaves_the_last_view_and_a_stale_module_is_set_aside(tmp_path):
    widget, screen = opened(trace("wordcount.node26.liftoff"), shutil.copy(WORDCOUNT, tmp_path))
    screen.type("Trace", str(WORDCOUNT))
    assert "not a trace" in screen.error and len(widget.frame) == 1965
    screen.type("Trace", str(recorded.HERE / "traces/bulk.node26.liftoff.txt.gz"))
    assert len(widget.frame) == 7 and "set aside" in screen.text
    with pytest.raises(ExplorerError, match="no row"):
        widget.reveal(7)


@pytest.mark.slow
def test_recording():
    needs.tool("node")
    widget, screen = opened()
    screen.tab("Record")
    screen.type("Arguments", "3")
    screen.click("Record")
    assert "main returned 3" in screen.text
    screen.tab("Record")
    screen.choose("Tier", "turbofan")
    screen.click("Record and compare")
    assert widget.diff.first is None and set(widget.diff.b.events.tier) == {"turbofan"}


@pytest.mark.slow
def test_recording_takes_input_a_folder_and_a_scripts_own_module(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/note").touch()
    widget, screen = opened()

    def record(**fields):
        screen.tab("Record")
        for label, value in fields.items():
            screen.type(label.replace("_", " "), str(value))
        screen.click("Record")
        assert screen.error == ""
        return widget.trace

    echo = built("../../writers/echo.c")
    assert "a b typed closed" in record(Run=echo, Arguments="'a b'", Input="typed").outcome
    assert "opened" in record(Folder=tmp_path).outcome
    script = recorded.HERE / "programs/run.js"
    assert record(Run=script, Arguments=f"{WORDCOUNT} 3", Folder="").module is None
    assert "count_word" in set(record(Its_module=WORDCOUNT).events.function_name)
    screen.tab("Record")
    screen.type("Bulk and host writes", False)
    assert not record().run.instrumented


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        None,
        "calls.node26.liftoff",
        "f16.node24.liftoff",
        "globals.node25.turbofan",
        "mem64.node26.turbofan",
        "multimem.node26.liftoff",
        "optimise.node26.turbofan",
        "simd.node22.turbofan",
        "threads.node26.liftoff.all",
        "widths.node12.liftoff",
    ],
)
@pytest.mark.parametrize("with_module", [False, True])
def test_every_tab_draws_every_sort_of_event(name, with_module):
    widget, screen = opened(trace(name, with_module) if name else b"")
    for position in range(0, min(len(widget.frame), 43), 3):
        screen.select("Events", position)
        assert f"{position}, a " in screen.text
    widget.compare(widget.trace)
    for tab in widget.tabs:
        screen.tab(tab)
        assert screen.error == ""


@pytest.mark.parametrize(
    ("name", "brief"),
    [
        ("Grid<int>::at(int)", "Grid<int>::at(int)"),
        (
            "std::pair<Iterator<int>, bool> std::table<int, std::hash<int> >::emplace<int>(int const&)",
            "std::table<…>::emplace<…>(…)",
        ),
        (
            "<alloc::vec::Vec<alloc::string::String, A> as core::ops::drop::Drop>::drop",
            "<alloc::vec::Vec<…> as core::ops::drop::Drop>::drop",
        ),
    ],
)
def test_long_names_are_folded(name, brief):
    assert brief_name(name) == brief
