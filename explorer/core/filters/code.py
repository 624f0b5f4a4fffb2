"""The pandas line that does what a filter does."""

import math

import pandas as pd

from explorer.core.filters.columns import Filterable
from explorer.core.filters.syntax import (
    AllOf,
    Among,
    AnyOf,
    Column,
    ColumnTest,
    Compare,
    Literal,
    Matches,
    Missing,
    Not,
    Term,
    holds_lists,
)


def pandas_code(term: Term, frame: Filterable, name: str) -> str:
    """An expression for the rows of `frame` that pass, where the user's code calls the frame `name`."""
    return name if term == AllOf(()) else f"{name}.loc[lambda t: {_condition(term, frame)}]"


def _condition(term: Term, frame: Filterable) -> str:
    match term:
        case AllOf(()) | AnyOf(()):
            return f"t.assign(passes={isinstance(term, AllOf)}).passes"
        case AllOf(terms) | AnyOf(terms):
            sign = " & " if isinstance(term, AllOf) else " | "
            return "(" + sign.join(_condition(part, frame) for part in terms) + ")"
        case Not(inner):
            return f"~{_condition(inner, frame)}"
    return _test(term, frame)


def _test(term: ColumnTest, frame: Filterable) -> str:
    column = f"t[{term.column!r}]"
    match term:
        case Missing():
            return f"{column}.isna()"
        case Among(_, values):
            return f"{_values(term.column, frame)}.isin([{', '.join(map(_literal, values))}])"
        case Matches(name, pattern, case):
            text = f"{column}.astype('str')" if frame[name].dtype == object else column
            return f"{text}.str.contains({pattern!r}, {'' if case else 'case=False, '}na=False)"
    return _comparison(term, frame)


def _values(name: str, frame: Filterable) -> str:
    return f"t[{name!r}]" + ".astype('str')" * holds_lists(frame[name])


def _comparison(term: Compare, frame: Filterable) -> str:
    names = [term.column, *([term.other.name] if isinstance(term.other, Column) else [])]
    sides = []
    for name in names:
        dtype = frame[name].dtype
        # pandas orders categories by their codes, or refuses to.
        plain = isinstance(dtype, pd.CategoricalDtype) and (
            len(names) > 1 or term.operator not in ("==", "!=")
        )
        sides.append(_values(name, frame) + (f".astype({str(dtype.categories.dtype)!r})" if plain else ""))
    if not isinstance(term.other, Column):
        sides.append(_literal(term.other))
    # Without the guard a missing value would pass !=, or stay missing under ~.
    guards = [f"t[{name!r}].notna()" for name in names if frame[name].hasnans]
    test = f"({sides[0]} {term.operator} {sides[1]})"
    return f"({' & '.join([test, *guards])})" if guards else test


def _literal(value: Literal) -> str:
    return f"float('{value}')" if isinstance(value, float) and not math.isfinite(value) else repr(value)
