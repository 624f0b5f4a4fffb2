"""How long a newcomer waits: from starting Python to a widget's first drawing."""

import os
import subprocess
import sys
import tempfile
import time

VIEWS = {
    "A DWARF tree": "DwarfExplorer()",
    "A trace": "WasmTraceExplorer(explorer.samples.path('wasm/wordcount.liftoff.txt.gz'))",
    "A trace, named from a module with DWARF": "WasmTraceExplorer()",
}


def seconds_to_draw(view: str, cache: str) -> float:
    command = [sys.executable, "-c", f"import explorer; explorer.{view}._repr_mimebundle_()"]
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True, check=True)
    return time.perf_counter() - start


def report() -> str:
    rows = ["| First view | Empty compile cache | Filled |", "|---|--:|--:|"]
    for name, view in VIEWS.items():
        with tempfile.TemporaryDirectory() as cache:
            rows.append(
                f"| {name} | {seconds_to_draw(view, cache):.1f} s | {seconds_to_draw(view, cache):.1f} s |"
            )
    return "\n".join(rows)


REPORTS = [report]
