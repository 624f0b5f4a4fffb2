"""Who uses an entry."""

from contextlib import suppress
from functools import partial

import pandas as pd

from explorer.core.errors import ExplorerError
from explorer.dwarf import DebugInfo, Entry
from explorer.dwarf.types.copies import distinct_named
from explorer.widgets.dwarf.page import Page, name_or_id, short_path, short_tag
from explorer.widgets.parts import Bar, Column, Content, Input, Piece, Record, Table, Text, Toggle

_HOW = "Type a name above, or follow “Who uses this” from any entry in the tree."
_MOST_OTHERS = 8


class UsersPage(Page):
    tab = "Users"
    table: Table

    def build(self) -> None:
        self._entry: int | None = None
        self._name: str | None = None
        self._others: list[int] = []
        self._typed = Input("Users of", self._open_typed, placeholder="a name or id")
        self._through = Toggle("through pointers, qualifiers, arrays and typedefs", self._update, True)
        self._merge = Toggle("merge copies", self._update, True)
        self._heading = Text()
        columns = [
            Column("tag", short_tag),
            Column("name", render=lambda row: self.link(row.id, row["name"] or "(unnamed)")),
            Column("owner", render=self._owner, title="The function, type or namespace that it is in"),
            Column("type"),
            Column("attribute", lambda name: name.removeprefix("DW_AT_")),
            Column("hops", title="Pointers, qualifiers, arrays and typedefs on the way"),
            Column("copies"),
            Column("file", short_path),
            Column("line"),
        ]
        self.table = Table("Users", columns, height=18, facets=["tag", "attribute"], example="hops == 0")
        self.parts = [Bar(self._typed, self._through, self._merge), self._heading, self.table]

    def fill(self, info: DebugInfo) -> None:
        """Ids change with a rebuild, so after a reload only a name is looked up again."""
        self._entry, self._heading.value, self.table.empty = None, "", _HOW
        self.table.show(pd.DataFrame())
        if self._name is not None:
            with suppress(ExplorerError):
                self._find(self._name)

    def offers(self, entry: Entry) -> list[Piece]:
        return [Piece("Who uses this", action=partial(self.show, entry.id))]

    def show(self, name_or_id: str | int) -> None:
        self._name = None
        self.host.show_tab(self.tab)
        self._find(name_or_id)

    def _find(self, name_or_id: str | int) -> None:
        info = self.host.info
        if isinstance(name_or_id, str):
            found = distinct_named(info.catalogue, name_or_id).tolist()
        else:
            found = [info.index.checked(name_or_id)]
        self._choose(found[0], found)
        self._name = name_or_id if isinstance(name_or_id, str) else None
        self._typed.value = str(name_or_id)

    def _open_typed(self, text: str) -> None:
        self.show(name_or_id(text))

    def _update(self, _: bool) -> None:
        if self._entry is not None:
            self._choose(self._entry, self._others)

    def _choose(self, entry: int, alike: list[int]) -> None:
        options = {"through": self._through.value, "merge": self._merge.value}
        users = self.host.info.referrers(entry, **options)
        self.table.empty = "Nothing refers to it."
        self.table.show(users, keep_filter=entry == self._entry)
        self._entry, self._others = entry, alike
        self.table.code = (
            f"info.referrers({entry}{''.join(f', {name}=False' for name, on in options.items() if not on)})"
        )
        others = [other for other in alike if other != entry]
        links: Content = [
            [Piece(self._label(other), action=partial(self._choose, other, alike)), "   "]
            for other in others[:_MOST_OTHERS]
        ]
        rest = f"and {len(others) - _MOST_OTHERS:,} more" * (len(others) > _MOST_OTHERS)
        also: Content = [Piece("\nThe name also stands for  ", "muted"), links, rest] if others else ""
        self._heading.value = ["Users of ", self.link(entry, self._label(entry)), also]

    def _label(self, entry: int) -> str:
        info = self.host.info
        name = info.types.qualified_name(entry) or info.types.summary(entry)
        return f"{short_tag(info.entry(entry).tag)} {name} (id {entry})"

    def _owner(self, row: Record) -> Content:
        return "" if row["owner"] is None else self.link(row["owner_entry"], row["owner"])
