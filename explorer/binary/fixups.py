"""The places in a file's data that a linker or the loader has yet to fill in, whatever its container."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

FIXUP = np.dtype(
    [
        ("address", np.uint64),
        ("byte_size", np.uint64),
        ("target", np.uint64),  # the address that is stored; with an `external`, the distance from that
        ("external", np.int64),  # a row of `Fixups.externals`, or -1
        ("adds_contents", bool),  # whether what the place holds is added to `target`
        ("is_understood", bool),
    ]
)


class Pointer(NamedTuple):
    """A place that is filled with the address `target`, or with that much more than a `symbol`'s."""

    address: int
    byte_size: int
    target: int
    symbol: str | None = None
    is_understood: bool = True


class Fixups(NamedTuple):
    """`rows` has a `FIXUP` for each relocation. `is_complete` is false if a table could not be read."""

    rows: np.ndarray
    externals: list[str]
    is_complete: bool

    @classmethod
    def of(cls, pointers: Iterable[Pointer] = (), is_complete: bool = True) -> Self:
        """Make the table from a row for each place."""
        numbers: dict[str | None, int] = {None: -1}
        rows = [
            (at % 2**64, size, target % 2**64, numbers.setdefault(symbol, len(numbers) - 1), False, is_known)
            for at, size, target, symbol, is_known in pointers
        ]
        return cls(np.array(rows, FIXUP), [name for name in numbers if name is not None], is_complete)

    @classmethod
    def joined(cls, parts: Iterable["Fixups"]) -> Self:
        """Make one table of several, in address order."""
        tables, externals, is_complete = [np.empty(0, FIXUP)], list[str](), True
        for part in parts:
            tables.append(part.rows.copy())
            tables[-1]["external"][part.rows["external"] >= 0] += len(externals)
            externals += part.externals
            is_complete &= part.is_complete
        rows = np.concatenate(tables)
        return cls(rows[np.argsort(rows["address"], kind="stable")], externals, is_complete)
