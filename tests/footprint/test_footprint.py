"""`footprint` and `growth` against section headers, symbol tables and llvm-symbolizer."""

import json
import pickle
import posixpath
from collections import Counter

import pytest
from elftools.elf.elffile import ELFFile

from explorer import dwarf, samples
from explorer.core.errors import ExplorerError
from explorer.dwarf.footprint.templates import template_name
from explorer.dwarf.footprint.views import GROUPINGS
from tests.binary.builds import built
from tests.dwarf_types.building import build
from tests.support import needs

OLD, NEW = (samples.path(f"dwarf/firmware/thermostat-{number}.elf") for number in (1, 2))
LIBSTDCXX = "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6.0.30"


def header_sums(path):
    """The bytes in memory and the stored bytes, as pyelftools reads the section headers."""
    with open(path, "rb") as file:
        loaded = [section.header for section in ELFFile(file).iter_sections() if section["sh_flags"] & 2]
    return sum(h.sh_size for h in loaded), sum(h.sh_size for h in loaded if h.sh_type != "SHT_NOBITS")


def assert_adds_up(info, in_memory, stored):
    for by in GROUPINGS:
        frame = info.footprint(by)
        assert (frame["byte_size"].sum(), frame["stored_size"].sum()) == (in_memory, stored), by
        assert frame["name"].notna().all() and (frame["byte_size"] > 0).all(), by


def sizes(frame, column="byte_size"):
    return frame.groupby("name")[column].sum().to_dict()


@pytest.fixture(scope="module")
def firmware():
    return dwarf.load(NEW)


def test_firmware_adds_up_to_its_headers_and_to_what_the_linker_printed(firmware):
    assert_adds_up(firmware, *header_sums(NEW))
    assert firmware.footprint("function")[["stored_size", "ram_size"]].sum().tolist() == [9872, 960]
    assert pickle.loads(pickle.dumps(firmware.footprint("symbol"))).equals(firmware.footprint("symbol"))


@pytest.mark.slow
def test_a_cpp_library_adds_up_to_its_headers():
    path = needs.system_file(LIBSTDCXX, "libstdc++6-12-dbg")
    info = dwarf.load(path)
    assert_adds_up(info, *header_sums(path))
    listed = [line.split(maxsplit=3) for line in needs.run("nm", "-S", path).splitlines()]
    stated = {(int(row[0], 16), int(row[1], 16)) for row in listed if len(row) == 4 and row[2] in "TtWiRrVu"}
    named = info.footprint("symbol").dropna(subset=["symbol", "address"])
    assert len(stated) > 5000 and named["address"].is_unique
    assert stated <= set(zip(named["address"], named["byte_size"], strict=True))


def test_load_addresses_are_objdumps(firmware):
    lines = [line.split() for line in needs.run("llvm-objdump-19", "-h", NEW).splitlines()]
    printed = {
        row[1]: (int(row[3], 16), int(row[4], 16)) for row in lines if row[-1:] in (["TEXT"], ["DATA"])
    }
    stored = firmware.footprint("section").dropna()
    assert {row.name: (row.address, row.load_address) for row in stored.itertuples()} == printed
    settings = firmware.footprint("symbol").set_index("name").loc["settings"]
    assert (settings["address"], settings["load_address"]) == printed[".data"]


def test_aliases_count_once(firmware):
    symbols = firmware.footprint("symbol").set_index("name")
    assert sorted(symbols.loc["halt", "aliases"].split(", ")) == ["on_hard_fault", "on_nmi"]
    assert "on_nmi" not in symbols.index


def test_each_byte_of_code_goes_where_llvm_symbolizer_says(firmware):
    code = firmware.footprint("symbol").query("kind == 'code' and entry.notna()")
    addresses = "\n".join(hex(row.address + at) for row in code.itertuples() for at in range(row.byte_size))
    printed = needs.run("llvm-symbolizer-19", f"--obj={NEW}", "--output-style=JSON", input=addresses)
    frames = [json.loads(line)["Symbol"][0] for line in printed.splitlines()]
    by_file = Counter(posixpath.normpath(frame["FileName"]) for frame in frames)
    for file, size in by_file.items():
        assert firmware.footprint("folder", file).query("kind == 'code'")["byte_size"].sum() == size
    assert sizes(firmware.footprint("file"))["lib/log.h"] == by_file["lib/log.h"]
    functions = firmware.footprint("function").query("kind == 'code' and entry.notna()")
    expected = Counter(frame["FunctionName"] for frame in frames)
    assert sorted(functions["byte_size"]) == sorted(expected.values())
    assert sizes(functions, "inlined_size")["checksum"] == expected["checksum"]


