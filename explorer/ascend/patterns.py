"""Pattern tables: the built-in one, and a user's in the same CSV format."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from explorer.ascend.chips import CHIPS, KINDS, MODES, UNITS, chip_table
from explorer.ascend.tables import read_parquet
from explorer.core.dumps.radix import RADIXES, could_be_decimal, hex_or_decimal
from explorer.core.errors import DecodeError, ExplorerError, one_of
from explorer.core.files import Source, is_parquet, read_source, read_text
from explorer.core.pastes import clean_text

_REQUIRED = {"name", "mask", "value"}
_HEADINGS = {"class": "kind", "mnemonic": "name"}
# A spreadsheet's error, such as #REF!, is no comment.
_COMMENT = re.compile(r"\s*(?:#(?!N/A|[A-Z/0]+[!?])|```)")
_SEPARATORS = ",;\t|"
_HEX_DIGITS = (*range(1, 9), 16)
# Only `pattern_table` has all of these, and it holds numbers.
_SAVED_HEADINGS = {"chip", "mode", "name", "kind", "mask", "value", "byte_size"}
# An export puts an apostrophe before what a spreadsheet would run.
_GUARD = re.compile(r"^'(?=[=+\-@])")

_Record = tuple[int, dict[str, str]]


class Pattern(NamedTuple):
    """A rule that names the instructions for which `bits & mask == value`.

    An empty chip or mode means all of them. An empty kind or unit leaves that to the built-in table.
    """

    chip: str
    mode: str
    name: str
    kind: str
    mask: int
    value: int
    size: int | None
    unit: str = ""


PatternSource: TypeAlias = Source | pd.DataFrame | tuple[Pattern, ...] | None


@cache
def built_in() -> tuple[Pattern, ...]:
    """Its branch, call and return rows are msdebug's, in msdebug's order."""
    return read_patterns(Path(__file__).with_name("patterns.csv"))


@cache
def encodings() -> tuple[Pattern, ...]:
    """Return the rows that only give a name and a unit. They rank below all other patterns."""
    _, *rows = csv.reader(Path(__file__).with_name("encodings.csv").read_text().splitlines())
    listed = [
        Pattern(chip, mode, name, "", int(mask, 16), int(value, 16), None, unit)
        for chip, mode, name, unit, mask, value in rows
    ]
    # The 310P has no published table. Its simulator's logs show the 910B's scalar and flow words.
    plain = [row for row in built_in() if row.kind == "other"] + listed
    shared = [row for row in plain if row.chip == "910B" and row.unit in ("scalar", "flow")]
    return (*listed, *(row._replace(chip="310P", kind="") for row in shared))


def pattern_table(
    chip: str | None = None, patterns: PatternSource = None, *, pattern_radix: str | None = None
) -> pd.DataFrame:
    """Return the built-in instruction patterns and then the user's, for one chip or for all."""
    chips = CHIPS if chip is None else (chip_table(chip),)
    rows = built_in() + encodings() + read_patterns(patterns, pattern_radix)
    return as_frame([row for row in rows if row.chip in ("", *chips)])


def as_frame(rows: list[Pattern]) -> pd.DataFrame:
    frame = pd.DataFrame(rows, columns=Pattern._fields, dtype=object).rename(columns={"size": "byte_size"})
    texts = dict.fromkeys(("chip", "mode", "name", "kind", "unit"), "str")
    return frame.astype(texts | {"mask": "uint64", "value": "uint64", "byte_size": "UInt8"})


def read_patterns(source: PatternSource, pattern_radix: str | None = None) -> tuple[Pattern, ...]:
    """Read a table of instruction patterns, to pass as `patterns=` to the other functions.

    The source is a CSV or Parquet file, CSV text, a DataFrame with the same columns, or a table of
    `load_log`, whose mnemonics become the names. `pattern_radix` says whether numbers without 0x are "hex" or
    "decimal", where the table does not show it.
    """
    one_of("pattern_radix", pattern_radix, (None, "hex", "decimal"))
    if source is None or isinstance(source, tuple):
        if not all(isinstance(row, Pattern) for row in source or ()):
            raise ExplorerError("patterns must be a CSV file, its text or a DataFrame")
        return source or ()
    if not isinstance(source, pd.DataFrame) and not (isinstance(source, str) and "\n" in source):
        data = read_source(source)
        source = read_parquet(data) if is_parquet(data) else read_text(data)
    if isinstance(source, pd.DataFrame) and {"mnemonic", "word", "mode"} <= set(source.columns):
        logged = source.dropna(subset="mnemonic").drop_duplicates(["mode", "word"])
        seen = zip(*(logged[column].tolist() for column in ("mode", "mnemonic", "word")), strict=True)
        return tuple(Pattern("", mode, name, "", 0xFFFFFFFF, word, None) for mode, name, word in seen)
    if isinstance(source, pd.DataFrame):
        numbers = [name for name in ("mask", "value") if name in source and source[name].dtype.kind in "iuO"]
        spelled = {name: [n if isinstance(n, str) else _hex(n) for n in source[name]] for name in numbers}
        source = source.assign(**spelled).to_csv(index=False)
    records = list(_records(clean_text(str(source), "the pattern table")))
    return _patterns(records, RADIXES[pattern_radix]) if pattern_radix else _in_evident_radix(records)


