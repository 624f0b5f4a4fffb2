"""Traces as Parquet: the columns of `events` as printed, with the rest in the file's metadata."""

import json
from dataclasses import asdict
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
from explorer.wasm.arrays import has_float
from explorer.wasm.parsing.event_table import Printed, Table, check_fits_in_memory, skipped_frame
from explorer.wasm.parsing.excerpts import ALL_LINES, Lines, line_numbers
from explorer.wasm.parsing.marks import Recorded

FORMAT_VERSION = 2
"""Version 1 lacks the columns of a recording, and `recorded` and `line_count` in its details."""

_VERSION_KEY = b"lowlevel_explorer.wasm_trace.version"
_DETAILS_KEY = b"lowlevel_explorer.wasm_trace.details"
_VOCABULARIES = {
    "kind": vocabulary.KINDS,
    "tier": vocabulary.TIERS,
    "type": vocabulary.TYPES,
    "dialect": vocabulary.DIALECTS,
    "origin": vocabulary.ORIGINS,
}
_TEXT = pa.dictionary(pa.int32(), pa.string())
_OF_RECORDINGS = {"instance": pa.int32(), "origin": _TEXT, "continues": pa.bool_()}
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
    return pa.schema({**types, "dialect": _TEXT, **_OF_RECORDINGS}, {_VERSION_KEY: str(FORMAT_VERSION)})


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
        columns = {name: pa.array(events[name]) for name in events}
        columns["float_value"] = pa.array(events["float_value"].to_numpy(), mask=~has_float(events))
        columns.setdefault("instance", pa.nulls(len(events), pa.int32()))
        if "origin" not in events:
            columns["origin"] = pa.array(categorical(np.zeros(len(events), np.int8), vocabulary.ORIGINS))
            columns["continues"] = pa.repeat(False, len(events))
        self.write_table(pa.table(columns).select(self.schema.names).cast(self.schema))

    def finish(self, rest: Printed, line_count: int) -> None:
        self.write(rest.events, rest.dialects)
        skipped = list(rest.skipped.itertuples(index=False, name=None))
        details = {"skipped": skipped, "skipped_count": rest.skipped_count, "names": rest.names}
        details |= {name: rest.events[name].cat.categories.tolist() for name in ("opcode", "type")}
        details |= {"recorded": asdict(rest.recorded), "line_count": line_count}
        details["has_origin"] = "origin" in rest.events
        self.add_key_value_metadata({_DETAILS_KEY: json.dumps(details)})


def read(stream: BinaryIO, name: str, lines: Lines = None) -> Printed:
    try:
        file = pq.ParquetFile(stream, page_checksum_verification=True)
        metadata = file.metadata.metadata or {}
        if _VERSION_KEY not in metadata:
            raise ExplorerError(f"{name} is a Parquet file, but not one that wasm.to_parquet wrote")
        if (version := int(metadata[_VERSION_KEY])) not in range(1, FORMAT_VERSION + 1):
            raise ExplorerError(
                f"{name} is in format {version}; this release reads up to format {FORMAT_VERSION}"
            )
        details = json.loads(metadata[_DETAILS_KEY])
        recorded = Recorded.from_json(details["recorded"]) if version > 1 else Recorded()
        skipped, spans = skipped_frame(details["skipped"]), _line_spans(file)
        last_line = max([0, *(last for _, last in spans.values()), *skipped["line"].tolist()[-1:]])
        wanted = line_numbers(lines, lambda: int(details.get("line_count", last_line)))
        groups = [
            group for group, (first, last) in spans.items() if last >= wanted.start and first < wanted.stop
        ]
        check_fits_in_memory(
            min(sum(file.metadata.row_group(group).num_rows for group in groups), len(wanted))
        )
        vocabularies = {**_VOCABULARIES, "opcode": details["opcode"], "type": details["type"]}
        events = _read_events(
            file, groups, wanted, vocabularies, len(recorded.instances), details.get("has_origin", False)
        )
        names = [(int(function), str(text)) for function, text in details["names"]]
        dialects = events.pop("dialect").array.codes
        skipped = skipped[skipped["line"].between(wanted.start, wanted.stop - 1)].reset_index(drop=True)
        skipped_count = int(details["skipped_count"]) if wanted == ALL_LINES else len(skipped)
        lacks_start = any(first < wanted.start for first, _ in spans.values())
        lacks_end = any(last >= wanted.stop for _, last in spans.values())
        recorded = recorded.within(wanted)
        return Printed(events, dialects, skipped, skipped_count, names, recorded, lacks_start, lacks_end)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ExplorerError(f"{name} is a damaged Parquet file: {error}") from None


def _line_spans(file: pq.ParquetFile) -> dict[int, tuple[int, int]]:
    """The first and last line of each row group that has rows."""
    groups = enumerate(map(file.metadata.row_group, range(file.num_row_groups)))
    lines = {number: group.column(0).statistics for number, group in groups if group.num_rows}
    return {number: (statistics.min, statistics.max) for number, statistics in lines.items()}


def _read_events(
    file: pq.ParquetFile,
    groups: list[int],
    wanted: range,
    vocabularies: dict[str, Any],
    instance_count: int,
    has_origin: bool,
) -> pd.DataFrame:
    """A column at a time, so that the table is never in memory twice."""
    columns: dict[str, Any] = {}
    lacking = () if instance_count else ("instance",) if has_origin else _OF_RECORDINGS
    fields = [field for field in _schema() if field.name not in lacking]
    for field in progress.track(fields, "Reading the trace", len(fields)):
        column = file.read_row_groups(groups, [field.name])[field.name].cast(field.type)
        if field.name == "line":
            rows = slice(*column.to_numpy().searchsorted([wanted.start, wanted.stop]))
        column = column[rows]
        if field.type == _TEXT:
            values = column.to_pandas().array
            columns[field.name] = values.set_categories(pd.Index(vocabularies[field.name], dtype="str"))
        elif field.name in ("line", "float_value", "continues"):
            columns[field.name] = column.to_numpy().astype(field.type.to_pandas_dtype())
        else:
            columns[field.name] = nullable(np.array(column.fill_null(0)), np.array(column.is_null()))
    events = pd.DataFrame(columns, copy=False)
    kind = events["kind"].array.codes
    if instance_count and not events["instance"].dropna().between(0, instance_count - 1).all():
        raise ValueError("some events are of no known instance")
    # The host's stores may have no function and no position.
    is_printed = events["origin"] != "host" if "origin" in events else True
    lacks = (
        events[n].isna() & is_printed & (kind >= low) & (kind <= high) for n, (low, high) in _ALWAYS.items()
    )
    if (kind < 0).any() or any(rows.any() for rows in lacks) or (events["width"] > 16).any():
        raise ValueError("some events are incomplete")
    return events
