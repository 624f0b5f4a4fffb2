from explorer import RefMapExplorer, samples
from explorer.samples.refmap.build_image import CRASHED_FRAME_MAP, STACK_POINTER
from tests.support.playing import Play
from tests.support.screen import Screen

IMAGE = samples.path("refmap/shop.elf")
LOG = samples.path("refmap/crash.log").read_text()
SEGFAULT = samples.path("refmap/segfault.log").read_text()
ORDER = 0x7F3A64001A40
NODE = "02000000 08000000 03000000 28000000 01000000"
# xxd prints this both with -e and with -g4.
TWO_READINGS = "00000000: 00000001 00000010 00000001           ............"
TEXTS = {
    "File": [str(IMAGE), "no-such-file"],
    "Map bytes": [NODE, NODE[:-4], "20 04 10 03 00 00", TWO_READINGS, "not hex", ""],
    "Index": ["0", "", "4", "x"],
    "Base": ["0", "0x7000", "far"],
    "Object size": ["", "24", "big"],
    "Offsets": ["", "8 16 32", "4 8", "16 c:40", "eight"],
    "Stop at offset": ["", "", "8", "16", "soon"],
    "Log or gdb rows": [LOG, LOG, SEGFAULT, SEGFAULT * 2, "", "no rows here", TWO_READINGS],
    "Crash log": [SEGFAULT, SEGFAULT * 2, LOG, ""],
    "Starts at": [hex(ORDER), hex(ORDER), "", "0x10", "here"],
    "Stack pointer": ["", hex(STACK_POINTER), "top"],
    "Heap base": ["", "0x7f3a60000000", "low"],
    "Class": ["shop.Order", "shop.Customer", "", "Order"],
    "Stack map": [str(CRASHED_FRAME_MAP), "2", "3", "", "one"],
    "Look up": ["", "0x421010", "421013", "0x10", "main"],
    "Header word": ["", "0x8", "word"],
}


def crashed():
    view = RefMapExplorer(IMAGE)
    view.lay(LOG, ORDER)
    return view


def frame():
    screen = Screen(crashed())
    screen.choose("Lay over it", "a stack map, by index")
    screen.type("Stack map", str(CRASHED_FRAME_MAP))
    return screen


def segfault():
    view = RefMapExplorer(IMAGE)
    view.load(SEGFAULT)
    return view


def built():
    screen = Screen(RefMapExplorer(kind="stack", reference_size=4, base=-16))
    screen.type("Offsets", "16 24 c:40 48@24")
    return screen


SCENES = {
    "map": lambda: Screen(RefMapExplorer(NODE, base=0x7000)),
    "damaged": lambda: Screen(RefMapExplorer(bytes.fromhex(NODE[:-4]))),
    "built": built,
    "object": lambda: Screen(crashed()),
    "frame": frame,
    "log": lambda: Screen(RefMapExplorer(SEGFAULT)),
    "stack": lambda: Screen(segfault()),
}
PLAYS = {
    "map": Play(RefMapExplorer, TEXTS),
    "image": Play(crashed, TEXTS, avoided=["Samples"]),
    "stack": Play(segfault, TEXTS, avoided=["Samples"]),
}
