"""pandas columns from plain arrays, exact and without copies."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

_MOST_REPEATED_TEXT, _MOST_REPEATED_ROWS = 1 << 28, 1 << 21


def nullable(values: np.ndarray, missing: np.ndarray) -> pd.arrays.IntegerArray:
    """Integers with gaps. A plain column would turn into floats and round its 64-bit values."""
    return pd.arrays.IntegerArray(values, missing)


def optional_integers(values: Iterable[int | None], dtype: str = "UInt64") -> pd.arrays.IntegerArray:
    listed = list(values)
    missing = np.array([value is None for value in listed], dtype=bool)
    return nullable(np.array([value or 0 for value in listed], dtype=dtype.lower()), missing)


def categorical(codes: np.ndarray, names: Sequence[str] | pd.Index) -> pd.Categorical:
    """`names[code]` for each code; -1 is missing."""
    return pd.Categorical.from_codes(codes, pd.Index(names, dtype="str"), validate=False)


def repeated_text(
    codes: np.ndarray, texts: pd.api.extensions.ExtensionArray
) -> pd.api.extensions.ExtensionArray:
    """Return `texts[code]` for each code; -1 is missing. If that would be huge, the column is categorical."""
    if len(codes) <= _MOST_REPEATED_ROWS:
        lengths = pc.fill_null(pc.binary_length(pa.array(texts)), 0).to_numpy()
        if np.bincount(codes + 1, minlength=len(texts) + 1)[1:] @ lengths <= _MOST_REPEATED_TEXT:
            return texts.take(codes, allow_fill=True)
    rows, distinct = pd.factorize(texts, sort=True)
    return categorical(np.append(rows, -1).astype(np.int32)[codes], pd.Index(distinct))
