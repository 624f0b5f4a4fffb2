"""Source lines in compiler-made DWARF. Objects for other machines stand in, with Ascend's header."""

import io
import json

import pytest
from elftools.elf.elffile import ELFFile

from explorer import ascend
from tests.ascend.inputs import FLAGS, code
from tests.support.needs import run

INLINED = """\
static inline __attribute__((always_inline)) int load(volatile int *p) { return *p + 1; }
static inline __attribute__((always_inline)) void copy(volatile int *p, int n) {
    for (int i = 0; i < n; i++)
        p[i] = load(p + n + i);
}
void first(volatile int *p) { copy(p, p[0]); }
void second(volatile int *p) {
    copy(p, p[1]);
    p[2] = load(p);
}
"""
# R_RISCV_32, _64, _ADD16 and _SUB16.
RISCV_AS_ASCEND = {1: 258, 2: 257, 34: 324, 38: 328}
CALLS = """\
.section .debug_abbrev
.byte 1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0, 0, 0  # a unit with stmt_list, low_pc and high_pc
.section .debug_info
.4byte 24
.2byte 4
.4byte 0
.byte 8, 1
.4byte 0
.8byte k_0
.4byte 28
.text
.file 1 "k.cpp"
.type k_0,@function
k_0:
.loc 1 10
call a
.loc 1 20
call b
nop
.loc 1 30
call c
.size k_0, .-k_0
"""


def as_ascend(path, relocations=None):
    image = bytearray(path.read_bytes())
    for table in ELFFile(io.BytesIO(image)).iter_sections("SHT_RELA"):
        for number, entry in enumerate(table.iter_relocations() if relocations else ()):
            if table.name.startswith(".rela.debug"):
                at = table["sh_offset"] + 24 * number + 8
                image[at : at + 4] = code(relocations[entry["r_info_type"]])
    image[18:20], image[48:52] = b"\x29\x10", code(FLAGS["910B"])
    return ascend.load(image)[0]


def stopped(kernel, entry, distance):
    return kernel.locate(f"pc start: 0x12c0a0000000, current: {0x12C0A0000000 + distance:#x}", entry).iloc[0]


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gdwarf-5", "-gdwarf-5 -ffunction-sections"])
@pytest.mark.parametrize("linked", [True, False])
def test_inline_chains_agree_with_llvm_symbolizer(tmp_path, flags, linked):
    # Relocations 257 and 258 mean the same on AArch64.
    (tmp_path / "k.c").write_text(INLINED)
    run("clang", "-c", "-O1", "--target=aarch64-linux-gnu", *flags.split(), "k.c", cwd=tmp_path)
    run("ld.lld", "--emit-relocs", "-Ttext=0", "-e", "first", "k.o", "-o", "k", cwd=tmp_path)
    kernel = as_ascend(tmp_path / ("k" if linked else "k.o"))
    start, size = next(
        (int(line[:16], 16), int(line[17:33], 16))
        for line in run("llvm-nm", "-S", tmp_path / "k").splitlines()
        if line.endswith("second")
    )
    addresses = map(hex, range(start, start + size, 4))
    answers = json.loads(
        run("llvm-symbolizer-19", "--output-style=JSON", "--obj=k", *addresses, cwd=tmp_path)
    )
    expected = [[(frame["FunctionName"], frame["Line"]) for frame in each["Symbol"]] for each in answers]
    chains = [stopped(kernel, "second", distance).inline_chain for distance in range(0, size, 4)]
    assert [[(frame.function, frame.line) for frame in chain] for chain in chains] == expected
    assert max(map(len, expected)) == 3


def test_line_tables_with_pairs_of_relocations(tmp_path):
    (tmp_path / "k.s").write_text(CALLS)
    run("llvm-mc-19", "--triple=riscv64", "--mattr=+relax", "--filetype=obj", "k.s", "-o=k.o", cwd=tmp_path)
    assert "R_RISCV_SUB16" in run("llvm-readelf", "-r", tmp_path / "k.o")
    kernel = as_ascend(tmp_path / "k.o", RISCV_AS_ASCEND)
    assert [stopped(kernel, "k_0", distance).line for distance in (4, 8, 16, 20)] == [10, 20, 20, 30]
