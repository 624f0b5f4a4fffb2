import shutil

import pytest

from explorer import DwarfExplorer, dwarf, samples
from explorer.widgets.dwarf.layouts import LayoutsPage
from tests.dwarf_types.building import build, load_c
from tests.support import needs
from tests.support.agreement import assert_agrees
from tests.support.screen import Screen, plain

OLD, NEW = samples.path("dwarf/inventory"), samples.path("dwarf/inventory-revised")
SINCE = "What changed since I opened it"
TABS = ["Layouts", "Globals", "Users", "Sizes", "Compare"]


@pytest.fixture
def screen():
    return Screen(DwarfExplorer(OLD))


def boxes(screen, style=""):
    rows = screen.state("Byte map")["rows"][1:]
    return [plain(box[0]) for _, row in rows for box in row if style in box[2] and plain(box[0])]


def chosen_in_tree(screen):
    assert screen.explorer.tab == "Tree"
    return screen.explorer.selection["name"]


def test_layouts_open_on_the_most_wasteful_struct(screen):
    screen.tab("Layouts")
    assert screen.explorer.selection["name"] == "item"
    assert boxes(screen)[:4] == ["grade", "hole", "price", "shelf"]
    screen.select("Members", 2)
    assert boxes(screen, "lit") == ["price"]
    screen.choose("Cache line", "32 bytes")
    assert boxes(screen, "rule") == ["cache line 1"]
    screen.follow("Show price in the tree")
    assert chosen_in_tree(screen) == "price"
    screen.follow("In its layout")
    assert boxes(screen, "lit") == ["price"]


def test_the_map_and_the_declaration_follow_the_opened_members(screen):
    screen.explorer.show_layout("item")
    assert "handling.aisle" not in boxes(screen)
    screen.send("Members", "toggle", 12)
    assert "handling.aisle" in boxes(screen)
    screen.tab("Declaration")
    assert "unsigned int aisle : 6;" in screen.text


def test_a_name_with_two_layouts_asks_which(case):
    screen = Screen(DwarfExplorer(case("gcc-v5-O2")))
    screen.tab("Layouts")
    screen.type("Type", "clash")
    assert "clash has 2 different layouts" in screen.text
    screen.follow(f"clash, id {screen.explorer.info.find('clash').index[1]}")
    assert [row["member"] for row in screen.rows("Members")] == ["only_here"]
    screen.type("Type", "holy")
    assert "holey" in screen.error
    assert [row["member"] for row in screen.rows("Members")] == ["only_here"]


def test_globals_both_ways(screen):
    screen.tab("Globals")
    screen.type("Show", "store.items[1].count")
    (row,) = screen.rows("Globals")
    screen.type("At", row["address"])
    assert screen.explorer.frame["name"].tolist() == ["store.items[1].count"]
    screen.follow("store.items[1].count")
    assert chosen_in_tree(screen) == "count"
    screen.explorer.search("ledger")
    screen.follow("Fields and addresses")
    assert screen.explorer.selection["name"] == "ledger"


def test_a_big_array_expands_with_a_click(tmp_path):
    screen = Screen(DwarfExplorer(load_c(tmp_path, "int big[5000], small;")))
    screen.tab("Globals")
    screen.follow("+ 5,000 elements")
    assert len(screen.explorer.frame) == 5001
    screen.click("All")
    assert len(screen.explorer.frame) == 2


def test_users_from_the_tree_and_by_name(screen):
    screen.explorer.search("handling", "structure_type")
    screen.follow("Who uses this")
    assert [(row["name"], row["owner"]) for row in screen.rows("Users")] == [("handling", "item")]
    screen.type("Users of", "item")
    assert "first" in screen.explorer.frame["name"].tolist()
    assert "The name also stands for" in screen.text
    screen.send("through pointers, qualifiers, arrays and typedefs", "change", False)
    assert "first" not in screen.explorer.frame["name"].tolist()
    screen.type("Users of", "nothing")
    assert "no entry is named" in screen.error


