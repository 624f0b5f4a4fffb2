"""`od` and `hexdump` without -C. Neither names its radix, so every reading is tried against the columns."""

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise, repeat
from typing import NamedTuple

from explorer.core.ambiguity import AmbiguousError
from explorer.core.dumps.dump import Dump, Row, group_bytes, join_rows, quoted, unfinished_repeat
from explorer.core.dumps.lines import Lines
from explorer.core.dumps.radix import RADIX_NAMES, RADIXES
from explorer.core.dumps.runs import ADDRESS_RADIXES, Run, Shape, folded
from explorer.core.errors import DecodeError

_ROW = re.compile(r"\s*([0-9a-fA-F]{6,16})(\s.*)?")
_TEXT_COLUMN = re.compile(r"  >.*<\s*$")
_CHARACTERS = {rf"\{letter}": code for letter, code in zip("0abtnvfr", (0, *range(7, 14)), strict=True)}
_CHARACTERS |= {chr(code).strip(): code for code in range(0x20, 0x7F)}
_STRUCT_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_LINES_TO_RECOGNISE = 200


class _Style(NamedTuple):
    """How one value is printed: right-aligned in `pitch` columns. Radix 0 is characters."""

    width: int
    radix: int
    pitch: int
    field: str
    tools: tuple[str, ...] = ("od",)


_BOTH = ("hexdump", "od")
_DECIMAL = r"0|-?[1-9]\d*"
_HEX_STYLES = [_Style(n, 16, 2 * n + 1, f"[0-9a-fA-F]{{{2 * n}}}") for n in (1, 4, 8)]
_HEX_STYLES += [_Style(2, 16, 5, "[0-9a-fA-F]{4}", _BOTH)]
_STYLES = [
    *_HEX_STYLES,
    _Style(1, 8, 4, "[0-3][0-7]{2}", _BOTH),
    _Style(1, 0, 4, r"[!-~]?|\\[0abtnvfr]|0[0-3][0-7]|177|[23][0-7]{2}", _BOTH),
    *(_Style(n, 8, digits + 1, f"[0-7]{{{digits}}}") for n, digits in ((2, 6), (4, 11), (8, 22))),
    *(_Style(n, 10, pitch, _DECIMAL) for n, pitch in ((1, 4), (1, 5), (2, 6), (2, 7), (4, 11), (4, 12))),
    _Style(8, 10, 21, _DECIMAL),
    _Style(2, 16, 8, "[0-9a-fA-F]{4}", ("hexdump",)),
    _Style(2, 10, 8, r"\d{5}", ("hexdump",)),
    _Style(2, 8, 8, "[0-7]{6}", ("hexdump",)),
]


class _Line(NamedTuple):
    number: int
    address: str
    values: str
    after_repeat: bool


class _Reading(NamedTuple):
    radix: int
    address_radix: int
    dumps: list[Dump]


def read(lines: Lines, order: str | None) -> list[Dump]:
    """Nothing, if the text is not from these tools."""
    rows, _, _ = _rows(islice(lines, _LINES_TO_RECOGNISE))
    if not rows or not rows[0].values.strip() or not _has_address_column(rows):
        return []
    rows, stray, star = _rows(folded(lines, _shape, _read_run))
    if stray:
        raise DecodeError(f"{quoted(stray[1])} is not a line of this dump", line=stray[0])
    if star:
        raise unfinished_repeat(star)
    readings = list(_readings(rows, lines, order))
    if not readings:
        raise _explain(_rows(lines)[0])
    fewest = min(len(reading.dumps) for reading in readings)
    readings = [reading for reading in readings if len(reading.dumps) == fewest]
    _refuse_rivals(readings, rows[0].number)
    best = readings[0].dumps
    if any(other.dumps[0].address != best[0].address for other in readings):
        best = [replace(run, notes=("the radix of the addresses is assumed",)) for run in best]
    return best


