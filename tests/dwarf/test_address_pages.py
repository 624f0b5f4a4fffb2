"""The Addresses, Lines and File tabs."""

import shutil

import pytest

from explorer import DwarfExplorer, samples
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


def test_a_mistake_in_the_bias_leaves_the_frames(screen):
    screen.explorer.backtrace(f"{screen.explorer.info.lookup('record')['address'][0] + 0x5000:#x}")
    assert "give its load bias" in screen.text
    screen.type("Load bias", "0x5000")
    screen.type("Load bias", "0x5000z")
    assert "load bias must be" in screen.error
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
