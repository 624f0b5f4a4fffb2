import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from explorer import DwarfExplorer, ExplorerError, ForeignReadExplorer, dwarf, interop, samples
from tests.support.agreement import assert_agrees, result_of
from tests.support.screen import Screen, plain

SHAPES = samples.path("interop/shapes.o")


def boxes(screen):
    return [box for _, row in screen.state("Layout")["rows"] for box in row]


def click_offset(screen, offset):
    action = next(box[4] for box in boxes(screen) if box[3].startswith(f"Load at offset {offset}:"))
    screen.send("Layout", "action", action)


def test_the_sample_opens_on_a_silent_case():
    screen = Screen(ForeignReadExplorer())
    assert "Zero fill" in screen.text
    assert screen.explorer.selection[["offset", "outcome"]].tolist() == [44, "warning"]


def test_a_click_on_a_byte_loads_there_and_lights_the_bytes():
    screen = Screen(ForeignReadExplorer())
    click_offset(screen, 28)
    assert [plain(box[0]) for box in boxes(screen) if "lit" in box[2] and "Load" not in box[3]] == [
        "pts[1].y"
    ]
    assert (screen.state("Offset")["value"], screen.explorer.selection["path"]) == ("28", ".pts[1].y")
    click_offset(screen, 12)
    screen.send("stepper", "go", 99)
    assert "non-structured type with offset 4" in plain(screen.state("stepper")["text"])


def test_editing_the_value_the_type_and_the_load():
    screen = Screen(ForeignReadExplorer())
    screen.choose("Type", "float[]")
    screen.type("Foreign object", "[float32(3.14159274), 3.141592653589793]")
    assert screen.explorer.frame["offset"].tolist() == list(range(8))
    rows = screen.rows("Outcomes")[::4]
    assert [(row["outcome"], row["result"], row["note"].partition(":")[0]) for row in rows] == [
        ("✓ ok", "1078530011 (0x40490fdb)", ""),
        ("! warning", "3 (0x3)", "numeric conversion"),
    ]
    screen.choose("Load", "double")
    assert set(screen.explorer.frame["outcome"]) == {"error"}
    assert len(screen.explorer.frame) == 8


def test_a_struct_from_a_file():
    screen = Screen(ForeignReadExplorer())
    screen.menu("Samples", "The structs of shapes.c")
    screen.type("Filter", "sample")
    screen.select("Structs", 0)
    assert "Bit-field read unmasked" in screen.text
    assert "'level'" in screen.state("Foreign object")["placeholder"]
    screen.type("Foreign object", "{'rate': 440}")
    screen.type("Offset", "1")
    screen.click("Reload")
    assert screen.explorer.selection[["path", "result"]].tolist() == [".rate", "440 (0x1b8)"]


def test_the_dwarf_explorer_opens_a_layout_in_one_click():
    screen = Screen(DwarfExplorer(SHAPES))
    screen.explorer.show_layout("shape")
    screen.click("Open as a foreign read")
    click_offset(screen, 28)
    assert screen.explorer.selection["path"] == ".pts[1].y"
    screen.click("Back to the layout")
    assert screen.explorer.selection["name"] == "shape"


def test_every_kind_of_first_argument():
    point = interop.struct(x="i32", y="i32")
    value = SimpleNamespace(x=1, y=2)
    for arguments in [
        (value, point, 4),
        (interop.read(value, point, 4, "i32"),),
        (point, None, 4),
        (SHAPES, "point", 4),
        (dwarf.load(SHAPES), "point", 4),
    ]:
        assert ForeignReadExplorer(*arguments).selection[["path", "result"]].tolist() == [".y", "2 (0x2)"]
    assert ForeignReadExplorer(b"\xca\xfe").selection["result"] == "202 (0xca)"
    with pytest.raises(ExplorerError, match="load"):
        ForeignReadExplorer(load="u8")


def test_a_vast_object_is_surveyed_a_part_at_a_time():
    screen = Screen(ForeignReadExplorer([1], interop.array("i64", 1 << 40), load="i64"))
    screen.type("Offset", "0x100000")
    assert screen.explorer.selection["sulong_text"] == "Invalid array index 131072"
    screen.type("Offset", "-8")
    assert screen.explorer.selection is None
    assert "negative offset" in screen.text


def test_copied_code_gives_the_frame():
    screen = Screen(ForeignReadExplorer(b"abcdef", interop.array("i8")))
    screen.type("Filter", "zero")
    assert result_of(screen.explorer.code)["offset"].tolist() == [3, 4, 5]
    assert_agrees(screen)


@pytest.mark.parametrize("name", ["shape", "sample"])
def test_copied_code_rebuilds_a_type_and_an_object_from_code(name):
    type = interop.from_dwarf(dwarf.load(SHAPES), name)
    assert_agrees(Screen(ForeignReadExplorer({"w": np.float32(2.5), "rate": 3}, type)))


