"""What a Wasm module declares: functions, memories, data segments and their names."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from operator import add, mul, sub
from typing import NamedTuple

from explorer.binary.model import Binary
from explorer.binary.symbols import NO_SECTION, STT_FUNC, Symbols
from explorer.core.errors import DecodeError
from explorer.core.files import visible_text
from explorer.core.reader import Reader

_FUNCTION, _TABLE, _MEMORY, _GLOBAL, _TAG = range(5)
_NAME_SUBSECTIONS = {1: _FUNCTION, 7: _GLOBAL}
_SEGMENT_NAMES = 9

_HAS_MAXIMUM, _SHARED, _IS_64, _HAS_PAGE_SIZE = 1, 2, 4, 8
_DEFAULT_PAGE_BITS = 16
_PASSIVE, _NAMES_ITS_MEMORY = 1, 2
_REFERENCE_TYPES = (0x63, 0x64)

_END, _GLOBAL_GET = 0x0B, 0x23
_CONSTANT_BITS = {0x41: 32, 0x42: 64}
_ARITHMETIC = {
    0x6A: (add, 32),
    0x6B: (sub, 32),
    0x6C: (mul, 32),
    0x7C: (add, 64),
    0x7D: (sub, 64),
    0x7E: (mul, 64),
}

_LINKING_SYMBOLS = 8
SYMBOL_DATA, _SYMBOL_SECTION = 1, 3
_SYMBOL_UNDEFINED, _SYMBOL_HAS_NAME = 0x10, 0x40


class Function(NamedTuple):
    index: int  # type: ignore[assignment]
    name: str | None
    start: int | None
    """The file offset of the first byte after the size field; None for an import."""
    end: int | None


class Memory(NamedTuple):
    initial_bytes: int
    is_64: bool
    imported: bool
    shared: bool


class Segment(NamedTuple):
    memory: int
    address: int | None
    """None when the segment is passive or its address is known only at run time."""
    data: bytes
    name: str | None
    is_passive: bool = False


class LinkingSymbol(NamedTuple):
    kind: int
    number: int
    """The index of the function or other item, unless the symbol is data."""
    name: str | None
    is_defined: bool


class _Imports(NamedTuple):
    names: dict[int, list[str]]
    memories: list[Memory]
    function_types: list[int]


def read_name(reader: Reader) -> str:
    return visible_text(reader.take(reader.uleb128()))


class Module:
    """Each part is decoded on first use, and raises DecodeError if it is damaged."""

    def __init__(self, data: bytes, binary: Binary) -> None:
        self.data = data
        self.binary = binary

    @property
    def code_start(self) -> int:
        """The file offset from which DWARF counts addresses."""
        return self.contents("code").position

    @property
    def imported_functions(self) -> int:
        return len(self._imports.names[_FUNCTION])

    @property
    def imported_function_names(self) -> list[str]:
        """Each is the module and the field, such as env.log."""
        return self._imports.names[_FUNCTION]

    @property
    def imported_function_types(self) -> list[int]:
        return self._imports.function_types

    @cached_property
    def functions(self) -> list[Function]:
        names = self._names[_FUNCTION]
        functions = [
            Function(index, names.get(index), None, None) for index in range(self.imported_functions)
        ]
        for reader in vector(self.contents("code")):
            body, index = _sized_part(reader), len(functions)
            functions.append(Function(index, names.get(index), body.position, body.end))
        return functions

    @property
    def global_names(self) -> dict[int, str]:
        return self._names[_GLOBAL]

    @cached_property
    def declared_function_names(self) -> dict[int, str]:
        """Those of the name section alone, which are what an engine prints."""
        return self._declared_names[_FUNCTION]

    @cached_property
    def memories(self) -> list[Memory]:
        own = [_read_memory(reader, imported=False) for reader in vector(self.contents("memory"))]
        return self._imports.memories + own

    @cached_property
    def segments(self) -> list[Segment]:
        return list(self.segments_by_offset.values())

    @cached_property
    def segments_by_offset(self) -> dict[int, Segment]:
        """The data segments, by the file offset at which their bytes start."""
        segments: dict[int, Segment] = {}
        for reader in vector(self.contents("data")):
            mode = reader.uleb128()
            memory = reader.uleb128() if mode == _NAMES_ITS_MEMORY else 0
            address = None if mode == _PASSIVE else _read_address(reader)
            name = self._names[_SEGMENT_NAMES].get(len(segments))
            data = reader.take(reader.uleb128())
            segments[reader.position - len(data)] = Segment(memory, address, data, name, mode == _PASSIVE)
        return segments

    @property
    def stack_top(self) -> int | None:
        """The address below which the stack grows, if the module defines and names it as wasm-ld does."""
        if self._imports.names[_GLOBAL] or self.global_names.get(0) != "__stack_pointer":
            return None
        for reader in vector(self.contents("global")):
            reader.skip(2)  # its type and mutability
            return _read_address(reader)
        return None

    def symbols(self) -> Symbols:
        """A symbol per function, at its DWARF address."""
        try:
            functions = self.functions
        except DecodeError as error:
            self.binary.report("symbols", str(error))
            functions = []
        code = next((section for section in self.binary.sections if section.is_code), None)
        rows = []
        for index, name, start, end in functions:
            name = name or f"func[{index}]"
            if code is None or start is None or end is None:
                rows.append((name, 0, 0, STT_FUNC, NO_SECTION))
            else:
                rows.append((name, start - code.file_offset, end - start, STT_FUNC, code.index))
        return Symbols.from_rows(rows)

    def contents(self, name: str, custom: bool = False) -> Reader:
        """Return a reader of a section, which is empty if the module has no such section."""
        # A custom section may bear the name of a standard one; `info` holds the section's id.
        section = next((s for s in self.binary.named(name) if custom == (s.info == 0)), None)
        start, size = (section.file_offset, section.byte_size) if section else (0, 0)
        return Reader(self.data, start, end=start + size, name=f"the {name} section of {self.binary.name}")

    @cached_property
    def _imports(self) -> _Imports:
        imports = _Imports({kind: [] for kind in (_FUNCTION, _TABLE, _MEMORY, _GLOBAL, _TAG)}, [], [])
        for reader in vector(self.contents("import")):
            name, kind = f"{read_name(reader)}.{read_name(reader)}", reader.unsigned(1)
            if kind not in imports.names:
                raise reader.error(f"holds an import of unknown kind {kind}")
            imports.names[kind].append(name)
            if kind in (_TABLE, _GLOBAL, _TAG) and reader.unsigned(1) in _REFERENCE_TYPES:
                reader.sleb128()
            if kind == _MEMORY:
                imports.memories.append(_read_memory(reader, imported=True))
            elif kind == _TABLE:
                _read_memory(reader, imported=True)  # A table's limits are written like a memory's.
            elif kind == _FUNCTION:
                imports.function_types.append(reader.uleb128())
            else:
                reader.uleb128()
        return imports

    @cached_property
    def _names(self) -> dict[int, dict[int, str]]:
        """By kind and index. Later sources win: imports, exports, an object's symbols, the name section."""
        names = {kind: dict(enumerate(imported)) for kind, imported in self._imports.names.items()}
        names[_SEGMENT_NAMES] = {}
        exports = [(read_name(r), r.unsigned(1), r.uleb128()) for r in vector(self.contents("export"))]
        for name, kind, index in exports:
            names.get(kind, {}).setdefault(index, name)
        # Engines run a module whose custom sections are damaged, so those never make it unreadable.
        with suppress(DecodeError):
            for symbol in linking_symbols(self.contents("linking", custom=True)):
                if symbol.kind == _FUNCTION and symbol.name is not None:
                    names[_FUNCTION][symbol.number] = symbol.name
        for kind, declared in self._declared_names.items():
            names[kind].update(declared)
        return names

    @cached_property
    def _declared_names(self) -> dict[int, dict[int, str]]:
        names: dict[int, dict[int, str]] = {_FUNCTION: {}, _GLOBAL: {}, _SEGMENT_NAMES: {}}
        with suppress(DecodeError):
            for kind, part in _subsections(self.contents("name", custom=True)):
                if kind in _NAME_SUBSECTIONS or kind == _SEGMENT_NAMES:
                    named = ((reader.uleb128(), read_name(reader)) for reader in vector(part))
                    names[_NAME_SUBSECTIONS.get(kind, kind)].update(named)
        return names


