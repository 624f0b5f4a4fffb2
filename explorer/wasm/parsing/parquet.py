"""Traces as Parquet: the columns of `events` as printed, with the rest in the file's metadata."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from explorer.core import progress
from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError
from explorer.wasm import vocabulary
from explorer.wasm.parsing.event_table import Printed, Table, check_fits_in_memory, skipped_frame

FORMAT_VERSION = 1

_VERSION_KEY = b"lowlevel_explorer.wasm_trace.version"
_DETAILS_KEY = b"lowlevel_explorer.wasm_trace.details"
_VOCABULARIES = {
    "kind": vocabulary.KINDS,
    "tier": vocabulary.TIERS,
    "type": vocabulary.TYPES,
    "dialect": vocabulary.DIALECTS,
}
_TEXT = pa.dictionary(pa.int32(), pa.string())
# Columns that every line of these kinds has; the rest of the code relies on them.
_ALWAYS = {
    "address": (vocabulary.LOAD, vocabulary.STORE),
    "position": (vocabulary.LOAD, vocabulary.GLOBAL_UNKNOWN),
}
_ALWAYS |= {"function": (vocabulary.LOAD, vocabulary.CALL), "depth": (vocabulary.CALL, vocabulary.RETURN)}


def is_parquet(stream: BinaryIO) -> bool:
    start = stream.read(4)
    stream.seek(0)
    return start == b"PAR1"


def is_ours(stream: BinaryIO) -> bool:
    try:
        return _VERSION_KEY in (pq.read_metadata(stream).metadata or {})
    except (pa.ArrowException, OSError, ValueError):
        return False


def _schema() -> pa.Schema:
    empty = Table().take_events()[0]
    types = {
        name: _TEXT if dtype == "category" else pa.from_numpy_dtype(getattr(dtype, "numpy_dtype", dtype))
        for name, dtype in empty.dtypes.items()
    }
    return pa.schema({**types, "dialect": _TEXT}, {_VERSION_KEY: str(FORMAT_VERSION)})


class Writer(pq.ParquetWriter):
    def __init__(self, path: Path) -> None:
        schema = _schema()
        super().__init__(
            path,
            schema,
            compression="zstd",
            write_page_checksum=True,
            use_dictionary=schema.names[1:],
            column_encoding={"line": "DELTA_BINARY_PACKED"},
        )

    def write(self, events: pd.DataFrame, dialects: np.ndarray) -> None:
        events = events.assign(dialect=categorical(dialects, vocabulary.DIALECTS))
        # A NaN that was stored stays one; rows with no float at all become null.
        floats = events["float_value"].to_numpy()
        is_null = (
            np.isnan(floats) & ~(events["type"].isin(["f32", "f64"]) & events["bits"].notna()).to_numpy()
        )
        columns = {name: pa.array(events[name]) for name in events}
        columns["float_value"] = pa.array(floats, mask=is_null)
        self.write_table(pa.table(columns).cast(self.schema))

    def finish(self, rest: Printed) -> None:
        self.write(rest.events, rest.dialects)
        skipped = list(rest.skipped.itertuples(index=False, name=None))
        details = {"skipped": skipped, "skipped_count": rest.skipped_count, "names": rest.names}
        details |= {name: rest.events[name].cat.categories.tolist() for name in ("opcode", "type")}
        self.add_key_value_metadata({_DETAILS_KEY: json.dumps(details)})


def read(stream: BinaryIO, name: str) -> Printed:
    try:
        file = pq.ParquetFile(stream, page_checksum_verification=True)
        metadata = file.metadata.metadata or {}
        if _VERSION_KEY not in metadata:
            raise ExplorerError(f"{name} is a Parquet file, but not one that wasm.to_parquet wrote")
        if (version := int(metadata[_VERSION_KEY])) != FORMAT_VERSION:
            raise ExplorerError(f"{name} is in format {version}; this release reads format {FORMAT_VERSION}")
        check_fits_in_memory(file.metadata.num_rows)
        details = json.loads(metadata[_DETAILS_KEY])
        events = _read_events(file, {**_VOCABULARIES, "opcode": details["opcode"], "type": details["type"]})
        names = [(int(function), str(text)) for function, text in details["names"]]
        dialects = events.pop("dialect").array.codes
        return Printed(
            events, dialects, skipped_frame(details["skipped"]), int(details["skipped_count"]), names
        )
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise ExplorerError(f"{name} is a damaged Parquet file: {error}") from None


def _read_events(file: pq.ParquetFile, vocabularies: dict[str, Any]) -> pd.DataFrame:
    """A column at a time, so that the table is never in memory twice."""
    columns: dict[str, Any] = {}
    schema = _schema()
    for field in progress.track(schema, "Reading the trace", len(schema)):
        column = file.read([field.name])[field.name].cast(field.type)
        if field.type == _TEXT:
            values = column.to_pandas().array
            columns[field.name] = values.set_categories(pd.Index(vocabularies[field.name], dtype="str"))
        elif field.name in ("line", "float_value"):
            columns[field.name] = column.to_numpy().astype(field.type.to_pandas_dtype())
        else:
            columns[field.name] = nullable(np.array(column.fill_null(0)), np.array(column.is_null()))
    events = pd.DataFrame(columns, copy=False)
    kind = events["kind"].array.codes
    lacks = (events[name].isna() & (kind >= low) & (kind <= high) for name, (low, high) in _ALWAYS.items())
    if (kind < 0).any() or any(rows.any() for rows in lacks) or (events["width"] > 16).any():
        raise ValueError("some events are incomplete")
    return events
