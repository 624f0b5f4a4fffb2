"""Which rows pass a filter. A missing value fails every test but `isna`, and so passes its negation."""

import operator
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.core.filters.columns import Filterable
from explorer.core.filters.syntax import (
    AllOf,
    Among,
    AnyOf,
    Column,
    Compare,
    Matches,
    Missing,
    Not,
    Term,
    holds_lists,
)
from explorer.core.threads import map_in_threads

_OPERATORS: dict[str, Any] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# Up to this many, comparing codes one by one beats a look-up table.
_FEW_CATEGORIES = 4
_TEXTS_AT_ONCE = 1 << 18
# What pandas calls a column of objects that are all numbers, which it can compare without our help.
_NUMBERS = ("integer", "floating", "mixed-integer-float")


def mask(term: Term, frame: Filterable) -> np.ndarray:
    match term:
        case AllOf(terms) | AnyOf(terms):
            every = isinstance(term, AllOf)
            if not terms:
                return np.full(len(frame), every)
            return reduce(operator.and_ if every else operator.or_, (mask(part, frame) for part in terms))
        case Not(inner):
            return ~mask(inner, frame)
        case Missing(name):
            return frame[name].isna().to_numpy()
        case Compare(name, sign, Column(other)):
            left, right = _decoded(frame[name]), _decoded(frame[other])
            return _passes(_OPERATORS[sign](left, right) & left.notna() & right.notna())
    column = frame[term.column]
    if holds_lists(column):
        column = column.astype("str")
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return _test(term, column)
    passing = _test(term, pd.Series(column.cat.categories))
    codes = column.array.codes
    if np.count_nonzero(passing) > _FEW_CATEGORIES:
        return np.append(passing, False)[codes]
    if not passing.any():
        return np.zeros(len(codes), dtype=bool)
    return reduce(operator.or_, (codes == code for code in np.flatnonzero(passing).tolist()))


def _decoded(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        return column.astype("str")
    if isinstance(column.dtype, pd.CategoricalDtype):
        return pd.Series(
            pd.array(column.cat.categories).take(column.array.codes, allow_fill=True), column.index
        )
    return column


def _passes(result: pd.Series) -> np.ndarray:
    return result.to_numpy(dtype=bool, na_value=False)


def _test(term: Compare | Among | Matches, column: pd.Series) -> np.ndarray:
    match term:
        case Matches(_, pattern, case):
            return _matching(pa.array(column.astype("str")), pattern, case)
        case Among(_, values):
            return _passes(column.isin(_comparable(values, column)))
    compare, value = _OPERATORS[term.operator], term.other
    if column.dtype == object and (
        isinstance(value, str) or pd.api.types.infer_dtype(column) not in _NUMBERS
    ):
        kind = str if isinstance(value, str) else int | float
        return np.array([isinstance(item, kind) and compare(item, value) for item in column], dtype=bool)
    if isinstance(column.array, pd.arrays.IntegerArray):
        # pandas' public ways to the plain numbers all copy them, which costs more than comparing.
        return compare(column.array._data, value) & ~column.array.isna()
    if pd.api.types.is_bool_dtype(column.dtype) and not isinstance(value, bool):
        column = column.astype("Int8")
    result = compare(column, value)
    return _passes(result & column.notna() if term.operator == "!=" else result)


def _matching(texts: pa.Array | pa.ChunkedArray, pattern: str, case: bool) -> np.ndarray:
    """Arrow's regular expressions take linear time, so no pattern can hang the kernel."""

    def match(start: int) -> np.ndarray:
        found = pc.match_substring_regex(texts[start : start + _TEXTS_AT_ONCE], pattern, ignore_case=not case)
        return np.asarray(found.fill_null(False))

    return np.concatenate(map_in_threads(match, range(0, max(len(texts), 1), _TEXTS_AT_ONCE), "Filtering"))


def _comparable(values: tuple[Any, ...], column: pd.Series) -> Any:
    """Integers in the column's own type: a mixed list would be rounded through floats."""
    if not pd.api.types.is_integer_dtype(column.dtype):
        return list(values)
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    bounds = np.iinfo(dtype)
    return np.array([v for v in values if isinstance(v, int) and bounds.min <= v <= bounds.max], dtype=dtype)
