import shutil

import pytest

import explorer
from tests.dwarf import writer
from tests.support import needs
from tests.support.agreement import assert_agrees, result_of
from tests.support.screen import Screen


@pytest.fixture
def screen():
    return Screen(explorer.DwarfExplorer())


def test_search_lists_every_hit_and_reveals_the_chosen_one(screen):
    screen.type("Search", "item")
    screen.menu("Any tag", "structure_type")
    # Both units include stock.h.
    assert [row["within"] for row in screen.rows("Hits")] == ["stock.c", "till.cpp"]
    screen.select("Hits", 1)
    assert screen.explorer.selection.name == screen.explorer.frame.index[1]
    assert "till.cpp › item" in screen.text


def test_part_of_a_name_is_found_and_said_to_be_partial(screen):
    screen.type("Search", "ROUND_TO")
    assert set(screen.explorer.frame.name) == {"round_to_boxes"}
    assert "these names contain ROUND_TO" in screen.text


def test_links_have_back_and_forward(screen):
    view = screen.explorer
    view.search("restock", tag="subprogram")
    start = view.selection.name
    screen.follow(view.info.entry(start)["type"].text)
    there = view.selection.name
    assert there != start
    screen.click("Back")
    assert view.selection.name == start
    screen.click("Forward")
    assert view.selection.name == there
    assert not screen.state("Forward")["enabled"]


@pytest.mark.parametrize("spelling", ["{:#010x}:", "{:X}", "<1><{:x}>:"])
def test_an_offset_as_other_tools_print_it(screen, spelling):
    offset = screen.explorer.info.find("restock").offset.iloc[0]
    screen.type("Offset", spelling.format(offset))
    assert screen.explorer.selection["name"] == "restock"


def test_an_offset_that_starts_no_entry_says_so(screen):
    screen.type("Offset", "0xe")
    assert "no entry starts at 0xe" in screen.error
    screen.type("Offset", "0xffffff")
    assert "outside every unit" in screen.error


def test_an_attribute_and_its_bytes_light_each_other(screen):
    screen.type("raw forms", True)
    assert "DW_FORM_strp" in screen.text
    screen.follow("producer")
    # After a one-byte abbreviation code comes the four-byte offset of the string.
    assert screen.state("Bytes of the entry")["lit"] == [1, 5]
    screen.send("Bytes of the entry", "click", 5)
    assert screen.state("Bytes of the entry")["lit"][0] == 5


def test_a_bad_file_leaves_the_last_one_on_screen(screen, tmp_path):
    (tmp_path / "a.exe").write_bytes(b"not a program")
    before = screen.rows("Entries")
    screen.type("File", str(tmp_path / "a.exe"))
    assert "a.exe" in screen.error
    assert screen.rows("Entries") == before


def test_a_file_cut_while_open_changes_nothing_until_reload(tmp_path):
    path = shutil.copy(explorer.samples.path("dwarf/inventory"), tmp_path / "program")
    screen = Screen(explorer.DwarfExplorer(path))
    path.write_bytes(b"")
    screen.type("Search", "restock")
    assert screen.explorer.selection["name"] == "restock"
    shutil.copy(explorer.samples.path("dwarf/inventory-revised"), path)
    before = screen.explorer.info
    screen.click("Reload")
    assert screen.explorer.info is not before
    assert screen.explorer.selection["name"] == "restock"


def test_pasted_tag_codes(screen):
    screen.tab("Tag codes")
    screen.type(
        "textarea", "\ufeff0x1D, -1\r\n!5 = metadata !{i32 786449, i32 0}\n!6 = metadata !{null} # none"
    )
    found = screen.explorer.frame[["sulong_name", "is_descriptor"]].to_numpy().tolist()
    assert found == [["INLINE_SUBROUTINE", False], ["HI_USER", False], ["COMPILE_UNIT", True]]
    screen.type("textarea", "17\n0xZZ")
    assert screen.error.startswith("line 2:")


def test_long_names_are_cut_in_the_breadcrumbs():
    table = [writer.ROOT, writer.abbreviation(2, "namespace", ("name", "string"), children=True)]
    body = b"\1" + b"\2first" + b"x" * 5000 + b"last\0\2inner\0\0\0\0"
    view = explorer.DwarfExplorer(writer.program(table, writer.unit(body)))
    view.reveal(2)
    assert f"compile_unit › first{'x' * 11}…{'x' * 27}last › inner" in Screen(view).text


def test_the_code_copied_from_tag_codes_runs(screen):
    screen.tab("Tag codes")
    assert result_of(screen.explorer.code).equals(screen.explorer.frame)


def test_a_mistake_in_the_search_box_does_not_stop_the_next_file(screen):
    screen.type("regex", True)
    screen.type("Search", "(")
    assert "regular expression" in screen.error
    screen.explorer.load(explorer.samples.path("dwarf/inventory-revised"))
    assert screen.explorer.frame.source.iloc[0] == "inventory-revised"


