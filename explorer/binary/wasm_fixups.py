"""The pointers in the data of a Wasm object, as the tool conventions' Linking.md describes them."""

from bisect import bisect_right
from collections.abc import Iterator

from explorer.binary.fixups import Fixups, Pointer
from explorer.binary.model import Binary
from explorer.binary.wasm_module import SYMBOL_DATA, Module, linking_symbols, vector
from explorer.core.errors import DecodeError

# The bytes that each type of relocation fills. TABLE_INDEX_I32 and I64 point at functions.
_TO_FUNCTIONS, _TO_DATA = {2: 4, 19: 8}, {5: 4, 16: 8}


def object_fixups(binary: Binary) -> Fixups:
    """Return the relocations of an object's data segments."""
    try:
        return Fixups.of(_pointers(Module(binary.arena.tobytes(), binary)))
    except DecodeError:
        return Fixups.of(is_complete=False)


def _pointers(module: Module) -> Iterator[Pointer]:
    table = module.contents("reloc.DATA", custom=True)
    if not table.remaining:
        return
    symbols = list(linking_symbols(module.contents("linking", custom=True)))
    imported = dict(enumerate(name.partition(".")[2] for name in module.imported_function_names))
    starts, origin = list(module.segments_by_offset), module.contents("data").position
    table.uleb128()  # the section's index
    for reader in vector(table):
        kind, position, number = reader.unsigned(1), origin + reader.uleb128(), reader.uleb128()
        size, row = _TO_DATA.get(kind) or _TO_FUNCTIONS.get(kind), bisect_right(starts, position) - 1
        if size is None or row < 0 or number >= len(symbols):
            raise reader.error("holds a relocation that is not understood")
        address, symbol = (module.segments[row].address or 0) + position - starts[row], symbols[number]
        addend = reader.sleb128() if kind in _TO_DATA else 0
        if symbol.kind == SYMBOL_DATA and symbol.is_defined:
            # An object is written as if it were linked on its own.
            yield Pointer(address, size, int.from_bytes(module.data[position : position + size], "little"))
        else:
            name = symbol.name or imported.get(symbol.number)
            yield Pointer(address, size, addend, name, is_understood=name is not None)
