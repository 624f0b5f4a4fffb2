"""A tab of an explorer."""

from typing import ClassVar, Generic, TypeVar

from explorer.widgets.parts.layout import Stack
from explorer.widgets.parts.table import Table

H = TypeVar("H")


class TabPage(Stack, Generic[H]):
    """One tab of an explorer, which is its `host`. A subclass fills it in `build`."""

    tab: ClassVar[str]
    table: Table | None = None
    """Gives the explorer's `frame`, `code`, filter and selection while the tab is open."""

    def __init__(self, host: H) -> None:
        super().__init__()
        self.host = host
        self.build()

    def build(self) -> None:
        """Make the tab's parts, and `derive` the answers that they show."""
        raise NotImplementedError
