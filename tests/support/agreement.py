"""Checks that an explorer's screen, frame, export and code tell one story."""

import ast
import contextlib
import re
import tempfile
from pathlib import Path

import pandas as pd

from explorer.widgets.parts import records_of
from explorer.widgets.parts.tree import Tree
from tests.support.screen import plain


def result_of(code, **variables):
    """The value of the last expression, run where nothing else is defined."""
    *statements, last = ast.parse(code).body
    exec(compile(ast.Module(statements, []), "<code>", "exec"), variables)
    return eval(compile(ast.Expression(last.value), "<code>", "eval"), variables)


def _words(text):
    return re.sub(r"[\W_]", "", text)


def assert_agrees(screen, *, exports=True, **variables):
    """`variables` are the objects that the code refers to and cannot make."""
    view = screen.explorer
    frame, table = view.frame, view._shown_table
    pd.testing.assert_frame_equal(result_of(view.code, **variables), frame)
    assert view.tab in view.tabs
    assert frame.index.is_unique
    assert view.selected is None or view.selected in frame.index
    if table is None or not len(frame.columns):
        assert frame.empty and view.selected is None
        return
    assert view.filter_text == table.box.value
    state = screen.state(table)
    headers = [column["name"] for column in state["columns"]]
    assert set(headers) <= set(frame.columns) and len(set(headers)) == len(headers)
    start, stop = state["start"], state["start"] + len(state["lines"])
    is_tree = isinstance(table.rows, Tree)
    assert is_tree or state["count"] == len(frame)
    rows = frame.loc[table.rows.nodes[start:stop]] if is_tree else frame.iloc[start:stop]
    for line, record in zip(state["lines"], records_of(rows), strict=True):
        for cell, column in zip(line["cells"], table.rows.columns, strict=True):
            text = column.text(record[column.name])
            if len(text) < 300 and text.isprintable():
                assert _words(plain(cell)) == _words(text), (column.name, plain(cell), text)
    if view.selected is not None:
        position = state["selected"]
        assert view.selected == (table.rows.nodes[position] if is_tree else frame.index[position])
    if exports and table._footer in view._root.on_screen():
        _assert_exports(screen, table, frame, headers)


def _assert_exports(screen, table, frame, headers):
    menu = table._footer.parts[-1]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        screen.menu(menu, "Save as CSV")
        screen.menu(menu, "Save as Parquet")
        csv = pd.read_csv(next(Path().glob("*.csv")), skip_blank_lines=False)
        saved = pd.read_parquet(next(Path().glob("*.parquet")))
    copied = [piece for item in screen.state(menu)["items"] for piece in item if "copies" in piece]
    assert [piece["copies"] for piece in copied] == [screen.explorer.code]
    assert len(csv) == len(frame) and set(headers) <= set(csv.columns)
    for name in headers:
        if frame[name].dtype != object:
            assert (
                saved[name].astype("str").fillna("").tolist() == frame[name].astype("str").fillna("").tolist()
            )


def assert_filters_as_shown(screen, **variables):
    """Each column sorts, and what a cell reads finds its row, both as a comparison and as a bare word."""
    view = screen.explorer
    table = view._shown_table
    if table is None or view.frame.empty or table.box not in view._root.on_screen():
        return
    before, frame = view.filter_text, view.frame
    for number, column in enumerate(table.rows.columns):
        held = frame[column.name].dropna()
        for label, value in zip(held.index[:1].tolist(), held.iloc[:1].tolist(), strict=True):
            text = column.text(value)
            if not text or not text.isprintable():
                continue
            quoted = '"' + re.sub(r'([\\"])', r"\\\1", text) + '"'
            is_flag = isinstance(value, bool) and not column.format
            for typed in (f"`{column.name}` == {quoted}", *[quoted] * (not is_flag)):
                screen.type(table.box, typed)
                assert label in view.frame.index and not table.box.error, (typed, screen.error)
                pd.testing.assert_frame_equal(result_of(view.code, **variables), view.frame)
        screen.type(table.box, before)
        screen.send(table, "sort", number)
        screen.send(table, "sort", number)
        assert_agrees(screen, exports=False, **variables)
        screen.send(table, "sort", number)
