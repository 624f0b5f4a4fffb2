"""The main job of each explorer in Firefox, in JupyterLab and under Voila."""

import sys

import nbformat
import pytest

from explorer import samples
from tests.ascend.inputs import CASES
from tests.support import firefox, lab, needs
from tests.support.firefox import END, ENTER

VOILA = [sys.executable, "-m", "voila", "jobs.ipynb", "--Voila.ip=127.0.0.1", "--token"]


def look_up_a_backtrace(page, view):
    page.click(f"{view} [role=tab]", "Addresses")
    page.fill(f"{view} textarea", samples.path("dwarf/backtrace.txt").read_text())
    page.find(view, "6 of 6 frames found")
    page.find(view, "void record(int amount)")


def filter_a_trace(page, view):
    page.fill(f"{view} [aria-label=Filter]", 'kind == "store" and 0x414 <= address < 0x418')
    page.find(view, " of ")
    page.click(f"{view} [role=gridcell]", "0x414")
    page.press(END)
    page.find(f"{view} [role=row][aria-selected=true]", "store")


def explain_an_error_report(page, view):
    page.upload(f"{view} input[type=file]", CASES / "mte-line-from-current.txt")
    page.find(view, "the mte unit failed at offset 0x34")


def step_through_a_map(page, view):
    page.fill(f"{view} textarea[aria-label='Map bytes']", "0x7000: 0x00000001 0x00000010 0x00000003")
    page.find(view, "The walk completes: 3 slots")
    page.click(f"{view} button", "Next")
    page.find(view, "offset of run 1: 16")
    page.press(ENTER)
    page.find(view, "count of run 1: 3")


def read_a_foreign_object(page, view):
    page.fill(f"{view} [aria-label='Foreign object']", "{'tag': 77}")
    page.click(f"{view} [title^='Load at offset 0:']")
    page.find(view, ".tag gives 77")


JOBS = {
    "DwarfExplorer": ("DWARF", look_up_a_backtrace),
    "WasmTraceExplorer": ("trace", filter_a_trace),
    "AscendExplorer": ("Ascend", explain_an_error_report),
    "RefMapExplorer": ("reference map", step_through_a_map),
    "ForeignReadExplorer": ("foreign", read_a_foreign_object),
}


def open_in_jupyterlab(page, server):
    page.goto(f"{server.url}/lab/tree/jobs.ipynb?token={server.token}")
    is_ready = f"{lab.PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
    is_ready += " && !document.querySelector('#jupyterlab-splash')"
    firefox.until(lambda: page.evaluate(is_ready), lambda: "the kernel did not start")
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")


def open_in_voila(page, server):
    page.goto(f"{server.url}/?token={server.token}")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "open_notebook"),
    [(lab.JUPYTERLAB, open_in_jupyterlab), (VOILA, open_in_voila)],
    ids=["jupyterlab", "voila"],
)
def test_the_main_jobs(command, open_notebook, tmp_path, tmp_path_factory):
    cells = [f"import explorer\nexplorer.{name}()" for name in JOBS]
    nbformat.write(lab.notebook_of(cells), tmp_path / "jobs.ipynb")
    with (
        firefox.launched(needs.tool("firefox-esr", "firefox"), tmp_path_factory.mktemp("profile")) as page,
        lab.serve(tmp_path, command) as server,
    ):
        open_notebook(page, server)
        for title, job in JOBS.values():
            job(page, f".lx-explorer[aria-label*='{title}' i]")
            page.screenshot(tmp_path / f"{job.__name__}.png")
        assert page.errors == []
