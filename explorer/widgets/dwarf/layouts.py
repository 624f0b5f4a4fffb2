"""Every struct, ranked by the bytes that it wastes, and the layout of the chosen one."""

from functools import partial

import pandas as pd

from explorer import interop
from explorer.core.errors import ExplorerError
from explorer.dwarf import AmbiguousTypeError, DebugInfo, Entry
from explorer.widgets.dwarf.layout_view import LayoutView
from explorer.widgets.dwarf.page import Page, name_or_id, short_path
from explorer.widgets.interop.read_view import ReadView
from explorer.widgets.parts import Button, Column, Content, Input, Piece, Record, Table, Text, plural
from explorer.widgets.parts.rows import records_of

_PARTS = ("DW_TAG_member", "DW_TAG_inheritance")
_MOST_CHOICES = 12


class LayoutsPage(Page):
    tab = "Layouts"
    table: Table

    def build(self) -> None:
        columns = [
            Column("name", render=lambda row: self.link(row.id, row["name"]), least=30),
            Column("byte_size"),
            Column("wasted_bytes", title="Whole bytes in its own holes and padding"),
            *map(Column, ("holes", "padding_bytes")),
            Column("copies", title="Definitions with this name and layout, in all units"),
            Column("file", short_path),
            Column("line"),
        ]
        self._structs = Table(
            "Structs",
            columns,
            on_select=lambda row: self._draw(row.id),
            height=6,
            empty="No struct, class or union is defined.",
            example="holes > 1 and byte_size > 64",
            code="info.structs()",
        )
        self._typed = Input("Type", self._open_typed, placeholder="a name, typedef or id", width=24)
        self._structs.tools.parts = [*self._structs.tools.parts, self._typed]
        self._choices = Text(style="note")
        self.view = LayoutView(self.link, self.show)
        opener = Button("Open as a foreign read", self._open_read, title="What a C load does under Sulong")
        self.view.tools.parts = [*self.view.tools.parts, opener]
        self._close_read()

    def fill(self, info: DebugInfo) -> None:
        """After a reload the type that was on screen stays there."""
        self._close_read()
        earlier, self.view.layout = self.view.layout, None
        self._structs.show(info.structs())
        self._choices.value, self.view.visible = "", False
        shown = self._structs.frame
        same = shown[shown["name"] == (earlier.name if earlier else "")]
        if len(shown):
            self._structs.select((same if len(same) else shown).index[0])

    def offers(self, entry: Entry) -> list[Piece]:
        catalogue = self.host.info.catalogue
        if entry.tag in _PARTS and (owner := catalogue.struct_around(entry.id)) is not None:
            return [Piece("In its layout", action=partial(self.show, owner, entry.id))]
        if catalogue.is_struct_typed(entry.id):
            return [Piece("Layout", action=partial(self.show, entry.id))]
        return []

    def show(self, name_or_id: str | int, member: int | None = None) -> None:
        self.host.show_tab(self.tab)
        self._close_read()
        try:
            self._draw(name_or_id)
        except AmbiguousTypeError as error:
            self._offer(str(error).partition(";")[0], error.candidates)
            return
        assert self.view.layout is not None
        if member is not None:
            self.view.choose(member)
        if (first := self.host.info.catalogue.first_copy(self.view.layout.entry)) is not None:
            self._structs.select(first, notify=False)

    def _draw(self, name_or_id: str | int) -> None:
        self.view.show(self.host.info, name_or_id)
        self._choices.value = ""

    def _open_read(self) -> None:
        assert self.view.layout is not None
        struct = interop.from_dwarf(self.host.info, self.view.layout.entry)
        read = ReadView(
            Button("Back to the layout", self._close_read), Text(Piece(struct.name, "code strong"))
        )
        read.show_type(struct)
        self.parts, self.table = [read], read.table
        read.offset_box.focus()

    def _close_read(self) -> None:
        self.parts, self.table = [self._structs, self._choices, self.view], self._structs

    def _open_typed(self, text: str) -> None:
        if not text.strip():
            raise ExplorerError("type the name of a struct, class, union or typedef, or an entry's id")
        self.show(name_or_id(text))

    def _offer(self, problem: str, candidates: pd.DataFrame) -> None:
        listed = [self._choice(row) for row in records_of(candidates.head(_MOST_CHOICES))]
        self.view.visible = False
        rest = len(candidates) - len(listed)
        self._choices.value = [
            f"{problem}. Choose one:",
            *listed,
            f"\nand {rest:,} more: add its scope" * bool(rest),
        ]

    def _choice(self, row: Record) -> Content:
        link = Piece(f"{row['name']}, id {row.id}", action=partial(self.show, row.id))
        size = "" if row["byte_size"] is None else plural(row["byte_size"], "byte")
        facts = [
            size,
            row["file"] and f"{row['file']}:{row['line']}",
            plural(row["copies"], "copy", "copies"),
            row["unit"] and f"first in {row['unit']}",
        ]
        return ["\n", link, Piece(f"  {', '.join(filter(None, facts))}", "muted")]
