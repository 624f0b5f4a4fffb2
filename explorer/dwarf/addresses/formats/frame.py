"""A frame as a tool prints it, and what the readers of all formats share."""

import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

HEX = r"[0-9a-fA-F]{1,16}\b"
ADDRESS = rf"0[xX](?P<address>{HEX})"
NUMBER = r"(?P<number>\d{1,9})"
MODULE = r"(?P<module>[^\s()\[\]`]{1,500}?)"
PLACE = r"(?P<file>\S{1,500}?):(?P<line>\d{1,9})(?::\d{1,9})?"


class Frame(NamedTuple):
    """One printed frame. Whatever the text does not give is None."""

    text_line: int = 0
    text: str = ""
    number: int | None = None
    address: int | None = None
    """Where the code ran, with any load bias."""
    offset: int | None = None
    counts_from: Literal["module", "function", "wasm file", "wasm function"] = "module"
    """What `offset` is measured from."""
    function: str | None = None
    file: str | None = None
    line: int | None = None
    module: str | None = None
    is_return: bool | None = False
    """None in a plain list, which does not say."""
    lists_inlined: bool = False
    """Whether the tool prints inlined calls as frames of their own."""
    function_size: int | None = None
    function_index: int | None = None
    build_id: str | None = None
    signal_address: int | None = None
    """Where a signal stopped the program, if the text says so apart from its frames."""
    note: str | None = None
    """Why no file can have an answer, as for a Java method."""
    is_certain: bool = True
    """False for a number in running text, which may be anything."""


Reader = Callable[[list[str], int], Frame | list[Frame] | None]
"""Reads the frame, if any, that stands on one of a text's lines."""
Formats = list[tuple[str, Reader]]
"""Readers, each with a mark that a line must hold to be worth trying."""

_BASES = {
    **dict.fromkeys(("address", "offset", "function_size"), 16),
    **dict.fromkeys(("number", "line", "function_index"), 10),
}


def frame_of(*matches: re.Match[str] | None, **fields: Any) -> Frame:
    """Make a frame from the groups of some matches, which are named after its fields, and from `fields`."""
    found: dict[str, Any] = {
        name: int(text, _BASES[name]) if name in _BASES else text
        for match in filter(None, matches)
        for name, text in match.groupdict().items()
        if text and name in Frame._fields
    }
    return Frame(**found | fields)


def reader(pattern: str, **fields: Any) -> Reader:
    """Make the reader of a format that one pattern describes."""
    search = re.compile(pattern).search

    def read(lines: list[str], at: int) -> Frame | None:
        match = search(lines[at])
        return frame_of(match, **fields) if match else None

    return read


def line_at(lines: list[str], at: int) -> str:
    """Return one of the lines, or an empty one beyond either end."""
    return lines[at] if 0 <= at < len(lines) else ""


def line_beside(lines: list[str], at: int, step: int) -> str:
    """Return the next line or the previous one. Some ways of copying put an empty line after each."""
    return line_at(lines, at + step) or line_at(lines, at + 2 * step)