def test_the_chart_of_sizes_follows_the_table(screen):
    screen.tab("Sizes")
    for by in screen.state("By")["options"]:
        screen.choose("By", by)
        assert_agrees(screen, exports=False)
        first = screen.rows("Sizes")[0]
        assert plain(screen.state("The largest")["bars"][0]["label"]) == first.get(
            "name", next(iter(first.values()))
        )
    screen.type("Filter", 'type == "store"')
    assert [plain(bar["label"]) for bar in screen.state("The largest")["bars"]] == ["store"]
    screen.follow("store")
    assert chosen_in_tree(screen) == "store"


def item_sizes(screen):
    first = screen.rows("Changes")[0]
    return first["name"], first["old_byte_size"], first["new_byte_size"]


@pytest.mark.slow
@pytest.mark.parametrize("opened", [lambda path: path, dwarf.load])
def test_one_click_shows_what_a_rebuild_changed(tmp_path, opened):
    path = shutil.copy(OLD, tmp_path / "program")
    screen = Screen(DwarfExplorer(opened(path)))
    screen.tab("Compare")
    screen.click(SINCE)
    assert "No type, function or variable differs" in screen.state("Changes")["empty"]
    shutil.copy(NEW, path)
    screen.click(SINCE)
    assert item_sizes(screen) == ("item", "64", "48")
    assert_agrees(screen, earlier=dwarf.load(OLD))


@pytest.mark.slow
def test_the_first_build_outlasts_a_reload(tmp_path):
    path = shutil.copy(OLD, tmp_path / "program")
    screen = Screen(DwarfExplorer(path))
    shutil.copy(NEW, path)
    screen.click("Reload")
    screen.tab("Compare")
    screen.click(SINCE)
    assert item_sizes(screen) == ("item", "64", "48")
    screen.choose("The other build is", "newer")
    assert item_sizes(screen) == ("item", "48", "64")


@pytest.mark.slow
def test_a_rebuild_is_compared_with_the_file_as_it_was(tmp_path):
    path = shutil.copy(OLD, tmp_path / "program")
    screen = Screen(DwarfExplorer(path))
    screen.explorer.compare(path)
    assert "No type, function or variable differs" in screen.state("Changes")["empty"]
    shutil.copy(NEW, path)
    screen.click("Reload")
    assert item_sizes(screen) == ("item", "64", "48")
    screen.select("Changes", 1)
    newer = screen.state("The newer layout")
    assert "double price;" in plain(newer["lines"][newer["lit"]])
    screen.follow("supplier")
    assert chosen_in_tree(screen) == "supplier"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "stripped",
        "clang-line-only",
        "obj/rust.o",
        "obj/libstatic.a",
        "cross/wasm32.wasm",
        "dwz/orphan-a",
        "split/packed-v5.dwp",
    ],
)
def test_every_tab_opens_on_odd_files(screen, case, name):
    screen.explorer.load(case(name))
    for tab in TABS:
        screen.tab(tab)
        assert screen.error == ""
    screen.tab("Sizes")
    for by in screen.state("By")["options"]:
        screen.choose("By", by)
        assert screen.error == "" or (name.endswith(".wasm") and "has no unwind tables" in screen.error)


@pytest.mark.parametrize("by_id", [False, True])
def test_users_of_a_name_outlast_a_rebuild(tmp_path, by_id):
    path = shutil.copy(OLD, tmp_path / "program")
    view = DwarfExplorer(path)
    view.show_users(view.info.layout("item").entry if by_id else "item")
    shutil.copy(NEW, path)
    view.load(path)
    assert "next" in set(view.frame["name"])


