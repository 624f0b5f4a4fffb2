"""The explorer, driven through its messages."""

import pandas as pd
import pytest

from explorer import AscendExplorer, ExplorerError, ascend, explore, samples
from explorer.core.ambiguity import AmbiguousError
from tests.ascend.inputs import CASES, END, SAMPLE, code, elf, jump
from tests.ascend.test_reports import MIXED, SINGLE, report
from tests.scenes.ascend import LIBRARY, LOG, REPORT, TWO_READINGS, UNNAMED_REPORT
from tests.support.agreement import assert_agrees, result_of
from tests.support.screen import Screen, plain


def column(screen, name, table="Instructions"):
    return [row[name] for row in screen.rows(table)]


@pytest.mark.parametrize("contiguous", [False, True])
def test_copied_code_gives_the_rows_of_pasted_words(contiguous):
    words = "4020000d 41600000 4061f000"
    screen = Screen(AscendExplorer(words, contiguous=contiguous))
    screen.type("Filter", 'kind == "return"')
    screen.send("Export", "open")
    code = screen.state("Export")["items"][-1][0]["copies"]
    assert result_of(code).equals(screen.explorer.frame)


def test_the_table_follows_the_box_even_after_a_refused_paste():
    screen = Screen(AscendExplorer())
    screen.type("textarea", "4020000D, 0x41600000")
    assert column(screen, "name") == ["JUMPCI", "END"]
    screen.type("textarea", "4020000D, 0x4160000G")
    assert "line 1: '0x4160000G' is not hex" in screen.error
    for field, option in (("Instruction set", "SIMT"), ("Chip", "910B")):
        screen.choose(field, option)
        assert "is not hex" in screen.error and screen.explorer.frame.empty and "JUMPC" not in screen.text
    screen.type("textarea", "4020000D, 0x41600000")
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
    expected = ascend.mark_loops(instructions).assign(msdebug=ascend.msdebug_difference)
    pd.testing.assert_frame_equal(screen.explorer.frame, expected)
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
    assert "cannot open" in screen.error and screen.explorer.frame.empty
    screen.type("Patterns", "")
    assert not screen.error and "READ_PC" not in set(screen.explorer.frame["name"])


def test_a_report_leads_to_its_kernel():
    screen = Screen(AscendExplorer(b"!<arch>\n" + MIXED + SINGLE))
    screen.click("Paste")
    screen.type("textarea", report(name="scale_0"))
    assert column(screen, "function", "Cores") == ["scale_0"] and "approximate" in screen.text
    screen.type("Error report", report(pcs="pc start: 0x12c0a0000000, current: 0x12c0a0000030"))
    assert column(screen, "entry", "Cores") == ["add_0_mix_aiv", "add_1_mix_aiv", "scale_0"]
    assert "one of 3 candidates" in screen.text and "if the entry was add_1_mix_aiv" in screen.text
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


@pytest.mark.slow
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
        ("pc start: 0x10", "lacks 'pc start:' and"),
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
    assert result_of(explorer.code).equals(explorer.frame)
    assert explorer.frame["address"].tolist() == list(range(0x3C, 0x5C, 4))


def test_a_number_that_is_too_wide_marks_its_own_row():
    screen = Screen(AscendExplorer())
    screen.choose("Chip", "910B")
    screen.select("Instructions", 5)
    names = column(screen, "name")
    assert not screen.error and (names[:2], names[5]) == (["JUMPC", "END"], "(too wide)")
    assert [line.get("mark") for line in screen.state("Instructions")["lines"]].count("error") == 1
    assert "longer than the 4 bytes" in screen.text and screen.explorer.selection["kind"] == "other"
    assert_agrees(screen)


def test_each_tab_gives_its_own_table():
    screen = Screen(view := AscendExplorer(SAMPLE))
    screen.tab("Functions")
    screen.type("Filter", 'mode == "scalar"')
    assert view.frame["mode"].tolist() == ["scalar"] * 2 and "found_in" in view.frame
    screen.tab("Mix")
    screen.type("Filter", "sub_200")
    assert view.frame["function"].tolist() == ["sub_200"] and len(screen.state("bars")["bars"]) == 1
    view.locate(REPORT)
    assert view.frame["core"].tolist() == [5, 6]
    view.load(LOG)
    screen.tab("Hottest")
    assert view.frame["executions"].iloc[0] == 24


