"""`entries`, `units`, `entry`, `find` and `table`. Expected values are read off the sources."""

import shutil

import numpy as np
import pytest

from explorer import ExplorerError, dwarf, samples
from explorer.dwarf.attributes.lists import address_ranges
from tests.dwarf import writer
from tests.support import needs

C_BUILDS = ["gcc-v2-O2", "gcc-v5-O2", "clang-v3-O2", "clang-v5-O2", "cross/ppc32be-v2.elf", "dwz/alt-a"]
CXX_BUILDS = ["gxx-v5", "clangxx-v5", "gxx-types-v4", "gxx-types-v5", "clangxx-types-v4", "clangxx-types-v5"]


@pytest.fixture(scope="module")
def inventory():
    return dwarf.load(samples.path("dwarf/inventory"))


def first(info, name, tag=None):
    return info.entry(info.find(name, tag).index[0])


def test_entries_form_a_tree(inventory):
    entries, units = inventory.entries, inventory.units
    assert list(entries) == ["source", "unit", "offset", "parent", "depth", "tag", "name"]
    assert (entries.offset.dtype, entries.tag.dtype, entries.name.dtype) == ("uint64", "category", "str")
    inner = entries[entries.parent.notna()]
    assert (entries.loc[inner.parent].depth.to_numpy() == inner.depth - 1).all()
    assert entries.index[entries.parent.isna()].tolist() == units.entry.tolist()
    assert units.name.tolist() == ["stock.c", "till.cpp"]
    assert units.language.tolist() == ["DW_LANG_C11", "DW_LANG_C_plus_plus_14"]
    members = inventory.children(first(inventory, "handling", "structure_type").id)
    assert members.name.tolist() == ["fragile", "chilled", "aisle", "lowest_celsius"]


def test_editing_a_table_changes_no_later_answer():
    info = dwarf.load(samples.path("dwarf/inventory"))
    before = info.table(None).to_csv()
    for frame in (info.entries, info.table(None), info.find("item")):
        frame.loc[frame.index[1], ["unit", "parent", "depth", "offset"]] = 1
    assert info.table(None).to_csv() == before


@pytest.mark.parametrize("build", C_BUILDS)
def test_c_types_read_as_they_were_declared(case, build):
    info = dwarf.load(case(build))
    expected = {
        "grid": "int grid[2][3]",
        "visit": "int (*visit)(struct node *, const char *, ...)",
        "row": "int (*row)[4]",
        "handlers": "void (*handlers[2])(int)",
        "fixed": "char *const fixed",
        "reg": "const volatile unsigned int *reg",
        "none": "int none[0]",
        "rest": "char rest[]",
        "buf": "volatile int buf[]",
        "g_level": "enum level g_level",
    }
    types = info.types
    assert {
        name: types.declaration(types.type_of(first(info, name).id), name) for name in expected
    } == expected
    assert first(info, "row")["type"].text == "int (*)[4]"
    assert info.type_name(first(info, "pair_sum").id) == "int (point_t, int)"


@pytest.mark.parametrize("build", CXX_BUILDS)
def test_cxx_types_are_qualified(case, build):
    info = dwarf.load(case(build))
    # clang only declares the struct that holds these.
    members = {
        "field": "int geo::v1::Base::*",
        "method": "int (geo::v1::Base::*)() const",
        "moved": "int &&",
        "nothing": "decltype(nullptr)",
    }
    expected = {
        **({} if "clang" in build else members),
        "g_colour": "geo::v1::Colour",
        "g_box": "geo::v1::Box<int, 4>",
        "local": "(anonymous namespace)::Local",
    }
    assert {name: info.type_name(first(info, name).id) for name in expected} == expected
    assert set(info.table("enumerator", "qualified_name").qualified_name) == {
        *("geo::v1::Colour::Red", "geo::v1::Colour::Blue")
    }


@pytest.mark.parametrize("build", C_BUILDS)
def test_the_type_gives_a_constant_its_sign(case, build):
    info = dwarf.load(case(build))
    expected = {"LEVEL_LOW": -1, "LEVEL_MID": 200, "LEVEL_HIGH": 70000, "WIDE_TOP": 2**64 - 1, "folded": -42}
    assert {name: first(info, name)["const_value"].value for name in expected} == expected
    table = info.table(["enumerator", "variable"], "const_value")
    assert dict(table[table.name.isin(expected)][["name", "const_value"]].values.tolist()) == expected


def test_an_old_bit_offset_may_be_negative(case):
    for build, expected in (("gcc-v4-O2", -5), ("clang-v5-O2", -13)):
        table = dwarf.load(case(build)).table("member", "bit_offset")
        assert set(table[table.name == "y"].bit_offset.dropna()) == {expected}


