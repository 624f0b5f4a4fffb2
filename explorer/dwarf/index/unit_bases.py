"""Completes the units' records from their root entries, and pairs split units with their skeletons."""

from collections.abc import Callable

import numpy as np

from explorer.dwarf.index import arrays
from explorer.dwarf.index.attribute_column import Column
from explorer.dwarf.spec import forms

# Reads an attribute of every unit's root.
RootColumn = Callable[[str], Column]


def settle_units(units: np.ndarray, is_partial: np.ndarray, read: RootColumn) -> None:
    """Each step needs the ones before: a root's own low_pc may be an index into the address table."""
    _set_unit_types(units, is_partial, read("GNU_dwo_id"))
    _set_table_bases(units, read)
    low_pc = read("low_pc")
    units["base_address"] = low_pc.value
    units["base_is_known"] = (low_pc.kind != forms.UNKNOWN) & (units["is_split"] == 0)
    _join_skeletons(units, read("GNU_ranges_base"))


def _set_unit_types(units: np.ndarray, is_partial: np.ndarray, dwo_id: Column) -> None:
    kinds, is_split = units["unit_type"], units["is_split"] != 0
    kinds[is_partial] = arrays.PARTIAL
    units["signature"][dwo_id.is_constant] = dwo_id.value[dwo_id.is_constant]
    kinds[dwo_id.is_constant] = arrays.SKELETON
    is_type = np.isin(kinds, (arrays.TYPE, arrays.SPLIT_TYPE))
    kinds[is_split] = np.where(is_type, arrays.SPLIT_TYPE, arrays.SPLIT_COMPILE)[is_split]


def _set_table_bases(units: np.ndarray, read: RootColumn) -> None:
    # A split unit names no bases: its tables follow the headers of their sections.
    length_size = np.where(units["offset_size"] == 8, 12, 4)
    is_split, is_new = units["is_split"] != 0, units["version"] >= 5
    for table, header_rest in (("str_offsets", 4), ("ranges", 8), ("locations", 8)):
        implied = units[f"{table}_start"] + np.where(is_new, length_size + header_rest, 0)
        units[f"{table}_base"][is_split] = implied[is_split]
    for table, attribute in (
        ("str_offsets", "str_offsets_base"),
        ("addr", "addr_base"),
        ("addr", "GNU_addr_base"),
        ("ranges", "rnglists_base"),
        ("locations", "loclists_base"),
    ):
        base = read(attribute)
        given = base.is_offset & (base.unsigned < 1 << 48)
        units[f"{table}_base"][given] = (units[f"{table}_start"] + base.value)[given]


def _join_skeletons(units: np.ndarray, ranges_base: Column) -> None:
    skeletons = np.flatnonzero(units["unit_type"] == arrays.SKELETON)
    by_id = dict(zip(units["signature"][skeletons].tolist(), skeletons.tolist(), strict=True))
    split = np.flatnonzero(units["unit_type"] == arrays.SPLIT_COMPILE)
    partners = np.array([by_id.get(dwo_id, -1) for dwo_id in units["signature"][split].tolist()], np.int64)
    split, partners = split[partners >= 0], partners[partners >= 0]
    for field in ("skeleton", "addr_base", "addr_end", "base_address", "base_is_known"):
        units[field][split] = units[field][partners]
    # Before version 5 the range lists, too, stayed with the skeleton.
    is_old = units["version"][split] < 5
    split, partners = split[is_old], partners[is_old]
    units["ranges_start"][split] = (units["ranges_start"] + ranges_base.value.clip(0, 1 << 48))[partners]
    units["ranges_end"][split] = units["ranges_end"][partners]
