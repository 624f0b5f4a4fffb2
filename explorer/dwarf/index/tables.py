"""The index as pandas tables."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.core.memory import check_room
from explorer.dwarf.index import arrays
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec import attributes
from explorer.dwarf.spec.tags import tag_name

_LEAST_BYTES_A_ROW = 32


def _sources(index: Index, numbers: np.ndarray) -> pd.Categorical:
    return categorical(numbers, [source.name for source in index.sources])


def _tags(index: Index, tags: np.ndarray) -> pd.Categorical:
    used = np.flatnonzero(np.bincount(index.tables.abbreviations["tag"], minlength=1))
    codes = np.zeros(1 << 16, np.min_scalar_type(-len(used) - 1))
    codes[used] = np.arange(len(used))
    return categorical(codes[tags], [tag_name(code) for code in used.tolist()])


def entry_frame(index: Index, ids: np.ndarray | None = None) -> pd.DataFrame:
    """The rows of some entries. The frame of all entries shares the index's arrays, so never edit that."""
    check_room(len(index if ids is None else ids) * _LEAST_BYTES_A_ROW)
    rows = slice(None) if ids is None else ids
    unit, parent = index.unit[rows], index.parent[rows]
    unit_sources = index.units["source"].astype(np.min_scalar_type(-len(index.sources) - 1))
    columns = {
        "source": _sources(index, unit_sources[unit]),
        "unit": unit,
        "offset": index.offsets(rows),
        "parent": nullable(parent, parent < 0),
        "depth": index.depth[rows],
        "tag": _tags(index, index.tag[rows]),
        "name": index.names(ids),
    }
    labels = pd.RangeIndex(len(index), name="id") if ids is None else pd.Index(ids, name="id")
    return pd.DataFrame(columns, labels, copy=False)


def unit_frame(index: Index) -> pd.DataFrame:
    units, roots = index.units, index.unit_roots
    # A split unit and its skeleton each hold a part of what is said of the two.
    partners = units["skeleton"].copy()
    split = np.flatnonzero(partners != np.arange(len(units)))
    partners[partners[split]] = split

    def either(own: Any) -> Any:
        return own.copy() if not len(split) else pd.Series(own).fillna(pd.Series(own.take(partners))).array

    def text(attribute: str) -> Any:
        return either(index.column(roots, attribute).strings())

    places = zip(units["source"].tolist(), units["section"].tolist(), strict=True)
    sections = [index.sources[source].binary.sections[section].name for source, section in places]
    is_unsigned = np.isin(units["unit_type"], (arrays.COMPILE, arrays.PARTIAL))
    columns = {
        "source": _sources(index, units["source"]),
        "section": pd.Categorical(pd.array(sections, "str")),
        "offset": (units["start"] - units["section_start"]).astype(np.uint64),
        "byte_size": units["end"] - units["start"],
        "kind": categorical(units["unit_type"] - 1, attributes.UNIT_TYPES),
        **{field: units[field].copy() for field in ("version", "offset_size", "address_size")},
        "entry": nullable(roots.copy(), roots < 0),
        "entry_count": units["entry_count"].copy(),
        "name": text("name"),
        "language": pd.Categorical(either(pd.array([name or None for name in index.languages], "str"))),
        "producer": text("producer"),
        "comp_dir": text("comp_dir"),
        "signature": nullable(units["signature"].astype(np.uint64), is_unsigned),
    }
    return pd.DataFrame(columns, pd.RangeIndex(len(units), name="unit"))
