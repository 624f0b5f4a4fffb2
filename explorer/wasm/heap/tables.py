"""The heaps of all of a trace's instances, as the tables that `Trace` returns."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable, optional_integers
from explorer.wasm import vocabulary
from explorer.wasm.arrays import distinct_rows, plain
from explorer.wasm.frames import Frames
from explorer.wasm.heap.block_scan import FAULTS
from explorer.wasm.heap.blocks import NEVER, Blocks
from explorer.wasm.heap.heap import Heap


class HeapTables:
    """A block's id is that of the call that allocated it. With no heaps, `notes` says why."""

    def __init__(self, events: pd.DataFrame, frames: Frames, heaps: list[Heap], notes: list[str]) -> None:
        self._events, self._frames, self._heaps, self.notes = events, frames, heaps, notes
        none = Blocks(*np.empty((len(Blocks._fields), 0), np.int64))
        joined = np.concatenate([none, *(heap.ledger.blocks for heap in heaps)], axis=1)
        self._blocks = Blocks(*joined[:, joined[0].argsort()])

    @cached_property
    def allocations(self) -> pd.DataFrame:
        blocks = self._blocks
        is_freed = blocks.freed != NEVER
        freeing = self._places(blocks.freed[is_freed], "freed_").set_axis(blocks.call[is_freed])
        names = self._events["function_name"].array if len(blocks.call) else pd.Categorical([])
        table = pd.DataFrame(
            {
                "address": blocks.start.astype(np.uint64),
                "byte_size": blocks.size,
                "allocator": names.take(blocks.call).astype("str"),
            },
            pd.Index(blocks.call),
        )
        table = table.join(self._places(blocks.call, "allocated_").set_axis(table.index))
        return table.assign(freed=nullable(blocks.freed.copy(), ~is_freed)).join(freeing)

    @cached_property
    def _faulty(self) -> pd.DataFrame:
        """The faulty events. Those that misuse one block in one way from one line share a `first`."""
        blocks = ["block", "reused_by"]
        parts = [
            heap.faults.assign(**{name: _ids(heap, heap.faults[name].to_numpy()) for name in blocks})
            for heap in self._heaps
        ]
        none = pd.DataFrame(np.empty((0, 5), np.int64), columns=["fault", "address", "width", *blocks])
        faulty = pd.concat([none, *parts]).sort_index()
        ids = faulty.index.to_numpy(np.int64)
        numbers, examples = distinct_rows(
            faulty["fault"].to_numpy(), faulty["block"].to_numpy(), self._frames.user_sources(ids).codes
        )
        return faulty.assign(event=ids, end=faulty["address"] + faulty["width"], first=ids[examples][numbers])

    def fault_at(self, event: int) -> pd.DataFrame:
        return self.faults.loc[self._faulty["first"][self._faulty.index == event].to_numpy()]

    @cached_property
    def faults(self) -> pd.DataFrame:
        groups = self._faulty.groupby(["first", "fault", "block"])
        rows = groups.agg(
            last=("event", "last"),
            events=("event", "size"),
            address=("address", "min"),
            end=("end", "max"),
            reused_by=("reused_by", "first"),
        ).reset_index()
        first, block = rows["first"].to_numpy(np.int64), rows["block"].to_numpy(np.int64)
        of_block = self._described(block)
        table = pd.DataFrame(
            {
                "fault": categorical(rows["fault"].to_numpy(np.int64), FAULTS),
                "kind": self._events["kind"].array.take(first),
                **self._places(first, ""),
                "address": rows["address"].to_numpy(np.uint64),
                "offset": rows["address"] - of_block["address"],
                "byte_count": rows["end"] - rows["address"],
                "block": nullable(block, block == vocabulary.ABSENT),
                "block_size": of_block["byte_size"],
                **of_block[["allocated_source", "freed_source"]],
                "reused_source": self._described(rows["reused_by"].to_numpy(np.int64))["allocated_source"],
                "events": rows["events"],
                "last": rows["last"],
            }
        )
        return table.set_axis(pd.Index(first))

    def block_ids(self, events: np.ndarray) -> pd.arrays.IntegerArray:
        ids = np.full(len(events), vocabulary.ABSENT, np.int64)
        for heap in self._heaps:
            np.maximum(ids, _ids(heap, heap.block_of_event[events]), out=ids)
        return nullable(ids, ids == vocabulary.ABSENT)

    def blocks_at(self, address: int, event: int) -> pd.DataFrame:
        blocks = self._blocks
        address = min(address, int(NEVER))
        rows = np.flatnonzero((blocks.start <= address) & (address < blocks.end) & (blocks.born <= event))
        if len(self._heaps) > 1:
            instances = plain(self._events, "instance")
            rows = rows[instances[blocks.call[rows]] == instances[event]]
        table = self.allocations.iloc[rows]
        return table.assign(offset=address - blocks.start[rows], is_live=blocks.freed[rows] > event)

    def _described(self, ids: np.ndarray) -> pd.DataFrame:
        table = self.allocations.astype({"address": "Int64", "byte_size": "Int64"})
        return table.reindex(ids).reset_index(drop=True)

    def _places(self, events: np.ndarray, prefix: str) -> pd.DataFrame:
        numbers, frames = self._frames.user_frames(events)
        columns = {
            "source": pd.array([frame.source for frame in frames], "str"),
            "function": pd.array([frame.function_name for frame in frames], "str"),
            "file": pd.array([frame.source_file for frame in frames], "str"),
            "line": optional_integers((frame.source_line for frame in frames), "UInt32"),
        }
        renamed = {"function": "function_name", "file": "source_file", "line": "source_line"}
        return (
            pd.DataFrame(columns)
            .take(numbers)
            .reset_index(drop=True)
            .add_prefix(prefix)
            .rename(columns=renamed)
        )


def _ids(heap: Heap, rows: np.ndarray) -> np.ndarray:
    return np.append(heap.ledger.blocks.call, vocabulary.ABSENT)[rows]
