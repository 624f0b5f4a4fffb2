"""Which fields cover some bytes, for many bytes at once."""

import numpy as np
import pandas as pd

from explorer.core import limits
from explorer.core.ragged import rows_of_groups, spread
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.descent import Descent, children
from explorer.dwarf.types.elements import Elements
from explorer.dwarf.types.fields import Fields
from explorer.dwarf.types.places import Places, concatenate, in_tree_order

# So many pairs of a place and a field are tried sooner than they are sorted.
_FEW_PAIRS = 1000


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
    found: list[tuple[np.ndarray, Places, np.ndarray]] = []
    endings, descent, byte_bits = [], Descent(catalogue), catalogue.shapes.byte_bits
    while True:
        limits.NESTING.check(len(parents) - 1, "a variable's type")
        within = bits[asked] - level.rows["bit_offset"]
        fields, elements = descent.fields(level), descent.elements(level)
        owners, rows = _covering_fields(fields, within, byte_bits)
        arrays, numbers = _covering_elements(elements, within, byte_bits)
        is_last = np.ones(len(asked), bool)
        is_last[owners] = is_last[arrays] = False
        endings.append(is_last)
        # The first level counts even if it is empty, so that there is something to join.
        if len(last := is_last.nonzero()[0]) or not found:
            is_known = (level.rows["flags"][last] & sr.LACKS_BASE == 0) & fields.table.is_placed[
                fields.group[last]
            ]
            has_parts = (fields.counts[last] > 0) | (elements.count[last] > 0)
            found.append((asked[last], level.take(last), has_parts & is_known))
        if len(last) == len(asked):
            break
        above, level = children(fields, owners, rows, elements, arrays, numbers)
        asked = asked[above]
        parents.append(above)
    is_last, order = np.concatenate(endings), in_tree_order(parents)
    order = (np.cumsum(is_last) - 1)[order[is_last[order]]]
    rows, places, gaps = zip(*found, strict=True)
    return np.concatenate(rows)[order], concatenate(list(places)).take(order), np.concatenate(gaps)[order]


def _covering_elements(elements: Elements, bits: np.ndarray, byte_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair of a place and the number of an element that touches the place's byte."""
    if not len(arrays := elements.count.nonzero()[0]):
        return arrays, arrays
    # A byte may touch several packed elements.
    first, last = ((bits[arrays] + edge) // elements.stride[arrays] for edge in (0, byte_bits - 1))
    first, last = np.maximum(first, 0), np.minimum(last, elements.count[arrays] - 1)
    which, numbers = spread(first, np.maximum(last + 1 - first, 0), limits.FIELDS)
    return arrays[which], numbers


def _covering_fields(fields: Fields, bits: np.ndarray, byte_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a place and a row of the table of fields that touches the place's byte."""
    if fields.counts.sum() <= _FEW_PAIRS:
        places, rows = fields.every()
        starts, ends = _extents(fields.table.fields.rows.take(rows), byte_bits)
        touches = (starts <= bits[places]) & (bits[places] < ends)
        return places[touches], rows[touches]
    structs = pd.unique(fields.group)
    owners, listed = fields.table.rows_of(structs)
    starts, ends = _extents(fields.table.fields.rows.take(listed), byte_bits)
    # Ranks in place of offsets, so that one number can hold the struct as well.
    edges = np.unique(np.concatenate([starts, ends]))

    def keys(groups: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        return groups.astype(np.int64) * (len(edges) + 1) + np.searchsorted(edges, offsets, "right")

    which, points = pd.factorize(keys(fields.group, bits), sort=True)
    hits, rows = covering(points, keys(structs[owners], starts), keys(structs[owners], ends))
    counts = np.bincount(hits, minlength=len(points))
    places, pairs = rows_of_groups(counts, which, limits.FIELDS)
    return places, listed[rows[pairs]]


def _extents(fields: np.ndarray, byte_bits: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the bit at which each field's first byte starts, and that at which the field ends."""
    starts = fields["bit_offset"] // byte_bits * byte_bits
    is_placed = (starts >= 0) & (fields["bit_size"] > 0)
    return starts, np.where(is_placed, fields["bit_offset"] + fields["bit_size"], starts)
