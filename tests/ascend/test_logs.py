"""Simulator logs."""

import pandas as pd
import pytest

from explorer import AmbiguousError, DecodeError, LimitError, ascend
from tests.ascend.inputs import CASES, cells

LOG = """\
[info] [00000410] (PC: 0x10d00010) FC       : (Binary: 0x40200002) JUMPC offset: 2
[info] [00000411](PC: 0x10d00014) SCALAR : (Binary: 0x07260650) scalar_mov_xd_imme16(x19)
[info] [00000412] (PC: 0x10d00018) FC   : (Binary: 0x15e0000515400000) (ID: 000031)
[info] [00000900] (PC: 0x10d00888) RVECEX   : (Binary: 0x04060000000e011d fffffff000000001) SIMT_IADD_I
[info] [00000901] (PC: 0x10d00898) RVECEX   : (Binary: 0x00000000418e019c)
[info] [00000950] (PC: 0x10d01300) RVECST   : (Binary: 0x40400108) RV_VST
[info] [00000951] (PC: 0xffffffff10d01304) RVECSU   : (Binary: 0xc0000017)
[info] [00000999] (PC: 0x10d00010) FC       : (Binary: 0x40200002) JUMPC offset: 2
"""


def test_every_shape_of_line():
    log = ascend.load_log(LOG.encode())
    assert cells(log, "cycle", "address", "pipe", "word", "mnemonic", "kind", "mode", "byte_size")[:7] == [
        (410, 0x10D00010, "FC", 0x40200002, "JUMPC", "branch", "scalar", 4),
        (411, 0x10D00014, "SCALAR", 0x07260650, "scalar_mov_xd_imme16", "other", "scalar", 4),
        (412, 0x10D00018, "FC", 0x15400000, None, "launch", "scalar", 8),
        (900, 0x10D00888, "RVECEX", 0x000E011D, "SIMT_IADD_I", "other", "simt", 16),
        (901, 0x10D00898, "RVECEX", 0x418E019C, None, "other", "simt", 8),
        (950, 0x10D01300, "RVECST", 0x40400108, "RV_VST", "other", "simd", 4),
        (951, 0xFFFFFFFF10D01304, "RVECSU", 0xC0000017, None, "return", "simd", 4),
    ]
    assert cells(log, "line", "id", "operands")[:3] == [
        (1, None, "offset: 2"),
        (2, None, "(x19)"),
        (3, 31, ""),
    ]
    assert cells(ascend.hottest(log, 1), "address", "executions", "share", "first_cycle", "last_cycle") == [
        (0x10D00010, 2, 0.25, 410, 999)
    ]
    assert ascend.load_log(LOG.encode(), "Ascend910B1")["name"][0] == "JUMPC"


def test_a_log_names_the_words_of_a_kernel():
    found = ascend.classify([0x40400108, 0x40400109], mode="simd", patterns=ascend.load_log(LOG.encode()))
    assert found["name"][0] == "RV_VST" != found["name"][1]


def test_logs_as_people_save_them():
    expected = ascend.load_log(LOG.encode())
    for text in (
        "\ufeff" + LOG.replace("\n", "\r\n"),
        LOG.strip(),
        LOG.replace("\n", "\r"),
        LOG.replace("0x", "0X"),
    ):
        pd.testing.assert_frame_equal(ascend.load_log(text.encode()), expected)


def test_damaged_lines_are_listed_and_give_no_row():
    first = LOG.partition("\n")[0]
    damaged = ["title", first, "", first[:60], first[:50] + first, first.replace("0x4020", "0x4g20"), first]
    log = ascend.load_log("\n".join(damaged).encode(), "950")
    assert (log["line"].tolist(), log.attrs["skipped"]) == ([2, 7], (1, 4, 5, 6))


def test_line_numbers_run_on_across_chunks():
    log = ascend.load_log((LOG * 20_000 + "end").encode())
    assert log["line"].tolist() == list(range(1, 160_001))
    assert log.attrs["skipped"] == (160_001,)
    assert (log["mnemonic"] == "RV_VST").sum() == 20_000


@pytest.mark.parametrize(("data", "message"), [(b"", "no simulator log"), (LOG.encode("utf-16"), "UTF-16")])
def test_refusals(data, message):
    with pytest.raises(DecodeError, match=message):
        ascend.load_log(data)


def test_pasted_lines():
    log = ascend.load_log("[info] [00000410] (PC: 0x10d00010) FC       : (Binary: 0x40200002) JUMPCI")
    assert cells(log, "cycle", "address", "kind") == [(410, 0x10D00010, "branch")]


def test_issue_lines_and_cores():
    log = ascend.load_log(CASES / "issue-lines.dump", "910B")
    assert cells(log, "pipe", "word", "core") == [
        ("SCALAR", 0x07000003, None),
        ("SCALAR", 0x40A20010, None),
        ("VEC0", 0x40C20010, None),
    ]
    assert ascend.content_kind(CASES / "at-core.dump") == "log"
    log = ascend.load_log(CASES / "at-core.dump", "910B")
    assert cells(log, "pipe", "core", "unit") == [("SCALAR", 0, "scalar"), ("MTE2", 0, "mte")]


def log_of(*instructions):
    line = "[info] [00000410] (PC: 0x10d00010) {} : (Binary: {:#010x}) {}\n"
    return "".join(line.format(*each) for each in instructions)


# The words and their mnemonics are those of published logs.
@pytest.mark.parametrize(
    ("instructions", "chip", "name"),
    [
        (
            [("MTE2", 0x711CB788, "MOV_OUT_TO_UB"), ("SCALAR", 0x04C02010, "ST_XD_XN_IMM")],
            "910B",
            "MOV_OUT_TO_UB",
        ),
        ([("MTE2", 0x74B8D61A, "MOV_SRC_TO_DST_ALIGNv2")], "950", "MOV_OUT_TO_UB_ALIGN_V2"),
        ([("RVECEX", 0x82180782, "RV_VMAX")], "950", "VMAX"),
        ([("RVECLD", 0x120C0008E0040080, "SIMT_LDS")], "950", "LDS"),
    ],
)
def test_the_log_settles_its_chip(instructions, chip, name):
    log = ascend.load_log(log_of(*instructions))
    assert (log.attrs["chip"], log["name"][0]) == (chip, name)


@pytest.mark.parametrize(
    "instruction", [("SCALAR", 0x003BD781, "ADD"), ("SCALAR", 0x04C01FD8, "scalar_st_imm(dType:0x3)")]
)
def test_a_log_that_fits_several_chips_asks(instruction):
    with pytest.raises(AmbiguousError, match="chip='910B'"):
        ascend.load_log(log_of(instruction))


def test_a_paste_may_have_a_long_title_but_has_a_limit():
    assert len(ascend.load_log("title\n" * 1000 + LOG)) == 8
    with pytest.raises(LimitError):
        ascend.load_log(LOG + " " * (64 << 20))
