"""An image's tables of instance maps and of stack maps, beside the steps of the chosen map."""

from functools import partial

from explorer.refmap import format_offsets
from explorer.widgets.parts import Call, Column, Content, Piece, Record, plural, run
from explorer.widgets.refmap.classes_page import ClassesPage
from explorer.widgets.refmap.code_page import CodePage
from explorer.widgets.refmap.dump_page import DumpPage
from explorer.widgets.refmap.listing import Listing, offsets_column
from explorer.widgets.refmap.walk_view import WalkView

_INDEX = Column("map_index", title="The map's byte offset in its table")


def _names_column(name: str, most: int) -> Column:
    return Column(name, lambda names: ", ".join(names[:most]) + ", …" * (len(names) > most))


class _TablePage(Listing):
    def list_maps(self, columns: list[Column], example: str) -> None:
        self.view = WalkView()
        self.arrange(self.view, [_INDEX, *columns], key=self._same_map, example=example)

    def first_choice(self) -> int:
        # The first map of a table is the empty one, which has nothing to step through.
        return int(len(self.table.result) > 1)

    def _same_map(self, old: Record) -> int | None:
        """A rebuild moves the maps, so one is known by its slots."""
        wanted, spelt = old["offsets"], format_offsets(old["offsets"])
        maps = enumerate(run(self.rows())["offsets"])
        same = [label for label, offsets in maps if offsets == wanted and format_offsets(offsets) == spelt]
        return int(old.id) if old.id in same else next(iter(same), None)


class MapsPage(_TablePage):
    tab = "Maps"

    def build(self) -> None:
        self.list_maps(
            [offsets_column(4), Column("class_count"), _names_column("classes", 6)], "class_count > 100"
        )

    def rows(self) -> Call:
        return self.opened.call.maps

    def show_row(self, row: Record) -> Content:
        self.view.map = self.opened.instance_map(row["map_index"])
        return [Piece("Instance map", "strong"), " · ", self.host.page(ClassesPage).sharers(row["map_index"])]


class StackMapsPage(_TablePage):
    tab = "Stack maps"

    def build(self) -> None:
        self.list_maps(
            [Column("slots"), Column("compressed"), offsets_column(4), _names_column("methods", 2)],
            "compressed > 0",
        )

    def rows(self) -> Call:
        return self.opened.call.stack_maps

    def show_row(self, row: Record) -> Content:
        index = row["map_index"]
        self.view.map = self.opened.stack_map(index)
        laying = self.host.page(DumpPage).link_laying("frame", str(index))
        heading: list[Content] = [
            Piece(f"Stack map {index}", "strong"),
            " · offsets are from the stack pointer",
        ]
        if row["methods"]:
            users = partial(self.host.page(CodePage).show_only, "stack_map", index)
            heading += [" · ", Piece(f"used by {plural(len(row['methods']), 'method')}", action=users)]
        return [*heading, " · ", laying]
