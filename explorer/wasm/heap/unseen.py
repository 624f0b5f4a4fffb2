"""Looks for signs that some of the allocator ran outside the calls that were watched.

Blocks would then be missing or of the wrong size, and every fault in doubt.
"""

import numpy as np
import pandas as pd

from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.heap.block_scan import Events
from explorer.wasm.heap.blocks import Ledger
from explorer.wasm.module.allocators import is_well_known, role_of
from explorer.wasm.module.source_lines import SourceLines

# The first block's header lies within so many bytes before it.
_HEADER_ROOM = 64


def inlined_access(
    table: pd.DataFrame, events: Events, ledger: Ledger, lines: SourceLines, blocks: np.ndarray
) -> int | None:
    """Return the first access outside the allocator's calls that is the allocator's own, if any is.

    Its source may say so. Without DWARF, the sign is an instruction that only ever reads the header of a
    block. `blocks` has the block of each event.
    """
    ids = np.flatnonzero(events.is_checked & present(table, "position"))
    rows, positions = pd.factorize(plain(table, "position")[ids])
    chains = lines.places(positions.tolist())
    is_named = [
        any(role_of(place.function) or is_well_known(place.file) for place in chain) for chain in chains
    ]
    is_header = (
        (events.kind[ids] == vocabulary.LOAD) & (events.width[ids] >= 4) & (blocks[ids] == vocabulary.ABSENT)
    )
    is_header &= pd.Index(events.address[ids] + events.width[ids]).isin(ledger.blocks.start)
    reads_only_headers = np.bincount(rows[~is_header], minlength=len(positions)) == 0
    lacks_dwarf = np.array([not chain[0].function for chain in chains], bool)
    return _first(ids[(np.array(is_named, bool) | reads_only_headers & lacks_dwarf)[rows]])


def shared_state(
    events: Events, ledger: Ledger, is_inside: np.ndarray, before: int, limit: int
) -> int | None:
    """Return the first store outside the allocator's calls to a variable of the allocator, if there is one.

    Such a variable lies outside the heap, and each call but the first reads it before writing it, which
    tells it from a place on the stack. After the event `before`, a damaged heap may mislead the allocator.
    """
    address = events.address
    is_static = (address < ledger.blocks.start.min() - _HEADER_ROOM) | (address >= limit)
    ids = np.flatnonzero((is_inside & is_static & (events.kind <= vocabulary.STORE))[:before])
    accesses = pd.DataFrame(
        {
            "address": address[ids],
            "call": ledger.first.searchsorted(ids),
            "is_store": events.kind[ids] == vocabulary.STORE,
        }
    )
    by_call = accesses.groupby(["address", "call"])["is_store"].agg(["first", "any"]).reset_index()
    updated = by_call["address"][by_call["any"] & ~by_call["first"]]
    overwritten = by_call["address"][by_call["first"] & by_call["address"].duplicated()]
    stores = np.flatnonzero(events.is_checked & (events.kind == vocabulary.STORE))
    stores = stores[stores > ledger.first[0]]
    return _first(stores[pd.Index(address[stores]).isin(np.setdiff1d(updated, overwritten))])


def _first(ids: np.ndarray) -> int | None:
    return int(ids[0]) if len(ids) else None
