"""From an error report to the function, the instructions and the source line."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from explorer.ascend.chips import CHIPS
from explorer.ascend.device_file import DeviceFile
from explorer.ascend.entries import Entry, can_reach, can_start, entries_of, likeliest, named
from explorer.ascend.failures import ON_CURRENT, Failure, failure_frame, failures_of
from explorer.ascend.reports import CoreReport, read_cores
from explorer.ascend.source import own_frame
from explorer.core import progress
from explorer.core.errors import DecodeError, ExplorerError

_ADVICE = "entry= can name one"
_AROUND = 8
_NAMES_LISTED = 12
_MOST_CANDIDATES = 64
_OLDER_CHIPS = ("910", "310P")
_COLUMNS = (
    *("process", "device", "die", "core", "core_type", "kernel_name", "unit", "codes", "errors", "access"),
    *("kernel", "entry", "address", "basis", "current_address", "function", "offset", "name", "file", "line"),
    *("inline_chain", "error_code", "error", "pc_start", "current", "report_line", "candidates", "note"),
    "instructions",
)


def locate(kernels: DeviceFile | Sequence[DeviceFile], report: str, entry: str | None = None) -> pd.DataFrame:
    """Place an AI Core error report in its kernel. There is a row for each core and failing unit.

    `address` is the failing instruction and `current_address` is where the scalar unit had got to. `basis`
    says whether `address` was recorded by the "unit", or is only "current". `file` and `line` are those of
    the innermost frame in your own source; `inline_chain` has all frames, innermost first. `instructions`
    holds the rows around the address. The other columns are those of `read_report`.

    The report's `fault kernel_name` picks the entry function among `kernels`, unless `entry` names it. Where
    several could have run, the core has a row for each, the likeliest first, and `candidates` counts them.
    """
    kernels = kernels if isinstance(kernels, Sequence) else [kernels]
    if not kernels or not all(isinstance(kernel, DeviceFile) for kernel in kernels):
        raise ExplorerError("locate needs the kernels that load returns")
    cores, entries = read_cores(report), entries_of(kernels)
    # The cores of a report mostly ran one entry and stopped in a few places.
    choose = cache(lambda names, core_type: named(entries, names, core_type))
    surroundings = cache(_surroundings)
    is_older_chip = all(kernel.chip in _OLDER_CHIPS for kernel in kernels)
    names = {core.kernel_names for core in cores} - {()}
    # In a report of several kernels, `entry` is not forced on the cores that ran the others.
    forced = {
        each for each in names if entry and set(choose(each, None)) & set(choose((entry,), None))
    } or names
    rows = []
    for core in progress.track(cores, "Reading the report", len(cores)):
        is_forced = entry is not None and (not core.kernel_names or core.kernel_names in forced)
        possible = choose((entry,) if is_forced else core.kernel_names, core.core_type)
        for failure in failures_of(core, is_older_chip=is_older_chip):
            lacks_name = bool(names) and not core.kernel_names and not entry
            for row, kernel in _candidates(failure, possible, lacks_name=lacks_name):
                row |= surroundings(kernel, row["address"]) if "address" in row else {}
                rows.append(failure.as_reported() | row)
    if not any(row["candidates"] for row in rows):
        raise _refusal(cores, entries, entry)
    frame = failure_frame(rows, _COLUMNS)
    frame.insert(len(frame.columns) - 2, "approximate", frame["basis"] == "current")
    return frame


def _candidates(
    failure: Failure, possible: list[Entry], *, lacks_name: bool
) -> list[tuple[dict[str, Any], DeviceFile | None]]:
    """Return the cells for each entry that the core may have run, or for why it has no place here."""
    start, distance, names = failure.start, failure.to_current, failure.core.kernel_names
    if start is None or distance is None:
        return [({"candidates": 0, "note": " ".join(failure.notes)}, None)]
    if lacks_name:
        # The report names the kernels of other cores, so this one may have run anything.
        possible = [entry for entry in possible if can_start(entry, start) and can_reach(entry, distance)]
    if not (candidates := likeliest(possible, start, distance)):
        ran = f"{names[0]}, which" if names else "a kernel that the report does not name, and that"
        return [({"candidates": 0, "note": f"This core ran {ran} is not in this file."}, None)]
    if len(candidates) > _MOST_CANDIDATES:
        raise ExplorerError(
            "the report does not say which entry ran, and the address counts from it; include the line "
            f"with 'fault kernel_name=', or choose among {_listed(candidates)}"
        ).advising(_ADVICE)
    doubt = _doubt(len(candidates), len(possible))
    doubt += ["The report does not name this core's kernel, but its addresses fit this one."] * lacks_name
    count = {"candidates": len(candidates)}
    return [(_placed(failure, distance, entry, doubt) | count, entry.kernel) for entry in candidates]


def _refusal(cores: list[CoreReport], entries: list[Entry], entry: str | None) -> ExplorerError:
    whole = [core for core in cores if core.starts and core.current is not None]
    if not whole:
        cause = "this core's report is cut off: it needs both 'pc start:' and 'current:'"
        return DecodeError(cause, line=cores[0].line)
    name = next((name for core in whole for name in core.kernel_names), "an unnamed kernel")
    cause = f"there is no entry called {entry!r}" if entry else f"the report is about {name}"
    return ExplorerError(f"{cause}; the entries here are {_listed(entries)}").advising(_ADVICE)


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


def _placed(failure: Failure, distance: int, entry: Entry, doubt: list[str]) -> dict[str, Any]:
    row: dict[str, Any] = {"kernel": entry.kernel.name, "entry": entry.name}
    notes, recorded = [*doubt, *failure.notes], failure.to_failure
    if entry.kernel.function_at(entry.address + distance) is not None:
        row["current_address"] = entry.address + distance
    if not can_reach(entry, distance):
        where = "another entry" if "current_address" in row else "no function"
        notes.insert(0, f"current is {distance:#x} from pc start, in {where}: is this the build that ran?")
    if recorded is not None and can_reach(entry, recorded):
        row |= {"address": entry.address + recorded, "basis": failure.basis}
    elif "current_address" in row:
        row |= {"address": row["current_address"], "basis": "current"}
        if recorded is not None:
            notes.append(f"The recorded address is {recorded:#x} from pc start, outside this entry's code.")
        notes.append(ON_CURRENT)
    return row | {"note": " ".join(notes)}


def _surroundings(kernel: DeviceFile, address: int) -> dict[str, Any]:
    function = kernel.function_at(address)
    first = int(kernel.functions["address"][kernel.functions["name"] == function].iloc[0])
    frames = kernel.source_frames(address)
    found = {"function": function, "offset": address - first, "inline_chain": frames}
    if frames:
        own = own_frame(frames)
        found |= {"file": own.file, "line": own.line}
    if kernel.chip in CHIPS:
        rows = kernel.instructions
        at = int(rows["address"].to_numpy().searchsorted(np.uint64(address), side="right")) - 1
        around = rows.iloc[max(at - _AROUND, 0) : at + _AROUND + 1]
        around = around[around["function"] == function]
        found |= {"name": rows["name"].iloc[at], "instructions": around.assign(reported=around.index == at)}
    return found
