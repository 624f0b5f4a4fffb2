"""What the tabs of the trace explorer have in common."""

from functools import partial
from typing import Protocol

from explorer.wasm import Trace
from explorer.widgets.parts import Piece, TabPage


class Host(Protocol):
    """The explorer, as its tabs see it."""

    trace: Trace

    def load(self, source: Trace) -> None: ...

    def reveal(self, event: int) -> None: ...

    def filter(self, text: str) -> None: ...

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
            text or f"event {event}", action=partial(self.host.reveal, event), title="Show this event"
        )
