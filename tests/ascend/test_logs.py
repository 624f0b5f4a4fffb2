"""Simulator logs."""

import pandas as pd
import pytest

from explorer import DecodeError, ascend
from tests.ascend.inputs import cells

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
    assert cells(found, "name") == [("RV_VST",), (None,)]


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
    log = ascend.load_log("\n".join(damaged).encode())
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
    log = ascend.load_log("[info] [00000410] (PC: 0x10d00010) FC       : (Binary: 0x40200002) JUMPC")
    assert cells(log, "cycle", "address", "kind") == [(410, 0x10D00010, "branch")]
