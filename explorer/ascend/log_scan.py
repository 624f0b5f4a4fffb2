"""The compiled scan of simulator log lines:

    [info] [00000412] (PC: 0x10d00018) SCALAR : (Binary: 0x07000005) (ID: 000031) MOV_XD_IMM ...

Each helper takes a position and returns the one after what it read, or FAILED, which the next passes on.
"""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled

FAILED = -1
NO_ID = -1

_NEWLINE, _SPACE, _LOWER_CASE = 10, 32, 32
_OPEN, _CLOSE, _COLON, _DOT, _UNDERSCORE, _LEFT_BRACKET, _RIGHT_BRACKET = b"():._[]"
_ZERO, _NINE, _A, _F, _X, _Z = b"09afxz"
_PC, _BINARY, _ID = (np.frombuffer(word, np.uint8) for word in (b"(pc:", b"(binary:", b"(id:"))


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


@compiled
def scan(
    text: np.ndarray, records: Records, pipes: Texts, mnemonics: Texts, operands: Texts, skipped: np.ndarray
) -> tuple[int, int]:
    """Fill the columns from `text`, which ends with a newline, and count the records and skipped lines."""
    count = skips = line = start = 0
    while start < len(text):
        end = start
        marker, markers = FAILED, 0
        while text[end] != _NEWLINE:
            if text[end] == _OPEN and _keyword(text, end, _PC) != FAILED:
                marker, markers = end, markers + 1
            end += 1
        # Two markers mean that one line was written over another.
        at = _record(text, start, marker, records, pipes, count) if markers == 1 else FAILED
        if at != FAILED:
            name_end = _name(text, at)
            _append(mnemonics, count, text, at, name_end)
            last = end
            while last > name_end and text[last - 1] <= _SPACE:
                last -= 1
            _append(operands, count, text, _spaces(text, name_end), last)
            records.line[count] = line
            count += 1
        elif _spaces(text, start) < end:
            skipped[skips] = line
            skips += 1
        line, start = line + 1, end + 1
    return count, skips


@compiled(helper=True)
def _record(text: np.ndarray, start: int, marker: int, records: Records, pipes: Texts, row: int) -> int:
    """Read the fields up to the mnemonic."""
    bracket = marker
    while bracket > start and text[bracket] != _LEFT_BRACKET:
        bracket -= 1
    at, records.cycle[row] = _decimal(text, _symbol(text, bracket, _LEFT_BRACKET))
    at = _keyword(text, _symbol(text, at, _RIGHT_BRACKET), _PC)
    at, records.address[row], _ = _hex(text, at)
    pipe = _symbol(text, at, _CLOSE)
    if pipe == FAILED:
        return FAILED
    at = _name(text, pipe)
    _append(pipes, row, text, pipe, at)
    at = _keyword(text, _symbol(text, _spaces(text, at), _COLON), _BINARY)
    at, records.bits[row], records.digits[row] = _hex(text, at)
    if at != FAILED and text[at] != _CLOSE:
        at, _, _ = _hex(text, at)
    at = _symbol(text, at, _CLOSE)
    records.id[row] = NO_ID
    if at != FAILED and text[at] == _OPEN and _keyword(text, at, _ID) != FAILED:
        at, records.id[row] = _decimal(text, _keyword(text, at, _ID))
        at = _symbol(text, at, _CLOSE)
    return at


@compiled(helper=True)
def _spaces(text: np.ndarray, at: int) -> int:
    while text[at] <= _SPACE and text[at] != _NEWLINE:
        at += 1
    return at


@compiled(helper=True)
def _symbol(text: np.ndarray, at: int, symbol: int) -> int:
    return _spaces(text, at + 1) if at != FAILED and text[at] == symbol else FAILED


@compiled(helper=True)
def _keyword(text: np.ndarray, at: int, keyword: np.ndarray) -> int:
    if at == FAILED:
        return FAILED
    for index in range(len(keyword)):
        if text[at + index] | _LOWER_CASE != keyword[index]:
            return FAILED
    return _spaces(text, at + len(keyword))


@compiled(helper=True)
def _name(text: np.ndarray, at: int) -> int:
    while _A <= text[at] | _LOWER_CASE <= _Z or _ZERO <= text[at] <= _NINE or text[at] in (_UNDERSCORE, _DOT):
        at += 1
    return at


@compiled(helper=True)
def _decimal(text: np.ndarray, start: int) -> tuple[int, np.int64]:
    at, value = start, np.int64(0)
    while at != FAILED and _ZERO <= text[at] <= _NINE:
        value = 10 * value + np.int64(text[at]) - _ZERO
        at += 1
    return _spaces(text, at) if 0 < at - start <= 18 else FAILED, value


@compiled(helper=True)
def _hex(text: np.ndarray, start: int) -> tuple[int, np.int64, int]:
    """Also returns the number of digits. The value is 64 bits in an int64."""
    if start != FAILED and text[start] == _ZERO and text[start + 1] | _LOWER_CASE == _X:
        start += 2
    at, value = start, np.int64(0)
    while at != FAILED and (_ZERO <= text[at] <= _NINE or _A <= text[at] | _LOWER_CASE <= _F):
        letter = np.int64(text[at])
        value = value << 4 | (letter - _ZERO if letter <= _NINE else (letter | _LOWER_CASE) - _A + 10)
        at += 1
    return _spaces(text, at) if 0 < at - start <= 16 else FAILED, value, at - start


@compiled(helper=True)
def _append(column: Texts, row: int, text: np.ndarray, start: int, end: int) -> None:
    """Bytes outside ASCII become dots, so that the column is always valid UTF-8."""
    offset = column.offsets[row]
    for at in range(start, end):
        column.data[offset] = text[at] if text[at] < 0x80 else _DOT
        offset += 1
    column.offsets[row + 1] = offset
