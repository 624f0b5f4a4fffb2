"""Damage anywhere in a container gives a result or an ExplorerError, from every question about addresses."""

import random
from contextlib import suppress

import pytest

from explorer import ExplorerError, dwarf, samples
from explorer.binary import read_binaries
from explorer.binary.wasm import read_module
from tests.binary.builds import built
from tests.dwarf.test_damage import ROUNDS, mutated

pytestmark = pytest.mark.slow

LOG = (
    "#1  0x0000000000000010 in main () at a.c:1\nscale+0x4/0x40\nsink\n.text+2 0x11a0\nwasm-function[1]:0x99"
)


def ask_everything(data):
    info = dwarf.load(data)
    starts = [section.address for section in info.binaries[0].placed if section.is_code][:8]
    addresses = [(start + step) % 2**64 for start in [0, *starts] for step in range(0, 400, 7)]
    questions = [
        lambda: (info.headers, info.sections, info.symbols.to_csv(), info.producers),
        lambda: (info.lookup(addresses).to_csv(), info.backtrace(LOG), info.problems),
        lambda: [info.variables_at(address) for address in addresses[::13][:12]],
        lambda: [
            (info.ranges(n), info.symbol_entry("counter", 0)) for n in info.index.with_tag("subprogram")[:3]
        ],
        lambda: info.globals(max_elements=2),
        lambda: info.footprint("section"),
        info.stack_use,
        lambda: [info.source_text(file) for file in info.lookup(addresses)["file"].dropna().unique()],
        *(lambda unit=unit: info.lines(unit).to_csv() for unit in info.units.index[:3]),
    ]
    if info.binaries[0].format == "wasm":
        parts = ("functions", "segments", "memories", "global_names")
        questions += [lambda part=part: getattr(read_module(data), part) for part in parts]
    for question in questions:
        with suppress(ExplorerError):
            question()


def fuzz(path):
    data, chance = path.read_bytes(), random.Random(path.name)
    sections = [section for section in read_binaries(path)[0].sections if section.stored_size]
    spans = [(section.file_offset, section.stored_size) for section in sections]
    spans += [(s.file_offset, s.stored_size) for s in sections if s.name == ".debug_line"] * 8
    # The file header, and the section headers at the end.
    spans += [(0, 64), (0, len(data)), *[(max(len(data) - 64 * len(sections), 0), 64 * len(sections))] * 8]
    # Mach-O and PE have theirs at the start, and their symbols after the last section.
    if not data.startswith((b"\x7fELF", b"\0asm")):
        end = max(start + size for start, size in spans[: len(sections)])
        spans += [(0, 80 * len(sections) + 400)] * 16 + [(end - 1, len(data) - end + 1)] * 8
    loaded = 0
    for _ in range(2 * ROUNDS):
        with suppress(ExplorerError):
            ask_everything(mutated(data, spans, chance))
            loaded += 1
    assert loaded


def test_mutations_of_the_sample():
    fuzz(samples.path("dwarf/inventory"))


@pytest.mark.parametrize(
    "name",
    [
        *("gcc-v2-O2", "clang-v5-O2", "z-zstd", "obj/z-zlib-gnu.o", "obj/libstatic.a", "obj/gcc-i386.o"),
        *("cross/riscv64.o", "cross/thumb-at-zero.elf", "cross/wasm32.o", "cross/wasm32.wasm", "link/prog"),
    ],
)
def test_mutations_of_the_corpus(case, name):
    fuzz(case(name))


@pytest.mark.parametrize(
    "name",
    [
        *(
            "arm64/shop",
            "arm64/shop.dSYM/Contents/Resources/DWARF/shop",
            "x86_64/start.o",
            "i386-macos/start.o",
        ),
        *("universal/shop.dSYM/Contents/Resources/DWARF/shop", "universal/libshop.a", "msvc/static.lib"),
        *("x86_64-gnu/shop.exe", "i686-gnu/shop.exe", "pdb/shop.dll", "x86_64-gnu/start.o", "link/big.o"),
    ],
)
def test_mutations_of_files_for_macos_and_windows(name):
    fuzz(built(name))
