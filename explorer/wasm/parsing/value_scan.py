"""Compiled readers for the value that ends a trace line. Each fills `event` and returns a place or FAILED."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.text_scan import (
    FAILED,
    Text,
    byte,
    decimal,
    expect,
    hex_digits,
    literal,
    spaces,
    starts,
    token_end,
    trimmed_end,
)
from explorer.wasm import vocabulary

_I8, _I16, _I32, _I64 = literal("i8:"), literal("i16:"), literal("i32:"), literal("i64:")
_F32, _F64, _S128, _V128 = literal("f32:"), literal("f64:"), literal("s128:"), literal("v128:")
_UNKNOWN, _UNHANDLED, _HANDLE = literal("unknown"), literal("???"), literal("DirectHa")
_SLASH, _HEX, _TYPED_HEX = literal("/"), literal("0x"), literal(":0x")
_INF, _NAN, _REF, _OPEN_REF = literal("inf"), literal("nan"), literal("ref"), literal("(ref ")
_MINUS, _POINT, _ZERO, _NINE, _CLOSE = b"-.09]"
_TIMES_TEN, _OVER_TEN = literal("e+"), literal("e-")
_ALL_ONES = np.uint64(2**64 - 1)
# V8 before 13 cuts the value's text at one of these lengths, perhaps just after a space.
_SHORT_CUT, _LONG_CUT = 63, 90


@compiled(helper=True)
def _type_prefix(text: Text, at: int, event: Any) -> int:
    """Read `i32:` or the like, if it is there."""
    if starts(text, at, _I32):
        event.type, event.width, at = vocabulary.I32, 4, at + 4
    elif starts(text, at, _I8):
        event.type, event.width, at = vocabulary.I8, 1, at + 3
    elif starts(text, at, _I64):
        event.type, event.width, at = vocabulary.I64, 8, at + 4
    elif starts(text, at, _I16):
        event.type, event.width, at = vocabulary.I16, 2, at + 4
    elif starts(text, at, _F64):
        event.type, event.width, at = vocabulary.F64, 8, at + 4
    elif starts(text, at, _F32):
        event.type, event.width, at = vocabulary.F32, 4, at + 4
    elif starts(text, at, _S128):
        event.type, event.width, at = vocabulary.S128, 16, at + 5
    elif starts(text, at, _V128):
        event.type, event.width, at = vocabulary.V128, 16, at + 5
    return at


@compiled(helper=True)
def _integer(text: Text, at: int, bit_count: Any) -> tuple[np.uint64, int]:
    """A signed or unsigned decimal that fits `bit_count` bits, as those bits."""
    mask = _ALL_ONES >> np.uint64(64 - bit_count)
    negative = byte(text, at) == _MINUS
    value, at = decimal(text, at + negative)
    most = (mask >> np.uint64(1)) + np.uint64(1) if negative else mask
    return (np.uint64(0) - value if negative else value) & mask, at if value <= most else FAILED


@compiled(helper=True)
def _digits(text: Text, at: int) -> int:
    start = at
    while _ZERO <= byte(text, at) <= _NINE:
        at += 1
    return at if at > start else FAILED


@compiled(helper=True)
def _float_text(text: Text, at: int, event: Any) -> int:
    event.text_start = at
    at += byte(text, at) == _MINUS
    if starts(text, at, _INF) or starts(text, at, _NAN):
        at += 3
    else:
        at = _digits(text, at)
        if byte(text, at) == _POINT:
            at = _digits(text, at + 1)
        if starts(text, at, _TIMES_TEN) or starts(text, at, _OVER_TEN):
            at = _digits(text, at + 2)
    event.text_end = at
    return at


@compiled(helper=True)
def _set_integer(event: Any, bits: np.uint64) -> None:
    event.bits = bits
    event.int_value = np.int64(np.int32(bits)) if event.type == vocabulary.I32 else np.int64(bits)
    event.flags |= vocabulary.HAS_BITS | vocabulary.HAS_INTEGER


@compiled(helper=True)
def _lanes(text: Text, at: int, event: Any) -> int:
    """Four decimals, then the same four lanes in hex."""
    hex_at = at
    for _ in range(4):
        hex_at = spaces(text, token_end(text, hex_at))
    hex_at = expect(text, hex_at, _SLASH)
    for lane in range(4):
        number, at = _integer(text, spaces(text, at), np.int64(32))
        start = spaces(text, hex_at)
        bits, hex_at = hex_digits(text, start, start + 8)
        if at == FAILED or hex_at != start + 8 or bits != number:
            return FAILED
        if lane < 2:
            event.bits |= bits << np.uint64(32 * lane)
        else:
            event.bits_high |= bits << np.uint64(32 * (lane - 2))
    event.flags |= vocabulary.HAS_BITS
    return hex_at


@compiled(helper=True)
def _cut_by_engine(text: Text, start: int, event: Any) -> int:
    """An f64 so large that an old V8 had no room for its bits. A decimal that reaches its point is exact."""
    end = trimmed_end(text, start)
    length = end - start
    if not (_SHORT_CUT - 1 <= length <= _SHORT_CUT or _LONG_CUT - 1 <= length <= _LONG_CUT):
        return FAILED
    whole_end = _digits(text, event.text_start + (byte(text, int(event.text_start)) == _MINUS))
    if whole_end - start < 40:
        return FAILED
    if whole_end < end:
        event.text_end = whole_end
        event.flags |= vocabulary.FLOAT_FROM_TEXT
    event.flags |= vocabulary.OPEN_ENDED
    return end if whole_end == end or byte(text, whole_end) == _POINT else FAILED


@compiled(helper=True)
def memory_value(text: Text, start: int, event: Any) -> int:
    """`type:decimal / bits`. The two must agree, which is how most cut and torn lines show."""
    at = _type_prefix(text, start, event)
    if event.type == vocabulary.ABSENT:
        if starts(text, at, _UNKNOWN):
            event.type, event.width = vocabulary.F16, 2
            return expect(text, at, _UNKNOWN)
        return expect(text, at, _UNHANDLED)
    if event.width == 16:
        return _lanes(text, at, event)

    is_float = event.type >= vocabulary.F32
    if is_float:
        number, at = np.uint64(0), _float_text(text, at, event)
    else:
        number, at = _integer(text, at, 8 * np.int64(event.width))
    at = spaces(text, expect(text, spaces(text, at), _SLASH))
    unpadded = event.dialect == vocabulary.NODE_26
    if unpadded:
        at = expect(text, at, _HEX)
    full_end = at + 2 * int(event.width)
    bits, at = hex_digits(text, at, full_end)
    if at == FAILED or (at != full_end and not unpadded):
        may_be_cut = event.type == vocabulary.F64 and event.dialect <= vocabulary.NODE_16
        return _cut_by_engine(text, start, event) if may_be_cut else FAILED

    if not is_float:
        _set_integer(event, bits)
        return at if bits == number else FAILED
    event.bits = bits
    is_zero = (
        byte(text, int(event.text_start)) == _ZERO and event.text_end == event.text_start + 1 and not bits
    )
    event.flags |= (
        vocabulary.HAS_BITS if at == full_end or is_zero else vocabulary.HAS_BITS | vocabulary.FLOAT_TO_CHECK
    )
    if event.type == vocabulary.F32:
        event.float_value = np.uint32(bits).view(np.float32)
    else:
        event.float_value = np.uint64(bits).view(np.float64)
    return at


@compiled(helper=True)
def plain_number(text: Text, start: int, event: Any) -> int:
    """A decimal with no bits beside it, as globals and results have. The type may be unknown."""
    event.flags |= vocabulary.OPEN_ENDED
    if event.type < vocabulary.F32:
        bits, at = _integer(text, start, np.int64(32 if event.type == vocabulary.I32 else 64))
        if at != FAILED and byte(text, at) != _POINT:
            _set_integer(event, bits)
            if event.type == vocabulary.ABSENT and -(2**31) <= event.int_value < 0:
                event.flags &= ~vocabulary.HAS_BITS  # they differ between i32 and i64
            return at
        if event.type != vocabulary.ABSENT:
            return FAILED
    at = _float_text(text, start, event)
    event.flags |= vocabulary.FLOAT_FROM_TEXT
    if at == FAILED:
        return FAILED
    has_six_places = byte(text, at - 7) == _POINT
    return at if has_six_places or byte(text, at - 1) > _NINE else FAILED


@compiled(helper=True)
def _reference(text: Text, at: int, event: Any) -> int:
    """`externref:0x…` or `(ref null 18):0x…`. The address means nothing outside its run."""
    event.text_start, end = at, trimmed_end(text, at)
    is_named = starts(text, at, _OPEN_REF)
    while at < end and not starts(text, at, _TYPED_HEX):
        at += 1
    event.type, event.text_end = vocabulary.REF, at
    if not (is_named or starts(text, at - 3, _REF)):
        return FAILED
    at = expect(text, at, _TYPED_HEX)
    return hex_digits(text, at, at + 16)[1]


@compiled(helper=True)
def global_value(text: Text, start: int, event: Any) -> int:
    at = _type_prefix(text, start, event)
    is_typed = event.dialect == vocabulary.NODE_26
    if at == FAILED or (event.type != vocabulary.ABSENT and not is_typed):
        return FAILED
    if is_typed and event.type == vocabulary.ABSENT:
        return _reference(text, at, event)
    if not is_typed and starts(text, at, _HANDLE):
        event.type, event.text_start, event.text_end = vocabulary.REF, at, at
        end = trimmed_end(text, at)
        return end if byte(text, end - 1) == _CLOSE else FAILED
    if event.width == 16 or (not is_typed and starts(text, at, _HEX)):
        at = expect(text, at, _HEX)
        event.bits_high, middle = hex_digits(text, at, at + 16)
        event.bits, end = hex_digits(text, middle, middle + 16)
        event.type, event.width, event.flags = vocabulary.V128, 16, vocabulary.HAS_BITS
        return end if end == at + 32 else FAILED
    return plain_number(text, at, event)
