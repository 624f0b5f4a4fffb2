import weakref

import numpy as np
import pytest

from explorer import ExplorerError, RefMapExplorer, parse_dump, refmap, samples
from explorer.samples.refmap.build_image import CRASHED_FRAME_MAP, STACK_POINTER, HeapWriter, Shape
from tests.support.agreement import result_of
from tests.support.screen import Screen, plain

NODE = "02000000 08000000 03000000 28000000 01000000"
IMAGE = samples.path("refmap/shop.elf")
LOG = samples.path("refmap/crash.log").read_text()


def filled(screen):
    boxes = [box for _, row in screen.state("Slots")["rows"] for box in row]
    return [plain(box[0]) for box in boxes if "hue" in box[2]]


def sentence(screen):
    return plain(screen.state("stepper")["text"])


def test_slots_fill_in_as_the_walk_goes():
    screen = Screen(RefMapExplorer(NODE, base=0x1000))
    assert (filled(screen), screen.explorer.selection) == ([], None)
    screen.send("stepper", "go", 4)
    assert filled(screen) == ["8 ref", "16 ref"]
    assert screen.state("Map")["lit"] == [4, 12]
    assert screen.explorer.selection.to_dict() == {"offset": 16, "address": 0x1010}


def test_a_click_on_a_byte_or_a_slot_goes_to_its_step():
    screen = Screen(RefMapExplorer(NODE))
    screen.send("Map", "click", 13)
    assert sentence(screen) == "Read the offset of run 2: 40."
    screen.send("Slots", "action", screen.state("Slots")["rows"][0][1][3][4])
    assert "offset 24" in sentence(screen)


def test_the_stop_point():
    screen = Screen(RefMapExplorer(NODE))
    screen.type("Stop at offset", "0x10")
    assert "stops the walk" in sentence(screen)
    assert screen.explorer.frame["offset"].tolist() == [8, 16]


def test_typed_offsets_build_a_map_once_the_settings_fit():
    screen = Screen(RefMapExplorer())
    screen.type("Offsets", "4, 8, 0xc, 20")
    assert "not a multiple" in screen.error
    assert screen.explorer.frame.empty
    screen.choose("References", "4 bytes")
    assert screen.error == ""
    assert "02000000 04000000 03000000 14000000 01000000" in screen.text
    screen.choose("Kind", "stack map")
    screen.type("Offsets", "16 24 c:40 c:44")
    assert "20 04 10 03 00 00" in screen.text


def test_pasted_bytes_are_read_again_under_other_settings():
    screen = Screen(RefMapExplorer("00000000 " + NODE, 4))
    screen.choose("References", "4 bytes")
    assert screen.explorer.frame["offset"].tolist() == [8, 12, 16, 40]
    screen.type("Index", "8")
    assert "not a map's start" in sentence(screen)
    screen.type("Index", "0")
    screen.type("Map bytes", "00000001 00000010 00000001")
    screen.choose("Hex is in", "little-endian words")
    assert screen.explorer.frame["offset"].tolist() == [16]


def test_a_damaged_map_steps_up_to_the_fault():
    screen = Screen(RefMapExplorer(NODE[:-4]))
    screen.send("stepper", "go", 99)
    assert "truncated" in sentence(screen)
    assert filled(screen) == ["8 ref", "16 ref", "24 ref"]


def test_a_huge_map_sends_little():
    screen = Screen(RefMapExplorer(refmap.encode(range(0, 800_000, 8))))
    screen.send("stepper", "go", 50_002)
    assert filled(screen)[-1] == "399992 ref"
    assert len(str(screen.states)) < 30_000


def test_every_kind_of_source(tmp_path):
    data = bytes.fromhex(NODE)
    (tmp_path / "raw").write_bytes(data)
    (tmp_path / "text").write_text(f"\ufeff{NODE}\r\n")
    offsets = [40, 8, 16, 24]
    values = (data, refmap.walk(data), parse_dump(NODE), offsets, np.array(offsets))
    for source in (*values, tmp_path / "raw", str(tmp_path / "text")):
        assert RefMapExplorer(source).frame["offset"].tolist() == [8, 16, 24, 40]
    for source in (IMAGE, str(IMAGE), IMAGE.read_bytes(), refmap.load(IMAGE)):
        assert RefMapExplorer(source).selection["name"] == "java.util.HashMap$Node"
    with pytest.raises(ExplorerError, match="cannot open"):
        RefMapExplorer("missing.so")
    with pytest.raises(ExplorerError, match="PE file"):
        RefMapExplorer(b"MZ" + bytes(200))


