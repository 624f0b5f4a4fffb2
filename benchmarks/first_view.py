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
    "Ascend words": "AscendExplorer()",
    "An Ascend object file": "explore(explorer.samples.path('ascend/synthetic.o'))",
    "An Ascend instruction log": "explore(explorer.samples.path('ascend/instr_log.dump'))",
    "A reference map": "RefMapExplorer()",
    "A GraalVM image": "explore(explorer.samples.path('refmap/shop.elf'))",
    "A foreign read": "ForeignReadExplorer()",
}


def seconds_to_run(code: str, cache: str) -> float:
    command = [sys.executable, "-c", f"import explorer; explorer.{code}"]
    start = time.perf_counter()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True, check=True)
    return time.perf_counter() - start


def report() -> str:
    rows = [
        "| First view | Empty compile cache | Until it is whole | Filled | Ratio |",
        "|---|--:|--:|--:|--:|",
    ]
    for name, view in VIEWS.items():
        drawing = f"{view}._repr_mimebundle_()"
        with tempfile.TemporaryDirectory() as cache:
            empty = seconds_to_run(drawing, cache)
        # The first drawing may be a draft, which leaves the cache half filled.
        with tempfile.TemporaryDirectory() as cache:
            whole, filled = seconds_to_run(f"{view}.frame", cache), seconds_to_run(drawing, cache)
        rows.append(f"| {name} | {empty:.1f} s | {whole:.1f} s | {filled:.1f} s | {empty / filled:.1f} |")
    return "\n".join(rows)


REPORTS = [report]
