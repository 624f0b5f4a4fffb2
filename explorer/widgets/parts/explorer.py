"""The widget that carries an explorer's parts to the browser, and the one place that catches its errors."""

import functools
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

import anywidget
import pandas as pd
import traitlets

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.widgets.parts import assets, preview
from explorer.widgets.parts.layout import Stack
from explorer.widgets.parts.notice import cell_notice
from explorer.widgets.parts.panels import Text
from explorer.widgets.parts.part import Part, State
from explorer.widgets.parts.table import Table

E = TypeVar("E", bound="Explorer")
P = ParamSpec("P")
R = TypeVar("R")

_PROGRESS_INTERVAL = 0.2
_log = logging.getLogger("explorer")


def redraws(method: Callable[Concatenate[E, P], R]) -> Callable[Concatenate[E, P], R]:
    """For a method that a user's code may call: shows progress while it runs, and its changes afterwards."""

    @functools.wraps(method)
    def wrapper(self: E, /, *arguments: P.args, **options: P.kwargs) -> R:
        with self._changing():
            return method(self, *arguments, **options)

    return wrapper


class Explorer(anywidget.AnyWidget):
    """Subclasses call `super().__init__(title)`, make their parts, and `mount` them.

    ipywidgets has taken the names `open`, `close`, `layout`, `keys`, `log`, `send` and `tooltip`.
    """

    _esm = assets.script()
    _css = assets.stylesheet()
    # The first drawing comes with the model, so that it needs no answer from a kernel that may be busy.
    _first_drawing = traitlets.Dict().tag(sync=True)

    def __init__(self, title: str) -> None:
        self._title = title
        self._banner = Text(style="error")
        self._root = Stack(self._banner)
        self._parts: dict[str, Part] = {}
        self._sent: dict[str, State] = {}
        # JupyterLab may deliver events on a second thread while a cell runs.
        self._changing_lock = threading.RLock()
        self._change_depth = 0
        self._progress_due = 0.0
        super().__init__()
        self._own_attributes = {*vars(self), "_own_attributes"}

    def mount(self, *parts: Part) -> None:
        self._root.parts = [self._banner, *parts]

    @property
    def main_table(self) -> Table:
        raise NotImplementedError

    @property
    def frame(self) -> pd.DataFrame:
        """The main table, as filtered and sorted on screen."""
        return self.main_table.frame

    @property
    def selection(self) -> pd.Series | None:
        """Its chosen row, if any."""
        return self.main_table.selection

    def open(self) -> None:
        """Put off until the widget is shown: ipywidgets keeps an opened widget, and so its data, for ever."""

    def close(self) -> None:
        """Also lets go of the data, since the notebook's `Out` keeps whatever a cell has shown."""
        super().close()
        for name in vars(self).keys() - getattr(self, "_own_attributes", vars(self)):
            delattr(self, name)
        self._root, self._parts = Stack(), {}

    @property
    def model_id(self) -> str:
        if self.comm is None:
            self._first_drawing = self._drawing()
            self._changes()
            super().open()
        return str(self.comm.comm_id)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return bundle | {"text/plain": repr(self), "text/html": preview.html(self._drawing())}, metadata

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._title}>"

    def _drawing(self) -> State:
        with self._changing_lock:
            states = {part.id: state for part, state in self._root.walk()}
        return {"title": self._title, "root": self._root.id, "parts": states}

    def _handle_custom_msg(self, content: State, buffers: list[memoryview]) -> None:
        """Run one event from the browser. Every event is answered, whatever happens."""
        with self._changing_lock:
            failed = False
            self._change_depth += 1
            if content["event"] == "hello":
                # A new view starts from the first drawing, and needs everything if that is out of date.
                self._sent = self._sent if self._sent == self._first_drawing.get("parts") else {}
            elif part := self._parts.get(content["part"]):
                failed = self._run(part, content["event"], [*content["arguments"], *buffers])
            self._change_depth -= 1
            reply = {"view": content["view"], "failed": failed}
            try:
                self.send(self._changes() | reply)
            except Exception as error:
                self._banner.value = _explain(error)
                self.send({"parts": {self._banner.id: self._banner.state()}} | reply)

    def _run(self, part: Part, event: str, arguments: list[Any]) -> bool:
        if event != "scroll":
            self._banner.value = ""
        self._progress_due = time.monotonic() + _PROGRESS_INTERVAL
        try:
            with progress.reported_to(self._send_progress):
                getattr(part, f"on_{event}")(*arguments)
        except (Exception, KeyboardInterrupt) as error:
            message = _explain(error)
            if not part.show_error(message):
                self._banner.value = message
            return True
        return False

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changing_lock:
            if self._change_depth:
                yield
                return
            self._change_depth += 1
            try:
                with cell_notice():
                    yield
            finally:
                self._change_depth -= 1
                if self.comm is not None:
                    self.send(self._changes())

    def _changes(self) -> State:
        """What differs from the last drawing sent, and the ids of all the parts still on screen."""
        drawn = list(self._root.walk())
        changes = {}
        for part, state in drawn:
            before = self._sent.get(part.id, {})
            if changed := {
                key: value for key, value in state.items() if key not in before or before[key] != value
            }:
                changes[part.id] = changed
        self._parts = {part.id: part for part, _ in drawn}
        self._sent = {part.id: state for part, state in drawn}
        return {"parts": changes, "shown": list(self._sent)}

    def _send_progress(self, message: str, fraction: float | None) -> None:
        if fraction is None or time.monotonic() > self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_INTERVAL
            self.send({"progress": [message, fraction]})


def _explain(error: BaseException) -> str:
    if isinstance(error, ExplorerError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    _log.error("unexpected error in a widget", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}. The log console has the details."
