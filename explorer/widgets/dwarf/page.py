"""What the tabs of the DWARF explorer have in common."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

import pandas as pd

from explorer.core import files
from explorer.core.scalars import parse_integer
from explorer.dwarf import DebugDirs, DebugInfo, Entry
from explorer.widgets.parts import (
    Call,
    Column,
    Content,
    Piece,
    Source,
    Table,
    TabPage,
    Tabs,
    TextArea,
    hex_text,
    linked,
)

P = TypeVar("P", bound=TabPage[Any])


class Host(Protocol):
    """The explorer, as its tabs see it. A rule that reads `call` or `info` runs again after a reload."""

    source: Source
    tab_area: Tabs
    debug_dirs: DebugDirs
    pasted_backtrace: TextArea
    pasted_tag_codes: TextArea

    @property
    def call(self) -> Call: ...

    @property
    def info(self) -> DebugInfo: ...

    def loaded(self, name: str, source: files.Source | DebugInfo) -> Call: ...

    def reveal(self, entry: int) -> None:
        """Go to the tree and choose an entry."""

    def offers(self, entry: Entry) -> Iterator[Piece]: ...

    def page(self, kind: type[P]) -> P: ...

    def open_page(self, kind: type[P]) -> P: ...

    def show_tab(self, title: str) -> None: ...

    def settle(self) -> None: ...


class Page(TabPage[Host]):
    """A tab of the DWARF explorer.

    Its `build` runs before the explorer has taken on the file, so only rules and commands may read the file.
    """

    def offers(self, entry: Entry) -> list[Piece]:
        """Give the links to this tab that are shown beside the entry that is chosen in the tree."""
        return []

    def link(self, entry: int | None, words: Content, title: str = "Show in the tree") -> Content:
        """Return `words` as a link into the tree, or as they are if there is no entry to link to."""
        return words if entry is None else linked(words, partial(self.host.reveal, entry), title)


def name_or_id(typed: str) -> str | int:
    """No name starts with a digit."""
    text = typed.strip()
    return parse_integer(text, "an entry's id") if text[:1].isdigit() else text


def passing_rows(table: Table) -> pd.DataFrame:
    """Return the rows of the table's call that pass its filter, without working out the added columns."""
    passing = table.arrangement.passing
    return table.result if passing is None else table.result.take(passing)


def short_tag(tag: str) -> str:
    return tag.removeprefix("DW_TAG_")


def short_path(path: str) -> Piece:
    """The end of a path, which is the part that tells files apart; the whole shows on hover."""
    parts = path.replace("\\", "/").split("/")
    return Piece("/".join(["…", *parts[-2:]]) if len(parts) > 3 else path, title=path)


def place_columns() -> list[Column]:
    """What an address means in an object. Frames of linked files lack these columns."""
    return [Column("section"), Column("section_offset", hex_text)]
