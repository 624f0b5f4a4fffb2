"""Objects, against a linker that is told to put their sections where we did."""

import struct

import pytest

from explorer.binary import read_binary
from tests.dwarf.writer import elf
from tests.support import needs

SOURCE = """
__thread int first, second;
extern int elsewhere(int *);
static int table[3] = {1, 2, 3};
int zeroed;
static inline int twice(int n) { return elsewhere(&table[n]) * 2; }
int one(int n) { int sum = 0; while (n--) sum += twice(n) + second; return sum; }
int other(int n) { return elsewhere(&zeroed) + first + n; }
"""
TARGETS = {
    "x86_64-linux-gnu": [],
    "i386-linux-gnu": [],
    "armv7a-linux-gnueabihf": [],
    "aarch64-linux-gnu": [],
    "aarch64_be-linux-gnu": [],
    "riscv32-linux-gnu": ["-mno-relax"],
    "riscv64-linux-gnu": ["-mno-relax"],
    "powerpc-linux-gnu": [],
    "powerpc64le-linux-gnu": [],
    "mips-linux-gnu": [],
    "mips64-linux-gnuabi64": [],
    "mips64el-linux-gnuabi64": [],
    "hexagon-linux-musl": ["-D__thread=", "-G0"],
    "sparcv9-linux-gnu": ["-D__thread=", "-fintegrated-as"],
}


@pytest.mark.slow
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("target", TARGETS)
def test_debug_sections_come_out_as_the_linker_writes_them(tmp_path, target, version):
    options = ["-O1", f"-gdwarf-{version}", "-ffunction-sections", "-fno-pic", "-ftls-model=local-exec"]
    options += [f"--target={target}", *TARGETS[target]]
    needs.run("clang", *options, "-xc", "-c", "-", "-o", "a.o", input=SOURCE, cwd=tmp_path)
    ours = read_binary(tmp_path / "a.o")
    placed = [
        s for s in ours.placed if s.byte_size and s.name.startswith((".text", ".data", ".bss", ".sbss"))
    ]
    script = "".join(f"{s.name} {s.address} : {{ *({s.name}) }}\n" for s in placed)
    (tmp_path / "script").write_text(f"SECTIONS {{ {script} . = 0x10000; .tbss : {{ *(.tbss) }} }}")
    link = ["-O0", "--no-check-sections", "--noinhibit-exec", "--defsym=elsewhere=0x8000", "-Tscript"]
    needs.run("ld.lld", *link, "a.o", "-o", "linked", cwd=tmp_path)
    linked = read_binary(tmp_path / "linked")
    assert not ours.problems
    for section in ours.sections:
        # The linker rewrites .eh_frame, so tests/unwind compares its rows instead.
        if section.data is not None and section.name != ".eh_frame":
            assert section.data.tobytes() == linked.data(section.name).tobytes(), section.name


def relocated(machine, contents, *relocations, is_object=True):
    """Each relocation is an offset, a type and an addend, against a symbol whose value is 0x100."""
    symbols = bytes(24) + struct.pack("<IBBHQQ", 0, 0, 0, 0xFFF1, 0x100, 0)
    table = b"".join(struct.pack("<QIIq", offset, kind, 1, addend) for offset, kind, addend in relocations)
    sections = [(".debug_info", contents), (".symtab", symbols, 2, 3, 0), (".strtab", b"\0", 3, 0, 0)]
    return read_binary(elf([*sections, (".rela", table, 4, 2, 1)], machine=machine, is_object=is_object))


