"""Every tab of the DWARF explorer on files for macOS and Windows."""

from functools import partial

from explorer import DwarfExplorer
from tests.binary.builds import built
from tests.scenes import dwarf
from tests.support.playing import Play
from tests.support.screen import Screen


def scene(name):
    view = DwarfExplorer(built(name))
    view.backtrace("restock+0x30 main+4")
    if len(view.info.index):
        view.search("Offer")
        view.show_users("Offer")
        view.compare(built("revised/shop"))
    return Screen(view)


def universal():
    view = dwarf.OwnTabs()
    view.load(built("universal/shop"))
    view.backtrace("restock+0x30 main+4")
    return view


SCENES = {name: partial(scene, name) for name in ("universal/shop", "pdb/shop.dll")}
PLAYS = {"universal": Play(universal, dwarf.TEXTS | {"File": []}, carry_over=dwarf.carry_over)}
