"""Turns the calls of an allocator into blocks, each with the calls that made and freed it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain
from explorer.wasm.calls import Stacks
from explorer.wasm.module.allocators import Role

NEVER = np.iinfo(np.int64).max
# No memory reaches this address, and sums of such numbers still fit 64 bits.
_BEYOND_MEMORY = 1 << 56


class Blocks(NamedTuple):
    """A row for each block, in the order in which they were allocated. Times are the ids of events."""

    call: np.ndarray
    born: np.ndarray
    """The return of the call."""
    start: np.ndarray
    size: np.ndarray
    end: np.ndarray
    """The end of what may be used, which is further than was asked for if the program asked how far."""
    freed: np.ndarray
    """The call that freed it, or NEVER."""
    stayed: np.ndarray
    """Whether `realloc` gave it a new size at the same address, so that pointers to it stay good."""


class BadFree(NamedTuple):
    call: int
    address: int
    block: int
    """The last block that started at the address, or ABSENT."""


@dataclass
class Ledger:
    """The outermost calls of the allocator, from `first` to `last`, and what they did."""

    first: np.ndarray
    last: np.ndarray
    blocks: Blocks
    bad_frees: list[BadFree]

    def is_inside(self, count: int) -> np.ndarray:
        """Return whether each of `count` events happened within a call of the allocator."""
        steps = np.zeros(count + 1, np.int8)
        steps[self.first + 1] += 1
        steps[self.last + 1] -= 1
        return np.cumsum(steps[:-1], dtype=np.int8) > 0


def read_ledger(
    events: pd.DataFrame, stacks: Stacks, roles: dict[int, Role], arguments: pd.DataFrame, is_64: bool
) -> Ledger:
    """`arguments` has a row for each call of a function in `roles`, by the call's id."""
    calls = arguments.index.to_numpy()
    last = np.where(stacks.last[calls] == vocabulary.ABSENT, len(events) - 1, stacks.last[calls])
    is_outermost = calls > np.maximum.accumulate(np.append(-1, last[:-1]))[: len(calls)]
    calls, last = calls[is_outermost], last[is_outermost]
    kind, address, numbers = (plain(events, column) for column in ("kind", "address", "int_value"))
    has_returned = (kind[last] == vocabulary.RETURN) & (stacks.owner[last] == calls)
    mask = (1 << (64 if is_64 else 32)) - 1

    rows: list[list[int]] = []
    latest: dict[int, int] = {}
    bad_frees = []
    size_at, end_at, freed_at, stayed_at = map(Blocks._fields.index, ("size", "end", "freed", "stayed"))
    columns = (
        calls,
        last,
        plain(events, "function")[calls],
        has_returned,
        numbers[last],
        arguments[is_outermost].to_numpy(),
    )
    for call, end, function, returned, result, given in zip(*(c.tolist() for c in columns), strict=True):
        role, result = roles[function], result & mask if returned else 0
        if role.stores_at is not None:
            inside = slice(call, end)
            stored = numbers[inside][
                (kind[inside] == vocabulary.STORE) & (address[inside] == given[role.stores_at])
            ]
            result = int(stored[-1]) & mask if len(stored) and not result else 0
        size = math.prod(given[parameter] for parameter in role.size)
        if role.frees is not None and (old := given[role.frees]):
            block = latest.get(old, vocabulary.ABSENT)
            if block == vocabulary.ABSENT or rows[block][freed_at] != NEVER:
                bad_frees.append(BadFree(call, old, block))
            elif not role.size or result or (returned and not size):
                rows[block][freed_at], rows[block][stayed_at] = call, bool(role.size) and result == old
        if role.measures is not None and given[role.measures] in latest:
            row = rows[latest[given[role.measures]]]
            row[end_at] = given[role.measures] + max(row[size_at], min(result, _BEYOND_MEMORY))
        # sbrk fails with -1, and shrinks the heap if it is given a negative size.
        if role.size and result and result + size < min(mask, _BEYOND_MEMORY):
            latest[result] = len(rows)
            rows.append([call, end, result, size, result + size, NEVER, False])
    table = np.array(rows, np.int64).reshape(-1, len(Blocks._fields))
    return Ledger(calls, last, Blocks(*table.T.copy()), bad_frees)
