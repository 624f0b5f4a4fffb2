"""Checks on the tables that users hand back to us."""

import io
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa

from explorer.core.errors import ExplorerError


def read_parquet(data: bytes) -> pd.DataFrame:
    """Return the table in a Parquet file."""
    try:
        return pd.read_parquet(io.BytesIO(data))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise ExplorerError(f"the Parquet file cannot be read: {error}") from None


def require_columns(table: object, columns: Iterable[str], origin: str) -> None:
    present = table.columns if isinstance(table, pd.DataFrame) else ()
    if missing := [name for name in columns if name not in present]:
        raise ExplorerError(f"a table must come from {origin}; this one lacks {', '.join(missing[:3])}")
