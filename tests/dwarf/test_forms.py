"""Every form and the oddities of vendors' toolchains, from bytes written as the standard lays them out."""

import struct

import pytest

from explorer import dwarf
from explorer.dwarf.spec import forms
from tests.dwarf.writer import ROOT, abbreviation, elf, program, uleb, unit

VENDOR_ATTRIBUTE = 0x3ABC


def samples(order, offset_size, root_offset):
    """For each form's code: bytes, and what they mean in the file that the test builds around them."""

    def fixed(value, width):
        return value.to_bytes(width, order)

    def by_width(codes, widths, stored, meaning):
        return {code: (fixed(stored, width), meaning) for code, width in zip(codes, widths, strict=True)}

    offset, missing = offset_size, None
    return {
        0x01: (fixed(0xFFFFFFFF81000123, 8), 0xFFFFFFFF81000123),
        0x03: (fixed(2, 2) + b"ab", b"ab"),
        0x04: (fixed(2, 4) + b"ab", b"ab"),
        0x05: (fixed(0xFE01, 2), 0xFE01),
        0x06: (fixed(0xFE010203, 4), 0xFE010203),
        0x07: (fixed(2**64 - 2, 8), 2**64 - 2),
        0x08: ("größe\0".encode(), "größe"),
        0x09: (uleb(200) + bytes(200), bytes(200)),
        0x0A: (b"\x02ab", b"ab"),
        0x0B: (b"\xc8", 200),
        0x0C: (b"\0", False),
        0x0D: (b"\xff\x7e", -129),
        0x0E: (fixed(5, offset), "second"),
        0x0F: (uleb(2**64 - 1), 2**64 - 1),
        **by_width((0x10, 0x11, 0x12, 0x13, 0x14), (offset, 1, 2, 4, 8), root_offset, 0),
        0x15: (uleb(root_offset), 0),
        0x16: (b"\x16\x05" + fixed(513, 2), 513),
        0x17: (fixed(0x1234, offset), 0x1234),
        0x18: (b"\x02\x77\x78", "DW_OP_breg7 rsp-8"),
        0x19: (b"", True),
        0x1E: (bytes(range(16)), bytes(range(16))),
        0x1F: (fixed(0, offset), "line"),
        0x21: (b"", -2),
        0x22: (b"\0", 0x40),
        0x23: (b"\0", 0x50),
        **by_width((0x1A, 0x1F02, 0x25, 0x26, 0x27, 0x28), (1, 1, 1, 2, 3, 4), 1, "second"),
        **by_width((0x1B, 0x1F01, 0x29, 0x2A, 0x2B, 0x2C), (1, 1, 1, 2, 3, 4), 1, 0x2000),
        0x2001: (b"\x01" + fixed(0x34, 4), 0x2034),
        **by_width((0x1C, 0x1D, 0x20, 0x24, 0x1F20, 0x1F21), (4, offset, 8, 8, offset, offset), 7, missing),
    }


@pytest.mark.parametrize("offset_size", [4, 8])
@pytest.mark.parametrize("order", ["little", "big"])
def test_every_form(order, offset_size):
    cases = samples(order, offset_size, 12 if offset_size == 4 else 24)
    assert cases.keys() == forms.FORMS.keys()
    bases = [(f"{table}_base", "sec_offset") for table in ("str_offsets", "addr", "loclists", "rnglists")]
    table, body = [abbreviation(1, "compile_unit", *bases, children=True)], b"\1" + bytes(4 * offset_size)
    for code, (form, (stored, _)) in enumerate(cases.items(), 2):
        spec = (VENDOR_ATTRIBUTE, form, b"\x7e" if form == 0x21 else b"")
        table.append(abbreviation(code, "variable", spec, ("decl_line", "data1")))
        body += bytes([code]) + stored + bytes([code])
    info = dwarf.load(
        program(
            table,
            unit(body + b"\0", version=5, order=order, offset_size=offset_size),
            order,
            str=b"skip\0second\0",
            line_str=b"line\0",
            str_offsets=bytes(offset_size) + (5).to_bytes(offset_size, order),
            addr=bytes(8) + (0x2000).to_bytes(8, order),
            loclists=(0x40).to_bytes(offset_size, order),
            rnglists=(0x50).to_bytes(offset_size, order),
        )
    )
    assert info.problems.empty
    assert info.table("variable", "decl_line").decl_line.tolist() == list(range(2, len(cases) + 2))
    for number, (form, (stored, meaning)) in enumerate(cases.items(), 1):
        entry = info.entry(number)
        found = entry[VENDOR_ATTRIBUTE]
        assert (found.text if found.kind == "expression" else found.value) == meaning, hex(form)
        assert entry.data[found.span.start - entry.offset : found.span.end - entry.offset] == stored


def test_vendor_tags_attributes_and_machines_show_their_numbers():
    table = [
        ROOT,
        abbreviation(2, 0x8ABC, (VENDOR_ATTRIBUTE, "data1"), ("location", "exprloc"), ("language", "data2")),
    ]
    info = dwarf.load(program(table, unit(b"\1\2\7\3\x53\xee\1\x23\x81\0"), machine=0xABCD))
    assert info.entries.tag.tolist() == ["DW_TAG_compile_unit", "DW_TAG_0x8abc"]
    assert info.table("DW_TAG_0x8abc", "DW_AT_0x3abc")["DW_AT_0x3abc"].tolist() == [7]
    assert info.entry(1)["language"].text == "DW_LANG_0x8123"
    assert (
        info.entry(1)["location"].text
        == "DW_OP_reg3 reg3, <unreadable, as it has the unknown operation 0xee: ee 01>"
    )


