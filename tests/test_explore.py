import gc
import re
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

import explorer
from explorer import samples
from tests.support.screen import Screen


@pytest.mark.parametrize(
    ("sample", "widget"),
    [
        ("ascend/synthetic.o", "AscendExplorer"),
        ("ascend/instr_log.dump", "AscendExplorer"),
        ("dwarf/inventory", "DwarfExplorer"),
        ("wasm/wordcount.wasm", "DwarfExplorer"),
        ("wasm/wordcount.liftoff.txt.gz", "WasmTraceExplorer"),
        ("refmap/shop.elf", "RefMapExplorer"),
    ],
)
def test_the_content_decides_not_the_name(sample, widget, tmp_path):
    (tmp_path / "file.txt").write_bytes(data := samples.path(sample).read_bytes())
    for source in (tmp_path / "file.txt", data):
        assert isinstance(explorer.explore(source), getattr(explorer, widget))


def test_a_text_file_of_words_is_classified(tmp_path):
    (tmp_path / "words").write_bytes(b"\xef\xbb\xbf41600000\r\n")
    assert explorer.explore(tmp_path / "words").frame["name"].tolist() == ["END"]


def test_lines_of_text_are_content_and_not_a_path():
    assert explorer.explore("\n" * 9000 + "41600000").frame["name"].tolist() == ["END"]
    line = "liftoff  func     0:0x5c   global.get 0 val: i32:206912\n"
    assert explorer.explore(line).frame["int_value"].tolist() == [206912]


def test_a_dump_and_a_log_are_shown():
    assert explorer.explore(explorer.parse_dump("00 00 60 41")).frame["name"].tolist() == ["END"]
    log = explorer.ascend.load_log(samples.path("ascend/instr_log.dump"))
    assert explorer.explore(log).frame["cycle"].tolist() == log["cycle"].tolist()


def test_a_missing_file_says_where_it_was_looked_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(explorer.ExplorerError, match=re.escape(str(tmp_path))):
        explorer.explore("a.out")


def test_what_a_load_returned_is_shown():
    kernels = explorer.ascend.load(samples.path("ascend/synthetic.o"))
    assert explorer.explore(kernels).kernel is kernels[0]
    info = explorer.dwarf.load(samples.path("dwarf/inventory"))
    assert explorer.explore(info).info is info


def test_a_mistyped_file_gets_the_nearest_name_and_no_traceback(tmp_path):
    (tmp_path / "firmware.elf").touch()
    with pytest.raises(explorer.ExplorerError, match=r"did you mean .*firmware\.elf") as caught:
        explorer.explore(tmp_path / "frimware.elf")
    assert caught.value._render_traceback_() == [str(caught.value)]


@pytest.mark.parametrize(
    ("text", "widget"),
    [
        ("41600000", "AscendExplorer"),
        (samples.path("ascend/report.txt").read_text(), "AscendExplorer"),
        (samples.path("refmap/crash.log").read_text(), "RefMapExplorer"),
        ("liftoff  func     0:0x5c   global.get 0 val: i32:206912\n", "WasmTraceExplorer"),
    ],
    ids=["words", "report", "crash log", "trace"],
)
def test_the_one_box_opens_the_explorer_of_a_paste(text, widget):
    start = explorer.explore()
    box = Screen(start.view)
    box.type(box.explorer.source.paste_area, text)
    assert (type(start.view).__name__, box.error) == (widget, "")
    assert len(start.frame.columns)
    box.type(box.explorer.source.paste_area, "Dear reader,\nthis is a letter.")
    assert start.view is box.explorer and "We open" in box.error


@pytest.mark.slow
def test_a_backtrace_lists_its_frames_and_then_meets_its_program():
    start = explorer.explore("#0  0x0000000000400150 in main () at a.c:11\n")
    assert start.view.frame[["function", "line"]].values.tolist() == [["main", 11]]
    start.load(samples.path("dwarf/backtrace.txt"))
    start.load(samples.path("dwarf/inventory"))
    assert start.view.tab == "Addresses" and "restock" in set(start.view.frame["function"])


@pytest.mark.slow
def test_a_report_in_the_one_box_meets_its_kernel():
    start = explorer.explore()
    start.load(samples.path("ascend/report.txt").read_text())
    start.load(samples.path("ascend/synthetic.o"))
    start.view.tab = "Error report"
    assert start.view.frame["function"].notna().all()


def test_a_saved_preview_names_its_file_and_says_that_it_is_the_first_view():
    picture = explorer.explore(samples.path("dwarf/inventory"))._repr_mimebundle_()[0]["text/html"]
    assert "<code>inventory</code>" in picture and "the first view" in picture


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b"MZ\x90\0", "a PE file"),
        (b"\x01\0\x02\0", "no format that we know"),
        (b"Dear reader,\nthis is a letter.\n", "no trace lines"),
        ("41600000".encode("utf-16"), "UTF-16"),
    ],
)
def test_anything_else_is_named(data, words):
    with pytest.raises(explorer.ExplorerError, match=words):
        explorer.explore(data)


@pytest.mark.slow
def test_warming_compiles_every_compiled_function(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    subprocess.run([sys.executable, "-m", "explorer.warm"], check=True)
    stored = set((tmp_path / "compiled").iterdir())
    package = Path(explorer.__file__).parent
    written = {
        ".".join(["explorer", *path.relative_to(package).with_suffix("").parts, name])
        for path in package.rglob("*.py")
        for name in re.findall(r"^@compiled\ndef (\w+)", path.read_text(), re.MULTILINE)
    }
    assert "explorer.wasm.parsing.line_scan.scan" in written
    assert {path.name.partition("-")[0] for path in stored} == written
    # A view or a job that passed arrays of other types would have to compile again.
    views = "w.end_of_binary(); w.end_of_trace(); w.end_of_named_trace()"
    views += "; e.DwarfExplorer(); e.WasmTraceExplorer()"
    subprocess.run([sys.executable, "-c", f"import explorer as e, explorer.warm as w; {views}"], check=True)
    assert set((tmp_path / "compiled").iterdir()) == stored


@pytest.mark.parametrize(("widget", "data"), [("DwarfExplorer", "info"), ("WasmTraceExplorer", "trace")])
def test_closing_a_shown_explorer_frees_its_data(widget, data):
    view = getattr(explorer, widget)()
    view._repr_mimebundle_()
    held = weakref.ref(getattr(view, data))
    view.close()
    gc.collect()
    assert held() is None
