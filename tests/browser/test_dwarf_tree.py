from playwright.sync_api import expect

from tests.support import needs


def test_browsing_the_systems_c_library(notebook):
    needs.system_file("/usr/share/doc/libc6-dbg/copyright", "libc6-dbg")
    library = needs.run("gcc", "-print-file-name=libc.so.6").strip()
    with notebook("import explorer\nexplorer.DwarfExplorer()") as nb:
        output = nb.run(0)
        chosen = output.get_by_role("treegrid").get_by_role("row", selected=True)
        output.get_by_role("textbox", name="File").fill(library)
        output.get_by_role("textbox", name="File").press("Enter")
        output.get_by_label("Search").fill("_IO_FILE")
        output.get_by_label("Search").press("Enter")
        expect(chosen).to_contain_text("structure_type_IO_FILE")
        expect(output.get_by_role("definition").filter(has_text="216")).to_be_visible()
        for key in ("ArrowRight", "ArrowDown", "ArrowDown"):
            output.get_by_role("treegrid").press(key)
        expect(chosen).to_contain_text("_IO_read_ptrchar *")
        output.get_by_role("link", name="char *").click()
        expect(chosen).to_contain_text("pointer_type")
        output.get_by_role("button", name="Back").click()
        expect(chosen).to_contain_text("_IO_read_ptr")
