"""Error reports."""

import pytest

from explorer import DecodeError, ExplorerError, ascend, samples
from explorer.ascend.source import SourceFrame
from tests.ascend.inputs import CASES, END, OTHER, RET, SAMPLE, cells, code, elf, jump
from tests.support.needs import run

BODY = code(*[OTHER] * 63, END)
NAMES = ["add_0_mix_aic", "add_0_mix_aiv", "add_1_mix_aic", "add_1_mix_aiv"]
MIXED = elf(BODY * 4, [(name, 0x100 * at, 0x100) for at, name in enumerate(NAMES)], chip="910B")
SINGLE = elf(bytes(0x40) + BODY, [("scale_0", 0x40, 0x100)], chip="910B")
PCS = "pc start: 0x12c0a0000040, current: 0x12c0a0000070"


def report(wording="an aivec error exception", pcs=PCS, core=5, name=None):
    line = (
        f"there is {wording}, core id is {core}, error code = 0x800000, dump info: {pcs}, vec error info: 0"
    )
    return line + (
        f"\nAicore kernel execute failed, fault kernel_name={name}, program id=1\n" if name else "\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        report(),
        report("an aicore error"),
        report("an fftsplus aicore error exception"),
        report("an exception of aivec error", name="scale_0"),
        report("an fftsplus aivector error exception", name="scale"),
        report(name="00_7_Default/Scale-op3, fault kernel info ext=scale_0"),
        report(name="scale_0, fault kernel info ext=none"),
        report().replace("0x800000", "8388608"),
        report(name="scale_0").upper().replace("SCALE", "scale"),
        report().replace(" ", "\r\n  "),
        "\ufeff[ERROR] RUNTIME(12,python):2026-01-01-10:00:00.1.2 [device_error_proc.cc:1]12 " + report(),
        report(pcs="pc start: 0x100012c0a0000040, current: 0x12c0a0000070"),
        report(pcs="pc start: 0x80012c0a00ffff0, current: 0x12c0a0100020"),
        report(pcs="current: 0x12c0a0000070, first pc start: 0x12c0a0000040, second pc start: 0"),
        report(
            pcs="current: 0x12c0a0000070, first pc start: 0x12c090000000, second pc start: 0x12c0a0000040"
        ),
    ],
)
def test_wordings(text):
    found = ascend.load(SINGLE)[0].locate(text)
    assert cells(found, "core", "address", "function", "offset", "error_code") == [
        (5, 0x70, "scale_0", 0x30, 23)
    ]
    assert "approximate" in found["note"][0]
    around = found["instructions"][0]
    assert around["address"].tolist() == list(range(0x50, 0x94, 4))
    assert around["address"][around["reported"]].tolist() == [0x70]


def test_the_core_type_and_the_name_choose_the_entry():
    (kernel,) = ascend.load(MIXED)
    text = (
        report(core=1)
        + report("an aicore error", core=2, name="add_1_mix_aic")
        + report(core=3, name="add_0")
    )
    text += report(core=4, name="another_0")
    assert cells(kernel.locate(text), "core", "entry", "address") == [
        (1, "add_1_mix_aiv", 0x330),
        (2, "add_1_mix_aic", 0x230),
        (3, "add_0_mix_aiv", 0x130),
        (4, None, None),
    ]
    assert kernel.locate(report(), entry="add_1")["address"].tolist() == [0x330]


def test_every_entry_that_could_have_run_gets_a_row():
    found = ascend.load(MIXED)[0].locate(report())
    assert cells(found, "core", "entry", "address", "candidates") == [
        (5, "add_0_mix_aiv", 0x130, 2),
        (5, "add_1_mix_aiv", 0x330, 2),
    ]
    assert found["note"].str.contains("one of 2 candidates").all()
    many = elf(BODY * 65, [(f"add_{key}", 0x100 * key, 0x100) for key in range(65)], chip="910B")
    with pytest.raises(ExplorerError, match=r"does not say which entry.*add_0, add_1"):
        ascend.load(many)[0].locate(report())


