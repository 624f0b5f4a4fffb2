"""What went wrong on each core of an error report, and at which address. No binary is needed."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.ascend import error_bits
from explorer.ascend.reports import CoreReport, read_cores
from explorer.ascend.tables import require_columns
from explorer.core.columns import optional_integers
from explorer.core.limits import CODE

# For each unit, the fields that hold bits of its PC: the report's word, the lowest bit there, the number of
# bits, and the lowest bit of the PC that they are.
_Rule = tuple[tuple[str, int, int, int], ...]
_RULES: dict[str, dict[str, _Rule]] = {
    "910B": {
        "mte": (("mte", 0, 8, 2), ("mte", 32, 8, 10)),
        "vector": (("vec", 0, 8, 2), ("vec", 32, 8, 10)),
        "scalar": (("ccu", 0, 8, 2), ("ccu", 23, 8, 10)),
        "cube": (("cube", 0, 8, 2), ("cube", 24, 8, 10)),
        "fixpipe": (("fixp_error0", 0, 8, 2), ("fixp_error1", 0, 8, 10)),
    },
    "950": {
        "scalar": (("su", 0, 16, 2),),
        "mte": (("mte", 0, 16, 2),),
        "cube": (("cube", 32, 16, 2),),
        "l1": (("l1", 32, 16, 2),),
        "fixpipe": (("l1", 32, 16, 2),),
        "vector": (("vec", 32, 32, 0),),
    },
}
# The answer to a scalar access comes back from the bus when the unit has moved on.
_RECORDS_NO_ADDRESS = {("910B", 79)}
_DEVICE_ADDRESSES = 1 << 48
_LOW_HALF = 1 << 32
_LOW_FIVE_DIGITS = 1 << 20

ON_CURRENT = (
    "The address is that of current, where the scalar unit had got to, so it is approximate: "
    "the failing instruction may lie before or after it."
)
_INTEGERS = (
    *("device", "die", "core", "error_code", "pc_start", "current", "report_line"),
    *("address", "current_address", "line", "candidates"),
)
_SIGNED = ("offset", "current_offset")
_OBJECTS = ("codes", "instructions", "inline_chain")
_COLUMNS = (
    *("process", "device", "die", "core", "core_type", "kernel_name", "unit", "codes", "errors", "access"),
    *(
        "offset",
        "basis",
        "current_offset",
        "error_code",
        "error",
        "pc_start",
        "current",
        "note",
        "report_line",
    ),
)


class Failure(NamedTuple):
    """One unit's errors on one core. The distances count from `start`, the address of the kernel's entry."""

    core: CoreReport
    unit: str | None
    bits: tuple[int, ...]
    start: int | None
    to_current: int | None
    to_failure: int | None
    """To the address that the unit, or the runtime, has recorded."""
    notes: tuple[str, ...]

    @property
    def basis(self) -> str:
        """Who has recorded the address at `to_failure`."""
        return "unit" if self.core.runtime_pc is None else "runtime"

    def as_reported(self) -> dict[str, Any]:
        """Return the cells that are the same with and without the kernel."""
        core = self.core
        errors, access = error_bits.describe(
            core.chip, self.bits, None if core.is_old_wording else core.infos.get("mte")
        )
        device, die = core.device or (None, None)
        return {
            **{"process": core.process, "device": device, "die": die, "core": core.core},
            **{"core_type": core.core_type, "kernel_name": next(iter(core.kernel_names), None)},
            **{
                "unit": self.unit,
                "codes": self.bits,
                "errors": errors or _without_bits(core),
                "access": access,
            },
            **{"error_code": next(iter(self.bits), None), "error": core.runtime_text},
            **{"pc_start": self.start, "current": core.current, "report_line": core.line},
        }


def read_report(text: str) -> pd.DataFrame:
    """Explain an AI Core error report without its binary. There is a row for each core and failing unit.

    `codes` holds the numbers of the unit's error bits, `errors` says what they mean, and `access` says
    whether a read or a write failed. `offset` counts from the kernel's entry to the failing instruction.
    `basis` is "unit" if the unit recorded that address, and "current" if it is only where the scalar unit
    had got to.
    """
    rows = []
    for failure in (failure for core in read_cores(text) for failure in failures_of(core)):
        row = failure.as_reported() | {"current_offset": failure.to_current}
        notes = list(failure.notes)
        if abs(failure.to_current or 0) > CODE.most:
            row["current_offset"] = None
            notes = ["current is too far from pc start to be in the same kernel, so there is no offset."]
        elif failure.to_failure is not None:
            row |= {"offset": failure.to_failure, "basis": failure.basis}
        elif failure.to_current is not None:
            row |= {"offset": failure.to_current, "basis": "current"}
            notes.append(ON_CURRENT)
        rows.append(row | {"note": " ".join(notes)})
    return failure_frame(rows, _COLUMNS)


def findings(cores: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each distinct failure in a table of `read_report` or `locate`, commonest first.

    The row is that of one of the failure's cores, under its label. `cores` counts them, `devices` lists
    their devices, and `places` counts their addresses, which differ only where no unit has recorded one.
    """
    same = ["kernel_name", "unit", "errors", "basis"]
    require_columns(cores, (*same, "offset", "process", "device", "die", "core"), "read_report or locate")
    place = cores["address" if "address" in cores else "offset"]
    keys = [cores[name] for name in (*same, "entry") if name in cores]
    keys.append(place.where(cores["basis"] != "current"))
    found = []
    for _, group in cores.groupby(keys, dropna=False, sort=False):
        places = place[group.index].value_counts(sort=False)
        usual = group if places.empty else group[place[group.index].isin([places.idxmax()])]
        count = len(group[["device", "die", "core", "core_type"]].drop_duplicates())
        found.append(
            (usual.index[0], count, tuple(sorted(set(group["device"].dropna().tolist()))), len(places))
        )
    counts = pd.DataFrame(found, columns=["label", "cores", "devices", "places"]).set_index("label")
    return (
        cores.loc[counts.index]
        .join(counts)
        .sort_values("cores", ascending=False, kind="stable")
        .rename_axis(None)
    )


