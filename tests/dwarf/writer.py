"""Writes small DWARF files byte by byte, for what no compiler here produces. Codes are the standard's."""

import struct

from elftools.dwarf.enums import ENUM_DW_AT, ENUM_DW_FORM, ENUM_DW_TAG


def uleb(number):
    low, rest = number & 0x7F, number >> 7
    return bytes([low | 0x80]) + uleb(rest) if rest else bytes([low])


def _code(table, prefix, name):
    return uleb(name if isinstance(name, int) else table[prefix + name])


def abbreviation(code, tag, *specs, children=False):
    """A spec is an attribute and a form, and for implicit_const the constant's bytes."""
    listed = b"".join(
        _code(ENUM_DW_AT, "DW_AT_", name) + _code(ENUM_DW_FORM, "DW_FORM_", form) + b"".join(constant)
        for name, form, *constant in specs
    )
    return uleb(code) + _code(ENUM_DW_TAG, "DW_TAG_", tag) + bytes([children]) + listed + b"\0\0"


def unit(body, *, version=4, order="little", offset_size=4, address_size=8, abbreviations_at=0):
    """With the defaults, the first entry is at offset 11."""
    table = abbreviations_at.to_bytes(offset_size, order)
    fields = bytes([1, address_size]) + table if version == 5 else table + bytes([address_size])
    rest = version.to_bytes(2, order) + fields + body
    return b"\xff\xff\xff\xff" * (offset_size == 8) + len(rest).to_bytes(offset_size, order) + rest


def elf(sections, *, order="little", machine=62, is_object=False):
    """A 64-bit file. A section is its name and bytes, and optionally its type, link and info."""
    prefix = "<" if order == "little" else ">"
    names = b"\0" + b"".join(section[0].encode() + b"\0" for section in sections) + b".shstrtab\0"
    headers, contents, name_at = bytes(64), b"", 1
    for name, data, *rest in [*sections, (".shstrtab", names, 3, 0, 0)]:
        kind, link, info = rest or (1, 0, 0)
        row_size = 24 if kind in (2, 4) else 0
        place = (64 + len(contents), len(data), link, info, 1, row_size)
        headers += struct.pack(prefix + "IIQQQQIIQQ", name_at, kind, 0, 0, *place)
        contents, name_at = contents + data, name_at + len(name) + 1
    ident = b"\x7fELF\2" + bytes([1 if order == "little" else 2, 1]) + bytes(9)
    layout = (64 + len(contents), 0, 64, 0, 0, 64, len(sections) + 2, len(sections) + 1)
    return (
        ident
        + struct.pack(prefix + "HHIQQQIHHHHHH", 2 - is_object, machine, 1, 0, 0, *layout)
        + contents
        + headers
    )


def program(abbreviations, info, order="little", machine=62, **others):
    """A linked file; other debug sections are named without their prefix."""
    named = {"abbrev": b"".join(abbreviations) + b"\0", "info": info, **others}
    return elf([(f".debug_{kind}", data) for kind, data in named.items()], order=order, machine=machine)


ROOT = abbreviation(1, "compile_unit", children=True)
