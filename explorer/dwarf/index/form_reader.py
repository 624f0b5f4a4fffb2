"""Compiled readers of numbers and forms. A read that runs past `end` returns a position past `end`."""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.intrinsics import load_word
from explorer.core.number_scan import read_leb, unsigned, widen
from explorer.dwarf.spec import forms


@compiled(helper=True)
def read_fixed(data: np.ndarray, position: int, end: int, width: int, big_endian: int) -> tuple[int, int]:
    if position + width > end:
        return 0, end + 1
    if not big_endian and width < 8 and 0 <= position <= len(data) - 8:
        return load_word(data, position) & (1 << 8 * width) - 1, position + width
    value = 0
    for step in range(width):
        value = value << 8 | widen(data[position + (step if big_endian else width - 1 - step)])
    return value, position + width


@compiled(helper=True)
def width_in(unit: Any, storage: int) -> int:
    """The width of a value in `unit`; negative when it differs from value to value."""
    if storage == forms.ADDRESS_SIZED or (storage == forms.REFERENCE_SIZED and unit.version == 2):
        return unit.address_size
    if storage == forms.OFFSET_SIZED or storage == forms.REFERENCE_SIZED:
        return unit.offset_size
    return storage


@compiled(helper=True)
def read_form(data: np.ndarray, unit: Any, form: int, position: int) -> tuple[int, int, int]:
    """The form (0 if undefined), the stored number or the length of a block or string, and the end."""
    end = unit.end
    while form == forms.INDIRECT:
        form, position = read_leb(data, position, end, False)
        if not 0 <= form < forms.FORM_COUNT or form == forms.IMPLICIT_CONST:
            form = 0
    storage = width_in(unit, widen(forms.STORAGE[form]))
    if storage == forms.TERMINATED:
        start = position
        while position < end and data[unsigned(position)]:
            position += 1
        return form, position - start, position + 1
    if storage == forms.UNDEFINED:
        return 0, 0, end + 1
    if storage > 8:
        return form, storage, position + storage
    is_counted = forms.COUNTED_ULEB <= storage <= forms.COUNTED_1
    if is_counted and storage != forms.COUNTED_ULEB:
        storage = 1 << (forms.COUNTED_1 - storage)
    if storage >= 0:
        number, position = read_fixed(data, position, end, storage, unit.big_endian)
    else:
        number, position = read_leb(data, position, end, storage == forms.SLEB)
    if is_counted:
        position = position + number if 0 <= number <= end - position else end + 1
    return form, number, position + 4 if storage == forms.ULEB_THEN_4 else position


@compiled(helper=True)
def seek(
    data: np.ndarray, unit: Any, specs: np.ndarray, abbreviation: Any, wanted: int, position: int
) -> int:
    """Where the value of spec `wanted` stands in the entry whose values start at `position`.

    Gives -1 if an undefined form is in the way.
    """
    variable = widen(abbreviation.first_variable)
    while variable < wanted:
        spec = specs[unsigned(variable)]
        form, _, position = read_form(data, unit, widen(spec.form), position + spec.gap)
        if form == 0:
            return -1
        variable = widen(spec.next_variable)
    return position + specs[unsigned(wanted)].gap


@compiled(helper=True)
def lower_bound(keys: np.ndarray, first: int, count: int, key: int) -> int:
    """The first of `count` sorted rows from `first` whose key is not below `key`."""
    while count > 1:
        half = count >> 1
        # Arithmetic in place of a branch, which would be mispredicted half of the time.
        first += half * (keys[unsigned(first + half - 1)] < key)
        count -= half
    return first + 1 if count == 1 and keys[first] < key else first
