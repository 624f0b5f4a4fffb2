"""A model of what a C load does to another language's object under Sulong, GraalVM's LLVM runtime."""

from explorer.interop.debug_types import from_dwarf
from explorer.interop.errors import ForeignReadError
from explorer.interop.literals import example, format_literal, parse_literal
from explorer.interop.reading import LOADS, Read, read
from explorer.interop.survey import outcomes
from explorer.interop.types import Array, Struct, array, pointer, struct, union

__all__ = [
    "LOADS",
    "Array",
    "ForeignReadError",
    "Read",
    "Struct",
    "array",
    "example",
    "format_literal",
    "from_dwarf",
    "outcomes",
    "parse_literal",
    "pointer",
    "read",
    "struct",
    "union",
]