def test_abbreviation_codes_in_any_order_and_padding_after_units():
    table = [abbreviation(900, "member"), ROOT, abbreviation(7, "variable")]
    one = unit(b"\1" + uleb(900) + b"\7" + bytes(5))
    info = dwarf.load(program(table, one + bytes(6) + unit(b"\1\7") + bytes(3)))
    assert info.entries.tag.str.removeprefix("DW_TAG_").tolist() == [
        *("compile_unit", "member", "variable", "compile_unit", "variable")
    ]
    assert info.problems.empty


def test_a_reference_into_the_middle_of_an_entry_leads_nowhere():
    table = [ROOT, abbreviation(2, "variable", ("type", "ref4"))]
    info = dwarf.load(program(table, unit(b"\1\2" + struct.pack("<I", 13) + b"\0")))
    assert (info.entry(1)["type"].target, info.entry(1)["type"].raw) == (None, 13)
    assert info.type_name(1) == "<unknown>"
    assert info.at_offset(13).empty


def section_symbols(*sections):
    return bytes(24) + b"".join(struct.pack("<IBBHQQ", 0, 3, 0, section, 0, 0) for section in sections)


def relocations(*rows):
    return b"".join(
        struct.pack("<QIIq", offset, kind, symbol, addend) for offset, kind, symbol, addend in rows
    )


def test_an_object_whose_repeated_sections_refer_to_one_another():
    """As Arm's own compiler writes them."""
    first_table = ROOT + abbreviation(2, "variable", ("type", "ref_addr")) + b"\0"
    second_table = ROOT + abbreviation(2, "base_type", ("name", "string")) + b"\0"
    sections = [
        (".debug_abbrev", first_table),
        (".debug_abbrev", second_table),
        (".debug_info", unit(b"\1\2\0\0\0\0\0")),
        (".debug_info", unit(b"\1\2int\0\0")),
        (".rela.debug_info", relocations((6, 10, 1, 0), (13, 10, 3, 12)), 4, 7, 3),
        (".rela.debug_info", relocations((6, 10, 2, 0)), 4, 7, 4),
        (".symtab", section_symbols(1, 2, 4), 2, 8, 4),
        (".strtab", b"\0", 3, 0, 0),
    ]
    info = dwarf.load(elf(sections, is_object=True))
    assert info.entries.offset.tolist() == [11, 12, 11, 12]
    assert (info.entry(1)["type"].target, info.entry(1)["type"].text) == (3, "int")


def test_what_an_unknown_relocation_touches_is_unknown():
    specs = [
        ("name", "strp"),
        ("low_pc", "addr"),
        ("high_pc", "data1"),
        ("location", "exprloc"),
        ("decl_line", "data1"),
    ]
    sections = [
        (".debug_abbrev", ROOT + abbreviation(2, "variable", *specs) + b"\0"),
        (".debug_str", b"the producer\0"),
        (".debug_info", unit(b"\1\2" + bytes(12) + b"\x10\x09\x03" + bytes(8) + b"\x2a\0")),
        (".rela.debug_info", relocations(*[(offset, 222, 1, 4) for offset in (13, 17, 28)]), 4, 5, 3),
        (".symtab", section_symbols(2), 2, 6, 2),
        (".strtab", b"\0", 3, 0, 0),
    ]
    info = dwarf.load(elf(sections, is_object=True))
    entry = info.entry(1)
    assert "relocation type 222" in info.problems.message[0]
    assert [entry[name].kind for name in ("name", "low_pc", "high_pc")] == ["unknown"] * 3
    assert "relocation" in entry["name"].text
    assert (entry["location"].text, entry["decl_line"].value) == ("DW_OP_addr <unknown>", 42)
    assert info.table("variable", ["low_pc", "high_pc"])[["name", "low_pc", "high_pc"]].isna().all(axis=None)


def test_every_kind_of_row_in_a_location_list():
    def address(value):
        return value.to_bytes(8, "little")

    rows = [
        b"\x04\x01\x02\x01\x50",
        b"\x01\x01" + b"\x09\x00\x00" + b"\x04\x01\x02\x01\x51",
        b"\x02\x00\x01\x01\x52",
        b"\x03\x01\x10\x01\x53",
        b"\x06" + address(0x9000) + b"\x04\x00\x04\x01\x54",
        b"\x07" + address(5) + address(6) + b"\x01\x55",
        b"\x08" + address(5) + b"\x03\x00",
        b"\x06" + address(2**64 - 1) + b"\x04\x08\x10\x01\x50",
        b"\x05\x01\x56",
        b"\x77",
    ]
    table = [
        abbreviation(1, "compile_unit", ("low_pc", "addr"), ("addr_base", "sec_offset"), children=True),
        abbreviation(2, "variable", ("location", "sec_offset")),
    ]
    body = unit(b"\1" + address(0x100) + bytes(4) + b"\2" + bytes(5), version=5)
    info = dwarf.load(program(table, body, loclists=b"".join(rows), addr=address(0x1000) + address(0x2000)))
    assert info.entry(1)["location"].text.splitlines() == [
        "[0x101, 0x102): DW_OP_reg0 rax",
        "[0x2001, 0x2002): DW_OP_reg1 rdx",
        "[0x1000, 0x2000): DW_OP_reg2 rcx",
        "[0x2000, 0x2010): DW_OP_reg3 rbx",
        "[0x9000, 0x9004): DW_OP_reg4 rsi",
        "[0x5, 0x6): DW_OP_reg5 rdi",
        "[0x5, 0x8): (empty)",
        "<discarded by the linker>: DW_OP_reg0 rax",
        "elsewhere: DW_OP_reg6 rbp",
        "<the rest of the list is damaged or missing>",
    ]
