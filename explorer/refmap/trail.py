"""What a walk did, step by step."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from operator import eq
from types import ModuleType
from typing import overload

from explorer.core.steps import Span, Step
from explorer.refmap.records import Number, Record, Run
from explorer.refmap.tables import FORMATS


class Trail(Sequence[Step]):
    """The steps of a walk, put into words only when asked for, since there may be millions."""

    def __init__(self, data: bytes, kind: str, base: int) -> None:
        self.offsets: list[int] = []
        self.records: list[Record] = []
        self.stopped = False
        self._data, self._kind, self._base = data, kind, base
        self._steps_before = [0]
        self._visited_before: list[int] = []
        self._oddities: dict[int, str] = {}

    @property
    def _format(self) -> ModuleType:
        return FORMATS[self._kind]

    @property
    def first_oddity(self) -> str:
        """What is first amiss in a map that can be walked but that GraalVM would not have written."""
        return next(iter(self._oddities.values()), "")

    def add(self, record: Record, visited: Sequence[int] = (), oddity: str = "") -> None:
        if oddity:
            self._oddities[len(self.records)] = oddity
        steps = len(visited) if type(record) is Run else self._format.step_count(record)
        self.records.append(record)
        self._steps_before.append(self._steps_before[-1] + steps)
        self._visited_before.append(len(self.offsets))
        self.offsets += visited

    def visited(self, step: int) -> int:
        """How many slots have been visited once `step` is done."""
        at, part = self._locate(step)
        return self._visited_before[at] + (part + 1 if type(self.records[at]) is Run else 0)

    def step_visiting(self, nth: int) -> int:
        """The step that visits `offsets[nth]`."""
        at = bisect_right(self._visited_before, nth) - 1
        return self._steps_before[at] + nth - self._visited_before[at]

    def step_reading(self, position: int) -> int | None:
        """The step that reads the map's byte at `position`."""
        at = self._first_ending_after(position)
        if at == len(self.records) or position < self.records[at].start:
            return None
        steps = self._steps_before[at + 1] - self._steps_before[at]
        return self._steps_before[at] + min(position - self.records[at].start, steps - 1)

    def spans(self, start: int, stop: int) -> Iterator[Span]:
        """The numbers read between two bytes, labelled with their roles."""
        for at in range(self._first_ending_after(start), len(self.records)):
            if isinstance(number := self.records[at], Number):
                if number.start >= stop:
                    return
                yield Span(number.start, number.end, number.role)

    def _first_ending_after(self, position: int) -> int:
        return bisect_left(self.records, position + 1, key=lambda record: record.end)

    def _locate(self, step: int) -> tuple[int, int]:
        at = bisect_right(self._steps_before, step) - 1
        return at, step - self._steps_before[at]

    def __len__(self) -> int:
        return self._steps_before[-1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and all(map(eq, self, other))

    def __repr__(self) -> str:
        return f"<{len(self):,} steps>"

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        step = range(len(self))[index]
        if isinstance(step, range):
            return [self[one] for one in step]
        at, part = self._locate(step)
        record, state = self.records[at], self._format.state_after(self.records, at)
        if not isinstance(record, Run):
            return self._format.narrate(self._data, record, part, state)
        offset = record.offsets[part]
        text = f"Visit the {self._slot_name(record)} at offset {offset}, address {self._base + offset:#x}."
        oddity = self._oddities.get(at, "") if part == 0 else ""
        stop = "The visitor stops the walk." if self.stopped and step == len(self) - 1 else ""
        state |= {"slot": offset, "address": self._base + offset}
        span = Span(record.start, record.end, "run")
        return Step("visit slot", span, " ".join(filter(None, [text, oddity, stop])), state, bool(oddity))

    def _slot_name(self, run: Run) -> str:
        if self._kind == "instance":
            return "slot"
        name = "compressed reference" if run.compressed else "pointer"
        return name if run.derived_from is None else f"{name} derived from slot {run.derived_from},"
