"""Mends a report that a terminal has wrapped, so that its line breaks fall inside words and numbers."""

import re
from collections.abc import Sequence

from explorer.core.line_breaks import TERMINAL_WIDTHS, join_wrapped

_LAST_WORDS = re.compile(r"\[LINE:\d+\]$")
_DATE = re.compile(r"\d{4}-\d\d-")
_PREFIX_LENGTH = 6


def unwrapped(text: str, fields: Sequence[re.Pattern[str]]) -> str:
    """Return the text with its longest lines joined to the next, if more of the `fields` are then whole."""
    lines = text.split("\n")
    width = max((len(line) for line in lines if "0x" in line or "error" in line), default=0)
    if width not in TERMINAL_WIDTHS:
        return text
    joined = join_wrapped(lines, width, _is_real_break)
    if joined == text:
        return text
    return joined if _matched_length(joined, fields) > _matched_length(text, fields) else text


def _is_real_break(line: str, following: str) -> bool:
    starts_alike = line[:_PREFIX_LENGTH] == following[:_PREFIX_LENGTH]
    return starts_alike or bool(_LAST_WORDS.search(line) or _DATE.match(following))


def _matched_length(text: str, fields: Sequence[re.Pattern[str]]) -> int:
    return sum(len("".join(found[0].split())) for field in fields for found in field.finditer(text))