def test_a_struct_s_name_is_no_link_and_its_row_shows_the_layout(screen):
    screen.tab("Layouts")
    for rows in ("Structs", "Members"):
        assert all(isinstance(line["cells"][0][0], str) for line in screen.state(rows)["lines"])
    screen.select("Structs", [row["name"] for row in screen.rows("Structs")].index("store"))
    assert screen.explorer.tab == "Layouts"
    assert "items" in [row["member"] for row in screen.rows("Members")]


def test_members_are_filtered_as_they_are_shown(screen):
    screen.explorer.show_layout("item")
    members = screen.explorer.page(LayoutsPage).view.members
    for text, expected in [
        ('offset == "56:2"', ["aisle"]),
        ('member == "hole" and bytes > 4', ["hole", "hole"]),
        ("offset == 8", ["price"]),
    ]:
        screen.type(members.box, text)
        assert [row["member"] for row in screen.rows("Members")] == expected


def test_a_member_of_any_copy_is_found_in_the_layout(screen):
    copies = screen.explorer.info.find("price", "member").index
    assert len(copies) > 1
    screen.explorer.reveal(copies[-1])
    screen.follow("In its layout")
    assert boxes(screen, "lit") == ["price"]


def test_a_type_that_is_no_struct_has_a_layout_too(screen):
    screen.explorer.show_layout("enum state")
    assert screen.explorer.selected is None
    screen.click("Reload")
    value, first, *_ = screen.rows("Members")
    assert (value["type"], value["bytes"], first["bytes"], first["note"]) == ("state", "4", "", "= -1")


def test_the_bias_works_both_ways(screen):
    symbols = (line.split() for line in needs.run("nm", OLD).splitlines())
    running = 0x555555554000 + next(int(words[0], 16) for words in symbols if words[-1] == "store")
    screen.explorer.show_globals("store")
    screen.type("Bias", "0x555555554000")
    assert screen.rows("Globals")[0]["runtime_address"] == hex(running)
    assert_agrees(screen)
    screen.type("At", hex(running + 0x54))
    (row,) = screen.rows("Fields at addresses")
    assert (row["name"], row["runtime_address"]) == ("store.items[1].count", hex(running + 0x54))
    assert_agrees(screen)
    screen.type("At", f"{running:#x} 0x10")
    assert "No variable or symbol is at 1 address" in screen.text
    screen.type("Bias", "much")
    assert "load bias" in plain(screen.state("Bias")["error"])
    assert screen.explorer.frame.empty


def test_namesakes_have_their_files_and_open_one_at_a_time(tmp_path):
    sources = {
        "a.c": "static int table[70]; int *a(void) { return table; }",
        "b.c": "static int table[90]; int *b(void) { return table; }",
    }
    path = build(tmp_path, "gcc", sources, "-shared", "-fPIC")
    screen = Screen(DwarfExplorer(path))
    screen.tab("Globals")
    assert [row["file"][-3:] for row in screen.rows("Globals")] == ["a.c", "b.c"]
    screen.follow("+ 90 elements")
    assert len(screen.explorer.frame) == 91
    assert_agrees(screen)
    build(tmp_path, "gcc", sources | {"a.c": f"long more; {sources['a.c']}"}, "-shared", "-fPIC")
    screen.click("Reload")
    assert len(screen.explorer.frame) == 91
    screen.follow("Show all of this name")
    assert len(screen.explorer.frame) == 71 + 91


def test_one_of_the_function_names_in_the_cpp_library_opens_alone():
    path = needs.system_file("/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6", "libstdc++6-12-dbg")
    screen = Screen(DwarfExplorer(path))
    screen.tab("Globals")
    screen.type("Filter", 'name == "__PRETTY_FUNCTION__" and hidden_elements == 39')
    assert screen.rows("Globals")[0]["file"]
    screen.follow("+ 39 elements")
    assert len(screen.explorer.frame) == 40


def test_a_file_without_types_gets_no_advice_about_python(case):
    screen = Screen(DwarfExplorer(case("stripped")))
    screen.tab("Layouts")
    screen.type("Type", "item")
    assert screen.error.endswith("so no types")
