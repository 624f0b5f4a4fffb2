"""The pointers that Apple's loader fills in, from its bind opcodes or from chains of fixups.

The layouts are those of <mach-o/loader.h> and <mach-o/fixup-chains.h>.
"""

from collections.abc import Callable, Iterator
from itertools import islice

from explorer.binary.fixups import Fixups, Pointer
from explorer.binary.model import Binary
from explorer.binary.symbols import read_names
from explorer.core.errors import DecodeError
from explorer.core.files import visible_text
from explorer.core.reader import Reader, sign_extend

_DONE, _LIBRARY, _LIBRARY_ULEB, _SPECIAL_LIBRARY, _SYMBOL, _TYPE, _ADDEND, _PLACE, _ADVANCE = range(9)
_BIND, _BIND_AND_SKIP, _BIND_AND_SKIP_WORDS, _BIND_MANY = range(9, 13)
_PTR_64, _PTR_64_OFFSET = 2, 6
_NO_CHAIN = 0xFFFF
# By the format of the imports: the bytes of an import, the bits before its name, and the bytes of its addend.
_IMPORTS = {1: (4, 9, 0), 2: (4, 9, 4), 3: (8, 32, 8)}


def bound_fixups(opcodes: bytes, segments: list[int], binary: Binary) -> Fixups:
    """Return the pointers into other libraries. In this scheme, a file's other pointers are plain."""
    return _collected(lambda: _binds(Reader(opcodes), segments, binary.address_size), binary)


def chained_fixups(table: bytes, binary: Binary) -> Fixups:
    """Return every pointer. In this scheme each is packed together with the distance to the next."""
    return _collected(lambda: _chains(table, binary), binary)


def _collected(read: Callable[[], Iterator[Pointer]], binary: Binary) -> Fixups:
    # Only damage gives more pointers than the file has room for.
    most = len(binary.arena) // binary.address_size
    try:
        pointers = list(islice(read(), most + 1))
    except DecodeError:
        return Fixups.of(is_complete=False)
    return Fixups.of(pointers) if len(pointers) <= most else Fixups.of(is_complete=False)


def _binds(reader: Reader, segments: list[int], word: int) -> Iterator[Pointer]:
    address, addend, symbol = 0, 0, ""
    while reader.remaining:
        opcode, operand = divmod(reader.unsigned(1), 16)
        if opcode == _SYMBOL:
            symbol = visible_text(bytes(iter(lambda: reader.unsigned(1), 0))).removeprefix("_")
        elif opcode == _ADDEND:
            addend = reader.sleb128()
        elif opcode == _PLACE and operand < len(segments):
            address = segments[operand] + reader.uleb128()
        elif opcode == _ADVANCE:
            address += reader.uleb128()
        elif opcode == _LIBRARY_ULEB:
            reader.uleb128()
        elif _BIND <= opcode <= _BIND_MANY:
            count = reader.uleb128() if opcode == _BIND_MANY else 1
            skip = reader.uleb128() if opcode in (_BIND_AND_SKIP, _BIND_MANY) else 0
            skip += operand * word * (opcode == _BIND_AND_SKIP_WORDS)
            for _ in range(count):
                yield Pointer(address, word, addend, symbol)
                address += word + skip
        elif opcode not in (_DONE, _LIBRARY, _SPECIAL_LIBRARY, _TYPE):
            raise reader.error(f"holds the unknown bind opcode {opcode}")


def _chains(table: bytes, binary: Binary) -> Iterator[Pointer]:
    header, base = Reader(table, 4), binary.image_base or 0
    starts, *listed = (header.unsigned(4) for _ in range(5))
    imports, segments = _imports(table, *listed), Reader(table, starts)
    for offset in dict.fromkeys(filter(None, [segments.unsigned(4) for _ in range(segments.unsigned(4))])):
        reader = Reader(table, starts + offset + 4)
        page_size, form, first, _, pages = map(reader.unsigned, (2, 2, 8, 4, 2))
        if form not in (_PTR_64, _PTR_64_OFFSET):
            raise reader.error(f"holds pointers in format {form}, which is not read")
        for page in range(pages):
            if (start := reader.unsigned(2)) != _NO_CHAIN:
                address = base + first + page * page_size + start
                yield from _chain(binary, address, base * (form == _PTR_64_OFFSET), imports)


def _imports(table: bytes, start: int, names: int, count: int, form: int) -> list[tuple[int, str]]:
    """Return the addend and the symbol of each import."""
    if form not in _IMPORTS:
        raise DecodeError(f"the imports are in format {form}, which is not read")
    (size, shift, addend_size), reader = _IMPORTS[form], Reader(table, start)
    offsets, addends = [], []
    for _ in range(count):
        offsets.append(names + (reader.unsigned(size) >> shift))
        addends.append(sign_extend(reader.unsigned(addend_size), 8 * addend_size) if addend_size else 0)
    return [(a, name.removeprefix("_")) for a, name in zip(addends, read_names(table, offsets), strict=True)]


def _chain(binary: Binary, address: int, base: int, imports: list[tuple[int, str]]) -> Iterator[Pointer]:
    step = 1
    while step:
        section, offset = binary.place(address) or (None, 0)
        if section is None or section.data is None:
            raise DecodeError("a chain of fixups leaves the sections")
        word = int.from_bytes(section.data[offset : offset + 8].tobytes(), "little")
        if not word >> 63:
            # The top byte of the address is stored above its lowest 36 bits.
            yield Pointer(address, 8, base + word % 2**36 + (word >> 36 & 0xFF) * 2**56)
        elif (number := word & 0xFFFFFF) < len(imports):
            addend, symbol = imports[number]
            yield Pointer(address, 8, addend + (word >> 24 & 0xFF), symbol)
        else:
            raise DecodeError("a fixup names no import")
        step = 4 * (word >> 51 & 0xFFF)
        address += step
