import re

import pytest

from explorer import ExplorerError, dwarf
from tests.dwarf.test_real_files import glibc
from tests.dwarf_types.building import load_c, load_cpp
from tests.support import needs

HEADER = """struct s { struct s *next; }; typedef struct s s_t;
struct holder { const s_t *many[2]; int other; };
int take(struct s *, s_t *);
"""


def users(info, entry, **options):
    frame = info.referrers(entry, **options).dropna(subset="name")
    return sorted((row.name, row.hops, row.copies) for row in frame.itertuples())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_copies_merge_and_wrappers_are_seen_through(tmp_path, compiler):
    (tmp_path / "shared.h").write_text(HEADER)
    first = '#include "shared.h"\nstruct holder h; int take(struct s *a, s_t *b) { return 0; }'
    second = '#include "shared.h"\nstruct holder g; s_t *make(void) { return 0; }'
    info = load_c(tmp_path, first, second, "struct s *opaque;", compiler=compiler)
    expected = [
        ("a", 1, 1),
        ("b", 2, 1),
        ("make", 2, 1),
        ("many", 4, 2),
        ("next", 1, 2),
        ("opaque", 1, 1),
        ("s_t", 0, 2),
    ]
    for copy in info.find("s").index:
        assert users(info, copy) == expected
    own = info.find("s").index[0]
    assert users(info, own, through=False) == [("s_t", 0, 2)]
    assert [name for name, *_ in users(info, own, merge=False)] == ["a", "b", "many", "next", "s_t"]
    assert info.referrers(own).set_index("name")["owner"][["many", "a"]].tolist() == ["holder", "take"]


def test_two_types_of_one_name_keep_their_own_users(case):
    info = dwarf.load(case("gcc-v5-O2"))
    assert [users(info, entry) for entry in info.find("clash").index] == [
        [("clash_main", 0, 1)],
        [("clash_util", 0, 1)],
    ]


@pytest.mark.parametrize("name", ["dwz/alt-a", "split/gcc-v5", "gcc-lto", "gcc-v2-O2", "obj/libstatic.a"])
def test_the_kind_of_file_makes_no_difference(case, name):
    info = dwarf.load(case(name))
    assert [name for name, *_ in users(info, info.layout("holey").entry)] == ["g_holey", "h"]


@pytest.mark.parametrize("name", ["gxx-v5", "gxx-types-v4", "gxx-types-v5", "clangxx-types-v5"])
def test_type_units_are_seen_through(case, name):
    info = dwarf.load(case(name))
    found = info.referrers(info.layout("Base").entry)
    assert sorted(found["owner"][found["tag"] == "DW_TAG_inheritance"]) == [
        f"geo::v1::{name}" for name in ("Derived", "Left", "Right")
    ]


def test_calls_of_a_function_from_all_units_and_not_of_its_overload(tmp_path):
    defined = "int v; void f(int x) { v = x; } void f(long x) { v = -x; }"
    calls = "void f(int), f(long); int one() { f(1); f(2); return 0; } int two() { f(1L); return 0; }"
    info = load_cpp(tmp_path, defined, calls, flags=["-O2"])
    assert info.referrers(info.find("_Z1fi").index[0])["owner"].tolist() == ["one", "one"]


@pytest.mark.parametrize("name", ["gcc-v2-implicit-ptr", "gcc-v5-implicit-ptr"])
def test_a_reference_inside_an_expression(case, name):
    info = dwarf.load(case(name))
    found = info.referrers(info.find("kept").index[0])
    assert found[["name", "attribute"]].to_numpy().tolist() == [["p", "DW_AT_location"]]


def test_calls_that_the_compiler_made_through_a_builtin(tmp_path):
    defined = "void *memcpy(void *to, const void *from, unsigned long n) { return to; }"
    calls = "int copy(void *a, void *b, long n) { __builtin_memcpy(a, b, n); return 0; }"
    info = load_c(tmp_path, defined, calls, flags=["-O2"])
    assert info.referrers(info.find("memcpy").index[0])["owner"].tolist() == ["copy"]


def test_a_typed_operation_uses_its_base_type(tmp_path):
    info = load_c(tmp_path, "void g(void); void f(double d) { double half = d / 2; g(); }", flags=["-O2"])
    found = info.referrers(info.find("double").index[0])
    assert "half" in found["name"][found["attribute"] == "DW_AT_location"].tolist()


def test_siblings_are_no_users(case):
    info = dwarf.load(case("gcc-v5-O2"))
    followed = info.table(None, "sibling", inherit=False)["sibling"].dropna()
    assert len(followed)
    assert all("DW_AT_sibling" not in set(info.referrers(entry)["attribute"]) for entry in followed[:5])


@pytest.mark.slow
def test_direct_users_in_glibc_are_those_that_llvm_prints():
    info, path = glibc()
    printed = needs.run("llvm-dwarfdump", "--debug-info", path)
    found = info.referrers(info.layout("_IO_FILE").entry, through=False)
    assert found["copies"].sum() == len(re.findall(r'DW_AT_type\t\(0x\w+ "_IO_FILE"\)', printed))
    assert len(found) < 10


def test_a_name_will_do_unless_it_has_several_meanings(case):
    info = dwarf.load(case("gcc-v5-O0"))
    assert {"g_holey", "h"} <= set(info.referrers("holey")["name"])
    with pytest.raises(ExplorerError, match=r"2 different.*\n.*id \d+"):
        info.referrers("clash")
    with pytest.raises(ExplorerError, match="no entry is named"):
        info.referrers("a::\ud800")
