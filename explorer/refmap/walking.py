"""Walking a reference map as the collector does, with the checks that it leaves out; and writing one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from explorer.core import progress
from explorer.core.dumps import Dump, parse_dump
from explorer.core.errors import DecodeError, ExplorerError, one_of, whole_number
from explorer.core.limits import MAP_SLOTS
from explorer.refmap.records import REFERENCE_SIZES, Run, Slot, absurd_count
from explorer.refmap.tables import FORMATS, check_index
from explorer.refmap.trail import Trail

Visitor = Callable[[int], object]


@dataclass(frozen=True)
class Walk:
    """The outcome of walking a reference map.

    `offsets` and `addresses` give the slots in the order in which they were visited. `completed` is False if
    the visitor stopped the walk.
    """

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
    data: bytes | str | Dump,
    index: int = 0,
    *,
    kind: str = "instance",
    reference_size: int = 8,
    base: int = 0,
    visitor: Visitor | None = None,
    object_size: int | None = None,
    order: str | None = None,
    radix: str | None = None,
    address_radix: str | None = None,
) -> Walk:
    """Visit `base + offset` for each slot of the map at byte `index` of `data`, which is bytes or a dump.

    `visitor(address)` stops the walk by returning False. Damage, including a slot that ends past
    `object_size`, raises `DecodeError` with the steps taken so far. `order`, `radix` and `address_radix`
    are as for `parse_dump`.
    """
    table = as_bytes(data, order=order, radix=radix, address_radix=address_radix)
    index, base = whole_number(index, "index"), whole_number(base, "base")
    one_of("kind", kind, FORMATS)
    reference_size = int(one_of("reference_size", reference_size, REFERENCE_SIZES))
    check_index(table, index, kind)
    trail = Trail(table, kind, base)
    guard = _Guard(reference_size, None if object_size is None else whole_number(object_size, "object_size"))
    records = FORMATS[kind].read(table, index, reference_size)
    most_records = math.ceil((len(table) - index) * FORMATS[kind].RECORDS_PER_BYTE)
    try:
        for record in progress.track(records, "Walking the map", most_records):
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
            raise absurd_count(total, run.start)
        if not offsets:
            return offsets, "", ""
        oddity = fault = ""
        if offsets.start < self._reached:
            covered = range(offsets.start - self._reference_size + 1, offsets.stop)
            if clash := self._taken.intersection(covered):
                fault = f"the run from offset {offsets.start} overlaps the earlier slot at {min(clash)}"
                return offsets[:0], "", fault
            if run.derived_from is None and offsets.start < self._last_ordinary:
                oddity = f"GraalVM writes runs in ascending order, but the one at {offsets.start} goes back."
        if offsets.start % width:
            oddity = f"Offset {offsets.start} is not a multiple of {width}: is the reference size right?"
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
    """Return the bytes of the map that GraalVM writes for these byte offsets, given in any order.

    In a stack map, a plain int is a full pointer if there is room for one. A `Slot` states its own kind.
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


def as_bytes(data: Any, **reading: str | None) -> bytes:
    if isinstance(data, str):
        data = parse_dump(data, **reading)
    if isinstance(data, Dump):
        return data.data
    try:
        return data if isinstance(data, bytes) else memoryview(data).tobytes()
    except TypeError:
        raise ExplorerError(f"expected bytes or the text of a dump, not {type(data).__name__}") from None