def test_find(inventory):
    assert inventory.find("item", "DW_TAG_structure_type").unit.tolist() == [0, 1]
    assert inventory.find("struct item").equals(inventory.find("item", "structure_type"))
    assert inventory.find("union item").empty
    assert set(inventory.find("round_to_boxes").tag) == {"DW_TAG_subprogram", "DW_TAG_inlined_subroutine"}
    assert set(inventory.find("^STATE_R", regex=True).name) == {"STATE_RECALLED", "STATE_RESERVED"}
    assert set(inventory.find(r"(?i)^state_(on|so)\w+\Z", regex=True).name) == {
        "STATE_ON_SHELF",
        "STATE_SOLD_OUT",
    }
    for name in ("shop::Till::sell", "::shop::Till::sell", "_ZN4shop4Till4sellER4itemRKNS_5OfferE"):
        assert inventory.find(name).name.tolist() == ["sell", "sell"]
    for name in ("ite", "items2", "", "item\0", "other::Till"):
        assert inventory.find(name).dtypes.equals(inventory.entries.dtypes)
        assert inventory.find(name).empty


def test_find_sees_through_inline_namespaces_and_templates(case):
    info = dwarf.load(case("clangxx-v5"))
    assert len(info.find("geo::Derived", "structure_type")) > 0
    assert set(info.find("geo::Box<geo::v1::Box<char, 2>, 3>::Iter").name) == {"Iter"}
    assert set(dwarf.load(case("non-ascii")).find("幅").tag) == {"DW_TAG_member"}


def test_table_columns_are_decoded_and_exact(inventory):
    attributes = [
        "DW_AT_low_pc",
        "high_pc",
        "decl_file",
        "decl_line",
        "external",
        "inline",
        "type",
        "type_name",
    ]
    table = inventory.table("subprogram", attributes)
    assert table[attributes].dtypes.astype(str).tolist() == [
        *("UInt64", "UInt64", "str", "Int64", "boolean", "category", "Int64", "str")
    ]
    row = table[table.name == "restock"].iloc[0]
    symbols = inventory.binaries[0].symbols
    symbol = symbols.find("restock")
    assert (row.DW_AT_low_pc, row.high_pc - row.DW_AT_low_pc) == (
        symbols.address[symbol],
        symbols.byte_size[symbol],
    )
    assert (row.decl_file, row.decl_line, row.external, row.type_name) == ("./stock.c", 24, True, "int")
    assert inventory.entries.name[row["type"]] == "int"


def test_table_inherits_all_but_what_a_declaration_says_of_itself(inventory):
    def definition(**options):
        table = inventory.table("subprogram", ["linkage_name", "declaration", "low_pc"], **options)
        return table[(table.name == "sell") & table.low_pc.notna()].iloc[0]

    assert definition().linkage_name.startswith("_ZN4shop")
    assert not definition().declaration
    assert np.isnan(definition(inherit=False).linkage_name)


@pytest.mark.slow
@pytest.mark.parametrize(
    "build", ["gcc-v2-O2", "gcc-lto", "clang-v5-O2", "obj/libstatic.a", "cross/riscv64.o"]
)
def test_columns_of_text_read_as_the_single_entries_do(case, build):
    info = dwarf.load(case(build))
    table = info.table(None, ["location", "ranges", "frame_base"], inherit=False)
    assert table.location.count() > 10
    for name in ("location", "ranges", "frame_base"):
        attributes = {entry: info.entry(entry).get(name) for entry in table.index}
        assert table[name].dropna().to_dict() == {entry: a.text for entry, a in attributes.items() if a}