def test_an_object_that_no_text_stands_for_is_read_as_it_is():
    records = np.array([(1, 2)], [("x", "i4"), ("y", "i4")])
    screen = Screen(ForeignReadExplorer(records, interop.array(interop.struct(x="i32", y="i32")), 4))
    assert "[0].y gives 2" in screen.text
    assert "# value is the ndarray" in screen.explorer.code
    assert_agrees(screen, value=records)


def test_a_type_of_very_many_parts_is_not_spelt_out():
    type = interop.struct(x="i8")
    for _ in range(50):
        type = interop.union(a=type, b=type)
    assert "# c_type is the Struct" in ForeignReadExplorer({}, type).code


def test_the_typed_object_outlasts_a_struct_a_type_and_a_file(tmp_path):
    screen, typed = Screen(ForeignReadExplorer(SHAPES, "point", 4)), "{x: 7,  y: 0x10}"
    screen.type("Foreign object", typed)
    screen.select("Structs", screen.state("Structs")["selected"])
    assert ".y gives 16" in screen.text
    screen.choose("Type", "i8[]")
    assert "is not an array" in screen.error
    screen.choose("Type", "point (from the file)")
    assert ".y gives 16" in screen.text
    screen.explorer.load(shutil.copy(SHAPES, tmp_path), "point")
    assert ".x gives 7" in screen.text
    assert screen.state("Foreign object")["value"] == typed


def test_the_example_follows_the_type_until_it_is_edited():
    screen = Screen(ForeignReadExplorer())
    screen.choose("Type", "i16[]")
    screen.click("Edit the object")
    screen.choose("Type", "float[]")
    assert screen.state("Foreign object")["value"] == "[1, 2, 3, 4, 5, 6]"
    screen.click("Use an example")
    assert screen.state("Foreign object")["placeholder"].startswith("[1.5, 2.5")


def test_a_refused_object_takes_the_answer_away_until_it_is_mended():
    screen = Screen(ForeignReadExplorer([5], interop.array("i32")))
    screen.type("Foreign object", "[__import__('os')]")
    screen.choose("Load", "float")
    assert "not a literal" in plain(screen.state("Foreign object")["error"])
    assert "gives" not in screen.text
    assert screen.explorer.frame.empty and screen.explorer.selection is None
    screen.type("Foreign object", "[0x40200000]")
    assert "[0] gives 2.5" in screen.text and not screen.error


@pytest.mark.parametrize("typed", ["4o", "0xffffffffffffffff"])
def test_a_refused_offset_takes_the_read_away_until_it_is_mended(typed):
    screen = Screen(ForeignReadExplorer())
    screen.type("Offset", typed)
    screen.choose("Load", "i16")
    assert "offset must" in plain(screen.state("Offset")["error"])
    assert screen.state("Offset")["value"] == typed
    assert " gives " not in screen.text and screen.explorer.selected is None
    assert not [box for box in boxes(screen) if "lit" in box[2]]
    click_offset(screen, 0)
    assert ".tag gives 1" in screen.text and not screen.error


def test_the_chosen_row_and_the_offset_are_one():
    screen = Screen(ForeignReadExplorer())
    view = screen.explorer
    view.selected = 28
    assert ".pts[1].y gives" in screen.text and screen.state("Offset")["value"] == "28"
    view.filter_text = 'outcome == "ok"'
    screen.type("Offset", "0x2c")
    assert (view.selected, view.filter_text) == (None, 'outcome == "ok"')
    view.filter_text = ""
    assert (view.selected, screen.state("Offset")["value"]) == (44, "0x2c")


@pytest.mark.parametrize("name", [None, "pair", "row"])
def test_reload_keeps_the_type_the_offset_and_the_object(tmp_path, name):
    def build(source):
        command = ["gcc", "-g", "-c", "-xc", "-", "-o", tmp_path / "a.o"]
        subprocess.run(command, input=source, text=True, check=True)

    build("struct pair { int a, b; } p; typedef int row[2]; row r;")
    screen = Screen(ForeignReadExplorer(tmp_path / "a.o", name))
    typed = "[1, 2, 3]" if name == "row" else "{a: 1, b: 2, c: 3}"
    screen.type("Foreign object", typed)
    screen.type("Offset", "0x4")
    assert " gives 2" in screen.text
    build("struct holey { char c; long l; } h; struct pair { int a, c, b; } p; typedef short row[4]; row r;")
    screen.click("Reload")
    assert screen.explorer.selection["path"] == ("[2]" if name == "row" else ".c")
    assert (screen.state("Offset")["value"], screen.state("Foreign object")["value"]) == ("0x4", typed)


def test_a_refused_call_changes_nothing():
    view = ForeignReadExplorer(SHAPES, "point", 4)
    code = view.code
    for call in (lambda: view.load(SHAPES, "nothing"), lambda: view.show([1], "i8")):
        with pytest.raises(ExplorerError):
            call()
    assert (view.code, view.selected) == (code, 4)
