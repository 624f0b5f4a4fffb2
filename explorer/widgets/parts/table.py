"""A DataFrame on screen, with the filter box, one-click filters, a row count and export."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.core import export, filters
from explorer.core.errors import ExplorerError
from explorer.core.files import unused_path
from explorer.widgets.parts.content import Content, Piece, pieces, plural
from explorer.widgets.parts.controls import Button, Input, Menu
from explorer.widgets.parts.frame_rows import FrameRows
from explorer.widgets.parts.layout import Bar, Stack
from explorer.widgets.parts.panels import Text
from explorer.widgets.parts.rows import Column, Record

_MOST_CHOICES = 200


class Table(Stack):
    """`label` names the table for screen readers and its exported files.

    `facets` are columns that get a menu of their values; `shortcuts` are buttons, each with a filter.
    `code` is what a user's code calls the frame, for "copy as code". A `plain` table is only its rows.
    """

    def __init__(
        self,
        label: str,
        columns: Sequence[Column] | None = None,
        *,
        on_select: Callable[[Record], object] | None = None,
        on_filter: Callable[[], object] | None = None,
        mark: Callable[[Record], str] | None = None,
        height: int = 16,
        empty: str = "Nothing to show.",
        example: str = "",
        facets: Sequence[str] = (),
        shortcuts: Mapping[str, str] | None = None,
        code: str = "frame",
        plain: bool = False,
    ) -> None:
        self.columns = columns
        self.empty = empty
        self.code = code
        self.applied = ""
        """The filter in force. The box may hold a later one with a mistake in it."""
        self._filtered = on_filter
        narrow = None if plain else self._narrow_to_value
        self.rows = FrameRows(label, (), height, empty, on_select, mark, on_narrow=narrow)
        hint = f"a word, or {example}" if example else "a word, or column == value"
        self.box = Input("Filter", self.filter, placeholder=hint, live=True)
        self._clear = Button("Clear", partial(self.filter, ""), title="Show all rows")
        self._clear.enabled = False
        self._facets = {name: Menu(name, partial(self._choices, name)) for name in facets}
        buttons = [
            Button(name, partial(self.filter, text), title=text) for name, text in (shortcuts or {}).items()
        ]
        self.tools = Bar(self.box, *self._facets.values(), *buttons, self._clear)
        self._count = Text(style="muted grow")
        self._note = Text(style="note")
        self._footer = Bar(self._count, Menu("Export", self._exports))
        self.tools.visible = self._footer.visible = False
        super().__init__(*([self.rows] if plain else [self.tools, self.rows, self._footer, self._note]))

    @property
    def frame(self) -> pd.DataFrame:
        """The rows as filtered and sorted on screen."""
        return self.rows.page(0, self.rows.count())

    @property
    def selected(self) -> Record | None:
        return self.rows.selected

    @property
    def selection(self) -> pd.Series | None:
        return self.rows.selection

    def show(
        self, frame: pd.DataFrame, *, arrows: np.ndarray | None = None, keep_filter: bool = True
    ) -> None:
        """Replace the rows. `arrows` gives, for each row, the position that it points at, or -1."""
        text = self.applied if keep_filter else ""
        try:
            passing = _passing(text, frame)
        except filters.FilterError:
            text, passing = "", None
        every = [Column(name) for name in frame.columns] if self.columns is None else self.columns
        self.rows.columns = [column for column in every if column.render or column.name in frame.columns]
        self.rows.fill(frame, passing, arrows)
        self.tools.visible = self._footer.visible = len(frame.columns) > 0
        for name, menu in self._facets.items():
            menu.visible = name in frame.columns
        self._settle(text)

    def filter(self, text: str) -> None:
        # A mistake stays in the box, and is there to be cleared.
        self._clear.enabled = True
        self.rows.keep(_passing(text, self.rows.source))
        self._settle(text)
        if self._filtered:
            self._filtered()

    def narrow(self, column: str, clause: str) -> None:
        """Put `clause` in the filter, in place of what it says about `column`."""
        self.filter(filters.with_clause(self.applied, self.rows.source, column, clause))

    def select(self, label: Any, *, notify: bool = True) -> None:
        """Choose the row with this index label and scroll to it, clearing a filter that hides it."""
        if label not in self.rows.source.index:
            raise ExplorerError(f"{self.rows.label} has no row {label!r}")
        if (position := self.rows.position_of(label)) is None:
            self.filter("")
            position = self.rows.position_of(label)
        assert position is not None
        self.rows.scroll_to(position)
        self.rows.pick(position, notify)

    def _settle(self, text: str) -> None:
        self.applied = self.box.value = text
        self._clear.enabled = bool(text)
        self._note.value = ""
        total = len(self.rows.source)
        self._count.value = (f"{self.rows.count():,} of " if text.strip() else "") + plural(total, "row")
        self.rows.empty = "No row passes the filter." if total else self.empty

    def _narrow_to_value(self, column: Column, value: object) -> None:
        self.narrow(column.name, filters.equals_clause(column.name, value, hexadecimal=column.hexadecimal))

    def _choices(self, name: str) -> Iterator[Content]:
        """The column's values, commonest first, among the rows that pass the rest of the filter."""
        source = self.rows.source
        others = _passing(filters.with_clause(self.applied, source, name, ""), source)
        counts = (source[name] if others is None else source[name][others]).value_counts()
        counts = counts[counts > 0]
        column = next((column for column in self.rows.columns if column.name == name), Column(name))
        yield Piece(f"Any {name}", action=partial(self.narrow, name, ""))
        for value, count in zip(counts.index[:_MOST_CHOICES].tolist(), counts.tolist(), strict=False):
            shown = pieces(column.format(value) if column.format else str(value))
            text = "".join(piece if isinstance(piece, str) else piece.text for piece in shown)
            yield [
                Piece(text, "code", partial(self._narrow_to_value, column, value)),
                Piece(f"{count:,}", "muted"),
            ]
        if len(counts) > _MOST_CHOICES:
            yield Piece(f"{len(counts) - _MOST_CHOICES:,} rarer values: type one in the filter", "muted")

    def _exports(self) -> list[Content]:
        source = self.rows.source
        code = filters.pandas_code(filters.parse(self.applied, source), source, self.code)
        if sorting := self.rows.sorting:
            code += f".sort_values({sorting[0]!r}, ascending={sorting[1]}, kind='stable')"
        return [
            Piece("Save as CSV", action=partial(self._save, ".csv")),
            Piece("Save as Parquet", action=partial(self._save, ".parquet")),
            Piece("Copy as code", action=partial(self._tell, "Copied: ", code), copies=code),
        ]

    def _save(self, suffix: str) -> None:
        path = unused_path(Path.cwd() / (self.rows.label.lower().replace(" ", "-") + suffix))
        export.save(self.frame, path)
        self._tell(f"Saved {plural(self.rows.count(), 'row')} to ", str(path))

    def _tell(self, words: str, detail: str) -> None:
        self._note.value = [words, Piece(detail, "code")]


def _passing(text: str, frame: pd.DataFrame) -> np.ndarray | None:
    return filters.mask(filters.parse(text, frame), frame) if text.strip() else None
