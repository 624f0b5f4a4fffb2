"""Known layouts in every kind of file, and how names lead to them."""

import re

import pandas as pd
import pytest

from explorer import ExplorerError, dwarf
from tests.dwarf.test_real_files import glibc
from tests.dwarf_types.building import build, gaps, load_c, load_cpp, offsets
from tests.support import needs

C_ON_X86_64 = [
    *(f"{compiler}-v{version}-O2" for compiler in ("gcc", "clang") for version in (2, 3, 4, 5)),
    *(
        "gcc-dwarf64",
        "mixed-versions",
        "gcc-lto",
        "clang-lto",
        "link/prog",
        "obj/libstatic.a",
        "obj/merged.o",
    ),
    *("dwz/partial", "dwz/alt-a", "dwz/sup-a", "split/gcc-v4", "split/clang-v5", "split/packed-v5.dwp"),
]
CPP = ["gxx-v5", "clangxx-v5", "gxx-types-v4", "gxx-types-v5", "clangxx-types-v4", "clangxx-types-v5"]


@pytest.mark.slow
@pytest.mark.parametrize("name", C_ON_X86_64)
def test_the_c_corpus(case, name):
    info = dwarf.load(case(name))
    holey = info.layout("holey")
    assert holey.size == 32
    assert gaps(holey) == [("hole", 1, 7), ("hole", 18, 2), ("padding", 25, 7)]
    assert offsets(info.layout("struct bits")) == {"a": 0, "b": 3, "c": 8, "d": 32, "e": 64}
    assert offsets(info.layout("far_member"))["beyond"] == 8 * 70_000
    assert offsets(info.layout("point_t")) == {"x": 0, "y": 32}
    assert (info.layout("flex").size, gaps(info.layout("flex"))) == (4, [])
    assert info.layout("opaque").size == 8
    with pytest.raises(dwarf.AmbiguousTypeError) as raised:
        info.layout("clash")
    assert {info.layout(int(id)).size for id in re.findall(r"id (\d+):", str(raised.value))} == {2, 4}
    structs = info.structs()
    assert structs[["name", "wasted_bytes"]].head(2).to_numpy().tolist() == [["cacheline", 60], ["holey", 16]]
    assert structs["name"][structs["name"].duplicated()].tolist() == ["clash"]


@pytest.mark.parametrize(
    "name", ["gcc-v4-O2", "gcc-v5-O2", "clang-v5-O2", "cross/ppc32be-v2.elf", "cross/s390x.o"]
)
def test_a_bit_field_that_straddles_its_storage_unit(case, name):
    tight = dwarf.load(case(name)).layout("tight")
    assert (tight.size, offsets(tight)) == (10, {"c": 0, "x": 8, "y": 15, "z": 48})


@pytest.mark.slow
@pytest.mark.parametrize("name", CPP)
def test_the_cpp_corpus(case, name):
    info = dwarf.load(case(name))
    for spelling in ("Derived", "geo::Derived", "geo::v1::Derived", "v1::Derived", "class ::geo::Derived"):
        derived = info.layout(spelling)
        assert (derived.size, offsets(derived), gaps(derived)) == (
            16,
            {"reuses_tail": 104},
            [("padding", 14, 2)],
        )
    diamond = info.layout("Diamond")
    assert offsets(diamond, "base") == {"Left": 0, "Right": 128}
    assert offsets(diamond, "virtual base") == {"Base": 256}
    assert gaps(diamond) == [("hole", 12, 4), ("padding", 45, 3)]
    assert gaps(info.layout("WithEmpty")) == [("padding", 5, 3)]
    assert info.layout("Box<int,4>").size == 24
    assert not info.structs()["name"].duplicated().any()


def test_pointers_to_members_and_references(case):
    layout = dwarf.load(case("gxx-v5")).layout("Pointers")
    assert layout.frame["bit_size"].tolist() == [64, 128, 64, 64]


