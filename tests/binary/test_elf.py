"""Headers, sections and symbols, against pyelftools and llvm-cxxfilt."""

import os
import struct

import pytest
from elftools.elf.elffile import ELFFile

from explorer import ExplorerError, samples
from explorer.binary import container_format, read_binaries, read_binary
from explorer.binary.demangling import demangle
from explorer.binary.tables import symbol_table
from tests.dwarf.writer import elf
from tests.support import needs

SAMPLE = samples.path("dwarf/inventory")


@pytest.mark.parametrize("name", ["gxx-v5", "cross/ppc32be-v2.elf", "cross/riscv64.elf", "link/prog.debug"])
def test_sections_and_symbols(case, name):
    ours = read_binary(case(name), lambda section: True)
    with case(name).open("rb") as stream:
        theirs = ELFFile(stream)
        assert (ours.entry, ours.flags) == (theirs["e_entry"], theirs["e_flags"])
        for section, expected in zip(ours.sections, theirs.iter_sections(), strict=True):
            assert (section.name, section.address) == (expected.name, expected["sh_addr"])
            assert section.byte_size == expected["sh_size"]
            assert section.data.tobytes() == expected.data() if section.has_bytes else section.data is None
        listed = [
            (s.name, s["st_value"], s["st_size"])
            for s in theirs.get_section_by_name(".symtab").iter_symbols()
        ]
    symbols = ours.symbols
    assert (
        list(zip(symbols.names(), symbols.address.tolist(), symbols.byte_size.tolist(), strict=True))
        == listed
    )


def test_the_build_id(case):
    printed = needs.run("readelf", "-n", case("gcc-v5-O2"))
    assert f"Build ID: {read_binary(case('gcc-v5-O2')).build_id.hex()}\n" in printed


def test_thumb_functions_start_at_even_addresses(case):
    symbols = read_binary(case("cross/thumb-at-zero.elf")).symbols
    main = symbols.find("main")
    assert symbols.address[main] == 0
    assert symbols.containing([0, int(symbols.byte_size[main]) - 1, 1 << 40]).tolist() == [main, main, -1]


@pytest.mark.slow
def test_more_sections_than_the_header_can_count(tmp_path):
    parts = (f'.section .text.f{n},"ax"\nf{n}: nop\n' for n in range(66_000))
    (tmp_path / "many.s").write_text("".join(parts))
    needs.run("gcc", "-c", "many.s", cwd=tmp_path)
    binary = read_binary(tmp_path / "many.o")
    section, offset = binary.place(int(binary.symbols.address[binary.symbols.find("f65999")]))
    assert (section.name, offset) == (".text.f65999", 0)


def test_only_the_sections_asked_for_are_read_and_nothing_stays_open():
    descriptors = len(os.listdir("/dev/fd"))
    binary = read_binary(SAMPLE, lambda section: section.name == ".text")
    assert len(os.listdir("/dev/fd")) == descriptors
    assert [section.name for section in binary.sections if section.data is not None] == [".text"]
    assert binary.symbols.find("restock")


def test_a_large_section_arrives_whole_from_a_path_and_from_bytes(tmp_path):
    contents = os.urandom(1 << 20) * 17 + b"end"
    (tmp_path / "large").write_bytes(data := elf([(".debug_info", contents)]))
    for source in (tmp_path / "large", data):
        assert read_binary(source).data(".debug_info").tobytes() == contents


def test_a_section_outside_the_file_is_a_problem_and_the_others_are_read():
    data = bytearray(elf([(".debug_info", b"one"), (".debug_str", b"two")]))
    struct.pack_into("<Q", data, len(data) - 3 * 64 + 32, 1 << 60)
    binary = read_binary(bytes(data))
    assert [problem.where for problem in binary.problems] == [".debug_info"]
    assert (binary.data(".debug_info").tobytes(), binary.data(".debug_str").tobytes()) == (b"", b"two")


def test_sections_that_all_claim_the_same_bytes_are_refused():
    data = bytearray(elf([(".debug_info", bytes(100_000)), *[(".debug_str", b"")] * 50]))
    for number in range(2, 52):
        struct.pack_into("<QQ", data, len(data) - number * 64 + 24, 64, 100_000)
    with pytest.raises(ExplorerError, match="overlap"):
        read_binary(bytes(data))


def test_symbols_that_all_name_one_huge_string_are_refused():
    sections = [(".symtab", bytes(24 * 100_000), 2, 2, 0), (".strtab", b"x" * (1 << 20) + b"\0", 3, 0, 0)]
    with pytest.raises(ExplorerError, match="names overlap"):
        read_binary(elf(sections)).symbols.names()


def test_a_file_that_is_cut_off_says_so():
    with pytest.raises(ExplorerError, match=r"cut off.*section headers.*of 3,000"):
        read_binary(SAMPLE.read_bytes()[:3000])


def test_bitcode_is_named(tmp_path):
    needs.run("clang", "-flto", "-xc", "-c", "-", "-o", tmp_path / "a.o", input="int a;")
    assert container_format(tmp_path / "a.o") is None
    with pytest.raises(ExplorerError, match="LLVM bitcode"):
        read_binaries(tmp_path / "a.o")


@pytest.mark.parametrize(
    ("start", "named"),
    [
        (b"", "empty"),
        (b"MZ\x90\0", "PE file"),
        (b"\xca\xfe\xba\xbe\0\0\0\2", "cut off.*list of slices"),
        (b"Microsoft C/C++ MSF 7.00", "PDB file.*open its program"),
        (b"\xca\xfe\xba\xbe\0\0\0\x41", "Java class"),
        (b"\xfd7zXZ\0", "xz-compressed"),
        (b"!<arch>\ndebian-binary   ", "dpkg-deb"),
        (b"/* GNU ld script\n", "linker script"),
        (b"\0asm\x0d\0\1\0", "Wasm component"),
        (b"int main() {}", "is text"),
    ],
)
def test_other_files_are_named(start, named):
    with pytest.raises(ExplorerError, match=named):
        read_binaries(start)


def test_cpp_names_read_as_llvm_gives_them():
    symbols = symbol_table([read_binary(SAMPLE)])
    printed = needs.run("llvm-cxxfilt", *symbols["symbol"]).splitlines()
    assert symbols["name"].tolist() == printed
    assert "shop::Till::sell(item&, shop::Offer const&)" in printed


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"),
        ("_ZN5alloc3vec12Vec$LT$T$GT$4push17h0123456789abcdefE", "alloc::vec::Vec<T>::push"),
        ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
        ("_Z3fooi@@LIB_1.0", "foo(int)@@LIB_1.0"),
        ("draw__3Boxi", "draw__3Boxi"),
        ("_Znot", "_Znot"),
    ],
)
def test_demangling(symbol, name):
    assert demangle(symbol) == name


def test_names_built_to_exhaust_a_demangler_do_not():
    doubling = "_Z1f1AIiE" + "".join(
        f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVW"
    )
    for symbol in (doubling, "_Z1f" + "P" * 200_000 + "i", "_RINvC1a1b" + "R" * 200_000 + "uE"):
        assert len(demangle(symbol)) < 2_000_000
