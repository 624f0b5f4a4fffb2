"""The widget that carries parts to the browser, keeps them up to date, and catches their errors."""

import functools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import anywidget
import traitlets

from explorer.core import progress
from explorer.core.errors import ExplorerError
from explorer.widgets.parts import assets, preview, rules
from explorer.widgets.parts.controls import Field
from explorer.widgets.parts.failures import culprit, explain
from explorer.widgets.parts.layout import Stack
from explorer.widgets.parts.notice import cell_notice
from explorer.widgets.parts.panels import Text
from explorer.widgets.parts.part import Part, State
from explorer.widgets.parts.tracking import Reading

C = TypeVar("C", bound="Canvas")
P = ParamSpec("P")
R = TypeVar("R")

_PROGRESS_INTERVAL = 0.2
# These events change no input, or one that the user has not finished typing.
_PASSING_EVENTS = ("scroll", "edit", "open", "chunk")


def redraws(method: Callable[Concatenate[C, P], R]) -> Callable[Concatenate[C, P], R]:
    """Mark a method that a user's code may call. It need only set inputs: the answers follow.

    Progress is shown meanwhile, and an answer that then fails is raised as well as shown.
    """

    @functools.wraps(method)
    def wrapper(self: C, /, *arguments: P.args, **options: P.kwargs) -> R:
        with self._changing():
            return method(self, *arguments, **options)

    return wrapper


class _FailedCommand(NamedTuple):
    """An error under a field. It stays until the field, or anything else that the command read, changes."""

    field: Part
    reading: Reading


class _Draft(NamedTuple):
    """A drawing that stands in for the answers, the work that they wait for, and what helps with it."""

    drawing: State
    work: Callable[[], object]
    helpers: ExitStack


