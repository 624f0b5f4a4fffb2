"""What the tabs of the DWARF explorer have in common."""

from functools import partial
from typing import Protocol

from explorer.binary.companions import DebugDirs
from explorer.core.scalars import parse_integer
from explorer.dwarf import DebugInfo, Entry
from explorer.widgets.parts import Column, Piece, TabPage, hex_text


class Host(Protocol):
    """The explorer, as its tabs see it."""

    info: DebugInfo
    debug_dirs: DebugDirs

    def reveal(self, entry: int) -> None:
        """Go to the tree and choose an entry."""

    def show_tab(self, title: str) -> None: ...


class Page(TabPage[Host]):
    def offers(self, entry: Entry) -> list[Piece]:
        """Links to this tab, shown beside the entry that is chosen in the tree."""
        return []

    def link(self, entry: int, text: str, title: str = "Show in the tree") -> Piece:
        """`text` as a link into the tree."""
        return Piece(text, action=partial(self.host.reveal, entry), title=title)


def name_or_id(typed: str) -> str | int:
    """No name starts with a digit."""
    text = typed.strip()
    return parse_integer(text, "an entry's id") if text[:1].isdigit() else text


def short_tag(tag: str) -> str:
    return tag.removeprefix("DW_TAG_")


def short_path(path: str) -> Piece:
    """The end of a path, which is the part that tells files apart; the whole shows on hover."""
    parts = path.split("/")
    return Piece("/".join(["…", *parts[-2:]]) if len(parts) > 3 else path, title=path)


def place_columns() -> list[Column]:
    """What an address means in an object. Frames of linked files lack these columns."""
    return [Column("section"), Column("section_offset", hex_text)]
