"""The reports of the sanitizers and Valgrind, LLVM's stack dumps, and the messages of failed checks."""

import re

from explorer.dwarf.addresses.formats.frame import (
    ADDRESS,
    HEX,
    NUMBER,
    PLACE,
    Formats,
    Frame,
    frame_of,
    reader,
)

_START = re.compile(rf"(?<!\w)#{NUMBER}\s+(?:{ADDRESS})?(?P<word> in\b)?(?P<rest>.*)")
_MODULE = re.compile(
    rf" \((?:(?P<module>[^()]+?)(?::(?:arm|x86|i386)\w*)?\+0x(?P<offset>{HEX})|<unknown module>)\)"
    r"(?: \(BuildId: (?P<build_id>\w+)\))?$"
)
# A path that starts at the root may hold spaces.
_PLACE = re.compile(rf" (?:{PLACE}|<null>|\S*[/.]\w+(?::\?)?)$")
_SPACED_PLACE = re.compile(r" (?P<file>/[^:()]+):(?P<line>\d{1,9})(?::\d{1,9})?$")
_OFFSET = re.compile(rf"\+0x{HEX}$")


def _sanitizer(lines: list[str], at: int) -> Frame | None:
    if not (start := _START.search(lines[at])):
        return None
    rest = " " + start["rest"].strip()
    module = _MODULE.search(rest)
    if not (module or start["address"]):
        return None
    rest = rest[: module.start() if module else None]
    place = _SPACED_PLACE.search(rest) or _PLACE.search(rest)
    function = _OFFSET.sub("", rest[: place.start() if place else None].strip())
    # The sanitizers step back into the call themselves. LLVM does not, and it pads its addresses.
    is_return = not start["word"] and len(start["address"] or "") == 16
    return frame_of(start, module, place, function=function or None, is_return=is_return, lists_inlined=True)


_VALGRIND = (
    rf"(?:==|^)\s*(?:at|by) {ADDRESS}: (?P<function>.+?)"
    r"(?: \((?:in (?P<module>[^()]+)|(?P<file>[^()]+):(?P<line>\d{1,9}))\))?$"
)
# The undefined-behaviour sanitizer, assert and Rust's panic give a line even when they print no stack.
_FAILED_CHECK = rf"(?<!\S){PLACE}: (?:runtime error: |(?P<function>.*?): Assertion )"
_PANIC = rf" panicked at (?:'.*', )?{PLACE}:?$"

FORMATS: Formats = [("#", _sanitizer), (" 0x", reader(_VALGRIND, lists_inlined=True))]
STOPS: Formats = [
    *((mark, reader(_FAILED_CHECK, number=0)) for mark in (": runtime error: ", ": Assertion ")),
    (" panicked at ", reader(_PANIC, number=0)),
]
