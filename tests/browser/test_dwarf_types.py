from playwright.sync_api import expect

from tests.dwarf_types.building import build

HOSTILE = "<img src=x onerror=alert(1)>"


def test_from_a_layout_to_its_users_and_its_next_revision(notebook):
    with notebook("import explorer\nexplorer.DwarfExplorer()") as nb:
        output = nb.run(0)
        members, byte_map = output.get_by_role("treegrid"), output.get_by_role("group", name="Byte map")
        output.get_by_role("tab", name="Layouts").click()
        byte_map.get_by_role("button", name="price").click()
        expect(members.get_by_role("row", selected=True)).to_contain_text("price88double")
        # A field is as wide as its bytes, and a line of the map fits its pane.
        widths = [
            byte_map.get_by_role("button", name=name).bounding_box()["width"] for name in ("price", "count")
        ]
        assert abs(widths[0] - 2 * widths[1]) < 4
        assert byte_map.evaluate("map => map.scrollWidth <= map.clientWidth")
        members.press("ArrowDown")
        expect(byte_map.locator(".lx-lit")).to_have_text("shelf")

        output.get_by_role("link", name="struct item", exact=True).click()
        output.get_by_role("link", name="Who uses this").click()
        expect(output.get_by_role("grid", name="Users")).to_contain_text("firstrestockstruct item *")

        output.get_by_role("tab", name="Globals").click()
        expect(output.get_by_role("grid", name="Globals")).to_contain_text("STATE_ON_SHELF")
        output.get_by_role("textbox", name="At", exact=True).fill("store+0x54")
        output.get_by_role("textbox", name="At", exact=True).press("Enter")
        expect(output.get_by_role("grid", name="Fields at addresses")).to_contain_text("store.items[1].count")

        output.get_by_role("tab", name="Sizes").click()
        expect(output.get_by_role("group", name="The largest")).to_contain_text(".debug_info")

        output.get_by_role("tab", name="Compare").click()
        output.get_by_role("button", name="Samples").nth(1).click()
        output.get_by_text("The small program's next revision").click()
        expect(output.get_by_role("grid", name="Changes")).to_contain_text("itemresizedyes6448")
        expect(output.get_by_role("group", name="The newer layout")).to_contain_text("int supplier;")


def test_names_stay_text(notebook, tmp_path):
    name = "x" * len(HOSTILE)
    program = build(tmp_path, "gcc", {"a.c": f"struct {name} {{ int {name}; }} {name};"}, "-c")
    program.write_bytes(program.read_bytes().replace(name.encode(), HOSTILE.encode()))
    cells = f"import explorer\nw = explorer.DwarfExplorer({str(program)!r})\nw", "w.info.layout(1)"
    with notebook(*cells) as nb:
        output = nb.run(0)
        for tab, role, label in [
            ("Layouts", "group", "Byte map"),
            ("Declaration", "group", "Declaration"),
            ("Globals", "grid", "Globals"),
        ]:
            output.get_by_role("tab", name=tab).click()
            expect(output.get_by_role(role, name=label)).to_contain_text(HOSTILE)
            expect(output.locator("img")).to_have_count(0)
        expect(nb.run(1)).to_contain_text(f"int {HOSTILE};")
        expect(nb.output(1).locator("img")).to_have_count(0)
