import pytest

from explorer import ExplorerError, dwarf
from tests.dwarf_types.building import load_c, load_cpp


def changes(old, new):
    frame = dwarf.diff(old, new).fillna({"member": ""})
    return sorted(" ".join(f"{row.name} {row.member} {row.change}".split()) for row in frame.itertuples())


def test_the_second_revision_of_holey(case):
    frame = dwarf.diff(case("gcc-v5-O0"), case("gcc-v5-O0-rev2"))
    assert set(frame["name"]) == {"holey", "g_holey"}
    frame = frame[frame["name"] == "holey"].reset_index()
    assert frame.loc[0, ["change", "old_byte_size", "new_byte_size"]].tolist() == ["resized", 32, 24]
    moved = frame[frame["change"] == "moved"].set_index("member")
    assert moved["old_offset"].to_dict() == {"tag": 0, "weight": 8, "kind": 16, "count": 20, "last": 24}
    assert moved["new_offset"].to_dict() == {"weight": 0, "count": 8, "kind": 12, "tag": 14, "last": 15}
    assert frame["member"][frame["change"] == "added"].tolist() == ["added"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[("gcc-v5-O2", new) for new in ("gcc-v2-O2", "clang-v5-O2", "dwz/alt-a", "split/gcc-v4", "gcc-lto")],
        *[("gxx-v5", new) for new in ("clangxx-v5", "gxx-types-v4", "clangxx-types-v5")],
    ],
)
def test_the_same_source_built_in_other_ways_has_no_changes(case, old, new):
    assert changes(case(old), case(new)) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("struct a { int x; } v;", "struct b { int x; } v;", ["a removed", "b added", "v retyped"]),
        ("struct s { int x, y; } v;", "struct s { int x; } v;", ["s resized", "s y removed", "v resized"]),
        ("struct s { char *x; } v;", "struct s { const char *x; } v;", ["s x retyped"]),
        ("typedef int t; struct s { t x; } v;", "typedef float t; struct s { t x; } v;", ["s x retyped"]),
        ("struct s { int x:3, y:2; } v;", "struct s { int x:4, y:2; } v;", ["s x resized", "s y moved"]),
        ("typedef struct { int x; } t; t v;", "typedef struct { float x; } t; t v;", ["t x retyped"]),
        ("struct { int x; } v;", "struct { int y; } v;", ["typeof(v) x removed", "typeof(v) y added"]),
        ("struct s { union { int x; }; } v;", "struct s { union { int x, y; }; } v;", ["s y added"]),
        (
            "struct s { struct { int x; } a[2]; } v;",
            "struct s { struct { float x; } a[2]; } v;",
            ["s a[0].x retyped"],
        ),
        ("struct s { int x; } *v;", "struct s *v;", []),
    ],
)
def test_each_kind_of_change(tmp_path, old, new, expected):
    assert changes(load_c(tmp_path, old), load_c(tmp_path, new)) == expected


def test_bases(tmp_path):
    bases = "struct A { int a; } a; struct B { int b; } b;"
    old, new = (load_cpp(tmp_path, f"{bases} struct D : {listed} {{}} d;") for listed in ("A", "B, A"))
    assert changes(old, new) == ["D (base A) moved", "D (base B) added", "D resized", "d resized"]


def test_types_of_one_name_are_paired_by_their_likeness(tmp_path):
    old = load_c(tmp_path, "struct s { int a, b; } v;", "struct s { long p, q; } w;")
    new = load_c(tmp_path, "struct s { int a; unsigned b; } v;", "struct s { long p; double q; } w;")
    assert changes(old, new) == ["s b retyped", "s q retyped"]


def test_a_stripped_file_is_not_taken_for_one_without_types(case):
    with pytest.raises(ExplorerError, match="no debug information"):
        dwarf.diff(case("gcc-v5-O2"), case("stripped"))


def test_gcc_and_clang_spell_bases_and_arguments_differently(tmp_path):
    source = """struct A { int a; } a; typedef A Alias; struct D : Alias { _Complex float z; } d;
    template <class T> struct Box { T *at; }; struct Holder { Box<const int> box; } holder;"""
    assert changes(*(load_cpp(tmp_path, source, compiler=name) for name in ("g++", "clang++"))) == []
