"""The simulator's instruction logs, `instr_log.dump` and `instr_popped_log.dump`."""

import re
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.ascend import log_scan
from explorer.ascend.chips import SCALAR, SIMD, SIMT, chip_table, mode_codes
from explorer.ascend.lengths import WORD, byte_sizes
from explorer.ascend.log_chip import settle_chip
from explorer.ascend.matching import KIND_TYPE, MODE_TYPE, Table, cached_table, unit_column
from explorer.ascend.patterns import PatternSource, read_patterns
from explorer.ascend.tables import require_columns
from explorer.core.columns import nullable
from explorer.core.errors import DecodeError
from explorer.core.files import Source, read_source, refuse_utf16, source_name
from explorer.core.memory import if_out_of_memory
from explorer.core.pastes import clean_text
from explorer.core.threads import map_in_threads

_LOG_LINE = re.compile(rb"\(PC: *0x\w+\)[^\n(]{0,40}\(Binary:", re.IGNORECASE)
_CHUNK = 4 << 20
_SHORTEST_RECORD = len("[0](PC:0):(Binary:0)")


class _Classes(NamedTuple):
    modes: np.ndarray
    rows: np.ndarray
    kinds: np.ndarray
    sizes: np.ndarray
    units: np.ndarray


class _Piece(NamedTuple):
    records: log_scan.Records
    pipes: pa.Array
    mnemonics: pa.Array
    operands: pa.Array
    skipped: np.ndarray
    lines: int


def is_log(head: bytes) -> bool:
    return _LOG_LINE.search(head) is not None


@if_out_of_memory("split the log, and load a part at a time")
def load_log(
    path: Source, chip: str | None = None, patterns: PatternSource = None, *, pattern_radix: str | None = None
) -> pd.DataFrame:
    """Read a simulator log from a file or from text, and return a row for each instruction.

    With no `chip`, the log's own words and mnemonics settle it, and `attrs["chip"]` says which it is. If they
    do not settle it, `AmbiguousError` is raised.

    `mnemonic` is what the log printed, whereas `name`, `kind` and `unit` come from our tables.
    `attrs["skipped"]` holds the numbers of the lines that are not whole instruction lines.
    """
    chip, extra = None if chip is None else chip_table(chip), read_patterns(patterns, pattern_radix)
    if isinstance(path, str):
        text = clean_text(path, "the log", allow_nul=True).encode(errors="replace")
        path = text if b"\n" in text or is_log(text) else path
    pieces = map_in_threads(_scan, _chunks(read_source(path)), "Reading the log")
    first_lines = np.cumsum([1, *(piece.lines for piece in pieces)])[:-1]
    if not any(len(piece.records.line) for piece in pieces):
        example = "[00000410] (PC: 0x10d00010) SCALAR : (Binary: 0x40200002)"
        raise DecodeError(f"{source_name(path)} is no simulator log: no line is like {example}", line=1)
    for piece, first in zip(pieces, first_lines, strict=True):
        piece.records.line[:] += first
        piece.skipped[:] += first
    records = log_scan.Records(*map(np.concatenate, zip(*(piece.records for piece in pieces), strict=True)))
    pipes = _categorical([piece.pipes for piece in pieces])
    mnemonics = _categorical([piece.mnemonics for piece in pieces])
    table = cached_table(chip or settle_chip(records.bits.view(np.uint64), pipes, mnemonics), extra)
    classified = map_in_threads(partial(_classify, table), pieces, "Naming the instructions")
    classes = _Classes(*map(np.concatenate, zip(*classified, strict=True)))
    columns = {
        "line": records.line,
        "cycle": records.cycle,
        "address": records.address.view(np.uint64),
        "pipe": pipes,
        "word": records.bits.astype(np.uint32),
        "mnemonic": mnemonics,
        "kind": pd.Categorical.from_codes(classes.kinds, dtype=KIND_TYPE, validate=False),
        "name": table.names(classes.rows),
        "unit": unit_column(classes.units),
        "mode": pd.Categorical.from_codes(classes.modes, dtype=MODE_TYPE, validate=False),
        "byte_size": classes.sizes,
        "id": nullable(records.id, records.id == log_scan.ABSENT),
        "core": nullable(records.core, records.core == log_scan.ABSENT),
        "operands": pd.array(pa.chunked_array([piece.operands for piece in pieces]), dtype="str"),
        "bits": records.bits.view(np.uint64),
    }
    frame = pd.DataFrame(columns, copy=False)
    frame.attrs["chip"] = table.chip
    frame.attrs["skipped"] = _LineNumbers(np.concatenate([piece.skipped for piece in pieces]).tolist())
    return frame


