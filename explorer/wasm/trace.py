"""A loaded trace, and the questions it answers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module, read_module
from explorer.core.columns import nullable
from explorer.core.errors import ExplorerError, whole_number
from explorer.core.files import Source
from explorer.core.limits import Limit
from explorer.core.memory import if_any_is_out_of_memory
from explorer.core.results import cached_result
from explorer.wasm import vocabulary
from explorer.wasm.calls import call_table, find_stacks, function_table
from explorer.wasm.causes import Causes
from explorer.wasm.heap.following import Evidence
from explorer.wasm.memory.heat import Heat, HeatCounter
from explorer.wasm.memory.linear_memory import LinearMemory, Verdicts
from explorer.wasm.memory.memories import Memories
from explorer.wasm.module.attribution import check_against, mark_doubts
from explorer.wasm.module.instances import add_own_variables, is_foreign, own_instances, starts_mid_run
from explorer.wasm.module.instructions import Code
from explorer.wasm.module.naming import add_function_names, add_sources, debug_info
from explorer.wasm.module.source_lines import SourceLines
from explorer.wasm.parsing.event_table import Printed
from explorer.wasm.parsing.line_text import TraceText
from explorer.wasm.runs import Instance

ModuleSource = Source | Module | None

MEMORY_RANGE = Limit("the range of memory", 256 << 20, "bytes")
LISTED_RANGE = Limit("the range of memory to list", 16 << 20, "bytes")
_POSITION = re.compile(r"(?<=\d):0x[0-9a-f]+ ?")


@if_any_is_out_of_memory(
    "load a part of the trace with lines=(start, stop)",
    **dict.fromkeys(("memory_at", "last_write", "history"), "ask for fewer bytes"),
)
class Trace(Causes):
    """The events of one run of a Wasm program, as `load`, `parse` and `record` return them.

    `events` has a row for each event, and its index gives the ids that the methods take. `skipped` has the
    lines that gave no event. `notes` has a sentence for each thing that limits the answers.
    """

    def __init__(
        self,
        printed: Printed,
        name: str,
        text: TraceText | None = None,
        module: Module | None = None,
        partial: bool = False,
    ) -> None:
        self._printed = printed
        printed = replace(printed, events=printed.events.copy(deep=False))
        self.name = name
        self.module = module
        self._events = printed.events
        self._skipped = printed.skipped
        self.skipped_count = printed.skipped_count
        self.dialects = printed.dialects
        recorded = printed.recorded
        self.notes = list(recorded.notes)
        self.run = recorded.run
        """For a recording, how the program was run and how it ended; otherwise None."""
        self.outcome = self.run.outcome if self.run else ""
        """For a recording, how it ended in words, with what the program wrote to stderr."""
        self._text = text

        self._stacks = find_stacks(self._events)
        may_be_inlined = mark_doubts(printed)
        code, own = (Code(module), own_instances(module, recorded)) if module else (None, None)
        if module and code:
            self.notes += check_against(module, code, printed, may_be_inlined, own, partial)
        # The line with the run is a recording's last, so it does not show that the first are there too.
        may_lack_start = not recorded.instances and (
            not self.run or self.run.instrumented or bool(self.run.module_hash)
        )
        self.is_excerpt = printed.lacks_start or (
            may_lack_start and starts_mid_run(self._events, code, module)
        )
        """Whether the trace starts in the middle of a run."""
        self.lacks_start = printed.lacks_start
        """Whether `lines=` left out events before the first."""
        is_unfinished = bool(recorded.instances) and not self.run
        self.lacks_end = printed.lacks_end or is_unfinished or bool(self.run and self.run.ending == "cut")
        """Whether the run went on after the last event, or would have but for a limit."""
        self.own_instances = own or []
        """The numbers of the recorded instances that are of `module`."""
        self._memories = Memories(
            self._events, recorded.instances, module, self.own_instances, self.is_excerpt
        )
        names = [] if module and "foreign" in self._events else printed.names
        self.function_names = add_function_names(self._events, names, module)
        self.debug_info = debug_info(module) if module else None
        self._lines = SourceLines(module, self.debug_info) if module else None
        if module and self._lines is not None:
            self.notes += self._lines.notes
            add_sources(self._events, self._lines)
            add_own_variables(self._events, module, self.debug_info, recorded)
        self._evidence = Evidence(
            self._events, self._stacks, module, self._lines, recorded, self.own_instances, self.is_excerpt
        )
        self.notes += self._caveats(printed)

    def __repr__(self) -> str:
        summary = f"<Trace {self.name}: {len(self._events):,} events, {self.skipped_count:,} lines skipped>"
        return "\n".join(filter(None, [summary, self.outcome, *self.notes]))

    def with_module(self, module: ModuleSource, *, partial: bool = False) -> "Trace":
        """Return the same trace with the names and lines of another module, or with None of no module."""
        return Trace(self._printed, self.name, self._text, as_module(module), partial)

    @cached_result
    def events(self) -> pd.DataFrame:
        """A row for each event, whose index is its id."""
        return self._events

    @cached_result
    def skipped(self) -> pd.DataFrame:
        """The lines that gave no event, each with the reason."""
        return self._skipped

    @cached_result
    def functions(self) -> pd.DataFrame:
        """A table of each function's counts. `doubtful` counts the accesses that may be another's."""
        return function_table(self._events, self.function_names)

    @cached_result
    def calls(self) -> pd.DataFrame:
        """The call tree: a row for each call, by its id, with its `parent`, `last` event and `ending`."""
        return call_table(self._events, self._stacks)

    def text(self, event: int, *, quick: bool = False) -> str | None:
        """Return the event's line of the trace, or None if the text is no longer to be had.

        The position in it is that of your module, even if an instrumented copy was run.
        With `quick`, the result is also None if much of a gzipped file would have to be unpacked to reach it.
        """
        event, printed = self._event_id("event", event), self._printed
        text = self._text.line(int(self._events["line"].iloc[event]), quick) if self._text else None
        if (
            text
            and printed.recorded.instances
            and pd.notna(position := printed.events["position"].iloc[event])
        ):
            return _POSITION.sub(f":{position:#x} ", text, count=1)
        return text

    def last_write(
        self,
        address: int,
        before: int | None = None,
        width: int = 1,
        memory: int = 0,
        instance: int | None = None,
    ) -> pd.DataFrame:
        """Return the stores that last wrote any of these bytes, in order, not counting the event `before`.

        If a later load shows that something untraced wrote over a store, the store's `attribution` is
        "contradicted" and `contradicted_by` is that load. For bytes with no store, the load itself is listed.
        The memory is that of `instance`, by default the one that ran `before`.
        """
        count = len(self._events)
        before = count if before is None else min(_number_below("before", before, 2**64), count)
        found = self._memory(memory, instance, before).last_writers(*_byte_range(address, width), before)
        rows = self._with_verdicts(found)
        attribution = rows["attribution"].cat.add_categories("contradicted")
        return rows.assign(attribution=attribution.mask(rows["untraced_write"], "contradicted"))

    def history(
        self, address: int, width: int = 1, memory: int = 0, instance: int | None = None
    ) -> pd.DataFrame:
        """Return every load and store that touches these bytes.

        Where a load shows that something untraced wrote them, that load and the store before it have
        `untraced_write` set, and the load's id in `contradicted_by`.
        """
        return self._with_verdicts(self._memory(memory, instance).history(*_byte_range(address, width)))

    def memory_at(
        self, event: int, start: int, length: int, memory: int = 0, instance: int | None = None
    ) -> pd.DataFrame:
        """Return a row for each byte after the event: its `value`, `state`, and the `event` that set it.

        The state is "stored", "initial", "observed" (by a load only), "written before these lines" or
        "unknown". `untraced_write` marks bytes in which a load has found something other than the replay
        held. `contradicted_by` is that load, or the next one if it will, so that the value is in doubt.
        """
        event = self._event_id("event", event)
        start, length = _byte_range(start, length, LISTED_RANGE)
        return self._memory(memory, instance, event).contents(start, length, event + 1)

    @cached_result
    def memories(self) -> list[int]:
        """The indices of the memories that were accessed."""
        memory = self._events["memory"]
        if memory.isna().all():
            return []
        return sorted(memory.dropna().unique().tolist()) if memory.max() else [0]

    @cached_result
    def untraced_writes(self) -> pd.DataFrame:
        """The loads that read something other than what the traced stores had left.

        Each shows a write that V8 does not print: a bulk or atomic instruction, or the host.
        """
        return self._events.iloc[self._memories.contradicting_loads()]

    @cached_result
    def instances(self) -> pd.DataFrame:
        """A row for each instance of an instrumented recording. Instances can share `memories`."""
        return pd.DataFrame(self._printed.recorded.instances, columns=Instance._fields)

    @cached_result
    def arguments(self) -> pd.DataFrame:
        """The first four arguments of the calls that the recorder watched, by the id of the call."""
        return self._printed.recorded.arguments_by_call(self._events)

    def heat_map(
        self, ids: Sequence[int] | np.ndarray | None = None, rows: int = 40, columns: int = 160
    ) -> Heat:
        """Count the loads and stores with these ids, by default all, by range of addresses and period."""
        return self._heat.count(
            ids, _number_below("rows", rows, 4097), _number_below("columns", columns, 4097)
        )

    @cached_property
    def _heat(self) -> HeatCounter:
        return HeatCounter(self._events)

    def _memory(self, index: int, instance: int | None = None, event: int | None = None) -> LinearMemory:
        if instance is not None:
            instance = _number_below("instance", instance, max(len(self._printed.recorded.instances), 1))
        return self._memories.find(_number_below("memory", index, 2**32), instance, event)

    def _with_verdicts(self, found: Verdicts) -> pd.DataFrame:
        is_clear = found.contradicted_by == vocabulary.ABSENT
        verdicts = {"untraced_write": ~is_clear, "contradicted_by": nullable(found.contradicted_by, is_clear)}
        return self._events.iloc[found.ids].assign(**verdicts)

    def _event_id(self, name: str, event: int) -> int:
        if self._events.empty:
            raise ExplorerError("the trace has no events")
        return _number_below(name, event, len(self._events))

    def _caveats(self, printed: Printed) -> list[str]:
        notes = []
        attribution = self._events["attribution"].array.codes
        if doubtful := np.count_nonzero(attribution == vocabulary.DOUBTFUL):
            notes.append(
                f"TurboFan may have inlined {doubtful:,} events, so their function, position and opcode are "
                "doubtful. Give the module to repair them."
            )
        foreign = np.count_nonzero(is_foreign(self._events))
        if foreign and printed.recorded.instances:
            notes.append(f"{foreign:,} events are of other modules, so they have no function or variable.")
        if len({number for instance in printed.recorded.instances for number in instance.memories[:1]}) > 1:
            notes.append(
                "The instances have separate memories. A question that names no event and no instance is "
                f"about instance {self._memories.busiest}."
            )
        if self.is_excerpt:
            notes.append(
                "The trace starts mid-run, so bytes with no store here were written before these lines."
            )
        if unknown := np.count_nonzero(attribution == vocabulary.UNKNOWN) - foreign:
            notes.append(f"{unknown:,} events fit no single instruction, so their function is unknown.")
        if self.debug_info and len(problems := self.debug_info.problems):
            notes.append(f"Some of the module's DWARF cannot be read: {problems['message'].iloc[0]}")
        if not self.module and (printed.dialects == vocabulary.NODE_12).any():
            notes.append("Node 12 and 14 count positions from the function's body, not the module's start.")
        if self._stacks and len(self._stacks.breaks):
            line = self._events["line"].iloc[self._stacks.breaks[0]]
            notes.append(
                f"The call depth breaks at line {line:,}: threads are mixed or lines are lost. "
                "Events of that outermost call have no stack."
            )
        if self.skipped_count > len(self._skipped):
            notes.append(
                f"Only {len(self._skipped):,} of the {self.skipped_count:,} skipped lines are listed."
            )
        return notes


def as_module(module: ModuleSource) -> Module | None:
    return module if module is None or isinstance(module, Module) else read_module(module)


def _number_below(name: str, value: Any, limit: int) -> int:
    number = whole_number(value, name)
    if not 0 <= number < limit:
        raise ExplorerError(f"{name} is {number:,}; it must be from 0 to {limit - 1:,}")
    return number


def _byte_range(address: int, length: int, limit: Limit = MEMORY_RANGE) -> tuple[int, int]:
    address = _number_below("the address", address, 2**64)
    length = _number_below("the number of bytes", length, 2**64 - address + 1)
    limit.check(length)
    return address, length
