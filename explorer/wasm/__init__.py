"""V8 WebAssembly traces as pandas tables."""

from explorer.wasm.comparison.verdicts import Diff, Difference, IncomparableError, diff
from explorer.wasm.loading import load, parse, recognises, to_parquet
from explorer.wasm.module.attribution import ModuleMismatchError
from explorer.wasm.recording import record
from explorer.wasm.trace import Trace

__all__ = [
    "Diff",
    "Difference",
    "IncomparableError",
    "ModuleMismatchError",
    "Trace",
    "diff",
    "load",
    "parse",
    "recognises",
    "record",
    "to_parquet",
]
