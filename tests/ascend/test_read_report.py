"""Error reports with no binary."""

import json
import pickle

import pytest

from explorer import ascend
from tests.ascend.inputs import CASES, cells

TAIL = ", para base: 0x12c100000000.[FUNC:PrintCoreInfo][FILE:device_error_core_proc.cc][LINE:645]\n"


def core(start=0x1000, current=0x1100, code="0x800000", infos="mte error info: 0x403000020", **place):
    place = {"chip": 0, "die": 0, "serial": 1, "core": 1, "prefix": ""} | place
    return (
        "{prefix}The error from device(chipId:{chip}, dieId:{die}), serial number is {serial}, there is an "
        "exception of fftsplus aivector error, core id is {core}, ".format(**place)
        + f"error code = {code}, dump info: pc start: {start:#x}, current: {current:#x}, {infos}{TAIL}"
    )


def extension(codes, fixpipe=(0, 0), prefix=""):
    infos = "fixp_error0 info: {:#x}, fixp_error1 info: {:#x}".format(*fixpipe)
    return f"{prefix}The extend info: errcode:({codes}) errorStr: Words. {infos}, fsmId:1.\n"


def name(kernel, device=0, prefix=""):
    return f"{prefix}Aicore kernel execute failed, device_id={device}, fault kernel_name={kernel}, hash=1.\n"


# The numbers are those of reports in GLM-OCR 232, PTOAS 1238, 978, 718 and 482, and pto-dsl 90. The offsets
# were worked out apart from our code, by the bit ranges of msaicerr's pc_corrector.
@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (
            core(0x1240001E3298, 0x1240001E4310, infos="mte error info: 0x8e030296b9"),
            [("mte", (23,), "read", 0x1E3AE4 - 0x1E3298, "unit")],
        ),
        (
            core(0x124200000000, 0x124200000094, "0x4000000000000000", "vec error info: 0xf01d"),
            [("vector", (62,), None, 0x74, "unit")],
        ),
        (
            core(0x124200000168, 0x124200000308, "0", "ccu error info: 0x804000ac00000000")
            + extension("0, 0x8000, 0"),
            [("scalar", (79,), None, 0x1A0, "current")],
        ),
        (
            core(0x124800000000, 0x124800000188, "0", "mte error info: 0xc503000030") + extension("0, 0, 0"),
            [(None, (), None, 0x188, "current")],
        ),
        (
            core(
                0x100040800008,
                0x100040800188,
                "95",
                "su error info: 0x9387,0x7, mte error info: 0x22601000002005d",
            ),
            [("mte", (95,), None, 0x174 - 8, "unit")],
        ),
        (
            core(
                0x124E00002000,
                0x124E00002480,
                "0x20000",
                "mte error info: 0x8000000ca, cube error info: 0x8000047",
            )
            + extension("0x20000, 0, 0x10000"),
            [("cube", (17,), None, 0x11C, "unit"), ("mte", (144,), None, 0x328, "unit")],
        ),
    ],
)
def test_posted_numbers(text, rows):
    assert cells(ascend.read_report(text), "unit", "codes", "access", "offset", "basis") == rows


@pytest.mark.parametrize(
    ("code", "infos", "extended", "unit", "offset"),
    [
        ("0x10", "ccu error info: 0x2000020", "", "scalar", 0x80),
        ("0", "mte error info: 0", extension("0, 0x4000000000, 0", (0x20, 4)), "fixpipe", 0x80),
        ("2", "su error info: 0, cube error info: 0x42000000000", "", "cube", 0x80),
        ("130", "su error info: 0, l1 error info: 0x42000000000", "", "l1", 0x80),
        ("334", "su error info: 0, vec error info: 0x4500000000000", "", "vector", 0x44000),
    ],
)
def test_each_units_rule(code, infos, extended, unit, offset):
    found = ascend.read_report(core(code=code, infos=infos) + extended)
    assert cells(found, "unit", "offset", "basis") == [(unit, offset, "unit")]


def test_the_address_may_lie_in_the_window_before():
    found = ascend.read_report(core(0x3F000, 0x40010, infos="mte error info: 0xff060000fc"))
    assert cells(found, "offset", "access", "current_offset") == [(0xFF0, "write", 0x1010)]


def test_what_is_not_known_says_so():
    assert (
        "vector unit that is not in our table (bit 180)"
        in (ascend.read_report(core(code="0") + extension(f"0, 0, {1 << 52:#x}"))["errors"][0])
    )
    assert "only the first 64 bits" in ascend.read_report(core(code="0"))["errors"][0]
    assert cells(ascend.read_report(core(0x12400000079C, 0x12C0C00B669C)), "offset") == [(None,)]
    cut_in_a_number = core().partition("000020")[0]
    assert cells(ascend.read_report(cut_in_a_number), "offset", "basis") == [(0x100, "current")]


def test_the_runtimes_text_ends_before_the_next_field():
    found = ascend.read_report((CASES / "950-mte.txt").read_text())
    assert found["error"][0] == "Made-up text about an MTE address."
    assert pickle.loads(pickle.dumps(found)).equals(found)


