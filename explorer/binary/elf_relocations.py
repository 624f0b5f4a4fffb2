"""The relocation tables of an ELF object's debug sections."""

from functools import partial

import numpy as np

from explorer.binary import relocations
from explorer.binary.contents import records
from explorer.binary.elf_symbols import SHN_COMMON, SHN_UNDEF, SymbolTable
from explorer.binary.model import Binary
from explorer.binary.relocation_kinds import EM_MIPS, kind_of
from explorer.binary.relocations import Externals, Relocations
from explorer.binary.sections import SHT_CREL, SHT_REL, SHT_RELA, Section
from explorer.binary.symbols import STT_TLS

_TABLE_TYPES = (SHT_REL, SHT_RELA, SHT_CREL)


def tables_for(binary: Binary, sections: list[Section]) -> list[Section]:
    """Return the relocation tables of those of `sections` that we fill in."""
    indices = {section.index for section in sections if section.is_relocated}
    return [table for table in binary.sections if table.type in _TABLE_TYPES and table.info in indices]


def relocate(binary: Binary, tables: list[Section], symbols: SymbolTable, first_address: int) -> None:
    """Give an object's sections addresses from `first_address` on, and fill in its debug data."""
    relocations.place_sections(binary, first_address)
    if not tables:
        return
    for table in tables:
        if table.type == SHT_CREL:
            binary.report(
                table.name, "compact relocations are not read; build without -Wa,--crel, or link the file"
            )
            table.data = None
    parsed = [(binary.sections[t.info], None if t.data is None else parse_table(binary, t)) for t in tables]
    rows, values = symbols.rows, symbols.values()
    is_homeless = (rows["shndx"] == SHN_UNDEF) | (rows["shndx"] == SHN_COMMON)
    is_external = is_homeless & (rows["name"] != 0) & (rows["info"] & 0xF != STT_TLS)
    externals = Externals(is_external, rows["size"], lambda chosen: binary.symbols.names(chosen))
    relocations.place_externals(binary, parsed, externals, values)
    relocations.apply_tables(
        binary, parsed, values, partial(kind_of, binary.machine), symbols.section_numbers()
    )


def parse_table(binary: Binary, table: Section) -> Relocations:
    """Return the rows of a REL or RELA section as columns."""
    size = binary.address_size
    has_addends = table.type == SHT_RELA
    rows = records(table.data, f"offset:u{size} info:u{size}" + f" addend:i{size}" * has_addends, binary)
    info = rows["info"]
    if size == 4:
        symbol, number = info >> 8, info & 0xFF
    elif binary.machine == EM_MIPS and binary.order == "little":
        # MIPS64 stores a 32-bit symbol and then four single bytes, whatever the byte order.
        symbol, number = info.astype(np.uint32), (info >> 32).astype(np.uint32).byteswap()
    else:
        symbol, number = info >> 32, info.astype(np.uint32)
    addend = rows["addend"].astype(np.int64).view(np.uint64) if has_addends else None
    return Relocations(rows["offset"].astype(np.int64), number, symbol.astype(np.int64), addend)
