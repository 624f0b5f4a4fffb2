"""Inline chains against llvm-symbolizer, and where that is wrong, against the same sources built plainly."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest

from explorer import ExplorerError, dwarf, samples
from tests.support import needs

PLACE = ["function", "file", "line", "column"]


def chains(frame):
    filled = frame.fillna({"function": "", "file": "", "line": 0, "column": 0})
    found = [[] for _ in range(frame["asked"].max() + 1)]
    for asked, *place in zip(*(filled[name].tolist() for name in ["asked", *PLACE]), strict=True):
        found[asked].append(tuple(place))
    return found


def symbolized(path, addresses):
    options = ["--functions=short", "--output-style=JSON", f"--obj={path}"]
    printed = needs.run("llvm-symbolizer-19", *options, input="\n".join(map(hex, addresses)))
    return [
        [
            (frame["FunctionName"], frame["FileName"], frame["Line"], frame["Column"])
            for frame in answer["Symbol"]
        ]
        for answer in map(json.loads, printed.splitlines())
    ]


def code_addresses(info):
    text = info.binaries[0].section(".text") or info.binaries[0].section("code")
    return range(text.address, text.address + text.byte_size)


def symbol_addresses(info, name):
    symbol = info.symbols[info.symbols["symbol"] == name].iloc[0]
    return range(symbol["address"], symbol["address"] + symbol["byte_size"])


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *(f"{compiler}-v{version}-O2" for compiler in ("gcc", "clang") for version in (2, 3, 4, 5)),
        *("gcc-dwarf64", "clang-dwarf64", "mixed-versions", "clang-line-only", "gxx-v5", "clangxx-types-v5"),
        *("gcc-lto", "clang-lto", "gc-bfd", "gc-lld", "dwz/partial", "link/prog", "z-zstd", "non-ascii"),
        *("obj/gcc-i386.o", "cross/riscv64.o", "cross/mips64el.o", "cross/s390x.o", "cross/bpf.o"),
        *("cross/ppc32be-v2.elf", "cross/arm-emit-relocs.elf", "cross/wasm32.o", "cross/wasm32.wasm"),
    ],
)
def test_every_byte_of_code(case, name):
    info = dwarf.load(case(name))
    addresses = code_addresses(info)
    frame = info.lookup(addresses)
    assert chains(frame) == symbolized(case(name), addresses)
    assert frame["function"].notna().any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "package"),
    [("/usr/bin/python3.11d", "python3.11-dbg"), ("/lib/x86_64-linux-gnu/libc.so.6", "libc6-dbg")],
)
def test_random_addresses_in_real_files(path, package):
    info = dwarf.load(needs.system_file(path, package))
    if not len(info.index):
        needs.missing(f"Debian's {package} is not installed")
    span = code_addresses(info)
    addresses = np.random.default_rng(4).integers(span.start, span.stop, 20_000).tolist()
    assert chains(info.lookup(addresses)) == symbolized(path, addresses)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        *[(name, "gcc-v5-O2") for name in ("split/gcc-v5", "dwz/alt-a", "dwz/sup-a", "z-zlib-gnu")],
        *[
            ("split/gcc-v4", "gcc-v4-O2"),
            ("split/clang-v4", "clang-v4-O2"),
            ("split/clang-v5", "clang-v5-O2"),
        ],
    ],
)
def test_split_and_shared_builds_answer_as_plain_ones(case, name, plain):
    def by_base_name(found):
        return [[(f, os.path.basename(file), *place) for f, file, *place in chain] for chain in found]

    info = dwarf.load(case(name))
    addresses = code_addresses(info)
    assert by_base_name(chains(info.lookup(addresses))) == by_base_name(symbolized(case(plain), addresses))


def test_scale_inlines_middle_which_inlines_leaf(case):
    info = dwarf.load(case("clang-v5-O2"))
    frame = info.lookup(symbol_addresses(info, "scale"))
    chain = frame[frame["asked"] == frame["asked"][frame["depth"].idxmax()]]
    assert chain["function"].tolist() == ["leaf", "middle", "scale"]
    assert chain["depth"].tolist() == [0, 1, 2]
    assert chain["symbol"].fillna("").tolist() == ["", "", "scale"]
    assert [info.entry(entry).tag for entry in chain["entry"]] == [
        *["DW_TAG_inlined_subroutine"] * 2,
        "DW_TAG_subprogram",
    ]


@pytest.mark.parametrize("name", ["obj/function-sections.o", "obj/function-sections-v4.o"])
def test_in_an_object_an_address_is_a_section_and_an_offset(case, name):
    info = dwarf.load(case(name))
    for function, line in (("sink", 9), ("scale", 10), ("pair_sum", 16), ("never_called", 17)):
        outermost = info.lookup(f".text.{function}+0").iloc[-1]
        assert outermost[["function", "line", "section", "section_offset"]].tolist() == [
            *(function, line, f".text.{function}", 0)
        ]


def test_members_of_an_archive_do_not_mix(case):
    found = dwarf.load(case("obj/libstatic.a")).lookup(["with_vla", "sink"])
    assert found["function"].tolist() == ["with_vla", "sink"]
    assert found["source"].tolist() == ["libstatic.a(a_member_with_a_long_name.o)", "libstatic.a(same.o)"]


@pytest.mark.parametrize("name", ["gc-bfd", "gc-lld", "cross/wasm32.wasm"])
def test_discarded_code_is_not_at_address_zero(case, name):
    info = dwarf.load(case(name))
    assert info.lookup(0)[[*PLACE, "entry"]].isna().all(axis=None)
    assert not info.lookup(range(64))["function"].str.startswith("never_called").any()
    assert all(info.ranges(entry).empty for entry in info.find("never_called").index)


FIRMWARE = """volatile int port;
void dead_before(void) { for (int i = 0; i < 9; i++) { port = i; port += port * i; port -= 7; port ^= i; } }
void twin_before(void) { port = 1; }
void reset(void) { port = 2; }
void twin_after(void) { port = 3; }
void handler(void) { port = 4; port = 5; }
void dead_after(void) { for (int i = 0; i < 9; i++) { port = i; port += port * i; port -= 7; port ^= i; } }
__attribute__((section(".vectors"))) void (*const vectors[8])(void) = {reset, handler};
"""


@pytest.mark.slow
@pytest.mark.parametrize("version", [4, 5])
@pytest.mark.parametrize("first", ["*(.text.reset)", "KEEP(*(.vectors))"])
@pytest.mark.parametrize("compiler", [["gcc"], ["clang", "--target=thumbv7m-none-eabi"]])
def test_real_code_at_zero_is_told_from_the_discarded_code_there(tmp_path, compiler, first, version):
    rest = ".bss 0x8000 : { *(.bss*) } /DISCARD/ : { *(.ARM.exidx*) }"
    script = f"SECTIONS {{ .text 0 : {{ {first} *(.text*) KEEP(*(.vectors)) }} {rest} }}"
    (tmp_path / "script").write_text(script)
    (tmp_path / "a.c").write_text(FIRMWARE)
    needs.run(*compiler, f"-gdwarf-{version}", "-fno-pic", "-ffunction-sections", "-c", "a.c", cwd=tmp_path)
    linker = "ld.bfd" if compiler == ["gcc"] else "ld.lld"
    needs.run(linker, "--gc-sections", "-e", "reset", "-Tscript", "a.o", "-o", "firmware", cwd=tmp_path)
    info = dwarf.load(tmp_path / "firmware")
    expected = {
        at: (name, line)
        for name, line in (("reset", 4), ("handler", 6))
        for at in symbol_addresses(info, name)
    }
    frame = info.lookup(range(200))
    found = frame[frame["function"].notna() | frame["line"].notna()]
    assert {row.address: (row.function, row.line) for row in found.itertuples()} == expected
    rows = info.lines(0)
    assert set(rows["line"][~rows["discarded"]]) == {4, 6}


@pytest.mark.parametrize(("first", "line"), [(".text.start", 3), (".vectors", None)])
def test_assembler_code_at_zero(tmp_path, first, line):
    sources = {
        "start.s": '.section .text.start,"ax"\n.globl start\nstart: nop\nnop\n',
        "vectors.s": '.section .vectors,"a"\n.type table, @object\ntable: .quad 0\n'
        '.section .text.dead,"ax"\nnop\n',
    }
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "script").write_text(f"SECTIONS {{ .text 0 : {{ KEEP(*({first})) *(.text*) }} }}")
    linked = ["start.s"] if line else list(sources)
    options = ["-nostdlib", "-static", "-Wl,--gc-sections,--build-id=none,-e,start,-T,script"]
    needs.run("gcc", "-g", *options, *linked, cwd=tmp_path)
    found = dwarf.load(tmp_path / "a.out").lookup(0)["line"]
    assert found.dropna().tolist() == ([line] if line else [])


def test_real_code_at_zero_whose_symbol_was_renamed(case, tmp_path):
    renaming = "--redefine-sym=main=main_mix_aiv"
    needs.run("llvm-objcopy-19", renaming, case("cross/thumb-at-zero.elf"), tmp_path / "renamed")
    assert dwarf.load(tmp_path / "renamed").lookup(0)["function"].tolist() == ["main"]


def test_real_code_at_zero_without_symbols(case, tmp_path):
    path = case("cross/thumb-at-zero.elf")
    needs.run("llvm-strip-19", "--strip-all", "--keep-section=.debug_*", "-w", path, "-o", tmp_path / "bare")
    bare, whole = dwarf.load(tmp_path / "bare"), dwarf.load(path)
    assert bare.symbols.empty
    assert bare.lookup(0)["function"].tolist() == ["main"]
    assert chains(bare.lookup(code_addresses(bare))) == chains(whole.lookup(code_addresses(whole)))


@pytest.fixture(scope="module")
def sample():
    return dwarf.load(samples.path("dwarf/inventory"))


def test_addresses_come_in_many_forms_and_keep_their_order(sample):
    at = symbol_addresses(sample, "record")[1]
    for given in (
        at,
        np.uint64(at),
        [at],
        np.array([at]),
        pd.Series([at], dtype="UInt64"),
        iter([at]),
        *(f"{at:#x}", f"{at:X}", "record+1", ["record+0x1"]),
    ):
        assert sample.lookup(given)[["address", "function"]].to_numpy().tolist() == [[at, "record"]]
    frame = sample.lookup([2**64 - 1, at, 0, at])
    assert frame["address"].tolist() == [2**64 - 1, at, 0, at]
    assert frame["function"].fillna("").tolist() == ["", "record", "", "record"]
    assert frame.dtypes.map(str).equals(sample.lookup([]).dtypes.map(str))
    assert sample.lookup([at + 0x5000, "record+1"], bias=0x5000)["address"].tolist() == [at, at]
    assert sample.lookup("shop::Till::sell")["qualified_name"].iloc[-1] == "shop::Till::sell"


@pytest.mark.parametrize(
    "given", [-1, 2**64, 1.0, [None], b"\1", "nowhere+4", [""], np.array([1.5]), np.array([-1])]
)
def test_what_is_no_address_is_refused(sample, given):
    with pytest.raises(ExplorerError):
        sample.lookup(given)


def test_a_file_without_dwarf_still_names_its_symbols(tmp_path):
    needs.run("objcopy", "--strip-debug", samples.path("dwarf/inventory"), tmp_path / "bare")
    row = dwarf.load(tmp_path / "bare").lookup("record+1").iloc[0]
    assert (row["symbol"], pd.isna(row["function"])) == ("record", True)


def test_the_source_is_found_beside_the_binary_or_in_a_given_folder(sample, tmp_path):
    file, line = sample.lookup("record")[["file", "line"]].iloc[0]
    assert "void record(int amount)" in sample.source_text(file).line(line)
    moved = dwarf.load(shutil.copy(samples.path("dwarf/inventory"), tmp_path))
    assert moved.source_text(file) is None
    (tmp_path / "src").mkdir()
    (tmp_path / "src/stock.c").write_bytes(b"\xef\xbb\xbfone\r\n\x0ctwo\r\n\xe9\r\n")
    found = moved.source_text(file, tmp_path / "src")
    assert found.lines == ["one", "\x0ctwo", r"\xe9"]
    os.utime(tmp_path / "src/stock.c", (0, 0))
    assert not moved.source_text(file, [tmp_path / "src"]).is_newer
    os.utime(tmp_path / "src/stock.c", (os.path.getmtime(tmp_path / "inventory") + 1,) * 2)
    assert moved.source_text(file, [tmp_path / "src"]).is_newer
    os.mkfifo(tmp_path / "pipe.c")
    assert moved.source_text(str(tmp_path / "pipe.c")) is None
