from dataclasses import replace

from explorer import DwarfExplorer, samples
from explorer.widgets.dwarf.compare import ComparePage
from explorer.widgets.dwarf.globals import GlobalsPage
from explorer.widgets.dwarf.layouts import LayoutsPage
from explorer.widgets.dwarf.sizes import SizesPage
from explorer.widgets.dwarf.users import UsersPage
from tests.support.playing import Play
from tests.support.screen import Screen

OLD, NEW = samples.path("dwarf/inventory"), samples.path("dwarf/inventory-revised")
FIRMWARE = samples.path("dwarf/firmware/thermostat-1.elf")
PAGES = [LayoutsPage.tab, GlobalsPage.tab, UsersPage.tab, "Sizes", ComparePage.tab]


class TypesExplorer(DwarfExplorer):
    """Has only these tabs, so that random use stays among them. Links into the tree do nothing."""

    def make_pages(self, subject):
        return [page for page in super().make_pages(subject) if page.tab in PAGES]

    def reveal(self, entry):
        self.info.entry(entry)


def filled(by="type"):
    view = TypesExplorer(OLD)
    view.show_users("item")
    view.show_sizes(by)
    view.compare(NEW)
    return view


def biased():
    screen = Screen(filled("unit"))
    screen.tab("Globals")
    screen.type("Bias", "0x555555554000")
    screen.type("At", "store+0x54 store+0x38 0x10")
    screen.tab("Layouts")
    screen.click("Open as a foreign read")
    return screen


class FootprintExplorer(TypesExplorer):
    def make_pages(self, subject):
        return [page for page in super().make_pages(subject) if page.tab == SizesPage.tab]


def footprint(by, old=None):
    view = FootprintExplorer(samples.path("dwarf/firmware/thermostat-2.elf"))
    view.show_footprint(by, old=old)
    return view


def carry_over_older_build(used, fresh):
    with fresh.explorer._changing():
        path = used.explorer.page(SizesPage).footprint._source.path
        fresh.explorer.page(SizesPage).footprint._open_old(path)
        fresh.explorer._settle()


def carry_over(used, fresh):
    """Repeat what links and commands chose."""
    old, new = used.explorer, fresh.explorer
    carry_over_older_build(used, fresh)
    with new._changing():
        other = old.page(ComparePage)
        new.page(ComparePage)._use(other.other, other._source.path)
        if other.other is other.first_build:
            new.page(ComparePage).first_build = other.other
        if (meaning := old.page(UsersPage).meaning) is not None:
            is_current = meaning.read_from is old.call
            new.page(UsersPage).meaning = replace(meaning, read_from=new.call if is_current else None)
        if old.tab == LayoutsPage.tab:
            _carry_over_layout(old.page(LayoutsPage), new.page(LayoutsPage))
        new._settle()


def _carry_over_layout(old, new):
    new._structs.select(old._structs.selected and old._structs.selected.id)
    new.unlisted = old.unlisted
    new.host._settle()
    if old.read:
        new.open_read()
    elif old.view.visible:
        new.view._views.open(old.view._views.current)
        tree = new.view.members.tree
        tree.show(tree.source)
        for node in old.view.members.tree.opened:
            tree.expand(tree.locate(node))


SCENES = {
    "filled": lambda: Screen(filled()),
    "biased": biased,
    "footprint": lambda: Screen(footprint("symbol")),
    "growth": lambda: Screen(footprint("folder", FIRMWARE)),
}
PLAYS = {
    "types": Play(
        filled,
        {
            "File": [str(OLD), str(NEW), "no-such-file"],
            "Other build": [str(OLD), str(NEW), "", "no-such-file"],
            "Type": ["item", "shop::Discount", "enum state", "holy", "", "99999999"],
            "Show": ["", "store.items[1:3]", "ledger", "store.nothing", "store.items[99]"],
            "At": ["", "store+0x54", "0x10 store", "nowhere"],
            "Bias": ["", "0x5000", "-10", "much"],
            "Users of": ["", "item", "restock", "1", "nothing", "9z"],
            "Within": ["", "stock.c", "nowhere"],
            "Older build": [str(NEW), "", "no-such-file"],
            "Offset": ["", "8", "far"],
        },
        carry_over=carry_over,
    ),
    "footprint": Play(
        lambda: footprint("folder"),
        {"Within": ["", "lib", "lib/log.h", "nowhere"], "Older build": [str(FIRMWARE), "", "no-such-file"]},
        carry_over=carry_over_older_build,
    ),
}
