"""The Addresses, Lines and File tabs."""

import os
import shutil

import pytest

from explorer import DwarfExplorer, samples
from tests.support import needs
from tests.support.screen import Screen

PASTE = "Backtrace, log or addresses"
BACKTRACE = samples.path("dwarf/backtrace.txt").read_text()


@pytest.fixture
def screen():
    return Screen(DwarfExplorer())


def column(screen, table, name):
    return [row[name] for row in screen.rows(table)]


def lit_line(screen):
    state = screen.state("Source")
    return "".join(state["lines"][state["lit"] - state["first"]])


def test_from_a_backtrace_to_source_variables_and_the_tree(screen):
    screen.tab("Addresses")
    screen.type(PASTE, BACKTRACE)
    names = ["record", "round_to_boxes", "shortfall", "restock", "shop::Till::sell", "_start"]
    assert column(screen, "Frames", "qualified_name") == names
    assert screen.explorer.frame["qualified_name"].tolist() == names
    screen.select("Frames", 2)
    assert "round_to_boxes(missing)" in lit_line(screen)
    assert column(screen, "Variables", "name")[:3] == ["item", "wanted", "missing"]
    screen.follow("missing")
    assert screen.explorer.selection["name"] == "missing"
    screen.tab("Addresses")
    screen.follow("shortfall", within="Frames")
    assert screen.explorer.selection["tag"] == "DW_TAG_inlined_subroutine"


def test_a_mistake_in_the_bias_takes_the_frames_away_until_it_is_mended(screen):
    screen.explorer.backtrace(f"{screen.explorer.info.lookup('record')['address'][0] + 0x5000:#x}")
    assert "give its load bias" in screen.text
    screen.type("Load bias", "0x5000z")
    assert "load bias must be" in screen.error and screen.explorer.frame.empty
    screen.type("Load bias", "0x5000")
    assert column(screen, "Frames", "qualified_name") == ["record"]


def test_the_source_folder_is_asked_for_when_the_file_is_not_at_hand(tmp_path):
    screen = Screen(DwarfExplorer(shutil.copy(samples.path("dwarf/inventory"), tmp_path)))
    screen.explorer.backtrace("record")
    assert "stock.c:11 is not at hand" in screen.text
    screen.type("Source folder", str(samples.path("dwarf/stock.c").parent))
    assert "void record(int amount)" in lit_line(screen)


def test_the_tree_leads_to_variables_and_line_tables(screen):
    screen.explorer.search("walking_distance", "subprogram")
    screen.follow("Variables")
    assert column(screen, "Variables", "name") == ["from", "to"]
    screen.explorer.search("till.cpp", "compile_unit")
    screen.follow("Line table")
    assert "sell" in set(screen.explorer.frame["function"])
    screen.follow(screen.rows("Lines")[0]["function"], within="Lines")
    assert screen.explorer.selection["tag"] == "DW_TAG_subprogram"


def test_the_overview_and_its_links(screen):
    screen.tab("File")
    assert "64-bit little-endian ELF executable for x86-64" in screen.text
    assert ".debug_info" in screen.explorer.frame["name"].tolist()
    for symbol, name in (
        ("shop::Till::opened", "opened"),
        ("deliveries.0", "deliveries"),
        ("record", "record"),
    ):
        screen.tab("File")
        screen.tab("Symbols")
        screen.type("Filter", f'name == "{symbol}"')
        screen.follow(symbol, within="Symbols")
        assert screen.explorer.selection["name"] == name
    screen.tab("File")
    screen.tab("Producers")
    assert sorted(text.split()[1][:3] for text in column(screen, "Producers", "producer")) == ["C++", "C17"]


def test_a_file_without_dwarf_opens_on_its_sections_with_the_reason(case):
    screen = Screen(DwarfExplorer(case("stripped")))
    assert ".text" in screen.explorer.frame["name"].tolist()
    assert "debug" in screen.text
    for title in ("Symbols", "Producers", "Files", "Problems", "Addresses", "Lines"):
        screen.tab(title)
        assert not screen.error


