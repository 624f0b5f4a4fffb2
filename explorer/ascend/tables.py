"""Checks on the tables that users hand back to us."""

from collections.abc import Iterable

import pandas as pd

from explorer.core.errors import ExplorerError


def require_columns(table: object, columns: Iterable[str], origin: str) -> None:
    present = table.columns if isinstance(table, pd.DataFrame) else ()
    if missing := [name for name in columns if name not in present]:
        raise ExplorerError(f"a table must come from {origin}; this one lacks {', '.join(missing[:3])}")
