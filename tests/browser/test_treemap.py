from playwright.sync_api import expect

OPEN = """import explorer.samples
view = explorer.DwarfExplorer(explorer.samples.path("dwarf/firmware/thermostat-2.elf"))
view.show_footprint()
view"""


def test_down_the_treemap_by_mouse_and_keyboard(notebook):
    with notebook(OPEN) as nb:
        output = nb.run(0)
        treemap = output.get_by_role("group", name="Treemap")
        library = treemap.get_by_role("button", name="lib/, 8,209 bytes")
        whole, part = (one.bounding_box() for one in (treemap, library))
        share = part["width"] * part["height"] / (whole["width"] * whole["height"])
        assert abs(share - 8209 / 10780) < 0.01
        library.click()
        expect(treemap.get_by_role("button", name="log.h")).to_be_focused()
        nb.page.keyboard.press("Enter")
        expect(treemap.get_by_role("button", name="checksum")).to_be_focused()
        nb.page.keyboard.press("ArrowRight")
        nb.page.keyboard.press("Enter")
        expect(output.get_by_role("row", selected=True)).to_contain_text("log_line")
        nb.page.keyboard.press("Backspace")
        expect(treemap.get_by_role("button", name="log.h")).to_be_focused()
