"""Linux's oopses and segfault lines, and the fault dumps of microcontrollers."""

import re

from explorer.dwarf.addresses.formats.frame import HEX, Formats, Frame, frame_of, reader

_SEGFAULT = rf"\bip[ :](?P<address>{HEX}) sp[ :](?:.{{0,99}} in (?P<module>[^\s\[]+)\[)?"
_LINUX = re.compile(
    rf"(?<![\w.$@])(?P<function>[\w.$@]{{1,500}})\+0x(?P<offset>{HEX})/0x(?P<function_size>{HEX})"
    r"(?: \[(?P<module>[\w-]+))?"
)
_PROGRAM_COUNTER = re.compile(r"\b(?:[RE]?IP|NIP|pc|epc|PC is at)\b|\(P\)$|WARNING: ")
# ESP-IDF follows each address with a stack pointer, and has already stepped back into the call.
_ESP = re.compile(rf"0x({HEX}):0x{HEX}")
_REGISTER = re.compile(
    r"\b(?:(?P<counter>pc|r15|[ms]?epc)|lr|r14|ra)\b(?: ?[\[(]r1[45][\])])?[\])]?\s*[:=]?\s*"
    rf"(?:0x|(?=\w{{8}}))(?P<address>{HEX})",
    re.IGNORECASE,
)
_EXCEPTION_RETURN = range(0xFFFFFF00, 1 << 32)


def _linux(lines: list[str], at: int) -> Frame | None:
    if not (match := _LINUX.search(lines[at])):
        return None
    # The kernel prints the start of a function that was only pointed to, as in a work queue.
    is_return = int(match["offset"], 16) > 0 and not _PROGRAM_COUNTER.search(lines[at])
    return frame_of(match, counts_from="function", is_return=is_return)


def _esp(lines: list[str], at: int) -> list[Frame]:
    return [Frame(number=n, address=int(found, 16)) for n, found in enumerate(_ESP.findall(lines[at]))]


def _registers(lines: list[str], at: int) -> list[Frame]:
    """Read the program counter and the link register. No other register is a frame."""
    frames = [frame_of(match, is_return=not match["counter"]) for match in _REGISTER.finditer(lines[at])]
    note = "an exception's return code, which is no address"
    return [f._replace(note=note) if (f.address or 0) in _EXCEPTION_RETURN else f for f in frames]


FORMATS: Formats = [(" ip", reader(_SEGFAULT)), ("/0x", _linux), ("Backtrace:", _esp)]
STOPS: Formats = [("", _registers)]
