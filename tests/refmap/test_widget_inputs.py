"""The answers follow the inputs, and what the user typed stays."""

import pytest

from explorer import ExplorerError, RefMapExplorer, refmap
from explorer.samples.refmap.build_image import CRASHED_FRAME_MAP, FIELDS, STACK_POINTER, HeapWriter, Shape
from tests.scenes.refmap import IMAGE, LOG, NODE, ORDER, TWO_READINGS, crashed
from tests.support.agreement import assert_agrees
from tests.support.screen import Screen, plain


def offsets(screen):
    return screen.explorer.frame["offset"].tolist()


def test_a_refused_map_takes_the_walk_away():
    screen = Screen(RefMapExplorer(NODE))
    screen.type("Map bytes", NODE + " zz")
    screen.choose("References", "4 bytes")
    assert plain(screen.state("Map bytes")["error"])
    assert screen.explorer.frame.empty and "The walk completes" not in screen.text
    screen.type("Map bytes", NODE)
    assert (screen.error, offsets(screen)) == ("", [8, 12, 16, 40])


def test_a_map_refused_in_code_is_raised_and_the_view_stays():
    view = RefMapExplorer(IMAGE)
    with pytest.raises(ExplorerError, match="zz"):
        view.load(NODE + " zz")
    assert view.selection["name"] == "java.util.HashMap$Node"


@pytest.mark.parametrize(
    ("field", "bad", "good"),
    [("Log or gdb rows", "no rows", LOG), ("Starts at", "here", hex(ORDER)), ("Heap base", "low", "")],
    ids=["rows", "address", "heap base"],
)
def test_a_refused_dump_takes_the_slots_away(field, bad, good):
    screen = Screen(crashed())
    screen.type(field, bad)
    screen.tab("Classes")
    screen.tab("Crash dump")
    assert plain(screen.state(field)["error"])
    assert screen.explorer.frame.empty and "shop.Order" not in screen.text
    screen.type(field, good)
    assert (screen.error, offsets(screen)) == ("", [4, 8, 12, 24])


def test_an_objects_address_is_not_taken_for_the_stack_pointer():
    screen = Screen(crashed())
    screen.choose("Lay over it", "a stack map, by index")
    assert "type the index" in plain(screen.state("Stack map")["error"])
    screen.type("Stack map", str(CRASHED_FRAME_MAP))
    assert f"over the frame at {STACK_POINTER:#x}" in screen.text
    screen.choose("Lay over it", "the class in its header")
    assert f"shop.Order at {ORDER:#x}" in screen.text


def test_browsing_leaves_the_typed_class_and_stack_map():
    screen = Screen(crashed())
    screen.choose("Lay over it", "a class, by name")
    screen.type("Class", "shop.Customer")
    screen.choose("Lay over it", "a stack map, by index")
    screen.type("Stack map", str(CRASHED_FRAME_MAP))
    screen.choose("Lay over it", "the class in its header")
    for tab in ("Classes", "Stack maps"):
        screen.tab(tab)
        screen.select(tab, 0)
    screen.tab("Crash dump")
    screen.choose("Lay over it", "a class, by name")
    assert screen.state("Class")["value"] == "shop.Customer"
    screen.choose("Lay over it", "a stack map, by index")
    assert screen.state("Stack map")["value"] == str(CRASHED_FRAME_MAP)


def test_bytes_and_offsets_both_stay_and_the_last_given_is_walked():
    screen = Screen(RefMapExplorer(NODE))
    screen.type("Offsets", "0x10, 32")
    assert (screen.state("Map bytes")["value"], offsets(screen)) == (NODE, [16, 32])
    screen.type("Map bytes", "01000000 38000000 01000000")
    assert (screen.state("Offsets")["value"], offsets(screen)) == ("0x10, 32", [56])
    screen.choose("Walk", "the typed offsets")
    assert offsets(screen) == [16, 32]


def test_each_reading_of_a_map_is_one_click():
    screen = Screen(RefMapExplorer())
    screen.type("Map bytes", TWO_READINGS)
    assert screen.explorer.frame.empty and "order=" not in screen.error
    screen.follow("Words (xxd -e)")
    assert offsets(screen) == [16]
    assert_agrees(screen)
    screen.follow("Choose again")
    screen.follow("Memory order (xxd -g4)")
    assert "The walk fails" in screen.error


def test_each_reading_of_a_dump_is_one_click():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.explorer.show_class("shop.Order")
    screen.follow("lay over a dump")
    screen.type("Log or gdb rows", TWO_READINGS)
    assert screen.explorer.frame.empty
    screen.follow("Words (xxd -e)")
    assert screen.explorer.frame["value"][:2].tolist() == [0x10, 1]
    assert_agrees(screen)


def test_the_selection_and_the_stepper_of_one_map_move_together():
    screen = Screen(RefMapExplorer(NODE))
    view = screen.explorer
    view.selected = 2
    assert "offset 24" in plain(screen.state("stepper")["text"])
    view.filter("offset > 8")
    screen.send("stepper", "go", 3)
    assert (view.selected, view.filter_text, offsets(screen)) == (None, "offset > 8", [16, 24, 40])
    screen.send("stepper", "go", 4)
    assert view.selection["offset"] == 16


def test_the_slots_of_a_dump_are_filtered_and_chosen():
    screen = Screen(crashed())
    screen.explorer.filter('holds == "not an object"')
    screen.select("Slots", 0)
    assert (offsets(screen), screen.explorer.selected) == ([8], 1)
    assert "offset 8" in plain(screen.state("stepper")["text"])
    assert screen.state("Object")["lit"] == [8, 12]


def test_the_way_back_leads_to_the_dump():
    screen = Screen(crashed())
    screen.follow("shop.Customer")
    assert screen.explorer.selection["class_name"] == "shop.Customer"
    screen.click("Previous object")
    assert screen.explorer.tab == "Crash dump"


def test_another_image_starts_clean_and_judges_the_log_anew(tmp_path):
    other = tmp_path / "other.elf"
    other.write_bytes(HeapWriter(Shape(bias=0x100000), {"a.First": (1, 0)} | FIELDS).elf())
    screen = Screen(crashed())
    screen.tab("Classes")
    screen.type("Filter", "Order")
    screen.type("File", str(other))
    assert (screen.explorer.filter_text, len(screen.explorer.frame)) == ("", 17)
    screen.tab("Crash dump")
    assert screen.state("Log or gdb rows")["value"] == LOG
    assert "names no class" in screen.error and screen.explorer.frame.empty


def test_try_walk_keeps_the_slots_before_a_fault_or_a_stop():
    damaged = refmap.try_walk(NODE[:-4], base=-16)
    assert "truncated" in str(damaged.fault)
    assert damaged.slots.to_dict("list") == {"offset": [8, 16, 24], "address": [2**64 - 8, 0, 8]}
    stopped = refmap.try_walk(NODE, base=0x7000, stop_at=16)
    assert (stopped.fault, stopped.slots["offset"].tolist()) == (None, [8, 16])
    assert refmap.try_walk(NODE, 400).slots.empty
