"""Work that takes a while says so, and can be stopped."""

from playwright.sync_api import expect

ENDLESS = """\
import itertools, time
from explorer.core import progress
from tests.support.showcase import Showcase, TablePage
def count(page):
    if page.table.selected:
        for _ in progress.track(itertools.count(), "Counting", 10**6):
            time.sleep(0.01)
TablePage.describe = count
Showcase()"""


def test_the_first_use_says_that_it_is_compiling(notebook, tmp_path):
    empty_cache = f"import os; os.environ['NUMBA_CACHE_DIR'] = {str(tmp_path)!r}"
    with notebook(f"{empty_cache}\nimport explorer; explorer.DwarfExplorer()") as nb:
        output = nb.run(0, wait=False)
        expect(output).to_contain_text("Compiling the decoder")
        expect(output.get_by_role("treegrid")).to_contain_text("stock.c", timeout=90_000)
        expect(output).not_to_contain_text("Compiling the decoder")


def test_a_widgets_own_work_shows_progress_and_can_be_interrupted(notebook):
    with notebook(ENDLESS) as nb:
        output = nb.run(0)
        output.get_by_role("gridcell").first.click()
        expect(output.get_by_role("status")).to_contain_text("Counting")
        nb.command("notebook:interrupt-kernel")
        expect(output.get_by_role("alert").filter(has_text="Interrupted. Try again")).to_be_visible()
        output.get_by_label("Filter").fill("number < 5")
        expect(output).to_contain_text("5 of 1,000 rows")


def test_a_first_trace_is_drawn_before_its_source_lines(notebook, tmp_path):
    empty_cache = f"import os; os.environ['NUMBA_CACHE_DIR'] = {str(tmp_path)!r}"
    with notebook(f"{empty_cache}\nimport explorer; explorer.WasmTraceExplorer()") as nb:
        output = nb.run(0, wait=False)
        expect(output).to_contain_text("findings follow", timeout=90_000)
        expect(output.get_by_role("status")).to_contain_text("Compiling the decoder")
        expect(output.get_by_role("grid")).to_contain_text("wordcount.c:", timeout=90_000)
        expect(output).not_to_contain_text("findings follow")
