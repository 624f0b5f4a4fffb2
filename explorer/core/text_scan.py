"""Compiled readers for the pieces of a line of text, such as a trace or a log.

`text[at]` holds the eight bytes from `at` on, so a literal is one comparison. Each reader returns the place
after its piece, or FAILED. The text has zeros there, so later readers fail too and one test ends a line.
For that, a buffer has `PADDING` zeros on each side of its text, and the text ends with a newline.
"""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled

Text = np.ndarray
# Numpy integers, since numba would compile a helper anew for each Python constant.
Literal = tuple[Any, Any, Any]

FAILED = 0
PADDING = 32

_SPACE, _TAB, _NEWLINE, _RETURN, _ZERO, _NINE = b" \t\n\r09"
_LOWER_CASE = 0x20
_MOST_UINT64_TENTH = np.uint64((2**64 - 1) // 10)
_NOT_A_DIGIT = 0xFF
_DIGITS = np.full(256, _NOT_A_DIGIT, dtype=np.uint8)
_DIGITS[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def overlapping_words(buffer: bytearray | np.ndarray) -> Text:
    """View a padded buffer as the eight bytes from each place on."""
    return np.ndarray((len(buffer) - 7,), dtype="<i8", buffer=buffer, strides=(1,))


def literal(text: str, any_case: bool = False) -> Literal:
    """Return the mask, value and length of up to eight characters."""
    masks = bytes(0xFF ^ _LOWER_CASE if any_case and letter.isalpha() else 0xFF for letter in text)
    mask, value = np.frombuffer(masks.ljust(8, b"\0") + text.encode().ljust(8, b"\0"), "<i8")
    return mask, value & mask, np.int64(len(text))


@compiled(helper=True)
def byte(text: Text, at: int) -> int:
    return text[np.uint64(at)] & 0xFF


@compiled(helper=True)
def starts(text: Text, at: int, expected: Literal) -> bool:
    return text[np.uint64(at)] & expected[0] == expected[1]


@compiled(helper=True)
def expect(text: Text, at: int, expected: Literal) -> Any:
    return at + expected[2] if starts(text, at, expected) else FAILED


@compiled(helper=True)
def spaces(text: Text, at: int) -> int:
    while byte(text, at) == _SPACE or byte(text, at) == _TAB:
        at += 1
    return at


@compiled(helper=True)
def token_end(text: Text, at: int) -> int:
    while byte(text, at) > _SPACE:
        at += 1
    return at


@compiled(helper=True)
def line_end(text: Text, at: int) -> int:
    """The newline that ends the line. `at` must not be FAILED."""
    while byte(text, at) != _NEWLINE:
        at += 1
    return at


@compiled(helper=True)
def expect_line_end(text: Text, at: int) -> int:
    """The newline, if only white space is left before it."""
    while byte(text, at) == _SPACE or byte(text, at) == _RETURN or byte(text, at) == _TAB:
        at += 1
    return at if byte(text, at) == _NEWLINE else FAILED


@compiled(helper=True)
def trim(text: Text, start: int, end: int) -> int:
    """Return where the last visible character between `start` and `end` ends."""
    while end > start and byte(text, end - 1) <= _SPACE:
        end -= 1
    return end


@compiled(helper=True)
def trimmed_end(text: Text, at: int) -> int:
    """Return where the line's last visible character ends."""
    return trim(text, at, line_end(text, at))


@compiled(helper=True)
def decimal(text: Text, at: int) -> tuple[np.uint64, int]:
    value, start = np.uint64(0), at
    while _ZERO <= byte(text, at) <= _NINE:
        digit = np.uint64(byte(text, at) - _ZERO)
        longer = value * np.uint64(10) + digit
        if value > _MOST_UINT64_TENTH or longer < digit:
            return value, FAILED
        value = longer
        at += 1
    return value, at if at > start else FAILED


@compiled(helper=True)
def hex_digits(text: Text, at: int, limit: int) -> tuple[np.uint64, int]:
    """One or more digits, stopping at `limit` at the latest."""
    value, start = np.uint64(0), at
    while at < limit and _DIGITS[np.uint8(byte(text, at))] != _NOT_A_DIGIT:
        value = value << np.uint64(4) | np.uint64(_DIGITS[np.uint8(byte(text, at))])
        at += 1
    return value, at if at > start else FAILED
