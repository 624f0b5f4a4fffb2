"""The image's safepoints, to be searched by method or address, beside the stack map of the chosen one."""

import pandas as pd

from explorer.widgets.parts import Bar, Call, Column, Content, Input, Piece, Record, Text, hex_text
from explorer.widgets.refmap.fields import address_in
from explorer.widgets.refmap.listing import Listing
from explorer.widgets.refmap.walk_view import WalkView

_COLUMNS = [
    Column("address", hex_text, title="Where a call returns to, as an address of the file"),
    Column("method", keeps_end=True, least=28, title="The compiled method, which may have others inlined"),
    Column("frame_size"),
    Column("stack_map"),
]


class CodePage(Listing):
    tab = "Code"

    def build(self) -> None:
        self.view, self._found = WalkView(), Text()
        self._address = Input("Look up", placeholder="an address of the file", width=26)
        self.arrange(self.view, _COLUMNS, key=["method", "address"], example="frame_size > 256")
        self.parts = [Bar(self._address, self._found), *self.parts]
        self.derive(self._look_up, self._found, blame=self._address)

    def rows(self) -> Call:
        return self.opened.call.safepoints

    def show_row(self, row: Record) -> Content:
        self.view.map = self.opened.stack_map(row["stack_map"])
        calls = self.opened.image.lookup(row["address"])
        return [Piece(f"Stack map {row['stack_map']}", "strong"), " · ", chain_text(calls)]

    def _look_up(self) -> None:
        self._found.value = ""
        if (address := address_in(self._address)) is not None:
            calls = self.opened.image.lookup(address)
            size, index = calls["frame_size"].iat[0], calls["stack_map"].iat[0]
            map = "no safepoint, so no stack map" if pd.isna(index) else f"stack map {index}"
            inside = [chain_text(calls), f" · a frame of {size} bytes · {map}"]
            self._found.value = "This is outside the image's code." if pd.isna(size) else inside


def chain_text(calls: pd.DataFrame) -> Content:
    """Return the methods and lines of one address, from the innermost outwards."""
    methods, lines = calls["method"].fillna("an unknown method"), calls["line"]
    places = [name if pd.isna(line) else f"{name}:{line}" for name, line in zip(methods, lines, strict=True)]
    return [[", inlined into " * bool(depth), Piece(place, "code")] for depth, place in enumerate(places)]