@pytest.mark.parametrize(
    ("machine", "before", "relocations", "after"),
    [
        # RISC-V: a difference in a padded LEB128 number, and in the low six bits of a byte.
        (243, "80 80 00 55", [(0, 60, 300), (0, 61, 100)], "c8 81 00 55"),
        (243, "40", [(0, 53, 0x3F), (0, 52, 0x3A)], "45"),
        # LoongArch adds to what is there.
        (258, "ff 00", [(0, 107, 3), (0, 108, 1)], "81 01"),
        # Ascend: 257, 258, and the pair 324 and 328.
        (0x1029, "ff" * 8, [(0, 257, 2)], "02 01 00 00 00 00 00 00"),
        (0x1029, "ff" * 5, [(1, 258, 2)], "ff 02 01 00 00"),
        (0x1029, "01 00", [(0, 324, 0x20), (0, 328, 8)], "19 00"),
        # AVR: R_AVR_32, R_AVR_16, and R_AVR_DIFF16 on a difference that is already there.
        (83, "ff ff ff ff ff ff 07 00", [(0, 1, 2), (4, 4, 3), (6, 31, 9)], "02 01 00 00 03 01 07 00"),
        # Xtensa adds both the addend and what is there; R_XTENSA_PDIFF16 changes nothing.
        (94, "10 00 00 00 07 00", [(0, 1, 2), (4, 58, 9)], "12 01 00 00 07 00"),
        # MSP430, 32-bit SPARC and m68k.
        *[
            (machine, "ff" * 4, [(0, kind, 2)], "02 01 00 00")
            for machine, kind in ((105, 1), (2, 23), (4, 1))
        ],
    ],
)
def test_kinds_that_no_compiler_here_emits(machine, before, relocations, after):
    binary = relocated(machine, bytes.fromhex(before), *relocations)
    assert binary.data(".debug_info").tobytes() == bytes.fromhex(after)


def test_an_unknown_kind_is_a_problem_and_marks_only_its_value():
    binary = relocated(62, bytes(12), (0, 10, 1), (4, 200, 0), (8, 10, 3))
    section = binary.section(".debug_info")
    assert struct.unpack("<3I", section.data) == (0x101, 0, 0x103)
    assert [section.is_unknown(start, start + 4) for start in (0, 4, 8)] == [False, True, False]
    ((_, where, message),) = binary.problems
    assert where == ".debug_info+0x4"
    assert "relocation type 200" in message


def test_an_address_too_large_for_its_pointer_is_unknown():
    binary = relocated(83, bytes(4), (0, 4, 0xFEFF), (2, 4, 0xFF00))
    assert [binary.section(".debug_info").is_unknown(start, start + 2) for start in (0, 2)] == [False, True]
    assert "16-bit addresses" in binary.problems[0].message


def test_a_relocation_outside_its_section_is_a_problem():
    binary = relocated(62, bytes(8), (5, 10, 0), (1 << 63, 10, 0))
    assert binary.data(".debug_info").tobytes() == bytes(8)
    assert "2 places" in binary.problems[0].message


def test_a_linked_file_is_never_relocated():
    assert relocated(62, bytes(4), (0, 10, 1), is_object=False).data(".debug_info").tobytes() == bytes(4)


def test_an_address_maps_back_to_its_section_and_offset(case):
    binary = read_binary(case("obj/function-sections.o"))
    for name in ("sink", "scale", "pair_sum", "never_called"):
        row = binary.symbols.find(name)
        address, size = int(binary.symbols.address[row]), int(binary.symbols.byte_size[row])
        assert binary.place(address) == (binary.section(f".text.{name}"), 0)
        assert binary.place(address + size) == (binary.section(f".text.{name}"), size)


def test_a_common_symbol_is_not_mistaken_for_the_start_of_the_code(tmp_path):
    source = "int shared; int f(void) { return shared; }"
    needs.run("gcc", "-g", "-fcommon", "-xc", "-c", "-", "-o", tmp_path / "a.o", input=source)
    binary = read_binary(tmp_path / "a.o")
    (stand_in,) = binary.externals
    assert b"\x03" + stand_in.address.to_bytes(8, "little") in binary.data(".debug_info").tobytes()
    assert binary.place(stand_in.address)[0].name == "shared"


def test_a_section_with_compact_relocations_is_left_out_rather_than_misread():
    sections = [(".debug_info", bytes(4)), (".crel.debug_info", b"\x0c", 0x40000014, 0, 1)]
    binary = read_binary(elf(sections, is_object=True))
    assert binary.section(".debug_info").data is None
    assert "compact relocations" in binary.problems[0].message