def test_the_runtimes_own_answer_stands_in():
    line = (
        "[Dump][Exception] Error PC information. coreId=1, coreType=0, originalStartPC=0x1000, "
        "fixedStartPC=0x1000, originalCurrentPC=0x1100, fixedCurrentPC=0x10d8, fixedPCOffset=0xd8.\n"
    )
    assert ascend.is_report(line)
    assert cells(ascend.read_report(line), "core_type", "offset", "basis") == [("aicore", 0xD8, "runtime")]
    assert cells(ascend.read_report(core() + line), "offset", "basis") == [(0x80, "unit")]
    without_start = line.replace("originalStartPC=0x1000", "rawPCOffset=0xd8")
    assert cells(ascend.read_report(without_start), "offset", "pc_start") == [(0xD8, 0x1000)]


def test_the_oldest_wording_lists_only_codes():
    text = "The device(3), core list[0-5], error code is:\n"
    text += "  coreId( 0):  0x800000  0  0x10  0\n  coreId( 4): 0 0x8\n"
    assert ascend.is_report(text)
    assert cells(
        ascend.read_report(text + name("a")), "device", "core", "codes", "kernel_name", "offset"
    ) == [
        (3, 0, (23,), "a", None),
        (3, 2, (4,), "a", None),
        (3, 5, (3,), "a", None),
    ]


ONE, TWO = "(Worker_TP0 pid=100) ", "[ERROR] RUNTIME(101,python):2026-01-01 "


@pytest.mark.parametrize(
    "lines",
    [
        [core(prefix=ONE), core(prefix=TWO), name("b", prefix=TWO), name("a", prefix=ONE)],
        [core(chip=0), core(chip=1), name("b", 1), name("a", 0)],
        [core(chip=4), core(chip=5), name("b", 1), name("a", 0)],
        [core(chip=2), core(chip=2, die=1), name("b", 5), name("a", 4)],
        [core(chip=4), name("a"), core(chip=5), name("b")],
        [
            core(chip=0, prefix="EZ9999[PID: 7] "),
            core(chip=1, prefix="EZ9999[PID: 8] "),
            name("a"),
            name("b", 1),
        ],
        [core(serial=1), core(serial=2), name("a"), name("b")],
    ],
)
def test_each_core_gets_its_own_kernel(lines):
    assert ascend.read_report("".join(lines))["kernel_name"].tolist() == ["a", "b"]


def test_a_name_is_not_lent_to_a_later_failure_or_another_device():
    for text in (core() + name("a") + core(serial=2), core() + core(chip=1) + name("a")):
        assert cells(ascend.read_report(text), "kernel_name") == [("a",), (None,)]


def test_interleaved_extensions_find_their_cores():
    text = core(code="0", prefix=ONE) + core(code="0", prefix=TWO)
    text += extension("0, 0x8000, 0", prefix=ONE) + extension("0, 0x4000, 0", prefix=TWO)
    assert cells(ascend.read_report(text), "process", "codes") == [("100", (79,)), ("101", (78,))]


def test_forty_cores_are_one_finding():
    failed = "".join(core(core=number, current=0x1100 + 4 * number) for number in range(40))
    stuck = "".join(
        core(core=n, current=0x1100 + n % 2 * 4, code="0") + extension("0, 0, 0") for n in (41, 42, 43)
    )
    found = ascend.findings(ascend.read_report((stuck + failed + name("a")) * 2))
    assert cells(found, "cores", "devices", "unit", "offset", "places") == [
        (40, (0,), "mte", 0x80, 1),
        (3, (0,), None, 0x104, 2),
    ]


TWO_RANKS = "".join(
    core(0x1240001E3298, 0x1240001E4310, infos="mte error info: 0x8e030296b9", chip=rank, prefix=prefix)
    + extension("0x800000, 0, 0", prefix=prefix)
    + name(f"kernel_of_rank_{rank}", prefix=prefix)
    for rank, prefix in enumerate(["(Worker pid=70) ", "(Worker pid=71) "])
)


def assert_two_ranks(text):
    cores = ascend.read_report(text)
    assert cells(cores, "process", "device", "kernel_name", "codes", "offset") == [
        (f"7{rank}", rank, f"kernel_of_rank_{rank}", (23,), 0x1E3AE4 - 0x1E3298) for rank in (0, 1)
    ]
    return cores


@pytest.mark.parametrize("width", [61, 80, 100, 120, 132, 151, 157, 160, 200, 237, 270])
def test_a_report_that_a_terminal_has_wrapped(width):
    pieces = [line[at : at + width] for line in TWO_RANKS.splitlines() for at in range(0, len(line), width)]
    cores = assert_two_ranks("\n".join(piece.rstrip() for piece in pieces))
    assert all("(Worker" in pieces[line - 1] for line in cores.report_line)


def test_whole_lines_of_equal_length_are_not_joined():
    lines = [core(core=number, prefix="2026-01-01 ").partition(", mte")[0] for number in (1, 2, 3)]
    assert ascend.read_report("\n".join(lines)).current.tolist() == [0x1100] * 3


def test_a_report_in_a_quoted_string():
    assert_two_ranks(json.dumps({"message": TWO_RANKS}))


@pytest.mark.parametrize("ending", ["", "\n", "...\n", "…"])
def test_a_number_that_is_cut_short_is_not_read(ending):
    whole = core(infos="mte error info: 0x403000020")
    code = ascend.read_report(whole + core(core=2).partition("0000, dump")[0] + ending)
    assert code.codes.tolist() == [(23,), ()] and "cut off" in code.note[1]
    info = ascend.read_report(whole.partition("00020, para")[0] + ending + "\n" + name("kernel"))
    assert info.basis.tolist() == ["current"]
