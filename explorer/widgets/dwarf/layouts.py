"""Every struct, ranked by the bytes that it wastes, and the layout of the chosen one."""

from functools import partial

import pandas as pd

from explorer.core.errors import ExplorerError
from explorer.dwarf import AmbiguousTypeError, Entry
from explorer.widgets.dwarf.layout_view import LayoutView
from explorer.widgets.dwarf.page import Page, name_or_id, short_path
from explorer.widgets.interop.read_view import ReadView
from explorer.widgets.parts import (
    Button,
    Call,
    Column,
    Content,
    Input,
    Piece,
    Record,
    Stack,
    Table,
    Text,
    Tracked,
    api,
    named,
    plural,
    records_of,
    run,
    untracked,
)

_PARTS = ("DW_TAG_member", "DW_TAG_inheritance")
_MOST_CHOICES = 12


class LayoutsPage(Page):
    tab = "Layouts"
    table: Table

    unlisted = Tracked[str | int | None]()
    """What is shown while no struct is chosen: an enum, say, or a name with several layouts."""
    read = Tracked[ReadView | None]()
    """The foreign read that takes the place of the layout."""

    def build(self) -> None:
        columns = [
            Column("name", least=30, keeps_end=True),
            Column("byte_size"),
            Column("wasted_bytes", title="Whole bytes in its own holes and padding"),
            *map(Column, ("holes", "padding_bytes")),
            Column("copies", title="Definitions with this name and layout, in all units"),
            Column("file", short_path, keeps_end=True),
            Column("line"),
        ]
        self.table = self._structs = Table(
            "Structs",
            columns,
            key=["name", "file"],
            chooses_first=True,
            height=6,
            empty="No struct, class or union is defined.",
            example="holes > 1 and byte_size > 64",
        )
        self._typed = Input("Type", self._open_typed, placeholder="a name, typedef or id", width=24)
        self._structs.tools.parts = [*self._structs.tools.parts, self._typed]
        self._choices = Text(style="note")
        self.view = LayoutView(self.link, self.show)
        self._chosen = Stack(self._choices, self.view)
        opener = Button("Open as a foreign read", self.open_read, title="What a C load does under Sulong")
        self.view.tools.parts = [*self.view.tools.parts, opener]
        self.derive(self._arrange, self._structs)
        self.derive(self._list_structs, self._structs, self._chosen)
        self._chosen.derive(self._draw, self.view)

    @property
    def _wanted(self) -> str | int | None:
        row = self._structs.selected
        return int(row.id) if row else self.unlisted

    def _arrange(self) -> None:
        read = self.read
        self.parts = [read] if read else [self._structs, self._chosen]
        self.table = read.table if read else self._structs

    def _list_structs(self) -> None:
        with untracked():
            is_unlisted = self._structs.selected is None and isinstance(self.unlisted, str)
        self._structs.show(self.host.call.structs())
        # A name still means the same after a reload, and an id does not.
        if is_unlisted:
            self._structs.select(None)
        else:
            self.unlisted = None

    def _draw(self) -> None:
        wanted = self._wanted
        self._choices.value, self.view.visible = "", wanted is not None
        try:
            if wanted is not None:
                self.view.show(self.host.call, wanted)
        except AmbiguousTypeError as error:
            self.view.visible = False
            self._offer(error.message.partition(";")[0], error.candidates)

    def offers(self, entry: Entry) -> list[Piece]:
        catalogue = self.host.info.catalogue
        if entry.tag in _PARTS and (owner := catalogue.struct_around(entry.id)) is not None:
            return [Piece("In its layout", action=partial(self.show, owner, entry.id))]
        if catalogue.is_struct_typed(entry.id):
            return [Piece("Layout", action=partial(self.show, entry.id))]
        return []

    def show(self, name_or_id: str | int, member: int | None = None) -> None:
        info = self.host.info
        try:
            entry = info.layout(name_or_id).entry
        except AmbiguousTypeError:
            entry = None
        self.read = None
        self.host.show_tab(self.tab)
        listed = None if entry is None else info.catalogue.first_copy(entry)
        self.unlisted = name_or_id if listed is None else None
        self._structs.select(listed)
        if entry is not None and member is not None:
            self.host.settle()
            self.view.choose(self._same_member(entry, member))

    def _same_member(self, struct: int, member: int) -> int:
        """Return the id that a member of one copy of a struct has in the copy on screen."""
        own, shown = (self.host.info.layout(copy).frame["entry"] for copy in (struct, self.view.layout.entry))
        return next(
            (int(twin) for one, twin in zip(own.dropna(), shown.dropna(), strict=False) if one == member),
            member,
        )

    def open_read(self) -> None:
        name = Text()

        def chosen_type() -> Call:
            struct = named("type", api.interop.from_dwarf(self.host.call, self._wanted))
            name.value = Piece(run(struct).name, "code strong")
            return struct

        back = Button("Back to the layout", partial(setattr, self, "read", None))
        self.read = ReadView(chosen_type, back, name)
        self.read.offset_box.focus()

    def _open_typed(self, text: str) -> None:
        if not text.strip():
            raise ExplorerError("type the name of a struct, class, union or typedef, or an entry's id")
        self.show(name_or_id(text))

    def _offer(self, problem: str, candidates: pd.DataFrame) -> None:
        listed = [self._choice(row) for row in records_of(candidates.head(_MOST_CHOICES))]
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
