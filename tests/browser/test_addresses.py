from playwright.sync_api import expect

from explorer import samples
from tests.support import needs

HOSTILE = "<img src=x onerror=alert(1)>$a$b"


def test_from_a_pasted_backtrace_to_the_source_and_the_tree(notebook):
    with notebook("import explorer\nw = explorer.DwarfExplorer(); w", "w.selection['name']") as nb:
        output = nb.run(0)
        output.get_by_role("tab", name="Addresses").click()
        output.get_by_label("Backtrace, log or addresses").fill(
            samples.path("dwarf/backtrace.txt").read_text()
        )
        expect(output).to_contain_text("6 of 6 frames found")
        expect(output).to_contain_text("void record(int amount)")
        output.get_by_role("row").filter(has_text="shortfall").get_by_text("stock.c").first.click()
        expect(output).to_contain_text("round_to_boxes(missing)")
        output.get_by_label("Variables").get_by_text("missing", exact=True).click()
        expect(output.get_by_role("tab", name="Tree")).to_have_attribute("aria-selected", "true")
        expect(nb.run(1)).to_contain_text("'missing'")


def test_names_and_source_stay_text_in_the_overview_and_the_line_table(notebook, tmp_path):
    (tmp_path / "a.c").write_text(f"int main(void) {{ /* {HOSTILE} */\n}}\nint renamed;")
    needs.run("gcc", "-g", "a.c", cwd=tmp_path)
    needs.run("objcopy", "--redefine-sym=renamed=<img src>$a$b", "a.out", cwd=tmp_path)
    with notebook(f"import explorer\nexplorer.DwarfExplorer({str(tmp_path / 'a.out')!r})") as nb:
        output = nb.run(0)
        output.get_by_role("tab", name="Lines").click()
        expect(output).to_contain_text(HOSTILE)
        output.get_by_role("tab", name="File", exact=True).click()
        expect(output).to_contain_text("for x86-64")
        output.get_by_role("tab", name="Symbols").click()
        expect(output.get_by_role("grid", name="Symbols")).to_be_visible()
        output.get_by_label("Filter").fill("img")
        expect(output).to_contain_text("<img src>$a$b")
        expect(output.locator("img")).to_have_count(0)
