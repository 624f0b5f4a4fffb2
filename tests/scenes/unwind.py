"""Unwind tables, stack frames and macros in the DWARF explorer."""

from functools import partial

from tests.scenes import dwarf
from tests.support.playing import Play
from tests.support.screen import Screen
from tests.unwind.builds import with_macros


def explorer(tabs=dwarf.TABS):
    view = dwarf.OwnTabs(tabs)
    view.load(with_macros())
    view.search("SCALE")
    return view


def scene(listed):
    screen = Screen(view := explorer(["Tree", "Sizes", "File"]))
    view.show_sizes("stack")
    screen.tab("File")
    screen.tab(listed)
    return screen


SCENES = {listed: partial(scene, listed) for listed in ("Unwind", "Macros")}
TEXTS = dwarf.TEXTS | {"File": [], "Search": ["", "SCALE", "items", "most", "("], dwarf.PASTE: ["", "main+4"]}
PLAYS = {"macros": Play(explorer, TEXTS, carry_over=dwarf.carry_over)}
