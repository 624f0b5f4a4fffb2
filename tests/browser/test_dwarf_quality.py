from playwright.sync_api import expect


def test_from_the_worst_function_to_its_variables_and_the_tree(notebook):
    with notebook("import explorer\nexplorer.DwarfExplorer()") as nb:
        output = nb.run(0)
        output.get_by_role("tab", name="File").click()
        output.get_by_role("tab", name="Verify").click()
        expect(output).to_contain_text("No fault was found")
        output.get_by_role("tab", name="Coverage").click()
        expect(output).to_contain_text("of their bytes in scope have a location")
        output.get_by_title("List these variables").first.click()
        output.get_by_role("grid", name="Coverage of variables").get_by_role("link").first.click()
        expect(output.get_by_role("tab", name="Tree")).to_have_attribute("aria-selected", "true")
