import shutil

import pandas as pd
import pytest

from explorer import DwarfExplorer, dwarf, samples
from tests.dwarf_types.building import load_c
from tests.support.screen import Screen, plain

OLD, NEW = samples.path("dwarf/inventory"), samples.path("dwarf/inventory-revised")
TABS = ["Layouts", "Globals", "Users", "Sizes", "Compare"]


@pytest.fixture
def screen():
    return Screen(DwarfExplorer(OLD))


def boxes(screen, style=""):
    rows = screen.state("Byte map")["rows"][1:]
    return [plain(box[0]) for _, row in rows for box in row if style in box[2] and plain(box[0])]


def chosen_in_tree(screen):
    assert screen.explorer.tabs.current == "Tree"
    return screen.explorer.selection["name"]


def test_layouts_open_on_the_most_wasteful_struct(screen):
    screen.tab("Layouts")
    assert screen.explorer.selection["name"] == "item"
    assert boxes(screen)[:4] == ["grade", "hole", "price", "shelf"]
    screen.select("Members", 2)
    assert boxes(screen, "lit") == ["price"]
    screen.choose("Cache line", "32 bytes")
    assert boxes(screen, "rule") == ["cache line 1"]
    screen.follow("price", within="Members")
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
    assert [row["name"] for row in screen.rows("Members")] == ["only_here"]
    screen.type("Type", "holy")
    assert "holey" in screen.error
    assert [row["name"] for row in screen.rows("Members")] == ["only_here"]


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
        assert plain(screen.state("The largest")["bars"][0]["label"]) == next(
            iter(screen.rows("Sizes")[0].values())
        )
    screen.type("Filter", 'type == "store"')
    assert [plain(bar["label"]) for bar in screen.state("The largest")["bars"]] == ["store"]
    screen.follow("store")
    assert chosen_in_tree(screen) == "store"


def test_a_rebuild_is_compared_with_the_file_as_it_was(tmp_path):
    path = shutil.copy(OLD, tmp_path / "program")
    screen = Screen(DwarfExplorer(path))
    screen.explorer.compare(path)
    screen.choose("It is", "older")
    assert "No layout differs" in screen.state("Changes")["empty"]
    shutil.copy(NEW, path)
    screen.click("Reload")
    assert screen.rows("Changes")[0]["bytes"] == "64 → 48"
    screen.select("Changes", 1)
    newer = screen.state("The newer layout")
    assert "double price;" in plain(newer["lines"][newer["lit"]])
    screen.follow("supplier")
    assert chosen_in_tree(screen) == "supplier"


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
    screen.explorer.compare(NEW)
    screen.explorer.load(case(name))
    for tab in TABS:
        screen.tab(tab)
        assert screen.error == ""
    screen.tab("Sizes")
    for by in screen.state("By")["options"]:
        screen.choose("By", by)
        assert screen.error == ""


@pytest.mark.parametrize("title", [*TABS, "Addresses", "Lines", "File"])
def test_the_copied_code_gives_the_frame(screen, title):
    view = screen.explorer
    view.show_users("item")
    view.compare(NEW)
    view.backtrace(hex(0x5000 + view.info.lookup("restock")["address"][0]), bias=0x5000)
    screen.tab(title)
    copied = view.pages[title].table._exports()[-1].copies
    assert len(view.frame)
    pd.testing.assert_frame_equal(eval(copied, {"info": view.info, "dwarf": dwarf}), view.frame)


def test_users_of_a_name_outlast_a_rebuild(screen):
    screen.explorer.show_users("item")
    screen.explorer.load(NEW)
    assert "next" in set(screen.explorer.frame["name"])
