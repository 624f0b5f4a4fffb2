"""The tree of entries, with history and breadcrumbs."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from explorer.dwarf import DebugInfo, Entry
from explorer.dwarf.index import tables
from explorer.widgets.dwarf.details import Details
from explorer.widgets.dwarf.finder import Finder
from explorer.widgets.dwarf.page import Host, Page, short_tag
from explorer.widgets.parts import (
    Bar,
    Button,
    Column,
    Content,
    Piece,
    Record,
    Split,
    Stack,
    Text,
    Tree,
    hex_text,
)
from explorer.widgets.parts.rows import records_of

_TREE_HEIGHT = 20
_TREE_HEIGHT_UNDER_HITS = 12
_MOST_CRUMBS = 6
_LONGEST_CRUMB = 48


def _shortened(name: str) -> str:
    """A template's name can fill the screen. A path says most at its end, other names at their start."""
    if len(name) <= _LONGEST_CRUMB:
        return name
    return f"{name[: _LONGEST_CRUMB // 2]}…{name[-_LONGEST_CRUMB // 2 :]}"


class _Entries:
    """The tree's view of the index."""

    def __init__(self, info: DebugInfo) -> None:
        self._info = info
        self.children = info.index.children
        self.has_children = info.index.has_children

    def roots(self) -> np.ndarray:
        return self._info.index.roots

    def parent(self, node: int) -> int | None:
        parent = int(self._info.index.parent[node])
        return None if parent < 0 else parent

    def describe(self, nodes: np.ndarray) -> pd.DataFrame:
        return tables.entry_frame(self._info.index, nodes)


class TreePage(Page):
    tab = "Tree"

    def __init__(self, host: Host, offers: Callable[[Entry], list[Piece]]) -> None:
        self._offers = offers
        super().__init__(host)

    def build(self) -> None:
        # The places visited, and which of them is on screen.
        self._history: list[int] = []
        self._place = 0
        self._back = Button("Back", partial(self._travel, -1))
        self._forward = Button("Forward", partial(self._travel, 1))
        self._crumbs = Text(style="code")
        self._columns = [
            Column("tag", short_tag),
            Column("name", lambda name: Piece(name, "strong")),
            Column("type", render=lambda row: self.host.info.types.summary(row.id)),
            Column("offset", lambda offset: Piece(hex_text(offset), "muted")),
        ]
        self.rows = Tree(
            "Entries", self._columns, on_select=self._chosen, empty="This file has no DWARF entries."
        )
        self.finder = Finder(self.host, self._visit, self._make_room)
        self._details = Details(self.follow)
        bar = Bar(self._back, self._forward, *self.finder.controls)
        self.parts = [bar, Split(Stack(self.finder, self.rows), Stack(self._crumbs, self._details), 0.56)]

    def fill(self, info: DebugInfo) -> None:
        self._history, self._place = [], 0
        several = len(set(info.index.units["source"].tolist())) > 1
        self.rows.columns = self._columns + [Column("source")] * several
        self.rows.show(_Entries(info))
        self._crumbs.value = ""
        self._details.visible = bool(len(info.index))
        self._enable_history()
        if len(info.index):
            self._visit(0)
            if len(info.index.roots) <= _TREE_HEIGHT // 2:
                self.rows.expand(0)
        self.finder.carry_over()

    def follow(self, entry: int) -> None:
        self._visit(entry)
        self.rows.focus()

    def _visit(self, entry: int) -> None:
        if self._history[self._place : self._place + 1] != [entry]:
            self._history = [*self._history[: self._place + 1], entry]
            self._place = len(self._history) - 1
        self.rows.reveal(entry)

    def _travel(self, step: int) -> None:
        if 0 <= self._place + step < len(self._history):
            self._place += step
            self.rows.reveal(self._history[self._place])

    def _chosen(self, row: Record) -> None:
        # Moving within the tree is no new place, so Back returns to where a link was followed from.
        self._history[self._place] = row.id
        self._enable_history()
        entry = self.host.info.entry(row.id)
        self._crumbs.value = self._path_to(entry)
        self._details.show(entry, self._offers(entry))

    def _enable_history(self) -> None:
        self._back.enabled = self._place > 0
        self._forward.enabled = self._place < len(self._history) - 1

    def _path_to(self, entry: Entry) -> list[Content]:
        index = self.host.info.index
        ancestors = index.ancestors(entry.id)
        crumbs: list[Content] = [Piece("… › ", "muted")] if len(ancestors) > _MOST_CRUMBS else []
        for row in records_of(tables.entry_frame(index, np.array(ancestors[-_MOST_CRUMBS:], np.int64))):
            name = row["name"] or short_tag(row["tag"])
            link = Piece(_shortened(name), action=partial(self.follow, row.id), title=f"{row['tag']} {name}")
            crumbs += [link, Piece(" › ", "muted")]
        return [*crumbs, Piece(_shortened(entry.name or short_tag(entry.tag)), "strong")]

    def _make_room(self, for_hits: bool) -> None:
        self.table = self.finder.hits if for_hits else None
        self.rows.height = _TREE_HEIGHT_UNDER_HITS if for_hits else _TREE_HEIGHT
