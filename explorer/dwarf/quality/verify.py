"""Runs every check, and gathers the faults in one table."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pandas as pd

from explorer.core.columns import nullable
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.lines.line_scan import ADDRESS_UNKNOWN, END_SEQUENCE
from explorer.dwarf.quality.attribute_checks import AttributeChecks, last_files
from explorer.dwarf.quality.faults import Fault, describer, each
from explorer.dwarf.quality.range_checks import range_faults


def fault_frame(code: AddressMap) -> pd.DataFrame:
    """Return the table of `DebugInfo.verify`."""
    index = code.index
    faults = [
        *(Fault("unit", -1, ": ".join(filter(None, problem))) for problem in index.problems),
        *range_faults(index, code.live),
        *AttributeChecks(index, code.line_tables).faults(),
        *_line_faults(code),
    ]
    frame = pd.DataFrame(faults, columns=list(Fault._fields)).sort_values("entry", kind="stable")
    ids, others = (frame[name].to_numpy(np.int64) for name in ("entry", "other_entry"))
    describe = describer(index, ids[ids >= 0])
    columns = {
        "check": pd.array(frame["check"], "str"),
        "entry": nullable(ids, ids < 0),
        "name": pd.array([describe(entry) if entry >= 0 else None for entry in ids.tolist()], "str"),
        "message": pd.array(frame["message"], "str"),
        "other_entry": nullable(others, others < 0),
    }
    return pd.DataFrame(columns)


def _line_faults(code: AddressMap) -> Iterator[Fault]:
    """A fault of a line table is charged to the root of its unit."""
    files = code.line_tables
    roots, last = code.index.unit_roots[files.tables["unit"]], last_files(files.tables)
    first = files.tables["version"] < 5

    def check(numbers: np.ndarray) -> list[Fault]:
        rows, found = files.run(numbers), []
        is_stray = (rows.file > last[rows.table]) | (rows.file < first[rows.table])
        strays = np.flatnonzero(is_stray & (rows.flags & END_SEQUENCE == 0))
        keys = rows.table[strays].astype(np.int64) << 32 | rows.file[strays]
        for table, file, address in each(strays[np.unique(keys, return_index=True)[1]], *rows[1:3], rows[0]):
            message = f"the line table's row at {address:#x} names file {file}, but its last is {last[table]}"
            found.append(Fault("file index", int(roots[table]), message))
        is_judged = (rows.flags & ADDRESS_UNKNOWN == 0) & ~code.live.is_discarded(rows)
        follows = is_judged[1:] & is_judged[:-1] & (rows.flags[:-1] & END_SEQUENCE == 0)
        before, after = rows.address[:-1], rows.address[1:]
        for table, start, end in each(follows & (after < before), rows.table[1:], before, after):
            message = f"a sequence of the line table goes from {start:#x} back to {end:#x}"
            found.append(Fault("line table", int(roots[table]), message))
        return found

    yield from chain(*code.for_tables(check, np.arange(len(roots))))
    for table in np.flatnonzero(files.tables["fault"]).tolist():
        if problem := files.fault(table):
            yield Fault("line table", int(roots[table]), f"{problem.where}: {problem.message}")
