"""Instance maps: a run count, then an offset and a slot count for each run, all 32-bit."""

import struct
from collections.abc import Iterator, Mapping, Sequence

from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.limits import MAP_SLOTS
from explorer.core.steps import Span, Step
from explorer.refmap.records import Number, Record, Run, absurd_count, as_slot

ALIGNMENT = 4
RECORDS_PER_BYTE = 3 / 8
_INTEGER = struct.Struct("<i")


def read(data: bytes, index: int, reference_size: int) -> Iterator[Record]:
    runs = _read_number(data, index, "run count", 0)
    yield runs
    _check_count(runs)
    for run in range(1, runs.value + 1):
        offset = _read_number(data, index + 8 * run - 4, "offset", run)
        yield offset
        if offset.value < 0:
            raise DecodeError(f"run {run} has the negative offset {offset.value}", offset=offset.start)
        count = _read_number(data, offset.end, "count", run)
        yield count
        _check_count(count)
        past_last = offset.value + count.value * reference_size
        yield Run(offset.start, count.end, range(offset.value, past_last, reference_size), run)


def _title(role: str, run: int) -> str:
    return f"the {role} of run {run}" if run else f"the {role}"


def _read_number(data: bytes, position: int, role: str, run: int) -> Number:
    if (left := len(data) - position) < 4:
        cause = f"the map is truncated: {_title(role, run)} needs 4 bytes, with {left} left"
        raise DecodeError(cause, offset=position)
    return Number(role, position, position + 4, _INTEGER.unpack_from(data, position)[0], run)


def _check_count(count: Number) -> None:
    if count.value < 0:
        cause = f"{_title(count.role, count.group)} is negative ({count.value})"
        raise DecodeError(cause, offset=count.start)
    if count.value > MAP_SLOTS.most:
        raise absurd_count(count.value, count.start)


def step_count(number: Number) -> int:
    return 1


def narrate(data: bytes, number: Number, part: int, state: Mapping[str, object]) -> Step:
    text = f"Read {_title(number.role, number.group)}: {number.value}."
    if number.value == 0 and number.role == "run count":
        text += " This is the empty map."
    idle = number.value == 0 and number.role == "count"
    if idle:
        text += " GraalVM never writes an empty run."
    span = Span(number.start, number.end, number.role)
    return Step(f"read {number.role}", span, text, state, warning=idle)


def state_after(records: Sequence[Record], at: int) -> dict[str, object]:
    """The decoder's variables once `records[at]` is read."""
    runs, group = records[0], records[at].group
    assert isinstance(runs, Number)
    state: dict[str, object] = {"runs": runs.value}
    if group:
        state["run"] = group
        this_run = records[3 * group - 2 : at + 1]
        state |= {number.role: number.value for number in this_run if isinstance(number, Number)}
    return state


def write(offsets: Sequence[int], reference_size: int) -> bytes:
    runs: list[list[int]] = []
    for offset in sorted(set(offsets)):
        if type(offset) is not int and as_slot(offset).derived_from is not None:
            raise ExplorerError(f"offset {offset} is derived; only a stack map has derived slots")
        if offset < 0:
            raise ExplorerError(f"offset {offset} is negative; only a stack map has negative offsets")
        if offset % reference_size:
            raise ExplorerError(f"offset {offset} is not a multiple of the reference size, {reference_size}")
        if runs and offset == runs[-1][0] + runs[-1][1] * reference_size:
            runs[-1][1] += 1
        else:
            runs.append([offset, 1])
    return struct.pack(f"<{1 + 2 * len(runs)}i", len(runs), *(number for run in runs for number in run))