def test_the_addresses_rule_entries_out():
    found = ascend.load(MIXED)[0].locate(report(pcs="pc start: 0x12c0a0007300, current: 0x12c0a0007330"))
    assert cells(found, "entry", "address", "candidates") == [("add_1_mix_aiv", 0x330, 1)]
    assert "inferred" in found["note"][0]
    (kernel,) = ascend.load(elf(code(END) + BODY, [("short_0", 0, 4), ("long_1", 4, 0x100)], chip="910B"))
    assert cells(kernel.locate(report()), "entry", "address") == [("long_1", 0x34)]
    assert "in another entry" in kernel.locate(report(name="short_0"))["note"][0]


def test_a_helper_below_the_entry_with_high_bits_in_pc_start():
    symbols = [("helper", 0, 4), ("scale_0", 4, 0x100)]
    (kernel,) = ascend.load(elf(code(RET, jump(-1, 0x40400000)) + BODY[4:], symbols, chip="910B"))
    found = kernel.locate(report(pcs="pc start: 0x80012c0a0000004, current: 0x12c0a0000000"))
    assert cells(found, "function", "address") == [("helper", 0)]


def test_the_name_chooses_among_the_kernels_of_a_library():
    kernels = ascend.load(b"host" + MIXED + SINGLE)
    assert cells(ascend.locate(kernels, report(name="scale_0")), "kernel", "address") == [("scale_0", 0x70)]


@pytest.mark.parametrize(
    ("text", "entry", "message"),
    [
        (report(name="another_0"), None, "is about another_0"),
        (report(), "nothing", "no entry called 'nothing'"),
        ("PC = 0x000012c0a000001c", None, "lacks 'pc start:'"),
        ("\n" + report().partition("current")[0], None, "line 2: .* cut off"),
    ],
)
def test_nothing_is_guessed(text, entry, message):
    with pytest.raises(ExplorerError, match=message):
        ascend.load(MIXED)[0].locate(text, entry)


@pytest.mark.parametrize("current", ["0x12c0a0100070", "0x12c0a0000000", "0x12c0a0", "0x70"])
def test_an_address_outside_the_code_is_not_placed(current):
    found = ascend.load(SINGLE)[0].locate(report(pcs=f"pc start: 0x12c0a0000040, current: {current}"))
    assert cells(found, "address", "function") == [(None, None)]
    assert "in no function" in found["note"][0]


def test_a_helper_is_no_entry_and_a_chip_needs_no_table():
    symbols = [("helper", 0, 4), ("scale_0", 4, 0x100)]
    (kernel,) = ascend.load(elf(code(RET, jump(-1, 0x40400000)) + BODY[4:], symbols, chip="910B"))
    assert cells(kernel.locate(report()), "entry", "address") == [("scale_0", 0x34)]
    (kernel,) = ascend.load(elf(BODY, [("scale_0", 0, 0x100)], chip="310B"))
    assert cells(kernel.locate(report()), "function", "instructions") == [("scale_0", None)]


@pytest.mark.parametrize(
    ("info", "address", "basis"),
    [("0x3000015", 0x54, "unit"), ("0x3000001", 0x70, "current"), ("0x2003000015", 0x70, "current")],
)
def test_the_units_address_counts_only_inside_the_code(info, address, basis):
    found = ascend.load(SINGLE)[0].locate(report(pcs=f"{PCS}, mte error info: {info}"))
    assert cells(found, "address", "basis", "current_address", "approximate") == [
        (address, basis, 0x70, basis == "current")
    ]
    assert ("outside" in found["note"][0]) == (basis == "current")


