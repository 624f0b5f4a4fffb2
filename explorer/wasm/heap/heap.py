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
from explorer.wasm.heap.block_scan import Cells, Events, Found
from explorer.wasm.heap.blocks import NEVER, Ledger, read_ledger
from explorer.wasm.heap.pointers import pointer_blocks
from explorer.wasm.module.allocators import Role, is_well_known
from explorer.wasm.module.source_lines import SourceLines

_UNSEEN = "Part of the allocator is inlined or has no known name"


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
        self, program: Program, arguments: pd.DataFrame, is_own: np.ndarray, in_memory: np.ndarray
    ) -> None:
        self._program, self._is_own = program, is_own
        table, self._is_64 = program.events, program.module.memories[0].is_64
        self.ledger: Ledger = read_ledger(table, program.stacks, program.roles, arguments, self._is_64)
        self._is_inside = self.ledger.is_inside(len(table))
        self._events = self._event_arrays(in_memory)
        self._found = Found(
            *(np.full(len(table), vocabulary.ABSENT, t) for t in (np.int32, np.int8, np.int32))
        )
        overlap = vocabulary.ABSENT
        if len((blocks := self.ledger.blocks).start):
            starts = np.unique([blocks.start, blocks.start + 1, blocks.end])
            cells = Cells(starts, np.full(len(starts), vocabulary.ABSENT))
            overlap = block_scan.find_blocks(self._events, blocks, cells, self._limit, self._found)
        for call, address, block in self.ledger.bad_frees:
            self._mark_bad_free(call, address, block)
        self._check_that_all_was_seen(overlap)

    @property
    def block_of_event(self) -> np.ndarray:
        return self._found.block

    @cached_property
    def faults(self) -> pd.DataFrame:
        """A row for each faulty event, by its id, with its `fault`, `block`, `address` and `width`."""
        block, fault, blocks = self._found.block.copy(), self._found.fault.copy(), self.ledger.blocks
        address = self._events.address.copy()
        for call, freed, _ in self.ledger.bad_frees:
            address[call] = min(freed, NEVER)
        has_freed = blocks.freed != NEVER
        address[blocks.freed[has_freed]] = blocks.start[has_freed]
        if not self._is_64 and len(blocks.start) and blocks.freed.min() < blocks.born[-1]:
            program, is_free = self._program, np.zeros(len(block), bool)
            is_free[blocks.freed[has_freed]] = True
            is_followed = self._is_own & ~self._is_inside
            through = pointer_blocks(
                program.events, self._events, self._found.pointee, is_followed, program.module, program.sites
            )
            ids = np.flatnonzero((through != vocabulary.ABSENT) & (self._events.is_checked | is_free))
            old = through[ids]
            is_stale = (blocks.freed[old] < ids) & (blocks.stayed[old] == 0)
            ids = ids[is_stale & (blocks.start[old] <= address[ids]) & (address[ids] < blocks.end[old])]
            block[ids] = through[ids]
            fault[ids] = np.where(is_free[ids], block_scan.DOUBLE_FREE, block_scan.USE_AFTER_FREE)
        ids = np.flatnonzero(fault != vocabulary.ABSENT)
        columns = {"fault": fault, "block": block, "address": address, "width": self._events.width}
        return pd.DataFrame({name: column[ids] for name, column in columns.items()}, ids)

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
        if (
            len(faulty)
            and found.fault[first_fault] == block_scan.INVALID_FREE
            and found.block[first_fault] < 0
        ):
            raise UnseenAllocatorError(
                f"{_UNSEEN}, or else event {first_fault} is a bug: it frees what no known function gave out."
            )
