"""Contiguous code: lengths, targets and loops."""

import random

import pytest

from explorer import ExplorerError, LimitError, ascend
from tests.ascend.inputs import END, NOP, OTHER, SAMPLE, SIMT_END, cells, code, constant, jump, launch
from tests.support.needs import run


@pytest.mark.parametrize("mode", ["scalar", "simd", "simt"])
def test_instructions_start_where_the_last_ends(mode):
    words = random.Random(2).choices([0x15000001, 0x15E00005, 0x157FFFFE, 0], k=2000)
    expected, at = [], 0
    while at < len(words):
        scalar = 8 if words[at] >> 23 == 0x2A else 4
        size = {"scalar": scalar, "simd": 4, "simt": 16 if words[at] % 2 else 8}[mode]
        expected.append((0x100 + 4 * at, words[at], size))
        at += size // 4
    assert (
        cells(ascend.sweep(code(*words), mode=mode, address=0x100), "address", "word", "byte_size")
        == expected
    )


def test_other_chips_have_four_byte_instructions():
    assert ascend.sweep(code(0x15400000, 0x15E00005), "910B")["byte_size"].tolist() == [4, 4]


def test_a_cut_off_instruction_says_so_and_has_no_target():
    columns = ("name", "kind", "target", "cut_off", "msdebug_kind")
    assert cells(ascend.sweep(code(0x01260000), mode="simt"), *columns) == [
        ("SIMT_BRANCH (cut off)", "branch", None, True, "branch")
    ]
    assert cells(ascend.sweep(code(END, 0x01260000)[:7]), *columns)[1] == (
        "(cut off)",
        "other",
        None,
        True,
        "other",
    )
    assert len(ascend.mark_loops(ascend.sweep(b""))) == 0


def test_the_limit():
    with pytest.raises(LimitError, match="67,108,864 bytes"):
        ascend.sweep(bytes((64 << 20) + 1))


@pytest.mark.parametrize("command", ["llvm-objdump -s", "readelf -x .text -x .debug_info"])
def test_only_code_sections_of_a_dump_are_swept(command):
    text = run(*command.split(), SAMPLE)
    code_section = ascend.load(SAMPLE)[0].binary.data(".text").tobytes()
    assert cells(ascend.sweep(text), "address", "bits") == cells(
        ascend.sweep(code_section), "address", "bits"
    )
    assert "other than .text are left out" in ascend.sweep(text).attrs["reading"]


def test_a_dump_keeps_its_addresses():
    text = "0x12c0a0000010: 0x40200002 0x41600000\n0x12c0a0000100: 0x4000ffff"
    assert cells(ascend.sweep(text), "address", "target") == [
        (0x12C0A0000010, 0x12C0A0000018),
        (0x12C0A0000014, None),
        (0x12C0A0000100, 0x12C0A00000FC),
    ]
    assert ascend.sweep(text, address=0x10)["address"].tolist() == [0x10, 0x14, 0x100]
    assert ascend.sweep(code(jump(1), END), address=2**64 - 8)["target"][0] == 2**64 - 4
    with pytest.raises(ExplorerError, match="64-bit"):
        ascend.sweep(code(END, END), address=2**64 - 4)


@pytest.mark.parametrize(
    ("chip", "mode", "words", "distance"),
    [
        ("950", "scalar", [jump(13)], 52),
        ("950", "scalar", [jump(-3, 0x40000000)], -12),
        ("310P", "scalar", [jump(-3)], -12),
        ("910B", "scalar", [jump(5, 0x40400000)], 20),
        ("910B", "scalar", [0x48000000 | 0x3FE << 5], -8),
        ("910B", "scalar", [0x48020040], None),
        ("950", "scalar", [0x48000040], None),
        ("950", "scalar", [0x40240000], None),
        ("910B", "scalar", [0x40440000], None),
        ("950", "scalar", [jump(-0x8000)], None),
        ("950", "scalar", [*constant(4, -9), 0x40024000], -36),
        ("910B", "scalar", [*constant(4, 0x12345), 0x40424000], 4 * 0x12345),
        ("950", "scalar", [constant(4, 0x9000)[0], NOP, NOP, 0x40224000], 4 * 0x9000),
        ("950", "scalar", [*constant(4, 7), *constant(3, 9), 0x40024000], 28),
        ("950", "scalar", [*constant(4, -1), constant(4, 7)[0], 0x40024000], 28),
        ("950", "scalar", [*constant(3, 7), 0x40024000], None),
        ("950", "scalar", [*constant(4, 7), OTHER, 0x40024000], None),
        ("950", "scalar", [*constant(4, 7)[1:], 0x40024000], None),
        ("950", "scalar", launch(100, 4), 400 - 24),
        ("950", "scalar", launch(-100, 4, 0x15200000, 0x15E0001C), -400 - 24),
        ("950", "scalar", launch(100, 4)[2:], None),
        ("950", "scalar", launch(100, 4, 0x15200000, 0x15E00007), None),
        ("950", "simt", [0x01260160, 0xFFFFFFF0], -16),
        ("950", "simt", [0x02260000, 0x48], 0x48),
        ("950", "simt", [0x05260001, 0x48, 1, 0], None),
        ("950", "simd", [0xC0000113], None),
    ],
)
def test_targets(chip, mode, words, distance):
    ((address, target),) = cells(ascend.sweep(code(*words), chip, mode, 0x1000).tail(1), "address", "target")
    assert target == (None if distance is None else address + distance)


def loops(*words, mode="scalar"):
    return cells(ascend.mark_loops(ascend.sweep(code(*words), mode=mode)), "block", "loop", "loop_depth")


def test_nested_loops():
    assert loops(OTHER, OTHER, OTHER, jump(-1), jump(-3), END) == [
        (0, None, 0), (4, 4, 1), (8, 8, 2), (8, 8, 2), (16, 4, 1), (20, None, 0)
    ]  # fmt: skip
    assert [depth for *_, depth in loops(0, 0, 0x01260000, 2**32 - 8, *SIMT_END, mode="simt")] == [1, 1, 0]


def test_a_jump_back_to_shared_code_is_no_loop():
    assert {depth for *_, depth in loops(jump(2), END, OTHER, jump(-2, 0x40000000))} == {0}


def test_a_row_is_in_a_loop_exactly_when_it_can_reach_itself():
    generator = random.Random(3)
    for _ in range(60):
        goals = [generator.randrange(14) for _ in range(14)]
        kinds = generator.choices(["on", "maybe", "always", "end"], [3, 4, 1, 1], k=14)
        spelled = {"on": OTHER, "end": END, "maybe": 0x40200000, "always": 0x40000000}
        words, reach = [], []
        for at, (kind, goal) in enumerate(zip(kinds, goals, strict=True)):
            jumps = kind in ("maybe", "always")
            words.append(jump(goal - at, spelled[kind]) if jumps else spelled[kind])
            reach.append(
                ({goal} if jumps else set()) | ({at + 1} - {14} if kind in ("on", "maybe") else set())
            )
        for _ in range(4):
            reach = [found.union(*(reach[each] for each in found)) for found in reach]
        assert [depth > 0 for *_, depth in loops(*words)] == [at in reach[at] for at in range(14)]
