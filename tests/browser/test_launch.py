"""The launcher's main job. EXPLORER_PYTHON names another installation to try."""

import os
import shutil
import sys

from playwright.sync_api import expect

from explorer import samples
from tests.support import lab

LAUNCHER = [os.environ.get("EXPLORER_PYTHON", sys.executable), "-m", "explorer"]


def test_the_tour_does_each_job(browser, tmp_path):
    with (
        lab.serve(tmp_path, LAUNCHER) as server,
        lab.opened(server, browser, "explorer-notebooks/tour.ipynb") as nb,
    ):
        nb.command("notebook:run-all-cells")
        ascend, dwarf, maps, trace, reads = (nb.page.locator(".lx-explorer").nth(n) for n in range(1, 6))
        expect(nb.page.get_by_text("Jupyter news")).to_have_count(0)
        expect(reads).to_contain_text("Step")

        ascend.get_by_role("textbox", name="Paste").fill("0x4061F000")
        expect(ascend.get_by_role("gridcell", name="RET", exact=True).first).to_be_visible()

        dwarf.get_by_label("Search").fill("round_to_boxes")
        dwarf.get_by_label("Search").press("Enter")
        expect(dwarf.get_by_role("treegrid").get_by_role("row", selected=True)).to_contain_text(
            "round_to_boxes"
        )

        maps.get_by_role("button", name="Next").click()
        expect(maps).to_contain_text("Step 2 of")

        trace.get_by_label("Filter").fill('kind == "load" and source_line == 94 and int_value == 0')
        expect(trace).to_contain_text("1 of ")
        trace.get_by_role("gridcell", name="load", exact=True).click()
        expect(trace).to_contain_text("wordcount.c:94")


def test_a_file_opens_in_its_explorer(browser, tmp_path):
    command = [*LAUNCHER, str(samples.path("dwarf/inventory"))]
    notebook = "explorer-notebooks/explore-inventory.ipynb"
    with lab.serve(tmp_path, command) as server, lab.opened(server, browser, notebook) as nb:
        nb.page.keyboard.press("Shift+Enter")
        output = nb.output(0)
        expect(output.get_by_role("treegrid")).to_contain_text("stock.c")
        shutil.copy(samples.path("wasm/wordcount.wasm"), tmp_path / "beside.wasm")
        output.get_by_role("textbox", name="File").fill("beside.wasm")
        output.get_by_role("textbox", name="File").press("Enter")
        expect(output.get_by_role("treegrid")).to_contain_text("wordcount.c")


def test_the_tours_first_box_goes_from_a_backtrace_to_its_source(browser, tmp_path):
    with (
        lab.serve(tmp_path, LAUNCHER) as server,
        lab.opened(server, browser, "explorer-notebooks/tour.ipynb") as nb,
    ):
        output = nb.run(0)
        output.get_by_role("textbox", name="Paste").fill(samples.path("dwarf/backtrace.txt").read_text())
        expect(output).to_contain_text("Open the program that printed this")
        output.get_by_role("textbox", name="File").fill(str(samples.path("dwarf/inventory")))
        output.get_by_role("textbox", name="File").press("Enter")
        expect(output.get_by_role("tab", name="Addresses")).to_have_attribute("aria-selected", "true")
        expect(output.get_by_role("gridcell", name="restock").first).to_be_visible()
