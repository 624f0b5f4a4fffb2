"""Stack maps: pairs (gap, count) of zigzagged Pack200-style numbers, ended by (0, 0)."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count as counting
from itertools import pairwise

from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import MAP_SLOTS
from explorer.core.steps import Span, Step
from explorer.refmap.records import POINTER_SIZE, Number, Record, Run, Slot, absurd_count

ALIGNMENT = 1
RECORDS_PER_BYTE = 3 / 2

# A byte of 192 or more is followed by another, and each byte weighs 64 times the one before.
_CONTINUES = 192
_RADIX = 64
_LONGEST_NUMBER = 11


def read(data: bytes, index: int, reference_size: int) -> Iterator[Record]:
    position, cursor = index, 0
    for pair in counting(1):
        gap, middle = read_signed(data, position)
        derived = gap < 0 and pair > 1
        cursor += -gap - 1 if derived else gap
        yield Number("derived gap" if derived else "gap", position, middle, gap, pair, cursor)
        count, end = read_signed(data, middle)
        role = "derived count" if derived else "count" if gap or count else "end"
        yield Number(role, middle, end, count, pair, cursor)
        if role == "end":
            return
        if abs(count) > MAP_SLOTS.most or pair > MAP_SLOTS.most + 1:
            raise absurd_count(max(abs(count), pair), middle)
        compressed = count < 0
        width = reference_size if compressed else POINTER_SIZE
        offsets = range(cursor, cursor + width * (1 if derived else abs(count)), width)
        yield Run(position, end, offsets, pair, compressed)
        for _ in range(abs(count) if derived else 0):
            position = end
            distance, end = read_signed(data, position)
            yield Number("distance", position, end, distance, pair, cursor)
            slot = cursor + distance * width
            yield Run(position, end, range(slot, slot + width, width), pair, compressed, cursor)
        position, cursor = end, offsets.stop


def read_signed(data: bytes, start: int) -> tuple[int, int]:
    """The number at `start`, and where it ends."""
    value, weight, end = 0, 1, start
    for byte in data[start : start + _LONGEST_NUMBER]:
        value += byte * weight
        end += 1
        if byte < _CONTINUES:
            return (value >> 1) ^ -(value & 1), end
        weight *= _RADIX
    if end - start == _LONGEST_NUMBER:
        raise DecodeError(f"a number runs on for more than {_LONGEST_NUMBER} bytes", offset=start)
    where = "inside a number" if end > start else "before the closing pair 00 00"
    raise DecodeError(f"the map is truncated: the data ends {where}", offset=start)


def write_signed(value: int) -> bytes:
    rest = 2 * value if value >= 0 else -2 * value - 1
    written = bytearray()
    while rest >= _CONTINUES:
        rest, digit = divmod(rest - _CONTINUES, _RADIX)
        written.append(_CONTINUES + digit)
    return bytes([*written, rest])


def step_count(number: Number) -> int:
    return number.end - number.start


def narrate(data: bytes, number: Number, part: int, state: Mapping[str, object]) -> Step:
    """The step for byte `part` of `number`."""
    position = number.start + part
    digits = data[number.start : position + 1]
    unsigned = sum(byte * _RADIX**place for place, byte in enumerate(digits))
    name = "count" if number.role == "end" else number.role
    span = Span(position, position + 1, name)
    if position + 1 < number.end:
        text = f"Byte {digits[-1]:#04x} is {_CONTINUES} or more, so the {name} goes on; so far {unsigned}."
        return Step("read byte", span, text, {"pair": number.group, "unsigned": unsigned})
    terms = " + ".join(f"{byte}×{_RADIX**place}" if place else str(byte) for place, byte in enumerate(digits))
    total = f"{terms} = {unsigned}" if part else terms
    text = f"Byte {digits[-1]:#04x} ends the {name}: {total}, zigzag for {number.value}. {_meaning(number)}"
    return Step(f"read {name}", span, text, {**state, "unsigned": unsigned})


def _meaning(number: Number) -> str:
    sort = "compressed" if number.value < 0 else "full pointers"
    return {
        "gap": f"The cursor is at {number.cursor}.",
        "derived gap": f"Negative after the first pair, it opens a derived record at {number.cursor}.",
        "count": f"Slots: {abs(number.value)}, {sort}."
        if number.value
        else "The pair only moves the cursor.",
        "derived count": f"Slots derived from the base: {abs(number.value)}, {sort}.",
        "distance": "The derived slot lies that many slots from its base.",
        "end": "The pair (0, 0) ends the map.",
    }[number.role]


def state_after(records: Sequence[Record], at: int) -> dict[str, object]:
    """The decoder's variables once `records[at]` is read."""
    recent = records[max(at - 2, 0) : at + 1]
    numbers = [one for one in recent if isinstance(one, Number) and one.group == records[at].group]
    values = {"count" if number.role == "end" else number.role: number.value for number in numbers}
    return {"pair": records[at].group, "cursor": numbers[-1].cursor, **values}


