"""Tables with a `word` column: our own exports, and what pandas or a spreadsheet saved."""

import csv
import re
from dataclasses import dataclass

import pandas as pd

from explorer.ascend.lengths import LONGEST_INSTRUCTION, WORD
from explorer.core.dumps import Dump
from explorer.core.dumps.dump import quoted
from explorer.core.dumps.radix import could_be_decimal, hex_or_decimal
from explorer.core.errors import DecodeError, ExplorerError

# A line that starts with a number is code, whose comment may be the word "word".
_HEADING = re.compile(
    r"^(?! *(?:\d|[0-9a-f]{2,}\b))"
    r'(?:[\w" .:-]{0,40}([,;\t])){0,40}? *"?word"? *(?:([,;\t])[\w" .:,;\t-]*)?$',
    re.IGNORECASE | re.MULTILINE,
)
_HEADING_WITHIN = 4096
_PRINTED_INDEX = re.compile(r"^\s*\d{1,7}\s{2,}(?=\w+\s*$)")
_HEX = re.compile("(?:0x)?[0-9a-f]{1,16}")
_OUR_COLUMNS = {"word", "name", "kind", "byte_size"}
_READ_COLUMNS = ("word", "bits", "address", "byte_size", "cut_off")

Columns = dict[str, list[str]]


@dataclass(frozen=True)
class WordList(Dump):
    """Instructions that were given as numbers."""

    numbers: tuple[int, ...] = ()
    """As they were written; one wider than a word is a whole instruction."""
    is_table: bool = False


def read_csv(text: str, radix: str | None) -> list[Dump]:
    """Return the code in a table, or nothing if `text` has no heading row with a `word` column."""
    heading = _HEADING.search(text[:_HEADING_WITHIN])
    if not heading:
        return []
    first = text.count("\n", 0, heading.start()) + 1
    separator = heading[1] or heading[2]
    lines = text[heading.start() :].split("\n")
    if not separator:
        lines = [_PRINTED_INDEX.sub("", line) for line in lines if not line.startswith("Name: word")]
    try:
        cells = csv.reader(lines, delimiter=separator or ",", skipinitialspace=True)
        (_, headings), *rows = ((n, row) for n, row in enumerate(cells, first) if any(map(str.strip, row)))
    except csv.Error as error:
        raise DecodeError(f"the table is not CSV: {error}", line=first) from None
    if not separator and not all(len(row) == 1 and _HEX.fullmatch(row[0].strip().lower()) for _, row in rows):
        return []  # The word was a title above a dump.
    for number, row in rows:
        if len(row) != len(headings):
            raise DecodeError(f"this row has {len(row)} cells for {len(headings)} headings", line=number)
    names = [name.strip().lower() for name in headings]
    columns = {
        name: [row[at].strip().lower() for _, row in rows]
        for at, name in enumerate(names)
        if name in _READ_COLUMNS
    }
    return _read(columns, [number for number, _ in rows], radix, is_ours=set(names) >= _OUR_COLUMNS)


def read_frame(frame: pd.DataFrame, radix: str | None) -> list[Dump]:
    """Return the code in a table such as `classify` and `sweep` return."""
    if "word" not in frame:
        raise ExplorerError("the table has no column called word")
    columns = {
        name: [hex(cell) if type(cell) is int else str(cell).lower() for cell in frame[name].tolist()]
        for name in _READ_COLUMNS
        if name in frame
    }
    return _read(columns, list(range(1, len(frame) + 1)), radix, is_ours=False)


def _read(columns: Columns, lines: list[int], radix: str | None, *, is_ours: bool) -> list[Dump]:
    radix = radix or _radix(columns["word"], lines, is_ours)
    words = _numbers(columns["word"], lines, radix)
    bits = _numbers(columns["bits"], lines, radix) if "bits" in columns else words
    # Where the user has edited a word, the longer copy of it is stale.
    numbers = [long if long % (1 << 32) == word else word for word, long in zip(words, bits, strict=True)]
    sizes = [WORD if number < 1 << 32 else 2 * WORD for number in numbers]
    addresses: list[int | None] = [None] * len(lines)
    if "address" in columns and "byte_size" in columns:
        addresses = [*_numbers(columns["address"], lines, radix)]
        stated = _numbers(columns["byte_size"], lines, "decimal")
        sizes = [min(max(pair), LONGEST_INSTRUCTION) for pair in zip(sizes, stated, strict=True)]
    cut = [cell == "true" for cell in columns.get("cut_off", [""] * len(lines))]
    notes = ("rows that are cut off are left out",) * any(cut)
    notes += ("zeros stand for the bytes that the table lacks",) * (LONGEST_INSTRUCTION in sizes)

    stretches: list[tuple[int | None, list[int], bytearray]] = []
    end = None
    for address, number, size, is_cut in zip(addresses, numbers, sizes, cut, strict=True):
        if is_cut:
            continue
        if not stretches or address != end:
            stretches.append((address, [], bytearray()))
        stretches[-1][1].append(number)
        stretches[-1][2].extend(number.to_bytes(size, "little"))
        end = None if address is None else address + size
    return [
        WordList(bytes(data), start or 0, "table", "words", notes, 1, start is not None, tuple(held), True)
        for start, held, data in stretches or [(None, [], bytearray())]
    ]


def _radix(words: list[str], lines: list[int], is_ours: bool) -> str:
    if not could_be_decimal(words):
        return "hex"
    longest = max(words, key=len, default="")
    if is_ours or not 1 < len(longest) <= 2 * WORD:
        return "decimal"
    raise hex_or_decimal(longest, lines[words.index(longest)])


def _numbers(cells: list[str], lines: list[int], radix: str) -> list[int]:
    numbers = []
    for line, cell in zip(lines, cells, strict=True):
        is_hex = radix == "hex" or cell.startswith("0x")
        if not (_HEX.fullmatch(cell) if is_hex else could_be_decimal([cell.lstrip("0") or cell[:1]])):
            raise DecodeError(f"{quoted(cell)} is not a {radix} number of up to 64 bits", line=line)
        numbers.append(int(cell, 16 if is_hex else 10))
    return numbers
