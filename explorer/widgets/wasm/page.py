"""What the tabs of the trace explorer have in common."""

from functools import partial
from typing import ClassVar, Protocol

from explorer.core.errors import ExplorerError
from explorer.wasm import Trace
from explorer.widgets.parts import Piece, Stack, Table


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


class Page(Stack):
    """A tab. Subclasses make their parts in `build`."""

    tab: ClassVar[str]
    table: Table | None = None
    """Gives the explorer's `frame` and `selection` while the tab is open."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self.host = host
        self.build()

    def build(self) -> None:
        raise NotImplementedError

    def fill(self, trace: Trace) -> None:
        """Called when the tab is first opened on a trace, so an unopened tab costs nothing."""

    def link(self, event: int, text: str = "") -> Piece:
        return Piece(
            text or f"event {event}", action=partial(self.host.reveal, event), title="Show this event"
        )


def typed_number(text: str, subject: str) -> int:
    try:
        return int(text.strip().replace(",", ""), 0)
    except ValueError:
        raise ExplorerError(f"{subject} must be a number, such as 1044 or 0x414") from None
