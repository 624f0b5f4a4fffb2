from types import SimpleNamespace

import pytest

from explorer import DwarfExplorer, ExplorerError, ForeignReadExplorer, dwarf, interop, samples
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
    assert [row["outcome"] for row in screen.rows("Outcomes")[::4]] == [
        "1078530011 (0x40490fdb)",
        "! numeric conversion 3 (0x3)",
    ]
    screen.type("Foreign object", "[__import__('os')]")
    assert "not a literal" in screen.error
    screen.choose("Load", "double")
    assert set(screen.explorer.frame["outcome"]) == {"error"}
    assert len(screen.explorer.frame) == 8


def test_a_struct_from_a_file():
    screen = Screen(ForeignReadExplorer())
    screen.menu("Samples", "The structs of shapes.c")
    screen.type("Filter", "sample")
    screen.select("Structs", 0)
    assert "Bit-field read unmasked" in screen.text
    assert "'level'" in screen.state("Foreign object")["value"]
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
    names = {"interop": interop, "value": b"abcdef", "type": interop.array("i8")}
    screen = Screen(ForeignReadExplorer(names["value"], names["type"]))
    screen.type("Filter", "zero")
    screen.menu("Export", "Copy as code")
    frame = eval(screen.text.partition("Copied: ")[2].splitlines()[0], names)
    assert frame.equals(screen.explorer.frame)
    assert frame["offset"].tolist() == [3, 4, 5]