def _in_evident_radix(records: list[_Record]) -> tuple[Pattern, ...]:
    """pandas saves numbers in decimal, and hex may have no letter, so both readings are tried."""
    cells = ((row.get(column, ""), line) for line, row in records for column in ("mask", "value"))
    bare = {cell: line for cell, line in cells if re.fullmatch("(?!0[bB][01]{7})[0-9a-fA-F]{2,20}", cell)}
    if not bare or not could_be_decimal(bare):
        return _patterns(records, 16)
    if set(records[0][1]) >= _SAVED_HEADINGS or any(len(n) not in _HEX_DIGITS for n in bare):
        return _patterns(records, 10)
    # A value with bits outside its mask rules a reading out.
    try:
        as_decimal = _patterns(records, 10)
    except DecodeError:
        return _patterns(records, 16)
    try:
        _patterns(records, 16)
    except DecodeError:
        return as_decimal
    raise hex_or_decimal(*next(iter(bare.items())), "pattern_radix", "in the pattern table, ")


def _patterns(records: list[_Record], radix: int) -> tuple[Pattern, ...]:
    patterns = []
    for line, cells in records:
        try:
            patterns.append(_pattern(cells, radix))
        except ExplorerError as error:
            raise DecodeError(f"in the pattern table, {error}", line=line) from None
    return tuple(patterns)


def _hex(number: object) -> str:
    return f"{number:#x}" if isinstance(number, int) else str(number)


def _records(text: str) -> Iterator[_Record]:
    """The rows under the heading, which may have a title above it."""
    headings: list[str] = []
    separator = ","
    for number, line in enumerate(text.split("\n"), 1):
        if _COMMENT.match(line):
            continue
        if not headings:
            separator = max(_SEPARATORS, key=line.count)
        try:
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            ]
        except csv.Error as error:
            raise DecodeError(f"the pattern table is not CSV: {error}", line=number) from None
        as_headings = [_HEADINGS.get(cell.lower(), cell.lower()) for cell in cells]
        if set(as_headings) >= _REQUIRED:
            if any(as_headings.count(name) > 1 for name in Pattern._fields):
                raise DecodeError("the pattern table names a column twice", line=number)
            headings = as_headings
        elif headings and any(cells):
            if any(cells[len(headings) :]):
                raise DecodeError("the pattern table has more cells here than headings", line=number)
            yield number, dict(zip(headings, cells, strict=False))
    if not headings:
        raise DecodeError(
            "the pattern table needs a heading row with the columns name, mask and value", line=1
        )


def _pattern(cells: dict[str, str], radix: int) -> Pattern:
    chip, mode, name, kind, mask, value, size, unit = (cells.get(field, "") for field in Pattern._fields)
    size = size or cells.get("byte_size", "")
    if not name:
        raise ExplorerError("the name is empty")
    pattern = Pattern(
        chip and chip_table(chip.removesuffix(".0")),
        mode and one_of("mode", mode.lower(), MODES),
        _GUARD.sub("", name),
        kind and one_of("kind", kind.lower(), KINDS),
        _number("mask", mask, radix),
        _number("value", value, radix),
        int(one_of("size", re.sub(r"[.,]0+$", "", size), ("4", "8", "16"))) if size else None,
        # A table of the user's may have a column of this name for something else.
        unit.lower() if unit.lower() in UNITS else "",
    )
    if pattern.value & ~pattern.mask:
        raise ExplorerError(f"the value {value} has bits outside the mask {mask}, so it can never match")
    return pattern


def _number(column: str, text: str, radix: int) -> int:
    digits = text.lower().replace("_", "")
    if radix == 10 and re.fullmatch("[0-9]{1,20}", digits) and int(digits) < 1 << 64:
        return int(digits)
    if re.fullmatch("0x[0-9a-f]{1,16}|[0-9a-f]{8}|[0-9a-f]{16}|[0-9]", digits):
        return int(digits, 16)
    if re.fullmatch("0b[01]{1,64}", digits):
        return int(digits, 2)
    # A spreadsheet drops the leading zeros of hex that has no letter.
    if radix == 16 and re.fullmatch("[0-9a-f]{1,7}", digits):
        return int(digits, 16)
    raise ExplorerError(f"the {column} {text[:40]!r} is not 0x and up to 16 hex digits")