def test_instances_are_together(firmware):
    listed = [line.split() for line in needs.run("llvm-nm-19", "-S", NEW).splitlines() if "log_value" in line]
    top = firmware.footprint("template").iloc[0]
    expected = "log_value<>", len(listed), sum(int(row[1], 16) for row in listed)
    assert (top["name"], top["instances"], top["byte_size"]) == expected


@pytest.mark.parametrize(
    ("symbol", "template"),
    [
        ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector<>::push_back"),
        ("_ZlsIiEvR1ST_", "operator<< <>"),
        ("_ZNK3BoxIiEltERKS0_", "Box<>::operator<"),
        ("_ZNK3BoxIiEptEv", "Box<>::operator->"),
        ("_ZTV3BoxIiE", "vtable for Box<>"),
        ("_Z4takeSt6vectorIiSaIiEE", None),
        ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE", "core::ptr::drop_in_place"),
        ("unsigned int ns::twice<int>(Box<int>)", "ns::twice<>"),
        ("take(Box<int>)", None),
        ("main.Max[go.shape.int]", "main.Max[]"),
    ],
)
def test_the_names_of_templates(symbol, template):
    assert template_name(symbol) == template


def test_each_level_adds_up_to_the_row_above_it(firmware):
    pending = list(firmware.footprint("folder").dropna(subset="path").itertuples())
    for row in pending:
        inside = firmware.footprint("folder", row.path)
        assert inside["byte_size"].sum() == row.byte_size
        pending += inside.dropna(subset="path").itertuples()
    assert "drivers/board.cpp" in [row.path for row in pending]
    with pytest.raises(ExplorerError, match=r"called dri$"):
        firmware.footprint("folder", "dri")
    with pytest.raises(ExplorerError, match="by='folder'"):
        firmware.footprint("symbol", "lib")


@pytest.mark.slow
def test_symbols_alone_and_debug_files(firmware, tmp_path):
    bare, debug, linked = (tmp_path / name for name in ("bare", "debug", "linked"))
    needs.run("llvm-objcopy-19", "--strip-debug", NEW, bare)
    needs.run("llvm-objcopy-19", "--only-keep-debug", NEW, debug)
    needs.run("llvm-objcopy-19", "--strip-all", f"--add-gnu-debuglink={debug}", NEW, linked)
    assert_adds_up(dwarf.load(bare), *header_sums(NEW))
    for by in ("symbol", "template"):
        for path in (bare, debug, linked):
            assert sizes(dwarf.load(path).footprint(by)) == sizes(firmware.footprint(by))
    assert dwarf.load(debug).footprint()["stored_size"].isna().all()
    for by in GROUPINGS:
        assert dwarf.growth(debug, bare, by)["byte_size_change"].sum() == 0


def test_padding_is_told_from_bytes_without_a_symbol(tmp_path):
    source = """.data
    a: .byte 1; .size a, 1; .balign 8
    b: .byte 2; .size b, 1; .asciz "hi"; .balign 8
    outer: .quad 3; inner: .quad 4; .quad 5; .size outer, 24; .size inner, 8
    .section .tbss, "awT", @nobits; local: .zero 40; .size local, 40
    .text; .type bare, @function; bare: nop; ret
    """
    info = dwarf.load(build(tmp_path, "gcc", {"a.s": source}, "-c"))
    expected = {"a": 1, "b": 1, "outer": 16, "inner": 8, "local": 40, "bare": 2}
    assert sizes(info.footprint("symbol")) == expected | {"(padding in .data)": 7, "(unclaimed in .data)": 7}


def test_growth(firmware):
    for by in GROUPINGS:
        frame = dwarf.growth(OLD, firmware, by)
        assert (frame["old_byte_size"].sum(), frame["old_stored_size"].sum()) == header_sums(OLD)
        assert frame["stored_size_change"].sum() == header_sums(NEW)[1] - header_sums(OLD)[1]
    changes = sizes(dwarf.growth(OLD, NEW, "symbol"), "stored_size_change")
    assert (changes["holiday_schedule"], changes["schedule"], changes["on_holiday"]) == (2 * 7 * 24, 0, 0)