@pytest.mark.parametrize(
    ("case", "chip", "rows"),
    [
        ("mte-line-from-current", "910B", [("mte", (23,), 0x4C, "unit", 0x78)]),
        ("mte-without-extend-line", "910B", [("mte", (23,), 0x4C, "unit", 0x78)]),
        ("vec-unit-pc", "910B", [("vector", (62,), 0x4C, "unit", 0x9C)]),
        ("cube-unit-pc", "910B", [("cube", (17,), 0x4C, "unit", 0x9C)]),
        ("950-mte", "950", [("mte", (95,), 0x4C, "unit", 0x78)]),
        (
            "950-two-codes",
            "950",
            [("mte", (95,), 0x4C, "unit", 0x58), ("scalar", (259,), 0x4C, "unit", 0x58)],
        ),
        ("code-zero-extended-bits", "910B", [("scalar", (79,), 0x4C, "current", 0x4C)]),
        ("last-core-cut", "910B", [("mte", (23,), 0x4C, "unit", 0x4C), ("mte", (23,), None, None, None)]),
        (
            "two-ranks-interleaved",
            "910B",
            [("scalar", (4,), 0x4C, "unit", 0x4C), ("scalar", (4,), None, None, None)],
        ),
        ("old-format-eight-pc-bits", "310P", [("mte", (23,), 0x4C, "unit", 0x58)]),
        ("three-pc-starts", "950", [("scalar", (259,), 0x4C, "unit", 0x4C)]),
        ("timeout-dfx", "910B", [(None, (), 0x4C, "current", 0x4C)]),
    ],
)
def test_cases(case, chip, rows):
    text = (CASES / f"{case}.txt").read_text()
    (kernel,) = ascend.load(SAMPLE, chip)
    coloured = "".join(
        f"\x1b[31m{line}\x1b[0m\r\n" for line in text.replace("core", "\x1b[1mcore").splitlines()
    )
    for each in (text, coloured):
        found = kernel.locate(each)
        assert cells(found, "unit", "codes", "address", "basis", "current_address") == rows
        assert cells(found, "file", "line")[0] == ("gather.cpp", 21)
        assert str(found["inline_chain"][0][0]) == "DataCopy at copy.h:57"
        assert cells(ascend.read_report(each), "unit", "codes", "offset")[0] == (*rows[0][:2], 0x4C - 0x18)


def test_another_ranks_core_is_never_placed_here():
    lines = (CASES / "two-ranks-interleaved.txt").read_text().splitlines(keepends=True)
    (kernel,) = ascend.load(SAMPLE, "910B")
    for text in ("".join(lines[:4] + lines[:3:-1]), "".join(lines[:4] + lines[5:])):
        assert cells(kernel.locate(text), "device", "address") == [(0, 0x4C), (1, None)]
    assert cells(kernel.locate("".join(lines), "synthetic_gather_0"), "address") == [(0x4C,), (None,)]


@pytest.mark.parametrize(
    "header",
    [
        "/usr/local/Ascend/ascend-toolkit/8.0.0/aarch64-linux/tikcpp/tikcfw/impl/dav_c220/copy_impl.h",
        "/opt/cann-9.0.0/x86_64-linux/asc/impl/basic_api/copy_impl.h",
        "/work/pto-isa/include/pto/npu/a2a3/TMatmul.hpp",
    ],
)
def test_the_own_frame_is_the_innermost_outside_the_libraries(header):
    files = [header, "/home/me/Ascend/samples/op_kernel/add.h", "/home/me/add.cpp"]
    frames = [SourceFrame("f", file, 1, 0) for file in files]
    assert ascend.own_frame(frames) is frames[1] and ascend.own_frame(frames[:1]) is frames[0]


def test_source_lines_agree_with_llvm_symbolizer():
    found = ascend.load(SAMPLE)[0].locate(samples.path("ascend/report.txt").read_text())
    assert cells(found, "core", "address", "line") == [(5, 0x4C, 21), (6, 0x4C, 21)]
    for address, chain in cells(found, "address", "inline_chain"):
        lines = run("llvm-symbolizer-19", "--functions=short", f"--obj={SAMPLE}", hex(address)).split()
        assert [part for each in chain for part in (each.function, f"{each.file}:{each.line}:0")] == lines


def test_utf16_is_named():
    with pytest.raises(DecodeError, match="UTF-16"):
        ascend.load(SINGLE)[0].locate(report().encode("utf-16").decode("latin-1"))