def test_rust_variants(case):
    info = dwarf.load(case("obj/rust.o"))
    assert gaps(info.layout("Reordered")) == [("padding", 11, 5)]
    shape = info.layout("enums::Shape")
    variants = shape.frame[shape.frame["kind"] == "variant"]
    assert variants["note"].tolist() == ["discriminant 0", "discriminant 1", "discriminant 2"]
    assert (shape.kind, shape.size, gaps(shape)) == ("enum", 16, [])
    assert info.layout("Shape::Rect").frame["kind"].tolist() == ["discriminant", "member", "hole", "member"]
    assert info.layout("Option<&u8>").frame["note"].dropna().tolist() == [
        "discriminant 0",
        "any other discriminant",
    ]


def test_glibc():
    info, _ = glibc()
    layout = info.layout("FILE")
    assert (layout.name, layout.size) == ("_IO_FILE", 216)
    assert [(kind, size) for kind, _, size in gaps(layout)] == [("hole", 4), ("hole", 4)]
    assert (info.structs()["name"] == "_IO_FILE").sum() == 1


def test_all_of_pythons_structs_agree_with_pahole():
    path = needs.system_file("/usr/bin/python3.11d", "python3.11-dbg")
    printed = needs.run("pahole", "-F", "dwarf", "--structs", "--sizes", path).splitlines()
    ours = set(dwarf.load(path).structs()[["name", "byte_size"]].itertuples(index=False, name=None))
    theirs = {(name, int(size)) for name, size, _ in map(str.split, printed)}
    assert len(theirs) > 200
    assert theirs <= ours


def test_nested_members_on_demand(tmp_path):
    source = (
        "struct a { char x; int y; }; struct b { long p; struct a q; }; struct { char c; struct b r, s; } v;"
    )
    info = load_c(tmp_path, source)
    variable = info.find("v").index[0]

    def paths(expand):
        frame = info.layout(variable, expand).frame.dropna(subset="path")
        return dict(zip(frame["path"], frame["bit_offset"] // 8, strict=True))

    assert info.layout(variable).name == "typeof(v)"
    assert paths(False) == {"c": 0, "r": 8, "s": 24}
    assert paths(1) == paths(False) | {"r.p": 8, "r.q": 16, "s.p": 24, "s.q": 32}
    assert paths("s.q") == paths(False) | {"s.p": 24, "s.q": 32, "s.q.x": 32, "s.q.y": 36}
    assert paths(True) == paths(1) | paths(["r.q", "s.q"])
    with pytest.raises(ExplorerError, match=r"no member 's\.z'"):
        paths("s.z")


def test_the_printed_declaration_compiles_to_the_same_layout(case, tmp_path):
    info = dwarf.load(case("gcc-v5-O2"))
    for name in ("holey", "node", "flex"):
        layout = info.layout(name)
        again = load_c(tmp_path, f"{layout}\nstruct {name} *p;").layout(name)
        assert (again.size, again.declaration()) == (layout.size, layout.declaration())
    assert "/* ---- cache line 1, from byte 32 ---- */" in info.layout("node").declaration(32)
    assert "unsigned int c : 17;" in str(info.layout("bits"))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("int x;", "float x;"),
        ("int x;", "int y;"),
        ("int x : 3;", "int x : 4;"),
        ("char x[2][3];", "char x[3][2];"),
        ("struct a *x;", "struct b *x;"),
        ("struct in { int a, b; } x;", "struct in { long a; } x;"),
    ],
)
def test_layouts_that_differ_are_never_merged(tmp_path, first, second):
    info = load_c(
        tmp_path, f"struct s {{ {first} }} one;", f"struct s {{ {second} }} two;", "struct s *three;"
    )
    declaration = info.find("s").index[-1]
    for asked in ("s", declaration):
        with pytest.raises(dwarf.AmbiguousTypeError) as raised:
            info.layout(asked)
        assert len(raised.value.candidates) == 2


