"""Columns that are made from others when they are wanted, since most uses of a large trace need neither."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.core.columns import categorical
from explorer.wasm.arrays import has_float


def values(rows: pd.DataFrame) -> pd.Series:
    """Return `int_value` and `float_value` as one exact column, for any rows of `events` or `calls`.

    It is Int64 if the rows have no floats, and holds Python's ints and floats otherwise. An f32 becomes the
    shortest decimal that has its bits, such as 0.1. A vector is missing, and so is a NaN; see `nans`.
    """
    integers, floats = rows["int_value"], rows["float_value"].to_numpy()
    places = np.flatnonzero(~np.isnan(floats) & integers.isna().to_numpy())
    if not len(places):
        return integers.rename("value")
    floats = floats[places]
    if "type" in rows:
        is_short = ((rows["type"] == "f32") & rows["bits"].notna()).to_numpy()[places]
        floats[is_short] = pa.array(floats[is_short], pa.float32()).cast(pa.string()).cast(pa.float64())
    numbers = integers.to_numpy(object, na_value=None)
    numbers[places] = floats
    return pd.Series(numbers, rows.index, object, "value")


def nans(rows: pd.DataFrame) -> pd.Series:
    """Return "nan" or "-nan" for the rows of `events` or `calls` whose value is a NaN, which pandas hides."""
    floats = rows["float_value"].to_numpy()
    codes = np.where(np.isnan(floats) & has_float(rows), np.signbit(floats), -1).astype(np.int8)
    return pd.Series(categorical(codes, ("nan", "-nan")), rows.index, name="nan")


def sources(rows: pd.DataFrame) -> pd.Series:
    """Return the file's name and the line, such as `bank.c:19`, for any rows of `events` with a module."""
    files = rows["source_file"].array
    names = ["?", *(PurePosixPath(file).name for file in files.categories)]
    keys = rows["source_line"].to_numpy(np.int64, copy=True, na_value=0)
    keys *= len(names)
    keys += files.codes
    numbers, places = pd.factorize(keys, size_hint=1 << 10)
    spelt = [divmod(place + 1, len(names)) for place in places.tolist()]
    texts = pd.array([f"{names[file]}:{line}" if line else None for line, file in spelt], dtype="str")
    # Sorting by name and then by number puts line 9 before line 10.
    order = sorted(range(len(spelt)), key=lambda place: (names[spelt[place][1]], spelt[place][0]))
    distinct = pd.Index(texts[order]).dropna().unique()
    column = categorical(distinct.get_indexer(texts).astype(np.int32)[numbers], distinct)
    return pd.Series(column.as_ordered(), rows.index, name="source")