def write(offsets: Sequence[int], reference_size: int) -> bytes:
    slots = _distinct_slots(offsets, reference_size)
    derived: dict[int, list[Slot]] = defaultdict(list)
    for slot in slots:
        if slot.derived_from is not None:
            derived[slot.derived_from].append(slot)
    numbers: list[int] = []
    cursor, in_run = 0, False
    for slot in sorted(slot for slot in slots if slot.derived_from is None):
        gap, sign = slot - cursor, -1 if slot.compressed else 1
        width = _width(slot, reference_size)
        if followers := derived.pop(slot, None):
            if not numbers:
                # The first pair cannot be derived, so a pair with no slots goes before it.
                numbers += [min(gap, -1), 0]
                gap -= numbers[0]
            numbers += [-gap - 1, sign * len(followers), *(_distance(one, slot, width) for one in followers)]
        elif in_run and gap == 0 and numbers[-1] * sign > 0:
            numbers[-1] += sign
        else:
            numbers += [gap, sign]
        cursor, in_run = slot + width, not followers
    for base, orphans in derived.items():
        raise ExplorerError(f"offset {orphans[0]} derives from {base}, which is not an ordinary slot")
    return b"".join(map(write_signed, [*numbers, 0, 0]))


def _width(slot: Slot, reference_size: int) -> int:
    return reference_size if slot.compressed else POINTER_SIZE


def _marked(offsets: Sequence[int], reference_size: int) -> Iterator[Slot]:
    """Plain offsets that lie too close together for pointers can only be compressed references."""
    taken = set(offsets) if reference_size < POINTER_SIZE else set()
    plain = {offset for offset in offsets if not isinstance(offset, Slot)}
    for offset in offsets:
        is_upper_half = offset % POINTER_SIZE != 0 and offset - reference_size in plain
        is_crowded = offset + reference_size in taken or (bool(taken) and is_upper_half)
        yield offset if isinstance(offset, Slot) else Slot(offset, is_crowded)


def _distinct_slots(offsets: Sequence[int], reference_size: int) -> list[Slot]:
    marked = _marked(offsets, reference_size)
    slots = list({(one, one.compressed, one.derived_from): one for one in marked}.values())
    for slot, following in pairwise(sorted(slots)):
        if slot + (width := _width(slot, reference_size)) > following:
            raise ExplorerError(f"the {width}-byte slot at {slot} overlaps the slot at {following}")
    return slots


def _distance(slot: Slot, base: Slot, width: int) -> int:
    if slot.compressed != base.compressed:
        raise ExplorerError(f"offset {slot} and its base {base} must both be compressed, or neither")
    if (slot - base) % width:
        raise ExplorerError(f"offset {slot} is not a whole number of slots from its base {base}")
    return (slot - base) // width
