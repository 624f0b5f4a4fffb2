"""The explorer, driven through its messages."""

import re

import pandas as pd
import pytest

from explorer import AscendExplorer, ExplorerError, ascend, samples
from tests.ascend.inputs import END, SAMPLE, code, elf, jump
from tests.ascend.test_reports import MIXED, SINGLE, report
from tests.support.screen import Screen, plain

LOG = samples.path("ascend/instr_log.dump")


def column(screen, name, table="Instructions"):
    return [row[name] for row in screen.rows(table)]


@pytest.mark.parametrize("contiguous", [False, True])
def test_copied_code_gives_the_rows_of_pasted_words(contiguous):
    words = "4020000d 41600000 4061f000"
    screen = Screen(AscendExplorer(words, contiguous=contiguous))
    screen.type("Filter", 'kind == "return"')
    screen.send("Export", "open")
    code = screen.state("Export")["items"][-1][0]["copies"]
    assert eval(code, {"ascend": ascend, "words": words}).equals(screen.explorer.frame)


def test_the_table_follows_the_text_and_survives_a_mistake():
    screen = Screen(AscendExplorer())
    screen.type("textarea", "4020000D, 0x41600000")
    assert column(screen, "name") == ["JUMPCI", "END"]
    screen.type("textarea", "4020000D, 0x4160000G")
    assert "line 1: '0x4160000G' is not hex" in screen.error
    assert column(screen, "name") == ["JUMPCI", "END"]
    screen.choose("Chip", "910B")
    assert column(screen, "name") == ["JUMPC", "END"]
    screen.type("textarea", "")
    assert screen.explorer.frame.empty and screen.explorer.selection is None


def test_the_assumed_set_is_shown_and_can_be_chosen():
    screen = Screen(AscendExplorer("418e019c"))
    assert "does not settle its instruction set" in screen.text
    assert screen.rows("Instructions")[0].items() >= {"name": "BREAK", "mode": "scalar"}.items()
    assert "as SIMT" in screen.text and screen.explorer.selection["as_simt"] == "other"
    screen.choose("Instruction set", "SIMT")
    assert column(screen, "msdebug") == ["≠ return, 4"]
    assert "does not settle" not in screen.text


def test_the_bits_stand_under_the_mask():
    screen = Screen(AscendExplorer([END, 0x4020000D]))
    screen.select("Instructions", 1)
    _, word, mask = ("".join(plain(box[0]) for box in boxes) for _, boxes in screen.state("Bits")["rows"])
    assert word == f"{0x4020000D:032b}"
    assert mask == "010000000010000" + "·" * 17
    assert screen.explorer.selection["word"] == 0x4020000D


def test_rows_per_word_or_contiguous_code():
    screen = Screen(AscendExplorer("15520000 15e00005 15520000"))
    assert len(screen.explorer.frame) == 3
    screen.choose("Read as", "contiguous code")
    assert column(screen, "name") == ["VF", "VF or VFI_RU (cut off)"]
    assert "assumed to be scalar" in screen.text
    assert len(AscendExplorer([0x15E0000515520000, END], contiguous=True).frame) == 2
    assert len(AscendExplorer(["15520000", "15e00005"], contiguous=True).frame) == 1


def test_a_dump_is_named_and_its_order_can_be_switched():
    screen = Screen(AscendExplorer("00000010: 40200001 41600000  .. @..`A"))
    assert "xxd -e, read as little-endian words" in screen.text
    assert column(screen, "target") == ["0x14", ""]
    assert screen.state("Instructions")["arrows"] == [[0, 1]]
    screen.follow("0x14", within="Instructions")
    assert screen.explorer.selection["name"] == "END"
    screen.send("Code", "click", 2)
    assert screen.explorer.selection["address"] == 0x10
    screen.choose("Byte order", "memory order")
    assert column(screen, "word") == ["01002040", "00006041"]
    screen.type("textarea", "41600000")
    assert column(screen, "name") == ["END"]


def test_a_kernel():
    screen = Screen(AscendExplorer(str(SAMPLE)))
    instructions = ascend.load(SAMPLE)[0].instructions
    pd.testing.assert_frame_equal(screen.explorer.frame, ascend.mark_loops(instructions))
    screen.click("msdebug differs")
    assert (
        screen.explorer.frame.index.tolist() == instructions.index[instructions["msdebug_differs"]].tolist()
    )
    screen.follow("0x200", within="Instructions")
    assert screen.explorer.selection["function"] == "sub_200"
    screen.type("Go to", "clamp")
    assert screen.explorer.selection["address"] == 0
    screen.type("Go to", "3c")
    assert screen.explorer.selection["loop_depth"] == 2
    assert screen.state("Go to function")["selected"] == 1
    screen.select("Go to function", 2)
    assert screen.explorer.selection["address"] == 0xC0
    screen.tab("Functions")
    screen.select("Functions", 3)
    assert "SIMD, known from the launch" in screen.text and "0x78 VF synthetic_gather_0" in screen.text
    screen.tab("Mix")
    assert [bar["total"] for bar in screen.state("Instruction mix")["bars"]] == ["40", "8", "6", "4"]
    for count_by in screen.state("Count by")["options"]:
        screen.choose("Count by", count_by)
        assert len(screen.state("Instruction mix")["bars"]) == 4


