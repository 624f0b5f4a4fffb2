"""A column on screen, and one row as exact values."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from explorer.core.filters import Display
from explorer.widgets.parts.calls import Call
from explorer.widgets.parts.content import Content, hex_text, plain


class Record(dict[str, Any]):
    """One row as exact Python values, None where missing. `id` is its label in the frame's index."""

    id: Any

    def series(self) -> pd.Series:
        return pd.Series(self, dtype=object, name=self.id)


def records_of(frame: pd.DataFrame) -> list[Record]:
    # Column by column: a row taken across int64 and uint64 columns is rounded to floats.
    columns = [_values(column) for _, column in frame.items()]
    records = []
    for label, *values in zip(frame.index.tolist(), *columns, strict=True):
        records.append(Record(zip(frame.columns, values, strict=True)))
        records[-1].id = label
    return records


def _values(column: pd.Series) -> list[Any]:
    if pd.api.types.is_float_dtype(column.dtype):
        return list(column.tolist())
    return [None if missing else value for value, missing in zip(column.tolist(), column.isna(), strict=True)]


@dataclass(frozen=True)
class Column:
    """A column of the table's frame. A cell's words depend on its value alone, so a filter can find them."""

    name: str
    format: Callable[[Any], Content] | None = None
    """Shows a value that is not missing."""
    dress: Callable[[Record, Content], Content] | None = None
    """Given the row and what `format` made, adds a link, style, tooltip or sign, but no words."""
    derive: Call | None = None
    """For a column that the frame lacks: a public function from any of the frame's rows to their values."""
    is_label: bool = False
    """Makes a column of the frame's index."""
    is_number: bool = False
    """For a column with no `format`: it holds numbers, even as objects, so a search for a word skips it."""
    title: str = ""
    """A tooltip for the header."""
    right: bool | None = None
    """Aligned right; by default, numbers are."""
    least: int | None = None
    """In characters, how far a narrow page may squeeze the column, if less than it would the others."""
    keeps_end: bool = False
    """A squeezed cell then loses its start, as suits a path or a qualified name."""

    @property
    def hexadecimal(self) -> bool:
        return self.format is hex_text

    def display(self) -> Display:
        text = self.text if self.format and not self.hexadecimal else None
        return Display(text, self.hexadecimal, self.is_number)

    def text(self, value: Any) -> str:
        return plain(self._content(value))

    def cell(self, record: Record) -> Content:
        content = self._content(record[self.name])
        return self.dress(record, content) if self.dress else content

    def _content(self, value: Any) -> Content:
        # An object column has None for a gap, so a NaN in it is a value.
        if value is None or value is pd.NA or (value != value and not self.format):
            return ""
        return self.format(value) if self.format else str(value)