def _refuse_rivals(readings: list[_Reading], line: int) -> None:
    """Raise an error that offers each of the readings, if they give different bytes."""
    rivals: dict[tuple[bytes, ...], _Reading] = {}
    for reading in readings:
        rivals.setdefault(tuple(dump.data for dump in reading.dumps), reading)
    if len(rivals) == 1:
        return
    choices = {}
    for data, reading in rivals.items():
        radix, address_radix = RADIX_NAMES[reading.radix], RADIX_NAMES[reading.address_radix]
        tool, length = reading.dumps[0].format, sum(map(len, data))
        label = f"{tool}: {radix}, {address_radix} addresses ({length:,} bytes)"
        choices[label] = {"radix": radix, "address_radix": address_radix}
    cause = f"these numbers can be read in more than one radix, as {' or as '.join(choices)}"
    raise AmbiguousError(f"{cause}; include the command", choices, line=line)


def _rows(lines: Iterable[tuple[int, str | _Line]]) -> tuple[list[_Line], tuple[int, str] | None, int]:
    """The rows, the first damaged one, and the line of a `*` that no row follows."""
    rows: list[_Line] = []
    stray, star = None, 0
    for number, line in lines:
        if isinstance(line, _Line):
            rows.append(line)
        elif match := _ROW.fullmatch(line):
            values = _TEXT_COLUMN.sub("", match[2] or "") if line.rstrip().endswith("<") else match[2] or ""
            rows.append(_Line(number, match[1], values, star > 0))
            star = 0
            if len(rows) == 1 and not _by_style(rows):
                return [], None, 0
        elif line.strip() == "*":
            star = number
        elif re.match(r"\s*(?:0[xX]|[0-9a-fA-F]+:|Contents of section)", line) and not rows:
            return [], None, 0
        elif re.match(r"\d\S{5,7} ", line):
            stray = stray or (number, line)
    return rows, stray, star


def _shape(line: str) -> Shape | None:
    rows, _, _ = _rows([(0, line)])
    if not rows or not rows[0].values.strip():
        return None
    steps = {len(data) for (data,) in _by_style(rows).values()}
    return Shape(rf".{{{len(rows[0].values)}}}(?=\n|\Z|  >)", steps)


def _read_run(run: Run) -> _Line:
    return _Line(run.line, run.address, run.values, after_repeat=False)


def _has_address_column(rows: list[_Line]) -> bool:
    """Bare hex has the same shape, so the first column has to behave like addresses."""
    address, first_value = rows[0].address, rows[0].values.split()[0]
    if address.startswith("0b") and not (address[2:] + rows[0].values).strip("01 "):
        return False
    padded = address.startswith("0") and len(address) < 8 and len(first_value) != len(address)
    if len(rows) == 1 or len(rows[1].address) != len(address):
        return padded and address.endswith("0")
    if padded or rows[1].after_repeat:
        return True
    # Addresses are padded to seven digits at most.
    if len(address) >= 8 and address.startswith("0"):
        return False
    is_closing = not rows[1].values.strip() and len(address) < 8
    for style, (data,) in _by_style(rows[:1]).items():
        length = len(data)
        steps = {_step(address, rows[1].address, radix) for radix in ADDRESS_RADIXES}
        # Two or three words to a line can step evenly by chance.
        if length >= 16 and length in steps:
            return True
        if is_closing and any(0 <= length - step < style.width for step in steps):
            return True
    return False


def _step(first: str, second: str, radix: int) -> int:
    try:
        return int(second, radix) - int(first, radix)
    except ValueError:
        return 0


def _by_style(rows: list[_Line]) -> dict[_Style, list[bytes]]:
    """The styles that fit all the rows, and each row's bytes in them."""
    fitting = {}
    # A web page squeezes runs of spaces; only hex survives that, so it alone is tried without columns.
    for styles in (_STYLES, [style._replace(pitch=0) for style in _HEX_STYLES]):
        for style in styles:
            with suppress(ValueError, struct.error):
                fitting[style] = [_little_endian(row.values, style) for row in rows]
        if fitting:
            break
    return fitting


def _little_endian(values: str, style: _Style) -> bytes:
    """Raises if the values are not printed in this style."""
    text = values.rstrip() if style.radix else values
    if style.pitch and (len(text) % style.pitch or text[:: style.pitch].strip(" ")):
        raise ValueError
    if not style.radix:
        fields = [text[start : start + style.pitch].lstrip() for start in range(0, len(text), style.pitch)]
        if not all(map(re.compile(style.field).fullmatch, fields)):
            raise ValueError
        return bytes(_CHARACTERS[field] if field in _CHARACTERS else int(field, 8) for field in fields)
    fields = text.split()
    if style.pitch and (
        len(fields) * style.pitch != len(text) or " " in text[style.pitch - 1 :: style.pitch]
    ):
        raise ValueError
    if not re.fullmatch(rf"(?:\s++(?:{style.field})(?!\S))*+", text):
        raise ValueError
    if style.radix == 16:
        return group_bytes(fields, "words")
    code = _STRUCT_CODES[style.width].lower() if "-" in text else _STRUCT_CODES[style.width]
    return struct.pack(f"<{len(fields)}{code}", *map(int, fields, repeat(style.radix)))