def test_copied_code_follows_the_byte_order(tmp_path):
    (tmp_path / "words.txt").write_text("00006041")
    screen = Screen(AscendExplorer(tmp_path / "words.txt"))
    screen.choose("Byte order", "memory order")
    assert result_of(screen.explorer.code)["name"].tolist() == column(screen, "name") == ["END"]


def test_a_refused_report_takes_the_earlier_answer_away():
    screen = Screen(view := AscendExplorer(SAMPLE))
    view.locate(REPORT)
    screen.type("Error report", report(name="another_0"))
    assert "is about another_0" in screen.error and "entry=" not in screen.error
    assert view.frame.empty and "DataCopy" not in screen.text
    screen.tab("Functions")
    screen.tab("Error report")
    assert "is about another_0" in screen.error
    with pytest.raises(ExplorerError, match="entry="):
        view.locate(report(name="third_0"))


@pytest.mark.parametrize("box", ["Error report", "Paste"])
def test_the_next_report_beats_an_entry_that_was_chosen_earlier(box):
    screen = Screen(view := AscendExplorer(LIBRARY))
    view.locate(UNNAMED_REPORT)
    screen.choose("Entry", "add_1_mix_aiv")
    assert view.frame["entry"].tolist() == ["add_1_mix_aiv"]
    screen.click("Paste")
    screen.type(view.report if box == "Error report" else view.source.paste_area, report(name="scale_0"))
    assert view.frame["entry"].tolist() == ["scale_0"] and screen.state("Entry")["value"] == 0


def test_a_report_waits_for_its_kernel():
    screen = Screen(AscendExplorer())
    screen.type("textarea", REPORT)
    assert not screen.error and column(screen, "offset", "Cores") == ["0x34", "0x34"]
    assert "2 cores of device 0, in synthetic_gather_0: the mte unit failed at offset 0x34" in screen.text
    assert "it read an address that is not mapped" in screen.text and "Open the kernel" in screen.text
    screen.type("File", str(SAMPLE))
    assert not screen.error and column(screen, "address", "Cores") == ["0x4c", "0x4c"]
    assert "failed at 0x4c (CopyIn at gather.cpp:21)" in screen.text and "Open the kernel" not in screen.text


@pytest.mark.slow
@pytest.mark.parametrize("case", sorted(CASES.glob("*.txt")), ids=lambda path: path.stem)
def test_explore_explains_a_report_and_then_places_it(case):
    screen = Screen(view := explore(case))
    assert view.frame["offset"][0] == 0x34 and view.frame["errors"][0] in screen.text
    assert explore(case.read_text()).frame.equals(view.frame)
    view.load(SAMPLE)
    for row in range(len(view.frame)):
        screen.select("Cores", row)
    assert view.frame["address"][0] == 0x4C and not screen.error


def test_explore_finds_a_report_of_one_line_or_after_a_long_log():
    for text in (report().strip(), "INFO: a step is done\n" * 100_000 + report()):
        assert explore(text).frame["offset"].tolist() == [0x30]


def test_the_explanation_stays_when_the_wrong_kernel_is_opened(tmp_path):
    (tmp_path / "other.o").write_bytes(SINGLE)
    screen = Screen(AscendExplorer(REPORT))
    screen.type("File", str(tmp_path / "other.o"))
    assert "is about synthetic_gather_0" in screen.error and "failed at offset 0x34" in screen.text


def test_explore_offers_the_readings_of_an_ambiguous_file(tmp_path):
    (tmp_path / "words.txt").write_text("word\n20971520\n")
    screen = Screen(view := explore(tmp_path / "words.txt"))
    assert view.frame.empty and "may be hex or decimal" in screen.error
    screen.follow("Decimal")
    assert column(screen, "word") == ["01400000"]


def test_a_log_that_does_not_show_its_chip_asks():
    screen = Screen(view := explore(CASES / "issue-lines.dump"))
    assert view.frame.empty and "which chip" in screen.error
    screen.follow("310P")
    assert len(view.frame) == 3 and "of chip 310P" in screen.text
    assert_agrees(screen, exports=False)
    view.load(LOG)
    assert "of chip 950" in screen.text
    assert AscendExplorer(CASES / "at-core.dump", "910B").frame["core"].tolist() == [0, 0]


def test_the_listing_under_its_source_lines():
    screen = Screen(view := AscendExplorer(SAMPLE))
    view.go_to(0x4C)
    screen.send("Source lines", "change", True)
    assert view.selection["address"] == 0x4C and not view.selection["is_heading"]
    names = view.frame["name"][view.frame["address"] == 0x44].tolist()
    assert names == ["gather.cpp:21", "NOP"]
    screen.select("Instructions", 0)
    assert "clamp_index at gather.cpp:8" in screen.text
    assert_agrees(screen)


