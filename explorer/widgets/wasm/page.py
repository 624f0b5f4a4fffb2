"""What the tabs of the trace explorer have in common."""

from functools import partial
from typing import NamedTuple, Protocol

from explorer.wasm import Trace
from explorer.widgets.parts import Call, Content, Piece, Record, TabPage


class Subject(NamedTuple):
    """The trace that the explorer shows, with its module and any remarks on how it was opened."""

    origin: Call
    """The trace as it was first read, from which another module names it."""
    trace: Call
    module: Call | None = None
    set_aside: Content = ""
    """Says why the module of the trace before is not used."""
    excerpt: Content = ""
    """Says which lines of the file are shown, and leads to the others."""


class Host(Protocol):
    """The explorer, as its tabs see it."""

    @property
    def subject(self) -> Subject: ...

    @property
    def trace(self) -> Trace: ...

    def load(self, source: Trace) -> None: ...

    def show_tab(self, title: str) -> None: ...

    def show_event(self, event: int) -> None: ...

    def show_events(self, text: str) -> None: ...

    def show_history(
        self, address: int, width: int = 1, memory: int = 0, event: int | None = None
    ) -> None: ...

    def show_memory(
        self, address: int, event: int | None = None, memory: int = 0, width: int = 1
    ) -> None: ...

    def compare(self, other: Trace) -> None: ...


class Page(TabPage[Host]):
    def link(self, event: int, text: str = "") -> Piece:
        return Piece(
            text or f"event {event}", action=partial(self.host.show_event, event), title="Show this event"
        )

    def go_to_writer(self, load: Record) -> None:
        """Choose the store that gave a load its value, or else the load itself, whose detail says why."""
        trace = self.host.trace
        writers = trace.last_write(load["address"], load.id, load["width"] or 1, load["memory"])
        is_explained = len(writers) and not writers["untraced_write"].any()
        self.host.show_event(int(writers.index[-1]) if is_explained else load.id)


def same_event(row: Record) -> int:
    """The key of a table of events: an id means the same under any module."""
    return int(row.id)
