"""How long a newcomer waits: from starting Python to a widget's first drawing."""

import os
import resource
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


def seconds_to_draw(view: str, cache: str) -> tuple[float, float]:
    """Return the time on the clock, and the CPU time of all processes together."""
    command = [sys.executable, "-c", f"import explorer; explorer.{view}._repr_mimebundle_()"]
    start, used = time.perf_counter(), _cpu_seconds()
    subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True, check=True)
    return time.perf_counter() - start, _cpu_seconds() - used


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report() -> str:
    rows = ["| First view | Empty compile cache | Its CPU time | Filled | Ratio |", "|---|--:|--:|--:|--:|"]
    for name, view in VIEWS.items():
        with tempfile.TemporaryDirectory() as cache:
            (empty, cpu), (filled, _) = seconds_to_draw(view, cache), seconds_to_draw(view, cache)
        rows.append(f"| {name} | {empty:.1f} s | {cpu:.1f} s | {filled:.1f} s | {empty / filled:.1f} |")
    return "\n".join(rows)


REPORTS = [report]
