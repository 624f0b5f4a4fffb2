from pathlib import Path

import nbformat
from playwright.sync_api import expect

from tests.support import needs
from tests.wasm.built import built

RECORD = """
import explorer
module = explorer.samples.path("wasm/wordcount.wasm")
explorer.wasm.record(module, [15000], out="million.txt", instrument=False)
widget = explorer.WasmTraceExplorer("million.txt")
widget
"""
SAMPLE = "import explorer\nexplorer.WasmTraceExplorer()"
HOSTILE = """
import explorer
explorer.WasmTraceExplorer('1: ~wasm-function[0] "<img src=x onerror=alert(1)>$a$b" {\\nVec<u8>\\n')
"""


def test_filter_a_million_lines(notebook):
    needs.tool("node")
    with notebook(RECORD, "len(widget.frame), set(widget.frame.kind)") as nb:
        view = nb.run(0)
        expect(view).to_contain_text("1,195,598 rows")
        view.get_by_role("button", name="kind").first.click()
        view.get_by_role("menu").get_by_text("store").click()
        expect(view).to_contain_text("328,246 of 1,195,598 rows")
        expect(nb.run(1)).to_contain_text("(328246, {'store'})")

        box = view.get_by_label("Filter")
        heat = view.get_by_label("Accesses by address and time")
        area = heat.bounding_box()
        nb.page.mouse.move(area["x"] + 100, area["y"] + 10)
        nb.page.mouse.down()
        nb.page.mouse.move(area["x"] + 400, area["y"] + 60)
        dragged = view.locator(".lx-heat-readout").inner_text().split()[-2]
        nb.page.mouse.up()
        expect(view).to_contain_text(f"{dragged} of 1,195,598 rows")
        assert "<= address <" in box.input_value() and "<= line <" in box.input_value()

        box.fill('kind == "store" and 0x414 <= address < 0x418')
        expect(view).to_contain_text("15,000 of 1,195,598 rows")
        for key in ("ArrowRight", "Shift+PageDown"):
            heat.press(key)
        chosen = view.locator(".lx-heat-readout").inner_text().split()[-2]
        heat.press("Enter")
        expect(view).to_contain_text(f"{chosen} of 1,195,598 rows")


def test_find_the_planted_bug(notebook):
    with notebook(SAMPLE) as nb:
        view = nb.run(0)
        view.get_by_label("Filter").fill('kind == "load" and source_line == 94 and int_value == 0')
        expect(view).to_contain_text("1 of 2,")
        view.get_by_role("grid", name="Events").get_by_role("link", name="0", exact=True).click()
        expect(view).to_contain_text("wordcount.c:55")
        expect(view.locator(".lx-current")).to_contain_text("*to = 0; /* the planted bug */")
        view.get_by_role("link", name="memory").click()
        expect(view.locator(".lx-facts")).to_contain_text("a traced store wrote it")


def test_a_click_updates_the_users_output_and_a_dwarf_explorer(notebook):
    cells = nbformat.read(Path(__file__).parents[2] / "notebooks/wasm.ipynb", 4).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    with notebook(code[0] + ";", next(source for source in code if ".observe(" in source)) as nb:
        nb.run(0)
        output = nb.run(1)
        events, entries = (output.locator(".lx-explorer").nth(number) for number in range(2))
        output.get_by_label("My filter").fill('source == "wordcount.c:55"')
        expect(events.get_by_label("Filter")).to_have_value('source == "wordcount.c:55"')
        expect(events).to_contain_text(" of 2,290 rows")
        events.get_by_role("grid", name="Events").get_by_text("store", exact=True).first.click()
        expect(output).to_contain_text("You chose a store by copy_word, on line 55.")
        expect(entries.locator('[role="row"][aria-selected="true"]')).to_contain_text("copy_word")


def test_events_fit_the_window_and_calls_are_indented(notebook):
    with notebook(SAMPLE) as nb:
        view = nb.run(0)
        events = view.get_by_role("grid", name="Events")
        expect(events).to_contain_text("wordcount.c:33")
        assert events.evaluate("grid => grid.scrollWidth <= grid.clientWidth")
        view.get_by_role("tab", name="Calls").click()
        calls = view.get_by_role("treegrid")
        caller, callee = (calls.get_by_title(title).first.bounding_box() for title in ("Collapse", "Expand"))
        assert calls.bounding_box()["x"] < caller["x"] < callee["x"] < calls.bounding_box()["x"] + 40


def test_names_stay_text(notebook):
    with notebook(HOSTILE) as nb:
        view = nb.run(0)
        for tab in ("Events", "Functions", "Calls"):
            view.get_by_role("tab", name=tab).click()
            expect(view.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
            expect(view).to_contain_text("<img src=x onerror=alert(1)>$a$b")
        view.get_by_role("tab", name="Skipped").click()
        expect(view).to_contain_text("Vec<u8>")
        expect(view.locator("img")).to_have_count(0)


def test_from_a_recording_to_the_line_that_overflows(notebook):
    with notebook(
        f"import explorer\nexplorer.WasmTraceExplorer(explorer.wasm.record({str(built('bugs.c'))!r}, 'h'))"
    ) as nb:
        view = nb.run(0)
        view.get_by_role("link", name="1 heap fault").click()
        expect(view.get_by_role("grid", name="Faults")).to_contain_text("write past a block")
        expect(view.locator(".lx-current")).to_contain_text("((volatile int *)p)[i] = 7;")
        view.get_by_role("link", name="bugs.c:14").click()
        expect(view.locator(".lx-current")).to_contain_text("fill(counts, n + 9);")
