"""Sulong's ToLLVM: how a foreign value becomes the result of a load.

A value that fits its declared kind takes the exact path, which keeps bits. Others convert as numbers.
"""

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from explorer.core.scalars import BYTE_SIZES, FLOATS, INTEGERS, from_bits, to_bits
from explorer.interop.errors import ForeignReadError
from explorer.interop.foreign import brief

NUMBER, NATIVE_ADDRESS, MANAGED_POINTER = "number", "native address", "managed pointer"
_NUMBERS = (int, float, Fraction, Decimal)


class Converted(NamedTuple):
    value: Any
    result: str
    bits: int | None
    exact: bool
    how: str


def reinterpret(bits: int, load: str, how: str, *, exact: bool = True) -> Converted:
    return Converted(from_bits(bits, load), NATIVE_ADDRESS if load == "pointer" else NUMBER, bits, exact, how)


def convert(value: Any, declared: str | None, load: str) -> Converted:
    is_integral = declared in INTEGERS or (declared is None and load not in FLOATS)
    if is_integral and type(value) is int and 1 << 63 <= value < 1 << 64:
        # The other languages' longs are signed; this is the usual way to write a negative one's bits.
        value -= 1 << 64
    if declared is None:
        return _loose(value, load, "Its kind is unknown")
    if BYTE_SIZES.get(declared) != BYTE_SIZES[load]:
        return _loose(value, load, f"The load's size is not that of {declared}")
    if not fits(value, declared):
        return _loose(value, load, f"It does not fit {declared} without loss")
    return _exact(value, declared, load)


def fits(value: Any, kind: str) -> bool:
    if kind == "pointer":
        return True
    if kind == "i1" or isinstance(value, bool):
        return kind == "i1" and isinstance(value, bool)
    if not isinstance(value, _NUMBERS):
        return False
    try:
        number = float(value)
    except (OverflowError, ValueError):
        return False
    if kind in FLOATS:
        return math.isnan(number) or from_bits(to_bits(number, kind), kind) == value
    if not math.isfinite(number) or (number == 0 and math.copysign(1, number) < 0):
        return False
    return from_bits(to_bits(int(value), kind), kind) == value


def _exact(value: Any, declared: str, load: str) -> Converted:
    if {declared, load} == {"pointer", "double"}:
        text = "a pointer to DOUBLE" if declared == "pointer" else "a double to POINTER"
        raise ForeignReadError(f"a {declared} cannot be loaded as a {load}", f"Cannot convert {text}")
    if {declared, load} == {"i1", "i8"}:
        raise ForeignReadError(f"an {declared} that holds {brief(value)} is loaded as an {load}")
    if declared == "pointer":
        return Converted(value, MANAGED_POINTER, None, True, "It is declared a pointer, so it is pointed at")
    bits = to_bits(float(value) if declared in FLOATS else int(value), declared)
    taken = "" if declared == load else f", so its bits are taken as {load}"
    return reinterpret(bits, load, f"It fits {declared} without loss{taken}")


def _loose(value: Any, load: str, reason: str) -> Converted:
    is_number = isinstance(value, _NUMBERS)
    if load == "pointer" or (load == "i64" and not is_number and not isinstance(value, str)):
        return Converted(value, MANAGED_POINTER, None, False, f"{reason}, and it is pointed at")
    if isinstance(value, str):
        if len(value) != 1 or ord(value) > 0xFFFF:
            cause = f"the string {brief(value)} is not one UTF-16 unit, so it is no number"
            raise ForeignReadError(cause, "Expected number but got string.")
        value = ord(value)
    elif not is_number:
        text = f"Polyglot object {brief(value)} cannot be converted to i32" if load == "i32" else None
        raise ForeignReadError(f"{brief(value)} is not a number, and is loaded as {load}", text)
    elif not _is_primitive(value):
        if not fits(value, "i64" if load == "i1" else load):
            cause = f"{brief(value)} is an object that acts as a number, and does not fit {load} without loss"
            raise ForeignReadError(cause)
        value = float(value) if load in FLOATS else int(value)
    return reinterpret(
        _numeric_bits(value, load), load, f"{reason}, so it is converted as a number", exact=False
    )


def _is_primitive(value: Any) -> bool:
    return isinstance(value, float) or (isinstance(value, int) and -(1 << 63) <= value < 1 << 63)


def _numeric_bits(value: float, load: str) -> int:
    """As Java's casts do it."""
    if load == "i1":
        return int(value != 0)
    if load == "float" and isinstance(value, int):
        # By way of a double, a long would be rounded twice.
        value = float(np.int64(value).astype(np.float32))
    elif load in INTEGERS and isinstance(value, float):
        limit = 1 << (63 if load == "i64" else 31)
        value = 0 if math.isnan(value) else int(min(max(value, -limit), limit - 1))
    return to_bits(value, load)
