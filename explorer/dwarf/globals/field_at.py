"""Which fields cover some bytes, for many bytes at once."""

import numpy as np
import pandas as pd

from explorer.core import limits
from explorer.core.ragged import rows_of_groups, spread
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.fields import (
    Elements,
    Fields,
    Places,
    concatenate,
    in_tree_order,
    merge_children,
)


def covering(points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of one of some sorted points and a range that holds it, by point and then by range."""
    firsts = np.searchsorted(points, starts)
    ranges, rows = spread(firsts, (np.searchsorted(points, ends) - firsts).clip(0), limits.FIELDS)
    order = np.argsort(rows, kind="stable")
    return rows[order], ranges[order]


def fields_at(catalogue: Catalogue, level: Places, bits: np.ndarray) -> tuple[np.ndarray, Places, np.ndarray]:
    """The innermost parts of each place that touch the byte at `bits` from its start, in tree order.

    Gives each part's row among the places, the parts, and whether the byte is a gap in the part.
    """
    asked, parents = np.arange(len(bits)), [np.zeros(len(bits), np.int64)]
    found, endings, byte_bits = [], [], catalogue.shapes.byte_bits
    while True:
        limits.NESTING.check(len(parents) - 1, "a variable's type")
        within = bits[asked] - level.rows["bit_offset"]
        fields, elements = Fields(catalogue, level), Elements(catalogue, level)
        owners, rows = _covering_fields(fields, within, byte_bits)
        # A byte may touch several packed elements.
        first, last = ((within + edge) // elements.stride.clip(1) for edge in (0, byte_bits - 1))
        first, last = first.clip(0), np.minimum(last, elements.count - 1)
        arrays, numbers = spread(first, (last + 1 - first).clip(0), limits.FIELDS)
        is_last = np.ones(len(asked), bool)
        is_last[owners] = is_last[arrays] = False
        last = np.flatnonzero(is_last)
        in_doubt = fields.owner[(fields.table.rows["bit_offset"] < 0) | (fields.table.rows["bit_size"] < 0)]
        is_known = (level.rows["flags"][last] & sr.LACKS_BASE == 0) & ~np.isin(fields.group[last], in_doubt)
        has_parts = np.isin(fields.group[last], fields.owner) | (elements.count[last] > 0)
        found.append((asked[last], level.take(last), has_parts & is_known))
        endings.append(is_last)
        if is_last.all():
            break
        above, level = merge_children(
            (owners, fields.at(owners, rows)), (arrays, elements.at(arrays, numbers))
        )
        asked = asked[above]
        parents.append(above)
    is_last, order = np.concatenate(endings), in_tree_order(parents)
    order = (np.cumsum(is_last) - 1)[order[is_last[order]]]
    rows, places, gaps = zip(*found, strict=True)
    return np.concatenate(rows)[order], concatenate(list(places)).take(order), np.concatenate(gaps)[order]


def _covering_fields(fields: Fields, bits: np.ndarray, byte_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a place and a row of the table of fields that touches the place's byte."""
    table = fields.table.rows
    starts = table["bit_offset"] // byte_bits * byte_bits
    ends = np.where((starts >= 0) & (table["bit_size"] > 0), table["bit_offset"] + table["bit_size"], starts)
    # Ranks in place of offsets, so that one number can hold the struct as well.
    edges = np.unique(np.concatenate([starts, ends]))

    def keys(groups: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return groups.astype(np.int64) * (len(edges) + 1) + np.searchsorted(edges, offsets, "right")

    which, points = pd.factorize(keys(fields.group, bits), sort=True)
    hits, rows = covering(points, keys(fields.owner, starts), keys(fields.owner, ends))
    counts = np.bincount(hits, minlength=len(points))
    places, pairs = rows_of_groups(counts, which, limits.FIELDS)
    return places, rows[pairs]
