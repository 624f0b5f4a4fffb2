import re
import struct

import pytest

from explorer import DecodeError, ExplorerError, dwarf
from explorer.dwarf.lines.line_tables import join_path
from tests.dwarf.writer import abbreviation, program, unit
from tests.support import needs

FLAGS = ["is_stmt", "basic_block", "prologue_end", "epilogue_begin", "end_sequence"]
END = b"\0\1\1"


@pytest.mark.parametrize(
    "name",
    [
        *("gcc-v2-O2", "clang-v3-O2", "gcc-v4-O2", "gcc-v5-O2", "clang-dwarf64", "mixed-versions", "gxx-v5"),
        *("gc-bfd", "cross/riscv64.o", "cross/ppc32be-v2.elf", "cross/wasm32.wasm", "split/gcc-v5"),
    ],
)
def test_rows_are_those_that_llvm_prints(case, name):
    info = dwarf.load(case(name))
    units = info.units.index[info.units["kind"].isin(["compile", "skeleton"])]
    ours = [
        (row.address, row.line, row.column, row.discriminator, {flag for flag in FLAGS if getattr(row, flag)})
        for number in units
        for row in info.lines(number).itertuples()
        # llvm-dwarfdump leaves out the rows that a linker marked as discarded.
        if not (row.discarded and row.address >= 0xFFFFFFFF)
    ]
    printed = needs.run("llvm-dwarfdump-19", "--debug-line", case(name))
    rows = re.findall(r"^0x(\w{16}) +(\d+) +(\d+) +\d+ +\d+ +(\d+) +\d+ (.*)$", printed, re.MULTILINE)
    assert ours == [(int(at, 16), *map(int, numbers), set(flags.split())) for at, *numbers, flags in rows]
    assert ours


def test_a_split_unit_has_the_rows_of_its_skeleton(case):
    info = dwarf.load(case("split/clang-v5"))
    skeleton, split = info.units.index[info.units["name"].str.endswith("util.c")]
    assert info.lines(split).equals(info.lines(skeleton))
    assert {"scale", "leaf"} <= set(info.lines(split)["function"])


def table(opcodes, version=4, operations=1, line_range=14):
    lengths = bytes([0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2])
    header = (
        bytes([4, operations, 1, 0xFB, line_range, 14]) + lengths + b"inc\0\0" + b"a.c\0\0\0\0b.h\0\1\0\0\0"
    )
    rest = struct.pack("<HI", version, len(header)) + header + opcodes
    return struct.pack("<I", len(rest)) + rest


def load(*tables):
    root = abbreviation(1, "compile_unit", ("stmt_list", "sec_offset"), ("comp_dir", "string"))
    offsets = [sum(map(len, tables[:number])) for number in range(len(tables))]
    units = b"".join(unit(b"\1" + struct.pack("<I", offset) + b"/src\0") for offset in offsets)
    return dwarf.load(program([root], units, line=b"".join(tables)))


def test_opcodes_that_compilers_seldom_write():
    vendor, vendor_extended = b"\x0d\x81\1\2", b"\0\3\x80ab"
    rows = load(
        table(b"\7\1" + vendor + vendor_extended + b"\4\2\x09\3\0\x0b\1" + b"\4\x63\x08" + END)
    ).lines(0)
    # const_add_pc advances by (255 - 14) // 14 instructions of four bytes; fixed_advance_pc by bytes.
    assert rows["address"].tolist() == [0, 3, 3 + 17 * 4]
    assert rows["file"].fillna("").tolist() == ["/src/a.c", "/src/inc/b.h", ""]
    assert (rows["basic_block"].tolist(), rows["epilogue_begin"].tolist()) == ([1, 0, 0], [0, 1, 0])


def test_several_operations_to_an_instruction():
    assert load(table(b"\2\2\1\2\2\1" + END, operations=3)).lines(0)["address"].tolist() == [0, 4, 4]


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        (table(END, version=9), "version"),
        (b"\xf0\xff\xff\x0f" + table(END)[4:], "does not fit"),
        (table(END)[:6] + b"\x14" + table(END)[7:], "header"),
        (table(b"\1"), "breaks off"),
        (table(b"\x20" + END, line_range=0), "breaks off"),
    ],
)
def test_a_damaged_table_is_named_and_the_others_are_read(damaged, message):
    info = load(damaged, table(b"\1" + END))
    with pytest.raises(DecodeError, match=f"table at 0x0.*{message}"):
        info.lines(0)
    assert info.problems["where"].tolist() == [".debug_line, table at 0x0"]
    assert len(info.lines(1)) == 2


@pytest.mark.parametrize("number", [-1, 1, "a.c", None])
def test_a_unit_that_is_not_there(number):
    with pytest.raises(ExplorerError, match="no unit"):
        load(table(END)).lines(number)


def test_paths_from_windows():
    assert join_path("C:\\work", "src", "a.c") == "C:\\work\\src\\a.c"
    assert join_path("/build", "D:/sdk", "a.h") == "D:/sdk/a.h"
