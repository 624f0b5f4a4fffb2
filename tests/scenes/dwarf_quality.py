"""Coverage and Verify, in the File tab of the DWARF explorer."""

from functools import partial

from explorer import samples
from explorer.widgets.dwarf.overview import OverviewPage
from tests.scenes.dwarf import OwnTabs
from tests.support.playing import Play
from tests.support.screen import Screen

REVISED = samples.path("dwarf/inventory-revised")


def opened(other=None):
    view = OwnTabs(["File"])
    view.show_coverage(other)
    return view


def coverage(listed):
    screen = Screen(opened(REVISED))
    screen.choose("List", listed)
    return screen


def faults():
    screen = Screen(opened())
    screen.tab("Verify")
    return screen


def carry_over(used, fresh):
    old, new = (screen.explorer.page(OverviewPage) for screen in (used, fresh))
    with fresh.explorer._changing():
        new.lists.open(old.lists.current)
        if old.coverage.other is not None:
            new.coverage.compare(REVISED)
        new.coverage.view.value = old.coverage.view.value


SCENES = {
    "functions": partial(coverage, "functions, worst first"),
    "variables": partial(coverage, "variables"),
    "changes": partial(coverage, "changes in another build"),
    "faults": faults,
}
TEXTS = {"File": ["no-such-file", str(REVISED)], "Build to compare": ["", "no-such-file", str(REVISED)]}
PLAYS = {"coverage": Play(opened, TEXTS, carry_over=carry_over)}
