"""Single words."""

import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from explorer import DecodeError, ExplorerError, ascend
from tests.ascend.inputs import cells
from tests.ascend.msdebug_rows import ROWS, msdebug


@pytest.mark.parametrize("chip", ROWS)
@pytest.mark.parametrize("mode", [None, "scalar", "simd", "simt"])
def test_msdebug_columns_follow_its_rules(chip, mode):
    generator = random.Random(1)
    words = [generator.getrandbits(32) for _ in range(3000)]
    for _, _, mask, value, _ in ROWS[chip]:
        words += [value ^ 1 << bit for bit in range(32)]
        words += [value | other[3] & ~mask for other in ROWS[chip]]
        words += [value | generator.getrandbits(32) & ~mask for _ in range(50)]
    found = ascend.classify(words, chip, mode)
    assert cells(found, "msdebug_kind", "msdebug_size") == [msdebug(w, chip, mode == "simt") for w in words]
    if mode is None:
        classed = found[found["msdebug_kind"] != "other"]
        assert cells(classed, "kind", "byte_size") == cells(classed, "msdebug_kind", "msdebug_size")


@pytest.mark.parametrize("chip", ROWS)
def test_every_row_is_named(chip):
    for name, kind, mask, value, size in ROWS[chip]:
        mode = "simt" if size > 4 else "simd" if mask >> 24 == 0xC0 else "scalar"
        found = ascend.classify(value, chip, mode)
        assert cells(found, "kind", "byte_size", "mode") == [(kind, size, mode)]
        assert found["name"][0] in (name, f"{name}.EQ.s64")


@pytest.mark.parametrize(
    ("word", "mode", "expected"),
    [
        (0x07260650, "scalar", ("MOVI", "other", 4, True)),
        (0x418E019C, "simt", ("ISETP", "other", 8, True)),
        (0x000E011D, "simt", ("IADD.i", "other", 16, True)),
        (0x40400108, "simd", ("VST", "other", 4, True)),
        (0x15000000, "scalar", (None, "other", 8, True)),
        (0x15800000, "scalar", (None, "other", 4, False)),
        (0x40AE001C, "simt", ("bar.thread_block", "other", 8, False)),
        (0x00AE0018, "simt", (None, "other", 8, False)),
        (0x15520000, None, ("VF or VFI_RU", "launch", 8, True)),
        (0x15E0000515400000, None, ("VF", "launch", 8, True)),
        (0x15E0000615400000, None, ("VFI_RU", "launch", 8, True)),
        (0x15C0000615400000, None, (None, "other", 8, True)),
    ],
)
def test_a_mode_has_its_own_rows_and_sizes(word, mode, expected):
    found = ascend.classify(word, mode=mode)
    assert cells(found, "name", "kind", "byte_size", "msdebug_differs") == [expected]


def test_without_a_mode_each_reading_is_given():
    found = ascend.classify([0x41260000, 0xC5260017, 0x07260650, 0x20000000])
    assert cells(found, "name", "kind", "mode", "as_scalar", "as_simd", "as_simt") == [
        ("SIMT_BRANCH+ENDLOOP", "branch+return", "scalar", "return", "other", "branch"),
        ("SIMT_CALLI+SEND", "call+return", "simd", "other", "return", "call"),
        ("SIMT_CALL_IND", "call", "simt", "other", "other", "call"),
        (None, "other", "scalar", "other", "other", "other"),
    ]
    assert cells(ascend.explain(0x41260000).query("kind != 'other'"), "mode", "name", "mask") == [
        ("scalar", "ENDLOOP", 0xFFE00000),
        ("simt", "SIMT_BRANCH", 0x3FFE0001),
    ]


@pytest.mark.parametrize(
    "words",
    [
        (0x4020000D, 0x41600000),
        np.array([0x4020000D, 0x41600000], dtype=np.uint32),
        pd.Series([0x4020000D, 0x41600000], dtype="UInt64"),
        ["4020000d", "0x41600000"],
        bytes.fromhex("0d00204000006041"),
        "4020000D 41600000",
        "0X4020000d,0x4160_0000;",
        "4020000d;41600000",
        "[0x4020000d, 0x41600000]",
        "\ufeffwords from core 5\r\n\r\n4020000D  # jump\r\n41600000 // end\r\n",
        "4020000d ; jump 2 words\n41600000 ; end",
        "0b1000000001000000000000000001101 0b0100_0001_0110_0000_0000_0000_0000_0000",
        "0d 00 20 40 00 00 60 41",
        "0d00204000006041",
        " 0010 0d002040 00006041  .. @..`A",
        "00000010: 4020000d 41600000  .. @..`A",
        "unsigned char code[] = {0x0d, 0x00, 0x20, 0x40, 0x00, 0x00, 0x60, 0x41};",
    ],
    ids=range(17),
)
def test_spellings(words):
    assert cells(ascend.classify(words), "word", "name") == [(0x4020000D, "JUMPCI"), (0x41600000, "END")]


def test_short_numbers_and_the_other_byte_order():
    assert ascend.classify("0x5 0b101 0b010000")["word"].tolist() == [5, 5, 0x0B010000]
    assert ascend.classify("00006041", order="memory")["name"].tolist() == ["END"]
    assert len(ascend.classify("0x41600000 40200002 41600000")) == 3
    assert len(ascend.classify("0x11;d45d5524 ; a comment")) == 2
    assert len(ascend.classify([])) == 0


