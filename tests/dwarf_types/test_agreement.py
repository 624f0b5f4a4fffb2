"""Names, sizes and constants read arrays and typedefs by the same rules."""

import struct

import pytest

from explorer import dwarf
from tests.dwarf.writer import ROOT, abbreviation, program, unit
from tests.dwarf_types.building import load_c

INT_AT = struct.pack("<I", 12)
MINUS_ONE = b"\x7f"


def array_of_int(bounds, address_size):
    """`bounds` lists the one dimension's attributes, each with its form and bytes. The array is entry 2."""
    table = [
        ROOT,
        abbreviation(2, "base_type", ("name", "string"), ("byte_size", "data1")),
        abbreviation(3, "array_type", ("type", "ref4"), children=True),
        abbreviation(4, "subrange_type", *(bound[:2] for bound in bounds or ())),
    ]
    dimension = b"" if bounds is None else b"\4" + b"".join(bound[2] for bound in bounds)
    body = b"\1\2int\0\4\3" + INT_AT + dimension + b"\0\0"
    return dwarf.load(program(table, unit(body, address_size=address_size)))


@pytest.mark.parametrize(
    ("bounds", "address_size", "name", "bit_size"),
    [
        ([("count", "data1", b"\3")], 8, "int[3]", 96),
        ([("upper_bound", "data1", b"\xff")], 8, "int[256]", 8192),
        ([("lower_bound", "sdata", MINUS_ONE), ("upper_bound", "data1", b"\1")], 8, "int[3]", 96),
        ([("upper_bound", "data4", b"\xff" * 4)], 4, "int[0]", 0),
        ([("upper_bound", "data4", b"\xff" * 4)], 8, f"int[{1 << 32}]", 32 << 32),
        ([("upper_bound", "data8", b"\xff" * 8)], 8, "int[0]", 0),
        ([("count", "sdata", MINUS_ONE)], 8, "int[]", 0),
        ([], 8, "int[]", 0),
        (None, 8, "int[]", 0),
        ([("count", "ref4", INT_AT)], 8, "int[]", -1),
        ([("count", "ref4", INT_AT), ("upper_bound", "data1", b"\1")], 8, "int[2]", 64),
        ([("lower_bound", "ref4", INT_AT), ("upper_bound", "data1", b"\1")], 8, "int[]", -1),
    ],
)
def test_an_array_has_one_length(bounds, address_size, name, bit_size):
    info = array_of_int(bounds, address_size)
    assert (info.types.type_name(2), info.catalogue.shapes.of([2], "bit_size")[0]) == (name, bit_size)


def test_long_chains_of_typedefs(tmp_path):
    chains = "".join(f"typedef s{n} s{n + 1}; typedef const u{n} u{n + 1};" for n in range(100))
    source = f"typedef struct {{ int a; }} s0; typedef unsigned char u0; {chains}"
    source += "s100 whole; static u100 most = 200; int get(void) { return most; }"
    info = load_c(tmp_path, source, compiler="clang", flags=["-O2"])
    whole, most = (int(info.find(name).index[0]) for name in ("whole", "most"))
    assert info.catalogue.is_struct_typed(whole) and not info.catalogue.is_struct_typed(most)
    assert info.entry(most)["const_value"].value == 200


@pytest.mark.parametrize(("hops", "is_circle"), [(1, False), (100, False), (1, True), (37, True)])
def test_a_constant_takes_its_sign_from_the_end_of_the_chain(hops, is_circle):
    table = [
        ROOT,
        abbreviation(2, "base_type", ("encoding", "data1"), ("byte_size", "data1")),
        abbreviation(3, "typedef", ("type", "ref4")),
        abbreviation(4, "variable", ("type", "ref4"), ("const_value", "data1")),
    ]
    offsets = [15 + 5 * hop for hop in range(hops)]
    targets = [offsets[hops // 2] if is_circle else 12, *offsets[:-1]]
    typedefs = b"".join(b"\3" + struct.pack("<I", target) for target in targets)
    variable = b"\4" + struct.pack("<I", offsets[-1]) + b"\xfe"
    info = dwarf.load(program(table, unit(b"\1\2\6\1" + typedefs + variable + b"\0")))
    assert info.entry(hops + 2)["const_value"].value == (0xFE if is_circle else -2)
