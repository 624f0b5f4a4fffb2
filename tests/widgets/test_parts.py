import gc
import json
import weakref

import pandas as pd
import pytest

from explorer.widgets.parts import Source, Table, named
from tests.support.screen import Screen
from tests.support.showcase import HOSTILE, TOP, Showcase, TablePage, TreePage


@pytest.fixture
def screen():
    return Screen(Showcase())


def numbers(screen):
    return [int(row["number"]) for row in screen.rows("Numbers")]


def test_only_rows_near_the_view_travel():
    screen = Screen(Showcase(3_000_000))
    screen.send("Numbers", "scroll", 10**9)
    assert numbers(screen)[-1] == 2_999_999
    assert len(json.dumps(screen.states)) < 15_000


def test_64_bit_values_are_exact_on_screen_and_in_the_selection(screen):
    screen.select("Numbers", 1)
    assert screen.rows("Numbers")[0]["address"] == "0xfffffffffffffffe"
    assert screen.explorer.selection["address"] == TOP - 1


def test_the_frame_is_filtered_and_sorted_as_on_screen(screen):
    screen.type("Filter", 'kind == "load" and number < 8')
    screen.send("Numbers", "sort", 2)
    assert numbers(screen) == screen.explorer.frame.number.tolist() == [7, 5, 3, 1]
    assert "4 of 1,000 rows" in screen.text


def test_categories_sort_by_their_text_and_a_third_click_restores_the_order(screen):
    firsts = []
    for _ in range(3):
        screen.send("Numbers", "sort", 3)
        firsts.append(screen.rows("Numbers")[0]["name"])
    assert firsts == [min(HOSTILE), max(HOSTILE), HOSTILE[0]]


def test_a_path_that_is_not_utf8_can_travel():
    source = Source(on_open=print)
    source.opened("caf\udce9.o")
    assert source.box.value == "caf\\xe9.o"


def test_lists_sort_by_value():
    table = Table("Maps")
    table.show(named("maps", pd.DataFrame({"offsets": [(16,), (8, 24), (), (8, 104)]})))
    table.rows.on_sort(0)
    assert table.frame.offsets.tolist() == [(), (8, 24), (8, 104), (16,)]


def test_a_mistake_can_be_cleared(screen):
    screen.type("Filter", "number = 3")
    assert screen.state("Clear")["enabled"]
    screen.click("Clear")
    assert (screen.state("Filter")["value"], screen.error) == ("", "")


def test_the_selection_follows_its_row_through_a_filter(screen):
    screen.select("Numbers", 7)
    screen.type("Filter", "load")
    assert screen.state("Numbers")["selected"] == 3


def test_a_mistake_stays_in_the_box_and_the_rows_say_that_they_are_not_filtered(screen):
    screen.type("Filter", "number < 2")
    screen.type("Filter", "numbr < 3")
    assert "did you mean number?" in screen.error
    assert "1,000 rows, not filtered" in screen.text
    assert screen.state("Filter")["value"] == "numbr < 3"
    screen.click("Clear")
    assert screen.error == ""


def test_clicks_write_the_filter(screen):
    screen.menu("kind", "load")
    screen.send("Numbers", "narrow", 0, 3)
    assert screen.state("Filter")["value"] == 'kind == "load" and name == "Vec<u8>"'
    screen.menu("kind", "Any kind")
    assert screen.state("Filter")["value"] == 'name == "Vec<u8>"'


def test_export_saves_the_filtered_rows_under_a_new_name(screen, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numbers.csv").write_text("mine")
    screen.type("Filter", "number < 3")
    screen.menu("Export", "Save as CSV")
    assert pd.read_csv(tmp_path / "numbers-2.csv").address.tolist() == [TOP, TOP - 1, TOP - 2]
    assert "Saved 3 rows" in screen.text


def test_the_tree_opens_the_way_to_a_node_and_closes_again(screen):
    screen.explorer.show_node(4321)
    tree = screen.explorer.page(TreePage).table.tree
    assert tree.nodes[: tree.position + 1].tolist() == [1, 2, 3, 4, 40, 41, 42, 43, 430, 431, 432, 4320, 4321]
    screen.send("Nodes", "outward")
    assert screen.explorer.selected == 432
    screen.send("Nodes", "toggle", 3)
    assert (tree.nodes.tolist(), screen.explorer.selected) == (list(range(1, 10)), 4)


def test_a_step_lights_its_bytes_and_a_byte_finds_its_step(screen):
    screen.tab("Steps")
    screen.send("stepper", "go", 10**6)
    assert screen.state("Data")["lit"] == [196, 200]
    screen.send("Data", "click", 9)
    assert screen.state("stepper")["index"] == 2


def test_an_upload_arrives_in_chunks_and_keeps_only_its_base_name(screen):
    screen.send("Upload", "begin", 5, "../../a.bin")
    screen.send("Upload", "chunk", buffers=[memoryview(b"abc")])
    screen.send("Upload", "end")
    assert "did not arrive whole" in screen.error
    screen.send("Upload", "chunk", buffers=[memoryview(b"de")])
    screen.send("Upload", "end")
    assert "a.bin has 5 bytes" in screen.text
    assert screen.explorer.source.path.parent.name.startswith("explorer-")


def test_the_limits_on_uploads_and_pastes(screen):
    screen.send("Upload", "begin", (2 << 30) + 1, "big")
    assert "limit of 2,147,483,648 bytes" in screen.error
    screen.menu("Samples", "Short")
    screen.type(screen.explorer.source.paste_area, "x" * ((64 << 20) + 1))
    assert "limit of 67,108,864 characters" in screen.error
    assert "3 characters" not in screen.text
    screen.type(screen.explorer.source.paste_area, "")
    screen.send(screen.explorer.source.paste_area, "begin", (64 << 20) + 1, "text")
    assert "limit of 67,108,864 characters" in screen.error


@pytest.mark.parametrize(
    ("raised", "shown"), [(KeyError("x"), "Unexpected KeyError"), (KeyboardInterrupt(), "Interrupted")]
)
def test_any_failure_is_answered_and_shown(screen, raised, shown):
    def fail(record):
        raise raised

    screen.explorer.page(TablePage).table._on_select = fail
    event = {"part": screen._id("Numbers"), "event": "select", "arguments": [0, 0], "view": "mine"}
    screen.explorer._receive(event, [])
    assert (screen.sent[-1]["view"], screen.sent[-1]["failed"]) == ("mine", True)
    assert screen.error.startswith(shown)


def test_the_saved_preview_holds_rows_as_text():
    bundle, _ = Showcase()._repr_mimebundle_()
    assert "<code>Vec&lt;u8&gt;</code>" in bundle["text/html"]
    assert "<img" not in bundle["text/html"]


def test_an_explorer_that_is_never_shown_is_freed():
    explorer = weakref.ref(Showcase())
    gc.collect()
    assert explorer() is None
