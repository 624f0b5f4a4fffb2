"""The backtraces of gdb and lldb."""

import re

from explorer.dwarf.addresses.formats.frame import (
    ADDRESS,
    NUMBER,
    Formats,
    Frame,
    frame_of,
    line_beside,
)
from explorer.dwarf.addresses.function_names import name_parts

SIGNAL_HANDLER = "<signal handler called>"

_PLACE = r" at (?P<file>(?:(?! at ).){1,500}?):(?P<line>\d{1,9})"
_GDB = re.compile(rf"(?<!\w)#{NUMBER}\s+(?:{ADDRESS} in |(?!0x))(?P<rest>\S.*)")
_GDB_STOP = re.compile(rf"^(?:.*reakpoint [\d.]+, )?(?:{ADDRESS} in )?(?P<rest>[^\s\d].*)")
_ARGUMENTS = re.compile(r" \((?:\)|\.\.\.\)|[\w$@#.~]+=|$)")
_GDB_END = re.compile(rf"\)(?:{_PLACE}| from (?P<module>\S+))?$")
_SANITIZER_END = re.compile(r"\+ ?0x\w+\)$|\(BuildId: \w+\)$|\(<unknown module>\)$")
_WRAPPED = re.compile(r"\s*(?:at \S+:\d+$|from \S+$|[\w$@]+=)|\s+(?:at |from |\()")
_MOST_WRAPS = 40

_LLDB = re.compile(rf"frame #{NUMBER}: (?:{ADDRESS} ?)?(?:(?P<module>[^`]+)`(?P<rest>.*))?")
_LLDB_END = re.compile(rf"(?:{_PLACE}(?::\d+)?| \+ \d+)?(?: \[\w+\])*$")
_LLDB_ARGUMENTS = re.compile(r"\([\w$]*=")
# lldb loses the name of a function whose template arguments are in an anonymous namespace.
_LLDB_GARBLED = re.compile(r"[\w:]*::\((?:anonymous)?\)\(")
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*+"|'\\?.'""")


def _gdb(lines: list[str], at: int) -> Frame | None:
    if not (start := _GDB.search(lines[at])):
        return None
    rest = start["rest"]
    if rest.startswith((SIGNAL_HANDLER, "<function called from gdb>")):
        return frame_of(start, function=rest, note="the debugger's own marker, which has no code")
    # gdb wraps a frame at the width of the terminal.
    for following in filter(None, lines[at + 1 : at + _MOST_WRAPS]):
        if _GDB_END.search(rest) and not rest.endswith(")"):
            break
        is_open = rest.endswith(",") or rest.count("(") > rest.count(")")
        if not (
            _WRAPPED.match(following) or (is_open and following.startswith("  ") and "#" not in following)
        ):
            break
        rest += " " * (not rest.endswith("(")) + following.strip()
    end = _GDB_END.search(rest)
    # Unlike the sanitizers, gdb pads an address to the width of a pointer.
    is_cut_short = len(start["address"] or "") == 16 and not re.search(r":\d+$", rest)
    if _SANITIZER_END.search(rest) or not (end or is_cut_short):
        return None
    function = _before_arguments(rest)
    if function is None and not start["address"]:
        return None
    return frame_of(start, end, function=function, is_return=int(start["number"]) > 0, lists_inlined=True)


def _before_arguments(text: str) -> str | None:
    """Return the function's name. A template argument such as `void ()` only looks like the arguments."""
    names = (text[: found.start()] for found in _ARGUMENTS.finditer(text))
    return next((name for name in names if name_parts(name)), None)


def _gdb_stop(lines: list[str], at: int) -> Frame | None:
    """Read the line that says where the program stopped, which has no frame number."""
    start, end = _GDB_STOP.match(lines[at]), _GDB_END.search(lines[at])
    if start and end and (end["file"] or start["address"]) and (name := _before_arguments(start["rest"])):
        return frame_of(start, end, function=name, lists_inlined=True)
    return None


def _lldb(lines: list[str], at: int) -> Frame | None:
    if not (start := _LLDB.search(lines[at])):
        return None
    rest = start["rest"] or ""
    end = _LLDB_END.search(rest)
    # Before version 20, an inlined function follows the name of the one that holds it.
    function = _without_values(rest[: end.start() if end else None].rpartition(" [inlined] ")[2])
    number = int(start["number"])
    name = None if _LLDB_GARBLED.match(function) else function or None
    frame = frame_of(start, end, function=name, is_return=number > 0, lists_inlined=True)
    # For the caller of an inlined function, lldb prints where the inlined code starts.
    return frame._replace(address=None) if number and "[inlined]" in line_beside(lines, at, -1) else frame


def _without_values(call: str) -> str:
    """Empty the brackets that hold the arguments' values. lldb may put them in the middle of a name."""
    if not (opening := _LLDB_ARGUMENTS.search(call)):
        return call
    name, values, depth = call[: opening.start()], _QUOTED.sub("", call[opening.start() :]), 0
    for bracket in re.finditer(r"[()]", values):
        depth += 1 if bracket[0] == "(" else -1
        if depth == 0:
            return f"{name}(){values[bracket.end() :]}"
    return name


FORMATS: Formats = [("frame #", _lldb), ("#", _gdb)]
STOPS: Formats = [(" (", _gdb_stop)]
