"""While the DWARF decoders are not compiled, a trace is drawn first and its source lines follow."""

import shutil

import nbclient
import nbformat
import pandas as pd
import pytest

from explorer import ExplorerError, LimitError, WasmTraceExplorer, samples, wasm
from explorer.core import drafts
from explorer.wasm.module import naming
from tests.support.screen import Screen

TRACE, MODULE = samples.path("wasm/wordcount.liftoff.txt.gz"), samples.path("wasm/wordcount.wasm")
NOTE = "follow once their decoders are compiled"


@pytest.fixture
def whole():
    wasm.load(TRACE, MODULE)
    return WasmTraceExplorer(TRACE, MODULE)


@pytest.fixture
def uncompiled(whole, monkeypatch):
    monkeypatch.setattr(drafts, "is_ready", lambda function: False)


def preview(view):
    return view._repr_mimebundle_()[0]["text/html"]


def test_with_the_decoders_compiled_there_is_no_draft(whole):
    assert NOTE not in preview(whole)
    assert "wordcount.c:" in preview(whole)


def test_the_draft_has_function_names_and_the_browser_then_gets_the_rest(whole, uncompiled):
    view = WasmTraceExplorer(TRACE, MODULE)
    drawn = preview(view)
    assert NOTE in drawn
    assert whole.frame["function_name"].iloc[0] in drawn
    assert "wordcount.c:" not in drawn
    screen = Screen(view)
    view._receive({"event": "hello", "view": "test"}, [])
    assert "wordcount.c:" in str(screen.sent[-1])
    assert screen.rows("Events") == Screen(whole).rows("Events")
    assert NOTE not in screen.text


@pytest.mark.parametrize(
    "ask",
    [
        lambda view: view.frame,
        lambda view: view.trace.events,
        lambda view: view.filter("source_line > 20") or view.frame,
        lambda view: setattr(view, "filter_text", "source_line > 20") or view.frame,
        lambda view: setattr(view, "selected", 700) or view.selection.to_frame(),
        lambda view: pd.DataFrame([view.code]),
    ],
)
def test_code_never_sees_the_draft_even_if_the_files_are_gone(whole, monkeypatch, tmp_path, ask):
    paths = [shutil.copy(path, tmp_path) for path in (TRACE, MODULE)]
    expected = ask(WasmTraceExplorer(*paths))
    monkeypatch.setattr(drafts, "is_ready", lambda function: False)
    view = WasmTraceExplorer(*paths)
    assert NOTE in preview(view)
    shutil.rmtree(tmp_path)
    pd.testing.assert_frame_equal(ask(view), expected)


def test_a_module_that_does_not_fit_is_refused_at_once(uncompiled):
    with pytest.raises(wasm.ModuleMismatchError):
        WasmTraceExplorer(TRACE, samples.path("wasm/accounts.wasm"))


def test_functions_leave_nothing_out(uncompiled):
    assert wasm.load(TRACE, MODULE).events["source_line"].notna().any()


def test_a_draft_can_be_closed(uncompiled):
    view = WasmTraceExplorer()
    view.close()
    with pytest.raises(ExplorerError, match="closed"):
        _ = view.frame


@pytest.mark.parametrize(
    ("trouble", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (MemoryError, LimitError)]
)
def test_code_gets_what_stops_the_work_and_can_ask_again(whole, uncompiled, monkeypatch, trouble, raised):
    def fail(binaries):
        raise trouble

    view = WasmTraceExplorer(TRACE, MODULE)
    with monkeypatch.context() as patch, pytest.raises(raised):
        patch.setattr(naming, "load_binaries", fail)
        _ = view.frame
    pd.testing.assert_frame_equal(view.frame, whole.frame)
    assert Screen(view).error == ""


def test_a_browser_is_shown_what_stops_the_work(uncompiled, monkeypatch):
    def fail(binaries):
        raise MemoryError

    screen = Screen(WasmTraceExplorer(TRACE, MODULE))
    monkeypatch.setattr(naming, "load_binaries", fail)
    assert "not enough memory" in screen.error


@pytest.mark.slow
def test_a_notebook_that_nobody_watches_saves_the_whole_view():
    code = "import explorer.core.drafts; explorer.core.drafts.is_ready = lambda _: False\n"
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(code + "explorer.WasmTraceExplorer()")]
    )
    assert "wordcount.c:" in nbclient.execute(notebook).cells[0].outputs[-1].data["text/html"]
