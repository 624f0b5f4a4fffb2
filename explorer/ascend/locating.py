"""From an error report to the function, the instructions and the source line."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from explorer.ascend.chips import CHIPS
from explorer.ascend.device_file import DeviceFile
from explorer.ascend.entries import Entry, can_reach, entries_of, likeliest, named, start_and_distance
from explorer.ascend.reports import CoreReport, read_report
from explorer.core import progress
from explorer.core.columns import optional_integers
from explorer.core.errors import ExplorerError

APPROXIMATE = "The reported address is approximate: the faulting instruction may lie before or after it."

_ADVICE = "entry= can name one"
_AROUND = 8
_NAMES_LISTED = 12
_MOST_CANDIDATES = 64
_MTE_PC_BITS = 1 << 18
_INTEGERS = (
    "core",
    "error_code",
    "pc_start",
    "current",
    "address",
    "offset",
    "mte_address",
    "line",
    "candidates",
)
_COLUMNS = (
    *("core", "core_type", "kernel", "entry", "address", "function", "offset", "name", "file", "line"),
    *(
        "inline_chain",
        "error_code",
        "error",
        "pc_start",
        "current",
        "mte_address",
        "candidates",
        "note",
        "instructions",
    ),
)


def locate(kernels: DeviceFile | Sequence[DeviceFile], report: str, entry: str | None = None) -> pd.DataFrame:
    """A row per core of an AI Core error report.

    The report's `fault kernel_name` picks the entry function among `kernels`, unless `entry` names it. Where
    several could have run, the core has a row for each, the likeliest first, and `candidates` counts them.
    `instructions` holds the rows around the address, and `inline_chain` the frames, innermost first.
    """
    kernels = kernels if isinstance(kernels, Sequence) else [kernels]
    if not kernels or not all(isinstance(kernel, DeviceFile) for kernel in kernels):
        raise ExplorerError("locate needs the kernels that load returns")
    cores, entries = read_report(report), entries_of(kernels)
    # The cores of a report mostly ran one entry and stopped in a few places.
    choose = cache(lambda names, core_type: named(entries, names, core_type))
    surroundings = cache(_surroundings)
    rows = []
    for core in progress.track(cores, "Reading the report", len(cores)):
        possible = choose((entry,) if entry else core.kernel_names, core.core_type)
        candidates = likeliest(possible, core)
        if len(candidates) > _MOST_CANDIDATES:
            raise ExplorerError(
                "the report does not say which entry ran, and the address counts from it; include the line "
                f"with 'fault kernel_name=', or choose among {_listed(candidates)}"
            ).advising(_ADVICE)
        for candidate in candidates:
            row = _placed(core, candidate, _doubt(len(candidates), len(possible)))
            row |= surroundings(candidate.kernel, row["address"]) if "address" in row else {}
            rows.append(_as_reported(core) | row | {"candidates": len(candidates)})
        if not candidates:
            note = f"This core ran {' '.join(core.kernel_names[:1])}, which is not in this file."
            rows.append(_as_reported(core) | {"candidates": 0, "note": note})
    if not any(row["candidates"] for row in rows):
        cause = f"the report is about {next(iter(cores[0].kernel_names), 'an unnamed kernel')}"
        cause = f"there is no entry called {entry!r}" if entry else cause
        raise ExplorerError(f"{cause}; the entries here are {_listed(entries)}").advising(_ADVICE)
    frame = pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in _COLUMNS})
    frame.insert(len(frame.columns) - 2, "approximate", True)
    return frame


def _listed(entries: list[Entry]) -> str:
    more = f" and {len(entries) - _NAMES_LISTED} more" if len(entries) > _NAMES_LISTED else ""
    return ", ".join(each.name for each in entries[:_NAMES_LISTED]) + more or "none, since it has no symbols"


def _doubt(candidates: int, possible: int) -> list[str]:
    if candidates > 1:
        return [
            f"The report does not say which entry ran, and this is one of {candidates} candidates: "
            "include the line with 'fault kernel_name=', or choose the entry."
        ]
    return [f"The entry is inferred: it alone of {possible} fits the addresses."] if possible > 1 else []


def _as_reported(core: CoreReport) -> dict[str, Any]:
    row = {"core": core.core, "core_type": core.core_type, "error_code": core.error_code}
    return row | {"error": core.explanation, "pc_start": start_and_distance(core)[0], "current": core.current}


def _placed(core: CoreReport, entry: Entry, doubt: list[str]) -> dict[str, Any]:
    start, distance = start_and_distance(core)
    kernel, address, notes = entry.kernel, entry.address + distance, [*doubt, APPROXIMATE]
    row: dict[str, Any] = {"kernel": kernel.name, "entry": entry.name}
    if distance != core.current - start:
        notes.append("pc start has extra high bits, which were ignored.")
    if len(set(core.starts)) > 1:
        notes.append("Two tasks were running; the pc start nearest below the address was used.")
    is_placed = kernel.function_at(address) is not None
    if not can_reach(entry, distance):
        where = "another entry" if is_placed else "no function"
        notes.insert(0, f"current is {distance:#x} from pc start, in {where}: is this the build that ran?")
    if is_placed:
        row["address"] = address
        if core.mte_info and "MTE" in (core.explanation or "") and kernel.chip in ("910B", "310P"):
            row["mte_address"] = _mte_address(core, address)
    return row | {"note": " ".join(notes)}


def _mte_address(core: CoreReport, address: int) -> int | None:
    """The memory unit keeps bits 17:2 of its own instruction's PC, which trails or leads `current`."""
    assert core.mte_info is not None
    low_bits = (core.mte_info >> 32 & 0xFF) << 10 | (core.mte_info & 0xFF) << 2
    estimate = address + (low_bits - core.current + _MTE_PC_BITS // 2) % _MTE_PC_BITS - _MTE_PC_BITS // 2
    return estimate if estimate >= 0 else None


def _surroundings(kernel: DeviceFile, address: int) -> dict[str, Any]:
    function = kernel.function_at(address)
    first = int(kernel.functions["address"][kernel.functions["name"] == function].iloc[0])
    frames = kernel.source_frames(address)
    found = {"function": function, "offset": address - first, "inline_chain": frames}
    if frames:
        found |= {"file": frames[0].file, "line": frames[0].line}
    if kernel.chip in CHIPS:
        rows = kernel.instructions
        at = int(rows["address"].to_numpy().searchsorted(np.uint64(address), side="right")) - 1
        around = rows.iloc[max(at - _AROUND, 0) : at + _AROUND + 1]
        around = around[around["function"] == function]
        found |= {"name": rows["name"].iloc[at], "instructions": around.assign(reported=around.index == at)}
    return found


def _column(name: str, values: list[Any]) -> Any:
    if name in ("instructions", "inline_chain"):
        cells = np.empty(len(values), dtype=object)
        for index, value in enumerate(values):
            cells[index] = value
        return cells
    return optional_integers(values) if name in _INTEGERS else pd.array(values, dtype="str")
