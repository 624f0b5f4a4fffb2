"""ELF, Mach-O, PE, COFF and Wasm files and archives as sections and symbols, decompressed and relocated."""

from explorer.binary.bundles import is_dsym
from explorer.binary.demangling import demangle
from explorer.binary.foreign import SNIFF_SIZE
from explorer.binary.foreign import describe as describe_foreign
from explorer.binary.loader import container_format, is_debug, read_binaries, read_binary
from explorer.binary.model import Binary, Problem
from explorer.binary.sections import Section
from explorer.binary.symbols import Symbols

__all__ = [
    "SNIFF_SIZE",
    "Binary",
    "Problem",
    "Section",
    "Symbols",
    "container_format",
    "demangle",
    "describe_foreign",
    "is_debug",
    "is_dsym",
    "read_binaries",
    "read_binary",
]
