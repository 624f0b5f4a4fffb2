"""The static HTML that a saved notebook keeps in place of a widget."""

from html import escape
from typing import Any

from explorer.widgets.parts.part import State

_ROWS = 12
# MathJax leaves these classes alone; it would typeset a name such as $a$b.
_NO_MATHEMATICS = "tex2jax_ignore mathjax_ignore"


def html(drawing: State, file_name: str = "") -> str:
    body = "".join(_part(state) for state in drawing["parts"].values())
    note = "a picture of the first view, without later changes; run the cell to explore"
    heading = f"<p><b>{escape(drawing['title'])}</b> {_text([file_name])} <i>({note})</i></p>"
    return f'<div class="{_NO_MATHEMATICS}">{heading}{body}</div>'


def _text(content: list[Any]) -> str:
    plain = "".join(piece if isinstance(piece, str) else piece["text"] for piece in content)
    # JupyterLab's own typesetter skips only code.
    return f"<code>{escape(plain)}</code>" if plain else ""


def _table(rows: list[list[list[Any]]], names: list[str]) -> str:
    header = "".join(f"<th>{escape(name)}</th>" for name in names)
    cells = ("".join(f'<td style="text-align:left">{_text(cell)}</td>' for cell in row) for row in rows)
    return f"<table><tr>{header}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>" if rows else ""


def _part(state: State) -> str:
    kind = state["kind"]
    if kind in ("rows", "bytes"):
        lines = state["lines"][state["top"] - state["start"] :][:_ROWS]
        if kind == "bytes":
            return _table([[[line["address"]], [line["hex"]], line["beside"]] for line in lines], [])
        indented = [[["· " * line.get("depth", 0), *line["cells"][0]], *line["cells"][1:]] for line in lines]
        return _table(indented, [column["name"] for column in state["columns"]])
    if kind == "facts":
        return _table(state["facts"], [])
    text = {"text": "value", "stepper": "text"}.get(kind)
    shown = _text(state[text]) if text else ""
    return shown and f"<p>{shown}</p>"
