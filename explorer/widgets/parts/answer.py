"""What a table shows, apart from how it is drawn: the frame, and the code that makes the same frame."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.core import filters
from explorer.widgets.parts.calls import Call, Script, run
from explorer.widgets.parts.column import Column

Sorting = tuple[str, bool]
"""A column, and whether it ascends."""


class Answer:
    """The result of a call, with the columns that the screen adds to it.

    An added column is worked out for the rows in view, and for all rows only when those are needed.
    A `sample` of the rows puts off the call itself until then too.
    """

    def __init__(
        self, call: Call | None, columns: Sequence[Column] | None, sample: pd.DataFrame | None = None
    ) -> None:
        self.call = call
        own = list((self.result if sample is None else sample).columns)
        wanted = [Column(name) for name in own] if columns is None else columns
        self.shown = [c for c in wanted if c.name in own or (own and (c.derive is not None or c.is_label))]
        self._added = {column.name: column for column in self.shown if column.name not in own}
        self.columns = [*own, *self._added]
        self.displays = {column.name: column.display() for column in self.shown}
        self._whole_columns: dict[str, pd.Series] = {}

    @cached_property
    def result(self) -> pd.DataFrame:
        return pd.DataFrame() if self.call is None else run(self.call)

    def __len__(self) -> int:
        return len(self.result)

    def __getitem__(self, name: str) -> pd.Series:
        if name not in self._added:
            return self.result[name]
        if name not in self._whole_columns:
            self._whole_columns[name] = self._added_column(self._added[name], self.result)
        return self._whole_columns[name]

    def completed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return some rows of the result with the added columns."""
        return rows.assign(**{name: self._added_column(column, rows) for name, column in self._added.items()})

    def whole(self) -> pd.DataFrame:
        frame = self.result.assign(**{name: self[name] for name in self._added})
        return frame.rename_axis(None) if self._hides_index_name else frame

    def spell(self, script: Script) -> str:
        """Return the expression for `whole`."""
        assert self.call is not None
        expression = script.spell(self.call)
        added = (
            f"{name}={'lambda t: t.index' if column.derive is None else script.spell(column.derive)}"
            for name, column in self._added.items()
        )
        assigned = f".assign({', '.join(added)})" if self._added else ""
        return expression + assigned + ".rename_axis(None)" * self._hides_index_name

    @property
    def _hides_index_name(self) -> bool:
        """pandas will not sort or group by a name that both the index and a column have."""
        return self.result.index.name in self._added

    @staticmethod
    def _added_column(column: Column, rows: pd.DataFrame) -> pd.Series:
        values = rows.index if column.derive is None else run(column.derive)(rows)
        return rows[[]].assign(values=values)["values"]


class Arrangement:
    """An answer under a filter and an order. Rows are picked by position, so the frame is never copied."""

    def __init__(self, answer: Answer, filter_text: str = "", sorting: Sorting | None = None) -> None:
        self.answer = answer
        self.filter_text = filter_text
        self.sorting = sorting if sorting and sorting[0] in answer.displays else None
        is_filtered = bool(filter_text.strip() and answer.columns)
        self._term = filters.parse(filter_text if is_filtered else "", answer, answer.displays)
        self.passing = np.flatnonzero(filters.mask(self._term, answer)) if is_filtered else None
        """The positions of the rows that pass, in the frame's own order; None stands for all."""
        self._order = self.passing if self.sorting is None else self._sorted(*self.sorting)

    @property
    def is_as_given(self) -> bool:
        return self._order is None

    def __len__(self) -> int:
        return len(self.answer if self._order is None else self._order)

    def page(self, start: int, stop: int) -> pd.DataFrame:
        rows = self.answer.result
        picked = rows.iloc[start:stop] if self._order is None else rows.take(self._order[start:stop])
        return self.answer.completed(picked)

    def position_of(self, label: Any) -> int | None:
        """Return where the row with this index label is shown, if it is."""
        row = int(self.answer.result.index.get_indexer_for([label])[0])
        if row < 0 or self._order is None:
            return None if row < 0 else row
        places = np.flatnonzero(self._order == row)
        return int(places[0]) if len(places) else None

    def suggestions(self) -> list[str]:
        return list(filters.suggestions(self._term, self.answer, self.answer.displays))

    def frame(self) -> pd.DataFrame:
        whole = self.answer.whole()
        return whole if self._order is None else whole.take(self._order)

    def code(self) -> str:
        if self.answer.call is None:
            return "import pandas as pd\n\npd.DataFrame()"
        script = Script()
        expression = filters.pandas_code(self._term, self.answer, self.answer.spell(script))
        if self.sorting:
            name, ascending = self.sorting
            key = f", key=lambda c: c.astype({kind!r})" if (kind := _sorted_as(self.answer[name])) else ""
            expression += f".sort_values({name!r}, ascending={ascending}, kind='stable'{key})"
        return script.ending_in(expression)

    def _sorted(self, name: str, ascending: bool) -> np.ndarray:
        column = self.answer[name]
        kind = _sorted_as(column)
        column = column if self.passing is None else column.take(self.passing)
        if kind and isinstance(column.dtype, pd.CategoricalDtype):
            # The same order as converting every row, at the cost of converting each category.
            column = column.cat.reorder_categories(column.cat.categories.sort_values())
        elif kind:
            column = column.astype(kind)
        elif column.dtype == object and self.answer.displays[name].is_number:
            # Objects compare slowly, so only the distinct ones are compared.
            ranks, _ = pd.factorize(column, sort=True)
            column = pd.Series(pd.arrays.IntegerArray(ranks, ranks < 0))
        order = column.reset_index(drop=True).sort_values(ascending=ascending, kind="stable").index.to_numpy()
        return order if self.passing is None else self.passing[order]


def _sorted_as(column: pd.Series) -> str:
    """Return the type in which the column sorts as a reader expects, or nothing if its own type does."""
    if isinstance(column.dtype, pd.CategoricalDtype) and not column.cat.ordered:
        return "str" if pd.api.types.is_string_dtype(column.cat.categories) else "object"
    if column.dtype != object:
        return ""
    # Wide integers and lists sort by value; as text, 16 would come before 8.
    kinds = set(map(type, column.dropna()))
    return "" if kinds <= {int, float} or kinds in ({list}, {tuple}) else "str"
