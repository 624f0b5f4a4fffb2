"""The trace explorer's screen follows its inputs, and what it shows can be filtered."""

import os
import shutil
import struct
import time
from pathlib import Path

import pandas as pd
import pytest

from explorer import ExplorerError, WasmTraceExplorer, samples, wasm
from tests.support.agreement import result_of
from tests.support.screen import Screen
from tests.wasm import recorded
from tests.wasm.recorded import WORDCOUNT, trace

BULK = recorded.HERE / "traces/bulk.node26.liftoff.txt.gz"
TURBOFAN = samples.path("wasm/wordcount.turbofan.txt.gz")
_PACKINGS = {"i8": "<B", "i16": "<H", "i32": "<i", "i64": "<q", "f32": "<f", "f64": "<d"}


def opened(*arguments):
    view = WasmTraceExplorer(*arguments)
    return view, Screen(view)


def sort_by(screen, table, name):
    screen.send(table, "sort", [column["name"] for column in screen.state(table)["columns"]].index(name))


@pytest.mark.parametrize(
    ("typed", "query"),
    [
        ("id == 102", "index == 102"),
        ("wordcount.c:55", "source_line == 55"),
        ('source == "wordcount.c:94"', "source_line == 94"),
        ("value > 100", "int_value > 100"),
        ("copy_word", "function == 7"),
        ('function_name == "copy_word"', "function == 7"),
    ],
)
def test_what_is_shown_filters(typed, query):
    view, screen = opened()
    screen.type("Filter", typed)
    assert len(view.frame) and view.frame.index.equals(view.trace.events.query(query).index)


def test_values_are_the_numbers_that_their_bits_spell():
    events = trace("widths.node26.liftoff").events
    assert {"i64", "f32", "f64"} <= set(events.type)
    for kind, bits, value in zip(events.type, events.bits.tolist(), wasm.values(events), strict=True):
        packed = bits.to_bytes(struct.calcsize(_PACKINGS[kind]), "little")
        (number,) = struct.unpack(_PACKINGS[kind], packed)
        assert value is None if number != number else struct.pack(_PACKINGS[kind], value) == packed


def test_integers_and_floats_sort_and_compare_as_numbers():
    view, screen = opened(trace("widths.node26.liftoff"))
    numbers = sorted(view.frame.value.dropna())
    assert set(map(type, numbers)) == {int, float}
    sort_by(screen, "Events", "value")
    assert view.frame.value.dropna().tolist() == numbers
    widest = max((number for number in numbers if type(number) is int), key=abs)
    screen.type("Filter", f"value == {widest}")
    assert abs(widest) > 2**53 and set(view.frame.value) == {widest}
    screen.type("Filter", f"value == {widest - 1}")
    assert view.frame.empty


def test_ordinary_filters_do_not_work_out_every_value():
    view, screen = opened()
    for typed in ('kind == "store"', "copy_word", "address > 0x400"):
        screen.type("Filter", typed)
    worked_out = view._table.arrangement.answer._whole_columns
    assert "value" not in worked_out
    screen.type("Filter", "value > 100")
    assert "value" in worked_out


def test_the_source_pane_doubts_a_file_that_was_edited_and_rebuilt(tmp_path):
    source, module = (Path(shutil.copy(path, tmp_path)) for path in (WORDCOUNT.with_suffix(".c"), WORDCOUNT))
    built = time.time() - 10
    for path in (source, module):
        os.utime(path, (built, built))
    _, screen = opened(TURBOFAN, module)
    screen.select("Events", 2)
    assert "wordcount.c:" in screen.text and "changed" not in screen.text
    source.write_text("// a new first line\n" + source.read_text())
    module.write_bytes(module.read_bytes())
    screen.select("Events", 3)
    assert "lines may have moved" in screen.text and "wordcount.wasm has changed on disk" in screen.text


def test_copied_code_sorts_kinds_as_the_screen_does():
    view, screen = opened()
    sort_by(screen, "Events", "kind")
    assert view.frame.kind.tolist() == sorted(view.frame.kind)
    pd.testing.assert_frame_equal(result_of(view.code), view.frame)


