"""Who uses an entry."""

from dataclasses import dataclass
from functools import partial

from explorer.dwarf import Entry
from explorer.widgets.dwarf.page import Page, name_or_id, short_path, short_tag
from explorer.widgets.parts import (
    Bar,
    Column,
    Content,
    Input,
    Piece,
    Record,
    Table,
    Text,
    Toggle,
    Tracked,
    run,
    shortened,
)

_HOW = "Type a name above, or follow “Who uses this” from any entry in the tree."
_MOST_OTHERS = 8
_MOST_COMPARED = 1000
_LONGEST_NAME = 160


@dataclass(frozen=True)
class _Meaning:
    """The entry that a link chose for the text in the box. The ids are those in the build `read_from`."""

    text: str
    entry: int
    label: str
    alike: list[int]
    read_from: object


class UsersPage(Page):
    tab = "Users"
    table: Table

    meaning = Tracked[_Meaning | None]()

    def build(self) -> None:
        self._typed = Input("Users of", placeholder="a name or id")
        self._through = Toggle("through pointers, qualifiers, arrays and typedefs", value=True)
        self._merge = Toggle("merge copies", value=True)
        self._heading = Text()
        columns = [
            Column("tag", short_tag, self._user),
            Column("name", dress=self._user),
            Column(
                "owner",
                dress=lambda row, words: self.link(row["owner_entry"], words),
                title="The function, type or namespace that it is in",
                keeps_end=True,
            ),
            Column("type"),
            Column("attribute", lambda name: name.removeprefix("DW_AT_")),
            Column("hops", title="Pointers, qualifiers, arrays and typedefs on the way"),
            Column("copies"),
            Column("file", short_path, keeps_end=True),
            Column("line"),
        ]
        self.table = Table(
            "Users",
            columns,
            key=["tag", "name", "owner", "type", "attribute"],
            height=18,
            empty="Nothing refers to it.",
            facets=["tag", "attribute"],
            example="hops == 0",
        )
        self.parts = [Bar(self._typed, self._through, self._merge), self._heading, self.table]
        self.derive(self._list_users, self._heading, self.table, blame=self._typed)

    def offers(self, entry: Entry) -> list[Piece]:
        return [Piece("Who uses this", action=partial(self.show, entry.id))]

    def show(self, name_or_id: str | int) -> None:
        if isinstance(name_or_id, str):
            self._typed.value, self.meaning = name_or_id, None
        else:
            # The box gets the name, since an id means another entry after a rebuild.
            entry = self.host.info.entry(name_or_id).id
            self._typed.value = self.host.info.types.qualified_name(entry) or str(entry)
            self._mean(entry, [])
        self.host.tab_area.open(self.tab)

    def _mean(self, entry: int, alike: list[int]) -> None:
        self.meaning = _Meaning(self._typed.value, entry, self._label(entry), alike, self.host.call)

    def _list_users(self) -> None:
        if not self._typed.value.strip():
            self._heading.value = ""
            self.table.show(None, empty=_HOW)
            return
        entry, alike = self._resolve(self._typed.value)
        toggles = {"through": self._through, "merge": self._merge}
        users = self.host.call.referrers(
            entry, **{name: False for name, on in toggles.items() if not on.value}
        )
        # An entry that refers to it by two attributes has two rows, and each needs a label of its own.
        self.table.show(users if run(users).index.is_unique else users.reset_index())
        self._heading.value = ["Users of ", self.link(entry, self._title(entry)), self._others(entry, alike)]

    def _resolve(self, text: str) -> tuple[int, list[int]]:
        """Return the entry that the text stands for, and all that it could."""
        meant = self.meaning if self.meaning and self.meaning.text == text else None
        if meant and meant.read_from is self.host.call:
            return meant.entry, meant.alike
        if isinstance(typed := name_or_id(text), int):
            return typed, []
        alike = self.host.info.meanings(typed).index.tolist()
        same = (entry for entry in alike[:_MOST_COMPARED] if meant and self._label(entry) == meant.label)
        return next(same, alike[0]), alike

    def _others(self, entry: int, alike: list[int]) -> Content:
        others = [other for other in alike if other != entry]
        links: Content = [
            [Piece(self._title(other), action=partial(self._mean, other, alike)), "   "]
            for other in others[:_MOST_OTHERS]
        ]
        rest = f"and {len(others) - _MOST_OTHERS:,} more" * (len(others) > _MOST_OTHERS)
        return [Piece("\nThe name also stands for  ", "muted"), links, rest] if others else ""

    def _label(self, entry: int) -> str:
        info = self.host.info
        name = info.types.qualified_name(entry) or info.types.summary(entry)
        return f"{short_tag(info.entry(entry).tag)} {name}"

    def _title(self, entry: int) -> str:
        return f"{shortened(self._label(entry), _LONGEST_NAME)} (id {entry})"

    def _user(self, row: Record, words: Content) -> Content:
        return self.link(row.get("id", row.id), words)
