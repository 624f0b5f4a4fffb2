"""Call stacks, the table of calls and the counts by function."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.stack_scan import match_calls

_ENDINGS = ("returned", "unwound", "open", "unknown")


@dataclass(frozen=True)
class Stacks:
    owner: np.ndarray
    """For each event, the id of the call it belongs to, or ABSENT. A call belongs to its caller."""
    last: np.ndarray
    """For each call, the id of its last event, or ABSENT if the trace ends first."""
    breaks: np.ndarray
    """Events at a depth that one thread could not have reached."""
    broken: np.ndarray | None
    """Whether each event is in an outermost call that holds such a break."""


def find_stacks(events: pd.DataFrame) -> Stacks | None:
    """Rebuild the stacks, and fill in the depth of accesses and the function and tier of returns."""
    kind = plain(events, "kind")
    if not (kind >= vocabulary.CALL).any():
        return None
    depth, function = plain(events, "depth"), plain(events, "function").copy()
    # A write that the host makes outside any import is in no function.
    is_outside = ~present(events, "function") & (kind == vocabulary.STORE)
    function[is_outside] = np.iinfo(function.dtype).max
    owner, stack, breaks = (np.empty(len(kind), np.int64) for _ in range(3))
    last = np.full(len(kind), vocabulary.ABSENT, np.int64)
    breaks = breaks[: match_calls(kind, depth, function, owner, last, stack, breaks)].copy()
    broken = None
    if len(breaks):
        outermost = np.cumsum((kind == vocabulary.CALL) & (depth == 1))
        broken = np.isin(outermost, outermost[breaks])
        owner[broken] = vocabulary.ABSENT

    is_access, orphan = kind < vocabulary.CALL, owner == vocabulary.ABSENT
    events["depth"] = nullable(np.where(is_access, depth[owner], depth), is_access & orphan)
    returns = np.flatnonzero((kind == vocabulary.RETURN) & ~orphan)
    tier = plain(events, "tier")
    function[returns], tier[returns] = function[owner[returns]], tier[owner[returns]]
    events["function"] = nullable(function, ((kind == vocabulary.RETURN) & orphan) | is_outside)
    events["tier"] = categorical(tier, vocabulary.TIERS)
    if "instance" in events:
        source = np.arange(len(kind))
        source[returns] = owner[returns]
        events["instance"] = events["instance"].array.take(source)
    return Stacks(owner, last, breaks, broken)


def call_table(events: pd.DataFrame, stacks: Stacks | None) -> pd.DataFrame:
    kind = plain(events, "kind")
    ids = np.flatnonzero(kind == vocabulary.CALL)
    parent, last = (stacks.owner[ids], stacks.last[ids]) if stacks else (ids, ids)
    is_open = last == vocabulary.ABSENT
    last = np.where(is_open, len(kind) - 1, last)
    returned = (kind[last] == vocabulary.RETURN) & (stacks.owner[last] == ids if stacks else False)
    broken = stacks.broken[ids] if stacks and stacks.broken is not None else np.zeros(len(ids), bool)
    ending = np.select(
        [broken, returned, is_open], [_ENDINGS.index(e) for e in ("unknown", "returned", "open")], 1
    )
    calls = events.iloc[ids].filter(["line", "function", "function_name", "tier", "depth"])
    return calls.assign(
        parent=nullable(parent, parent == vocabulary.ABSENT),
        last=nullable(last, broken.copy()),
        events=nullable(last - ids + 1, broken.copy()),
        ending=categorical(ending, _ENDINGS),
        int_value=events["int_value"].array.take(np.where(returned, last, -1), allow_fill=True),
        float_value=np.where(returned, events["float_value"].to_numpy()[last], np.nan),
    )


def function_table(events: pd.DataFrame, names: dict[int, str]) -> pd.DataFrame:
    """A row for each function, and one with no function for the accesses that could be in several."""
    kind = plain(events, "kind")
    counted = kind != vocabulary.RETURN
    functions = np.where(present(events, "function"), plain(events, "function"), np.int64(1 << 32))[counted]
    row, functions = pd.factorize(functions, sort=True)
    kind, width = kind[counted], plain(events, "width")[counted]

    def by_kind(weights: np.ndarray | None) -> np.ndarray:
        cells = np.bincount(
            row * len(vocabulary.KINDS) + kind, weights, len(functions) * len(vocabulary.KINDS)
        )
        return cells.reshape(-1, len(vocabulary.KINDS)).astype(np.int64).T

    counts, widths = by_kind(None), by_kind(width)
    is_unsure = np.isin(plain(events, "attribution")[counted], (vocabulary.DOUBTFUL, vocabulary.UNKNOWN))
    return pd.DataFrame(
        {
            "function": nullable(functions.astype(np.uint32), functions == 1 << 32),
            "name": pd.array([names.get(function) for function in functions.tolist()], dtype="str"),
            "calls": counts[vocabulary.CALL],
            "loads": counts[vocabulary.LOAD],
            "stores": counts[vocabulary.STORE],
            "bytes": widths[vocabulary.LOAD] + widths[vocabulary.STORE],
            "bytes_loaded": widths[vocabulary.LOAD],
            "bytes_stored": widths[vocabulary.STORE],
            "globals": counts[vocabulary.GLOBAL_GET : vocabulary.CALL].sum(axis=0),
            "doubtful": np.bincount(row[is_unsure], minlength=len(functions)),
        }
    )
