"""Holds the open file and the tabs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from explorer import dwarf, samples
from explorer.core import files
from explorer.dwarf import DebugDirs
from explorer.widgets.dwarf.globals import GlobalsPage
from explorer.widgets.dwarf.page import Page
from explorer.widgets.dwarf.sizes import SizesPage
from explorer.widgets.dwarf.tag_codes import TagCodesPage
from explorer.widgets.dwarf.users import UsersPage
from explorer.widgets.parts import Call, Explorer, Piece, TextArea, api, file_argument, named, redraws, run

if TYPE_CHECKING:  # Until they are ported.
    from explorer.widgets.dwarf.compare import ComparePage
    from explorer.widgets.dwarf.layouts import LayoutsPage

_PAGES: list[type[Page]] = [
    # Tree

    # Layouts, Globals

    # Addresses, Lines

    # Users, Sizes, Compare

    # File
    TagCodesPage,
]
_BACKTRACE_HINT = "From gdb, lldb, a sanitizer, Valgrind or the kernel; or a list such as 0x401136 main+0x1c"
_TAG_CODES_LABEL = "Tag codes in decimal or 0x hex, tag names, or old LLVM metadata lines"
_TAG_CODES = "0x11, 786449, 0xC0100, 0xC0047, 0x4109, -1"
_SAMPLES = {
    "A small C and C++ program": samples.path("dwarf/inventory"),
    "Its next revision": samples.path("dwarf/inventory-revised"),
}


class DwarfExplorer(Explorer[Call]):
    """Browses the debug information of a path, bytes or `DebugInfo`; with none, of a sample."""

    def __init__(
        self, source: files.Source | dwarf.DebugInfo | None = None, debug_dirs: DebugDirs = None
    ) -> None:
        super().__init__("DWARF", samples=_SAMPLES, path_hint="an ELF file, archive or Wasm module")
        self.debug_dirs = debug_dirs
        # What the user pasted outlasts the file.
        self.pasted_backtrace = TextArea("Backtrace, log or addresses", placeholder=_BACKTRACE_HINT, lines=3)
        self.pasted_tag_codes = TextArea(_TAG_CODES_LABEL, value=_TAG_CODES, lines=3)
        self.load(next(iter(_SAMPLES.values())) if source is None else source)

    def read(self, source: files.Source | dwarf.DebugInfo) -> Call:
        return self.loaded("info", source)

    def loaded(self, name: str, source: files.Source | dwarf.DebugInfo) -> Call:
        """Read a file, and return the call that stands for its `DebugInfo` under `name` in the code."""
        if isinstance(source, dwarf.DebugInfo):
            return named(name, source)
        options = {} if self.debug_dirs is None else {"debug_dirs": self.debug_dirs}
        call = named(name, api.dwarf.load(file_argument(source), **options))
        run(call)
        return call

    def make_pages(self, subject: Call) -> list[Page]:
        return [kind(self) for kind in _PAGES]

    @property
    def call(self) -> Call:
        """The recorded call that gives `info`."""
        return self.subject

    @property
    def info(self) -> dwarf.DebugInfo:
        """The debug information of the open file."""
        info: dwarf.DebugInfo = run(self.subject)
        return info

    def offers(self, entry: dwarf.Entry) -> Iterator[Piece]:
        """Yield the links from an entry to the tabs that say more about it."""
        for kind in _PAGES:
            yield from self.page(kind).offers(entry)

    @redraws
    def reveal(self, entry: int) -> None:
        """Go to the tree and choose the entry with this id."""
        raise NotImplementedError

    @redraws
    def show_layout(self, name_or_id: str | int) -> None:
        self.page(LayoutsPage).show(name_or_id)

    @redraws
    def show_globals(self, path: str = "") -> None:
        """All global variables, or the part of one that a path such as "table[10:20]" names."""
        self.page(GlobalsPage).show(path)

    @redraws
    def show_users(self, name_or_id: str | int) -> None:
        self.page(UsersPage).show(name_or_id)

    @redraws
    def show_sizes(self, by: str = "section") -> None:
        self.show_tab(SizesPage.tab)
        self.page(SizesPage).show(by)

    @redraws
    def compare(self, other: files.Source | dwarf.DebugInfo) -> None:
        """List the layouts that differ in another build."""
        self.page(ComparePage).show(other)
