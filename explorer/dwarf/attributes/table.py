"""Columns of decoded attributes, each in the narrowest type that holds all its values exactly."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.core import progress
from explorer.core.columns import categorical, nullable
from explorer.dwarf.attributes import typed_constants
from explorer.dwarf.attributes.decoder import AttributeDecoder
from explorer.dwarf.attributes.expressions import ExpressionTexts
from explorer.dwarf.attributes.list_text import list_texts
from explorer.dwarf.attributes.lists import is_list
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.index.index import Index
from explorer.dwarf.lines.line_tables import LineTables
from explorer.dwarf.spec import attributes, forms

_NUMBERS = {forms.ADDRESS, forms.CONSTANT, forms.UNSIGNED, forms.SIGNED, forms.OFFSET}


def attribute_column(
    index: Index, decoder: AttributeDecoder, files: LineTables, ids: np.ndarray, code: int, inherit: bool
) -> Any:
    """An attribute that is absent or unknown is missing."""
    column = index.column(ids, code, inherit)
    kinds = _kinds(column.kind)
    if kinds <= {forms.FLAG} and (kinds or code in attributes.FLAG_ATTRIBUTES):
        return pd.arrays.BooleanArray(column.flag, column.kind == forms.UNKNOWN)
    if kinds <= {forms.STRING} and (kinds or code in attributes.STRING_ATTRIBUTES):
        return column.strings()
    if kinds == {forms.REFERENCE}:
        return nullable(column.value, column.kind != forms.REFERENCE)
    if kinds <= _NUMBERS and code in attributes.FILE_ATTRIBUTES:
        codes, paths = files.names(column)
        return pd.array(paths, "str").take(codes, allow_fill=True)
    if kinds <= _NUMBERS and code in attributes.ENUMERATIONS:
        codes, values = pd.factorize(nullable(column.unsigned, ~column.is_constant), sort=True)
        return categorical(codes, [attributes.enumeration_name(code, int(value)) for value in values])
    return _numbers_and_texts(index, decoder, ids, code, column)


def _numbers_and_texts(
    index: Index, decoder: AttributeDecoder, ids: np.ndarray, code: int, column: Column
) -> Any:
    """Numbers stay numbers. Anything else is given as its text, so that no id passes for a number."""
    kind, value = typed_constants.interpret(index, ids, code, column)
    lists = is_list(index, column) & (code in attributes.LIST_ATTRIBUTES)
    is_number = np.isin(kind, list(_NUMBERS)) & ~lists
    if code in typed_constants.TYPED:
        is_number &= typed_constants.scalar_types(index, ids).encoding != typed_constants.ATE_FLOAT
    is_other = ~is_number & (kind > forms.UNKNOWN)
    is_negative = is_number & (kind == forms.SIGNED) & (value < 0)
    if not is_other.any():
        is_wide = (kind == forms.ADDRESS) | (is_number & ~is_negative & (value < 0))
        if not is_wide.any() and code not in attributes.ADDRESS_ATTRIBUTES:
            return nullable(value, ~is_number)
        if not is_negative.any():
            return nullable(value.view(np.uint64), ~is_number)
    cells: np.ndarray = np.full(len(ids), None, object)
    cells[is_number], cells[is_negative] = value[is_number].view(np.uint64), value[is_negative]
    expressions = column.is_block if code in attributes.EXPRESSION_ATTRIBUTES else kind == forms.EXPRESSION
    cells[lists] = np.array(
        list_texts(index, column.take(lists), code in attributes.LOCATION_ATTRIBUTES), object
    )
    cells[expressions] = np.array(_expression_texts(index, column.take(expressions)), object)
    rest = np.flatnonzero(is_other & ~lists & ~expressions).tolist()
    for row in progress.track(rest, f"Decoding {attributes.attribute_name(code)}", len(rest)):
        decoded = decoder.decode(int(ids[row]), code, column.row(row))
        is_number[row] = decoded.kind == "constant"
        cells[row] = decoded.value if decoded.kind in ("constant", "unknown") else decoded.text
    return pd.Series(cells, ids, object) if is_number.any() else pd.array(cells, "str")


def _expression_texts(index: Index, column: Column) -> list[str]:
    places = (index.unit[column.holder], column.value, column.raw)
    texts = map(ExpressionTexts(index).text, *(part.tolist() for part in places))
    return list(progress.track(texts, "Reading expressions", len(column.kind)))


def _kinds(kind: np.ndarray) -> set[int]:
    return set(pd.unique(kind).tolist()) - {forms.ABSENT, forms.UNKNOWN}
