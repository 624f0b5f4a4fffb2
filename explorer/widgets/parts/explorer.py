"""What every explorer has: a source, tabs, and the filter, selection, frame and code of the open tab."""

import gc
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Any, Generic, TypeVar

import pandas as pd
import traitlets

from explorer.core import files, limits
from explorer.core.errors import ExplorerError, one_of
from explorer.widgets.parts.answer import Answer, Arrangement
from explorer.widgets.parts.canvas import Canvas, redraws
from explorer.widgets.parts.controls import Input
from explorer.widgets.parts.layout import Stack, Tabs
from explorer.widgets.parts.page import TabPage
from explorer.widgets.parts.part import Part
from explorer.widgets.parts.source import Source
from explorer.widgets.parts.table import Table
from explorer.widgets.parts.tracking import Tracked, untracked

S = TypeVar("S")
T = TypeVar("T", bound=TabPage[Any])


class Explorer(Canvas, Generic[S]):
    """The base of the explorers. `tab`, `filter_text` and `selected` can be observed, linked and set.

    A subclass calls `super().__init__(title, ...)` with the options of its `Source`, may `mount` parts above
    the tabs, and calls `load`. It says how a source becomes its subject in `read`, and `read_paste` if it
    takes text, and which tabs a subject has in `make_pages`.
    """

    tab = traitlets.Unicode(help="The name of the open tab.")
    filter_text = traitlets.Unicode(help="The text in the filter box of the open tab.")
    selected = traitlets.Any(None, allow_none=True, help="The chosen row's label in `frame.index`, or None.")

    _subject = Tracked[Any]()

    def __init__(self, title: str, *, takes_pastes: bool = False, **source_options: Any) -> None:
        super().__init__(title)
        on_paste = self._edit_paste if takes_pastes else None
        self.source = Source(on_open=self.open_file, on_paste=on_paste, **source_options)
        self._takes_pastes = takes_pastes
        self._pages: dict[str, TabPage[Any]] = {}
        self.tab_area = Tabs({})
        self._body = Stack(self.tab_area)
        self._root.parts = [self._banner, self.source, self._body]

    def read(self, source: Any) -> S:
        """Return the subject for a path, bytes or an object, without changing anything on screen."""
        raise NotImplementedError

    def read_paste(self, text: str) -> S:
        """Return the subject for pasted text, without changing anything on screen."""
        raise NotImplementedError

    def make_pages(self, subject: S) -> Sequence[TabPage[Any]]:
        """Return the tabs for a subject. Making them must be cheap; their rules do the work."""
        raise NotImplementedError

    def mount(self, *parts: Part) -> None:
        """Put parts between the source and the tabs. They last from one file to the next."""
        self._body.parts = [*parts, self.tab_area]

    def derive(self, work: Callable[[], object], *answers: Part, blame: Part | None = None) -> None:
        """Add a rule, as `Part.derive` does, that runs before those of the tabs once there is a subject."""
        self._body.derive(lambda: self._subject is None or work(), *answers, blame=blame)

    @property
    def subject(self) -> S:
        """What the explorer has read from its source, and now shows."""
        self._refuse_if_closed()
        subject: S = self._subject
        return subject

    @redraws
    def load(self, source: Any) -> None:
        """Show something else. The same path again keeps your place, and another source starts clean."""
        if self._takes_pastes and isinstance(source, str) and not files.names_a_file(source):
            limits.PASTE.check(len(source))
            self.show_subject(self.read_paste(source), text=source)
        else:
            self.show_subject(self.read(source), source)

    def open_file(self, path: os.PathLike[str]) -> None:
        """Load a file that was named or uploaded in the widget."""
        self.load(path)

    def _edit_paste(self, text: str) -> None:
        """The paste area is an input, so text that is refused takes the earlier answer off the screen."""
        earlier = self.source.text
        self.source.pasted(text)
        self._body.visible = False
        limits.PASTE.check(len(text))
        self.show_subject(self.read_paste(text), text=text, keeps_place=_is_edit(earlier, text))

    def show_subject(
        self, subject: S, source: object = None, *, text: str | None = None, keeps_place: bool = False
    ) -> None:
        """Show what was read from `source`, or from pasted `text`.

        From code, an error that is blamed on the source is raised, and the earlier subject stays.
        """
        pages = {page.tab: page for page in self.make_pages(subject)}
        keeps_place = (
            keeps_place or self.source.holds(source) or (text is not None and text == self.source.text)
        )
        undo = self._undoing()
        is_another = not keeps_place or list(pages) != list(self._pages)
        box_ids = {label: box.id for label, box in self._boxes().items()}
        self._use(subject, pages if is_another else self._pages, source, text)
        self._drop_mended_commands(everything=True)
        for error, place in self._settle():
            is_refusal = place is self.source.field or not isinstance(error, ExplorerError)
            if is_refusal and not self._is_in_event:
                undo()
                raise error
        # What the user typed while the file was loading is addressed to the boxes of the page before.
        for label, box in self._boxes().items():
            box.id = box_ids.get(label, box.id)
        if is_another and undo is not _nothing_to_undo:
            del undo
            # Parts refer to one another, so only the collector frees the tables of the file before.
            gc.collect()

    def _boxes(self) -> dict[str, Input]:
        """Return the text boxes of the open tab that their label tells apart."""
        boxes = [part for part in self.tab_area.on_screen() if type(part) is Input]
        labels = Counter(box.label for box in boxes)
        return {box.label: box for box in boxes if labels[box.label] == 1}

    def _undoing(self) -> Callable[[], None]:
        if not self._pages:
            return _nothing_to_undo
        before = (self._subject, self._pages, self.source.path, self.source.text)
        tab, was_shown = self.tab_area.current, self._body.visible

        def undo() -> None:
            self._use(*before)
            self.tab_area.open(tab)
            self._body.visible = was_shown

        return undo

    def _use(self, subject: S, pages: dict[str, TabPage[Any]], source: object, text: str | None) -> None:
        for page in self._pages.values():
            if pages.get(page.tab) is not page or page.tab != self.tab_area.current:
                # A closed tab would hold on to the earlier file, and its errors, until it was next opened.
                page.withdraw()
        self._subject, self._pages = subject, pages
        self.tab_area.show(pages)
        self._body.visible = True
        if text is None:
            self.source.opened(source)
            self.source.paste_area.visible = False
        else:
            self.source.pasted(text)

    @property
    def _file_name(self) -> str:
        return "" if self._is_closed or self.source.path is None else files.source_name(self.source.path)

    @property
    def tabs(self) -> list[str]:
        """The names of the tabs."""
        self._refuse_if_closed()
        return list(self._pages)

    def page(self, kind: type[T]) -> T:
        """Return the tab of this class."""
        page = self._pages[one_of("the tab", kind.tab, self.tabs)]
        assert isinstance(page, kind)
        return page

    def open_page(self, kind: type[T]) -> T:
        """Open the tab of this class, bring it up to date, and return it."""
        self.show_tab(kind.tab)
        return self.page(kind)

    @redraws
    def show_tab(self, title: str) -> None:
        """Open the tab with this name, which is one of `tabs`."""
        self.tab_area.open(title)
        # A mistake that the user left in that tab is shown there, and is no error of this call.
        self._settle()

    @property
    def _table(self) -> Table | None:
        self._refuse_if_closed()
        page = self._pages.get(self.tab_area.current)
        return page.table if page else None

    @property
    def _shown_table(self) -> Table | None:
        table = self._table
        return table if any(part is table for part in self._root.on_screen()) else None

    @property
    def _arrangement(self) -> Arrangement:
        with self._reading():
            table = self._shown_table
            return table.arrangement if table else Arrangement(Answer(None, None))

    @property
    def frame(self) -> pd.DataFrame:
        """The open tab's rows, filtered and sorted as on screen, with every column that is shown there."""
        return self._arrangement.frame()

    @property
    def code(self) -> str:
        """A Python script that makes the open tab's table. Its last expression equals `frame`."""
        return self._arrangement.code()

    @property
    def selection(self) -> pd.Series | None:
        """The chosen row of `frame`, with exact integers, or None."""
        with self._reading():
            table = self._shown_table
            return table.selected.series() if table and table.selected else None

    def _reading(self) -> AbstractContextManager[object]:
        """Keep events out while code reads an answer, which must not come from a draft."""
        return self._changing() if self._draft else self._changing_lock

    @redraws
    def filter(self, text: str) -> None:
        """Filter the open tab's rows. A mistake in the filter is raised, and the rows stay as they were."""
        self._needed_table("filter").filter(text)

    @redraws
    def reveal(self, label: Any) -> None:
        """Choose the open tab's row with this index label, and scroll to it."""
        table = self._needed_table("choose from")
        table.select(label)
        table.rows.focus()

    def _needed_table(self, purpose: str) -> Table:
        if (table := self._table) is None:
            raise ExplorerError(f"the {self.tab_area.current} tab has no rows to {purpose}")
        return table

    @untracked()
    def _screen_traits(self) -> dict[str, Any]:
        table, shown = self._table, self._shown_table
        return {
            "tab": self.tab_area.current,
            "filter_text": table.box.value if table else "",
            "selected": shown.selected.id if shown and shown.selected else None,
        }

    def _publish(self) -> None:
        if not self._is_closed:
            # Observers of one trait must find the others up to date.
            with self.hold_trait_notifications():
                for name, value in self._screen_traits().items():
                    setattr(self, name, value)

    @traitlets.validate("tab", "filter_text", "selected")
    def _check_trait(self, proposal: dict[str, Any]) -> Any:
        name, value = proposal["trait"].name, proposal["value"]
        value = value.item() if hasattr(value, "item") else value
        if value == self._screen_traits()[name]:
            return value
        if name == "tab":
            return one_of("the tab", value, self.tabs)
        table = self._needed_table("filter" if name == "filter_text" else "choose from")
        if name == "selected" and value is not None and not table.has(value):
            raise ExplorerError(f"{table.label} has no row {value!r}")
        return value

    @traitlets.observe("tab", "filter_text", "selected")
    def _follow_trait(self, change: dict[str, Any]) -> None:
        name = change["name"]
        value = getattr(self, name)
        if value == self._screen_traits()[name]:
            return
        with self._changing():
            if name == "tab":
                self.tab_area.open(value)
            elif name == "filter_text":
                self._needed_table("filter").set_filter(value)
            else:
                self._needed_table("choose from").select(value)
            self._settle()


def _nothing_to_undo() -> None:
    pass


def _is_edit(old: str | None, new: str) -> bool:
    """Tell a change to the pasted text from another text pasted over it: an edit keeps half or more."""
    if old is None:
        return False
    half = min(len(old), len(new)) // 2
    return old[:half] == new[:half] or old[len(old) - half :] == new[len(new) - half :]
