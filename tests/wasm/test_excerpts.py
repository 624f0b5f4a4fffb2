"""Parts of a trace: `lines=`, pastes from the middle of a run, and a cut last line."""

import pytest

from explorer import ExplorerError, WasmTraceExplorer, wasm
from explorer.wasm.parsing import event_table
from tests.support.screen import Screen
from tests.wasm import recorded
from tests.wasm.recorded import WORDCOUNT, rows

NAME = "wordcount.node26.liftoff"
EARLIER = "written before these lines"


@pytest.fixture(params=["text", "parquet"])
def saved(request, tmp_path):
    (tmp_path / "text").write_text(recorded.text(NAME))
    wasm.to_parquet(tmp_path / "text", tmp_path / "parquet")
    return tmp_path / request.param


@pytest.mark.parametrize(
    "lines", [(0, 10), (700, 900), (None, 5), (-20, None), (1900, -5), (5000, None), (9, 3)]
)
def test_lines_are_a_slice(saved, lines):
    wanted = recorded.trace(NAME).events[slice(*lines)]
    assert rows(wasm.load(saved, lines=lines).events, "line", "bits") == rows(wanted, "line", "bits")


def test_lines_must_be_a_pair(saved):
    with pytest.raises(ExplorerError, match=r"\(start, stop\)"):
        wasm.load(saved, lines=5)


def test_an_excerpt_has_no_initial_bytes(saved):
    pasted = wasm.parse("".join(recorded.text(NAME).splitlines(True)[1900:]), WORDCOUNT)
    for excerpt in (wasm.load(saved, WORDCOUNT, (1900, None)), pasted):
        load = excerpt.events.query("kind == 'load'").iloc[0]
        assert rows(excerpt.memory_at(load.name, load.address, 1), "state") == [EARLIER]
        assert excerpt.untraced_writes.empty and EARLIER in excerpt.notes[0]
    assert not wasm.load(saved, WORDCOUNT, (0, 100)).is_excerpt


@pytest.mark.slow
def test_the_widget_opens_a_part_of_a_trace_that_is_too_large(saved, monkeypatch):
    monkeypatch.setattr(event_table, "total_bytes", lambda: 200_000)
    with pytest.raises(wasm.TraceTooLargeError, match="lines="):
        wasm.load(saved)
    view = WasmTraceExplorer(saved, WORDCOUNT)
    assert rows(view.trace.events, "line") == list(range(1, 501))
    Screen(view).follow("Later lines")
    assert rows(view.trace.events, "line") == list(range(501, 1001)) and view.trace.module


def test_a_pasted_last_return_may_be_cut():
    text = '   1: ~wasm-function[2] "main" {\n   1: } -> 12'
    assert rows(wasm.parse(text).events, "kind") == rows(wasm.load(text.encode()).events, "kind") == ["call"]
    assert rows(wasm.parse(f"{text}3\n").events, "int_value") == [None, 123]


@pytest.mark.slow
@pytest.mark.parametrize("lines", [(0, 700), (700, 900), (700, None)])
def test_a_part_of_a_run_is_neither_the_same_as_the_whole_nor_different(saved, lines):
    part = wasm.load(saved, lines=lines)
    for other in (saved, part):
        compared = wasm.diff(part, other)
        assert compared.verdict == "unknown" and "only a part of its run" in compared.notes[-1]
    assert wasm.diff(wasm.load(saved, lines=(0, 10**6)), saved).verdict == "same"
