"""The one virtual list behind every table and tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from explorer.core.filters.syntax import holds_numbers
from explorer.widgets.parts.content import Content, hex_text
from explorer.widgets.parts.part import State
from explorer.widgets.parts.window import Window

_LONGEST_CELL = 300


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
    name: str
    """The frame's column, which sorts and filters. With `render`, it need not exist."""
    format: Callable[[Any], Content] | None = None
    """Shows a value that is not missing."""
    render: Callable[[Record], Content] | None = None
    """Shows the cell from the whole row, in place of `format`."""
    title: str = ""
    """A tooltip for the header."""
    right: bool | None = None
    """Aligned right; by default, numbers are."""
    least: int | None = None
    """In characters, how far a narrow page may squeeze the column, if less than it would the others."""

    @property
    def hexadecimal(self) -> bool:
        return self.format is hex_text

    def cell(self, record: Record) -> Content:
        if self.render:
            return self.render(record)
        value = record[self.name]
        if value is None or value != value:
            return ""
        return self.format(value) if self.format else str(value)


class Rows(Window):
    """Subclasses say which rows there are. `mark` gives a row's style: muted, warning, error or start."""

    kind = "rows"

    def __init__(
        self,
        label: str,
        columns: Sequence[Column],
        height: int,
        empty: str,
        on_select: Callable[[Record], object] | None,
        mark: Callable[[Record], str] | None,
    ) -> None:
        super().__init__(label, height, empty)
        self.columns = columns
        self.selected: Record | None = None
        self.position: int | None = None
        self.contents = 0
        """Goes up when the rows are replaced, so that the browser fits the columns anew."""
        self._picked = on_select
        self._mark = mark

    @property
    def selection(self) -> pd.Series | None:
        return None if self.selected is None else self.selected.series()

    def page(self, start: int, stop: int) -> pd.DataFrame:
        raise NotImplementedError

    def pick(self, position: int, notify: bool = True) -> None:
        self.position = position
        self.selected = records_of(self.page(position, position + 1))[0]
        if notify and self._picked:
            self._picked(self.selected)

    def on_select(self, position: int, top: int) -> None:
        self.top = top
        if 0 <= position < self.count():
            self.pick(position)

    def lines(self, start: int, stop: int) -> list[State]:
        lines = []
        for record in records_of(self.page(start, stop)):
            line: State = {
                "cells": [self.encode(column.cell(record), _LONGEST_CELL) for column in self.columns]
            }
            if self._mark and (mark := self._mark(record)):
                line["mark"] = mark
            lines.append(line)
        return lines

    def header(self, column: Column, sample: pd.DataFrame) -> State:
        numeric = column.name in sample.columns and holds_numbers(sample[column.name])
        return {
            "name": column.name,
            "title": column.title,
            "right": numeric if column.right is None else column.right,
            "least": column.least,
        }

    def state(self) -> State:
        sample = self.page(0, min(1, self.count()))
        headers = [self.header(column, sample) for column in self.columns]
        return super().state() | {"columns": headers, "selected": self.position, "contents": self.contents}
