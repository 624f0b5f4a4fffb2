"""Numbers, enumerators and strings as text, from their bytes."""

import sys
from decimal import Context, Decimal
from functools import reduce
from operator import or_

import numpy as np
import pandas as pd

from explorer.core.reader import ByteOrder
from explorer.dwarf.index.index import Index
from explorer.dwarf.types.enumerators import enumerators_of, exact_numbers

LONGEST_STRING = 200

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), 127)} | {
    ord(character): "\\" + letter for character, letter in zip('\0\t\n\r"\\', '0tnr"\\', strict=True)
}
# Bytes that are not UTF-8 arrive as these surrogates.
_ESCAPES |= {0xDC00 + code: f"\\x{code:02x}" for code in range(128, 256)}
_EXPONENT_BITS, _X87_BITS, _QUAD_BITS = 15, 64, 112


def integers(stored: np.ndarray, order: ByteOrder, first_bit: int, bits: int, is_signed: bool) -> np.ndarray:
    """Return the integer in each row of bytes. `first_bit` counts in the direction of the byte order."""
    width = stored.shape[1]
    shift = first_bit if order == "little" else 8 * width - first_bit - bits
    if width > 8:
        whole = [int.from_bytes(row.tobytes(), order) >> shift & (1 << bits) - 1 for row in stored]
        return np.array([number - (is_signed and number >> bits - 1 << bits) for number in whole], object)
    padded = np.zeros((len(stored), 8), np.uint8)
    padded[:, :width] = stored if order == "little" else stored[:, ::-1]
    raised = padded.view("<i8" if is_signed else "<u8")[:, 0] << 64 - bits - shift
    return raised >> 64 - bits


def float_texts(stored: np.ndarray, order: ByteOrder, is_x87: bool) -> list[str | None]:
    """Return the IEEE number in each row of bytes, with as few digits as tell it from its neighbours."""
    width = stored.shape[1]
    if width in (2, 4, 8):
        native = stored if order == sys.byteorder else stored[:, ::-1]
        return [str(number) for number in np.ascontiguousarray(native).view(f"f{width}")[:, 0]]
    if width < 10 or (width != 16 and not is_x87):
        return [None] * len(stored)
    return [_wide_float(int.from_bytes(row.tobytes(), order), is_x87) for row in stored]


def _wide_float(stored: int, is_x87: bool) -> str:
    """The x87 format stores the one before the point, which binary128 implies."""
    bits = _X87_BITS if is_x87 else _QUAD_BITS
    point, highest = bits - is_x87, (1 << _EXPONENT_BITS) - 1
    fraction, exponent = stored & (1 << bits) - 1, stored >> bits & highest
    sign = "-" * (stored >> bits + _EXPONENT_BITS & 1)
    if exponent == highest:
        return "nan" if fraction & (1 << point) - 1 else f"{sign}inf"
    fraction |= (exponent > 0) << point
    scale = Context(prec=60).power(Decimal(2), max(exponent, 1) - highest // 2 - point)
    digits = Context(prec=18 if is_x87 else 33)
    number = digits.multiply(Decimal(fraction), scale).normalize(digits)
    return sign + format(number, "f" if -5 < number.adjusted() < 16 else "e")


def enumerator_texts(index: Index, enums: np.ndarray, numbers: np.ndarray, bits: int) -> np.ndarray:
    """Return each number as an enumerator of its enum, as flags such as `READ | WRITE`, or else as it is."""
    codes, distinct = pd.factorize(enums)
    owners, ids = enumerators_of(index, distinct)
    known: list[dict[int, str]] = [{} for _ in distinct]
    for owner, value, name in zip(
        owners, exact_numbers(index, ids), index.names(ids).fillna(""), strict=True
    ):
        if value is not None:
            known[owner].setdefault(value, name)
    rows, pairs = pd.factorize(pd.Series(list(zip(codes.tolist(), numbers.tolist(), strict=True))))
    return np.array([_enumerator(known[code], number, bits) for code, number in pairs], object)[rows]


def _enumerator(names: dict[int, str], number: int, bits: int) -> str:
    # Old versions of DWARF do not say whether an enum is signed.
    if name := names.get(number) or names.get(number - (1 << bits)):
        return name
    flags = [value for value in names if value & number]
    is_flags = all(value >= 0 and value.bit_count() <= 1 for value in names)
    if is_flags and flags and reduce(or_, flags) == number:
        return " | ".join(names[value] for value in flags)
    return str(number)


def quoted(text: bytes, is_whole: bool) -> str:
    """Return a C string in quotes, followed by an ellipsis if it goes on."""
    return f'"{text.decode(errors="surrogateescape").translate(_ESCAPES)}"{"" if is_whole else "…"}'
