import pandas as pd
import pyarrow.parquet as pq
import pytest

from explorer import ExplorerError, wasm
from explorer.wasm import loading
from explorer.wasm.parsing import chunks, parquet
from tests.wasm import recorded


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "wordcount.node26.liftoff.all",
        "wordcount.node24.turbofan",
        "widths.node12.liftoff",
        "simd.node26.liftoff",
        "globals.node26.liftoff",
        "chatty.node24.liftoff.lossy-pipe",
        "calls.node26.liftoff",
    ],
)
def test_load_reopens_it_whole(name, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 1100)
    monkeypatch.setattr(loading, "_ROW_GROUP_EVENTS", 100)
    wasm.to_parquet(recorded.text(name).encode(), tmp_path / "out")
    assert wasm.recognises(tmp_path / "out")
    for module in (None, recorded.module(name)):
        reopened, direct = wasm.load(tmp_path / "out", module), recorded.trace(name, bool(module))
        pd.testing.assert_frame_equal(reopened.events, direct.events)
        pd.testing.assert_frame_equal(reopened.skipped, direct.skipped)


def test_other_readers_see_exact_values(tmp_path):
    wasm.to_parquet(recorded.text("widths.node26.liftoff").encode(), tmp_path / "out")
    row = pq.read_table(tmp_path / "out").to_pylist()[3]
    assert (row["kind"], row["bits"], row["int_value"], row["float_value"]) == ("store", 2**64 - 3, -3, None)


def test_it_is_written_whole_or_not_at_all(tmp_path):
    cut = (recorded.HERE / "traces/wordcount.node26.liftoff.txt.gz").read_bytes()[:-50]
    with pytest.raises(ExplorerError, match="damaged"):
        wasm.to_parquet(cut, tmp_path / "out")
    assert not list(tmp_path.iterdir())
    (tmp_path / "out").write_text("mine")
    with pytest.raises(ExplorerError, match="already exists"):
        wasm.to_parquet(b"", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "mine"


def test_other_files_and_versions_are_refused(tmp_path, monkeypatch):
    pd.DataFrame({"a": [1]}).to_parquet(tmp_path / "other")
    with pytest.raises(ExplorerError, match="not one that"):
        wasm.load(tmp_path / "other")
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "FORMAT_VERSION", 3)
        wasm.to_parquet(b"", tmp_path / "later")
    with pytest.raises(ExplorerError, match="format 3"):
        wasm.load(tmp_path / "later")


# format1.parquet was converted from these lines. Never remake it: it stands for the files that users keep.
FORMAT_1_LINES = [
    "starting",
    '   1: ~wasm-function[2] "main" {',
    "liftoff  func     2:0x4d   mem 1 i64.store    to   0000000100000014"
    " val:  i64:18446744073709551613 / 0xfffffffffffffffd",
    "turbofan func     2:0x52   mem 0 f32.load     from 0000000000000020 val:  f32:1.5 / 0x3fc00000",
    "liftoff     func:     2:0x60     store to 0000000000000048"
    " val: s128:1 2 3 4 / 00000001 00000002 00000003 00000004",
    "liftoff  func     2:0x6b   global.set 3 val: externref:0x1234",
    "   1: } -> -5",
]


def test_a_file_in_format_1_still_opens():
    kept = wasm.load(recorded.HERE / "format1.parquet")
    assert recorded.rows(kept.events, "line", "kind", "memory", "address", "type", "bits", "bits_high") == [
        (2, "call", None, None, None, None, None),
        (3, "store", 1, 0x100000014, "i64", 2**64 - 3, None),
        (4, "load", 0, 0x20, "f32", 0x3FC00000, None),
        (5, "store", 0, 48, "s128", 2 << 32 | 1, 4 << 32 | 3),
        (6, "global.set", None, None, "externref", None, None),
        (7, "return", None, None, None, None, None),
    ]
    assert recorded.rows(kept.skipped, "line", "text") == [(1, "starting")]
    pd.testing.assert_frame_equal(kept.events, wasm.parse("\n".join([*FORMAT_1_LINES, ""])).events)


def test_later_formats_keep_the_columns_of_format_1(tmp_path):
    wasm.to_parquet(b"", tmp_path / "out")
    first = list(pq.read_schema(recorded.HERE / "format1.parquet"))
    assert list(pq.read_schema(tmp_path / "out"))[: len(first)] == first
