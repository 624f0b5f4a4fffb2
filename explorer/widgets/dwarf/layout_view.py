"""One type's members, beside its byte map and its declaration."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from explorer.core.errors import LimitError
from explorer.core.layouts import CACHE_LINE, GAP_KINDS, Field, offset_text
from explorer.dwarf import Layout
from explorer.widgets.parts import (
    Bar,
    ByteMap,
    Call,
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
    Tracked,
    TreeTable,
    linked,
    run,
    untracked,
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


class _Members:
    """A layout's frame as a tree. Nodes are its rows."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._depths = frame["depth"].to_numpy()

    def __len__(self) -> int:
        return len(self._frame)

    def __contains__(self, node: int) -> bool:
        return 0 <= node < len(self)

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

    layout = Tracked[Layout]()

    def __init__(self, link: Callable[[int, Content], Content], open_type: Callable[[int], object]) -> None:
        self._link = link
        self._open_type = open_type
        self._heading = Text(style="grow")
        self._cache_line = Choice("Cache line", _CACHE_LINES, value=CACHE_LINE)
        self.tools = Bar(self._heading, self._cache_line)
        columns = [
            Column("member"),
            Column("offset", self._amount, _or_unknown, title=_IN_BYTES),
            Column("bytes", self._amount, _or_unknown, title=_IN_BYTES),
            Column("type", dress=self._type),
            Column("note", lambda note: Piece(note, "muted")),
        ]
        self.members = TreeTable(
            "Members",
            columns,
            key=["path", "member"],
            mark=lambda row: "warning" if row["kind"] in GAP_KINDS else "",
            empty="It has no members.",
            example="offset >= 64",
        )
        self._map = ByteMap("Byte map", self._choose_field, lines=8)
        self._code = Code("Declaration")
        self._views = Tabs({"Byte map": self._map, "Declaration": self._code})
        super().__init__(self.tools, Split(self.members, self._views, 0.46))
        self.derive(self._head, self._heading)
        self._map.derive(self._draw_map, self._map)
        self._map.derive(self._light, self._map)
        self._code.derive(self._declare, self._code)

    @untracked()
    def show(self, info: Call, name_or_id: str | int) -> None:
        call = info.layout(name_or_id, expand=True)
        try:
            run(call)
        except LimitError:
            call = info.layout(name_or_id)
        layout: Layout = run(call)
        if self.layout is None or self.layout.name != layout.name:
            self.members.select(None)
        self.layout, frame, tree = layout, layout.frame, self.members.tree
        tree.height = min(max(len(frame), 3), _MOST_ROWS)
        self.members.show_tree(call.frame, _Members(frame))
        # A variant or an anonymous member says nothing until it is opened.
        is_mute = (frame["depth"] == 0) & ((frame["kind"] == "variant") | frame["name"].isna())
        for position in np.flatnonzero(is_mute.to_numpy()[tree.nodes])[::-1].tolist():
            tree.expand(position)

    def choose(self, entry: int) -> None:
        """Select the member with this id, if it is one of the type's own."""
        frame = self.layout.frame
        for row in frame[frame["entry"].eq(entry).fillna(False)].nsmallest(1, "depth").index:
            self.members.select(row)

    def _amount(self, byte_count: float) -> str:
        return offset_text(round(self.layout.byte_bits * byte_count), self.layout.byte_bits)

    def _head(self) -> None:
        layout, row = self.layout, self.members.selected
        heading = [self._link(layout.entry, layout.heading), Piece(f"  {layout.summary}  ", "muted")]
        if row and row["entry"] is not None:
            heading.append(self._link(row["entry"], f"Show {row['member']} in the tree"))
        self._heading.value = heading

    def _declare(self) -> None:
        lines = self.layout.lines(self._cache_line.value, self.members.tree.opened)
        self._code.show(declaration_lines(lines))

    def _draw_map(self) -> None:
        layout = self.layout
        fields = layout.fields(self.members.tree.opened)
        self._map.draw(fields, layout.size or 0, self._cache_line.value, layout.byte_bits)
        # Drawing puts the light out. Choosing a member only moves it, so that the map does not jump.
        with untracked():
            self._light()

    def _light(self) -> None:
        row = self.members.selected
        if row is None or row["bit_offset"] is None:
            self._map.light(None)
        else:
            self._map.light(row["bit_offset"], row["bit_size"] or 0, row.id)

    def _choose_field(self, field: Field) -> None:
        self.members.select(field.key)

    def _type(self, row: Record, words: Content) -> Content:
        if row["struct_entry"] is None:
            return words
        return linked(words, partial(self._open_type, row["struct_entry"]), "Show its layout")


def _or_unknown(row: Record, words: Content) -> Content:
    return words or "?" * (row["kind"] != "enumerator")
