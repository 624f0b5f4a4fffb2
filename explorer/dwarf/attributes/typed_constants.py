"""Gives constants the meaning that their form alone does not: a sign, or an end address."""

from typing import NamedTuple

import numpy as np

from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.index.index import Index, as_ids
from explorer.dwarf.names.aliases import look_through
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import attribute_code, attribute_codes
from explorer.dwarf.spec.tags import tag_code

HIGH_PC = attribute_code("high_pc")
TYPED = attribute_codes("const_value discr_value")
# Counts and places, where a 64-bit constant with its top bit set can only be meant as negative.
SMALL = attribute_codes("bit_offset lower_bound upper_bound count byte_stride bit_stride")

ATE_FLOAT = 0x04
_DISCRIMINANT = attribute_code("discr_value")
_SIGNED_ENCODINGS = (0x05, 0x06, 0x0D)
_INTEGER_ENCODINGS = (*_SIGNED_ENCODINGS, 0x02, 0x07, 0x08, 0x0E, 0x10)
_ENUMERATOR, _VARIANT = tag_code("enumerator"), tag_code("variant")
_STOPS = [
    tag_code(f"{name}_type") for name in ("pointer", "reference", "array", "ptr_to_member", "set", "file")
]


class Scalars(NamedTuple):
    """The encoding and the width in bytes of some entries' base types; 0 where there is none."""

    encoding: np.ndarray
    width: np.ndarray

    @property
    def is_signed(self) -> np.ndarray:
        return np.isin(self.encoding, _SIGNED_ENCODINGS)

    @property
    def is_integer(self) -> np.ndarray:
        return np.isin(self.encoding, _INTEGER_ENCODINGS)


def scalar_types(index: Index, ids: np.ndarray) -> Scalars:
    """Follow each entry's type through typedefs, qualifiers and enums."""
    current = as_ids(ids).copy()
    tags = index.tag[current]
    inner = (tags == _ENUMERATOR) | (tags == _VARIANT)
    current[inner] = index.parent[current[inner]]
    if len(variants := np.flatnonzero(tags == _VARIANT)):
        discriminants = index.column(current[variants], "discr").reference
        current[variants] = np.where(discriminants >= 0, discriminants, current[variants])
    current, rows = np.unique(current, return_inverse=True)

    def lacks_encoding(entries: EntryIds) -> np.ndarray:
        is_encoded = index.column(entries, "encoding", inherit=True).is_constant
        return ~is_encoded & ~np.isin(index.tag[entries], _STOPS)

    bases = look_through(index, current, lacks_encoding)
    encoding = index.column(bases, "encoding", inherit=True).constant(0)
    width = index.column(np.where(encoding != 0, bases, -1), "byte_size", inherit=True).constant(0)
    return Scalars(encoding[rows], width[rows])


def interpret(index: Index, ids: np.ndarray, code: int, column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The kinds and values of a column, with constants made `SIGNED` or `ADDRESS` where they are."""
    kind, value = column.kind.copy(), column.value.copy()
    rows = np.flatnonzero(column.is_constant)
    if code == HIGH_PC:
        low = index.column(ids[rows], "low_pc")
        kind[rows] = np.where(low.kind == forms.ADDRESS, forms.ADDRESS, forms.UNKNOWN)
        value[rows] += low.value
    elif code in SMALL:
        kind[rows] = forms.SIGNED
    elif code in TYPED:
        # The type's width decides, not the form's: 200 in one byte is 200 for an int.
        scalars = scalar_types(index, ids[rows])
        known = scalars.is_integer & (scalars.width > 0) & (scalars.width <= 8)
        rows, is_signed, spare = rows[known], scalars.is_signed[known], 64 - 8 * scalars.width[known]
        if code == _DISCRIMINANT:
            # LLVM stores a signed discriminant in the fewest bytes that keep its sign: -1 is 0xff.
            stored = forms.STORAGE[column.form[rows]].astype(np.int64)
            spare = np.where(is_signed & (stored > 0), np.maximum(spare, 64 - 8 * stored), spare)
        raised = value[rows] << spare
        unsigned = (raised.view(np.uint64) >> spare.astype(np.uint64)).view(np.int64)
        value[rows] = np.where(is_signed, raised >> spare, unsigned)
        kind[rows] = np.where(is_signed, forms.SIGNED, forms.UNSIGNED)
    return kind, value


def exact(kind: int, value: int) -> int:
    """A column's value as the number that it stands for."""
    return value if kind == forms.SIGNED else value & (1 << 64) - 1
