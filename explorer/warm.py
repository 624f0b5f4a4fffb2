"""`python -m explorer.warm` fills the compile cache, so that no first use has to wait for the compiler."""

import numpy as np

from explorer import ascend, dwarf, refmap, samples, wasm
from explorer.dwarf.index.arrays import UNIT, Lookup
from explorer.dwarf.index.broken_links import suspects
from explorer.dwarf.lines import line_scan
from explorer.dwarf.macros.macro_scan import LIST
from explorer.dwarf.macros.table import read_records


def warm() -> None:
    """Run each compiled function on a sample, those that a first view needs first."""
    info = dwarf.load(samples.path("dwarf/inventory"))
    function = info.find("restock").index[0]
    info.entry(0)
    module = samples.path("wasm/wordcount.wasm")
    trace = wasm.load(samples.path("wasm/wordcount.liftoff.txt.gz"), module)
    for entry in info.children(function).index:
        info.entry(entry)
    info.layout("item")
    info.lookup(info.ranges(function)["low"])
    # No sample is large enough for the first of these, or has macros for the second.
    suspects(info.index)
    read_records(info.index, np.empty(0, LIST))
    info.unwind()
    info.coverage()
    trace.heat_map()
    len(trace.functions)
    trace.memory_at(len(trace.events) - 1, 0, 16)
    wasm.diff(trace, wasm.load(samples.path("wasm/wordcount.turbofan.txt.gz"), module))
    len(wasm.load(samples.path("wasm/accounts.txt.gz"), samples.path("wasm/accounts.wasm")).heap_faults)
    ascend.load_log(samples.path("ascend/instr_log.dump"))
    refmap.load(samples.path("refmap/shop.elf")).lookup(0)


def end_of_tree() -> None:
    """Compile what the first view of a DWARF file needs last, while that view compiles the index."""
    nothing, units = np.empty(0, np.int64), np.empty(0, UNIT)
    tables, paths = np.empty(0, line_scan.TABLE), np.empty(0, line_scan.PATH)
    line_scan.read_headers(np.empty(0, np.uint8), Lookup(nothing, nothing), units, tables, paths)


def end_of_trace() -> None:
    """Compile what the first view of a named trace needs last, while that view compiles the parser."""
    module = samples.path("wasm/wordcount.wasm")
    dwarf.load(module).globals()
    trace = wasm.load(samples.path("wasm/wordcount.liftoff.txt.gz"))
    trace.heat_map()
    trace.memory_at(len(trace.events) - 1, 0, 16)


if __name__ == "__main__":
    warm()
