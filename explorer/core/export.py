"""Saves a table as CSV or Parquet, whole or not at all, and never over another file."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from explorer.core import progress
from explorer.core.errors import one_of
from explorer.core.files import new_file

# A spreadsheet runs a cell that starts with one of these; a leading apostrophe keeps it text.
_FORMULA_START = r"^([=+\-@\t\r])"
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?(e[-+]?\d+)?$"
_ROWS_AT_ONCE = 250_000


def save(frame: pd.DataFrame, path: Path) -> None:
    """Write `frame` in the format that the ending of `path` names. Its index becomes the first column."""
    suffix = one_of("the file's ending", path.suffix, (".csv", ".parquet"))
    label = frame.index.name or "id"
    if label not in frame.columns:
        frame = frame.reset_index(names=label)
    table = pa.table({str(name): _arrow(column, nested=suffix != ".csv") for name, column in frame.items()})
    if suffix == ".csv":
        schema, open_writer = _inert(table.slice(0, 0)).schema, pyarrow.csv.CSVWriter
    else:
        # pandas' own note of the types brings 64-bit columns with gaps back exact.
        types = pa.Schema.from_pandas(frame.iloc[:0], preserve_index=False).metadata
        schema = table.schema.with_metadata(types)
        open_writer = partial(pyarrow.parquet.ParquetWriter, compression="zstd")
    starts = range(0, len(table), _ROWS_AT_ONCE)
    with new_file(path) as scratch, open_writer(scratch, schema) as writer:
        for start in progress.track(starts, f"Saving {path.name}", len(starts)):
            rows = table.slice(start, _ROWS_AT_ONCE)
            writer.write_table(_inert(rows) if suffix == ".csv" else rows)


def _arrow(column: pd.Series, nested: bool) -> pa.Array:
    if column.dtype != object:
        return pa.array(column)
    if nested and all(isinstance(item, list | tuple) for item in column):
        # Arrow has no list of mixed types, so such a column is saved as text too.
        with suppress(pa.ArrowTypeError, pa.ArrowInvalid):
            return pa.array(column)
    return pa.array(column.astype("str"))


def _inert(table: pa.Table) -> pa.Table:
    return pa.table([_inert_column(column) for column in table.columns], names=table.column_names)


def _inert_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    if not pc.any(pc.match_substring_regex(pc.unique(column), _FORMULA_START)).as_py():
        return column
    guarded = pc.replace_substring_regex(column, _FORMULA_START, r"'\1")
    return pc.if_else(pc.match_substring_regex(column, _NEGATIVE_NUMBER), column, guarded)
