"""The classes of an image, beside the map of the chosen one."""

from functools import partial

from explorer.widgets.parts import Call, Column, Content, Piece, Record, plural
from explorer.widgets.refmap.dump_page import DumpPage
from explorer.widgets.refmap.listing import Listing, offsets_column
from explorer.widgets.refmap.objects_page import ObjectsPage
from explorer.widgets.refmap.walk_view import WalkView

_FIRST_CLASS = "java.util.HashMap$Node"
_COLUMNS = [
    Column("name", keeps_end=True, least=28),
    Column("byte_size", title="Of an instance; arrays and abstract classes have none"),
    offsets_column(4),
    Column("monitor_offset", title="The hidden slot that holds an instance's lock"),
]


class ClassesPage(Listing):
    tab = "Classes"

    def build(self) -> None:
        self.view = WalkView()
        self.arrange(self.view, _COLUMNS, key=["name"], sorting=("name", True), example="byte_size > 256")

    def rows(self) -> Call:
        return self.opened.classes_call

    def first_choice(self) -> int:
        return int((self.opened.classes["name"] == _FIRST_CLASS).to_numpy().argmax())

    def show_row(self, row: Record) -> Content:
        opened = self.opened
        self.view.map = opened.class_map(row.id)
        size = plural(row["byte_size"], "byte") if row["byte_size"] else row["kind"]
        heading: list[Content] = [Piece(row["name"], "code strong"), f" · {size}"]
        if row["map_index"] >= 0:
            heading += [" · ", self.sharers(row["map_index"])]
        if opened.image.hubs.has_reference_elements[row.id]:
            heading.append(" · its elements are walked by its length, not by the map")
        column, value = (
            ("class_id", row.id) if opened.has_namesakes(row["name"]) else ("class_name", row["name"])
        )
        if row["instances"]:
            objects = partial(self.host.page(ObjectsPage).show_only, column, value)
            heading += [" · ", Piece(plural(row["instances"], "object"), action=objects)]
        return [*heading, " · ", self.host.page(DumpPage).link_laying("class", str(value))]

    def sharers(self, index: int) -> Content:
        """Return a link to the classes that use this map."""
        count = int((self.opened.classes["map_index"] == index).sum())
        action = partial(self.show_only, "map_index", index) if count else None
        return Piece(f"map {index}, used by {plural(count, 'class', 'classes')}", action=action)
