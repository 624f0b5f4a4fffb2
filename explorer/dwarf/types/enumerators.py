"""The enumerators of enums, and the numbers that they and the variants of Rust enums stand for."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from explorer.core.columns import optional_integers
from explorer.dwarf.attributes import typed_constants
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code

ENUM = tag_code("enumeration_type")

_ENUMERATOR = tag_code("enumerator")


def enumerators_of(index: Index, enums: EntryIds) -> tuple[np.ndarray, EntryIds]:
    """Return the enumerators of some enums as declared: each one's row among `enums`, and its id."""
    rows, children = index.children_of(enums)
    is_enumerator = index.tag[children] == _ENUMERATOR
    return rows[is_enumerator], children[is_enumerator]


def exact_numbers(index: Index, ids: EntryIds, attribute: str = "const_value") -> np.ndarray:
    """Return a constant of each entry as a Python integer of any size, or None where it has none."""
    column = index.column(ids, attribute)
    kinds, values = typed_constants.interpret(index, ids, attribute_code(attribute), column)
    numbers = values.astype(object)
    numbers[~column.is_constant] = None
    numbers[column.is_constant & (kinds != forms.SIGNED) & (values < 0)] += 1 << 64
    wide = np.flatnonzero(column.is_block)
    for row, is_signed in zip(wide, typed_constants.scalar_types(index, ids[wide]).is_signed, strict=True):
        order = index.binary_of(index.unit[ids[row]]).order
        numbers[row] = int.from_bytes(column.block(int(row)), order, signed=bool(is_signed))
    return numbers


def number_column(numbers: Iterable[Any]) -> pd.api.extensions.ExtensionArray:
    """Return integers as an exact column with gaps. It holds Python integers if 64 bits are too few."""
    listed = [None if pd.isna(number) else int(number) for number in numbers]
    present = [number for number in listed if number is not None]
    low, high = min(present, default=0), max(present, default=0)
    for dtype in ("Int64", "UInt64"):
        if np.iinfo(dtype.lower()).min <= low and high <= np.iinfo(dtype.lower()).max:
            return optional_integers(listed, dtype)
    return pd.array(listed, object)
