"""The Strings of the image heap, beside the whole text of the chosen one."""

from functools import partial

from explorer.widgets.parts import Call, Column, Content, Piece, Record, Slider, Stack, Text, hex_text, plural
from explorer.widgets.refmap.listing import Listing

_PART = 2000


class StringsPage(Listing):
    tab = "Strings"
    nothing_chosen = "Choose a row to read its text."

    def build(self) -> None:
        self._part, self._text = Slider("Part"), Text(style="code")
        columns = [Column("position", hex_text), Column("length"), Column("text")]
        view = Stack(self._part, self._text)
        self.arrange(view, columns, key=["position", "length"], example="length > 1000")
        view.derive(self._show_part, self._text)

    def rows(self) -> Call:
        return self.opened.call.strings

    def show_row(self, row: Record) -> Content:
        self._part.value, self._part.last = 0, max(row["length"] - 1, 0) // _PART
        self._part.visible = self._part.last > 0
        shown = Piece(
            f"at position {row['position']:#x}", action=partial(self.host.show_object, row["position"])
        )
        return [Piece(plural(row["length"], "character"), "strong"), " ", shown]

    def choose(self, position: int) -> None:
        """Open this tab at the String with this position."""
        self.host.show_tab(self.tab)
        self.table.select(int(self.table.result["position"].searchsorted(position)))

    def _show_part(self) -> None:
        row, start = self.table.selected, self._part.value * _PART
        self._text.value = row["text"][start : start + _PART] if row else ""
