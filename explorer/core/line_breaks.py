"""Restores the lines of a log that a terminal has wrapped, or that was pasted as one quoted string."""

from collections.abc import Callable
from itertools import pairwise

TERMINAL_WIDTHS = range(60, 500)


def join_wrapped(lines: list[str], width: int, is_real_break: Callable[[str, str], object]) -> str:
    """Join each line that fills `width` to the next. Empty lines keep the numbers of the later ones.

    A line may have lost a last space. `is_real_break` is given it and the next, in case it just fitted.
    """
    pieces, breaks = [], 1
    for line, following in pairwise([*lines, ""]):
        is_full = width - 1 <= len(line) <= width and following and not is_real_break(line, following)
        pieces.append(line.ljust(width) if is_full else line + "\n" * breaks)
        breaks = breaks + 1 if is_full else 1
    return "".join(pieces)[:-1]


def unescape_breaks(text: str) -> str:
    """Turn the escapes of a JSON or Python string into line breaks, if most of the breaks are escaped."""
    if text.count("\\n") <= text.count("\n") + 1:
        return text
    return text.replace("\\r", "").replace("\\n", "\n").replace("\\t", "\t")
