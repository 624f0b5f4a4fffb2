"""Every distinct layout, ranked by the bytes that it wastes."""

import numpy as np
import pandas as pd

from explorer.dwarf.types import members
from explorer.dwarf.types.catalogue import Catalogue, whole_bytes
from explorer.dwarf.types.resolve import keywords


def struct_frame(catalogue: Catalogue) -> pd.DataFrame:
    """Holes and padding are the type's own, not its members'. Bytes count only if they are wholly unused."""
    copies, shapes = catalogue.structs, catalogue.shapes
    ids, byte = copies.first, shapes.byte_bits
    sizes = shapes.of(ids, "bit_size")
    parts = members.read_members(shapes, ids)
    gaps = members.read_gaps(shapes, parts, sizes)
    gap_bytes = ((gaps["bit_offset"] + gaps["bit_size"]) // byte + -gaps["bit_offset"] // byte).clip(0)

    def total(rows: np.ndarray, chosen: np.ndarray, amounts: np.ndarray | int = 1) -> np.ndarray:
        sums = np.zeros(len(ids), np.int64)
        np.add.at(sums, rows["owner"], chosen * amounts)
        return sums

    is_hole, is_padding = gaps["kind"] == members.HOLE, gaps["kind"] == members.PADDING
    kinds = np.array(keywords(catalogue.index, ids), object)
    kinds[total(parts, parts["kind"] == members.VARIANT) > 0] = "enum"
    columns = {
        "name": copies.name,
        "kind": pd.Categorical(pd.array(kinds, "str")),
        "byte_size": whole_bytes(sizes, byte),
        "wasted_bytes": total(gaps, is_hole | is_padding, gap_bytes),
        "holes": total(gaps, is_hole),
        "hole_bytes": total(gaps, is_hole, gap_bytes),
        "padding_bytes": total(gaps, is_padding, gap_bytes),
        "wasted_bits": total(gaps, is_hole | is_padding, gaps["bit_size"]),
        "unknown_bytes": total(gaps, gaps["kind"] == members.UNKNOWN, gap_bytes),
        "members": total(parts, np.isin(parts["kind"], (members.MEMBER, members.VARIANT))),
        "copies": copies.counts,
        **catalogue.declared_at(ids),
    }
    frame = pd.DataFrame(columns, pd.Index(ids, name="id"))
    return frame.sort_values(["wasted_bytes", "wasted_bits", "name"], ascending=[False, False, True])
