"""Tiles whose areas stand for amounts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from explorer.widgets.parts.content import printable
from explorer.widgets.parts.part import Part, State

_LONGEST_NAME = 300


class Tile(NamedTuple):
    """One tile. `amount` is positive, and `detail` says it in words."""

    name: str
    amount: int
    detail: str
    style: str = "grey"
    action: Callable[[], object] | None = None
    is_chosen: bool = False


class Treemap(Part):
    """Give `tiles` with the largest first, and no more than a few hundred. Backspace calls `on_leave`."""

    kind = "treemap"

    def __init__(self, label: str, on_leave: Callable[[], object], *, empty: str) -> None:
        super().__init__()
        self.label = label
        self.empty = empty
        self.tiles: Sequence[Tile] = ()
        self._left = on_leave

    def on_leave(self) -> None:
        self._left()

    def state(self) -> State:
        tiles = [
            {
                "text": printable(tile.name, _LONGEST_NAME),
                "amount": float(tile.amount),
                "detail": tile.detail,
                "style": tile.style,
                "chosen": tile.is_chosen,
            }
            | ({"action": self.register(tile.action)} if tile.action else {})
            for tile in self.tiles
        ]
        return {"label": self.label, "empty": self.empty, "tiles": tiles}
