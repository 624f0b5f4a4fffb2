"""Basic blocks and loops, from the jumps whose targets are known."""

import numpy as np
import pandas as pd

from explorer.ascend.tables import require_columns
from explorer.core.columns import nullable

# (mask, value) of the scalar JUMP, JUMPR, END and RET, and of SEND. A SIMT instruction may be predicated.
_NEVER_FALLS_THROUGH = {
    "scalar": (
        (0xFFE00000, 0x40000000),
        (0xFFFE0000, 0x40240000),
        (0xFFE00000, 0x41600000),
        (0xFFE1F000, 0x4061F000),
    ),
    "simd": ((0xC000003F, 0xC0000017),),
}
_NONE = -1


def mark_loops(instructions: pd.DataFrame) -> pd.DataFrame:
    """Return a table of instructions, from `sweep` or a kernel, with its blocks and loops marked.

    Three columns are added. `block` is the address of the row's basic block, `loop` is the address of the
    head of its innermost loop, and `loop_depth` counts the loops around it. A jump backwards is a loop only
    if control can come round to it again.
    """
    require_columns(
        instructions, ("address", "word", "kind", "byte_size", "mode", "target"), "sweep or a kernel"
    )
    addresses = instructions["address"].to_numpy()
    jumps = jump_rows(instructions)
    joined = _follows_on(instructions)
    leads = ~joined
    leads[1:] |= instructions["kind"].isin(["branch", "return"]).to_numpy()[:-1]
    leads[jumps[jumps != _NONE]] = True
    block = leads.cumsum() - 1
    firsts = leads.nonzero()[0]
    lasts = np.append(firsts[1:] - 1, len(leads) - 1)[: len(firsts)]
    falls = np.append(joined[1:], False)[lasts] & ~_stops(instructions)[lasts]
    onward = np.where(falls, np.arange(len(firsts)) + 1, _NONE)
    taken = np.where(jumps[lasts] == _NONE, _NONE, block[jumps[lasts]])
    heads, depths = _LoopFinder(onward.tolist(), taken.tolist()).nest()
    return instructions.assign(
        block=addresses[firsts][block],
        loop=nullable(addresses[firsts][heads][block], (heads == _NONE)[block]),
        loop_depth=depths[block],
    )


def jump_rows(instructions: pd.DataFrame) -> np.ndarray:
    """Return for each row the position of the row that it branches to within its function, or else -1."""
    addresses = instructions["address"].to_numpy()
    rows = ((instructions["kind"] == "branch") & instructions["target"].notna()).to_numpy().nonzero()[0]
    wanted = instructions["target"].to_numpy(np.uint64, na_value=0)[rows]
    order = addresses.argsort(kind="stable")
    found = order[addresses[order].searchsorted(wanted).clip(max=len(order) - 1)]
    lands = addresses[found] == wanted
    if "function" in instructions:
        functions = instructions["function"].cat.codes.to_numpy()
        lands &= functions[found] == functions[rows]
    jumps = np.full(len(addresses), _NONE)
    jumps[rows[lands]] = found[lands]
    return jumps


def _follows_on(instructions: pd.DataFrame) -> np.ndarray:
    """Whether each row comes straight after the one before, in the same function."""
    joined = np.zeros(len(instructions), dtype=bool)
    joined[1:] = np.diff(instructions["address"]) == instructions["byte_size"].to_numpy(np.uint64)[:-1]
    if "function" in instructions:
        joined[1:] &= np.diff(instructions["function"].cat.codes) == 0
    return joined


def _stops(instructions: pd.DataFrame) -> np.ndarray:
    words = instructions["word"].to_numpy()
    stops = np.zeros(len(words), dtype=bool)
    for mode, patterns in _NEVER_FALLS_THROUGH.items():
        in_mode = (instructions["mode"] == mode).to_numpy()
        for mask, value in patterns:
            stops |= in_mode & (words & mask == value)
    return stops


class _LoopFinder:
    """Wei, Mao, Zou and Chen's loop nesting: one depth-first search, even where a loop has two ways in."""

    def __init__(self, onward: list[int], taken: list[int]) -> None:
        self._successors = [[b for b in pair if b != _NONE] for pair in zip(taken, onward, strict=True)]
        self._seen = [False] * len(onward)
        self._is_head = [False] * len(onward)
        self._outer = [_NONE] * len(onward)
        """The head of the innermost loop around each block, not counting a loop that it heads itself."""
        self._position = [0] * len(onward)
        """On the search's current path, from 1; 0 when off it."""
        self._order: list[int] = []

    def nest(self) -> tuple[np.ndarray, np.ndarray]:
        """For each block, the head of its innermost loop and how many loops it is in."""
        for root, seen in enumerate(self._seen):
            if not seen:
                self._search(root)
        depths = [0] * len(self._order)
        for block in self._order:
            outer = self._outer[block]
            depths[block] = self._is_head[block] + (depths[outer] if outer != _NONE else 0)
        heads = [block if self._is_head[block] else outer for block, outer in enumerate(self._outer)]
        return np.array(heads, dtype=np.int64), np.array(depths, dtype=np.int64)

    def _search(self, root: int) -> None:
        path = [root]
        while path:
            block = path[-1]
            if not self._seen[block]:
                self._seen[block], self._position[block] = True, len(path)
                self._order.append(block)
            if not self._successors[block]:
                self._position[path.pop()] = 0
                if path:
                    self._enclose(path[-1], self._outer[block])
                continue
            successor = self._successors[block].pop()
            if not self._seen[successor]:
                path.append(successor)
                continue
            if self._position[successor]:
                self._is_head[successor] = True
            while successor != _NONE and not self._position[successor]:
                successor = self._outer[successor]
            self._enclose(block, successor)

    def _enclose(self, block: int, head: int) -> None:
        """Weave `head` into the chain of loops around `block`, which is kept innermost first."""
        while head not in (_NONE, block):
            outer = self._outer[block]
            if outer == _NONE or self._position[outer] < self._position[head]:
                self._outer[block] = head
                block, head = head, outer
            else:
                block = outer
