import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer import DecodeError, ExplorerError, refmap
from explorer.refmap import Slot
from explorer.refmap.records import as_slot
from explorer.refmap.stack_maps import read_signed, write_signed

NUMBERS = {0: "00", 1: "02", -1: "01", 8: "10", 95: "be", -96: "bf", 96: "c000", -97: "c100"}
NUMBERS |= {1000: "d01c", 6239: "febf", 6240: "c0c000"}


def described(offsets):
    return [(int(slot), slot.compressed, slot.derived_from) for slot in map(as_slot, offsets)]


@pytest.mark.parametrize(("value", "text"), NUMBERS.items())
def test_numbers(value, text):
    data = bytes.fromhex(text)
    assert write_signed(value) == data
    assert read_signed(data + b"\xff", 0) == (value, len(data))


@pytest.mark.parametrize(
    ("text", "size", "slots"),
    [
        ("00 00", 4, []),
        ("20 04 10 03 00 00", 4, [16, 24, Slot(40, True), Slot(44, True)]),
        ("10 02 11 04 04 01 20 02 00 00", 4, [8, 24, Slot(40, False, 24), Slot(16, False, 24), 48]),
        ("01 00 23 02 04 00 00", 4, [16, Slot(32, derived_from=16)]),
        ("7f 02 00 00", 8, [-64]),
        ("20 02 00 01 00 02 00 00", 8, [16, Slot(24, True), 32]),
        ("28 01 00 04 00 00", 4, [Slot(20, True), 24, 32]),
        ("c0 00 02 00 00", 4, [96]),
    ],
)
def test_known_maps(text, size, slots):
    walk = refmap.walk(text, kind="stack", reference_size=size)
    assert described(walk.offsets) == described(slots)
    assert refmap.encode(walk.offsets, kind="stack", reference_size=size) == bytes.fromhex(text)


@st.composite
def frames(draw):
    cells = draw(st.lists(st.integers(-40, 2000), unique=True, max_size=30))
    slots = []
    for cell in cells:
        bases = [slot for slot in slots if slot.derived_from is None]
        base = draw(st.none() | st.sampled_from(bases)) if bases else None
        if base is None:
            slots.append(Slot(8 * cell, draw(st.booleans())))
        else:
            slots.append(Slot(8 * cell, base.compressed, int(base)))
    return slots


@given(frames(), st.sampled_from([4, 8]))
def test_round_trip(slots, size):
    data = refmap.encode(slots, kind="stack", reference_size=size)
    walk = refmap.walk(data, kind="stack", reference_size=size)
    assert sorted(described(walk.offsets)) == sorted(described(slots))
    assert walk.end == len(data)


def test_numbers_are_stepped_byte_by_byte():
    steps = refmap.walk("c0 c0 00 02 00 00", kind="stack").steps
    assert [(step.action, step.span.start) for step in steps] == [
        ("read byte", 0),
        ("read byte", 1),
        ("read gap", 2),
        ("read count", 3),
        ("visit slot", 0),
        ("read gap", 4),
        ("read count", 5),
    ]
    assert [step.state["unsigned"] for step in steps[:3]] == [192, 192 + 192 * 64, 12480]
    assert steps[2].state["cursor"] == 6240


@pytest.mark.parametrize(
    ("text", "index", "cause"),
    [
        ("20 02", 0, "closing pair"),
        ("20 c0", 0, "inside a number"),
        ("ff" * 12, 0, "more than 11 bytes"),
        ("20 ff ff ff ff 00", 0, "absurd"),
        ("10 02 11 02 03 00 00", 0, "overlaps"),
        ("00 00 20 04 10 03 00 00", 4, "inside the map from 2 to 8"),
    ],
)
def test_damage(text, index, cause):
    with pytest.raises(DecodeError, match=cause):
        refmap.walk(text, index, kind="stack")


@pytest.mark.parametrize(
    ("slots", "cause"),
    [
        ([8, 12], "overlaps"),
        ([Slot(16, derived_from=8)], "not an ordinary slot"),
        ([8, Slot(16, True, 8)], "both be compressed"),
        ([8, Slot(20, False, 8)], "whole number"),
    ],
)
def test_frames_that_have_no_map(slots, cause):
    with pytest.raises(ExplorerError, match=cause):
        refmap.encode(slots, kind="stack")


def test_plain_offsets_too_close_for_pointers_are_compressed():
    assert refmap.encode([16, 24, 40, 44], kind="stack", reference_size=4).hex() == "200410030000"
    assert refmap.encode([20, 24, 32], kind="stack", reference_size=4).hex() == "280100040000"
    with pytest.raises(ExplorerError, match="overlaps"):
        refmap.encode([Slot(8), 12], kind="stack", reference_size=4)


@given(st.sets(st.integers(-40, 200)), st.sampled_from([4, 8]))
def test_any_plain_offsets_round_trip(cells, size):
    offsets = sorted(cell * size for cell in cells)
    data = refmap.encode(offsets, kind="stack", reference_size=size)
    assert refmap.walk(data, kind="stack", reference_size=size).offsets == offsets
