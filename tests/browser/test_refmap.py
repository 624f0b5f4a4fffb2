from playwright.sync_api import expect

from explorer.samples.refmap.build_image import FIELDS, HeapWriter, Shape
from tests.refmap.real_pairs import compiler, planted

HOSTILE = "<img src=x onerror=alert(1)>$a$b"


def test_stepping_through_a_pasted_map(notebook):
    with notebook("import explorer\nw = explorer.RefMapExplorer(); w", "w.frame.offset.tolist()") as nb:
        output = nb.run(0)
        output.get_by_label("Map bytes").fill("0x7000:\t0x00000001\t0x00000010\t0x00000003")
        expect(output).to_contain_text("The walk completes: 3 slots")
        for sentence in ("offset of run 1: 16", "count of run 1: 3", "Visit the slot at offset 16"):
            output.get_by_role("button", name="Next").click()
            expect(output).to_contain_text(sentence)
        expect(output.get_by_role("button", name="16 ref")).to_be_visible()
        output.get_by_label("Stop at offset").fill("24")
        expect(output).to_contain_text("The visitor stops the walk after 2 slots")
        expect(nb.run(1)).to_have_text("[2]:[16, 24]")


def test_from_a_class_of_an_image_to_the_text_of_a_string(notebook, tmp_path):
    heap = HeapWriter(Shape(), FIELDS | {HOSTILE: (1, 0)})
    heap.array(heap.new(HOSTILE, heap.string("Vec<u8>")))
    (tmp_path / "app").write_bytes(heap.elf())
    with notebook(f"import explorer\nexplorer.RefMapExplorer({str(tmp_path / 'app')!r})") as nb:
        output = nb.run(0)
        output.get_by_label("Filter").fill("onerror")
        expect(output).to_contain_text("1 of 17 rows")
        output.get_by_role("row").filter(has_text=HOSTILE).click()
        output.get_by_text("1 object", exact=True).click()
        expect(output).to_contain_text("java.lang.String “Vec<u8>”")
        output.get_by_text("java.lang.String", exact=True).click()
        expect(output.get_by_role("button", name="Previous object")).to_be_enabled()
        expect(output.locator("img")).to_have_count(0)


def test_an_image_by_keyboard_alone(notebook):
    cell = "import explorer\nexplorer.RefMapExplorer(explorer.samples.path('refmap/shop.elf'))"
    with notebook(cell) as nb:
        output, keys = nb.run(0), nb.page.keyboard
        output.get_by_label("File", exact=True).focus()
        nb.tab_to(output.get_by_label("Filter"))
        keys.type("Order")
        expect(output).to_contain_text("1 of 21 rows")
        nb.tab_to(output.get_by_role("grid", name="Classes"))
        keys.press("Home")
        nb.tab_to(output.get_by_text("1 object", exact=True))
        keys.press("Enter")
        nb.tab_to(output.get_by_role("button", name="Last"))
        keys.press("Enter")
        expect(output).to_contain_text("Visit the slot at offset 24")
        nb.tab_to(output.get_by_role("grid", name="Slots"))
        keys.press("Home")
        expect(output).to_contain_text("Visit the slot at offset 4,")
        keys.press("Enter")
        expect(output).to_contain_text("Café Zürich")
        keys.press("Home")
        expect(output).to_contain_text("Visit the slot at offset 4,")


def test_from_a_real_log_to_a_stepped_frame(notebook):
    log, slot = planted()
    with notebook("import explorer\nexplorer.RefMapExplorer()") as nb:
        output = nb.run(0)
        output.get_by_label("Map bytes").fill(log)
        expect(output).to_contain_text("SegfaultHandler caught a segfault")
        output.get_by_label("File", exact=True).fill(str(compiler("25.0")))
        output.get_by_role("button", name="Open", exact=True).click()
        expect(output).to_contain_text("slots is broken", timeout=120_000)
        expect(output).to_contain_text(f"Visit the pointer at offset {slot.offset},")
        expect(output.get_by_text("impossible").first).to_be_visible()
        output.get_by_role("button", name="First").click()
        expect(output).to_contain_text("the gap")


def test_a_squeezed_class_name_shows_its_end(notebook, tmp_path):
    name = "some.deep.place." * 10 + "Outer$Inner"
    (tmp_path / "app").write_bytes(HeapWriter(Shape(), FIELDS | {name: (1, 0)}).elf())
    with notebook(f"import explorer\nexplorer.RefMapExplorer({str(tmp_path / 'app')!r})") as nb:
        output = nb.run(0)
        output.get_by_label("Filter").fill("Inner")
        expect(output).to_contain_text("1 of 17 rows")
        cell = output.get_by_role("gridcell", name=name)
        room, words = cell.bounding_box(), cell.get_by_text(name).bounding_box()
        assert words["x"] < room["x"] < words["x"] + words["width"] <= room["x"] + room["width"]