def test_from_a_class_to_an_object_and_along_its_references():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.type("Filter", "Order")
    assert screen.rows("Classes") == [
        {"name": "shop.Order", "byte_size": "32", "offsets": "4 8 12 24", "monitor_offset": "24"}
    ]
    screen.select("Classes", 0)
    screen.send("stepper", "go", 99)
    assert filled(screen) == ["4 ref", "8 ref", "12 ref", "24 lock"]
    screen.follow("1 object")
    screen.follow("shop.Customer")
    assert [row["holds"] for row in screen.rows("Slots")] == [
        "java.lang.String “Café Zürich”",
        "java.lang.String “東京”",
        "null",
    ]
    screen.click("Previous object")
    assert screen.explorer.selection["class_name"] == "shop.Order"


def test_a_map_leads_to_the_classes_that_share_it():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab("Maps")
    screen.select("Maps", 2)
    screen.follow("map 16, used by 4 classes")
    assert screen.explorer.frame["name"].tolist() == [
        "java.lang.Object",
        "java.lang.String",
        "shop.Main",
        "shop.Till",
    ]


def test_a_frame_from_a_log():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab("Stack maps")
    screen.select("Stack maps", 3)
    assert screen.explorer.selection["map_index"] == CRASHED_FRAME_MAP
    screen.tab("Crash dump")
    screen.type("Log or gdb rows", LOG)
    assert "give the address" in screen.error
    screen.tab("Stack maps")
    screen.follow("lay over a dump")
    screen.type("Stack pointer", f"{STACK_POINTER:x}")
    assert screen.error == ""
    assert [row["holds"] for row in screen.rows("Slots")] == [
        "shop.Order",
        "java.util.HashMap$Node",
        "misaligned",
    ]
    screen.type("Header word", hex(HeapWriter(Shape()).header("shop.Customer")))
    assert "shop.Customer" in screen.text


def test_a_failed_open_keeps_the_view(tmp_path):
    broken = tmp_path / "broken.so"
    broken.write_bytes(IMAGE.read_bytes().replace(b"java.lang.Class", b"java.lang.Glass"))
    screen = Screen(RefMapExplorer(IMAGE))
    screen.type("File", str(broken))
    assert "'anchors'" in screen.error
    assert len(screen.explorer.frame) == 21


def test_the_map_on_screen_is_that_of_the_open_tab():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab("Stack maps")
    assert "Stack map 2" in screen.text
    screen.tab("Classes")
    assert "java.util.HashMap$Node · 24 bytes" in screen.text
    screen.tab("Crash dump")
    assert "HashMap$Node" not in screen.text
    assert screen.explorer.frame.empty


def test_a_reload_keeps_the_class_and_the_log():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.explorer.show_class("shop.Customer")
    screen.explorer.lay(LOG, 0x7F3A64001A40)
    screen.click("Reload")
    assert screen.explorer.frame["status"][1] == "not an object"
    screen.tab("Classes")
    assert screen.explorer.selection["name"] == "shop.Customer"


def test_images_opened_earlier_are_freed():
    view, images = RefMapExplorer(IMAGE), []
    for _ in range(5):
        view.lay(LOG, 0x7F3A64001A40)
        for tab in view.tabs:
            view.tab = tab
        images.append(weakref.ref(view.image))
        view.load(IMAGE)
    assert [image() for image in images[:4]] == [None] * 4


def test_a_wrong_reference_size_is_pointed_out_before_any_step():
    screen = Screen(RefMapExplorer("01000000 0c000000 01000000"))
    assert "Offset 12 is not a multiple of 8" in screen.text
    screen.choose("References", "4 bytes")
    assert "not a multiple" not in screen.text


@pytest.mark.parametrize("tab", ["Classes", "Maps", "Stack maps", "Objects"])
def test_copied_code_gives_the_frame(tab):
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab(tab)
    screen.type("Filter", "byte_size > 4")
    assert result_of(screen.explorer.code).equals(screen.explorer.frame)


def test_a_reload_keeps_the_stack_map_that_was_laid():
    screen = Screen(RefMapExplorer(IMAGE))
    screen.tab("Crash dump")
    screen.choose("Lay over it", "a stack map, by index")
    screen.type("Stack map", str(CRASHED_FRAME_MAP))
    screen.type("Log or gdb rows", LOG)
    screen.click("Reload")
    screen.tab("Crash dump")
    assert screen.explorer.frame["status"].tolist() == ["valid", "valid", "misaligned"]
