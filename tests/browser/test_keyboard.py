"""Main jobs with no mouse. Reference maps and foreign reads have theirs beside their other tests."""

from playwright.sync_api import expect


def test_from_a_search_to_a_layout(notebook):
    with notebook("import explorer\nexplorer.DwarfExplorer()") as nb:
        output, keys = nb.run(0), nb.page.keyboard
        output.get_by_role("textbox", name="File").focus()
        nb.tab_to(output.get_by_label("Search"))
        keys.type("struct item\n")
        expect(output).to_contain_text("DW_TAG_structure_type")
        nb.tab_to(output.get_by_role("treegrid"))
        for key in ("ArrowRight", "ArrowDown"):
            keys.press(key)
        expect(output).to_contain_text("DW_TAG_member")
        nb.tab_to(output.get_by_role("link", name="In its layout"))
        keys.press("Enter")
        expect(output.get_by_role("tab", name="Layouts")).to_have_attribute("aria-selected", "true")
        nb.tab_to(output.get_by_role("tab", name="Byte map"))
        for key in ("ArrowRight", "Enter"):
            keys.press(key)
        expect(output).to_contain_text("struct item {")


def test_from_a_wrong_value_to_its_writer(notebook):
    with notebook("import explorer\nexplorer.WasmTraceExplorer()") as nb:
        output, keys = nb.run(0), nb.page.keyboard
        output.get_by_role("textbox", name="Trace").focus()
        nb.tab_to(output.get_by_label("Filter"))
        keys.type('kind == "load" and source_line == 94 and int_value == 0')
        expect(output).to_contain_text("1 of 2,290 rows")
        nb.tab_to(output.get_by_role("grid", name="Events"))
        keys.press("Home")
        expect(output).to_contain_text("written by")
        keys.press("Enter")
        expect(output).to_contain_text("the planted bug")


def test_classifying_typed_words(notebook):
    with notebook("import explorer\nexplorer.AscendExplorer()") as nb:
        output, keys = nb.run(0), nb.page.keyboard
        output.get_by_role("textbox", name="File").focus()
        nb.tab_to(output.get_by_role("textbox", name="Paste"))
        keys.press("Control+a")
        keys.type("41400000 4061f000")
        expect(output).to_contain_text("2 rows")
        nb.tab_to(output.get_by_role("grid").first)
        keys.press("End")
        expect(output).to_contain_text("mask ffe1f000")
