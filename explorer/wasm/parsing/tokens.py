"""Compiled readers for the pieces of a trace line.

`text[at]` holds the eight bytes from `at` on, so a literal is one comparison. Each reader returns the place
after its piece, or FAILED. The text has zeros there, so later readers fail too and one test ends a line.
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
_MOST_UINT64_TENTH = np.uint64((2**64 - 1) // 10)
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_NOT_A_DIGIT = 0xFF
_DIGITS = np.full(256, _NOT_A_DIGIT, dtype=np.uint8)
_DIGITS[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def overlapping_words(buffer: bytearray) -> Text:
    return np.ndarray((len(buffer) - 7,), dtype="<i8", buffer=buffer, strides=(1,))


def literal(text: str) -> Literal:
    """Up to eight characters as their mask, value and length."""
    mask, value = np.frombuffer(
        b"".join(b.ljust(8, b"\0") for b in (b"\xff" * len(text), text.encode())), "<i8"
    )
    return mask, value, np.int64(len(text))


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
def trimmed_end(text: Text, at: int) -> int:
    """Where the line's last visible character ends."""
    end = line_end(text, at)
    while end > at and byte(text, end - 1) <= _SPACE:
        end -= 1
    return end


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


@compiled(helper=True)
def line_hash(text: Text, at: int) -> Any:
    """Of the columns in which V8 puts the function and the position."""
    mixed = np.uint64(text[np.uint64(at + 14)]) * _HASH_FACTOR + np.uint64(text[np.uint64(at + 22)])
    return np.int64(mixed * _HASH_FACTOR >> np.uint64(48))


@compiled(helper=True)
def repeats(text: Text, at: int, start: int, end: int) -> bool:
    """Whether the text at `at` is that from `start` to `end`, which is at least eight bytes."""
    for earlier in range(start, end - 8, 8):
        if text[np.uint64(earlier)] != text[np.uint64(at + earlier - start)]:
            return False
    return text[np.uint64(end - 8)] == text[np.uint64(at + end - 8 - start)]


@compiled(helper=True)
def intern(text: Text, start: int, end: int, slots: np.ndarray, words: np.ndarray) -> int:
    """The index of this piece of text in `words`. `slots` is their hash table; its last item counts them."""
    key = np.uint64(end - start)
    for at in range(start, end, 8):
        piece = np.uint64(text[np.uint64(at)]) << np.uint64(8 * max(at + 8 - end, 0))
        key = (key ^ key >> np.uint64(29) ^ piece) * _HASH_FACTOR
        key ^= key >> np.uint64(32)
    last = len(slots) - 1
    slot = np.int64(key * _HASH_FACTOR >> np.uint64(40)) & (last - 1)
    while slots[slot]:
        if words[slots[slot] - 1].hash == key:
            return slots[slot] - 1
        slot = (slot + 1) & (last - 1)
    word = words[slots[last]]
    word.hash, word.start, word.end = key, start, end
    slots[last] += 1
    slots[slot] = slots[last]
    return slots[slot] - 1
