"""Compiled helpers that start an entry's shape from its own attributes."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.intrinsics import prefetch
from explorer.core.number_scan import read_leb, unsigned, widen
from explorer.dwarf.index.arrays import Tables
from explorer.dwarf.index.string_scan import WORD, read_word
from explorer.dwarf.index.value_scan import read_value
from explorer.dwarf.spec import array_bounds, forms
from explorer.dwarf.types import shape_records as sr

_OP_CONSTU, _OP_PLUS, _OP_PLUS_UCONST = 0x10, 0x22, 0x23
_ATE_COMPLEX, _ATE_SIGNED, _ATE_SIGNED_CHAR, _ATE_UNSIGNED, _ATE_UNSIGNED_CHAR, _ATE_UTF = 3, 5, 6, 7, 8, 16
_ODD = 0x2545F4914F6CDD1D
_LONGEST_NAME = 1 << 14
_NULLPTR, _VOID = (np.array(list(word), np.uint8) for word in (b"nullptr", b"void"))

_dimension_length = compiled(helper=True)(array_bounds.dimension_length)


@compiled(helper=True)
def mix(state: int, value: int) -> int:
    state = (state * 31 + value + 1) * _ODD
    return (state ^ state >> 29 & (1 << 35) - 1) * _ODD


@compiled(helper=True)
def read_slots(tables: Tables, entry: int, slots: np.ndarray) -> int:
    """Fill the slots of the attributes that the entry has, and give a bit for each."""
    abbreviation = tables.abbreviations[unsigned(tables.abbreviation[unsigned(entry)])]
    present = 0
    for spec in range(widen(abbreviation.first_spec), widen(abbreviation.end_spec)):
        number = widen(sr.SLOTS[tables.specs[unsigned(spec)].name])
        if number >= 0:
            slot = slots[number]
            slot.kind, slot.value, slot.raw, _, _ = read_value(tables, entry, spec)
            if number == sr.NAME:
                prefetch(tables.data, slot.value)
            if slot.kind != forms.FLAG or slot.value != 0:
                present |= 1 << number
    return present


@compiled(helper=True)
def has(present: int, slot: int) -> bool:
    return present >> slot & 1 != 0


@compiled(helper=True)
def is_constant(slot: Any) -> bool:
    return forms.CONSTANT <= slot.kind <= forms.SIGNED


@compiled(helper=True)
def amount(slots: np.ndarray, present: int, number: int, scale: int) -> int:
    """An attribute that counts something, times `scale`; unknown if it is absent or not a sane constant."""
    slot = slots[number]
    is_sane = has(present, number) and is_constant(slot) and 0 <= slot.value < sr.MOST_BITS >> 3
    return slot.value * scale if is_sane and slot.value * scale < sr.MOST_BITS else sr.UNKNOWN


@compiled(helper=True)
def reference(slots: np.ndarray, present: int, number: int) -> int:
    return slots[number].value if has(present, number) and slots[number].kind == forms.REFERENCE else -1


@compiled(helper=True)
def name_hash(data: np.ndarray, slots: np.ndarray, present: int) -> int:
    state = 0
    if has(present, sr.NAME) and slots[sr.NAME].kind == forms.STRING:
        start = slots[sr.NAME].value
        for position in range(start, start + _LONGEST_NAME, WORD):
            word, count = read_word(data, position)
            state = mix(state, word) if count else state
            if count < WORD:
                break
    return state


@compiled(helper=True)
def _name_holds(data: np.ndarray, slots: np.ndarray, present: int, word: np.ndarray) -> bool:
    if not has(present, sr.NAME) or slots[sr.NAME].kind != forms.STRING:
        return False
    position, same = slots[sr.NAME].value, 0
    while same < len(word) and data[position] != 0 and position < slots[sr.NAME].value + _LONGEST_NAME:
        same = same + 1 if data[position] == word[same] else 0
        position += 1
    return same == len(word)


@compiled(helper=True)
def unspecified_bits(data: np.ndarray, slots: np.ndarray, present: int, pointer_bits: int) -> int:
    """Return the size of a type that has only a name: C++'s `decltype(nullptr)`, or Zig's `void`."""
    if _name_holds(data, slots, present, _NULLPTR):
        return pointer_bits
    return 0 if _name_holds(data, slots, present, _VOID) else sr.UNKNOWN


@compiled(helper=True)
def stated_stride(slots: np.ndarray, present: int, byte_bits: int) -> int:
    """Return the bits from one element to the next, as an array or one of its dimensions states them."""
    is_in_bits = has(present, sr.BIT_STRIDE)
    return amount(
        slots, present, sr.BIT_STRIDE if is_in_bits else sr.BYTE_STRIDE, 1 if is_in_bits else byte_bits
    )


@compiled(helper=True)
def start_scalar(shape: Any, slots: np.ndarray, present: int, byte_bits: int) -> None:
    """C and C++ encode the same characters differently, so those count as integers."""
    encoding = amount(slots, present, sr.ENCODING, 1)
    if encoding == _ATE_SIGNED_CHAR:
        encoding = _ATE_SIGNED
    elif encoding in (_ATE_UNSIGNED_CHAR, _ATE_UTF):
        encoding = _ATE_UNSIGNED
    # Only some compilers give an enum an encoding, and those name its underlying type too.
    shape.fingerprint = sr.UNKNOWN if has(present, sr.TYPE) else encoding
    if encoding == _ATE_COMPLEX and shape.alignment == 0:
        shape.alignment = min(shape.bit_size // (2 * byte_bits), 16)


@compiled(helper=True)
def _bound(slots: np.ndarray, present: int, number: int) -> array_bounds.Bound:
    return slots[number].kind if has(present, number) else forms.ABSENT, slots[number].value


@compiled(helper=True)
def range_count(slots: np.ndarray, present: int, first: int, address_size: int) -> int:
    """Return the number of values in a range. An open one, as in `char rest[]`, takes no room and has 0."""
    count = _bound(slots, present, sr.COUNT)
    lower, upper = _bound(slots, present, sr.LOWER_BOUND), _bound(slots, present, sr.UPPER_BOUND)
    length = _dimension_length(count, lower, upper, first, address_size)
    return 0 if length == array_bounds.OPEN else sr.UNKNOWN if length < 0 else length


@compiled(helper=True)
def _location_bits(data: np.ndarray, slots: np.ndarray, present: int, byte_bits: int) -> int:
    """The members of a union have no location, and DWARF 2 writes each as an expression."""
    if not has(present, sr.LOCATION):
        return 0
    slot = slots[sr.LOCATION]
    if (slot.kind != forms.BLOCK and slot.kind != forms.EXPRESSION) or slot.raw < 2:
        return amount(slots, present, sr.LOCATION, byte_bits)
    end = slot.value + slot.raw
    offset, after = read_leb(data, slot.value + 1, end, False)
    is_sum = (data[slot.value] == _OP_PLUS_UCONST and after == end) or (
        data[slot.value] == _OP_CONSTU and after == end - 1 and data[after] == _OP_PLUS
    )
    return byte_bits * offset if is_sum and 0 <= offset < sr.MOST_BITS // byte_bits else sr.UNKNOWN


@compiled(helper=True)
def start_member(
    shape: Any, data: np.ndarray, slots: np.ndarray, present: int, big_endian: int, byte_bits: int
) -> None:
    """Set the place and flags of a member or base, as far as its own attributes tell them."""
    storage = shape.bit_size if has(present, sr.BYTE_SIZE) else sr.UNKNOWN
    shape.bit_size = amount(slots, present, sr.BIT_SIZE, 1)
    shape.bit_offset = _location_bits(data, slots, present, byte_bits)
    if has(present, sr.BIT_SIZE):
        shape.flags |= sr.BIT_FIELD
    if has(present, sr.DATA_BIT_OFFSET):
        shape.bit_offset = amount(slots, present, sr.DATA_BIT_OFFSET, 1)
        shape.flags |= 0 if has(present, sr.BIT_SIZE) else sr.PLACED_BY_BIT
    elif has(present, sr.BIT_OFFSET) and shape.bit_offset >= 0:
        # This counts from the top of the storage unit, and may be negative.
        from_top = slots[sr.BIT_OFFSET].value
        if not is_constant(slots[sr.BIT_OFFSET]) or not -sr.MOST_BITS < from_top < sr.MOST_BITS:
            shape.bit_offset = sr.UNKNOWN
        elif big_endian:
            shape.bit_offset += from_top
        else:
            shape.bit_offset += max(storage, 0) - from_top - shape.bit_size
            shape.flags |= sr.AWAITS_STORAGE if storage < 0 else 0
    if has(present, sr.DECLARATION):
        shape.flags |= sr.STATIC
    if has(present, sr.ARTIFICIAL):
        shape.flags |= sr.COMPILER_MADE
    if amount(slots, present, sr.VIRTUALITY, 1) > 0:
        shape.flags |= sr.VIRTUAL
        shape.bit_offset = sr.UNKNOWN
