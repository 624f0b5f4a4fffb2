"""The places in an ELF file's data that a linker or the loader has yet to fill in."""

import numpy as np

from explorer.binary import relocation_kinds as kinds
from explorer.binary.elf_relocations import parse_table
from explorer.binary.elf_symbols import SymbolTable
from explorer.binary.fixups import FIXUP, Fixups
from explorer.binary.model import Binary
from explorer.binary.sections import SHT_CREL, SHT_REL, SHT_RELA, Section
from explorer.binary.symbols import NO_SECTION, Symbols

_SHT_ANDROID_REL, _SHT_ANDROID_RELA = 0x60000001, 0x60000002
_PACKED_TYPES = (SHT_CREL, _SHT_ANDROID_REL, _SHT_ANDROID_RELA)
_WIDEST_FIELD = 8
# The relocation that adds the load bias, from each machine's processor supplement.
_RELATIVE = {
    **dict.fromkeys((kinds.EM_386, kinds.EM_X86_64), 8),
    **dict.fromkeys((kinds.EM_RISCV, kinds.EM_LOONGARCH, kinds.EM_MIPS), 3),
    **dict.fromkeys((kinds.EM_PPC, kinds.EM_PPC64, kinds.EM_68K, kinds.EM_SPARC, kinds.EM_SPARCV9), 22),
    kinds.EM_S390: 12,
    kinds.EM_AMDGPU: 13,
    kinds.EM_ARM: 23,
    kinds.EM_AARCH64: 1027,
}


def is_data_table(section: Section) -> bool:
    """Tell whether a section may hold relocations of data, going by its type and name."""
    target = section.name.removeprefix(".rela").removeprefix(".rel")
    is_other = target.startswith((".text", ".debug", ".zdebug", ".eh_frame", ".gnu.debuglto_"))
    return section.type in (SHT_REL, SHT_RELA) and not is_other


def read_fixups(binary: Binary) -> Fixups:
    """Return the relocations of an object's data, or those that the loader applies to a linked file."""
    found, externals, is_complete = [np.empty(0, FIXUP)], list[str](), True
    symbol_tables: dict[int, Symbols] = {}
    for table in binary.sections:
        if table.type not in (SHT_REL, SHT_RELA, *_PACKED_TYPES):
            continue
        home = (
            binary.sections[table.info] if binary.is_object and table.info < len(binary.sections) else table
        )
        is_other = home.is_relocated or (home.is_code and not is_data_table(table))
        if is_other or not home.has_address or home.data is None:
            continue
        if table.data is None or table.type in _PACKED_TYPES:
            is_complete = False
            continue
        if table.link not in symbol_tables:
            symbol_tables[table.link] = _symbols(binary, table)
        found.append(_fixups(binary, table, symbol_tables[table.link], externals))
        found[-1]["address"] += np.uint64(home.address * binary.is_object)
    return Fixups(np.concatenate(found), externals, is_complete)


def _symbols(binary: Binary, table: Section) -> Symbols:
    if binary.is_object:
        return binary.symbols
    sections = binary.sections
    if not 0 < table.link < len(sections) or sections[table.link].link >= len(sections):
        return Symbols.empty()
    return SymbolTable(binary, [sections[table.link], sections[sections[table.link].link]]).columns()


def _fixups(binary: Binary, table: Section, symbols: Symbols, externals: list[str]) -> np.ndarray:
    """Return the rows of one table, and add the names of the undefined symbols in it to `externals`."""
    parsed = parse_table(binary, table)
    rows = np.zeros(len(parsed.offset), FIXUP)
    rows["address"], rows["byte_size"] = parsed.offset.view(np.uint64), binary.address_size
    rows["external"], rows["adds_contents"] = -1, parsed.addend is None
    is_named = (parsed.symbol > 0) & (parsed.symbol < len(symbols))
    for number in np.unique(parsed.number).tolist():
        chosen, kind = parsed.number == number, kinds.kind_of(binary.machine, number)
        # MIPS64 packs up to three relocations into the number, and the first says what it is.
        first = number & 0xFF if binary.machine == kinds.EM_MIPS else number
        if not binary.is_object and first == _RELATIVE.get(binary.machine):
            rows["is_understood"][chosen] = parsed.symbol[chosen] == 0
        elif kind is not None:
            rows["byte_size"][chosen] = 0 if kind == kinds.NONE else kind.bits // 8 or _WIDEST_FIELD
            rows["is_understood"][chosen] = is_named[chosen] & (kind.action == kinds.Action.SET)
    named = np.flatnonzero(is_named)
    own = parsed.symbol[named]
    is_undefined = symbols.section[own] == NO_SECTION
    rows["target"][named] = symbols.address[own] * ~is_undefined
    rows["external"][named[is_undefined]] = len(externals) + np.arange(np.count_nonzero(is_undefined))
    externals += symbols.names(own[is_undefined])
    # The loader copies a library's variable over the program's own, for as many bytes as the symbol has.
    is_copy = ~rows["is_understood"][named] & (symbols.address[own] == rows["address"][named])
    is_copy &= not binary.is_object
    rows["byte_size"][named[is_copy]] = symbols.byte_size[own[is_copy]]
    if parsed.addend is not None:
        rows["target"] += parsed.addend
    return rows[rows["byte_size"] > 0]
