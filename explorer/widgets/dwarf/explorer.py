"""Holds the open file and the tabs."""

import platform
from collections.abc import Iterator
from typing import Any

import pandas as pd

from explorer import dwarf, samples
from explorer.core import files, warming
from explorer.dwarf import DebugDirs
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
from explorer.widgets.parts import (
    Call,
    Choice,
    Explorer,
    Piece,
    Text,
    TextArea,
    api,
    file_argument,
    named,
    plural,
    redraws,
    run,
)

_PAGES: list[type[Page]] = [
    TreePage,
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
_BACKTRACE_HINT = "From a debugger, sanitizer, panic or crash report; or 0x401136, main+0x1c, file.c:120"
_TAG_CODES_LABEL = "Tag codes in decimal or 0x hex, tag names, or old LLVM metadata lines"
_TAG_CODES = "0x11, 786449, 0xC0100, 0xC0047, 0x4109, -1"
# Checking more entries would hold up the first view, so for such a file that waits for the File tab.
_MOST_CHECKED = 1_000_000
_OWN_ARCH = {"aarch64": "arm64", "AMD64": "x86_64"}.get(platform.machine(), platform.machine())
_SAMPLES = {
    "A small C and C++ program": samples.path("dwarf/inventory"),
    "Its next revision": samples.path("dwarf/inventory-revised"),
    "Firmware that has outgrown its flash": samples.path("dwarf/firmware/thermostat-2.elf"),
}


class DwarfExplorer(Explorer[Call]):
    """A widget that browses a program's debug information.

    `source` is a path, bytes or a `DebugInfo`. With none, a sample program is shown.
    """

    def __init__(
        self, source: files.Source | dwarf.DebugInfo | None = None, debug_dirs: DebugDirs = None
    ) -> None:
        super().__init__("DWARF", samples=_SAMPLES, path_hint="a program, object, archive or .dSYM")
        self.debug_dirs = debug_dirs
        # What the user pasted outlasts the file.
        self.pasted_backtrace = TextArea(
            "Backtrace, log or addresses", self._follow_report, placeholder=_BACKTRACE_HINT, lines=3
        )
        self.pasted_tag_codes = TextArea(_TAG_CODES_LABEL, value=_TAG_CODES, lines=3)
        self._trouble = Text(style="warning")
        self._slice = Choice("Slice", [], value=_OWN_ARCH)
        self._slice_calls: tuple[Call | None, dict[str, Call]] = (None, {})
        self.mount(self._slice, self._trouble)
        self.derive(self._show_problems, self._trouble)
        with warming.if_compiling("end_of_binary"):
            self.load(next(iter(_SAMPLES.values())) if source is None else source)

    def read(self, source: files.Source | dwarf.DebugInfo) -> Call:
        return self._whole("info", source)

    def loaded(self, name: str, source: files.Source | dwarf.DebugInfo) -> Call:
        """Read a file, and return the call that stands for its `DebugInfo` under `name` in the code.

        Of a universal program, that is the slice for the architecture on screen.
        """
        call = self._whole(name, source)
        archs, shown = list(run(call).slices), self.info.binaries[0].arch
        return call.slices[shown if shown in archs else archs[0]] if archs else call

    def _whole(self, name: str, source: files.Source | dwarf.DebugInfo) -> Call:
        if isinstance(source, dwarf.DebugInfo):
            return named(name, source)
        options = {} if self.debug_dirs is None else {"debug_dirs": self.debug_dirs}
        call = named(name, api.dwarf.load(file_argument(source), **options))
        run(call)
        return call

    def show_subject(self, subject: Call, source: object = None, **options: Any) -> None:
        archs = list(run(subject).slices)
        self._slice.options, self._slice.visible = {arch: arch for arch in archs}, bool(archs)
        if archs:
            reported = run(subject).slice_of(self.pasted_backtrace.value)
            self._slice.value = reported or (self._slice.value if self._slice.value in archs else archs[0])
        super().show_subject(subject, source, **options)
        if not len(self.info.index):
            self.show_tab(OverviewPage.tab)

    def _follow_report(self, text: str) -> None:
        if arch := run(self.subject).slice_of(text):
            self._slice.value = arch

    def _show_problems(self) -> None:
        is_huge = len(self.info.index) > _MOST_CHECKED
        problems = self.info.load_problems if is_huge else self.info.problems.values.tolist()
        self._trouble.value = ""
        if problems:
            first = ": ".join(filter(None, problems[0]))
            rest = Piece(f"All {plural(len(problems), 'problem')}", action=self._list_problems)
            self._trouble.value = [first, "  ", rest] if len(problems) > 1 else first

    def _list_problems(self) -> None:
        self.page(OverviewPage).show_problems()

    def make_pages(self, subject: Call) -> list[Page]:
        pages = [kind(self) for kind in _PAGES]
        # A reload keeps the earlier pages, so this stays the build that was first opened.
        next(page for page in pages if isinstance(page, ComparePage)).first_build = self._chosen_slice(
            subject
        )
        return pages

    @property
    def call(self) -> Call:
        """The recorded call that gives `info`."""
        return self._chosen_slice(self.subject)

    def _chosen_slice(self, subject: Call) -> Call:
        """The slices of a universal program use the same addresses, so the tabs show one at a time."""
        if self._slice_calls[0] is not subject:
            self._slice_calls = subject, {arch: subject.slices[arch] for arch in run(subject).slices}
        return self._slice_calls[1].get(self._slice.value, subject)

    @property
    def info(self) -> dwarf.DebugInfo:
        """The debug information of the open file."""
        info: dwarf.DebugInfo = run(self.call)
        return info

    @property
    def selection(self) -> pd.Series | None:
        """The chosen row of the open tab. On the tree it is the chosen entry, even if that is no hit."""
        row = super().selection
        if row is None and self.tab == TreePage.tab and (entry := self.page(TreePage).entries.selected):
            return entry.series()
        return row

    def offers(self, entry: dwarf.Entry) -> Iterator[Piece]:
        """Yield the links from an entry to the tabs that say more about it."""
        for kind in _PAGES:
            yield from self.page(kind).offers(entry)

    @redraws
    def reveal(self, entry: int) -> None:
        """Go to the tree and choose the entry with this id."""
        checked = self.info.index.checked(entry)
        self.open_page(TreePage).follow(checked)

    @redraws
    def search(self, name: str | None = None, tag: str | int | None = None, regex: bool = False) -> None:
        """List the entries with a name, a tag or both, and reveal the first definition."""
        self.open_page(TreePage).finder.search(name, tag, regex)

    @redraws
    def backtrace(self, text: str, bias: int | None = None) -> None:
        """Open the Addresses tab on the frames of a pasted backtrace or log."""
        self.page(AddressesPage).show(text, "" if bias is None else f"{dwarf.read_bias(bias):#x}")
        self.tab_area.open(AddressesPage.tab)

    @redraws
    def show_layout(self, name_or_id: str | int) -> None:
        """Open the Layouts tab on a type, which is given by its name or by the id of its entry."""
        self.page(LayoutsPage).show(name_or_id)

    @redraws
    def show_globals(self, path: str = "") -> None:
        """Open the Globals tab on all variables, or on the part that a path such as "table[10:20]" names."""
        self.page(GlobalsPage).show(path)

    @redraws
    def show_users(self, name_or_id: str | int) -> None:
        """List the entries that refer to an entry, which is given by its name or by its id."""
        self.page(UsersPage).show(name_or_id)

    @redraws
    def show_sizes(self, by: str = "section") -> None:
        """Show what takes up the bytes, by "section", "unit", "tag", "file" or "type"."""
        self.page(SizesPage).show(by)

    @redraws
    def show_coverage(self, other: files.Source | dwarf.DebugInfo | None = None) -> None:
        """List the functions whose variables lack locations, or what another build changes in that."""
        page = self.open_page(OverviewPage)
        page.lists.open("Coverage")
        if other is None:
            page.coverage.view.value = "function"
        else:
            page.coverage.compare(other)

    @redraws
    def show_footprint(
        self, by: str = "folder", within: str = "", old: files.Source | dwarf.DebugInfo | None = None
    ) -> None:
        """Draw where flash and RAM go, as in `DebugInfo.footprint`, or the growth since an `old` build."""
        self.page(SizesPage).show_footprint(by, within, old)

    @redraws
    def compare(self, other: files.Source | dwarf.DebugInfo) -> None:
        """Open the Compare tab on what differs between the open file and another build."""
        self.page(ComparePage).show(other)
