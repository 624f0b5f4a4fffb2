"""Native stacks from glibc, Ceph, systemd-coredump, Android, perf, HotSpot and Node."""

import re

from explorer.dwarf.addresses.formats.debuggers import SIGNAL_HANDLER
from explorer.dwarf.addresses.formats.frame import (
    ADDRESS,
    HEX,
    MODULE,
    NUMBER,
    Formats,
    Frame,
    frame_of,
    line_at,
    reader,
)

_OFFSET = rf"\+ ?0x(?P<offset>{HEX})"
# Programs such as Ceph demangle what backtrace_symbols gives them, and number its lines.
_SYMBOLS = re.compile(
    rf"(?<![^\s\"])(?:{NUMBER}: )?{MODULE}??(?:\((?:(?P<function>.*)\+(?:0x)?(?P<offset>{HEX}))?\) ?)?"
    rf"\[{ADDRESS}\]\"?,?$"
)
_SYMBOLS_END = re.compile(rf'\[0x({HEX})\]"?,?$')
_C_LIBRARY_SIZE = 2 << 20
_ANDROID = (
    rf"#{NUMBER}\s+pc (?P<offset>{HEX})\s+(?P<module>\S+)(?: \(offset \w+\))?"
    r"(?: \((?!BuildId)(?P<function>.+?)(?:\+\d+)?\)(?= \(BuildId|$))?(?: \(BuildId: (?P<build_id>\w+))?"
)
_SYSTEMD = re.compile(rf"#{NUMBER}\s+{ADDRESS} (?P<function>.+) \({MODULE} \+ 0x(?P<offset>{HEX})\)")
_PERF = rf"^\s*{HEX} (?P<function>\S.*){_OFFSET} \((?P<module>[^)\[]+)?"
_NODE = rf"^\s*{NUMBER}: {ADDRESS} (?!- )(?P<function>.*?) ?(?:\[(?P<module>[^\[\]]+)\])?$"
_HOTSPOT = re.compile(
    rf"(?:^|# )\s*[CV]\s+(?:\[{MODULE}{_OFFSET}\](?:\s+(?P<function>.+)\+0x{HEX})?|{ADDRESS}$)"
)
_JAVA = re.compile(r"(?:^|# )\s*(?:j  |J \d+%? +(?:(?:c1|c2|C1|C2|jvmci) )? *|v  (?=~))(?P<function>\S+)")


def _backtrace_symbols(lines: list[str], at: int) -> Frame | None:
    if not (match := _SYMBOLS_END.search(lines[at]) and _SYMBOLS.search(lines[at])):
        return None
    # A static program prints the address alone, and one such line is more likely a list.
    is_in_stack = any(_SYMBOLS_END.search(line_at(lines, near)) for near in (at - 1, at + 1))
    if not (match["module"] or match["offset"] or match["number"] or (is_in_stack and not match.start())):
        return None
    # Ceph puts a pair of brackets after a name that it cannot demangle, even an empty one.
    if match["function"] not in (None, "", "()"):
        return frame_of(match, counts_from="function", is_return=True)
    frame = frame_of(match, function=None, is_return=True)
    if frame.module:
        return frame
    if _is_trampoline(frame, [line_at(lines, at - 1), line_at(lines, at + 1)]):
        frame = frame._replace(function=SIGNAL_HANDLER, note="the C library's return from a signal handler")
    return frame._replace(offset=None)


def _is_trampoline(frame: Frame, neighbours: list[str]) -> bool:
    """Tell whether old Ceph's `(()+0x…)`, which names no file, is where a signal handler returns to.

    That place is aligned, comes first or second, and is in a small file that neither neighbour is in.
    """
    if frame.address is None or frame.offset is None or frame.number not in (1, 2):
        return False
    library = range(frame.address - frame.offset, frame.address - frame.offset + _C_LIBRARY_SIZE)
    others = [int(found[1], 16) for found in map(_SYMBOLS_END.search, neighbours) if found]
    return (
        frame.address % 16 == 0 and frame.address in library and not any(each in library for each in others)
    )


def _systemd(lines: list[str], at: int) -> Frame | None:
    match = _SYSTEMD.search(lines[at])
    return frame_of(match, is_return=int(match["number"]) > 0) if match else None


def _hotspot(lines: list[str], at: int) -> Frame | None:
    match, before = _HOTSPOT.search(lines[at]), line_at(lines, at - 1)
    return frame_of(match, is_return=bool(_HOTSPOT.search(before) or _JAVA.search(before))) if match else None


_java = reader(_JAVA.pattern, note="Java code, which no native file describes")

FORMATS: Formats = [
    (" pc ", reader(_ANDROID)),
    (" + 0x", _systemd),
    ("[0x", _backtrace_symbols),
    *((mark, _hotspot) for mark in ("C ", "V ")),
    *((mark, _java) for mark in ("j  ", "J ", "v  ~")),
    ("+0x", reader(_PERF, counts_from="function")),
    (": 0x", reader(_NODE, is_return=True)),
]
