"""The one virtual list behind every table and tree."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from explorer.core.filters.syntax import holds_numbers
from explorer.widgets.parts.answer import Answer, Arrangement
from explorer.widgets.parts.column import Column, Record, records_of
from explorer.widgets.parts.part import State
from explorer.widgets.parts.window import Window

_LONGEST_CELL = 300


@dataclass(frozen=True)
class Listener:
    """What the rows tell their table, and ask it."""

    pick: Callable[[Record], object]
    sort: Callable[[Column], object]
    narrow: Callable[[Column, Any], object] | None
    mark: Callable[[Record], str] | None


class Rows(Window):
    """Subclasses say which rows of the `arrangement` are listed."""

    kind = "rows"

    def __init__(self, label: str, height: int, listener: Listener) -> None:
        super().__init__(label, height, "")
        self.arrangement = Arrangement(Answer(None, None))
        self.position: int | None = None
        self.contents = 0
        """Goes up when the rows are replaced, so that the browser fits the columns anew."""
        self._listener = listener

    @property
    def columns(self) -> list[Column]:
        return self.arrangement.answer.shown

    def page(self, start: int, stop: int) -> pd.DataFrame:
        raise NotImplementedError

    def locate(self, label: Any) -> int | None:
        """Return the position of the row with this index label, if it can be listed."""
        raise NotImplementedError

    def record(self, position: int) -> Record:
        return records_of(self.page(position, position + 1))[0]

    def pick(self, position: int) -> None:
        """Choose a row, as the user does."""
        self.position = position
        self._listener.pick(self.record(position))

    def on_select(self, position: int, top: int) -> None:
        self.top = top
        if 0 <= position < self.count():
            self.pick(position)

    def on_sort(self, number: int) -> None:
        if number < len(self.columns):
            self._listener.sort(self.columns[number])

    def on_narrow(self, position: int, number: int) -> None:
        if self._listener.narrow and position < self.count() and number < len(self.columns):
            column, record = self.columns[number], self.record(position)
            self.pick(position)
            self._listener.narrow(column, record[column.name])

    def lines(self, start: int, stop: int) -> list[State]:
        lines = []
        for record in records_of(self.page(start, stop)):
            line: State = {
                "cells": [self.encode(column.cell(record), _LONGEST_CELL) for column in self.columns]
            }
            if self._listener.mark and (mark := self._listener.mark(record)):
                line["mark"] = mark
            lines.append(line)
        return lines

    def _header(self, column: Column, values: pd.Series) -> State:
        header = {
            "name": column.name,
            "title": column.title,
            "right": holds_numbers(values) if column.right is None else column.right,
            "least": column.least,
            "keepsEnd": column.keeps_end,
            "narrows": bool(self._listener.narrow) and values.dtype.kind != "f" and values.dtype != object,
        }
        sorting = self.arrangement.sorting
        if sorting and sorting[0] == column.name:
            header["sort"] = "ascending" if sorting[1] else "descending"
        return header

    def state(self) -> State:
        sample = self.page(0, min(1, self.count()))
        headers = [self._header(column, sample[column.name]) for column in self.columns]
        return super().state() | {"columns": headers, "selected": self.position, "contents": self.contents}
