"""The filter language: pandas spelling, parsed and never evaluated. docs/filters.md describes it."""

from explorer.core.filters.code import pandas_code
from explorer.core.filters.columns import Display
from explorer.core.filters.editing import equals_clause, with_clause
from explorer.core.filters.masks import mask
from explorer.core.filters.parser import parse
from explorer.core.filters.shown import suggestions
from explorer.core.filters.syntax import FilterError

__all__ = [
    "Display",
    "FilterError",
    "equals_clause",
    "mask",
    "pandas_code",
    "parse",
    "suggestions",
    "with_clause",
]
