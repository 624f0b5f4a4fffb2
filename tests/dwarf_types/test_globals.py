"""Addresses are checked against the running program and against the symbol table."""

import numpy as np
import pandas as pd
import pytest
from elftools.elf.elffile import ELFFile

from explorer import ExplorerError, dwarf
from tests.dwarf.test_real_files import glibc
from tests.dwarf_types.building import build, load_c, load_cpp
from tests.support import needs

DATA = """extern "C" int printf(const char *, ...);
struct Cell { char c; int v; short pair[2]; };
struct Base { int id; }; struct Shared { long s; };
struct Left : virtual Shared { int l; }; struct Right : virtual Shared { int r; };
namespace app { struct Config : Base, Left, Right {
    Cell cells[3]; union { int word; char bytes[4]; }; struct { double deep; } inner; static int count;
} config; int Config::count; }
int grid[3][4]; Cell big[100000]; const char text[] = "hello";
#define SHOW(x) printf("%s %lu %lu\\n", #x, (unsigned long) &x, sizeof x);
int main() { static Cell local; SHOW(text)"""
SHOWN = [
    *(f"app::config.{field}" for field in ("id", "l", "r", "s", "cells[2].pair[1]", "word", "inner.deep")),
    *("app::Config::count", "grid[2][1]", "local.v", "big[99999].pair[0]"),
]


@pytest.fixture(scope="module", params=["g++", "g++ -gdwarf-4 -gsplit-dwarf", "clang++ -fstandalone-debug"])
def running(request, tmp_path_factory):
    compiler, *flags = request.param.split()
    source = DATA + "".join(f"SHOW({name})" for name in SHOWN) + "}"
    program = build(tmp_path_factory.mktemp("data"), compiler, {"data.cpp": source}, "-no-pie", *flags)
    printed = map(str.split, needs.run(str(program)).splitlines())
    return dwarf.load(program), {name: (int(address), int(size)) for name, address, size in printed}


@pytest.mark.slow
def test_fields_are_where_the_program_finds_them(running):
    info, facts = running
    listed = info.globals().set_index("name")
    for name, fact in facts.items():
        assert tuple(info.globals(name).loc[0, ["address", "byte_size"]]) == fact
        assert name.startswith("big") or tuple(listed.loc[name, ["address", "byte_size"]]) == fact
    assert listed["function"]["local"] == "main"
    assert listed["type"]["app::config.cells[1].pair"] in ("short[2]", "short int[2]")
    assert listed["hidden_elements"][["big", "text", "grid"]].tolist() == [100_000, 6, 0]
    assert info.globals(depth=0)["address"].is_monotonic_increasing


def test_addresses_lead_back_to_their_fields(running):
    info, facts = running
    found = info.globals_at([facts[name][0] + 1 + 0x1000 for name in SHOWN], bias=0x1000)
    assert found["name"].tolist() == SHOWN
    assert set(found["offset"]) == {1}
    overlapping = info.globals_at(facts["app::config.word"][0] + 2, every=True)
    assert overlapping["name"].tolist() == ["app::config.word", "app::config.bytes[2]"]
    odd = info.globals_at([facts["local.v"][0] - 1, 1])
    assert (odd["name"][0], odd["kind"][0], odd["offset"][0]) == ("local", "padding", 3)
    assert odd.loc[1, ["name", "kind", "offset"]].isna().all()
    assert info.globals_at([]).empty


def test_many_addresses_at_once(running):
    info, facts = running
    numbers = np.random.default_rng(0).integers(0, 100_000, 50_000)
    found = info.globals_at(facts["big[99999].pair[0]"][0] - 12 * (99_999 - numbers))
    assert found["name"].tolist() == [f"big[{number}].pair[0]" for number in numbers]