def test_a_cpp_function_is_found_by_the_name_on_screen():
    long = "_ZN7AscendC29KernelWithAnUncommonlyLongNam7ProcessIfEEvv_mix_aiv"
    names = ["_ZN2ns6Kernel6RunAllEv", "_ZN2ns6Kernel3RunEv", long]
    screen = Screen(
        view := AscendExplorer(elf(code(END) * 3, [(n, 4 * at, 4) for at, n in enumerate(names)]))
    )
    for shown, address in zip(column(screen, "name", "Go to function"), (0, 4, 8), strict=True):
        screen.type("Go to", shown)
        assert "::" in shown and view.selection["address"] == address
    screen.tab("Functions")
    for typed, address in (("ns::Kernel::RunAll", 0), ("UncommonlyLongNam::Process<float>", 8)):
        screen.type("Filter", typed)
        assert view.frame["address"].tolist() == [address] and not screen.error


def test_an_error_of_go_to_goes_with_its_cause():
    screen = Screen(view := AscendExplorer(LIBRARY))
    for mend in (
        lambda: screen.send("Go to", "edit", "sca"),
        lambda: screen.send("Kernel", "choose", 1),
        lambda: view.load(SAMPLE),
    ):
        screen.type("Go to", "nowhere")
        assert "no function has 'nowhere'" in screen.error
        mend()
        assert not screen.error


def test_each_reading_of_a_dump_is_one_click():
    with pytest.raises(AmbiguousError) as refusal:
        ascend.sweep(TWO_READINGS)
    screen, firsts = Screen(AscendExplorer(TWO_READINGS)), set()
    for label in refusal.value.readings:
        assert screen.explorer.frame.empty and screen.error and "order=" not in screen.error
        screen.follow(label)
        firsts.add(column(screen, "word")[0])
        assert_agrees(screen, exports=False)
        screen.follow("Choose again")
    assert firsts == {"01000200", "00020001"}


def test_a_reading_holds_for_its_own_text_alone():
    screen = Screen(AscendExplorer("word\n20971520"))
    screen.follow("Decimal")
    assert column(screen, "word") == ["01400000"]
    screen.choose("Chip", "910B")
    assert column(screen, "word") == ["01400000"]
    screen.type("textarea", "word\n20971521")
    assert screen.explorer.frame.empty
    screen.follow("Hex")
    assert column(screen, "word") == ["20971521"]


@pytest.mark.parametrize(("reading", "names"), [("Hex", [True, False]), ("Decimal", [False, True])])
def test_each_reading_of_a_pattern_table_is_one_click(tmp_path, reading, names):
    (tmp_path / "mine.csv").write_text("name,mask,value\nMINE,67043328,67043328\n")
    screen = Screen(AscendExplorer("0x67043328 0x03ff0000", "910B"))
    screen.type("Patterns", str(tmp_path / "mine.csv"))
    assert "may be hex or decimal" in screen.error and screen.explorer.frame.empty
    screen.follow(reading)
    assert [name == "MINE" for name in column(screen, "name")] == names
    assert_agrees(screen, exports=False)


def test_long_names_keep_their_ends():
    stem = "flash_attention_score_gradient_" * 4
    screen = Screen(
        AscendExplorer(elf(code(END, END), [(f"{stem}1_mix_aic", 0, 4), (f"{stem}2_mix_aiv", 4, 4)]))
    )
    for tab, table, name in (
        ("Instructions", "Go to function", "name"),
        ("Functions", "Functions", "name"),
        ("Mix", "Mix", "function"),
    ):
        screen.tab(tab)
        assert [shown[-9:] for shown in column(screen, name, table)] == ["1_mix_aic", "2_mix_aiv"]


def test_reload_keeps_the_place_in_a_function_that_has_moved(tmp_path):
    path = tmp_path / "k.o"
    path.write_bytes(elf(code(END, jump(1), END), [("f", 0, 4), ("g", 4, 8)]))
    screen = Screen(view := AscendExplorer(path))
    view.go_to(8)
    path.write_bytes(elf(code(jump(1), END, jump(1), END), [("f", 0, 8), ("g", 8, 8)]))
    screen.click("Reload")
    assert (view.selection["function"], view.selection["address"]) == ("g", 12)
    screen.type("Filter", "END")
    view.load(SAMPLE)
    assert (view.filter_text, view.selected) == ("", 0)
