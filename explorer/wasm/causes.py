"""The questions that lead from a trace's events to the user's lines: its stacks and its heap."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from explorer.core.errors import whole_number
from explorer.core.files import PathLike
from explorer.core.results import cached_result
from explorer.dwarf import SourceText
from explorer.wasm.frames import Frames
from explorer.wasm.heap.following import Evidence, follow_heaps
from explorer.wasm.heap.tables import HeapTables
from explorer.wasm.module.library_code import is_library


class Causes(ABC):
    """The part of `Trace` that knows about frames and blocks."""

    _evidence: Evidence

    @abstractmethod
    def _event_id(self, name: str, event: int) -> int: ...

    def stack(self, event: int) -> pd.DataFrame:
        """Return a row for each frame at an event, outermost first, indexed by the id of its call.

        `source_file` and `source_line` say where the frame stands: at the call of the next, or at the event.
        Where several calls fit, they are missing and `call_sites` lists them. `is_inlined` marks a function
        that the compiler put into the one before, and `is_library` the code of a runtime or a package.
        """
        return self._frames.stack(self._event_id("event", event))

    @cached_result
    def trap_stack(self) -> pd.DataFrame:
        """The frames at the last trap of a recording, as `stack` gives them. It is empty with no trap."""
        recorded, own = self._evidence.recorded, self._evidence.own_instances
        # An untouched run does not tell instances apart, but a module that was run directly has only one.
        is_alone = bool(recorded.run and recorded.run.module_hash)
        frames = recorded.run.stack[::-1] if recorded.run else ()
        return self._frames.at_positions(
            [(f.function, f.position, is_alone or f.instance in own) for f in frames]
        )

    def user_sources(self, rows: pd.DataFrame) -> pd.Series:
        """Return the innermost line outside library code, such as `bank.c:19`, for any rows of `events`.

        It is missing if the stack has no such line. Where several call sites fit, they are joined by "or".
        """
        return pd.Series(self._frames.user_sources(rows.index.to_numpy()), rows.index, name="user_source")

    @cached_result
    def runs_library_code(self) -> bool:
        """Whether any event has its line in a runtime or a package, or is missing from a source map."""
        events, lines = self._evidence.events, self._evidence.lines
        if not lines:
            return False
        is_unmapped = not lines.info and (events["source_file"].isna() & events["position"].notna()).any()
        return bool(is_unmapped) or any(
            is_library(None, file) for file in events["source_file"].cat.categories
        )

    @property
    def has_source_lines(self) -> bool:
        """Whether the module has DWARF or a source map."""
        return bool(self._evidence.lines)

    def source_text(self, file: str, source_dirs: Iterable[PathLike] = ()) -> SourceText | None:
        """Return a source file's text, from the source map, `source_dirs` or where it was built."""
        lines = self._evidence.lines
        return lines.source_text(file, source_dirs) if lines else None

    @cached_result
    def allocations(self) -> pd.DataFrame:
        """A row for each heap block, with its address, its size and the lines that allocated and freed it.

        The index is the id of the allocating call. If the heap cannot be followed, `heap_notes` says why.
        """
        return self._heap.allocations

    @cached_result
    def heap_faults(self) -> pd.DataFrame:
        """The writes past a block, uses after free and double frees, each by the id of its first event.

        If the heap cannot be followed, the table is empty and `heap_notes` says why.
        """
        return self._heap.faults

    @property
    def heap_notes(self) -> list[str]:
        """Why `allocations` and `heap_faults` report nothing, or an empty list if the heap was followed."""
        return list(self._heap.notes)

    def fault_at(self, event: int) -> pd.DataFrame:
        """Return the row of `heap_faults` that an event is part of, or no row."""
        return self._heap.fault_at(self._event_id("event", event))

    def blocks(self, rows: pd.DataFrame) -> pd.Series:
        """Return the id in `allocations` of the block that is accessed, for any rows of `events`."""
        return pd.Series(self._heap.block_ids(rows.index.to_numpy()), rows.index, name="block")

    def blocks_at(self, address: int, event: int | None = None) -> pd.DataFrame:
        """Return the blocks that have held an address up to an event, by default the last, the latest last.

        They are rows of `allocations`, with the address's `offset` and whether each `is_live` at the event.
        """
        last = len(self._evidence.events) - 1 if event is None else self._event_id("event", event)
        return self._heap.blocks_at(whole_number(address, "the address"), last)

    @cached_property
    def _frames(self) -> Frames:
        evidence = self._evidence
        return Frames(evidence.events, evidence.stacks, evidence.module, evidence.lines)

    @cached_property
    def _heap(self) -> HeapTables:
        return follow_heaps(self._evidence, self._frames)
