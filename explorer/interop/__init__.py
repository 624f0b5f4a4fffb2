"""A model of what a C load does to another language's object under Sulong, GraalVM's LLVM runtime."""

from explorer.interop.byte_layout import fields
from explorer.interop.debug_types import from_dwarf
from explorer.interop.errors import ForeignReadError
from explorer.interop.examples import example
from explorer.interop.literals import format_literal, parse_literal
from explorer.interop.reading import LOADS, Read, read
from explorer.interop.survey import extent, outcomes
from explorer.interop.types import Array, Member, Struct, Untyped, Value, array, pointer, struct, union

__all__ = [
    "LOADS",
    "Array",
    "ForeignReadError",
    "Member",
    "Read",
    "Struct",
    "Untyped",
    "Value",
    "array",
    "example",
    "extent",
    "fields",
    "format_literal",
    "from_dwarf",
    "outcomes",
    "parse_literal",
    "pointer",
    "read",
    "struct",
    "union",
]
