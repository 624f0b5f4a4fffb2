"""Unwind tables, stack frames and macros in the explorer."""

from explorer import DwarfExplorer
from tests.support.screen import Screen
from tests.unwind.builds import compiled, with_macros


def test_search_finds_a_macro_with_its_definition_and_place():
    screen = Screen(view := DwarfExplorer(with_macros()))
    screen.type("Search", "LARGER")
    assert view.frame[["name", "line"]].values.tolist() == [["LARGER", 2]]
    assert screen.rows("Macros")[0]["file"].endswith("limits.h")
    assert "#define LARGER(a,b) ((a) > (b) ? (a) : (b))" in screen.text
    screen.type("Search", "most_it")
    assert view.frame["name"].tolist() == ["MOST_ITEMS"]
    screen.type("Search", "items")
    assert view.frame["tag"].tolist() == ["DW_TAG_variable"] and len(screen.rows("Macros")) == 1
    screen.type("Search", "main")
    assert "#define" not in screen.text and view.frame["name"].tolist() == ["main"]


def test_a_frame_leads_to_its_unwind_row_and_its_bytes():
    screen = Screen(view := DwarfExplorer(compiled("gcc -g", "frames.c")))
    view.backtrace("small+9")
    assert "cfa rbp+16, return_address [CFA-8], rbp [CFA-16]" in screen.text
    screen.follow("Unwind table")
    assert (view.tab, view.selection["cfa"]) == ("File", "rbp+16")
    assert "0d 06" in [row["bytes"] for row in screen.rows("Instructions")]


def test_sizes_lists_stack_frames():
    screen = Screen(view := DwarfExplorer(compiled("gcc -g", "frames.c")))
    view.show_sizes("stack")
    assert screen.rows("Sizes")[0]["name"] == "large"
    view.filter("is_dynamic")
    assert set(view.frame["name"]) == {"grown", "varying"}


def test_a_file_without_tables_says_so():
    screen = Screen(DwarfExplorer(compiled("gcc -c -fno-asynchronous-unwind-tables", "frames.c")))
    screen.tab("Unwind")
    assert "has no unwind tables" in screen.error
