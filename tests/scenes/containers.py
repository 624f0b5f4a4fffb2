"""Every tab of the DWARF explorer on files for macOS and Windows."""

from functools import partial

from explorer import DwarfExplorer
from tests.binary.builds import built
from tests.scenes import dwarf
from tests.support.playing import Play
from tests.support.screen import Screen

FILES = [
    *("universal/shop", "arm64/shop.dSYM", "arm64/libshop.a"),
    *("x86_64-gnu/shop.exe", "i686-gnu/start.o", "pdb/shop.dll"),
]


def scene(name):
    view = DwarfExplorer(built(name))
    view.backtrace("restock+0x30 main")
    if len(view.info.index):
        view.search("Offer")
        view.show_users("Offer")
        view.compare(built("revised/shop"))
    return Screen(view)


def universal():
    view = dwarf.OwnTabs()
    view.load(built("universal/shop"))
    view.backtrace("restock+0x30 main")
    return view


SCENES = {name: partial(scene, name) for name in FILES}
PLAYS = {"universal": Play(universal, dwarf.TEXTS | {"File": []}, carry_over=dwarf.carry_over)}