class _LineNumbers(tuple[int, ...]):
    def __deepcopy__(self, memo: object) -> "_LineNumbers":
        """pandas deep-copies `attrs` in every operation, which would walk the whole tuple."""
        return self


def hottest(log: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
    """Return a row for each address in a table of `load_log`, the most often executed first."""
    require_columns(log, ("cycle", "address", "pipe", "word", "mnemonic", "kind"), "load_log")
    groups = log.groupby("address", sort=True)
    totals = groups["cycle"].agg(executions="size", first_cycle="min", last_cycle="max")
    totals.insert(1, "share", totals["executions"] / len(log))
    labels = log.drop_duplicates("address").set_index("address")[["pipe", "word", "mnemonic", "kind"]]
    ranked = totals.join(labels).sort_values("executions", ascending=False, kind="stable").reset_index()
    return ranked if count is None else ranked.head(count)


def _chunks(data: bytes) -> list[memoryview]:
    """Whole lines, each chunk ending with a newline."""
    refuse_utf16(data)
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    chunks, start = [], 0
    while start < len(data):
        end = data.find(b"\n", min(start + _CHUNK, len(data) - 1)) + 1
        chunks.append(memoryview(data)[start:end] if end else memoryview(data[start:] + b"\n"))
        start = end or len(data)
    return chunks


def _scan(chunk: memoryview) -> _Piece:
    text = np.frombuffer(chunk, np.uint8)
    lines = int(np.count_nonzero(text == ord("\n")))
    room = min(lines, len(text) // _SHORTEST_RECORD) + 1
    records = log_scan.Records(*np.empty((len(log_scan.Records._fields), room), np.int64))
    texts = [log_scan.Texts(np.zeros(room + 1, np.int64), np.empty(len(text), np.uint8)) for _ in range(3)]
    skipped = np.empty(lines, np.int64)
    count, skips = log_scan.scan(text, records, texts[0], texts[1], texts[2], skipped)
    pipes, mnemonics, operands = (
        pa.LargeStringArray.from_buffers(
            count, pa.py_buffer(offsets), pa.py_buffer(data[: offsets[count]].copy())
        )
        for offsets, data in texts
    )
    records = log_scan.Records(*(column[:count] for column in records))
    pipes, mnemonics = pipes.dictionary_encode(), mnemonics.dictionary_encode()
    return _Piece(records, pipes, mnemonics, operands, skipped[:skips], lines)


def _categorical(pieces: list[pa.Array]) -> pd.Categorical:
    """An empty text is missing."""
    column = pa.chunked_array(pieces).to_pandas().array
    return column.set_categories(pd.Index(sorted(filter(None, column.categories)), dtype="str"))


def _classify(table: Table, piece: _Piece) -> _Classes:
    """The mnemonic's prefix gives the set. Failing that, a vector pipe's 4-byte instructions are SIMD."""
    records, pipes, mnemonics = piece.records, piece.pipes, piece.mnemonics
    bits, is_wide = records.bits.view(np.uint64), records.digits > 2 * WORD
    modes = np.full(len(bits), SCALAR, dtype=np.int8)
    if table.chip == "950":
        modes[_starts_with(pipes, "RVEC")] = SIMD
        modes[is_wide & (modes == SIMD)] = SIMT
        modes[_starts_with(mnemonics, "RV_")] = SIMD
        modes[_starts_with(mnemonics, "SIMT_")] = SIMT
    classes = _Classes(
        modes, *(np.empty(len(bits), dtype) for dtype in (np.int32, np.int8, np.int64, np.int8))
    )
    for mode in mode_codes(table.chip):
        chosen = (modes == mode).nonzero()[0]
        words = bits[chosen]
        sizes = classes.sizes[chosen] = byte_sizes(table.chip, mode, words)
        rows = classes.rows[chosen] = table.match(words, mode, (sizes > WORD) & ~is_wide[chosen])
        classes.kinds[chosen] = table.kinds(rows, words, mode)
        classes.units[chosen] = table.units(rows, words, mode)
    return classes


def _starts_with(column: pa.DictionaryArray, prefix: str) -> np.ndarray:
    matches = [name.upper().startswith(prefix) for name in column.dictionary.to_pylist()]
    return np.array(matches, dtype=bool)[column.indices.to_numpy()]
