import csv
import os

import pandas as pd
import pytest

from explorer import DecodeError, ExplorerError
from explorer.core import export, files, progress
from explorer.core.reader import Reader

FRAME = pd.DataFrame(
    {
        "name": pd.array(["=cmd()", "@x", "a,b", None], "str"),
        "kind": pd.Categorical(["+1", "-2+3", "-2", None]),
        "address": pd.array([2**64 - 1, None, 2**53 + 1, 0], "UInt64"),
        "value": [-1, 2, 3, 4],
    }
)


def test_csv_is_exact_and_runs_no_formula(tmp_path):
    export.save(FRAME, tmp_path / "t.csv")
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["id", "name", "kind", "address", "value"],
        ["0", "'=cmd()", "'+1", "18446744073709551615", "-1"],
        ["1", "'@x", "'-2+3", "", "2"],
        ["2", "a,b", "-2", "9007199254740993", "3"],
        ["3", "", "", "0", "4"],
    ]


@pytest.mark.parametrize(("suffix", "read"), [(".csv", pd.read_csv), (".parquet", pd.read_parquet)])
@pytest.mark.parametrize(("count", "reports"), [(0, []), (500_001, [1 / 3, 2 / 3, 1])])
def test_a_long_export_reports_progress_and_keeps_every_row(tmp_path, suffix, read, count, reports):
    fractions = []
    with progress.reported_to(lambda message, fraction: fractions.append(fraction)):
        export.save(pd.DataFrame({"number": range(count)}), tmp_path / f"t{suffix}")
    assert fractions == reports
    assert read(tmp_path / f"t{suffix}")["number"].tolist() == list(range(count))


def test_parquet_comes_back_the_same(tmp_path):
    frame = FRAME.assign(wide=pd.Series([2**100, 1, None, 3], dtype=object), slots=[(8, 16), (), (1,), (2,)])
    export.save(frame, tmp_path / "t.parquet")
    back = pd.read_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(back[FRAME.columns], FRAME)
    assert back.wide[0] == str(2**100)
    assert back.slots[0].tolist() == [8, 16]


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "t.csv").write_text("mine")
    with pytest.raises(ExplorerError, match="already exists"):
        export.save(FRAME, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "mine"
    assert files.unused_path(tmp_path / "t.csv").name == "t-2.csv"


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), files.new_file(tmp_path / "t.csv") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_only_regular_files_are_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for source, words in [("pipe", "not a regular file"), (".", "a folder"), ("absent", "No such file")]:
        with pytest.raises(ExplorerError, match=words):
            files.read_source(tmp_path / source)


def test_text_loses_its_byte_order_mark_and_utf16_is_named():
    assert files.read_text("0x10".encode("utf-8-sig")) == "0x10"
    with pytest.raises(DecodeError, match="UTF-16"):
        files.read_text("0x10".encode("utf-16"))


def test_leb128_examples_of_the_dwarf_standard():
    reader = Reader(bytes.fromhex("b964 8001 7e ff7e 8101"))
    assert [reader.uleb128(), reader.uleb128()] == [12857, 128]
    assert [reader.sleb128(), reader.sleb128(), reader.sleb128()] == [-2, -129, 129]


def test_reading_past_the_end_names_the_place():
    with pytest.raises(DecodeError, match="the table is cut off") as caught:
        Reader(b"abcdef", 4, name="the table").unsigned(4)
    assert caught.value.offset == 4


@pytest.mark.parametrize(
    "text",
    [
        "k.o",
        "~/my kernels/k",
        "/no/such",
        "../k",
        "build/app",
        "my dump.txt",
        "libx.so.1",
        r"C:\work\k",
        r".\k",
    ],
)
def test_what_looks_like_a_path(text):
    assert files.names_a_file(text)


@pytest.mark.parametrize(
    "text",
    [
        "41600000",
        "02/00/20",
        r"\x02\x00",
        "02 # see a.c",
        "/* x */ 02",
        " 0010 612e62  a.b",
        "a.c\n",
        "0" * 9999,
    ],
    ids=range(8),
)
def test_what_looks_like_pasted_text(text):
    assert not files.names_a_file(text)
