"""The result of a recorded call on screen, with its filter, order and chosen row."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from explorer.core import filters
from explorer.core.errors import ExplorerError
from explorer.widgets.parts import table_menus
from explorer.widgets.parts.answer import Answer, Arrangement, Sorting
from explorer.widgets.parts.calls import Call, script
from explorer.widgets.parts.column import Column, Record
from explorer.widgets.parts.content import Content, Piece, plural
from explorer.widgets.parts.controls import Button, Input, Menu
from explorer.widgets.parts.frame_rows import FrameRows
from explorer.widgets.parts.layout import Bar, Stack
from explorer.widgets.parts.panels import Text
from explorer.widgets.parts.rows import Listener, Rows
from explorer.widgets.parts.tracking import Tracked, untracked

Key = Sequence[str] | Callable[[Record], Any]


class Table(Stack):
    """`label` names the table for screen readers and in its exported files.

    `facets` are columns that get a menu of their values, and `shortcuts` are buttons, each with a filter.
    `mark` gives a row's style: muted, warning, error or start. A `plain` table is only its rows.

    When the rows are replaced, `key` finds the chosen one among the new: it is the columns that tell rows
    apart, or a function from the old row to its new label or None. With no key the label stays chosen if the
    call reads the same, as after a reload. Failing that, a table that `chooses_first` does so.
    `on_select` is for a click that is a command; what merely follows the chosen row should read `selected`.
    """

    selected = Tracked[Record | None]()
    """The chosen row, while it is among those shown."""
    arrangement = Tracked[Arrangement]()

    def __init__(
        self,
        label: str,
        columns: Sequence[Column] | None = None,
        *,
        key: Key | None = None,
        chooses_first: bool = False,
        on_select: Callable[[Record], object] | None = None,
        mark: Callable[[Record], str] | None = None,
        sorting: Sorting | None = None,
        height: int = 16,
        empty: str = "Nothing to show.",
        example: str = "",
        facets: Sequence[str] = (),
        shortcuts: Mapping[str, str] | None = None,
        plain: bool = False,
    ) -> None:
        self.label = label
        self._columns, self._empty, self._sorting = columns, empty, sorting
        self._key, self._chooses_first, self._on_select = key, chooses_first, on_select
        self._listener = Listener(self._picked, self._sort, None if plain else self._narrow_to_value, mark)
        self._flat_rows = FrameRows(label, height, self._listener)
        self.rows: Rows = self._flat_rows
        self._earlier_code = ""
        self._wanted: Record | None = None
        """The row that was last chosen, which a filter may hide for a while."""
        self._is_deselected = False
        hint = f"a word, or {example}" if example else "a word, or column == value"
        self.box = Input("Filter", self.set_filter, placeholder=hint, live=True)
        self._clear = Button("Clear", partial(self.set_filter, ""), title="Show all rows")
        self._facets = {name: Menu(name, partial(self._choices, name)) for name in facets}
        buttons = [
            Button(name, partial(self.set_filter, text), title=text)
            for name, text in (shortcuts or {}).items()
        ]
        self.tools = Bar(self.box, *self._facets.values(), *buttons, self._clear)
        self._list = Stack()
        self._count, self._note = Text(style="muted grow"), Text(style="note")
        self._footer = Bar(self._count, Menu("Export", self._exports))
        super().__init__(*([self._list] if plain else [self.tools, self._list, self._footer, self._note]))
        self.show(None)

    @property
    def frame(self) -> pd.DataFrame:
        """The rows as filtered and sorted on screen."""
        return self.arrangement.frame()

    @property
    def code(self) -> str:
        return self.arrangement.code()

    @property
    def result(self) -> pd.DataFrame:
        """All the rows, as the call returned them. Reading this makes a rule follow the filter too."""
        return self.arrangement.answer.result

    @untracked()
    def show(
        self,
        call: Call | None,
        columns: Sequence[Column] | None = None,
        *,
        empty: str | None = None,
        arrows: np.ndarray | None = None,
    ) -> bool:
        """Run `call` and show its rows under the present filter, or with None show only the `empty` text.

        Return whether the call is another one than before. `arrows` gives, for each row, the position that it
        points at, or -1.
        """
        self._flat_rows.arrows = arrows
        earlier = None if self.arrangement is None else self.arrangement.answer.call
        return self._show(Answer(earlier if earlier == call else call, columns or self._columns), empty)

    def _show(self, answer: Answer, empty: str | None = None) -> bool:
        earlier = None if self.arrangement is None else self.arrangement.answer.call
        is_new = answer.call is not earlier
        if is_new and earlier is not None and self._wanted and self._key is None:
            self._earlier_code = script(earlier)
        self._empty_now = self._empty if empty is None else empty
        if is_new and answer.call is not None:
            self._wanted = self._wanted and self._found_again(self._wanted, answer)
            self._is_deselected = False
        self.tools.visible = self._footer.visible = bool(answer.columns)
        for name, menu in self._facets.items():
            menu.visible = name in answer.columns
        top = self.rows.top
        self._arrange(answer)
        self.rows.contents += 1
        if self.rows.position is not None:
            self.rows.top = top
            self.rows.scroll_to(self.rows.position)
        return is_new

    def withdraw(self) -> None:
        super().withdraw()
        self.show(None)

    @untracked()
    def filter(self, text: str) -> None:
        """Filter the rows. A mistake is raised, and then nothing has changed."""
        if not isinstance(text, str):
            raise ExplorerError(f"a filter is text, not {type(text).__name__}")
        arranged = Arrangement(self.arrangement.answer, text, self._sorting)
        self.box.value = text
        self._use(arranged)

    @untracked()
    def set_filter(self, text: str) -> None:
        """Put `text` in the filter box, as the user does. A mistake is shown under the box."""
        self.box.value = text
        self._arrange(self.arrangement.answer)

    def narrow(self, column: str, clause: str) -> None:
        """Put `clause` in the filter, in place of what it says about `column`."""
        answer = self.arrangement.answer
        self.filter(filters.with_clause(self.box.value, answer, column, clause, answer.displays))

    def has(self, label: Any) -> bool:
        """Tell whether a row has this index label, even if the filter hides it."""
        return not isinstance(label, bool) and pd.api.types.is_hashable(label) and label in self.result.index

    @untracked()
    def select(self, label: Any) -> None:
        """Choose and scroll to the row with this label, or choose none. A filter that hides it is lifted."""
        if label is None:
            self._wanted, self._is_deselected = None, True
            self.selected = self.rows.position = None
            return
        if not self.has(label):
            raise ExplorerError(f"{self.label} has no row {label!r}")
        if (position := self.rows.locate(label)) is None:
            text = self.box.value
            self.set_filter("")
            again = Piece("Put it back", action=partial(self.set_filter, text))
            self._note.value = ["The filter ", Piece(text, "code"), " hid this row, so it is lifted. ", again]
            position = self.rows.locate(label)
        assert position is not None
        self.rows.scroll_to(position)
        self.rows.position = position
        self._choose(self.rows.record(position))

    def _picked(self, record: Record) -> None:
        self._choose(record)
        if self._on_select:
            self._on_select(record)

    def _choose(self, record: Record) -> None:
        self._wanted, self._is_deselected = record, False
        if self.selected is None or self.selected.id != record.id:
            self.selected = record

    def _found_again(self, old: Record, answer: Answer) -> Record | None:
        """Return a stand-in for the row of `answer` that `old` was, with only its label and its key."""
        assert answer.call is not None
        if callable(self._key):
            label = self._key(old)
        elif self._key is None:
            label = old.id if self._earlier_code == script(answer.call) else None
        else:
            label = _label_by_key(old, answer, self._key)
        found = Record(old)
        found.id = label
        return None if label is None else found

    def _arrange(self, answer: Answer) -> None:
        try:
            self._use(Arrangement(answer, self.box.value, self._sorting))
        except ExplorerError as error:
            self._use(Arrangement(answer, "", self._sorting), error.message)

    def _use(self, arranged: Arrangement, mistake: str | None = None) -> None:
        is_same_answer = self.arrangement is not None and arranged.answer is self.arrangement.answer
        self.arrangement = arranged
        self.rows = self._rows_for(arranged)
        self.rows.arrangement, self.rows.top = arranged, 0
        self._list.parts = [self.rows]
        self.box.show_error(self, mistake)
        self._clear.enabled = bool(self.box.value)
        self._note.value = " ".join(arranged.suggestions()[:3])
        total = self._total()
        passing = "" if arranged.passing is None else f"{len(arranged):,} of "
        self._count.value = [passing, plural(total, "row"), ", not filtered" if mistake else ""]
        self.rows.empty = "No row passes the filter." if total else self._empty_now
        position = self.rows.locate(self._wanted.id) if self._wanted and total else None
        if position is None and self._chooses_first and not self._is_deselected and self.rows.count():
            position = 0
        self.rows.position = position
        record = None if position is None else self.rows.record(position)
        if not (is_same_answer and record and self.selected and record.id == self.selected.id):
            self.selected = record

    def _rows_for(self, arranged: Arrangement) -> Rows:
        return self._flat_rows

    def _total(self) -> int:
        return len(self.arrangement.answer)

    def _sort(self, column: Column) -> None:
        """Sort upwards, then downwards, then as given."""
        name = column.name
        self._sorting = None if self._sorting == (name, False) else (name, self._sorting != (name, True))
        self._arrange(self.arrangement.answer)

    def _narrow_to_value(self, column: Column, value: object) -> None:
        self.narrow(column.name, table_menus.clause_for(column, value, self.arrangement.answer))

    def _choices(self, name: str) -> list[Content]:
        return list(table_menus.choices(self.arrangement, name, self.narrow))

    def _exports(self) -> list[Content]:
        return table_menus.exports(self.arrangement, self.label, partial(setattr, self._note, "value"))


def _label_by_key(old: Record, answer: Answer, key: Sequence[str]) -> Any:
    """Return the label of a row whose key is the old one's, and of several such the old label if it fits."""
    same = np.ones(len(answer), bool)
    for name in key:
        if name not in answer.columns or name not in old:
            return None
        column, value = answer[name], old[name]
        same &= (column.isna() if value is None else column.isin([value])).to_numpy(bool)
    labels = answer.result.index[same]
    return old.id if old.id in labels else next(iter(labels[:1].tolist()), None)
