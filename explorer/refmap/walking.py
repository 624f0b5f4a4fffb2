"""Walking a reference map as the collector does, with the checks that it leaves out; and writing one."""

import math
import operator
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

from explorer.core.dumps import parse_dump
from explorer.core.errors import DecodeError, ExplorerError, one_of
from explorer.core.limits import MAP_SLOTS
from explorer.core.steps import Span, Step
from explorer.refmap.records import REFERENCE_SIZES, AbsurdCountError, Record, Run, Slot
from explorer.refmap.tables import FORMATS, check_index

Visitor = Callable[[int], object]


class Trail(Sequence[Step]):
    """The steps of a walk, put into words only when asked for, since there may be millions."""

    def __init__(self, data: bytes, kind: str, base: int) -> None:
        self.offsets: list[int] = []
        self.records: list[Record] = []
        self.stopped = False
        self._data, self._kind, self._base = data, kind, base
        self._format = FORMATS[kind]
        self._steps_before = [0]
        self._visited_before: list[int] = []
        self._oddities: dict[int, str] = {}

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

    def _locate(self, step: int) -> tuple[int, int]:
        at = bisect_right(self._steps_before, step) - 1
        return at, step - self._steps_before[at]

    def __len__(self) -> int:
        return self._steps_before[-1]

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
        stop = " The visitor stops the walk." if self.stopped and step == len(self) - 1 else ""
        state |= {"slot": offset, "address": self._base + offset}
        span = Span(record.start, record.end, "run")
        return Step("visit slot", span, text + oddity + stop, state, warning=bool(oddity))

    def _slot_name(self, run: Run) -> str:
        if self._kind == "instance":
            return "slot"
        name = "compressed reference" if run.compressed else "pointer"
        return name if run.derived_from is None else f"{name} derived from slot {run.derived_from},"


@dataclass(frozen=True)
class Walk:
    """The slots visited, in order. `completed` is False if the visitor stopped the walk."""

    offsets: list[int]
    addresses: list[int]
    steps: Trail = field(compare=False)
    completed: bool
    data: bytes = field(repr=False)
    index: int
    end: int
    """Where the bytes read end; after a complete walk, the next map's index."""
    kind: str
    reference_size: int
    base: int


def walk(
    data: bytes | str,
    index: int = 0,
    *,
    kind: str = "instance",
    reference_size: int = 8,
    base: int = 0,
    visitor: Visitor | None = None,
    object_size: int | None = None,
) -> Walk:
    """Visit `base + offset` for each slot of the map at byte `index` of `data`, which is bytes or a dump.

    `visitor(address)` stops the walk by returning False. Damage, including a slot that ends past
    `object_size`, raises `DecodeError` with the steps taken so far.
    """
    table = as_bytes(data)
    index, base = whole_number(index, "index"), whole_number(base, "base")
    one_of("kind", kind, FORMATS)
    reference_size = int(one_of("reference_size", reference_size, REFERENCE_SIZES))
    check_index(table, index, kind)
    trail = Trail(table, kind, base)
    guard = _Guard(reference_size, None if object_size is None else whole_number(object_size, "object_size"))
    try:
        for record in FORMATS[kind].read(table, index, reference_size):
            if type(record) is not Run:
                trail.add(record)
                continue
            offsets, oddity, fault = guard.admit(record)
            if visitor is not None:
                offsets, trail.stopped = _until_stopped(offsets, base, visitor)
            trail.add(record, record.slots(offsets), oddity)
            if trail.stopped:
                break
            if fault:
                raise DecodeError(fault, offset=record.start)
    except DecodeError as error:
        error.steps = trail
        raise
    addresses = [base + offset for offset in trail.offsets]
    end, completed = trail.records[-1].end, not trail.stopped
    return Walk(trail.offsets, addresses, trail, completed, table, index, end, kind, reference_size, base)


def _until_stopped(offsets: range, base: int, visitor: Visitor) -> tuple[range, bool]:
    for visited, offset in enumerate(offsets, 1):
        answer = visitor(base + offset)
        # A visitor such as `list.append` returns None, and means to go on.
        if answer is not None and not answer:
            return offsets[:visited], True
    return offsets, False


class _Guard:
    """Judges each run by those before it and by the size of the object."""

    def __init__(self, reference_size: int, object_size: int | None) -> None:
        self._reference_size, self._object_size = reference_size, object_size
        self._taken: set[int] = set()
        self._reached = self._last_ordinary = -math.inf

    def admit(self, run: Run) -> tuple[range, str, str]:
        """The slots that may be visited, what is odd about them, and the fault that follows them."""
        offsets, width = run.offsets, run.offsets.step
        if (total := len(self._taken) + len(offsets)) > MAP_SLOTS.most:
            raise AbsurdCountError(total, run.start)
        if not offsets:
            return offsets, "", ""
        oddity = fault = ""
        if offsets.start < self._reached:
            covered = range(offsets.start - self._reference_size + 1, offsets.stop)
            if clash := self._taken.intersection(covered):
                fault = f"the run from offset {offsets.start} overlaps the earlier slot at {min(clash)}"
                return offsets[:0], "", fault
            if run.derived_from is None and offsets.start < self._last_ordinary:
                oddity = " GraalVM writes runs in ascending order, but this one goes back."
        if offsets.start % width:
            oddity += f" The offset is not a multiple of {width}: is the reference size right?"
        if self._object_size is not None and offsets.stop > self._object_size:
            inside = offsets[: max((self._object_size - offsets.start) // width, 0)]
            fault = f"the slot at {offsets[len(inside)]} is beyond the object's {self._object_size} bytes"
            return inside, oddity, fault
        self._taken.update(offsets)
        self._reached = max(self._reached, offsets.stop)
        if run.derived_from is None:
            self._last_ordinary = offsets.start
        return offsets, oddity, fault


def encode(offsets: Iterable[int], *, kind: str = "instance", reference_size: int = 8) -> bytes:
    """The map that GraalVM writes for these byte offsets, given in any order.

    In a stack map a plain int is a full pointer; a `Slot` can be compressed or derived.
    """
    one_of("kind", kind, FORMATS)
    reference_size = int(one_of("reference_size", reference_size, REFERENCE_SIZES))
    if isinstance(offsets, str | bytes) or not isinstance(offsets, Iterable):
        raise ExplorerError(f"offsets must be a list of integers, not {type(offsets).__name__}")
    listed: list[int] = []
    for given in offsets:
        offset = given if isinstance(given, Slot) else whole_number(given, "an offset")
        if not -(1 << 31) <= offset < 1 << 31:
            raise ExplorerError(f"offset {offset:#x} does not fit in a signed 32-bit number")
        listed.append(offset)
        MAP_SLOTS.check(len(listed))
    return FORMATS[kind].write(listed, reference_size)


def as_bytes(data: Any) -> bytes:
    if isinstance(data, str):
        return parse_dump(data).data
    try:
        return data if isinstance(data, bytes) else memoryview(data).tobytes()
    except TypeError:
        raise ExplorerError(f"expected bytes or the text of a dump, not {type(data).__name__}") from None


def whole_number(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise ExplorerError(f"{name} must be an integer, not {value!r:.40}") from None
