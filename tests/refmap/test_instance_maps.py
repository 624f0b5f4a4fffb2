import pickle
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer import DecodeError, ExplorerError, LimitError, parse_dump, refmap
from explorer.core import progress

NODE = bytes.fromhex("02000000 08000000 03000000 28000000 01000000")


def integers(*values):
    return struct.pack(f"<{len(values)}i", *values)


@pytest.mark.parametrize(
    ("text", "size", "offsets"),
    [
        ("02000000 08000000 03000000 28000000 01000000", 8, [8, 16, 24, 40]),
        ("02000000 08000000 03000000 28000000 01000000", 4, [8, 12, 16, 40]),
        ("00000000", 8, []),
        ("01000000 10000000 02000000", 8, [16, 24]),
        ("02000000 0c000000 01000000 14000000 01000000", 4, [12, 20]),
        ("02000000 08000000 03000000 18000000 03000000", 4, [8, 12, 16, 24, 28, 32]),
    ],
)
def test_known_maps(text, size, offsets):
    walk = refmap.walk(text, reference_size=size, base=0x1000)
    assert (walk.offsets, walk.completed) == (offsets, True)
    assert walk.addresses == [0x1000 + offset for offset in offsets]
    assert refmap.encode(reversed(offsets), reference_size=size) == bytes.fromhex(text)


@given(st.sets(st.integers(0, 300)), st.sampled_from([4, 8]))
def test_round_trip(slots, size):
    offsets = sorted(slot * size for slot in slots)
    data = refmap.encode(offsets, reference_size=size)
    assert refmap.walk(data, reference_size=size).offsets == offsets
    assert len(data) == 4 + 8 * sum(slot - 1 not in slots for slot in slots)


def test_each_step_has_its_bytes_and_state():
    steps = refmap.walk(bytes(4) + NODE, 4, base=0x100).steps
    assert [(step.action, step.span.start, step.span.end) for step in steps] == [
        ("read run count", 4, 8),
        ("read offset", 8, 12),
        ("read count", 12, 16),
        *[("visit slot", 8, 16)] * 3,
        ("read offset", 16, 20),
        ("read count", 20, 24),
        ("visit slot", 16, 24),
    ]
    assert steps[4].state == {"runs": 2, "run": 1, "offset": 8, "count": 3, "slot": 16, "address": 0x110}
    assert steps[-3].state == {"runs": 2, "run": 2, "offset": 40}
    assert [steps.visited(step) for step in range(9)] == [0, 0, 0, 1, 2, 3, 3, 3, 4]


def test_only_false_stops_the_walk():
    seen = []
    assert refmap.walk(NODE, base=100, visitor=seen.append).completed
    assert seen == [108, 116, 124, 140]
    stopped = refmap.walk(NODE, visitor=lambda address: np.int64(address) < 16)
    assert (stopped.offsets, stopped.completed) == ([8, 16], False)
    assert "stops" in stopped.steps[-1].text
    assert not refmap.walk(NODE, visitor=lambda address: address != 40).completed


def test_a_stopped_walk_never_meets_later_damage():
    assert refmap.walk(NODE[:14], visitor=lambda address: False).offsets == [8]


def test_a_dump_is_read_in_its_own_order():
    rows = "0x7000:\t0x00000001\t0x00000010\t0x00000002"
    assert refmap.walk(rows).offsets == [16, 24]


@pytest.mark.parametrize(
    ("data", "options", "cause", "offset", "visited"),
    [
        (b"", {}, "truncated: the run count", 0, []),
        (NODE[:-1], {}, "truncated: the count of run 2", 16, [8, 16, 24]),
        (integers(-1), {}, "run count is negative", 0, []),
        (integers(1, 8, -2), {}, "count of run 1 is negative", 8, []),
        (integers(1, -8, 1), {}, "negative offset", 4, []),
        (integers(2, 8, 3, 24, 1), {}, "overlaps", 12, [8, 16, 24]),
        (integers(2, 8, 1, 12, 1), {}, "overlaps", 12, [8]),
        (integers(2, 16, 1, 8, 2), {}, "overlaps", 12, [16]),
        (NODE, {"object_size": 24}, "slot at 24 is beyond", 4, [8, 16]),
        (integers(1, 8, 2**31 - 1), {}, "absurd", 8, []),
        (integers(2**31 - 1), {}, "absurd", 0, []),
    ],
)
def test_damage_is_explained_with_the_steps_before_it(data, options, cause, offset, visited):
    with pytest.raises(DecodeError, match=cause) as caught:
        refmap.walk(data, **options)
    assert caught.value.offset == offset
    assert [step.state["slot"] for step in caught.value.steps if step.action == "visit slot"] == visited


@pytest.mark.parametrize(
    ("index", "cause"), [(-1, "no map"), (-4, "negative"), (2, "multiple of 4"), (16, "inside"), (24, "past")]
)
def test_an_index_must_be_the_start_of_a_map(index, cause):
    with pytest.raises(DecodeError, match=cause):
        refmap.walk(bytes(4) + NODE, index)


def test_a_map_may_follow_other_bytes():
    assert refmap.walk(b"\xff" * 12 + NODE, 12).offsets == [8, 16, 24, 40]


@pytest.mark.parametrize(
    ("data", "oddity"),
    [
        (integers(2, 32, 1, 8, 1), "goes back"),
        (integers(1, 12, 1), "multiple of 8"),
        (integers(1, 8, 0), "empty"),
    ],
)
def test_what_graalvm_never_writes_is_flagged(data, oddity):
    (flagged,) = [step for step in refmap.walk(data).steps if step.warning]
    assert oddity in flagged.text


@pytest.mark.slow
def test_the_limit_on_slots():
    assert len(refmap.walk(integers(1, 0, 1_000_000)).offsets) == 1_000_000
    with pytest.raises(LimitError, match="1,000,000 slots"):
        refmap.walk(integers(2, 0, 1_000_000, 16_000_000, 1))
    with pytest.raises(LimitError, match="1,000,000 slots"):
        refmap.encode(range(0, 1 << 30, 8))


@pytest.mark.parametrize(
    "call",
    [
        lambda: refmap.walk(NODE, kind="pod"),
        lambda: refmap.walk(NODE, reference_size=2),
        lambda: refmap.walk(NODE, 1.5),
        lambda: refmap.walk(None),
        lambda: refmap.encode("8 16"),
        lambda: refmap.encode([-8]),
        lambda: refmap.encode([12]),
        lambda: refmap.encode([8.5]),
        lambda: refmap.encode([1 << 31]),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ExplorerError):
        call()


def test_a_walk_is_a_plain_value():
    walk = refmap.walk(parse_dump(NODE.hex()))
    assert pickle.loads(pickle.dumps(walk)).steps == refmap.walk(NODE).steps
    assert walk.steps != refmap.walk(NODE, base=8).steps
    with pytest.raises(DecodeError) as caught:
        refmap.walk(NODE[:12])
    assert caught.value.steps == walk.steps[:6]


def test_a_walk_reports_its_progress():
    fractions = []
    with progress.reported_to(lambda message, fraction: fractions.append(fraction)):
        refmap.walk(refmap.encode(range(0, 1600, 16)))
    assert 0 < fractions[0] < 0.01 < 0.99 < fractions[-1] <= 1
