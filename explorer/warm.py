"""`python -m explorer.warm` fills the compile cache, so that no first use has to wait for the compiler."""

import numpy as np
from numpy.typing import DTypeLike

from explorer import ascend, dwarf, refmap, samples, wasm
from explorer.dwarf.index.arrays import UNIT, Lookup
from explorer.dwarf.index.broken_links import suspects
from explorer.dwarf.lines import line_scan
from explorer.dwarf.macros.macro_scan import LIST
from explorer.dwarf.macros.table import read_records
from explorer.wasm.memory.replay import Accesses, Image, replay
from explorer.wasm.memory.tally import tally
from explorer.wasm.stack_scan import match_calls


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


def end_of_binary() -> None:
    """Compile what the first view of a file with DWARF needs last, while that view compiles the index."""
    data, keys, units, tables, paths = _empty(np.uint8, np.int64, UNIT, line_scan.TABLE, line_scan.PATH)
    line_scan.read_headers(data, Lookup(keys, keys), units, tables, paths)


def end_of_trace() -> None:
    """Compile what the first view of a trace needs last, while that view compiles the parser."""
    rows, addresses, flags = _empty(np.int64, np.uint64, bool)
    data, codes, numbers = _empty(np.uint8, np.int8, np.uint32)
    match_calls(codes, numbers, numbers, rows, rows, rows, rows)
    accesses = Accesses(rows, addresses, data, flags, flags, addresses, addresses)
    replay(accesses, rows, Image(data, codes, rows, flags, rows), rows)
    tally(addresses, rows, np.uint64(0), np.uint64(0), rows, np.empty((0, 0), np.int64))


def end_of_named_trace() -> None:
    """Compile what names the variables of a trace, while its view compiles the parser and the line tables."""
    dwarf.load(samples.path("wasm/wordcount.wasm")).catalogue.shapes.of([0])


def _empty(*dtypes: DTypeLike) -> list[np.ndarray]:
    return [np.empty(0, dtype) for dtype in dtypes]


if __name__ == "__main__":
    warm()