def test_big_arrays_expand_on_demand(running):
    info, _ = running
    assert len(info.globals("big", depth=1)) == 100_001
    assert info.globals("big[99998:].v")["name"].tolist() == ["big[99998].v", "big[99999].v"]
    assert info.globals("grid[1]")["name"].tolist() == [f"grid[1][{column}]" for column in range(4)]
    assert info.globals("config.inner")["name"].tolist() == ["app::config.inner", "app::config.inner.deep"]
    assert "grid[0][0]" not in info.globals(max_elements=11)["name"].tolist()
    for path, message in [
        ("grid[3]", "0 to 2"),
        ("local.w", "no field"),
        ("local[0]", "subscript"),
        ("nope", "nope"),
    ]:
        with pytest.raises(ExplorerError, match=message):
            info.globals(path)


@pytest.mark.parametrize(
    "name",
    [
        *("gcc-v2-O2", "clang-v5-O2", "dwz/alt-a", "split/gcc-v4", "split/clang-v5", "gcc-lto"),
        *("cross/thumb-at-zero.elf", "cross/ppc32be-v2.elf", "obj/gcc-i386.o", "cross/s390x.o"),
    ],
)
def test_variables_agree_with_the_symbol_table(case, name):
    with case(name).open("rb") as stream:
        elf = ELFFile(stream)
        is_object = elf["e_type"] == "ET_REL"
        symbols = [
            s
            for s in elf.get_section_by_name(".symtab").iter_symbols()
            if s["st_info"]["type"] == "STT_OBJECT"
        ]
        expected = {
            (s["st_value"], s["st_size"]) for s in symbols if s.name.startswith(("g_", "util_", "side_"))
        }
    variables = dwarf.load(case(name)).globals(depth=0)
    variables = variables[variables["name"].str.startswith(("g_", "util_", "side_"))]
    places = variables["section_offset" if is_object else "address"]
    assert expected
    assert set(zip(places, variables["byte_size"], strict=True)) == expected


@pytest.mark.slow
def test_pythons_runtime_state_agrees_with_gdb(tmp_path):
    path = needs.system_file("/usr/bin/python3.11d", "python3.11-dbg")
    fields = dwarf.load(path).globals("_PyRuntime")
    fields = fields[fields["bit_size"].isna()].sample(500, random_state=0)
    commands = [f'printf "%lu %lu\\n", &{name}, sizeof({name})' for name in fields["name"]]
    (tmp_path / "commands").write_text("\n".join(commands))
    printed = needs.run(
        "gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x", tmp_path / "commands", path
    )
    assert printed.splitlines() == [f"{row.address} {row.byte_size}" for row in fields.itertuples()]


def test_bit_fields_share_their_byte(case):
    info = dwarf.load(case("gcc-v4-O2"))
    found = info.globals_at("g_tight+1", every=True)
    assert found[["name", "bit_offset", "bit_size"]].to_numpy().tolist() == [
        ["g_tight.x", 0, 7],
        ["g_tight.y", 7, 30],
    ]


@pytest.mark.parametrize("name", ["obj/tls-gcc.o", "obj/tls-clang.o"])
def test_thread_local_variables_have_offsets_and_no_addresses(case, name):
    variables = dwarf.load(case(name)).globals()
    assert variables["address"].isna().all()
    assert set(variables["storage"]) == {"thread-local"}
    assert sorted(variables["storage_offset"]) == [0, 8]


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_discarded_variables_are_left_out(tmp_path, linker):
    flags = ("-fdata-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}")
    program = build(tmp_path, "gcc", {"a.c": "int kept, dropped[9]; int main() { return kept; }"}, *flags)
    assert dwarf.load(program).globals()["name"].tolist() == ["kept"]


def test_variables_in_sections_that_are_never_loaded_are_left_out():
    variables = glibc()[0].globals(depth=0)
    assert len(variables) > 1000
    assert not variables["name"].str.startswith("__evoke_link_warning").any()


def test_a_variable_that_the_optimiser_split(tmp_path):
    source = (
        "static struct { long a, unused, b; } s; long f(long x) { s.a += x; s.b ^= x; return s.a * s.b; }"
    )
    info = load_c(tmp_path, source, compiler="clang", flags=["-O2"])
    symbols = needs.run("nm", "-n", tmp_path / "program").splitlines()
    parts = [int(line.split()[0], 16) for line in symbols if " s." in line]
    addresses = info.globals().set_index("name")["address"]
    assert addresses[["s.a", "s.b"]].tolist() == parts
    assert pd.isna(addresses["s"]) and pd.isna(addresses["s.unused"])
    assert info.globals_at(parts)["name"].tolist() == ["s.a", "s.b"]