def vector(reader: Reader) -> Iterator[Reader]:
    """Yield `reader` once for each element. An absent section is an empty vector."""
    for _ in range(reader.uleb128() if reader.remaining else 0):
        yield reader


def _sized_part(reader: Reader) -> Reader:
    size = reader.uleb128()
    reader.skip(size)
    return Reader(reader.data, reader.position - size, end=reader.position, name=reader.name)


def _subsections(reader: Reader) -> Iterator[tuple[int, Reader]]:
    while reader.remaining:
        yield reader.unsigned(1), _sized_part(reader)


def _read_memory(reader: Reader, imported: bool) -> Memory:
    flags, pages = reader.unsigned(1), reader.uleb128()
    if flags & _HAS_MAXIMUM:
        reader.uleb128()
    page_bits = min(reader.uleb128(), 64) if flags & _HAS_PAGE_SIZE else _DEFAULT_PAGE_BITS
    return Memory(pages << page_bits, bool(flags & _IS_64), imported, bool(flags & _SHARED))


def _read_address(reader: Reader) -> int | None:
    """The value of a constant expression, or None if it depends on a global."""
    terms: list[int | None] = []
    while (opcode := reader.unsigned(1)) != _END:
        if opcode in _CONSTANT_BITS:
            terms.append(reader.sleb128() % (1 << _CONSTANT_BITS[opcode]))
        elif opcode == _GLOBAL_GET:
            reader.uleb128()
            terms.append(None)
        elif opcode in _ARITHMETIC and len(terms) >= 2:
            (operation, bits), right, left = _ARITHMETIC[opcode], terms.pop(), terms.pop()
            terms.append(None if left is None or right is None else operation(left, right) % (1 << bits))
        else:
            raise reader.error(f"holds an address with the unknown opcode {opcode:#x}")
    return terms[0] if len(terms) == 1 else None


def linking_symbols(linking: Reader) -> Iterator[LinkingSymbol]:
    """Yield the symbols of an object's `linking` section."""
    linking.uleb128()  # the version
    for subsection, part in _subsections(linking):
        for reader in vector(part) if subsection == _LINKING_SYMBOLS else ():
            kind, flags = reader.unsigned(1), reader.uleb128()
            defined = not flags & _SYMBOL_UNDEFINED
            if kind == SYMBOL_DATA:
                yield LinkingSymbol(kind, 0, read_name(reader), defined)
                for _ in ("segment", "offset", "size") if defined else ():
                    reader.uleb128()
                continue
            number = reader.uleb128()
            has_name = kind != _SYMBOL_SECTION and (defined or flags & _SYMBOL_HAS_NAME)
            yield LinkingSymbol(kind, number, read_name(reader) if has_name else None, defined)
