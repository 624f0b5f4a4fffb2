"""A walk that goes as far as it can, for a map that may be damaged."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.errors import DecodeError, whole_number
from explorer.refmap.trail import Trail
from explorer.refmap.walking import as_bytes, walk


@dataclass(frozen=True)
class Attempt:
    """A walk that may have failed, as `try_walk` returns it.

    `steps` holds the steps that it took from `base`, and `fault` is the damage that ended it, or None.
    """

    steps: Trail
    fault: DecodeError | None
    base: int

    @property
    def slots(self) -> pd.DataFrame:
        """A table with a row for each slot that was visited, with its `offset` and `address`."""
        offsets = np.array(self.steps.offsets, np.int64)
        addresses = offsets.view(np.uint64) + np.uint64(self.base % (1 << 64))
        return pd.DataFrame({"offset": offsets, "address": addresses})


def try_walk(
    data: bytes | str,
    index: int = 0,
    *,
    kind: str = "instance",
    reference_size: int = 8,
    base: int = 0,
    object_size: int | None = None,
    stop_at: int | None = None,
) -> Attempt:
    """Walk a map as `walk` does, but return any damage beside the slots before it, rather than raising it.

    With `stop_at`, the walk stops once it has visited the slot at that offset.
    """
    table, base = as_bytes(data), whole_number(base, "base")
    last = None if stop_at is None else base + whole_number(stop_at, "stop_at")
    try:
        done = walk(
            table,
            index,
            kind=kind,
            reference_size=reference_size,
            base=base,
            visitor=None if last is None else lambda address: address != last,
            object_size=object_size,
        )
    except DecodeError as fault:
        steps = fault.steps if isinstance(fault.steps, Trail) else Trail(table, kind, base)
        return Attempt(steps, fault.with_traceback(None), base)
    return Attempt(done.steps, None, base)
