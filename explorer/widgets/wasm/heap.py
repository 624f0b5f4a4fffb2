"""The tabs for the heap's faults and for its blocks."""

from functools import partial

from explorer.widgets.parts import (
    Column,
    Content,
    Piece,
    Record,
    Stack,
    Table,
    Text,
    hex_text,
    linked,
    plain,
    untracked,
)
from explorer.widgets.wasm.columns import ID
from explorer.widgets.wasm.detail import EventDetail
from explorer.widgets.wasm.page import Page, same_event


class _HeapList(Page):
    table: Table

    def _to_history(self, row: Record, address: Content) -> Content:
        width = row["byte_count"] if "byte_count" in row else row["byte_size"]
        history = partial(self.host.show_history, row["address"], max(width, 1))
        return linked(address, history, "List every access to these bytes")

    def _to_event(self, column: str, row: Record, text: Content) -> Content:
        return text and self.link(row[column], plain(text))

    def _notes(self) -> Text:
        """Return a part that says why the heap could not be followed."""
        notes = Text(style="warning")
        self.derive(lambda: setattr(notes, "value", " ".join(self.host.trace.heap_notes)), notes)
        return notes

    def _empty(self, if_followed: str) -> str:
        return "Nothing is known of the heap." if self.host.trace.heap_notes else if_followed


class FaultsPage(_HeapList):
    tab = "Faults"

    def build(self) -> None:
        self.table = Table(self.tab, key=same_event, height=6, facets=["fault"], example="byte_count > 4")
        detail = EventDetail(self, self.table)
        self.parts = [self._notes(), self.table, detail]
        self.derive(self._list_faults, self.table, detail)

    def _list_faults(self) -> None:
        columns = [
            ID,
            Column("fault", dress=lambda row, fault: Piece(plain(fault), "error")),
            Column("kind"),
            Column("source", title="The innermost line outside library code"),
            Column("address", hex_text, self._to_history),
            Column("offset", title="From the start of the block"),
            Column("byte_count"),
            Column("block_size"),
            Column("allocated_source"),
            Column("freed_source"),
            Column("reused_source", title="The line that has allocated these bytes again"),
            Column("events"),
        ]
        empty = self._empty("No write past a block, use after free or double free was found.")
        is_new = self.table.show(self.host.subject.trace.heap_faults, columns, empty=empty)
        with untracked():
            if is_new and len(self.table.result) and not self.table.selected and not self.table.box.value:
                self.table.select(self.table.result.index[0])


class AllocationsPage(_HeapList):
    tab = "Allocations"

    def build(self) -> None:
        self.table = Table(
            self.tab,
            key=same_event,
            height=10,
            facets=["allocator", "allocated_source"],
            example="freed.isna()",
        )
        blocks = Stack(self.table, EventDetail(self, self.table))
        self.parts = [self._notes(), blocks]
        self.derive(self._list_blocks, blocks)

    def _list_blocks(self) -> None:
        columns = [
            ID,
            Column("address", hex_text, self._to_history),
            Column("byte_size", "{:,}".format),
            Column("allocator"),
            Column("allocated_source"),
            Column("freed", dress=partial(self._to_event, "freed"), title="The call that freed it"),
            Column("freed_source"),
        ]
        empty = self._empty("The program allocated nothing.")
        self.table.show(self.host.subject.trace.allocations, columns, empty=empty)