def failures_of(core: CoreReport, *, is_older_chip: bool = False) -> Iterator[Failure]:
    """Yield a failure for each unit with an error bit, or one with no unit if there is none."""
    by_unit: dict[str | None, tuple[int, ...]] = {}
    for bit in core.bits or ():
        unit = error_bits.unit_of(core.chip, bit)
        by_unit[unit] = (*by_unit.get(unit, ()), bit)
    for unit, bits in (by_unit or {None: ()}).items():
        if core.current is None or not core.starts:
            lack = (
                "lacks its slot's line"
                if core.is_timeout and core.current is not None
                else "is cut off, or gives no addresses"
            )
            note = f"This core's report {lack}: an address needs both 'pc start:' and 'current:'."
            if bits and core.code_ends_line and not core.is_extended:
                note += f" The line ends with the code {core.printed_code}; check that it is whole."
            yield Failure(core, unit, bits, next(iter(core.starts), None), None, None, (note,))
        else:
            yield _with_addresses(core, core.current, unit, bits, core.is_old_wording or is_older_chip)


def failure_frame(rows: list[dict[str, Any]], columns: tuple[str, ...]) -> pd.DataFrame:
    """Return the rows as a table, each column in its exact type."""
    return pd.DataFrame({name: _column(name, [row.get(name) for row in rows]) for name in columns})


def _with_addresses(
    core: CoreReport, current: int, unit: str | None, bits: tuple[int, ...], has_low_bits_only: bool
) -> Failure:
    distances = {start: _distance(start, current) for start in core.starts}
    start, distance = min(distances.items(), key=lambda pair: pair[1] % _DEVICE_ADDRESSES)
    notes = ["pc start has extra high bits, which were ignored."] * (distance != current - start)
    notes += ["Two tasks were running; the pc start nearest below the address was used."] * (
        len(distances) > 1
    )
    has_rule = any((core.chip, bit) not in _RECORDS_NO_ADDRESS for bit in bits)
    rule = _RULES[core.chip].get(unit or "", ()) if has_rule else ()
    is_short = has_low_bits_only and len(rule) > 1
    lead = _lead(rule[:1] if is_short else rule, core.infos, current)
    if core.runtime_pc is not None:
        lead = core.runtime_pc - current if core.runtime_pc != current else None
    elif lead is not None and is_short:
        notes.append("This chip records the address only within 1 KiB; the one nearest to current was taken.")
    to_failure = None if lead is None or abs(lead) > CODE.most else distance + lead
    return Failure(core, unit, bits, start, distance, to_failure, tuple(notes))


def _lead(rule: _Rule, infos: dict[str, int], current: int) -> int | None:
    """Return how far beyond `current` the nearest address with the recorded low bits lies."""
    if not rule or any(word not in infos for word, *_ in rule) or not any(infos[word] for word, *_ in rule):
        return None
    low_bits = sum((infos[word] >> at) % (1 << count) << to for word, at, count, to in rule)
    window = 1 << max(count + to for _, _, count, to in rule)
    return (low_bits - current + window // 2) % window - window // 2


def _distance(start: int, current: int) -> int:
    """Older runtimes put extra high bits in `start`, which shows when the low halves alone are close."""
    low = (current - start + _LOW_HALF // 2) % _LOW_HALF - _LOW_HALF // 2
    return low if current >= _LOW_HALF and abs(low) < _LOW_FIVE_DIGITS else current - start


def _without_bits(core: CoreReport) -> str:
    if core.is_timeout:
        return "The task timed out while this core was stuck."
    if core.bits is None:
        return "The text has no error code for this core."
    if core.has_all_bits:
        return "No error bit is set, so the core timed out or ran a trap instruction."
    return "The code 0 covers only the first 64 bits; the line with 'extend info' has the others."


def _column(name: str, values: list[Any]) -> Any:
    if name in _OBJECTS:
        return np.fromiter(values, dtype=object, count=len(values))
    if name in _SIGNED:
        return optional_integers(values, "Int64")
    return optional_integers(values) if name in _INTEGERS else pd.array(values, dtype="str")