def test_the_chip_of_pasted_words_is_not_forced_on_a_kernel():
    view = AscendExplorer(END, chip="910B")
    view.load(SAMPLE)
    assert view.kernel.chip == "950"


def test_patterns_rename_what_is_open():
    screen = Screen(AscendExplorer(ascend.load(SAMPLE)))
    screen.type("Patterns", str(samples.path("ascend/patterns.csv")))
    assert "READ_PC" in set(screen.explorer.frame["name"])
    screen.type("Patterns", "no-such-table.csv")
    assert "cannot open" in screen.error and "READ_PC" in set(screen.explorer.frame["name"])


def test_a_report_leads_to_its_kernel():
    screen = Screen(AscendExplorer(b"!<arch>\n" + MIXED + SINGLE))
    screen.click("Paste")
    screen.type("textarea", report(name="scale_0"))
    assert column(screen, "function", "Cores") == ["scale_0"] and "approximate" in screen.text
    screen.type("Error report", report(pcs="pc start: 0x12c0a0000000, current: 0x12c0a0000030"))
    assert column(screen, "entry", "Cores") == ["add_0_mix_aiv", "add_1_mix_aiv", "scale_0"]
    assert "one of 3 candidates" in screen.text
    screen.choose("Entry", "scale_0")
    screen.follow("0x70")
    assert (screen.explorer.kernel.name, screen.explorer.selection["address"]) == ("scale_0", 0x70)


def test_a_report_shows_the_source(tmp_path):
    (tmp_path / "gather.cpp").write_text("".join(f"statement {line};\n" for line in range(1, 50)))
    screen = Screen(AscendExplorer(SAMPLE))
    screen.explorer.locate(samples.path("ascend/report.txt").read_text())
    assert "DataCopy at copy.h:57\ninlined in CopyIn at gather.cpp:21" in screen.text
    screen.follow("CopyIn at gather.cpp:21")
    screen.type("Source folder", str(tmp_path))
    assert screen.state("Source")["lit"] == 21 and "statement 21;" in screen.text


def test_a_chip_without_a_table():
    screen = Screen(AscendExplorer(elf(code(END), [("f", 0, 4)], chip="310B")))
    assert "chip 310B" in screen.text and screen.explorer.frame.empty
    screen.tab("Functions")
    assert column(screen, "name", "Functions") == ["f"]


def test_a_rebuilt_file_changes_nothing_until_it_is_reloaded(tmp_path):
    path = tmp_path / "k.o"
    path.write_bytes(elf(code(END), [("f", 0, 4)]))
    screen = Screen(AscendExplorer(path))
    path.write_bytes(path.read_bytes()[:70])
    screen.click("Reload")
    assert "cut off" in screen.error and column(screen, "name") == ["END"]
    path.write_bytes(elf(code(jump(1), END), [("f", 0, 8)]))
    screen.click("Reload")
    assert column(screen, "name") == ["JUMPCI", "END"]


def test_a_log():
    screen = Screen(AscendExplorer(LOG))
    screen.tab("Hottest")
    assert (
        screen.rows("Hottest addresses")[0].items() >= {"address": "0x10d0003c", "executions": "24"}.items()
    )
    screen.follow("0x10d0003c")
    assert len(screen.explorer.frame) == 24
    assert "Skipped 1 line" in Screen(AscendExplorer("title\n" + LOG.read_text())).text


def test_every_sample_and_every_result_opens():
    screen = Screen(AscendExplorer())
    screen.send("Samples", "open")
    for item in screen.state("Samples")["items"]:
        screen.menu("Samples", plain(item))
        assert not screen.error and len(screen.explorer.frame)
    kernel = ascend.load(SAMPLE)[0]
    for result in (
        ascend.classify(END),
        ascend.sweep(code(END), "310P"),
        ascend.load_log(LOG),
        kernel.instructions,
    ):
        assert AscendExplorer(result).frame["word"].tolist() == result["word"].tolist()
    assert AscendExplorer(kernel).kernel is kernel


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("no/such/kernel.o", "cannot open"),
        (report(), "open the kernel"),
        (pd.DataFrame(), "a table must come from"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ExplorerError, match=message):
        AscendExplorer(source)


def test_copied_code_gives_the_frame():
    explorer = AscendExplorer(SAMPLE)
    screen = Screen(explorer)
    screen.type("Filter", "loop_depth == 2")
    screen.send("Export", "open")
    screen.follow("Copy as code", within="Export")
    code = re.search("Copied: (.*)", screen.text)[1]
    assert eval(code, {"ascend": ascend, "kernel": explorer.kernel}).equals(explorer.frame)
    assert explorer.frame["address"].tolist() == list(range(0x3C, 0x5C, 4))