def test_copies_from_different_compilers_and_languages_merge(tmp_path):
    header = "#include <stddef.h>\nenum e { A }; struct o; "
    header += (
        "struct s { unsigned long a : 9; wchar_t *w; enum e e; struct o *o; char c[3]; void (*f)(void); };"
    )
    units = [("gcc", "a.c", "-gdwarf-2"), ("clang", "b.c", "-gdwarf-5"), ("g++", "c.cpp", "-gdwarf-5")]
    for compiler, name, flag in units:
        text = header + f"struct s {name[0]};" + "struct o { int i; } o;" * (name == "b.c")
        build(tmp_path, compiler, {name: text}, "-c", "-fPIC", flag, out=f"{name}.o")
    info = dwarf.load(build(tmp_path, "gcc", {}, "-shared", *(f"{name}.o" for _, name, _ in units)))
    assert info.structs().set_index("name")["copies"].to_dict() == {"s": 3, "o": 1}


KEYED = "struct Keyed { virtual ~Keyed(); long k; char c; };"
USER = KEYED + "struct Holder { Keyed held; int after; } holder; struct Heir : Keyed { int own; } heir;"


def test_a_member_whose_type_is_defined_in_another_unit(tmp_path):
    info = load_cpp(tmp_path, USER, KEYED + "Keyed::~Keyed() {}")
    assert gaps(info.layout("Holder")) == [("padding", 28, 4)]
    assert gaps(info.layout("Heir")) == [("hole", 17, 3)]
    assert "held.k" in info.layout("Holder", expand=True).frame["path"].tolist()


def test_a_member_whose_type_is_defined_nowhere_is_no_hole(tmp_path):
    info = load_cpp(tmp_path, USER)
    holder = info.layout("Holder")
    assert pd.isna(holder.frame["bit_size"][0])
    assert "only declared" in holder.frame["note"][0]
    assert gaps(holder) == [("unknown", 0, 24), ("padding", 28, 4)]
    assert gaps(info.layout("Heir")) == [("unknown", 0, 20)]
    assert info.structs().set_index("name")["wasted_bytes"].to_dict() == {"Holder": 4, "Heir": 0}
    with pytest.raises(ExplorerError, match="Keyed is only declared"):
        info.layout("Keyed")


def test_scopes_tell_types_of_one_name_apart(tmp_path):
    info = load_cpp(
        tmp_path,
        "struct T { char c; } t; namespace a { struct T { char c; } t; using U = const T; U u{}; U *p; }",
    )
    with pytest.raises(dwarf.AmbiguousTypeError, match="a::T"):
        info.layout("T")
    assert [info.layout(name).name for name in ("::T", "a::T", "U")] == ["T", "a::T", "a::T"]


def test_a_struct_comes_before_a_pointer_or_variant_of_its_name(tmp_path):
    assert load_c(tmp_path, "typedef struct list { int a[5]; } *list; list l;").layout("list").size == 20
    source = "pub struct Item(u8); pub enum E { Item(Item), Other(u64) } #[no_mangle] pub fn f(_: &E) {}"
    info = dwarf.load(build(tmp_path, "rustc", {"a.rs": source}, "--crate-type=lib", "--emit=obj"))
    assert (info.layout("Item").size, info.layout("E::Item").size) == (1, 16)


def test_members_that_are_not_listed_are_not_called_waste(tmp_path):
    info = load_c(tmp_path, "struct reserved { long : 64; long : 64; } r;")
    assert gaps(info.layout("reserved")) == [("unknown", 0, 16)]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ("holy", "nearest are holey"),
        ("union holey", "no union is named"),
        ("", "no type"),
        ("\ud800", "no type"),
        (0, "compile_unit"),
        (-1, "no entry"),
        (1.5, "integer"),
    ],
)
def test_what_has_no_layout(case, asked, message):
    with pytest.raises(ExplorerError, match=message):
        dwarf.load(case("gcc-v5-O2")).layout(asked)