def test_a_cut_off_word_is_not_classified():
    found = ascend.classify(bytes.fromhex("00006041 170026"))
    assert cells(found, "name", "kind", "cut_off", "msdebug_kind")[1] == ("(cut off)", "other", True, "other")


@pytest.mark.parametrize(
    ("name", "table"),
    [
        ("Ascend910B3", "910B"),
        ("ascend910_9391", "910B"),
        ("910b4-1", "910B"),
        ("Ascend310P3Vir02", "310P"),
        ("Ascend950PR_957b", "950"),
        ("Ascend950DT_95A1", "950"),
        (950, "950"),
        ("A5", "950"),
    ],
)
def test_soc_names(name, table):
    assert set(ascend.pattern_table(name)["chip"]) == {table}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, "Ascend310B1"), "no instruction table for chip Ascend310B1"),
        ((0, "910"), "no instruction table"),
        ((0, "950", "vector"), "'scalar', 'simd', 'simt'"),
        ((-1,), "negative"),
        ((1 << 32,), "more than 32 bits"),
        ((1.5,), "integers or text"),
        ((None,), "integers or text"),
        (("40200002\n416000a 41600000",), "line 2: '416000a' is not a word"),
        (("40200002\n4160000g",), "line 2"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ExplorerError, match=message):
        ascend.classify(*arguments)


TABLE = """chip,mode,name,kind,mask,value,size
950,simt,ISETP,other,0x3FFE0001,0x018E0000,8
950,scalar,ANY_JUMP,branch,0xFF000000,0x40000000,4
,,SHORT_JUMP,,0xFFFFFFF0,0x40200000,
910B,scalar,ELSEWHERE,other,0xFFFFFFFF,0x00000000,4
950,scalar,WIDE,other,0xFFE00000FF800000,0x15C0000015000000,8
"""


def test_user_patterns_and_more_mask_bits_win():
    words = [0x40200002, 0x40200022, 0x40800000, 0x418E019C, 0, 0x15C0000015000000, 0x15000000]
    assert cells(ascend.classify(words, mode="scalar", patterns=TABLE), "name", "kind") == [
        ("SHORT_JUMP", "branch"),
        ("JUMPCI", "branch"),
        ("ANY_JUMP", "branch"),
        ("BREAK", "return"),
        (None, "other"),
        ("WIDE", "other"),
        (None, "other"),
    ]
    found = ascend.classify(0x418E019C, mode="simt", patterns=TABLE)
    assert cells(found, "name", "msdebug_kind") == [("ISETP", "return")]


def test_pattern_tables_as_people_save_them(tmp_path):
    expected = ascend.pattern_table(patterns=TABLE)
    path = tmp_path / "table.csv"
    path.write_bytes(("\ufeffMy names;;\n\n" + TABLE.replace(",", "; ").replace("kind", "Class")).encode())
    for source in (path, TABLE.replace(",", "\t").replace("\n", "\r\n").encode(), expected.tail(5)):
        pd.testing.assert_frame_equal(ascend.pattern_table(patterns=source), expected)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("950,simt,A,other,0xFF,0x100,8", "bits outside the mask"),
        ("950,simt,A,other,4.29E+09,0x0,8", "the mask '4.29E"),
        ("950,vector,A,other,0xFF,0x0,8", "mode is 'vector'"),
        ("310B,simt,A,other,0xFF,0x0,8", "no instruction table"),
        ("#REF!,simt,A,other,0xFF,0x0,8", "no instruction table"),
        ("950,simt,,other,0xFF,0x0,8", "name is empty"),
    ],
)
def test_bad_pattern_rows(row, message):
    with pytest.raises(DecodeError, match=f"line 7: .*{message}"):
        ascend.classify(0, patterns=TABLE + row)


@pytest.mark.slow
def test_small_jobs_never_wait_for_the_compiler():
    check = "import explorer, sys; explorer.ascend.sweep('41600000'); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_long_instruction_as_a_simulator_log_prints_it():
    text = "0x04060000000e011d fffffff000000001"
    assert cells(ascend.classify(text, mode="simt"), "word", "byte_size") == [(0x000E011D, 16)]
    assert cells(ascend.sweep(text, mode="simt"), "bits", "cut_off") == [(0x04060000000E011D, False)]


@pytest.mark.parametrize("text", ["", " \r\n", "# words go here\n// and here"])
def test_no_words_give_no_rows(text):
    assert ascend.classify(text).empty and ascend.sweep(text).empty


def test_a_table_that_pandas_or_a_spreadsheet_saved():
    saved = ascend.pattern_table("910B").assign(chip="950", name="OWN").to_csv(index=False)
    assert ascend.classify([0x07000005, 0x41600000], patterns=saved)["name"].tolist() == ["OWN", "OWN"]
    dropped_zeros = "name,mask,value\nA,FFC00000,2000000\nB,FFFFFFFF,0\n"
    assert ascend.classify([0x02000880, 0], patterns=dropped_zeros)["name"].tolist() == ["A", "B"]
    # As hex, the value would have bits outside the mask.
    assert ascend.pattern_table(patterns="name,mask,value\nA,255,17")["mask"].iloc[-1] == 255


def test_msdebug_difference_names_only_the_rows_that_differ():
    rows = ascend.classify([0x07260650, 0x41600000], mode="scalar")
    assert ascend.msdebug_difference(rows).dropna().to_dict() == {0: "call, 8"}
    assert ascend.msdebug_difference(rows[:0]).empty
