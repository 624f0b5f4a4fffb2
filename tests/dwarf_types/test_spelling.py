import pytest

from explorer import dwarf
from tests.dwarf_types.building import load_cpp
from tests.support import needs

TEMPLATES = "#include <functional>\n#include <map>\n#include <string>\n"
TEMPLATES += "static std::map<std::string, std::function<int(long)>> m; void *NAME() { return &m[{}]; }"


def assert_named_alike(info):
    typed = info.table(None, ["type", "type_name"]).dropna(subset="type").drop_duplicates("type")
    typed = typed.sample(min(len(typed), 5000), random_state=0)
    assert len(typed) > 1000
    assert typed["type_name"].tolist() == [info.type_name(entry) for entry in typed["type"]]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["-fdebug-types-section"]])
def test_cpp_types_have_the_same_names_in_bulk_as_one_by_one(tmp_path, flags):
    assert_named_alike(load_cpp(tmp_path, *(TEMPLATES.replace("NAME", name) for name in "ab"), flags=flags))


@pytest.mark.slow
@pytest.mark.parametrize("flags", [["-O2"], ["-fdebug-types-section"]])
def test_so_do_the_signatures_of_functions_and_inlined_calls(tmp_path, flags):
    info = load_cpp(tmp_path, TEMPLATES.replace("NAME", "a"), flags=flags)
    functions = info.table(["subprogram", "inlined_subroutine"])
    assert len(functions) > 1000
    assert info.entry_types(functions).tolist() == list(map(info.types.summary, functions.index))


def test_so_do_c_types():
    assert_named_alike(dwarf.load(needs.system_file("/usr/bin/python3.11d", "python3.11-dbg")))


def test_methods_of_many_classes_keep_their_qualifiers(tmp_path):
    suffixes = ["", " const", " volatile", " const volatile"]
    methods = "".join(f"int get(){suffix};" for suffix in suffixes)
    classes = "".join(f"struct C{number} {{ {methods} }} c{number};" for number in range(100))
    info = load_cpp(tmp_path, classes)
    assert info.entry_types(info.find("get")).tolist() == [f"int (){suffix}" for suffix in suffixes] * 100
