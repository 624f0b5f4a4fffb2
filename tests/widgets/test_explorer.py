"""What the base class gives every explorer."""

import ipywidgets
import pytest

import explorer
from explorer import ExplorerError
from tests.support.screen import Screen
from tests.support.showcase import Showcase


@pytest.fixture
def view():
    return Showcase()


@pytest.fixture
def screen(view):
    return Screen(view)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.bin").write_bytes(b"abc")
    return tmp_path / "a.bin"


def test_observers_find_the_explorer_up_to_date(view, screen):
    seen = []
    view.observe(lambda change: seen.append((change.new, view.selection["kind"])), "selected")
    screen.select("Numbers", 3)
    view.selected = 4
    assert seen == [(3, "load"), (4, "store")]
    assert screen.state("Numbers")["selected"] == 4


def test_traits_link_both_ways(view, screen):
    box, other = ipywidgets.Text(), Showcase()
    ipywidgets.link((view, "filter_text"), (box, "value"))
    ipywidgets.link((view, "selected"), (other, "selected"))
    box.value = "number <"
    assert "expected" in screen.error
    box.value = "number < 3"
    assert (len(view.frame), screen.error) == (3, "")
    screen.type("Filter", "load")
    screen.select("Numbers", 1)
    assert (box.value, other.selected) == ("load", 3)
    other.selected = None
    assert view.selection is None


def test_each_tab_has_its_own_filter_and_selection(view, screen):
    view.filter("number < 3")
    view.selected = 2
    view.tab = "Tree"
    assert (view.filter_text, view.selected, len(view.frame)) == ("", None, 9999)
    screen.tab("Table")
    assert (view.tab, view.filter_text, view.selected) == ("Table", "number < 3", 2)


@pytest.mark.parametrize(("name", "value"), [("tab", "Nothing"), ("selected", 1000), ("selected", "a")])
def test_a_trait_refuses_what_is_not_there(view, name, value):
    with pytest.raises(ExplorerError, match=repr(value)):
        setattr(view, name, value)
    assert (view.tab, view.selected) == ("Table", None)


def test_a_row_that_the_filter_hides_is_not_selected(view, screen):
    view.selected = 7
    view.filter("store")
    assert view.selected is None
    assert "to node 4321" not in screen.text


def test_revealing_a_hidden_row_offers_the_filter_back(view, screen):
    view.filter("store")
    view.reveal(7)
    assert (view.selected, view.filter_text) == (7, "")
    screen.follow("Put it back")
    assert view.filter_text == "store"


def test_a_failure_takes_the_answer_away_until_its_cause_is_mended(view, screen):
    view.selected = 2
    screen.type("Most rows", "many")
    screen.tab("Tree")
    screen.tab("Table")
    assert "many" in "".join(screen.state("Most rows")["error"])
    assert view.frame.empty and view.selected is None and "to node 4321" not in screen.text
    screen.type("Most rows", "5")
    assert (screen.error, len(view.frame), view.selected) == ("", 5, 2)


def test_answers_catch_up_with_a_field_that_is_left_without_enter(view, screen):
    screen.send("Most rows", "edit", "5")
    assert len(view.frame) == 1000
    screen.send("Most rows", "leave")
    assert len(view.frame) == 5


@pytest.mark.slow
def test_reload_keeps_the_place_and_another_file_starts_clean(view, screen, path):
    view.load(path)
    view.filter("number < 9")
    view.selected = 3
    path.write_bytes(b"abcdef")
    assert "a.bin has changed on disk" in screen.text
    screen.click("Reload")
    assert "a.bin has 6 bytes" in screen.text and "changed on disk" not in screen.text
    assert (view.filter_text, view.selected) == ("number < 9", 3)
    view.load(b"other")
    assert (view.filter_text, view.selected) == ("", None)


def test_a_file_that_fails_to_open_says_what_is_still_shown(view, screen, path):
    view.load(path)
    screen.type("File", "no-such-file")
    screen.select("Numbers", 1)
    assert "What is shown is still a.bin" in screen.error
    screen.type("File", str(path))
    assert screen.error == ""


def test_an_upload_cannot_be_reloaded(screen):
    screen.send("Upload", "begin", 0, "a.bin")
    screen.send("Upload", "end")
    assert not screen.state("Reload")["enabled"]


def test_a_refused_paste_removes_the_answer_and_gives_no_advice_about_python(view, screen):
    view.load("some text")
    screen.type(view.source.paste_area, "what?")
    assert screen.error == "line 1: a question mark"
    assert view.frame.empty
    with pytest.raises(ExplorerError, match="pass marks=True"):
        view.load("why?")


@pytest.mark.parametrize("name", ["frame", "code", "selection", "tabs"])
def test_a_closed_explorer_says_so(view, name):
    view.close()
    with pytest.raises(ExplorerError, match="is closed"):
        getattr(view, name)


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('loud == "ST"', 500),
        ('loud == "STORE"', 500),
        ('loud != "ST"', 500),
        ('loud in ["ST", "LO"]', 1000),
        ('loud.str.endswith("T")', 500),
        ("fffffffffffffffe", 1),
        ("0xfffffffffffffffe", 1),
    ],
)
def test_filters_take_values_as_they_are_shown(view, text, count):
    view.filter(text)
    assert len(view.frame) == count


def test_a_value_that_a_column_never_holds_gets_a_suggestion(screen):
    screen.type("Filter", 'kind == "stor"')
    assert 'did you mean "store"?' in screen.text


def test_narrowing_keeps_a_comparison_of_two_columns(view, screen):
    view.filter("address > number")
    screen.send("Numbers", "narrow", 1, 2)
    assert view.filter_text == "address > number and address == 0xfffffffffffffffe"


def test_editing_the_frame_changes_nothing_on_screen(view):
    frame = view.frame
    frame.loc[0, "number"] = 99
    assert view.frame.number[0] == 0


def test_text_typed_while_another_file_loads_is_kept(view, screen, path):
    typing = {"part": screen._id("Filter"), "event": "change", "arguments": ["number < 3"], "view": "test"}
    screen.type("File", str(path))
    view._receive(typing, [])
    assert (view.filter_text, len(view.frame)) == ("number < 3", 3)


@pytest.mark.parametrize(
    "name", ["AscendExplorer", "DwarfExplorer", "ForeignReadExplorer", "RefMapExplorer", "WasmTraceExplorer"]
)
def test_a_first_source_that_is_refused_gives_one_error_and_no_other_output(name, tmp_path, caplog):
    with pytest.raises(ExplorerError, match="absent"):
        getattr(explorer, name)(tmp_path / "absent")
    assert caplog.records == []
