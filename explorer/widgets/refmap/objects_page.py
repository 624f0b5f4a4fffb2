"""The objects of the image heap, beside what the chosen one refers to."""

from collections.abc import Callable
from functools import partial

from explorer.widgets.parts import Bar, Button, Call, Column, Content, Hex, Piece, Record, api, hex_text
from explorer.widgets.refmap.listing import Listing
from explorer.widgets.refmap.overlay_view import OverlayView
from explorer.widgets.refmap.strings_page import StringsPage

_COLUMNS = [Column("position", hex_text), Column("class_name", keeps_end=True), Column("byte_size")]


class ObjectsPage(Listing):
    tab = "Objects"

    def build(self) -> None:
        self._ways_back: list[Callable[[], object]] = []
        self._back = Button("Previous object", self._go_back, title="Go back along the last reference")
        self.view = OverlayView(self.follow, self.host.show_class, plain_slots=True)
        self.arrange(
            self.view, _COLUMNS, Bar(self._back), key=["position", "class_name"], example="byte_size > 4096"
        )

    def rows(self) -> Call:
        # The rows are listed anew after a reload, when the remembered positions may be other objects'.
        self._remember([])
        return self.opened.call.objects

    def show_row(self, row: Record) -> Content:
        self.view.show(self.opened, api.refmap.object_at(self.opened.call, Hex(row["position"])))
        if row["class_name"] != "java.lang.String":
            return ""
        return Piece("Read in full", action=partial(self.host.page(StringsPage).choose, row["position"]))

    def choose(self, position: int) -> None:
        self.host.show_tab(self.tab)
        self.table.select(int(self.opened.image.objects["position"].searchsorted(position)))

    def follow(self, position: int) -> None:
        """Go to the object that a slot in the open tab refers to."""
        tab, row = self.host.tab_area.current, self.table.selected
        back = partial(self._return_to, tab, row["position"] if row else None, self.table.box.value)
        self.choose(position)
        self._remember([*self._ways_back, back])

    def _return_to(self, tab: str, position: int | None, filter_text: str) -> None:
        # Following a reference lifts a filter that hides its target. One typed since then stays.
        if not self.table.box.value:
            self.table.set_filter(filter_text)
        if tab == self.tab and position is not None:
            self.choose(position)
        self.host.show_tab(tab)

    def _go_back(self) -> None:
        if ways := self._ways_back:
            self._remember(ways[:-1])
            ways[-1]()

    def _remember(self, ways_back: list[Callable[[], object]]) -> None:
        self._ways_back, self._back.enabled = ways_back, bool(ways_back)
