"""Columns of `events` as plain arrays, for numpy and compiled code."""

import numpy as np
import pandas as pd

from explorer.core.ragged import first_rows
from explorer.wasm.vocabulary import PRINTED_NAN


def plain(events: pd.DataFrame, column: str) -> np.ndarray:
    """A category's codes, or the numbers with 0 for the missing. It may be a view: do not change it."""
    values = events[column].array
    if isinstance(values, pd.Categorical):
        return values.codes.copy()
    if values.isna().all():
        return np.zeros(len(values), values.dtype.numpy_dtype)
    # To numba, a read-only array is of another type, which would mean compiling twice.
    return np.require(values.to_numpy(values.dtype.numpy_dtype, na_value=0), requirements="W")


def present(events: pd.DataFrame, column: str) -> np.ndarray:
    return ~np.asarray(events[column].array.isna())


def has_float(rows: pd.DataFrame) -> np.ndarray:
    """Return where `float_value` holds a value, which may be a NaN that the program made."""
    floats = rows["float_value"].to_numpy()
    found = ~np.isnan(floats) | (floats.view(np.uint64) & PRINTED_NAN == PRINTED_NAN)
    if "type" in rows:
        found |= (rows["type"].isin(["f32", "f64"]) & rows["bits"].notna()).to_numpy()
    return found


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows of columns of up to 32 bits. Gives each row's number and a row of each."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if len(column) and (column != column[0]).any():
            numbers = pd.factorize(numbers << 32 | column.astype(np.uint32))[0]
    return numbers, first_rows(numbers, numbers.max(initial=-1) + 1)
