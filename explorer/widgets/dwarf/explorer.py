"""Holds the open file and the tabs."""

from typing import TypeVar

import pandas as pd

from explorer import dwarf, samples
from explorer.binary.companions import DebugDirs
from explorer.core import files
from explorer.dwarf.addresses.symbols import read_bias
from explorer.widgets.dwarf.addresses import AddressesPage
from explorer.widgets.dwarf.browsing import TreePage
from explorer.widgets.dwarf.compare import ComparePage
from explorer.widgets.dwarf.globals import GlobalsPage
from explorer.widgets.dwarf.layouts import LayoutsPage
from explorer.widgets.dwarf.lines import LinesPage
from explorer.widgets.dwarf.overview import OverviewPage
from explorer.widgets.dwarf.page import Page
from explorer.widgets.dwarf.sizes import SizesPage
from explorer.widgets.dwarf.tag_codes import TagCodesPage
from explorer.widgets.dwarf.users import UsersPage
from explorer.widgets.parts import Explorer, Piece, Source, Tabs, Text, plural, redraws

P = TypeVar("P", bound=Page)

_OTHER_PAGES: list[type[Page]] = [
    LayoutsPage,
    GlobalsPage,
    AddressesPage,
    LinesPage,
    UsersPage,
    SizesPage,
    ComparePage,
    OverviewPage,
    TagCodesPage,
]
# Checking more entries would hold up the first view, so for such a file that waits for the File tab.
_MOST_CHECKED = 1_000_000
_SAMPLES = {
    "A small C and C++ program": samples.path("dwarf/inventory"),
    "Its next revision": samples.path("dwarf/inventory-revised"),
}


class DwarfExplorer(Explorer):
    """Browses the debug information of a path, bytes or `DebugInfo`; with none, of a sample."""

    info: dwarf.DebugInfo

    def __init__(
        self, source: files.Source | dwarf.DebugInfo | None = None, debug_dirs: DebugDirs = None
    ) -> None:
        super().__init__("DWARF")
        self.debug_dirs = debug_dirs
        self.source = Source(
            on_open=self.load, samples=_SAMPLES, path_hint="an ELF file, archive or Wasm module"
        )
        self._trouble = Text(style="warning")
        self.tree = TreePage(
            self, lambda entry: [link for page in self.pages.values() for link in page.offers(entry)]
        )
        self.pages = {page.tab: page for page in (self.tree, *(make(self) for make in _OTHER_PAGES))}
        self.tabs = Tabs(self.pages, fill=lambda title: self.pages[title].fill(self.info))
        self.mount(self.source, self._trouble, self.tabs)
        self.load(next(iter(_SAMPLES.values())) if source is None else source)

    @redraws
    def load(self, source: files.Source | dwarf.DebugInfo) -> None:
        """Show another file."""
        self.info = source if isinstance(source, dwarf.DebugInfo) else dwarf.load(source, self.debug_dirs)
        self.tabs.filled.clear()
        self.source.opened(source)
        self._show_problems()
        self.tabs.fill(self.tree.tab)
        self.tabs.open(self.tabs.current if len(self.info.index) else OverviewPage.tab)

    @redraws
    def reveal(self, entry: int) -> None:
        """Go to the tree and choose the entry with this id."""
        self.tabs.open(self.tree.tab)
        self.tree.follow(self.info.index.checked(entry))

    @redraws
    def search(self, name: str | None = None, tag: str | int | None = None, regex: bool = False) -> None:
        """List the entries with a name, a tag or both, and reveal the first definition."""
        self.tabs.open(self.tree.tab)
        self.tree.finder.search(name, tag, regex)

    @redraws
    def backtrace(self, text: str, bias: int | None = None) -> None:
        """Look up the addresses in a backtrace or log."""
        self._page(AddressesPage).show(text, "" if bias is None else f"{read_bias(bias):#x}")

    @redraws
    def show_layout(self, name_or_id: str | int) -> None:
        self._page(LayoutsPage).show(name_or_id)

    @redraws
    def show_globals(self, path: str = "") -> None:
        """All global variables, or the part of one that a path such as "table[10:20]" names."""
        self._page(GlobalsPage).show(path)

    @redraws
    def show_users(self, name_or_id: str | int) -> None:
        self._page(UsersPage).show(name_or_id)

    @redraws
    def show_sizes(self, by: str = "section") -> None:
        self.show_tab(SizesPage.tab)
        self._page(SizesPage).show(by)

    @redraws
    def compare(self, other: files.Source | dwarf.DebugInfo) -> None:
        """List the layouts that differ in another build."""
        self._page(ComparePage).show(other)

    @redraws
    def show_tab(self, title: str) -> None:
        self.tabs.open(title)

    @property
    def frame(self) -> pd.DataFrame:
        """The open tab's table as filtered; on the tree, the search's hits, or else all entries."""
        table = self.pages[self.tabs.current].table
        return self.info.entries if table is None else table.frame

    @property
    def selection(self) -> pd.Series | None:
        """The chosen row of the open tab."""
        page = self.pages[self.tabs.current]
        return self.tree.rows.selection if page is self.tree or page.table is None else page.table.selection

    def _page(self, kind: type[P]) -> P:
        page = self.pages[kind.tab]
        assert isinstance(page, kind)
        return page

    def _list_problems(self) -> None:
        self._page(OverviewPage).show_problems()

    def _show_problems(self) -> None:
        is_huge = len(self.info.index) > _MOST_CHECKED
        problems = self.info.load_problems if is_huge else self.info.problems.values.tolist()
        self._trouble.value = ""
        if problems:
            first = ": ".join(filter(None, problems[0]))
            rest = Piece(f"All {plural(len(problems), 'problem')}", action=self._list_problems)
            self._trouble.value = [first, "  ", rest] if len(problems) > 1 else first