def test_companions_and_problems_are_listed(case):
    screen = Screen(DwarfExplorer(case("split/dwo-missing")))
    screen.tab("File")
    assert ".dwo" in column(screen, "Problems", "message")[0]
    screen.tab("Files")
    assert column(screen, "Files", "role") == ["opened", "split"]


def test_the_banner_leads_to_all_the_problems(case):
    screen = Screen(DwarfExplorer(case("link/stale")))
    screen.follow("All 2 problems")
    assert screen.explorer.frame["message"].str.contains("another build").any()


def test_the_bias_also_says_where_a_symbol_ran(screen):
    address = int(screen.explorer.info.symbols.set_index("name").loc["record", "address"])
    screen.explorer.backtrace("record+0x2", bias=0x7F0000000000)
    assert column(screen, "Frames", "address") == [hex(address + 2)]
    assert column(screen, "Frames", "runtime_address") == [hex(0x7F0000000002 + address)]


def test_a_pasted_backtrace_outlasts_a_link_from_the_tree_and_the_file(screen):
    screen.explorer.backtrace(BACKTRACE)
    screen.explorer.search("walking_distance", "subprogram")
    screen.follow("Variables")
    assert column(screen, "Frames", "qualified_name") == ["walking_distance"]
    screen.follow("Back to the pasted text")
    assert len(screen.explorer.frame) == 6
    screen.menu("Samples", "Its next revision")
    assert screen.state(PASTE)["value"] == BACKTRACE
    assert screen.explorer.frame["address"].equals(screen.explorer.info.backtrace(BACKTRACE)["address"])


def test_the_flags_of_lines_are_filtered(screen):
    screen.tab("Lines")
    screen.type(screen.explorer._table.box, 'flags == "is_stmt"')
    rows = screen.explorer.info.lines(0)
    assert screen.explorer.frame.index.equals(rows.query("is_stmt and not end_sequence").index)


def test_a_filter_in_lines_does_not_empty_another_binary(screen):
    screen.tab("Lines")
    screen.explorer.filter("line == 9999")
    assert screen.state("Lines")["empty"] == "No row passes the filter."
    screen.menu("Samples", "Its next revision")
    assert len(screen.explorer.frame) == len(screen.explorer.info.lines(0)) > 0


def test_the_sample_sources_are_never_called_changed(screen):
    screen.explorer.backtrace("record")
    assert "record" in lit_line(screen) and "may have moved" not in screen.text


def built(folder, compiler, source):
    (folder / "a.c").write_text(source)
    needs.run(compiler, "-gdwarf-5", "a.c", cwd=folder)
    return folder / "a.out"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("is_rebuilt", [False, True])
def test_a_source_that_is_edited_just_after_the_loaded_build(tmp_path, compiler, is_rebuilt):
    source = "int main(void) {\n  return 0;\n}\n"
    screen = Screen(DwarfExplorer(program := built(tmp_path, compiler, source)))
    screen.tab("Lines")
    assert "may have moved" not in screen.text
    second_later = program.stat().st_mtime + 1
    (tmp_path / "a.c").write_text("\n" + source)
    if is_rebuilt:
        os.utime(built(tmp_path, compiler, "\n" + source), (second_later + 1,) * 2)
    os.utime(tmp_path / "a.c", (second_later,) * 2)
    screen.select("Lines", 1)
    assert "may have moved" in screen.text
    screen.click("Reload")
    assert ("may have moved" in screen.text) != is_rebuilt


def test_a_checksum_outweighs_the_time(tmp_path):
    info = DwarfExplorer(built(tmp_path, "clang", "int main(void) {\n}\n")).info
    file = tmp_path / "a.c"
    file.write_bytes(b"int main(void) {\r\n}\r\n")
    os.utime(file, (2**32, 2**32))
    assert info.source_text(str(file)).is_newer and not info.source_text(str(file)).is_changed
    file.write_text("int main(int n) {\n}\n")
    os.utime(file, (0, 0))
    assert info.source_text(str(file)).is_changed