@pytest.mark.slow
def test_another_trace_starts_clean_and_a_reload_keeps_the_place(tmp_path):
    path = shutil.copy(samples.path("wasm/wordcount.liftoff.txt.gz"), tmp_path)
    view, screen = opened(path, WORDCOUNT)
    screen.type("Filter", "copy_word")
    screen.tab("History")
    screen.type("Address", "0x2980")
    screen.select("History", 1)
    chosen = view.selected
    screen.click("Reload")
    assert view.selected == chosen and view.trace.module
    shutil.copy(BULK, path)
    screen.type("Address", "0x20")
    screen.click("Reload")
    assert len(view.frame) and view.frame.index.equals(wasm.load(BULK).history(0x20).index)
    screen.type("Trace", str(TURBOFAN))
    assert screen.state("Address")["value"] == "" and "Type an address" in screen.state("History")["empty"]
    screen.tab("Events")
    assert view.filter_text == "" and len(view.frame) == len(view.trace.events)


def test_next_keeps_an_address_that_was_typed_but_not_entered():
    _, screen = opened()
    screen.tab("Memory")
    screen.type("After event", "5")
    screen.send("Address", "edit", "0x2980")
    screen.click("Next")
    assert screen.state("Address")["value"] == "0x2980"
    assert "0x2980  history" in screen.text and "After event 6" in screen.text


@pytest.mark.slow
@pytest.mark.parametrize("clear", [lambda s: s.type("Module", ""), lambda s: s.click("Remove")])
def test_the_module_can_be_cleared(clear):
    view, screen = opened()
    screen.select("Events", 3)
    clear(screen)
    assert view.trace.module is None and "source" not in view.frame and view.selected == 3
    screen.type("Trace", str(TURBOFAN))
    assert view.trace.module is None and screen.error == ""


def test_messages_advise_no_python_arguments():
    view, screen = opened()
    screen.type("Module", str(recorded.module("widths")))
    assert "does not match" in screen.error and "=" not in screen.error
    screen.follow("Use it where it fits")
    assert screen.error == "" and "unknown" in set(view.frame.attribution)
    screen.type("Trace", str(WORDCOUNT))
    screen.tab("Record")
    screen.type("Node", "no-such-node")
    screen.click("Record")
    assert "not a trace" in screen.error and "not found" in screen.error and "=" not in screen.error


def test_long_names_keep_the_end_that_tells_them_apart():
    stem = "engine::storage::Table<std::basic_string<char, std::char_traits<char> > >::insert"
    names = [f"{stem}(int)", f"{stem}(double)", "deeply::" * 12 + "innermost"]
    view, screen = opened(
        "".join(f'1: ~wasm-function[{n}] "{name}" {{\n1: }}\n' for n, name in enumerate(names))
    )
    for tab, column in (("Functions", "name"), ("Calls", "function_name")):
        screen.tab(tab)
        shown = [row[column] for row in screen.rows(tab)]
        assert (
            all(map(str.endswith, shown, ["(int)", "(double)", "innermost"])) and max(map(len, shown)) <= 60
        )
        screen.type("Filter", f'{column} == "{shown[1]}"')
        assert view.frame[column].tolist() == [names[1]]


def test_filter_and_reveal_act_on_the_open_tab():
    view, _ = opened()
    view.tab = "Functions"
    view.filter("function == 7")
    assert view.tab == "Functions" and view.frame.name.tolist() == ["copy_word"]
    view.reveal(0)
    assert (view.tab, view.selected) == ("Functions", 0)
    with pytest.raises(ExplorerError, match="did you mean stores"):
        view.filter("storez > 1")
    assert view.tab == "Functions"
    view.filter('kind == "load"')
    assert view.tab == "Events" and set(view.frame.kind) == {"load"}
    view.tab = "Calls"
    view.filter("make_word")
    assert set(view.frame.function_name) == {"make_word"} and "ending" in view.frame


def test_filter_and_reveal_return_to_the_events_after_a_method_has_left_them():
    view, _ = opened()
    view.show_history(0x2980)
    view.filter('kind == "store"')
    assert view.tab == "Events" and len(view.frame) == (view.trace.events.kind == "store").sum()
    view.compare(TURBOFAN, "v8")
    view.reveal(view.diff.first.a)
    assert view.tab == "Events" and view.selection.name == view.diff.first.a
    view.compare(TURBOFAN, "v8")
    view.filter('verdict == "differs"')
    assert (
        view.tab == "Diff"
        and (view.frame.reason == "function").sum() == 922
        and set(view.frame.verdict) == {"differs"}
    )
