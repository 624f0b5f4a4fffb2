import pytest

from explorer import DwarfExplorer, samples
from tests.support.agreement import assert_agrees
from tests.support.screen import Screen

OLD, NEW = (samples.path(f"dwarf/firmware/thermostat-{number}.elf") for number in (1, 2))


def tiles(screen):
    return {tile["text"]: tile["amount"] for tile in screen.state("Treemap")["tiles"]}


def opened():
    screen = Screen(DwarfExplorer(NEW))
    screen.tab("Sizes")
    screen.choose("Show", "flash and RAM")
    return screen


def test_from_a_folder_to_a_file_to_a_function_and_back():
    screen = opened()
    for name in ("lib/", "log.h", "checksum"):
        assert sum(tiles(screen).values()) == screen.explorer.frame["byte_size"].sum()
        screen.follow(name, within="Treemap")
        assert_agrees(screen, exports=False)
    assert screen.explorer.selection["name"] == "checksum"
    screen.send("Treemap", "leave")
    assert list(tiles(screen)) == ["log.h", "log.cpp"]
    screen.follow("All")
    assert "drivers/" in tiles(screen)
    screen.type("Within", "nowhere")
    assert "called nowhere" in screen.error
    screen.type("Within", "lib/log.h")
    screen.follow("checksum", within="Footprint")
    assert screen.explorer.selection["name"] == "checksum" and screen.explorer.tab != "Sizes"


@pytest.mark.slow
def test_every_grouping_and_measure_with_and_without_an_older_build():
    screen = opened()
    for old, column in (("", "ram_size"), (str(OLD), "ram_size_change")):
        screen.type("Older build", old)
        screen.choose("Area", "in RAM")
        for by in screen.state("Charge to")["options"]:
            screen.choose("Charge to", by)
            assert_agrees(screen, exports=False)
            assert sum(tiles(screen).values()) == screen.explorer.frame[column].abs().sum()
    screen.type("Filter", "on_holiday")
    assert tiles(screen) == {"on_holiday": 1}
