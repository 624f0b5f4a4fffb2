"""What the tabs that list something of an image have in common."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from explorer.core.filters import equals_clause, with_clause
from explorer.refmap import format_offsets
from explorer.widgets.parts import (
    Call,
    Column,
    Content,
    Part,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    TabPage,
    Text,
    untracked,
)
from explorer.widgets.refmap.opened_image import OpenedImage

if TYPE_CHECKING:
    from explorer.widgets.refmap.explorer import RefMapExplorer  # noqa: F401

LISTING_SHARE = 0.54


class Listing(TabPage["RefMapExplorer"]):
    """A table, and beside it a heading and a view of the chosen row."""

    table: Table
    nothing_chosen = "Choose a row to see its map."

    def arrange(self, view: Part, columns: Sequence[Column], *above: Part, **table_options: Any) -> None:
        self.table = Table(self.tab, columns, chooses_first=True, height=17, **table_options)
        self._view, self._heading, self._is_new = view, Text(), True
        self._typed_filter = self._linked_filter = ""
        detail = Stack(*above, self._heading, view)
        self.parts = [Split(self.table, detail, LISTING_SHARE)]
        self.derive(self._list, self.table)
        self.derive(self._show_chosen, view, self._heading)

    @property
    def opened(self) -> OpenedImage:
        return self.host.opened_image

    def rows(self) -> Call:
        raise NotImplementedError

    def first_choice(self) -> int:
        """Return the label of the row to start on."""
        return 0

    def show_row(self, row: Record) -> Content:
        """Give the view the chosen row, and return the heading."""
        raise NotImplementedError

    def show_only(self, column: str, value: object) -> None:
        """Open this tab, with only the rows that have this value and pass any filter that the user typed."""
        self.host.show_tab(self.tab)
        box, answer = self.table.box, self.table.arrangement.answer
        if box.value != self._linked_filter:
            self._typed_filter = box.value
        # No condition is about a column with no name, so all of the user's stay.
        clause = equals_clause(column, value)
        self._linked_filter = with_clause(self._typed_filter, answer, "", clause, answer.displays)
        self.table.set_filter(self._linked_filter)

    def _list(self) -> None:
        self.table.show(self.rows())
        if self._is_new:
            self._is_new = False
            with untracked():
                self.table.select(self.first_choice())

    def _show_chosen(self) -> None:
        row = self.table.selected
        self._view.visible = row is not None
        self._heading.value = self.show_row(row) if row else Piece(self.nothing_chosen, "muted")


def offsets_column(most: int) -> Column:
    return Column("offsets", partial(_listed, most=most), title="The slots in the map")


def _listed(offsets: Sequence[int], most: int) -> str:
    return format_offsets(offsets[:most]) + " …" * (len(offsets) > most)
