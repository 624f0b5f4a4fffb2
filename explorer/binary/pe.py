"""PE programs and DLLs. pefile reads what they add to COFF: the image's base, exports, imports and PDB."""

import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import pefile

from explorer.binary import coff
from explorer.binary.model import Binary, no_fixups
from explorer.binary.relocation_kinds import EM_X86_64
from explorer.binary.sections import Want
from explorer.binary.signatures import pe_signature_offset
from explorer.binary.symbols import NO_SECTION, STT_FUNC, STT_NOTYPE, STT_OBJECT, Symbols
from explorer.binary.window import Window
from explorer.core.errors import DecodeError
from explorer.core.files import visible_text

_DOS_HEADER_SIZE = 64
_MOST_EXPORTS = 1 << 16
_FUNCTION_RANGE = np.dtype([("start", "<u4"), ("end", "<u4"), ("unwinding", "<u4")])


def read_pe(window: Window, path: Path | None, want: Want) -> Binary:
    """Read a program or DLL. Its addresses include the base that it was linked for, as DWARF's do."""
    offset = pe_signature_offset(window.read(0, _DOS_HEADER_SIZE, "the DOS header")) + 4
    binary, symbols, _ = coff.read_tables(window, path, want, offset)
    image = _open_image(window, binary)
    header = image.OPTIONAL_HEADER
    binary.kind = "DLL" if image.FILE_HEADER.IMAGE_FILE_DLL else "executable"
    binary.address_size = 8 if image.PE_TYPE == pefile.OPTIONAL_HEADER_MAGIC_PE_PLUS else 4
    binary.image_base = header.ImageBase
    binary.entry = header.AddressOfEntryPoint and (header.ImageBase + header.AddressOfEntryPoint) % 2**64
    for section in binary.sections:
        section.address = (section.address + header.ImageBase) % 2**64
    if binary.kind == "DLL" and header.DATA_DIRECTORY and header.DATA_DIRECTORY[0].VirtualAddress:
        binary.export_directory = header.ImageBase + header.DATA_DIRECTORY[0].VirtualAddress
    _read_identity(image, binary)
    binary.read_fixups = no_fixups
    binary.read_symbols = (
        symbols.columns if len(symbols.rows) else partial(replace, _linking_symbols(image, binary))
    )
    if binary.section(".debug_i"):
        binary.dwarf_elsewhere = (
            "the linker cut the names of the DWARF sections to 8 bytes, so they cannot be told apart. "
            "Link with lld-link /debug:dwarf, or with MinGW"
        )
    return binary


def _open_image(window: Window, binary: Binary) -> pefile.PE:
    """pefile wants the file as bytes. The debug sections at its end are most of it, and are left out."""
    ends = [s.file_offset + s.stored_size for s in binary.sections if s.is_allocated and s.has_bytes]
    data = window.head(max([1 << 16, *ends]))
    try:
        return pefile.PE(data=data, fast_load=True, max_symbol_exports=_MOST_EXPORTS)
    except Exception as error:  # On damaged headers it raises errors of many types.
        raise DecodeError(f"{window.name} has a damaged PE header: {error}") from None


def _directory(image: pefile.PE, binary: Binary, name: str) -> Any:
    """Return what pefile makes of a data directory, such as "EXPORT", or None."""
    try:
        image.parse_data_directories([pefile.DIRECTORY_ENTRY[f"IMAGE_DIRECTORY_ENTRY_{name}"]])
    except Exception as error:
        binary.report(f"{name.lower()} directory", f"it is damaged: {error}")
    return getattr(image, f"DIRECTORY_ENTRY_{name}", None)


def _read_identity(image: pefile.PE, binary: Binary) -> None:
    """A CodeView record holds the build's GUID, and the path of the PDB if the linker wrote one."""
    for found in _directory(image, binary, "DEBUG") or []:
        if getattr(found.entry, "CvSignature", None) == b"RSDS":
            binary.build_id = uuid.UUID(bytes_le=found.entry.__pack__()[4:20]).bytes
        if pdb := getattr(found.entry, "PdbFileName", b"").partition(b"\0")[0]:
            binary.dwarf_elsewhere = (
                f"the debug information is in {PureWindowsPath(visible_text(pdb)).name}, a PDB file, "
                "which is not read, so there is no tree. For DWARF, build with MinGW, or clang -gdwarf"
            )


def _linking_symbols(image: pefile.PE, binary: Binary) -> Symbols:
    """Return the exports and imports, which are all the names that a program without a symbol table has."""
    rows, sizes = [], _function_sizes(image, binary)
    for export in getattr(_directory(image, binary, "EXPORT"), "symbols", []):
        address = (image.OPTIONAL_HEADER.ImageBase + (export.address or 0)) % 2**64
        if export.name and not export.forwarder and (place := binary.place(address)):
            kind = STT_FUNC if place[0].is_code else STT_OBJECT
            rows.append(
                (visible_text(export.name), address, sizes.get(export.address, 0), kind, place[0].index)
            )
    for library in _directory(image, binary, "IMPORT") or []:
        rows += [
            (visible_text(one.name), 0, 0, STT_NOTYPE, NO_SECTION) for one in library.imports if one.name
        ]
    return Symbols.from_rows(rows)


def _function_sizes(image: pefile.PE, binary: Binary) -> dict[int, int]:
    """Nameless functions lie between the exports, so only x86-64's table for unwinding tells their sizes."""
    section = binary.section(".pdata")
    if section is None or binary.machine != EM_X86_64:
        return {}
    data = image.__data__[section.file_offset : section.file_offset + section.stored_size]
    ranges = np.frombuffer(data, _FUNCTION_RANGE, len(data) // _FUNCTION_RANGE.itemsize)
    return dict(zip(ranges["start"].tolist(), (ranges["end"] - ranges["start"]).tolist(), strict=True))