def test_equal_bytes_may_mean_another_entry_in_another_unit():
    table = [
        writer.ROOT,
        writer.abbreviation(2, "base_type", ("name", "string")),
        writer.abbreviation(3, "variable", ("location", "exprloc")),
    ]
    units = b"".join(writer.unit(b"\1\2" + name + b"\0\3\2\xa8\x0c\0") for name in (b"int", b"char"))
    locations = dwarf.load(writer.program(table, units)).table("variable", "location").location
    assert locations.tolist() == ["DW_OP_convert <int>", "DW_OP_convert <char>"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_float_constant_is_its_value_and_not_its_bits(tmp_path, compiler):
    source = "static const double d = -2.5; static const float f = 0.25f; double g(void) { return d + f; }"
    needs.run(compiler, "-g", "-O2", "-xc", "-c", "-", "-o", "a.o", input=source, cwd=tmp_path)
    constants = dwarf.load(tmp_path / "a.o").table("variable", "const_value")
    assert dict(zip(constants.name, constants.const_value, strict=True)) == {"d": -2.5, "f": 0.25}


@pytest.mark.parametrize(("language", "name"), [(0x08, "m::t"), (0x21, "t"), (0x27, "t")])
def test_a_module_is_part_of_a_name_in_fortran_but_not_in_cxx_or_zig(language, name):
    table = [
        writer.abbreviation(1, "compile_unit", ("language", "data1"), children=True),
        writer.abbreviation(2, "module", ("name", "string"), children=True),
        writer.abbreviation(3, "typedef", ("name", "string")),
    ]
    info = dwarf.load(writer.program(table, writer.unit(bytes([1, language]) + b"\2m\0\3t\0\0\0")))
    assert info.type_name(2) == name


def test_address_ranges_cover_a_function_in_two_parts(case):
    info = dwarf.load(case("gcc-v5-O2"))
    symbols = info.binaries[0].symbols
    rows = [symbols.find(name) for name in ("main", "main.cold")]
    ranges = address_ranges(info.index, info.find("main", "subprogram").index)
    assert ranges.low.tolist() == symbols.address[rows].tolist()
    assert (ranges.high - ranges.low).tolist() == symbols.byte_size[rows].tolist()


def test_an_empty_range_at_the_start_of_an_object_does_not_end_its_list(tmp_path):
    source = (
        "int g(int); int f(int x) { int y = 5; y = x; y *= 3; return g(y) + x; } int main() { return g(1); }"
    )
    needs.run("gcc", "-O2", "-gdwarf-4", "-c", "-xc", "-", "-o", tmp_path / "a.o", input=source)
    rows = first(dwarf.load(tmp_path / "a.o"), "y")["location"].value
    assert rows[0].text == "[.text+0x0, .text+0x0): DW_OP_lit5, DW_OP_stack_value"
    assert len(rows) > 1


def test_archive_members_with_one_name_stay_apart(case):
    info = dwarf.load(case("obj/libstatic.a"))
    assert info.units.source.tolist()[1:] == ["libstatic.a(same.o)", "libstatic.a(same.o) #2"]
    assert info.at_offset(12).name.tolist() == ["src/main.c", "src/util.c", "src/tls.c"]


def test_a_signature_leads_to_the_copy_in_the_same_member(case, tmp_path):
    needs.run("ar", "qc", tmp_path / "thrice.a", *[case("obj/gxx-types-v4.o")] * 3)
    info = dwarf.load(tmp_path / "thrice.a")
    stubs = info.table(None, "signature", inherit=False).dropna(subset="signature")
    assert stubs.source.nunique() == 3
    assert info.entries.source[stubs.signature].tolist() == stubs.source.tolist()


def test_a_split_file_from_another_build_is_not_used(case, tmp_path):
    shutil.copy(case("split/gcc-v5"), tmp_path)
    shutil.copy(case("split/gcc-v5-main.dwo"), tmp_path)
    shutil.copy(case("split/clang-v5-util.dwo"), tmp_path / "gcc-v5-util.dwo")
    info = dwarf.load(tmp_path / "gcc-v5")
    assert [found.binary.name for found in info.companions] == ["gcc-v5-main.dwo"]
    assert "gcc-v5-util.dwo is from another build" in info.problems.message[0]
    assert info.find("the_opaque").empty
    assert dwarf.load(tmp_path / "gcc-v5", debug_dirs=case("split")).problems.empty


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-gsplit-dwarf=single", "-gsplit-dwarf -gdwarf-4", "-gsplit-dwarf"])
@pytest.mark.parametrize("packed", [False, True])
def test_split_type_units(corpus, tmp_path, flags, packed):
    sources = [corpus / "src/app.cpp", corpus / "src/classes.cpp"]
    options = ["-std=c++20", "-g", "-fdebug-types-section", *flags.split()]
    needs.run("clang++", *options, "-c", *sources, cwd=tmp_path)
    needs.run("clang++", "app.o", "classes.o", "-o", "app", cwd=tmp_path)
    if packed:
        needs.run("llvm-dwp", "-e", "app", "-o", "app.dwp", cwd=tmp_path)
        for path in tmp_path.glob("*.*o"):
            path.unlink()
    info = dwarf.load(tmp_path / "app")
    assert info.problems.empty
    assert info.type_name(first(info, "g_derived").id) == "geo::v1::Derived"
    assert first(info, "reuses_tail")["decl_file"].value.endswith("src/classes.hpp")
    assert (
        first(info, "main")["low_pc"].value
        == info.binaries[0].symbols.address[info.binaries[0].symbols.find("main")]
    )


def test_a_file_without_dwarf_answers_with_empty_tables(case):
    info = dwarf.load(case("stripped").read_bytes())
    table = info.table(
        "member", ["type", "decl_file", "type_name", "qualified_name", "const_value", "inline"]
    )
    assert info.entries.empty and info.units.empty and info.find("a::b").empty and table.empty


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda info: info.entry(10**6), "no entry 1000000"),
        (lambda info: info.entry(-1), "no entry -1"),
        (lambda info: info.entry("main"), "integer"),
        (lambda info: info.entry(0)["byte_size"], "has no byte_size; it has DW_AT_producer"),
        (lambda info: info.find(3), "must be text"),
        (lambda info: info.find("(", regex=True), "regular expression"),
        (lambda info: info.find(r"(?=(\w+)+!)", regex=True), "look-ahead"),
        (lambda info: info.find("x", tag="membr"), "DW_TAG_member"),
        (lambda info: info.table("member", ["byte_sise"]), "DW_AT_byte_size"),
        (lambda info: info.at_offset("twelve"), "offset"),
    ],
)
def test_mistakes_are_explained(inventory, mistake, message):
    with pytest.raises(ExplorerError, match=message):
        mistake(inventory)
