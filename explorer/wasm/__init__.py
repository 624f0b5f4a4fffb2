"""V8 WebAssembly traces as pandas tables."""

from explorer.wasm.columns import nans, sources, values
from explorer.wasm.comparison.verdicts import RULES, Diff, Difference, IncomparableError, diff
from explorer.wasm.loading import load, parse, recognises, to_parquet
from explorer.wasm.module.attribution import ModuleMismatchError
from explorer.wasm.parsing.event_table import TraceTooLargeError
from explorer.wasm.parsing.skipped_lines import OUTPUT
from explorer.wasm.recording.recorder import record
from explorer.wasm.runs import Run
from explorer.wasm.trace import ModuleSource, Trace

__all__ = [
    "OUTPUT",
    "RULES",
    "Diff",
    "Difference",
    "IncomparableError",
    "ModuleMismatchError",
    "ModuleSource",
    "Run",
    "Trace",
    "TraceTooLargeError",
    "diff",
    "load",
    "nans",
    "parse",
    "recognises",
    "record",
    "sources",
    "to_parquet",
    "values",
]