def test_builds_in_two_folders_and_namesakes(tmp_path):
    programs = []
    for folder, count in (("one", 100), ("two", 300)):
        (tmp_path / folder).mkdir()
        sources = {
            "a.c": "static char table[64] = {1}; char *a(void) { return table; }",
            "b.c": f"static char table[{count}] = {{1}}; __thread int own[5]; int main() {{}}",
        }
        programs.append(build(tmp_path / folder, "gcc", sources))
    for by, column in (("file", "name"), ("function", "file")):
        changed = dwarf.growth(*programs, by).query("byte_size_change != 0 and not name.str.startswith('(')")
        assert changed[[column, "byte_size_change"]].values.tolist() == [[str(tmp_path / "two/b.c"), 200]]
    own = dwarf.load(programs[0]).footprint("function").set_index("name").loc["own"]
    assert (own["byte_size"], own["stored_size"], own["file"]) == (20, 0, str(tmp_path / "one/b.c"))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["arm64/shop", "x86_64/libshop.a", "x86_64-gnu/shop.exe", "pdb/shop.dll"])
def test_mach_o_and_pe(name):
    info = dwarf.load(built(name))
    rows = [line.split() for line in needs.run("llvm-objdump-19", "-h", built(name)).splitlines()]
    rows = [row for row in rows if len(row) > 3 and row[0].isdigit() and "debug" not in row[1]]
    rows = [row for row in rows if not row[1].startswith("__apple")]
    stored = sum(int(row[2], 16) for row in rows if row[-1] != "BSS")
    assert_adds_up(info, info.footprint()["byte_size"].sum(), stored)
    if len(info.index):
        functions = info.footprint("function").set_index("name")
        assert functions.loc["store", "byte_size"] == info.layout("store").size
        assert functions.loc["restock", "file"].endswith("stock.c")


def test_wasm():
    path = samples.path("wasm/wordcount.wasm")
    rows = [line.split() for line in needs.run("llvm-objdump-19", "-h", path).splitlines()]
    stored = sum(int(row[2], 16) for row in rows if row[1:2] in (["CODE"], ["DATA"]))
    info = dwarf.load(path)
    assert_adds_up(info, info.footprint()["byte_size"].sum(), stored)
    assert {"code", "data", "headers"} <= set(info.footprint("symbol")["kind"])


def test_overlays_keep_their_own_functions(tmp_path):
    (tmp_path / "o.ld").write_text(
        "SECTIONS { OVERLAY 0x2000 : AT(0x9000) { .one { *(.text.first) } .two { *(.text.second) } }"
        " /DISCARD/ : { *(.eh_frame) *(.note*) } }"
    )
    sources = {"a.c": "int first(int x) { return x * x + 7 * x; }", "b.c": "void second(void) {}"}
    options = "-nostdlib", "-static", "-ffunction-sections", "-Wl,-T,o.ld,--build-id=none"
    program = build(tmp_path, "gcc", sources, *options)
    rows = [line.split() for line in needs.run("nm", "-S", program).splitlines()]
    expected = {row[3]: int(row[1], 16) for row in rows if len(row) == 4}
    info = dwarf.load(program)
    assert sizes(info.footprint("function")) == expected
    files = {str(tmp_path / "a.c"): expected["first"], str(tmp_path / "b.c"): expected["second"]}
    assert sizes(info.footprint("file")) == files


def test_unnamed_types_go_by_their_typedef_or_place(tmp_path):
    header = "typedef struct { int a; } named;\nstruct { char b; } *f(void);\nstruct { char b; } *g(void);\n"
    (tmp_path / "t.h").write_text(header)
    sources = {f"{name}.c": f'#include "t.h"\nnamed {name};' for name in "xy"}
    options = "-shared", "-fno-eliminate-unused-debug-types"
    types = dwarf.load(build(tmp_path, "gcc", sources, *options)).sizes("type")
    expected = {"named": 2, "(anonymous struct) at t.h:2": 2, "(anonymous struct) at t.h:3": 2}
    assert sizes(types.rename(columns={"type": "name"}), "copies") == expected
