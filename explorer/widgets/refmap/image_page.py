"""A native image: its classes, maps and objects, beside the map of the one chosen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from explorer.core.filters import equals_clause
from explorer.refmap import Image, Overlay, object_at
from explorer.refmap.notation import format_offsets
from explorer.widgets.parts import (
    Column,
    Content,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Tabs,
    Text,
    hex_text,
    plural,
)
from explorer.widgets.refmap.dump_tab import HOW_TO, DumpTab
from explorer.widgets.refmap.image_detail import ImageDetail
from explorer.widgets.refmap.walk_view import Map

_FIRST_CLASS = "java.util.HashMap$Node"
_LONGEST_TEXT = 300


def _listed(offsets: Sequence[int], most: int) -> str:
    return format_offsets(offsets[:most]) + " …" * (len(offsets) > most)


def _offsets_column(most: int) -> Column:
    return Column("offsets", partial(_listed, most=most), title="The slots in the map")


_INDEX = Column("map_index", title="The map's byte offset in its table")
_CLASS_COLUMNS = [
    Column("name"),
    Column("byte_size", title="Of an instance; arrays and abstract classes have none"),
    _offsets_column(4),
    Column("monitor_offset", title="The hidden slot that holds an instance's lock"),
]
_USERS = Column("classes", lambda names: ", ".join(names[:6]) + ", …" * (len(names) > 6))
_MAP_COLUMNS = [_INDEX, _offsets_column(4), Column("class_count"), _USERS]
_STACK_COLUMNS = [_INDEX, Column("slots"), Column("compressed"), _offsets_column(40)]
_OBJECT_COLUMNS = [Column("position", hex_text), Column("class_name"), Column("byte_size")]


class ImagePage(Stack):
    """The class and the pasted rows of an `earlier` page are kept, so that a rebuild loses nothing."""

    def __init__(self, image: Image, earlier: "ImagePage | None" = None) -> None:
        self.image = image
        self._history: list[Overlay] = []
        self._class_name: str = _FIRST_CLASS
        self.detail = ImageDetail(image, self._follow)
        listings = {
            "Classes": (_CLASS_COLUMNS, self._show_class, "byte_size > 256"),
            "Maps": (_MAP_COLUMNS, self._show_shared, "class_count > 100"),
            "Stack maps": (_STACK_COLUMNS, self._show_stack_map, "compressed > 0"),
            "Objects": (_OBJECT_COLUMNS, self._show_object, "byte_size > 4096"),
        }
        self.tables = {
            title: Table(
                title, columns, on_select=show, height=17, example=hint, code=f"image.{_frame_name(title)}"
            )
            for title, (columns, show, hint) in listings.items()
        }
        self.dump = DumpTab(image, self._show_overlay)
        self.tabs = Tabs({**self.tables, "Crash dump": self.dump}, self._open_tab)
        self.table = self.tables["Classes"]
        self.table.rows.sorting = ("name", True)
        super().__init__(Text(_summary(image), "muted"), Split(self.tabs, self.detail, 0.54))
        wanted = earlier._class_name if earlier else _FIRST_CLASS
        if earlier:
            self.dump.take_input(earlier.dump)
        self.choose_class(int((image.classes["name"] == wanted).to_numpy().argmax()))

    def _open_tab(self, title: str) -> None:
        """The map beside the tabs is always that of the open one."""
        if title in self.tables and self.tables[title].rows.source.empty:
            self.tables[title].show(getattr(self.image, _frame_name(title)))
        self.table = self.tables.get(title, self.detail.slots)
        if title in self.tables:
            # The first map of a table is the empty one, which has nothing to step through.
            first = int("maps" in _frame_name(title) and self.table.rows.count() > 1)
            position = self.table.rows.position
            if self.table.rows.count():
                self.table.rows.pick(first if position is None else position)
        elif self.dump.overlay:
            self._show_overlay(self.dump.overlay)
        else:
            self.detail.show_hint(HOW_TO)

    def choose_class(self, name: str | int) -> None:
        label = self.image.class_id(name)
        self.tabs.open("Classes")
        self.table.select(label)

    def choose_object(self, position: int) -> None:
        object_at(self.image, position)
        self.tabs.open("Objects")
        self.table.select(int(self.image.objects["position"].searchsorted(position)))

    def _narrow(self, title: str, column: str, value: object) -> None:
        self.tabs.open(title)
        self.table.filter(equals_clause(column, value))
        self.table.select(self.table.rows.page(0, 1).index[0])

    def _class_map(self, label: int) -> Map:
        image = self.image
        monitor = image.classes["monitor_offset"].fillna(0).iat[label]
        index, size = int(image.classes["map_index"].iat[label]), image.fixed_size(label)
        return replace(self._instance_map(index), object_size=size, monitor=int(monitor) or None)

    def _instance_map(self, index: int) -> Map:
        return Map(self.image.table, index, "instance", self.image.reference_size)

    def _show_class(self, row: Record) -> None:
        size = plural(row["byte_size"], "byte") if row["byte_size"] else row["kind"]
        heading: list[Content] = [Piece(row["name"], "code strong"), f" · {size}"]
        if row["map_index"] >= 0:
            heading += [" · ", self._sharers(row["map_index"])]
        if self.image.hubs.has_reference_elements[row.id]:
            heading.append(" · its elements are walked by its length, not by the map")
        if row["instances"]:
            objects = partial(self._narrow, "Objects", "class_name", row["name"])
            heading += [" · ", Piece(plural(row["instances"], "object"), action=objects)]
        self._class_name = row["name"]
        if self.dump.source.value != "class":
            self.dump.class_name.value = row["name"]
        self.detail.show_map(heading, self._class_map(row.id))

    def _sharers(self, index: int) -> Content:
        count = int((self.image.classes["map_index"] == index).sum())
        action = partial(self._narrow, "Classes", "map_index", index) if count else None
        return Piece(f"map {index}, used by {plural(count, 'class', 'classes')}", action=action)

    def _show_shared(self, row: Record) -> None:
        map = self._instance_map(row["map_index"])
        self.detail.show_map([Piece("Instance map", "strong"), " · ", self._sharers(row["map_index"])], map)

    def _stack_map(self, index: int) -> Map:
        return Map(self.image.stack_table, index, "stack", self.image.reference_size)

    def _show_stack_map(self, row: Record) -> None:
        if self.dump.source.value != "frame":
            self.dump.index.value = str(row["map_index"])
        title = Piece(f"Stack map {row['map_index']}", "strong")
        self.detail.show_map(
            [title, " · offsets are from the stack pointer"], self._stack_map(row["map_index"])
        )

    def _show_object(self, row: Record) -> None:
        self._show_overlay(object_at(self.image, row["position"]))

    def _show_overlay(self, overlay: Overlay) -> None:
        walk = overlay.walk
        if overlay.class_id is None:
            title = f"Stack map {walk.index} over the frame at {walk.base:#x}"
            self.detail.show_map(Piece(title, "strong"), self._stack_map(walk.index), overlay)
            return
        name = Piece(overlay.class_name or "", "code strong", partial(self.choose_class, overlay.class_id))
        heading: list[Content] = [
            name,
            f" at {'' if overlay.position is None else 'position '}{walk.base:#x}",
        ]
        if overlay.text is not None:
            heading.append(f" “{overlay.text[:_LONGEST_TEXT]}{'…' * (len(overlay.text) > _LONGEST_TEXT)}”")
        if self._history:
            heading += [" · ", Piece("previous object", action=self._go_back)]
        self.detail.show_map(heading, self._class_map(overlay.class_id), overlay)

    def _follow(self, position: int) -> None:
        assert self.detail.overlay is not None
        self._history.append(self.detail.overlay)
        self.choose_object(position)

    def _go_back(self) -> None:
        overlay = self._history.pop()
        if overlay.position is not None:
            self.choose_object(overlay.position)
        else:
            self.tabs.open("Crash dump")
            self._show_overlay(overlay)


def _frame_name(title: str) -> str:
    """The attribute of `Image` that a tab lists."""
    return title.lower().replace(" ", "_")


def _summary(image: Image) -> str:
    layout = image.layout
    shifted = f" >> {layout.reference_shift}" if layout.reference_shift else ""
    return (
        f"{plural(len(image.classes), 'class', 'classes')}, {plural(len(image.objects), 'object')}. "
        f"Inferred: a reference has {image.reference_size} bytes "
        f"and is (position + {layout.bias:#x}){shifted}; "
        f"classes name their maps by {'compressed offset' if layout.compressed_map_offsets else 'index'}."
        f"{' The monitor slots could not be inferred.' if layout.hub_monitor_offset is None else ''}"
    )
