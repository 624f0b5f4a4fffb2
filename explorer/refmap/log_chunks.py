"""The chunks of the run-time heap that a crash log lists."""

import re
from typing import NamedTuple

import pandas as pd

from explorer.core.columns import optional_integers

_HEX = r"0x([0-9a-f]{1,16})"
_BOUNDS = rf"{_HEX}, {_HEX}, {_HEX}\|[^|]*+\|\s*+(\w*+)"
_BETWEEN_BARS = re.compile(rf"\|{_HEX}\|{_BOUNDS}", re.IGNORECASE)
_G1_REGION = re.compile(rf"\|\s*+\d++\|{_BOUNDS}", re.IGNORECASE)
_IN_BRACKETS = re.compile(rf"{_HEX} \({_HEX}-{_HEX}\)", re.IGNORECASE)
_SPACE = re.compile(r"(\b\w+Space|\bUnused|\bSurvivor-\d+ \w+):|\b(un)?aligned chunks:", re.IGNORECASE)
_WORD = re.compile(r"(?<=\s)(?:0x)?([0-9a-f]{16})(?![\w:])", re.IGNORECASE)
_SPACES = {"E": "eden", "O": "old", "F": "free", "I": "image heap"}
# An aligned chunk starts with two tables, each with a byte for every 512 of its own.
_CHUNK_PER_TABLE_BYTE = 256


class Chunk(NamedTuple):
    """Objects lie from `first` up to `top`, which is None while a thread is filling the chunk."""

    start: int
    first: int
    top: int | None
    end: int
    space: str
    log_line: int


def has_chunk(text: str) -> bool:
    """Return whether the text has a line of GraalVM's own list of chunks."""
    return bool(_BETWEEN_BARS.search(text) or _IN_BRACKETS.search(text))


def read_chunks(text: str, first_line: int) -> list[Chunk]:
    """Return the listed chunks or G1 regions, and the failing thread's allocation buffer."""
    chunks, space, is_aligned = [], "", True
    lines = text.split("\n")
    for row, line in enumerate(lines):
        if found := _BETWEEN_BARS.search(line) or _G1_REGION.search(line):
            *starts, top, end = (int(number, 16) for number in found.groups()[:-1])
            letters = found.groups()[-1].upper()
            name = "survivor" if letters.startswith("S") else _SPACES.get(letters, letters)
            chunks.append(Chunk(starts[0], starts[-1], top or None, end, name, first_line + row))
        elif found := _IN_BRACKETS.search(line):
            start, first, top = (int(number, 16) for number in found.groups())
            size = _CHUNK_PER_TABLE_BYTE << max((first - start).bit_length() - 1, 0)
            end = start + size if is_aligned and start % size == 0 and top <= start + size else top
            chunks.append(Chunk(start, first, top or None, end, space, first_line + row))
        elif found := _SPACE.search(line):
            space, is_aligned = found[1] or space, not found[2]
        elif "regulartlab" in line.lower():
            rows = [one for one in lines[row + 1 : row + 5] if one.strip()][:2]
            words = [int(word, 16) for one in rows for word in _WORD.findall(one)]
            if len(words) >= 3 and words[0]:
                start, end, top = words[:3]
                chunks.append(Chunk(start, start, top, end, "allocation buffer", first_line + row))
    return [one for one in chunks if one.start <= one.first <= (one.top or one.first) <= one.end < 1 << 63]


def chunk_table(chunks: list[Chunk]) -> pd.DataFrame:
    """Return a row for each chunk."""
    return pd.DataFrame(
        {
            "start": pd.array([chunk.start for chunk in chunks], "uint64"),
            "first": pd.array([chunk.first for chunk in chunks], "uint64"),
            "top": optional_integers(chunk.top for chunk in chunks),
            "end": pd.array([chunk.end for chunk in chunks], "uint64"),
            "space": pd.array([chunk.space for chunk in chunks], "str"),
            "log_line": pd.array([chunk.log_line for chunk in chunks], "int64"),
        }
    )
