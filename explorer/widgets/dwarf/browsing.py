"""The tree of entries, with history and breadcrumbs."""

from functools import partial

import numpy as np
import pandas as pd

from explorer.dwarf import DebugInfo, Entry, Trail
from explorer.widgets.dwarf.details import Details
from explorer.widgets.dwarf.finder import Finder
from explorer.widgets.dwarf.page import Page, short_tag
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
    TreeTable,
    hex_text,
    plain,
    records_of,
    shortened,
)

_TREE_HEIGHT = 18
_TREE_HEIGHT_UNDER_HITS = 11
# Filtering more entries takes seconds, so it waits for Enter and does not follow the typing.
_MOST_FILTERED_LIVE = 200_000
_MOST_CRUMBS = 6
_LONGEST_CRUMB = 48


class _Entries:
    """The tree's view of the index."""

    def __init__(self, info: DebugInfo) -> None:
        self._index = info.index
        self.children = info.index.children
        self.has_children = info.index.has_children
        self._rows = info.rows

    def __len__(self) -> int:
        return len(self._index)

    def __contains__(self, node: int) -> bool:
        return 0 <= node < len(self)

    def roots(self) -> np.ndarray:
        return self._index.roots

    def parent(self, node: int) -> int | None:
        parent = int(self._index.parent[node])
        return None if parent < 0 else parent

    def describe(self, nodes: np.ndarray) -> pd.DataFrame:
        return self._rows(nodes)


class TreePage(Page):
    """Its `table` is the list of hits while there is a search, and else the tree."""

    tab = "Tree"

    def build(self) -> None:
        self._trail: Trail = ()
        self._behind: list[int] = []
        self._ahead: list[int] = []
        self._back = Button("Back", partial(self._travel, self._behind, self._ahead))
        self._forward = Button("Forward", partial(self._travel, self._ahead, self._behind))
        self.table = self.entries = TreeTable(
            "Entries",
            [],
            key=self._found_again,
            chooses_first=True,
            height=_TREE_HEIGHT,
            empty="This file has no DWARF entries.",
            example='tag == "member"',
        )
        self.finder = Finder(self.host, self.entries, self._visit)
        self._crumbs = Text(style="code")
        self.details = Details(self.follow)
        beside = Stack(self._crumbs, self.details)
        bar = Bar(self._back, self._forward, *self.finder.controls)
        self.parts = [bar, Split(Stack(self.finder, self.entries), beside, 0.56)]
        self.derive(self._list_entries, self.entries)
        self.derive(self._apply_unentered_filter, self.entries)
        self.derive(self.finder.list_hits, self.finder, blame=self.finder.name)
        self.derive(self.finder.keep_in_step, self.finder)
        self.derive(self._make_room, self.entries)
        self.derive(self._describe, beside)

    def follow(self, entry: int) -> None:
        """Choose an entry as a new place in the history, and move the keyboard to it."""
        self._visit(entry)
        self.entries.rows.focus()

    def _list_entries(self) -> None:
        call, info = self.host.call, self.host.info
        columns = [
            Column("tag", short_tag),
            Column("name", lambda name: Piece(name, "strong"), least=14, keeps_end=True),
            Column("type", derive=call.entry_types, least=14),
            Column("offset", hex_text, lambda row, words: Piece(plain(words), "muted")),
        ]
        several = len(set(info.index.units["source"].tolist())) > 1
        self.entries.show_tree(
            call.entries, _Entries(info), columns + [Column("source", keeps_end=True)] * several
        )
        self.entries.box.live = len(info.index) <= _MOST_FILTERED_LIVE
        if self.entries.tree.position == 0 and len(info.index.roots) <= _TREE_HEIGHT // 2:
            self.entries.tree.expand(0)
        # The ids were those of the build before.
        self._behind.clear()
        self._ahead.clear()
        self._enable_history()

    def _apply_unentered_filter(self) -> None:
        box = self.entries.box
        if not box.live and box.value != self.entries.arrangement.filter_text:
            self.entries.set_filter(box.value)

    def _found_again(self, old: Record) -> int | None:
        """After a reload, return the entry that was chosen, or else the nearest that enclosed it."""
        return next(reversed(self.host.info.follow(self._trail)), None)

    def _make_room(self) -> None:
        has_hits = self.finder.hits.arrangement.answer.call is not None
        self.table = self.finder.hits if has_hits else self.entries
        if self.finder.macros.table.arrangement.answer.call is not None and not self.finder.hits.visible:
            self.table = self.finder.macros.table
        # A filter or an order swaps the tree for a flat list, which then needs its height too.
        _ = self.entries.arrangement
        self.entries.rows.height = _TREE_HEIGHT_UNDER_HITS if has_hits else _TREE_HEIGHT
        # The hits have a filter of their own, so that of the tree shows only if it is in use.
        self.entries.tools.visible = not has_hits or bool(self.entries.box.value)

    def _describe(self) -> None:
        chosen, info = self.entries.selected, self.host.info
        self.details.visible = self._crumbs.visible = chosen is not None
        if chosen is not None:
            self._trail = info.trail(chosen.id)
            entry = info.entry(chosen.id)
            self._crumbs.value = self._path_to(entry)
            self.details.show(entry, list(self.host.offers(entry)))

    def _visit(self, entry: int) -> None:
        # Moving within the tree is no new place, so Back returns to where a link was followed from.
        here = self.entries.selected
        self.entries.select(entry)
        if here is not None and here.id != entry:
            self._behind.append(here.id)
            self._ahead.clear()
        self._enable_history()

    def _travel(self, towards: list[int], away: list[int]) -> None:
        if towards:
            away += [self.entries.selected.id] if self.entries.selected else []
            self.entries.select(towards.pop())
        self._enable_history()

    def _enable_history(self) -> None:
        self._back.enabled, self._forward.enabled = bool(self._behind), bool(self._ahead)

    def _path_to(self, entry: Entry) -> list[Content]:
        ancestors = self.host.info.index.ancestors(entry.id)
        crumbs: list[Content] = [Piece("… › ", "muted")] if len(ancestors) > _MOST_CRUMBS else []
        for row in records_of(self.host.info.rows(ancestors[-_MOST_CRUMBS:])):
            name = row["name"] or short_tag(row["tag"])
            words, title = shortened(name, _LONGEST_CRUMB), f"{row['tag']} {name}"
            crumbs += [Piece(words, action=partial(self.follow, row.id), title=title), Piece(" › ", "muted")]
        return [*crumbs, Piece(shortened(entry.name or short_tag(entry.tag), _LONGEST_CRUMB), "strong")]
