"""One type's members, beside its byte map and its declaration."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from explorer.core.errors import LimitError
from explorer.core.layouts import CACHE_LINE, GAP_KINDS, Field, offset_text
from explorer.dwarf import DebugInfo, Layout
from explorer.widgets.parts import (
    Bar,
    ByteMap,
    Choice,
    Code,
    Column,
    Content,
    Piece,
    Record,
    Split,
    Stack,
    Tabs,
    Text,
    Tree,
)

_CACHE_LINES = {size: f"{size} bytes" for size in (32, 64, 128, 256)}
_MOST_ROWS = 12
_MOST_LINES = 2000
_IN_BYTES = "In bytes, and after a colon any further bits"


def declaration_lines(lines: list[tuple[str, int | None]]) -> list[Content]:
    """The lines of a layout, with comments set back and gaps brought forward."""
    shown: list[Content] = []
    for line, _ in lines[:_MOST_LINES]:
        code, mark, comment = line.rpartition("/*")
        style = "warning" if code.lstrip().startswith(("/* hole", "/* padding")) else ""
        shown.append([Piece(code, style), Piece(mark + comment, "muted")] if mark else line)
    return shown + [Piece(f"… and {len(lines) - _MOST_LINES:,} more lines", "muted")] * (
        len(lines) > _MOST_LINES
    )


def _amount(name: str, row: Record) -> str:
    return "?" if row[name] is None else offset_text(row[name])


class _Members:
    """A layout's frame as a tree. Nodes are its rows."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._depths = frame["depth"].to_numpy()

    def roots(self) -> np.ndarray:
        return np.flatnonzero(self._depths == 0)

    def children(self, node: int) -> np.ndarray:
        following = self._depths[node + 1 :]
        inside = following[: np.argmax(np.append(following <= self._depths[node], True))]
        return node + 1 + np.flatnonzero(inside == self._depths[node] + 1)

    def parent(self, node: int) -> int | None:
        outer = np.flatnonzero(self._depths[:node] < self._depths[node])
        return int(outer[-1]) if len(outer) else None

    def has_children(self, nodes: np.ndarray) -> np.ndarray:
        return np.append(self._depths, 0)[nodes + 1] > self._depths[nodes]

    def describe(self, nodes: np.ndarray) -> pd.DataFrame:
        return self._frame.take(nodes)


class LayoutView(Stack):
    """`link` makes a link into the tree, and `open_type` shows the layout of a type by its id."""

    def __init__(self, link: Callable[[int, str], Piece], open_type: Callable[[int], object]) -> None:
        self._link = link
        self._open_type = open_type
        self.layout: Layout | None = None
        self._heading = Text(style="grow")
        self._cache_line = Choice("Cache line", _CACHE_LINES, lambda _: self._draw(), CACHE_LINE)
        self.tools = Bar(self._heading, self._cache_line)
        columns = [
            Column("name", render=self._name),
            Column("offset", render=partial(_amount, "bit_offset"), title=_IN_BYTES, right=True),
            Column("bytes", render=partial(_amount, "bit_size"), title=_IN_BYTES, right=True),
            Column("type", render=self._type),
            Column("note", lambda note: Piece(note, "muted")),
        ]
        self.members = Tree(
            "Members",
            columns,
            on_select=lambda _: self._light(),
            on_toggle=self._draw,
            mark=lambda row: "warning" if row["kind"] in GAP_KINDS else "",
            empty="It has no members.",
        )
        self._map = ByteMap("Byte map", self._choose_field, lines=8)
        self._code = Code("Declaration")
        self._views = Tabs({"Byte map": self._map, "Declaration": self._code}, self._draw)
        super().__init__(self.tools, Split(self.members, self._views, 0.46))
        self.visible = False

    def show(self, info: DebugInfo, name_or_id: str | int) -> Layout:
        try:
            layout = info.layout(name_or_id, expand=True)
        except LimitError:
            layout = info.layout(name_or_id)
        self.layout = None
        self._heading.value = [
            self._link(layout.entry, layout.heading),
            Piece(f"  {layout.summary}", "muted"),
        ]
        self.members.height = min(max(len(layout.frame), 3), _MOST_ROWS)
        self.members.show(_Members(layout.frame))
        # A variant or an anonymous member says nothing until it is opened.
        top = layout.frame[layout.frame["depth"] == 0]
        for position in np.flatnonzero((top["kind"] == "variant") | top["name"].isna())[::-1].tolist():
            self.members.expand(position)
        self.layout, self.visible = layout, True
        self._draw()
        return layout

    def choose(self, entry: int) -> None:
        """Select the member with this id, if it is one of the type's own."""
        assert self.layout is not None
        frame = self.layout.frame
        for row in frame[frame["entry"].eq(entry).fillna(False)].nsmallest(1, "depth").index:
            self.members.reveal(row)

    def _draw(self, view: str | None = None) -> None:
        if (layout := self.layout) is None:
            return
        depths = layout.frame["depth"].to_numpy()[self.members.nodes]
        opened = self.members.nodes[:-1][np.diff(depths) > 0].tolist()
        if (view or self._views.current) == self._code.label:
            self._code.show(declaration_lines(layout.lines(self._cache_line.value, opened)))
        else:
            self._map.draw(layout.fields(opened), layout.size or 0, self._cache_line.value)
            self._light()

    def _light(self) -> None:
        row = self.members.selected
        if row is None or row["bit_offset"] is None:
            self._map.light(None)
        else:
            self._map.light(row["bit_offset"], row["bit_size"] or 0, row.id)

    def _choose_field(self, field: Field) -> None:
        assert isinstance(field.key, int)
        self.members.reveal(field.key)

    def _name(self, row: Record) -> Content:
        if row["entry"] is None:
            return row["kind"]
        if row["kind"] == "member":
            return self._link(row["entry"], row["name"] or "(anonymous)")
        return (
            [Piece(f"{row['kind']} ", "muted"), self._link(row["entry"], row["name"] or "")]
            if row["name"]
            else self._link(row["entry"], row["kind"])
        )

    def _type(self, row: Record) -> Content:
        if row["struct_entry"] is None:
            return row["type"] or ""
        return Piece(
            row["type"], action=partial(self._open_type, row["struct_entry"]), title="Show its layout"
        )
