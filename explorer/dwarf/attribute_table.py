"""Columns of decoded attributes, each in the narrowest type that holds all its values exactly."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.core import progress
from explorer.core.columns import categorical, nullable
from explorer.dwarf import constants, forms, numeric
from explorer.dwarf.attributes import AttributeDecoder
from explorer.dwarf.column import Column
from explorer.dwarf.index import Index
from explorer.dwarf.line_tables import LineTables
from explorer.dwarf.lists import is_list
from explorer.dwarf.type_names import UNKNOWN, VOID, TypeNames

_NUMBERS = {forms.ADDRESS, forms.CONSTANT, forms.UNSIGNED, forms.SIGNED, forms.OFFSET}


def attribute_column(
    index: Index, decoder: AttributeDecoder, files: LineTables, ids: np.ndarray, code: int, inherit: bool
) -> Any:
    """An attribute that is absent or unknown is missing."""
    column = index.column(ids, code, inherit)
    kinds = _kinds(column.kind)
    if kinds <= {forms.FLAG} and (kinds or code in constants.FLAG_ATTRIBUTES):
        return pd.arrays.BooleanArray(column.flag, column.kind == forms.UNKNOWN)
    if kinds <= {forms.STRING} and (kinds or code in constants.STRING_ATTRIBUTES):
        return column.strings()
    if kinds == {forms.REFERENCE}:
        return nullable(column.value, column.kind != forms.REFERENCE)
    if kinds <= _NUMBERS and code in constants.FILE_ATTRIBUTES:
        codes, paths = files.names(column)
        return pd.array(paths, "str").take(codes, allow_fill=True)
    if kinds <= _NUMBERS and code in constants.ENUMERATIONS:
        codes, values = pd.factorize(nullable(column.unsigned, ~column.is_constant), sort=True)
        return categorical(codes, [constants.enumeration_name(code, int(value)) for value in values])
    if kinds <= _NUMBERS and not (code in constants.LIST_ATTRIBUTES and is_list(index, column).any()):
        kind, value = numeric.interpret(index, ids, code, column)
        missing, is_signed = kind <= forms.UNKNOWN, kind == forms.SIGNED
        is_huge = (value < 0) & ~is_signed & ~missing
        if not (is_huge | (kind == forms.ADDRESS)).any() and code not in constants.ADDRESS_ATTRIBUTES:
            return nullable(value, missing)
        if not (value[is_signed] < 0).any():
            return nullable(value.view(np.uint64), missing)
    return _one_by_one(decoder, ids, code, column)


def _kinds(kind: np.ndarray) -> set[int]:
    return set(pd.unique(kind).tolist()) - {forms.ABSENT, forms.UNKNOWN}


def _one_by_one(decoder: AttributeDecoder, ids: np.ndarray, code: int, column: Column) -> Any:
    """Numbers stay numbers. Anything else is given as its text, so that no id passes for a number."""
    cells: np.ndarray = np.full(len(ids), None, object)
    rows = np.flatnonzero(column.kind > forms.UNKNOWN).tolist()
    for row in progress.track(rows, f"Decoding {constants.attribute_name(code)}", len(rows)):
        kind, value, text, _ = decoder.decode(int(ids[row]), code, column.row(row))
        if kind != "unknown":
            cells[row] = value if isinstance(value, int) and kind != "reference" else text
    has_numbers = any(isinstance(cell, int) for cell in cells[rows])
    return pd.Series(cells, ids, object) if has_numbers else pd.array(cells, "str")


def type_name_column(index: Index, types: TypeNames, ids: np.ndarray) -> Any:
    column = index.column(ids, "type", inherit=True)
    codes, targets = pd.factorize(
        np.where(column.present & (column.reference < 0), UNKNOWN, column.reference)
    )
    listed = progress.track(targets.tolist(), "Naming types", len(targets))
    names = [None if target in (VOID, UNKNOWN) else types.type_name(target) for target in listed]
    return pd.array(names, "str").take(codes)
