from functools import partial

from explorer import DwarfExplorer, samples
from explorer.widgets.dwarf.addresses import AddressesPage
from explorer.widgets.dwarf.browsing import TreePage
from explorer.widgets.dwarf.overview import OverviewPage
from tests.support.playing import Play
from tests.support.screen import Screen

BACKTRACE = samples.path("dwarf/backtrace.txt").read_text()
ELSEWHERE = "\n#4 0x7ffff7c29d90 in start () from /lib/libc.so.6"
PASTE = "Backtrace, log or addresses"
TABS = ["Tree", "Addresses", "Lines", "File", "Tag codes"]


class OwnTabs(DwarfExplorer):
    """The tabs about types have scenes of their own."""

    def __init__(self, tabs=TABS):
        self.wanted_tabs = tabs
        super().__init__()

    def make_pages(self, subject):
        return [page for page in super().make_pages(subject) if page.tab in self.wanted_tabs]

    def offers(self, entry):
        return [link for page in self._pages.values() for link in page.offers(entry)]


def scene(search, listed, tabs=TABS):
    view = OwnTabs(tabs)
    view.search(search)
    if "Addresses" in tabs:
        view.backtrace(BACKTRACE + ELSEWHERE, bias=0x1000 * bool(search))
    screen = Screen(view)
    screen.tab("File")
    screen.tab(listed)
    return screen


def opened_on(tab):
    view = OwnTabs()
    view.backtrace(BACKTRACE)
    view.tab = tab
    return view


def carry_over(used, fresh):
    old, new = used.explorer, fresh.explorer
    with new._changing():
        new.pasted_backtrace.value = old.pasted_backtrace.value
        new.page(AddressesPage).visit(old.page(AddressesPage).visited)
        new.page(OverviewPage).lists.open(old.page(OverviewPage).lists.current)
        tree, twin = old.page(TreePage), new.page(TreePage)
        twin.finder.tag, twin.details.lit = tree.finder.tag, tree.details.lit
        twin.finder.name.value, twin.finder.regex.value = tree.finder.name.value, tree.finder.regex.value
        new._settle()
        twin.entries.set_filter(tree.entries.box.value)
        new._settle()


SCENES = {
    "tree": partial(scene, "", "Sections"),
    "hits": partial(scene, "item", "Symbols"),
    "parts of names": partial(scene, "ound", "Producers", ["Tree", "File"]),
    "no hits": partial(scene, "no such name", "Files", ["Tree", "File"]),
}
TEXTS = {
    "File": ["no-such-file", str(samples.path("dwarf/inventory-revised"))],
    "Search": ["", "item", "ROUND", "(", "^s.*k$", "no such name"],
    "Offset": ["", "0xc", "0x3f6", "0xe", "0xffffff", "zz"],
    PASTE: [
        "",
        BACKTRACE,
        "record+0x2 restock",
        "0x405180",
        "other+0x10",
        "#0 0x10 (/bin/app+0x400180)",
        "stock.c:15",
        "#0  record (amount=1) at stock.c:11",
        BACKTRACE.replace("record", "gone"),
    ],
    "Load bias": ["", "0x5000", "0x5000z"],
    "This file is called": ["", "app"],
    "Source folder": ["", "no-such-folder"],
    "Tag codes in decimal or 0x hex, tag names, or old LLVM metadata lines": ["", "0x11 5", "0xZZ"],
}
PLAYS = {tab: Play(partial(opened_on, tab), TEXTS, carry_over=carry_over) for tab in TABS[:3]}