class Canvas(anywidget.AnyWidget):
    """The widget that draws a tree of parts, and runs the events that the browser sends.

    A subclass must avoid the names that ipywidgets has taken: `open`, `close`, `layout`, `keys`, `log`,
    `send` and `tooltip`.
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
        self._failed_commands: list[_FailedCommand] = []
        # JupyterLab may deliver events on a second thread while a cell runs.
        self._changing_lock = threading.RLock()
        self._change_depth = 0
        self._is_in_event = False
        self._is_closed = False
        self._draft: _Draft | None = None
        self._progress_due = 0.0
        super().__init__()
        self.on_msg(type(self)._receive)
        self._own_attributes = {*vars(self), "_own_attributes"}

    def settle(self) -> None:
        """Bring the answers up to date now, so that a method can go on to use one of them.

        If an answer fails during a call from the user's code, its error is raised.
        """
        failures = self._settle()
        if failures and not self._is_in_event:
            raise failures[0][0]

    def _settle(self) -> list[rules.Failure]:
        failures = rules.settle(self._root)
        self._drop_mended_commands()
        return failures

    def keep_as_draft(self, work: Callable[[], object], helpers: ExitStack) -> None:
        """Show the present drawing first, whatever inputs are set next.

        `work` and the answers follow once the browser has drawn it or code asks. Then `helpers` is closed.
        """
        self._changes()
        self._draft = _Draft(self._drawing(), work, helpers)

    def _finish_draft(self) -> None:
        if draft := self._draft:
            # Code must get the error or the interrupt, and may then ask again. An event only shows it.
            if not self._is_in_event:
                draft.work()
            self._draft = None
            with draft.helpers:
                self.settle()

    def _publish(self) -> None:
        """Tell observers what has changed. This runs once the screen is up to date."""

    def open(self) -> None:
        """Do nothing yet. The connection to the browser is opened when the widget is first shown.

        ipywidgets keeps an opened widget, and so all of its data, for ever.
        """

    def close(self) -> None:
        """Remove the widget and let go of its data, which the notebook's `Out` would otherwise keep."""
        super().close()
        if draft := getattr(self, "_draft", None):
            self._draft = None
            draft.helpers.close()
        for name in vars(self).keys() - getattr(self, "_own_attributes", vars(self)):
            delattr(self, name)
        self._root, self._parts, self._failed_commands, self._is_closed = Stack(), {}, [], True

    def _refuse_if_closed(self) -> None:
        if self._is_closed:
            raise ExplorerError("this explorer is closed, and its data is gone; make a new one")

    @property
    def model_id(self) -> str:
        """The id by which the browser knows the widget. Asking for it opens the connection."""
        if self.comm is None:
            self._first_drawing = self._drawing()
            if not self._draft:
                self._changes()
            super().open()
        return str(self.comm.comm_id)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        picture = preview.html(self._drawing(), self._file_name)
        return bundle | {"text/plain": repr(self), "text/html": picture}, metadata

    @property
    def _file_name(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._title}>"

    def _drawing(self) -> State:
        with self._changing_lock:
            if self._draft:
                return self._draft.drawing
            states = {part.id: part.drawing() for part in self._root.on_screen()}
        return {"title": self._title, "root": self._root.id, "parts": states}

    def _receive(self, content: State, buffers: list[memoryview]) -> None:
        """Run one event from the browser. Every event is answered, whatever happens."""
        with self._changing_lock:
            failed = False
            self._change_depth += 1
            self._is_in_event = True
            if content["event"] == "hello":
                # A new view starts from the first drawing, and needs everything if that is out of date.
                self._sent = self._sent if self._sent == self._first_drawing.get("parts") else {}
            with self._reporting():
                self._finish_draft()
            if part := self._parts.get(content.get("part", "")):
                failed = self._run(part, content["event"], [*content["arguments"], *buffers])
            self._change_depth -= 1
            self._is_in_event = False
            reply = {"view": content["view"], "failed": failed}
            try:
                self.send(self._changes() | reply)
            except Exception as error:
                self._banner.value = explain(error)
                self.send({"parts": {self._banner.id: self._banner.state()}} | reply)
        self._publish()

    def _run(self, part: Part, event: str, arguments: list[Any]) -> bool:
        """Run an event, bring the answers up to date, and return whether the event itself failed."""
        is_passing, failed = event in _PASSING_EVENTS, False
        if not is_passing and event != "leave":
            self._banner.value = ""
        with self._reporting():
            try:
                self._command(part, event, arguments)
            except (Exception, KeyboardInterrupt):
                failed = True
            self._drop_mended_commands() if is_passing else self._settle()
        return failed

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Show the progress of the block in the widget, and its error in the banner."""
        self._progress_due = time.monotonic() + _PROGRESS_INTERVAL
        try:
            with progress.reported_to(self._send_progress):
                yield
        except (Exception, KeyboardInterrupt) as error:
            self._banner.value = explain(error)

    def _command(self, part: Part, event: str, arguments: list[Any]) -> None:
        with Reading() as reading:
            try:
                getattr(part, f"on_{event}")(*arguments)
            except (Exception, KeyboardInterrupt) as error:
                place = culprit(error) or part
                if isinstance(place, Field) and place.draws_errors:
                    _ = place.value  # Reading it ties the error to the text that caused it.
                    self._failed_commands.append(_FailedCommand(place, reading))
                    place.show_error(reading, explain(error))
                else:
                    self._banner.value = explain(error)
                raise

    def _drop_mended_commands(self, *, everything: bool = False) -> None:
        for command in self._failed_commands[:]:
            if everything or not command.reading.is_current:
                command.field.show_error(command.reading, None)
                self._failed_commands.remove(command)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._refuse_if_closed()
        is_outermost = False
        try:
            with self._changing_lock:
                is_outermost = not self._change_depth
                self._change_depth += 1
                try:
                    with self._from_code() if is_outermost else nullcontext():
                        yield
                finally:
                    self._change_depth -= 1
        finally:
            if is_outermost:
                self._publish()

    @contextmanager
    def _from_code(self) -> Iterator[None]:
        self._banner.value = ""
        try:
            with cell_notice():
                self._finish_draft()
                try:
                    yield
                except BaseException:
                    self._settle()
                    raise
                self.settle()
        finally:
            if self.comm is not None and not self._draft:
                self.send(self._changes())

    def _changes(self) -> State:
        """Return what differs from the last drawing sent, and the ids of all the parts still on screen."""
        drawn = {part: part.drawing() for part in self._root.on_screen()}
        changes = {}
        for part, state in drawn.items():
            before = self._sent.get(part.id, {})
            if changed := {
                key: value for key, value in state.items() if key not in before or before[key] != value
            }:
                changes[part.id] = changed
        self._parts = {part.id: part for part in drawn}
        self._sent = {part.id: state for part, state in drawn.items()}
        return {"parts": changes, "shown": list(self._sent)}

    def _send_progress(self, message: str, fraction: float | None) -> None:
        if fraction is None or time.monotonic() > self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_INTERVAL
            self.send({"progress": [message, fraction]})
