"""Opening traces: text, gzipped text, pasted lines, and our own Parquet files."""

import os
import re
from typing import BinaryIO

import pandas as pd

from explorer.binary.wasm import MAGIC, Module
from explorer.core.errors import DecodeError, ExplorerError
from explorer.core.files import PathLike, Source, new_file, open_source, source_name, source_path
from explorer.core.memory import if_out_of_memory
from explorer.core.pastes import clean_text
from explorer.wasm.parsing import parquet, skipped_lines
from explorer.wasm.parsing.blocks import Block
from explorer.wasm.parsing.chunks import CHUNK_BYTES, GZIP_ERRORS, read_blocks, unzipped
from explorer.wasm.parsing.event_table import Printed, Table
from explorer.wasm.parsing.excerpts import ALL_LINES, Lines, line_numbers
from explorer.wasm.parsing.line_text import TraceText
from explorer.wasm.trace import ModuleSource, Trace, as_module

# The text of a file up to this size stays in memory, so rewriting the file changes nothing.
_KEPT_BYTES = 16 << 20
_SNIFFED_BYTES = 1 << 20
_ROW_GROUP_EVENTS = 125_000
_TRACE_LINE = re.compile(rb"(liftoff|turbofan) +func:? *\d+[:+]0x|\d: +[~*]wasm-function\[\d|#explorer \[")


@if_out_of_memory("load a part with lines=(start, stop), or convert it with wasm.to_parquet")
def load(path: Source, module: ModuleSource = None, lines: Lines = None, *, partial: bool = False) -> Trace:
    """Read V8's trace lines from a file or bytes, plain or gzipped, or a file that `to_parquet` wrote.

    With the `module` that was run, events gain names, opcodes and source lines. A module that does not
    match is an error, unless `partial` says that the trace covers other modules too.
    `lines=(start, stop)` reads only those lines, as in a slice, for a trace that is too large for memory.
    """
    trace = read_trace(path, source_name(path), as_module(module), partial, lines)
    if not lines and not trace.run:
        _refuse_other_text(trace.name, len(trace.events), trace.skipped)
    return trace


def read_trace(path: Source, name: str, module: Module | None, partial: bool, lines: Lines = None) -> Trace:
    with open_source(path) as stream:
        if parquet.is_parquet(stream):
            return Trace(parquet.read(stream, name, lines), name, None, module, partial)
        file = source_path(path)
        is_kept = file is None or _size(stream) <= _KEPT_BYTES
        text = TraceText(stream.read() if file is None or is_kept else file.absolute())
        printed = _gather(stream, text, wanted=line_numbers(lines, lambda: _count_lines(stream)))
    return Trace(printed, name, text, module, partial)


@if_out_of_memory("save the text, and load a part of it with lines=(start, stop)")
def parse(text: str, module: ModuleSource = None, *, partial: bool = False) -> Trace:
    """Return the `Trace` of lines that you have pasted. `module` and `partial` are as for `load`."""
    if not isinstance(text, str):
        raise ExplorerError(f"parse takes text, not {type(text).__name__}; load takes paths and bytes")
    text = clean_text(text, "the trace", allow_nul=True)
    kept = TraceText(text.encode("utf-8", "backslashreplace"))
    with open_source(kept.source) as stream:
        return Trace(_gather(stream, kept), "pasted lines", kept, as_module(module), partial)


@if_out_of_memory("delete the tables and files that you no longer need")
def to_parquet(trace_path: Source, out: PathLike, *, overwrite: bool = False) -> None:
    """Convert a trace of any size to a Parquet file. `out` appears only once it is complete."""
    table = Table()

    def write(block: Block) -> None:
        table.append(block, _ROW_GROUP_EVENTS / max(len(block.events), 1))
        if table.row_count >= _ROW_GROUP_EVENTS and not table.ends_in_call:
            writer.write(*table.take_events())

    with open_source(trace_path) as stream, new_file(out, overwrite=overwrite) as scratch:
        if parquet.is_parquet(stream):
            raise ExplorerError(f"{source_name(trace_path)} is a Parquet file already")
        _refuse_module(stream)
        with parquet.Writer(scratch) as writer:
            # Writing is the slow part, and each further thread would keep buffers of its own.
            read_blocks(stream, write, workers=1)
            rest = table.finish()
            if not rest.recorded.run:
                _refuse_other_text(source_name(trace_path), table.event_count, rest.skipped)
            writer.finish(rest, table.line_count)


def recognises(source: Source) -> bool:
    """Tell whether a file or bytes hold a trace, as text, gzipped text or Parquet."""
    with open_source(source) as stream:
        if parquet.is_parquet(stream):
            return parquet.is_ours(stream)
        try:
            return bool(_TRACE_LINE.search(unzipped(stream).read(_SNIFFED_BYTES)))
        except GZIP_ERRORS:
            return False


def _count_lines(stream: BinaryIO) -> int:
    counts: list[int] = []
    read_blocks(stream, lambda block: counts.append(block.line_count))
    return sum(counts)


def _size(stream: BinaryIO) -> int:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(0)
    return size


def _refuse_module(stream: BinaryIO) -> None:
    stream.seek(0)
    if stream.read(len(MAGIC)) == MAGIC:
        raise ExplorerError("this is a Wasm module, not a trace").advising(
            "wasm.record runs it, and module= names events"
        )


def _gather(stream: BinaryIO, text: TraceText, wanted: range = ALL_LINES) -> Printed:
    table = Table(wanted)
    expected_blocks = max(_size(stream) / CHUNK_BYTES, 1) if wanted == ALL_LINES else 1

    def keep(block: Block) -> None:
        text.chunks.append((table.line_count + 1, block.offset, block.length))
        table.append(block, expected_blocks)

    _refuse_module(stream)
    read_blocks(stream, keep)
    return table.finish()


def _refuse_other_text(name: str, event_count: int, skipped: pd.DataFrame) -> None:
    if event_count or skipped.empty:
        return
    if len(skipped) == 1 and "\r" in skipped["text"].iloc[0]:
        raise DecodeError(f"the lines of {name} end in CR alone; save it with LF or CRLF", line=1)
    if (skipped["reason"] == skipped_lines.OUTPUT).all():
        raise DecodeError(
            f"{name} holds no V8 trace lines; they come from node --trace-wasm-memory or --trace-wasm",
            line=int(skipped["line"].iloc[0]),
        )
