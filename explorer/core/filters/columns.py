"""What a filter knows about a table: its columns, and how the visible ones read on screen."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import pandas as pd

from explorer.core.filters.syntax import holds_lists


class Filterable(Protocol):
    """A DataFrame, or a table that works out a column only when it is asked for."""

    @property
    def columns(self) -> Collection[str]: ...

    def __getitem__(self, name: str, /) -> pd.Series: ...

    def __len__(self) -> int: ...


@dataclass
class Display:
    """How one column of one table reads on screen. With no `format`, its values show as they are."""

    format: Callable[[Any], str] | None = None
    hexadecimal: bool = False
    is_number: bool = False
    """The values are numbers whatever their dtype, so a search for a word need not work them out."""
    _texts: dict[Any, str] | None = field(default=None, init=False)

    def texts(self, column: pd.Series) -> dict[Any, str]:
        """Return the text on screen for each distinct value of the column."""
        if self._texts is None and holds_lists(column):
            lists = {str(value): value for value in column.dropna()}
            self._texts = {spelt: (self.format or str)(value) for spelt, value in lists.items()}
        if self._texts is None:
            values = pd.Series(column.unique(), dtype=column.dtype).dropna().tolist()
            self._texts = dict(zip(values, map(self.format or str, values), strict=True))
        return self._texts


Displays = Mapping[str, Display]
"""The columns that are on screen."""
