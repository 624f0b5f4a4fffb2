"""Real native images, each with a log that it has just written."""

from functools import cache

from explorer import refmap
from tests.refmap.test_real_images import WHEELS, load
from tests.support import crashing, needs

CLOSURE = {"2020": "20200504.0.0", "21.0": "20210906.0.0", "25.0": "20260830.0.0"}
LIBRARIES = {"h2gis": "h2gis_connect", "crashs": "crashs_cruise_create", "mesmo": "mesmo_address_validate"}


def compiler(name):
    return needs.npm(f"google-closure-compiler-linux@{CLOSURE[name]}") / "compiler"


@cache
def pair(name):
    if name in CLOSURE:
        return refmap.load(compiler(name)), crashing.walked_segfault_log(compiler(name))
    requirement, platform, member = WHEELS[name]
    library = next(needs.wheel(requirement, platform).glob(member))
    return load(name), crashing.fatal_error_log(library, LIBRARIES[name])


@cache
def planted():
    """A log of GraalVM 25.0 with a wild pointer in one slot, and that slot."""
    image, _ = pair("25.0")
    for ticks in range(60, 160, 10):
        log = crashing.walked_segfault_log(compiler("25.0"), ticks)
        slots = refmap.lay_stack(image, log).query("role == 'pointer' and offset >= 0 and value > 0")
        if len(slots) > 1:
            slot = slots.iloc[-1]
            row, word = divmod(int(slot.sp) + int(slot.offset) - refmap.read_log(log)[0].stack_pointer, 32)
            lines = log.split("\n")
            at = next(n for n, line in enumerate(lines) if line.startswith("Top of stack")) + 2 + row
            address, words = lines[at].split(": ")
            words = ["0xdeadbeefdeadbee8" if n == word // 8 else old for n, old in enumerate(words.split())]
            lines[at] = f"{address}: {' '.join(words)}"
            return "\n".join(lines), slot
    raise AssertionError("no log printed two pointers")
