"""From an error report to the function, the instructions and the source line."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.ascend.chips import CHIPS
from explorer.ascend.kernel import Kernel
from explorer.ascend.reports import CoreReport, read_report
from explorer.core.columns import optional_integers
from explorer.core.errors import ExplorerError

APPROXIMATE = "The reported address is approximate: the faulting instruction may lie before or after it."

_AROUND = 8
_NAMES_LISTED = 12
_HALVES = {"aivec": "_mix_aiv", "aicore": "_mix_aic"}
_ADDRESSES = 1 << 64
_LOW_FIVE_DIGITS = 1 << 20
_MTE_PC_BITS = 1 << 18
_INTEGERS = ("core", "error_code", "pc_start", "current", "address", "offset", "mte_address", "line")
_COLUMNS = (
    *("core", "core_type", "kernel", "entry", "address", "function", "offset", "name", "file", "line"),
    *("inline_chain", "error_code", "error", "pc_start", "current", "mte_address", "note", "instructions"),
)


class _Entry(NamedTuple):
    kernel: Kernel
    name: str
    address: int


def locate(kernels: Sequence[Kernel], report: str, entry: str | None = None) -> pd.DataFrame:
    """A row per core of an AI Core error report.

    The report's `fault kernel_name` picks the entry function among `kernels`, unless `entry` names it.
    `instructions` holds the rows around the address, and `inline_chain` the frames, innermost first.
    """
    cores = read_report(report)
    sound = (kernel for kernel in kernels if not kernel.is_damaged)
    entries = [_Entry(kernel, *each) for kernel in sound for each in kernel.entries.items()]
    wanted = {(entry or core.kernel_name, core.core_type) for core in cores}
    chosen = {key: _choose_entry(entries, *key) for key in wanted}
    if not any(chosen.values()):
        cause = f"the report is about {cores[0].kernel_name or 'an unnamed kernel'}"
        cause = f"there is no entry called {entry!r}" if entry else cause
        raise ExplorerError(f"{cause}; the entries here, which entry= can name, are {_listed(entries)}")
    rows = [_row(core, chosen[entry or core.kernel_name, core.core_type]) for core in cores]
    frame = pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in _COLUMNS})
    frame.insert(len(frame.columns) - 2, "approximate", True)
    return frame


def _choose_entry(entries: list[_Entry], name: str | None, core_type: str | None) -> _Entry | None:
    if name is not None:
        whole = _without_half(name)
        exact = [each for each in entries if _without_half(each.name) == whole]
        # A report may leave out the tiling key that ends an entry's name, or give the file's name.
        keyed = re.compile(rf"{re.escape(whole)}_\d+(?:_mix_ai[cv])?")
        entries = exact or [
            each for each in entries if keyed.fullmatch(each.name) or each.kernel.name == whole
        ]
        if core_type is None:
            entries = [each for each in entries if each.name == name] or entries
    if core_type is not None:
        half = _HALVES[core_type]
        entries = [e for e in entries if e.name.endswith(half) or e.name == _without_half(e.name)] or entries
    if len({(each.kernel.data, each.address) for each in entries}) > 1:
        raise ExplorerError(
            "the report does not say which entry ran, and the address counts from it; include the line with "
            f"'fault kernel_name=', or choose with entry= among {_listed(entries)}"
        )
    return entries[0] if entries else None


def _without_half(name: str) -> str:
    return re.sub(r"_mix_ai[cv]$", "", name)


def _listed(entries: list[_Entry]) -> str:
    more = f" and {len(entries) - _NAMES_LISTED} more" if len(entries) > _NAMES_LISTED else ""
    return ", ".join(each.name for each in entries[:_NAMES_LISTED]) + more or "none, since it has no symbols"


def _row(core: CoreReport, entry: _Entry | None) -> dict[str, Any]:
    start = min(core.starts, key=lambda each: _distance(each, core.current) % _ADDRESSES)
    row = {"core": core.core, "core_type": core.core_type, "error_code": core.error_code}
    row |= {"error": core.explanation, "pc_start": start, "current": core.current}
    if entry is None:
        return row | {"note": f"This core ran {core.kernel_name}, which is not in this file."}
    kernel, notes = entry.kernel, [APPROXIMATE]
    row |= {"kernel": kernel.name, "entry": entry.name}
    distance = _distance(start, core.current)
    if distance != core.current - start:
        notes.append("pc start has extra high bits, which were ignored.")
    if len(set(core.starts)) > 1:
        notes.append("Two tasks were running; the pc start nearest below the address was used.")
    address = entry.address + distance
    function = kernel.function_at(address)
    if function is None:
        cause = (
            f"current is {distance:#x} from pc start, which is in no function: is this the build that ran?"
        )
        return row | {"note": " ".join([cause, *notes])}
    if core.mte_info and "MTE" in (core.explanation or "") and kernel.chip in ("910B", "310P"):
        row["mte_address"] = _mte_address(core, address)
    return row | _surroundings(kernel, function, address) | {"note": " ".join(notes)}


def _distance(start: int, current: int) -> int:
    """Older runtimes put extra high bits in `start`, which shows when the low halves alone are close."""
    low = (current - start) % (1 << 32)
    return low if current >> 32 and low < _LOW_FIVE_DIGITS else current - start


def _mte_address(core: CoreReport, address: int) -> int | None:
    """The memory unit keeps bits 17:2 of its own instruction's PC, which trails or leads `current`."""
    assert core.mte_info is not None
    low_bits = (core.mte_info >> 32 & 0xFF) << 10 | (core.mte_info & 0xFF) << 2
    estimate = address + (low_bits - core.current + _MTE_PC_BITS // 2) % _MTE_PC_BITS - _MTE_PC_BITS // 2
    return estimate if estimate >= 0 else None


def _surroundings(kernel: Kernel, function: str, address: int) -> dict[str, Any]:
    first = int(kernel.functions["address"][kernel.functions["name"] == function].iloc[0])
    frames = kernel.source_frames(address)
    found = {"address": address, "function": function, "offset": address - first, "inline_chain": frames}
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
