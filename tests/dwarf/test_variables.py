"""Variables against gdb, and against expressions whose meaning the standard gives."""

import re
import struct

import pytest

from explorer import ExplorerError, dwarf, samples
from tests.dwarf.writer import ROOT, abbreviation, program, unit
from tests.support import needs

# For each address, the variables of every block around it, as gdb's own reader sees them.
# It lists some inlined ones twice, hence the sets.
GDB_SCRIPT = """
for address in {addresses}:
    block, names = gdb.block_for_pc(address), []
    while block.superblock and block.superblock.superblock:
        names += [s.name for s in block if s.is_variable or s.is_argument or s.is_constant]
        block = block.superblock
    print("scope", *sorted(set(names)))
"""


def gdb(path, *commands):
    return needs.run("gdb", "-q", "-nx", "-batch", *(f"-ex={command}" for command in commands), path)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["gcc-v5-O0", "gcc-v2-O2", "gcc-v5-O2", "gcc-lto", "dwz/alt-a", "split/gcc-v5"]
)
def test_the_variables_in_scope_are_those_that_gdb_finds(case, tmp_path, name):
    info = dwarf.load(case(name))
    text = info.binaries[0].section(".text")
    addresses = info.lookup(range(text.address, text.address + text.byte_size, 5)).dropna(subset="entry")[
        "address"
    ]
    addresses = addresses.unique().tolist()
    (tmp_path / "scopes.py").write_text(GDB_SCRIPT.format(addresses=addresses))
    printed = gdb(case(name), f"source {tmp_path / 'scopes.py'}")
    expected = [line.split()[1:] for line in printed.splitlines() if line.startswith("scope")]
    assert [sorted(set(info.variables_at(address)["name"].dropna())) for address in addresses] == expected


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gcc-v4-O2", "gcc-v5-O2", "clang-v4-O2", "clang-v5-O2"])
def test_registers_and_their_ranges_are_those_that_gdb_prints(case, name):
    info = dwarf.load(case(name))
    checked = 0
    for paragraph in gdb(case(name), "info scope scale").split("Symbol ")[1:]:
        for low, high, register in re.findall(r"Range (\w+)-(\w+): a variable in \$(\w+)\n", paragraph):
            for address in {int(low, 16), int(high, 16) - 1} if low != high else ():
                rows = info.variables_at(address).query("function == 'scale'").set_index("name")
                found = rows.loc[paragraph.split()[0], ["kind", "location", "low", "high"]].tolist()
                assert found == ["register", register, int(low, 16), int(high, 16)]
                checked += 1
    assert checked > 6


def test_each_inline_frame_has_its_own_variables():
    rows = dwarf.load(samples.path("dwarf/inventory")).variables_at("restock+0x17")
    assert rows.groupby(["depth", "function"])["name"].agg(" ".join).to_dict() == {
        (0, "round_to_boxes"): "count boxes",
        (1, "shortfall"): "item wanted missing",
        (2, "restock"): "first wanted deliveries ordered item amount",
    }
    assert rows["role"].tolist()[:2] == ["parameter", "variable"]


def variable(form, value, attribute="location", encoding=5, frame_base=b"\x9c", **sections):
    """A four-byte variable in a function from 0x100 to 0x200, looked at from 0x180."""
    code = ("low_pc", "addr"), ("high_pc", "data2"), ("frame_base", "exprloc")
    table = [
        ROOT,
        abbreviation(2, "base_type", ("name", "string"), ("encoding", "data1"), ("byte_size", "data1")),
        abbreviation(3, "subprogram", *code, children=True),
        abbreviation(4, "variable", ("type", "ref1"), (attribute, form)),
    ]
    function = b"\3" + struct.pack("<QHB", 0x100, 0x100, len(frame_base)) + frame_base
    body = b"\1\2t\0" + bytes([encoding, 4]) + function + b"\4\x0d" + value + b"\0\0"
    rows = dwarf.load(program(table, unit(body, version=5), **sections)).variables_at(0x180)
    return tuple(rows.iloc[0][["kind", "location"]])


def located(expression, **options):
    data = bytes.fromhex(expression)
    return variable("exprloc", bytes([len(data)]) + data, **options)


@pytest.mark.parametrize(
    ("expression", "kind", "location"),
    [
        ("", "optimised out", "optimised out"),
        ("53", "register", "rbx"),
        ("90 11 f0", "register", "xmm0"),
        ("91 6c", "stack slot", "[CFA-20]"),
        ("77 08", "stack slot", "[rsp+8]"),
        ("73 08", "memory", "[rbx+8]"),
        ("91 6c 06", "memory", "[*(CFA-20)]"),
        ("91 6c 9f", "computed", "= CFA-20"),
        ("03 10 20 00 00 00 00 00 00", "static", "[0x2010]"),
        ("0c 08 00 00 00 9b", "thread-local", "thread-local offset 8"),
        ("35 9f", "constant", "5"),
        ("0c d6 ff ff ff 9f", "constant", "-42"),
        ("9e 04 ff ff ff ff", "constant", "-1"),
        ("a3 01 55 9f", "computed", "= rdi@entry"),
        ("70 01 33 1e 32 1c 9f", "computed", "= ((rax+1) * 3)-2"),
        ("70 00 12 1e 9f", "computed", "= DW_OP_breg0 rax+0, DW_OP_dup, DW_OP_mul"),
        ("50 93 01 93 01 31 9f 93 02", "pieces", "byte 0: rax; byte 1: optimised out; bytes 2-3: 1"),
        ("50 9d 03 00 51 9d 05 00", "pieces", "bits 0-2: rax; bits 3-7: rdx"),
        ("93 04", "optimised out", "optimised out"),
    ],
)
def test_expressions(expression, kind, location):
    assert located(expression) == (kind, location)


def test_a_slot_counts_from_the_frame_base():
    assert located("91 7c", frame_base=b"\x56") == ("stack slot", "[rbp-4]")
    assert located("91 7c", frame_base=b"\x77\x10") == ("stack slot", "[rsp+12]")
    assert located("91 7c", frame_base=b"\x91\0") == ("stack slot", "[frame base-4]")


def test_constants_are_read_by_their_type():
    assert located("9e 04 00 00 c0 3f", encoding=4) == ("constant", "1.5")
    assert located("11 7f 9f", encoding=7) == ("constant", "4294967295 (0xffffffff)")
    assert variable("data4", b"\xfe\xff\xff\xff", "const_value") == ("constant", "-2")


def test_lists_with_gaps_defaults_and_damage():
    def listed(*entries):
        return variable("sec_offset", bytes(4), loclists=b"".join(entries))

    def bounded(low, high, expression):
        return b"\7" + struct.pack("<QQB", low, high, 1) + expression

    assert listed(bounded(0x100, 0x180, b"\x50"), bounded(0x180, 0x181, b"\x53"), b"\0")[1] == "rbx"
    assert listed(bounded(0x100, 0x180, b"\x50"), b"\0")[0] == "optimised out"
    assert listed(bounded(0x100, 0x180, b"\x50"), b"\5\1\x55\0")[1] == "rdi"
    assert listed(bounded(0x100, 0x180, b"\x50"), b"\x7f")[0] == "unknown"
    assert located("ff")[0] == "unknown"


def test_outside_any_function_there_are_none_and_two_addresses_are_refused():
    info = dwarf.load(samples.path("dwarf/inventory"))
    assert info.variables_at(0).empty
    with pytest.raises(ExplorerError, match="one address"):
        info.variables_at([1, 2])
