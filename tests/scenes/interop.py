from explorer import ForeignReadExplorer, interop, samples
from tests.support.playing import Play
from tests.support.screen import Screen

SHAPES = samples.path("interop/shapes.o")
TEXTS = {
    "Foreign object": [
        "",
        "[1, float32(2.5), 3]",
        "{'x': 1,\n 'tag': 2, 'rate': 3}",
        "b'abcde'",
        "[1,",
        "f()",
    ],
    "Offset": ["", "4", "0x10", "-8", "1000", "four", "0xffffffffffffffff"],
    "File": [str(SHAPES), "no-such-file"],
}


def typed_over_a_file():
    screen = Screen(ForeignReadExplorer(SHAPES, "shape", 16, "i64"))
    screen.type("Foreign object", "{'tag': 1,\n 'pts': [{'x': -3, 'y': 4}]}")
    return screen


SCENES = {
    "sample": lambda: Screen(ForeignReadExplorer()),
    "file": typed_over_a_file,
    "given": lambda: Screen(ForeignReadExplorer({"a": [1, 2]}, interop.struct(a=interop.array("i16", 2)))),
}
PLAYS = {
    "sample": Play(ForeignReadExplorer, TEXTS),
    "file": Play(lambda: ForeignReadExplorer(SHAPES), TEXTS),
}
