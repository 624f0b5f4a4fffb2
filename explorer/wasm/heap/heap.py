"""The heap of a recording: its blocks, the block of each access, and its faults."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain
from explorer.wasm.call_sites import CallSites
from explorer.wasm.calls import Stacks
from explorer.wasm.heap import block_scan, unseen
from explorer.wasm.heap.block_scan import Cells, Copies, Events, Found
from explorer.wasm.heap.blocks import NEVER, Ledger, read_ledger
from explorer.wasm.heap.pointers import pointer_blocks
from explorer.wasm.module.allocators import Role, heap_floor, is_well_known
from explorer.wasm.module.source_lines import SourceLines

_UNSEEN = "Part of the allocator is inlined or has no known name"
_HEADER, _FARTHEST_BEFORE = 4, 256


class UnseenAllocatorError(Exception):
    """The blocks cannot be trusted. It never reaches a user, who gets its words in `heap_notes`."""


class Program(NamedTuple):
    """What a heap is worked out from."""

    events: pd.DataFrame
    stacks: Stacks
    module: Module
    lines: SourceLines
    sites: CallSites
    roles: dict[int, Role]


class Heap:
    """The heap of one instance. `is_own` marks its events, and `in_memory` the accesses to its memory."""

    def __init__(
        self,
        program: Program,
        arguments: pd.DataFrame,
        copies: pd.DataFrame,
        is_own: np.ndarray,
        in_memory: np.ndarray,
    ) -> None:
        self._program, self._is_own = program, is_own
        table, self._is_64 = program.events, program.module.memories[0].is_64
        self.ledger: Ledger = read_ledger(table, program.stacks, program.roles, arguments, self._is_64)
        self._is_inside = self.ledger.is_inside(len(table))
        self._events = self._event_arrays(in_memory)
        self._found = Found(
            *(np.full(len(table), vocabulary.ABSENT, t) for t in (np.int32, np.int8, np.int32))
        )
        floor = heap_floor(program.module, program.roles)
        self._floor = floor if (self.ledger.blocks.start >= floor).all() else 0
        copies = copies[self._events.is_checked[copies.index]]
        columns = copies.index, copies["address"], copies["length"], np.full(len(copies), vocabulary.ABSENT)
        self._copies = Copies(*(np.array(column, np.int64) for column in columns))
        overlap = vocabulary.ABSENT
        if len((blocks := self.ledger.blocks).start):
            starts = np.unique([blocks.start, blocks.start + 1, blocks.end])
            cells = Cells(starts, np.full(len(starts), vocabulary.ABSENT))
            overlap = block_scan.find_blocks(
                self._events, blocks, cells, self._limit, self._found, self._copies
            )
        for call, address, block in self.ledger.bad_frees:
            self._mark_bad_free(call, address, block)
        self._check_that_all_was_seen(overlap)

    @property
    def block_of_event(self) -> np.ndarray:
        return self._found.block

    @cached_property
    def faults(self) -> pd.DataFrame:
        """A row for each faulty event, by its id, with its `fault`, `block`, `address` and `width`.

        `reused_by` is the newer block that a stale pointer has hit, or ABSENT.
        """
        found = self._found
        ids = np.flatnonzero(found.fault != vocabulary.ABSENT)
        seen = self._rows(ids, found.fault[ids], found.block[ids])
        for call, freed, _ in self.ledger.bad_frees:
            seen.loc[call, "address"] = min(freed, NEVER)
        # What the pointer's descent shows overrules what the address alone suggests.
        rows = pd.concat([*self._faults_of_pointers(), seen, self._stale_copies()])
        return rows[~rows.index.duplicated()].sort_index()

    def _rows(self, ids: np.ndarray, fault: np.ndarray | int, block: np.ndarray) -> pd.DataFrame:
        columns = {"address": self._events.address[ids], "width": self._events.width[ids]}
        columns |= {"fault": fault, "block": block, "reused_by": vocabulary.ABSENT}
        return pd.DataFrame(columns, ids).astype(np.int64)

    def _stale_copies(self) -> pd.DataFrame:
        copies = self._copies
        rows = self._rows(copies.event, block_scan.USE_AFTER_FREE, copies.freed_block)
        return rows.assign(address=copies.source, width=copies.length)[rows["block"] != vocabulary.ABSENT]

    def _faults_of_pointers(self) -> list[pd.DataFrame]:
        """Return the uses of a pointer after its block was freed, and the stores below its block."""
        events, found, blocks, program = self._events, self._found, self.ledger.blocks, self._program
        if self._is_64 or not len(blocks.start):
            return []
        is_stray = events.is_checked & (events.kind == vocabulary.STORE)
        # A store below the first block is no fault by its address, since variables may lie there too.
        in_first_header = (events.address - blocks.start.min() + _HEADER).view(np.uint64) < _HEADER
        is_stray &= (found.fault != vocabulary.ABSENT) | (in_first_header & (self._floor > 0))
        if blocks.freed.min() > blocks.born[-1] and not is_stray.any():
            return []
        is_followed = self._is_own & ~self._is_inside
        through = pointer_blocks(
            program.events, events, found.pointee, is_followed, program.module, program.sites
        )
        has_freed, address, is_free = (
            blocks.freed != NEVER,
            events.address.copy(),
            np.zeros(len(through), bool),
        )
        is_free[blocks.freed[has_freed]] = True
        address[blocks.freed[has_freed]] = blocks.start[has_freed]
        ids = np.flatnonzero((through != vocabulary.ABSENT) & (events.is_checked | is_free))
        own, address = through[ids], address[ids]
        is_live, offset = blocks.freed[own] >= ids, address - blocks.start[own]
        is_stale = ~is_live & (blocks.stayed[own] == 0) & (offset >= 0) & (address < blocks.end[own])
        is_before = is_live & is_stray[ids] & (offset < 0) & (offset >= -_FARTHEST_BEFORE)

        stale, hit = ids[is_stale], found.block[ids[is_stale]]
        fault = np.where(is_free[stale], block_scan.DOUBLE_FREE, block_scan.USE_AFTER_FREE)
        reused_by = np.where(hit > own[is_stale], hit, vocabulary.ABSENT)
        return [
            self._rows(stale, fault, own[is_stale]).assign(address=address[is_stale], reused_by=reused_by),
            self._rows(ids[is_before], block_scan.BEFORE_THE_START, own[is_before]),
        ]

    def _event_arrays(self, in_memory: np.ndarray) -> Events:
        table = self._program.events
        kind, width, value = (plain(table, column) for column in ("kind", "width", "int_value"))
        is_pointer = (width == (8 if self._is_64 else 4)) | (kind == vocabulary.RETURN)
        value = np.where(is_pointer, value if self._is_64 else value & 0xFFFFFFFF, 0)
        address = plain(table, "address").view(np.int64)
        return Events(
            kind,
            self._program.stacks.owner,
            plain(table, "position"),
            address,
            width,
            value,
            in_memory & ~self._is_inside,
        )

    @cached_property
    def _limit(self) -> int:
        """An allocator of the program's own may carve up an array, which other variables follow."""
        module, blocks = self._program.module, self.ledger.blocks
        if any(is_well_known(module.functions[function].name) for function in self._program.roles):
            return int(NEVER)
        top = int(blocks.end.max())
        if info := self._program.lines.info:
            variables = info.globals().dropna(subset=["address", "byte_size"])
            ends = (variables["address"] + variables["byte_size"]).to_numpy(np.int64)
            around = ends[(variables["address"].to_numpy(np.int64) < top) & (ends >= top)]
            if len(around) or top > ends.max(initial=0):
                return int(around.min(initial=NEVER))
        return top

    def _mark_bad_free(self, call: int, address: int, block: int) -> None:
        blocks, fault = self.ledger.blocks, block_scan.DOUBLE_FREE
        if block == vocabulary.ABSENT:
            fault, address = block_scan.INVALID_FREE, min(address, int(NEVER))
            around = (
                (blocks.start < address)
                & (address <= blocks.end)
                & (blocks.born < call)
                & (blocks.freed > call)
            )
            block = int(around.argmax()) if around.any() else block
        self._found.block[call], self._found.fault[call] = block, fault

    def _check_that_all_was_seen(self, overlap: int) -> None:
        program, found = self._program, self._found
        faulty = np.flatnonzero(found.fault != vocabulary.ABSENT)
        first_fault = int(faulty[0]) if len(faulty) else len(found.fault)
        own = self._events._replace(is_checked=self._events.is_checked & self._is_own)
        sign = unseen.inlined_access(program.events, own, self.ledger, program.lines, found.block)
        if sign is None and len(self.ledger.blocks.start):
            sign = unseen.shared_state(own, self.ledger, self._is_inside, first_fault, self._limit)
        if sign is not None:
            name = program.events["function_name"].iloc[sign]
            where = name if isinstance(name, str) else f"function {program.events['function'].iloc[sign]}"
            raise UnseenAllocatorError(f"{_UNSEEN}: {where} does its work at event {sign}.")
        if vocabulary.ABSENT < overlap < first_fault:
            raise UnseenAllocatorError(
                f"{_UNSEEN}: event {overlap} gives out bytes that no known function freed."
            )
        # An address below the heap is no block of any allocator's, seen or not.
        in_heap = {call for call, address, _ in self.ledger.bad_frees if address >= self._floor}
        if first_fault in in_heap and found.block[first_fault] == vocabulary.ABSENT:
            raise UnseenAllocatorError(
                f"{_UNSEEN}, or else event {first_fault} is a bug: it frees what no known function gave out."
            )
