"""What a parsed filter is made of."""

from dataclasses import dataclass

import pandas as pd

from explorer.core.errors import ExplorerError

Literal = int | float | str


class FilterError(ExplorerError):
    """A mistake in a filter, at character `position` of `text`."""

    def __init__(self, cause: str, text: str, position: int) -> None:
        start = max(position - 40, 0)
        excerpt = text[start : position + 30].replace("\n", " ")
        super().__init__(f"{cause}\n{excerpt}\n{' ' * (position - start)}^")
        self.position = position


@dataclass(frozen=True)
class Column:
    name: str


@dataclass(frozen=True)
class Compare:
    column: str
    operator: str
    other: Literal | Column


@dataclass(frozen=True)
class Among:
    column: str
    values: tuple[Literal, ...]


@dataclass(frozen=True)
class Missing:
    column: str


@dataclass(frozen=True)
class Matches:
    """The column's text has a match for the regular expression."""

    column: str
    pattern: str
    case: bool = True


@dataclass(frozen=True)
class Not:
    term: "Term"


@dataclass(frozen=True)
class AllOf:
    terms: tuple["Term", ...]


@dataclass(frozen=True)
class AnyOf:
    terms: tuple["Term", ...]


ColumnTest = Compare | Among | Missing | Matches
Term = ColumnTest | Not | AllOf | AnyOf


def holds_numbers(column: pd.Series) -> bool:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    return bool(pd.api.types.is_numeric_dtype(dtype))


def holds_lists(column: pd.Series) -> bool:
    """Lists cannot be looked up by value, so a filter takes each as the text that `str` makes of it."""
    return column.dtype == object and isinstance(next((v for v in column if v is not None), None), list)
