"""Machine scalars: their sizes, their values as bits, and integers as people type them."""

import math
import re
import struct

from explorer.core.errors import ExplorerError
from explorer.core.reader import sign_extend

BYTE_SIZES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "pointer": 8}
INTEGERS = ("i8", "i16", "i32", "i64")
FLOATS = {"float": struct.Struct("<f"), "double": struct.Struct("<d")}


def to_bits(value: float, kind: str) -> int:
    """Integers wrap, and floats round to nearest."""
    if kind not in FLOATS:
        return int(value) & ((1 << 8 * BYTE_SIZES[kind]) - 1)
    try:
        return int.from_bytes(FLOATS[kind].pack(value), "little")
    except OverflowError:
        return to_bits(math.copysign(math.inf, value), kind)


def from_bits(bits: int, kind: str) -> bool | int | float:
    """Integers are signed, and pointers unsigned."""
    if kind in FLOATS:
        return FLOATS[kind].unpack(bits.to_bytes(BYTE_SIZES[kind], "little"))[0]
    if kind in INTEGERS:
        return sign_extend(bits, 8 * BYTE_SIZES[kind])
    return bool(bits) if kind == "i1" else bits


def parse_integer(text: str, name: str, *, bare_radix: int = 10) -> int:
    """A typed number: hexadecimal after 0x, and else in `bare_radix`."""
    word = text.strip()
    is_hex = bare_radix == 16 or "x" in word.lower()
    if not re.fullmatch(r"[-+]?(0[xX])?[0-9a-fA-F]{1,16}" if is_hex else r"[-+]?[0-9]{1,20}", word):
        such_as = "a hexadecimal number" if bare_radix == 16 else "a number such as 24 or 0x18"
        raise ExplorerError(f"{name} must be {such_as}, not {word!r:.40}")
    return int(word, 16 if is_hex else 10)
