"""Finds the block that each pointer came from, which tells a stale pointer from an equal new one."""

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.core.ragged import group_starts
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.call_sites import CallSites
from explorer.wasm.heap.block_scan import Events
from explorer.wasm.heap.pointer_scan import POINTER_BYTES, Held, Uses, follow_pointers
from explorer.wasm.module.addends import MOST_ADDENDS, FunctionAddends, Use
from explorer.wasm.module.flow import Body
from explorer.wasm.module.signatures import Signatures


def pointer_blocks(
    table: pd.DataFrame,
    events: Events,
    pointee: np.ndarray,
    is_followed: np.ndarray,
    module: Module,
    sites: CallSites,
) -> np.ndarray:
    """Return the block from which each access got its address, or each call its first argument, or ABSENT."""
    uses, slot_count = _uses(table, events, is_followed, module, sites)
    word_count = int(events.address[events.is_checked].max(initial=0)) // POINTER_BYTES + 1
    # Pages of these that no store touches are never really allocated.
    slots, words = (
        Held(np.zeros(count, np.int32), np.zeros(count, np.int64)) for count in (slot_count, word_count)
    )
    through = np.empty(len(table), np.int32)
    follow_pointers(events, pointee, uses, slots, words, np.zeros(len(table), np.int64), through)
    return through


def _uses(
    table: pd.DataFrame, events: Events, is_followed: np.ndarray, module: Module, sites: CallSites
) -> tuple[Uses, int]:
    """Return the uses, and how many slots the deepest stack needs."""
    function, is_call = plain(table, "function"), events.kind == vocabulary.CALL
    is_followed = is_followed & (events.owner != vocabulary.ABSENT) & is_followed[events.owner]
    position = np.where(
        present(table, "position") & is_followed & ~_is_hosts(table), plain(table, "position"), 0
    )
    calls = np.flatnonzero(is_call & is_followed)
    numbers, answers = sites.of_each(calls)
    position[calls] = np.array([found[0] if len(found) == 1 else 0 for found in answers], np.uint32)[numbers]

    signatures, described = Signatures(module), dict[int, Use]()
    frame_slots, ran = 1, set(pd.unique(position).tolist())
    for index in np.unique(function[events.owner[is_followed & (is_call | (position > 0))]]).tolist():
        addends = FunctionAddends(Body(module, index), signatures, index, module.imported_functions, ran)
        described |= addends.uses
        frame_slots = max(
            frame_slots, addends.slot_count, *(len(use.operands) for use in addends.uses.values())
        )
    by_host = is_call & (events.owner == vocabulary.ABSENT)
    is_ours = [bool(found) and all(site in described for site in found) for found in answers]
    by_host[calls] = ~np.array(is_ours, bool)[numbers]
    rows, positions = pd.factorize(position)
    listed = [described.get(at) for at in positions.tolist()]
    rows[np.array([use is None for use in listed])[rows]] = vocabulary.ABSENT
    found = [use or Use([], vocabulary.ABSENT) for use in listed]
    counts = np.array([len(use.operands) for use in found], np.int64)
    padding = [vocabulary.ABSENT] * MOST_ADDENDS
    slots = [[*operand, *padding][:MOST_ADDENDS] for use in found for operand in use.operands]
    first_slot = np.where(is_call, plain(table, "depth"), 0).astype(np.int64) * frame_slots
    uses = Uses(
        rows,
        np.array([use.slot for use in found], np.int64),
        group_starts(counts),
        counts,
        np.array(slots, np.int64).reshape(-1, MOST_ADDENDS),
        first_slot,
        by_host,
    )
    return uses, int(first_slot.max()) + frame_slots


def _is_hosts(table: pd.DataFrame) -> np.ndarray:
    """A write by the host has the position of the call to it, whose first argument is not its address."""
    return np.asarray(table["origin"] == "host")
