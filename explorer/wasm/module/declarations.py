"""What a module declares about its types, tables and entry points, and a fingerprint of what it runs."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from explorer.binary.wasm import Module
from explorer.binary.wasm_module import vector
from explorer.core.reader import Reader

CUSTOM, TYPE, TABLE, EXPORT, START, CODE = 0, 1, 4, 7, 8, 10
"""The ids of sections."""
FUNCTION_KIND, TABLE_KIND, MEMORY_KIND, GLOBAL_KIND, TAG_KIND = range(5)
"""The kinds of import and export."""
I32, I64, F64 = 0x7F, 0x7E, 0x7C

_GROUP, _SUBTYPES, _SHARED = 0x4E, (0x4F, 0x50), 0x65
_FUNCTION_TYPE, _STRUCT, _ARRAY, _CONTINUATION = 0x60, 0x5F, 0x5E, 0x5D
_TYPE_PREFIXES = range(0x62, 0x66)
_HAS_MAXIMUM, _HAS_PAGE_SIZE = 1, 8


class Signature(NamedTuple):
    """The first byte of the type of each parameter and result."""

    parameters: list[int]
    results: list[int]


def fingerprint(module: Module) -> str:
    """Return a SHA-256 of all that the engine runs, and of where the code lies.

    Custom sections do not count, so a module with DWARF has the fingerprint of its stripped copy.
    """
    digest = hashlib.sha256(str(module.code_start).encode())
    for section in module.binary.sections:
        if section.info != CUSTOM:
            digest.update(module.data[section.file_offset : section.file_offset + section.byte_size])
    return digest.hexdigest()


def read_value_type(reader: Reader) -> int:
    """Read a value type, and return its first byte."""
    first = last = reader.unsigned(1)
    while last in _TYPE_PREFIXES or last & 0x80:
        last = reader.unsigned(1)
    return first


class Declarations:
    """Each part is decoded on first use, and raises DecodeError if it is damaged or of an unknown form."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def types(self) -> list[Signature]:
        """The signature of each type. That of a type which is not a function's is empty."""
        types = []
        for reader in self._items("type"):
            is_group = reader.data[reader.position : reader.position + 1] == bytes([_GROUP])
            reader.skip(is_group)
            types += [_read_signature(reader) for _ in range(reader.uleb128() if is_group else 1)]
        return types

    @cached_property
    def table_count(self) -> int:
        imported = 0
        for reader in self._items("import"):
            for _ in ("module", "name"):
                reader.skip(reader.uleb128())
            kind = reader.unsigned(1)
            imported += kind == TABLE_KIND
            if kind in (TABLE_KIND, GLOBAL_KIND, TAG_KIND):
                read_value_type(reader)
            flags = reader.uleb128()
            if kind in (TABLE_KIND, MEMORY_KIND):
                for _ in range(1 + bool(flags & _HAS_MAXIMUM) + bool(flags & _HAS_PAGE_SIZE)):
                    reader.uleb128()
        tables = self._module.contents("table")
        return imported + (tables.uleb128() if tables.remaining else 0)

    @cached_property
    def start(self) -> int | None:
        reader = self._module.contents("start")
        return reader.uleb128() if reader.remaining else None

    @cached_property
    def entry_points(self) -> set[int]:
        """The functions that are exported, and the start function."""
        exports = [(r.take(r.uleb128()), r.unsigned(1), r.uleb128()) for r in self._items("export")]
        exported = {index for _, kind, index in exports if kind == FUNCTION_KIND}
        return exported if self.start is None else exported | {self.start}

    def parameters(self, function: int) -> list[int]:
        """Return the types of the parameters of a function that is not imported."""
        return self._own_parameters[function - self._module.imported_functions]

    @cached_property
    def _own_parameters(self) -> list[list[int]]:
        return [self.types[reader.uleb128()].parameters for reader in self._items("function")]

    def _items(self, section: str) -> Iterator[Reader]:
        return vector(self._module.contents(section))


def _read_signature(reader: Reader) -> Signature:
    form = reader.unsigned(1)
    if form in _SUBTYPES:
        for _ in range(reader.uleb128()):
            reader.uleb128()
        form = reader.unsigned(1)
    if form == _SHARED:
        form = reader.unsigned(1)
    if form == _FUNCTION_TYPE:
        return Signature(*([read_value_type(reader) for _ in range(reader.uleb128())] for _ in range(2)))
    if form == _CONTINUATION:
        reader.uleb128()
    elif form in (_STRUCT, _ARRAY):
        for _ in range(reader.uleb128() if form == _STRUCT else 1):
            read_value_type(reader)
            reader.skip(1)
    else:
        raise reader.error(f"holds a type of the unknown form {form:#x}")
    return Signature([], [])
