"""All the memories of a trace. Instances have memories of their own, unless they import the same one."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.memory.initial import Initial, initial_memory
from explorer.wasm.memory.linear_memory import LinearMemory
from explorer.wasm.module.instances import is_foreign
from explorer.wasm.runs import Instance


class Memories:
    """`own` lists the instances of `module`. A trace with no `instances` has one memory for each index."""

    def __init__(
        self,
        events: pd.DataFrame,
        instances: list[Instance],
        module: Module | None,
        own: list[int],
        is_excerpt: bool,
    ) -> None:
        self._events, self._instances, self._module, self._own = events, instances, module, own
        self._is_excerpt = is_excerpt
        self._by_number: dict[int, LinearMemory] = {}

    def find(self, index: int, instance: int | None, event: int | None) -> LinearMemory:
        """Return a memory of `instance`, or else of the instance that ran `event`, or else of the busiest."""
        if not self._instances:
            is_foreign_event = event is not None and is_foreign(self._events)[event : event + 1].any()
            return self._numbered(vocabulary.ABSENT if is_foreign_event else index)
        if instance is None and event is not None and event < len(self._events):
            instance = self._events["instance"].iloc[event]
            if pd.isna(instance) and self._events["kind"].iloc[event] in ("load", "store"):
                return self._numbered(vocabulary.ABSENT)
        numbers = self._instances[
            self.busiest if pd.isna(instance) or instance is None else instance
        ].memories
        return self._numbered(numbers[index] if index < len(numbers) else vocabulary.ABSENT)

    def contradicting_loads(self) -> np.ndarray:
        """Return the ids of the loads that find something other than the replay holds."""
        numbers = [number for number in pd.unique(self._numbers).tolist() if number != vocabulary.ABSENT]
        found = [self._numbered(number).contradicting_loads() for number in numbers]
        return np.sort(np.concatenate([np.empty(0, np.int64), *found]))

    @cached_property
    def busiest(self) -> int:
        """The instance with the most events, among those of the module if it has any."""
        numbers = plain(self._events, "instance")[present(self._events, "instance")]
        counts = np.bincount(numbers, minlength=len(self._instances))
        return max(self._own or range(len(counts)), key=lambda number: counts[number])

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The memory that each event accesses, or ABSENT."""
        events = self._events
        index = plain(events, "memory").astype(np.int32)
        is_placed = plain(events, "kind") <= vocabulary.STORE
        if not self._instances:
            return np.where(is_placed & ~is_foreign(events), index, np.int32(vocabulary.ABSENT))
        most = max(len(instance.memories) for instance in self._instances)
        table = np.full((len(self._instances), most + 1), vocabulary.ABSENT, np.int32)
        for row, instance in zip(table, self._instances, strict=True):
            row[: len(instance.memories)] = instance.memories
        is_placed &= present(events, "instance")
        return table[plain(events, "instance"), np.where(is_placed, index.clip(0, most), most)]

    def _numbered(self, number: int) -> LinearMemory:
        if number not in self._by_number:
            ids = np.flatnonzero(self._numbers == number) if number >= 0 else np.empty(0, np.int64)
            self._by_number[number] = LinearMemory(self._events, ids, self._initial(number), self._is_excerpt)
        return self._by_number[number]

    def _initial(self, number: int) -> Initial:
        if not self._module or self._is_excerpt or number == vocabulary.ABSENT:
            return Initial()
        if not self._instances:
            return initial_memory(self._module, number, sees_bulk_writes=False)
        users = [row for row, instance in enumerate(self._instances) if number in instance.memories]
        if users[0] not in self._own:
            return Initial()
        first = self._instances[users[0]]
        return initial_memory(self._module, first.memories.index(number), first.is_complete)
