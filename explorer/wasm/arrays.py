"""Columns of `events` as plain arrays, for numpy and compiled code."""

import numpy as np
import pandas as pd


def plain(events: pd.DataFrame, column: str) -> np.ndarray:
    """A writable array of the column: a category's codes, or its numbers with 0 where they are missing."""
    values = events[column].array
    if isinstance(values, pd.Categorical):
        return values.codes.copy()
    return values.to_numpy(values.dtype.numpy_dtype, na_value=0, copy=True)


def present(events: pd.DataFrame, column: str) -> np.ndarray:
    return ~np.asarray(events[column].array.isna())


def distinct_rows(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct rows of columns of up to 32 bits. Gives each row's number and a row of each."""
    numbers = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if len(column) and (column != column[0]).any():
            numbers = pd.factorize(numbers << 32 | column.astype(np.uint32))[0]
    examples = np.empty(numbers.max(initial=-1) + 1, np.int64)
    examples[numbers[::-1]] = np.arange(len(numbers))[::-1]
    return numbers, examples
