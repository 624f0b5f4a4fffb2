"""The compiled scan of simulator log lines:

    [info] [00000412] (PC: 0x10d00018) SCALAR : (Binary: 0x07000005) (ID: 000031) MOV_XD_IMM ...
    [00000504](PC: 0x10cfa308)@CORE0 VEC0 IB ISSUE : (Binary: 0x40c20098) wait_event(...)

Each helper takes a position and returns the one after what it read, or FAILED, which the next passes on.
"""

import string
from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.text_scan import (
    FAILED,
    PADDING,
    Literal,
    Text,
    byte,
    decimal,
    expect,
    hex_digits,
    literal,
    overlapping_words,
    spaces,
    starts,
    trim,
)

ABSENT = -1

_PC, _BINARY, _ID, _HEX = (literal(word, any_case=True) for word in ("(pc:", "(binary:", "(id:", "0x"))
_CORE, _IB, _ISSUE = (literal(word, any_case=True) for word in ("@core", "ib", "issue"))
_CLOSE, _COLON, _LEFT_BRACKET, _RIGHT_BRACKET = map(literal, "):[]")
_NEWLINE, _DOT = b"\n."
_IN_NAME = np.array([chr(code) in string.ascii_letters + string.digits + "_." for code in range(256)])
_MOST_INT64 = np.uint64(2**63 - 1)
_MOST_HEX_DIGITS = 16


class Texts(NamedTuple):
    """A string column in Arrow's layout."""

    offsets: np.ndarray
    data: np.ndarray


class Records(NamedTuple):
    line: np.ndarray
    cycle: np.ndarray
    address: np.ndarray
    bits: np.ndarray
    digits: np.ndarray
    id: np.ndarray
    core: np.ndarray


def scan(
    text: np.ndarray, records: Records, pipes: Texts, mnemonics: Texts, operands: Texts, skipped: np.ndarray
) -> tuple[int, int]:
    """Fill the columns from `text`, which ends with a newline, and count the records and skipped lines."""
    words = overlapping_words(np.pad(text, PADDING))
    return _scan_lines(words, PADDING + len(text), records, pipes, mnemonics, operands, skipped)


@compiled
def _scan_lines(
    text: Text,
    stop: int,
    records: Records,
    pipes: Texts,
    mnemonics: Texts,
    operands: Texts,
    skipped: np.ndarray,
) -> tuple[int, int]:
    count = skips = line = 0
    start = PADDING
    while start < stop:
        end = start
        marker, markers = FAILED, 0
        while byte(text, end) != _NEWLINE:
            if starts(text, end, _PC):
                marker, markers = end, markers + 1
            end += 1
        # Two markers mean that one line was written over another.
        at = _record(text, start, marker, records, pipes, count) if markers == 1 else FAILED
        if at != FAILED:
            name_end = _name(text, at)
            _append(mnemonics, count, text, at, name_end)
            _append(operands, count, text, spaces(text, name_end), trim(text, name_end, end))
            records.line[count] = line
            count += 1
        elif trim(text, start, end) > start:
            skipped[skips] = line
            skips += 1
        line, start = line + 1, end + 1
    return count, skips


@compiled(helper=True)
def _record(text: Text, start: int, marker: int, records: Records, pipes: Texts, row: int) -> int:
    """Read the fields up to the mnemonic."""
    bracket = marker
    while bracket > start and not starts(text, bracket, _LEFT_BRACKET):
        bracket -= 1
    records.cycle[row], at = _decimal_field(text, _mark(text, bracket, _LEFT_BRACKET))
    at = _mark(text, _mark(text, at, _RIGHT_BRACKET), _PC)
    records.address[row], _, at = _hex_field(text, at)
    pipe = _mark(text, at, _CLOSE)
    records.core[row] = ABSENT
    if starts(text, pipe, _CORE):
        records.core[row], pipe = _decimal_field(text, _mark(text, pipe, _CORE))
    if pipe == FAILED:
        return FAILED
    at = _name(text, pipe)
    _append(pipes, row, text, pipe, at)
    at = spaces(text, at)
    if starts(text, at, _IB):
        at = _mark(text, at, _IB)
    if starts(text, at, _ISSUE):
        at = _mark(text, at, _ISSUE)
    at = _mark(text, _mark(text, at, _COLON), _BINARY)
    records.bits[row], records.digits[row], at = _hex_field(text, at)
    if not starts(text, at, _CLOSE):
        _, _, at = _hex_field(text, at)
    at = _mark(text, at, _CLOSE)
    records.id[row] = ABSENT
    if starts(text, at, _ID):
        records.id[row], at = _decimal_field(text, _mark(text, at, _ID))
        at = _mark(text, at, _CLOSE)
    return at


@compiled(helper=True)
def _mark(text: Text, at: int, expected: Literal) -> int:
    """Pass a keyword or a punctuation mark, and the spaces after it."""
    return spaces(text, expect(text, at, expected))


@compiled(helper=True)
def _name(text: Text, at: int) -> int:
    while _IN_NAME[np.uint8(byte(text, at))]:
        at += 1
    return at


@compiled(helper=True)
def _decimal_field(text: Text, at: int) -> tuple[np.int64, int]:
    value, at = decimal(text, at)
    return np.int64(value), spaces(text, at) if value <= _MOST_INT64 else FAILED


@compiled(helper=True)
def _hex_field(text: Text, at: int) -> tuple[np.int64, int, int]:
    """Return 64 bits in an int64, the number of their digits, and the place after them."""
    start = at + _HEX[2] if starts(text, at, _HEX) else at
    value, at = hex_digits(text, start, start + _MOST_HEX_DIGITS + 1)
    return np.int64(value), at - start, spaces(text, at) if at - start <= _MOST_HEX_DIGITS else FAILED


@compiled(helper=True)
def _append(column: Texts, row: int, text: Text, start: int, end: int) -> None:
    """Bytes outside ASCII become dots, so that the column is always valid UTF-8."""
    offset = column.offsets[row]
    for at in range(start, end):
        column.data[offset] = byte(text, at) if byte(text, at) < 0x80 else _DOT
        offset += 1
    column.offsets[row + 1] = offset
