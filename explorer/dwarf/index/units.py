"""Makes the record of each unit: its header, and the parts of the pool that its offsets count in."""

import numpy as np

from explorer.binary import Problem, Section
from explorer.core.errors import DecodeError
from explorer.core.reader import ByteOrder
from explorer.dwarf.index import arrays
from explorer.dwarf.index.arrays import Positions
from explorer.dwarf.index.dwp import read_package_index
from explorer.dwarf.index.pool import SPLIT, Pool, Source, bytes_of
from explorer.dwarf.index.unit_headers import Header, HeaderReader

_HEADER = np.dtype([(field, np.int64) for field in Header._fields])


def unit_place(section: Section, offset: int) -> str:
    return f"{section.name}, unit at {offset:#x}"


def read_units(sources: list[Source], pool: Pool, problems: list[Problem]) -> np.ndarray:
    parts = [np.zeros(0, arrays.UNIT)]
    for number, source in enumerate(sources):
        parts.append(_read_source(source, pool, problems))
        parts[-1]["source"] = number
    units = np.concatenate(parts)
    units["skeleton"] = np.arange(len(units))
    for table in ("str_offsets", "addr", "ranges", "locations"):
        units[f"{table}_base"] = -1
    # The abbreviations' offset follows the version, and since version 5 two more bytes.
    length_size = np.where(units["offset_size"] == 8, 12, 4)
    fields = units["start"] + length_size + np.where(units["version"] >= 5, 4, 2)
    pool.redirect(fields, units["abbrev_start"], units["abbrev_end"])
    return units


def unit_records(headers: list[Header], section_starts: Positions | int, order: ByteOrder) -> np.ndarray:
    """Return records that hold just these headers, given where their sections lie in the pool."""
    units = np.zeros(len(headers), arrays.UNIT)
    units[list(Header._fields)] = np.array(headers, _HEADER)
    units["section_start"], units["big_endian"] = section_starts, order == "big"
    for field in ("start", "end", "root_position"):
        units[field] += section_starts
    return units


def _read_source(source: Source, pool: Pool, problems: list[Problem]) -> np.ndarray:
    headers: list[Header] = []
    places = []
    for kind in ("info", "types"):
        for section in source.sections(kind):
            headers += (found := _read_section(source, section, kind == "types", problems))
            places += [(section.index, pool.span(section)[0], kind == "types")] * len(found)
    if not headers:
        return np.zeros(0, arrays.UNIT)
    sections, section_starts, in_types = np.array(places).T
    units = unit_records(headers, section_starts, source.binary.order)
    units["section"] = sections
    units["is_split"] = source.spelling == SPLIT
    _set_windows(units, source, pool)
    if source.spelling == SPLIT and source.binary.section(".debug_cu_index"):
        return _narrow_to_package_parts(units, in_types != 0, source, problems)
    return units


def _read_section(source: Source, section: Section, in_types: bool, problems: list[Problem]) -> list[Header]:
    def report(offset: int, message: str) -> None:
        problems.append(source.problem(unit_place(section, offset), message))

    headers = []
    for header in HeaderReader(bytes_of(section).data, source.binary.order, in_types).headers(report):
        # The first unit's abbreviations come first whatever the relocation says; a later one's could be any.
        if header.start and section.is_unknown(header.start, header.root_position):
            report(header.start, "the unit's header needs a relocation that is not known; it is left out")
        else:
            headers.append(header)
    return headers


def _set_windows(units: np.ndarray, source: Source, pool: Pool) -> None:
    for kind in ("info", "abbrev", "line", "str", "line_str", "str_offsets", "addr"):
        units[f"{kind}_start"], units[f"{kind}_end"] = pool.window(source, kind)
    for kind in ("info", "str"):
        units[f"shared_{kind}_start"], units[f"shared_{kind}_end"] = pool.window(source.shared, kind)
    is_new = units["version"][:, None] >= 5
    for kind, old, new in (("ranges", "ranges", "rnglists"), ("locations", "loc", "loclists")):
        windows = np.where(is_new, pool.window(source, new), pool.window(source, old))
        units[f"{kind}_start"], units[f"{kind}_end"] = windows.T


def _narrow_to_package_parts(
    units: np.ndarray, in_types: np.ndarray, source: Source, problems: list[Problem]
) -> np.ndarray:
    """Cut each unit's windows down to its own parts. A unit that no index lists cannot be read."""
    listed = np.zeros(len(units), bool)
    for name in (".debug_cu_index", ".debug_tu_index"):
        if not len(data := source.binary.data(name)):
            continue
        try:
            parts = read_package_index(data, source.binary.order)
        except DecodeError as error:
            problems.append(source.problem(name, str(error)))
            continue
        home = "types" if "types" in parts else "info"
        offsets = parts.pop(home, (np.empty(0, np.int64),))[0]
        parts.pop("info", None)
        numbers = np.flatnonzero((in_types == (home == "types")) & ~listed)
        own_offsets = (units["start"] - units["section_start"])[numbers]
        _, matched, rows = np.intersect1d(own_offsets, offsets, return_indices=True)
        numbers = numbers[matched]
        listed[numbers] = True
        for kind, (starts, sizes) in parts.items():
            first, last = units[f"{kind}_start"], units[f"{kind}_end"]
            first[numbers] = np.minimum(first[numbers] + starts[rows], last[numbers])
            last[numbers] = np.minimum(first[numbers] + sizes[rows], last[numbers])
    if missing := np.count_nonzero(~listed):
        problems.append(
            source.problem(".debug_cu_index", f"{missing:,} units are not listed and are left out")
        )
    return units[listed]
