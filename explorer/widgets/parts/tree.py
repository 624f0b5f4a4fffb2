"""A tree that expands lazily: the rows part, with a depth and an expander on each row."""

from typing import Any, Protocol

import numpy as np
import pandas as pd

from explorer.widgets.parts.part import State
from explorer.widgets.parts.rows import Listener, Rows
from explorer.widgets.parts.tracking import Tracked


class TreeSource(Protocol):
    """Nodes are whole numbers."""

    def __len__(self) -> int: ...

    def __contains__(self, node: int) -> bool: ...

    def roots(self) -> np.ndarray: ...

    def children(self, node: int) -> np.ndarray: ...

    def parent(self, node: int) -> int | None: ...

    def has_children(self, nodes: np.ndarray) -> np.ndarray: ...

    def describe(self, nodes: np.ndarray) -> pd.DataFrame:
        """Return the rows of the table's call that have `nodes` as their labels."""


class Tree(Rows):
    source: TreeSource
    _shape = Tracked[None]()

    def __init__(self, label: str, height: int, listener: Listener) -> None:
        super().__init__(label, height, listener)
        self.nodes = self._depths = np.empty(0, np.int64)
        """Those that are on screen or can be scrolled to, in order."""

    def show(self, source: TreeSource) -> None:
        self.nodes = np.asarray(source.roots(), np.int64)
        self._depths = np.zeros(len(self.nodes), np.int32)
        self.source = source
        self.position = None
        Tree._shape.touch(self)

    @property
    def opened(self) -> list[int]:
        """The nodes whose children are listed. A rule that reads this follows the user's expanders."""
        _ = self._shape
        opened: list[int] = self.nodes[:-1][np.diff(self._depths) > 0].tolist()
        return opened

    def has(self, label: Any) -> bool:
        return (
            isinstance(label, int | np.integer) and not isinstance(label, bool) and int(label) in self.source
        )

    def locate(self, label: Any) -> int | None:
        """Open the way to a node, and return its position."""
        if not self.has(label):
            return None
        path = [label]
        while (parent := self.source.parent(path[-1])) is not None:
            path.append(parent)
        position = 0
        for step in reversed(path):
            position += int(np.argmax(self.nodes[position:] == step))
            if step != label:
                self.expand(position)
        return position

    def _is_open(self, position: int) -> bool:
        return position + 1 < len(self.nodes) and bool(self._depths[position + 1] > self._depths[position])

    def expand(self, position: int) -> None:
        if not self._is_open(position):
            self._replace_below(position, position + 1, self.source.children(int(self.nodes[position])))

    def collapse(self, position: int) -> None:
        outside = np.append(self._depths[position + 1 :] <= self._depths[position], True)
        end = position + 1 + int(np.argmax(outside))
        if self.position is not None and position < self.position < end:
            self.pick(position)
        self._replace_below(position, end, self.nodes[:0])

    def _replace_below(self, position: int, end: int, children: np.ndarray) -> None:
        depths = np.full(len(children), self._depths[position] + 1)
        self.nodes = np.concatenate([self.nodes[: position + 1], children, self.nodes[end:]], dtype=np.int64)
        self._depths = np.concatenate([self._depths[: position + 1], depths, self._depths[end:]])
        Tree._shape.touch(self)
        if self.position is not None and self.position >= end:
            self.position += len(children) - (end - position - 1)

    def on_toggle(self, position: int) -> None:
        if position < len(self.nodes):
            (self.collapse if self._is_open(position) else self.expand)(position)

    def on_inward(self) -> None:
        if self.position is None:
            return
        if self._is_open(self.position):
            self._move(self.position + 1)
        else:
            self.expand(self.position)

    def on_outward(self) -> None:
        if self.position is None:
            return
        if self._is_open(self.position):
            self.collapse(self.position)
        elif depth := self._depths[self.position]:
            self._move(int(np.flatnonzero(self._depths[: self.position] < depth)[-1]))

    def _move(self, position: int) -> None:
        self.scroll_to(position)
        self.pick(position)

    def count(self) -> int:
        return len(self.nodes)

    def page(self, start: int, stop: int) -> pd.DataFrame:
        return self.arrangement.answer.completed(self.source.describe(self.nodes[start:stop]))

    def lines(self, start: int, stop: int) -> list[State]:
        lines = super().lines(start, stop)
        branching = self.source.has_children(self.nodes[start:stop])
        for position, (line, branches) in enumerate(zip(lines, branching, strict=True), start):
            line["depth"] = int(self._depths[position])
            if branches:
                line["open"] = self._is_open(position)
        return lines

    def state(self) -> State:
        return super().state() | {"tree": True, "height": self.height}
