"""The table and the tree in real JupyterLab, at a thousand rows and at ten million."""

import shutil
import statistics
import tempfile
from pathlib import Path
from typing import Any

RUNS = 7
SIZES = (1_000, 10_000_000)

SETUP = """\
import numpy as np
from tests.support.showcase import Decimals, Showcase
class Wide(Decimals):
    def roots(self): return np.arange(1, {count} + 1)
    def children(self, node): return np.arange(10) + {count} + 1
    def has_children(self, nodes): return nodes <= {count}
    def __len__(self): return {count} + 10
    def parent(self, node): return None if node <= {count} else 1
view = Showcase({count}, Wide())"""

# Acts, then waits in the page for the text to be painted, so that the driver's own delays do not count.
TIMED = """async ([action, selector, text]) => {
  const start = performance.now();
  new Function(action)();
  const shown = () => [...document.querySelectorAll(selector)].some((e) => e.textContent.includes(text));
  do await new Promise(requestAnimationFrame); while (!shown());
  return performance.now() - start;
}"""
PRESS = "document.querySelector('.lx-rows').dispatchEvent(new KeyboardEvent('keydown', {{key: '{}'}}))"
ROW = "document.querySelectorAll('.lx-body .lx-row')[{}]"


def measure(notebook: Any, count: int) -> dict[str, float]:
    page = notebook.page
    times: dict[str, list[float]] = {"First paint": [], "Scroll": [], "Select": [], "Expand": []}
    received: list[int] = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(len(frame))))
    page.reload()
    notebook.wait_until_ready()
    notebook.run(0)
    page.evaluate("() => { jupyterapp.shell.currentWidget.content.activeCellIndex = 1 }")
    received.clear()
    for run in range(RUNS):
        notebook.command("notebook:clear-cell-output")
        times["First paint"].append(
            page.evaluate(TIMED, ["jupyterapp.commands.execute('notebook:run-cell')", ".lx-row", "store"])
        )
        page.wait_for_timeout(300)
        if run == 0:
            first_view = sum(received)
    for run in range(RUNS):
        times["Select"].append(
            page.evaluate(TIMED, [ROW.format(run) + ".click()", "dd", f"{2**64 - 1 - run:#x}"])
        )
    for run in range(RUNS):
        key, row = ("Home", 0) if run % 2 else ("End", count - 1)
        times["Scroll"].append(page.evaluate(TIMED, [PRESS.format(key), ".lx-row", f"{2**64 - 1 - row:#x}"]))
    page.get_by_role("tab", name="Tree").click()
    page.get_by_role("treegrid").wait_for()
    for _ in range(RUNS):
        toggle = ROW.format(0) + ".querySelector('.lx-expander').click()"
        times["Expand"].append(page.evaluate(TIMED, [toggle, ".lx-row", f"n{count + 1}"]))
        page.evaluate(TIMED, [toggle, ".lx-row[aria-expanded='false'][aria-rowindex='1']", ""])
    return {f"{name}, ms": statistics.median(taken) for name, taken in times.items()} | {
        "First view, kB": first_view / 1000
    }


def report() -> str:
    from tests.support import lab

    results = []
    with (
        tempfile.TemporaryDirectory() as root,
        lab.chromium(shutil.which("chromium")) as browser,
        lab.serve(Path(root)) as server,
    ):
        for count in SIZES:
            with lab.new_notebook(server, browser, [SETUP.format(count=count), "view"]) as notebook:
                results.append(measure(notebook, count))
    small, large = results
    rows = [
        f"| {name} | {small[name]:.0f} | {large[name]:.0f} | {large[name] / small[name]:.2f} |"
        for name in small
    ]
    return "\n".join(["| In the browser | 1,000 rows | 10 million | Ratio |", "|---|--:|--:|--:|", *rows])


REPORTS = [report]
