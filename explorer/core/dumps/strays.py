"""Tells a dump from a log that merely has rows of hex in it, which the readers would pick out."""

import re
from itertools import islice

from explorer.core.dumps.columns import SECTION_HEADING
from explorer.core.dumps.lines import split_lines

_NUMBER = r"(?:0x)?[0-9a-f]++"
_ROW = re.compile(
    rf"[^\w\[]*+(?:{_NUMBER}(?: <.*?>)?(?::(?:\s|$)|[\s,;]++{_NUMBER}\b|\W*+$)|$)", re.IGNORECASE
)
_TOOL_HEADING = re.compile(r".*\bfile format \S+\s*$|Disassembly of section |(?:Dump|End) of assembler ")


def first_stray_line(text: str) -> int | None:
    """Return the number of the first line that is no row, prompt, comment, heading of a tool or title."""
    lines = split_lines(text).without_comments
    kept = (pair for pair in lines if not (_TOOL_HEADING.match(pair[1]) or SECTION_HEADING.match(pair[1])))
    # The first line may be a title.
    return next((number for number, line in islice(kept, 1, None) if not _ROW.match(line)), None)
