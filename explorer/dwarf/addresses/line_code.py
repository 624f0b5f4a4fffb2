"""The reverse of a lookup: from a source line to its addresses."""

import posixpath
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from explorer.core.errors import ExplorerError
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.lookup import lookup_frame, section_columns
from explorer.dwarf.attributes.lists import address_ranges
from explorer.dwarf.lines.line_scan import ADDRESS_UNKNOWN, END_SEQUENCE

FILE_AND_LINE = re.compile(r"(.*?[^:]):(\d{1,9})(?::\d{1,9})?:?")


def is_same_file(typed: str, path: str) -> bool:
    """Tell whether two paths can be one file's, which is so if one ends with all the parts of the other."""
    first, second = (
        "/" + re.sub(r"^(?:\.*/)+", "", posixpath.normpath(text.replace("\\", "/"))) for text in (typed, path)
    )
    return first.endswith(second) or second.endswith(first)


def base_name(path: str) -> str:
    """Return the last part of a path from Unix or Windows."""
    return path[max(path.rfind("/"), path.rfind("\\")) + 1 :]


def line_spans(
    code: AddressMap, places: Sequence[tuple[str, int]], tables: np.ndarray | None = None
) -> pd.DataFrame:
    """Return the spans that may hold some (file, line) places: `place`, `low`, `high` and `is_call`.

    They are the rows of the line tables, or of some `tables`, and the calls that were inlined on those lines.
    A row that shares its address with later ones reaches as far as they do.
    """
    wanted = _listed_files(code, places)
    wanted = wanted if tables is None else wanted[wanted["table"].isin(tables)]

    def rows_of(numbers: np.ndarray) -> pd.DataFrame:
        rows = code.line_tables.run(numbers)
        is_code = (rows.flags & (END_SEQUENCE | ADDRESS_UNKNOWN) == 0) & ~code.live.is_discarded(rows)
        hits = np.flatnonzero(is_code & np.isin(rows.line, wanted["line"].unique()))
        moves = np.flatnonzero((rows.address != np.roll(rows.address, 1)) | (rows.flags & END_SEQUENCE != 0))
        highs = rows.address[moves[np.searchsorted(moves, hits, "right")]]
        found = {name: getattr(rows, name)[hits].astype(np.int64) for name in ("table", "file", "line")}
        return pd.DataFrame(found | {"low": rows.address[hits], "high": highs, "is_call": False})

    numbers = np.unique(wanted["table"])
    spans = pd.concat([*code.for_tables(rows_of, numbers), _calls(code, numbers, wanted["line"].unique())])
    spans = spans[spans["low"] < spans["high"]].merge(wanted)[["place", "low", "high", "is_call"]]
    return spans.drop_duplicates().sort_values(["place", "low"], ignore_index=True)


def line_code_frame(code: AddressMap, place: str) -> pd.DataFrame:
    """Return the table of `DebugInfo.line_addresses`."""
    if not isinstance(place, str) or not (typed := FILE_AND_LINE.fullmatch(place.strip())):
        raise ExplorerError(f"a source line is written as file.c:120, not {place!r:.80}")
    file, line = typed[1], int(typed[2])
    if _listed_files(code, [(file, line)]).empty:
        raise ExplorerError(f"no line table of this file lists {file[:200]!r}")
    spans = line_spans(code, [(file, line)])
    # Looking each span up leaves out those that later rows hide, and finds their functions.
    found = lookup_frame(code, spans["low"].to_numpy())
    chains = found.groupby((found["depth"] == 0).cumsum())
    found["within"], found["within_entry"] = (
        chains[name].transform("last") for name in ("qualified_name", "entry")
    )
    found["low"], found["high"] = found["address"], spans["high"].to_numpy()[found["asked"]]
    paths = [path for path in found["file"].dropna().unique() if is_same_file(file, path)]
    is_call = spans["is_call"].to_numpy()[found["asked"]]
    found = found[
        (found["line"].fillna(-1) == line) & found["file"].isin(paths) & ((found["depth"] > 0) == is_call)
    ]
    columns = ["low", "high", "function", "file", "line", "qualified_name", "within", "entry", "within_entry"]
    runs = _joined(found[columns])
    return runs.assign(**section_columns(code.names.binaries, runs["low"].to_numpy()))


def _joined(spans: pd.DataFrame) -> pd.DataFrame:
    """Join the spans of one copy that touch."""
    spans = spans.sort_values(["entry", "low"], ignore_index=True)
    copies = spans["entry"].fillna(-1).to_numpy()
    reach = spans.groupby(copies)["high"].cummax().to_numpy()
    starts_run = (np.diff(copies, prepend=-2) != 0) | (spans["low"].to_numpy() > np.roll(reach, 1))
    spans["high"] = spans.groupby(np.cumsum(starts_run))["high"].transform("max")
    return spans[starts_run].sort_values("low", kind="stable", ignore_index=True)


def _listed_files(code: AddressMap, places: Sequence[tuple[str, int]]) -> pd.DataFrame:
    """Return a row for each table that lists the file of a place: `place`, `line`, `table` and `file`."""
    tables, numbers, codes, paths = code.line_tables.every_file
    by_name: dict[str, list[int]] = {}
    for number, path in enumerate(paths):
        by_name.setdefault(base_name(path), []).append(number)
    matches = [
        (place, line, number)
        for place, (file, line) in enumerate(places)
        for number in by_name.get(base_name(file), ())
        if is_same_file(file, paths[number])
    ]
    wanted = pd.DataFrame(matches, columns=["place", "line", "path"], dtype=np.int64)
    rows = np.isin(codes, wanted["path"])
    return wanted.merge(pd.DataFrame({"table": tables[rows], "file": numbers[rows], "path": codes[rows]}))


def _calls(code: AddressMap, tables: np.ndarray, lines: np.ndarray) -> pd.DataFrame:
    index, of_unit = code.index, code.line_tables.of_unit
    calls = code.inlined[np.isin(of_unit, tables)[index.unit[code.inlined]]]
    calls = calls[np.isin(index.column(calls, "call_line").constant(-1), lines)]
    rows, lows, highs = address_ranges(index, calls)
    calls = calls[rows]
    place = {name: index.column(calls, f"call_{name}").constant(-1) for name in ("file", "line")}
    return pd.DataFrame(
        {"table": of_unit[index.unit[calls]], **place, "low": lows, "high": highs, "is_call": True}
    )