def test_the_symbol_fills_in_what_the_types_leave_out(tmp_path):
    info = load_c(
        tmp_path,
        "static int t[]; int *p = t; static int t[] = {1, 2, 3}; struct { int n, rest[]; } f = {1, {2, 3}};",
    )
    assert info.globals("t")["name"].tolist() == ["t", "t[0]", "t[1]", "t[2]"]
    found = info.globals_at("t+8 f+8")
    assert found[["name", "offset", "kind"]].to_numpy().tolist() == [["t[2]", 0, "field"], ["f", 8, "symbol"]]


def test_fields_that_share_a_name_are_told_apart_by_their_bases(tmp_path):
    source = "struct A { int x; }; struct L : A { int y; }; struct R : A {}; struct D : L, R { int y; } d;"
    info = load_cpp(tmp_path, source)
    frame = info.globals("d")
    offsets = dict(zip(frame["name"], frame["address"] - frame["address"][0], strict=True))
    assert offsets == {"d": 0, "d.L::A::x": 0, "d.L::y": 4, "d.R::A::x": 8, "d.y": 12}
    assert info.globals("d.R::A::x")["address"].tolist() == [frame["address"][0] + 8]
    assert info.globals_at("d+8")["name"].tolist() == ["d.R::A::x"]


def test_what_a_partial_link_discards_is_not_put_in_its_first_function(tmp_path):
    """Kernel modules are linked like this."""
    (tmp_path / "module.ld").write_text("SECTIONS { /DISCARD/ : { *(.discard) } }")
    source = 'int kept; static int gone __attribute__((used, section(".discard"))); int f(void) { return 1; }'
    module = build(tmp_path, "gcc", {"module.c": source}, "-r", "-nostdlib", "-Wl,-T,module.ld")
    assert dwarf.load(module).globals()["name"].tolist() == ["kept"]


def test_a_variable_of_a_class_that_no_unit_defines_has_its_symbols_size(tmp_path):
    source = "struct Far { virtual void key(); long a[4]; }; Far far; static_assert(sizeof far == 40);"
    info = load_cpp(tmp_path, source)
    assert info.globals("far")["byte_size"].tolist() == [40]


def test_cpp_names_outside_a_namespace_and_with_abi_tags_give_addresses(tmp_path):
    source = """[[gnu::abi_tag("v2")]] int tagged; namespace n { [[gnu::abi_tag("v2")]] int inner; }
    static int hidden; int plain(int k) { return hidden += k; }"""
    info, names = load_cpp(tmp_path, source), ["tagged", "n::inner", "hidden"]
    assert info.globals_at(names)["name"].tolist() == names
    assert info.lookup("plain+4")["function"].tolist() == ["plain"]


def test_wasm_data_is_not_said_to_be_in_the_code_section(tmp_path):
    source = "int first; int f(void) { return first; }"
    flags = ("--target=wasm32", "-nostdlib", "-Wl,--no-entry,--export-all,--global-base=4")
    frame = dwarf.load(build(tmp_path, "clang", {"low.c": source}, *flags)).globals()
    assert frame[["name", "address"]].values.tolist() == [["first", 4]]
    assert "section" not in frame


def test_a_subscript_on_an_open_array_is_bounded_by_its_own_object(tmp_path):
    source = "static int two[], four[]; int *p = two, *q = four;"
    source += "static int two[] = {1, 2}, four[] = {1, 2, 3, 4};"
    info = load_c(tmp_path, source + "struct { int n, rest[]; } run = {1, {2}};")
    assert info.globals("four[3]")["value"].tolist() == ["4"]
    assert info.globals("two[1]")["value"].tolist() == ["2"]
    with pytest.raises(ExplorerError, match="two has no index 2: they run from 0 to 1"):
        info.globals("two[2]")
    with pytest.raises(ExplorerError, match=r"run\.rest has no known elements"):
        info.globals("run.rest[0]")