def test_a_search_by_tag_alone_and_a_name_that_is_not_text(screen):
    screen.explorer.search(None, tag=0x11)
    with pytest.raises(explorer.ExplorerError, match="must be text"):
        screen.explorer.search(3)
    assert [row["name"] for row in screen.rows("Hits")] == ["stock.c", "till.cpp"]


def test_the_added_columns_of_the_hits_are_filtered_and_exported(screen):
    screen.type("Search", "price")
    screen.type("Filter", "item")
    hits = screen.explorer.frame
    assert hits["within"].tolist() == ["item", "item"]
    assert hits["type"].tolist() == [screen.explorer.info.type_name(hit) for hit in hits.index]
    assert_agrees(screen)


def test_the_types_of_all_entries_are_those_of_each_alone():
    info = explorer.DwarfExplorer().info
    one_by_one = [info.types.summary(entry) for entry in info.entries.index]
    assert info.entry_types(info.entries).fillna("").tolist() == one_by_one


def test_the_table_of_all_entries_is_made_only_when_it_is_needed(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(explorer.dwarf.DebugInfo, "entries", property(lambda info: pytest.fail("too early")))
        screen = Screen(explorer.DwarfExplorer())
        screen.select("Entries", 3)
        screen.explorer.search("restock")
        screen.follow("Close")
    assert len(screen.explorer.frame) == len(screen.explorer.info.entries)
    screen.type("Filter", 'tag == "member" and type == "int"')
    assert set(screen.explorer.frame["tag"]) == {"DW_TAG_member"}


def test_selected_follows_the_tree_and_leads_it(screen):
    view = screen.explorer
    view.search("item", "structure_type")
    first, second = view.frame.index
    view.selected = second
    assert "till.cpp › item" in screen.text
    view.reveal(first + 1)
    assert (view.selected, view.selection.name) == (None, first + 1)
    view.reveal(first)
    assert view.selected == first


def test_reload_finds_the_chosen_entry_by_its_names(tmp_path):
    def build(source):
        (tmp_path / "a.c").write_text(source)
        needs.run("gcc", "-g", "-c", "a.c", cwd=tmp_path)

    build("struct a { int x; } a; struct b { int x; } b;")
    screen = Screen(explorer.DwarfExplorer(tmp_path / "a.o"))
    view = screen.explorer
    view.reveal(old := view.info.find("b::x").index[0])
    screen.tab("Lines")
    build("struct c { long w, x; } c; struct a { int x; } a; struct b { char y; long x; } b;")
    screen.click("Reload")
    screen.tab("Tree")
    assert view.selected == view.info.find("b::x").index[0] != old
    build("struct b { char y; } b;")
    screen.click("Reload")
    assert (view.selection["tag"], view.selection["name"]) == ("DW_TAG_structure_type", "b")


def test_reload_keeps_the_chosen_hit_and_another_file_starts_clean(screen):
    screen.type("Search", "item")
    screen.select("Hits", 2)
    chosen = screen.explorer.selected
    screen.click("Reload")
    assert screen.explorer.selected == chosen
    screen.menu("Samples", "Its next revision")
    assert (screen.state("Search")["value"], screen.explorer.selected) == ("", 0)


def test_errors_go_with_their_cause(screen):
    screen.type("Search", "(")
    screen.type("regex", True)
    assert "regular expression" in screen.error
    screen.type("regex", False)
    assert not screen.error
    screen.type("Offset", "0xe")
    screen.select("Entries", 2)
    assert not screen.error
    screen.type("Offset", "zz")
    screen.select("Entries", 3)
    assert "in hex" in screen.error
    screen.type("Offset", "")
    assert not screen.error


def test_an_offset_that_several_members_have_lists_them(tmp_path):
    for name in "ab":
        needs.run("gcc", "-g", "-c", "-xc", "-", "-o", f"{name}.o", input=f"int {name};", cwd=tmp_path)
    needs.run("ar", "rc", "both.a", "a.o", "b.o", cwd=tmp_path)
    screen = Screen(explorer.DwarfExplorer(tmp_path / "both.a"))
    screen.type("Offset", "0xc")
    assert screen.explorer.frame["tag"].tolist() == ["DW_TAG_compile_unit"] * 2
    screen.type("Search", "b")
    assert screen.explorer.frame["name"].tolist() == ["b"]


def test_the_filter_of_a_large_tree_waits_until_it_is_entered_or_left(monkeypatch):
    monkeypatch.setattr("explorer.widgets.dwarf.browsing._MOST_FILTERED_LIVE", 10)
    screen = Screen(explorer.DwarfExplorer())
    assert not screen.state("Filter")["live"]
    screen.send("Filter", "edit", 'tag == "member"')
    assert screen.state("Entries")["tree"]
    screen.send("Filter", "leave")
    assert set(screen.explorer.frame["tag"]) == {"DW_TAG_member"}
