"""The launcher's main job. EXPLORER_PYTHON names another installation to try."""

import os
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
        ascend, dwarf, maps, trace, reads = (nb.page.locator(".lx-explorer").nth(n) for n in range(5))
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
        expect(trace.get_by_role("link", name="writer").first).to_be_visible()


def test_a_file_opens_in_its_explorer(browser, tmp_path):
    command = [*LAUNCHER, str(samples.path("dwarf/inventory"))]
    notebook = "explorer-notebooks/explore-inventory.ipynb"
    with lab.serve(tmp_path, command) as server, lab.opened(server, browser, notebook) as nb:
        expect(nb.run(1).get_by_role("treegrid")).to_contain_text("stock.c")