def _readings(rows: list[_Line], lines: Lines, order: str | None) -> Iterator[_Reading]:
    """Each way to read the rows that keeps their addresses in step, the likeliest first."""
    styles = _by_style(rows)
    if lines.radix:
        styles = {style: pieces for style, pieces in styles.items() if style.radix == RADIXES[lines.radix]}
    if lines.ran(r"\bod\b.* --endian[= ]big"):
        order = order or "memory"
    for radix, flags in ((10, r"[dis]\b|t ?[du]"), (8, r"[bo]\b|t ?o"), (0, r"c\b|t ?c"), (16, r"x\b|t ?x")):
        if lines.ran(rf"\b(?:od|hexdump)\b.* -(?:{flags})"):
            styles = {style: pieces for style, pieces in styles.items() if style.radix == radix} or styles
    for style, pieces in styles.items():
        byte_order = order or ("words" if style.width > 1 else "memory")
        if byte_order == "memory" and style.width > 1:
            pieces = [group_bytes(piece.hex(" ", style.width).split(), "words") for piece in pieces]
        for tool, radix in _address_radixes(rows, style, lines):
            with suppress(ValueError, DecodeError):
                yield _Reading(
                    style.radix, radix, join_rows(_placed(rows, pieces, style, radix), tool, byte_order)
                )


def _address_radixes(rows: list[_Line], style: _Style, lines: Lines) -> list[tuple[str, int]]:
    # od pads hex addresses to six digits and the others to seven; hexdump pads its last line with spaces.
    digits = len(rows[0].address)
    if lines.address_radix:
        radix = RADIXES[lines.address_radix]
        return [("hexdump" if radix == 16 and digits > 6 and "hexdump" in style.tools else "od", radix)]
    if digits == 6 or lines.ran(r"\bod\b.* -A ?x"):
        return [("od", 16)]
    is_padded = style.radix != 0 and any(row.values.endswith(" " * style.pitch) for row in rows)
    if "hexdump" in style.tools and (is_padded or lines.ran(r"\bhexdump\b")):
        return [("hexdump", 16)]
    if lines.ran(r"\bod\b"):
        return [("od", 10 if lines.ran(r" -A ?d") else 8)]
    options = [("hexdump", 16)] if "hexdump" in style.tools or digits > 7 else []
    options += [("od", 8), ("od", 10)] if "od" in style.tools else []
    # od's default is two-byte octal, so two-byte hex is likelier to be hexdump's, and the rest od's.
    options.sort(key=lambda option: option[0] == "hexdump" and style.radix != 16)
    return options + ([("od", 16)] if not rows[0].address.startswith("0") else [])


def _placed(rows: list[_Line], pieces: list[bytes], style: _Style, radix: int) -> list[Row]:
    decoded: list[Row] = []
    for row, data in zip(rows, pieces, strict=True):
        filler = decoded[-1].data if row.after_repeat and decoded else b""
        decoded.append(Row(row.number, int(row.address, radix), data, filler))
    for index, (last, closing) in enumerate(pairwise(decoded)):
        if closing.data or closing.filler:
            continue
        # The closing address says how much of the last value is padding.
        length = closing.address - last.address
        padding = last.data[length:]
        fits = len(padding) < style.width if style.radix else not padding.strip()
        if not (0 < length <= len(last.data) and fits):
            raise DecodeError("the closing address does not fit the line before it", line=closing.line)
        decoded[index] = last._replace(data=last.data[:length])
    return decoded


def _explain(rows: list[_Line]) -> DecodeError:
    for row in rows:
        if not _by_style([rows[0], row]):
            return DecodeError(f"{quoted(row.values)} is not like the lines before it", line=row.number)
    return DecodeError("the addresses do not fit the number of values on the lines", line=rows[-1].number)
