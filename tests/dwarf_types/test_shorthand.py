"""Types asked for as source code spells them. Sizes are the compiler's own."""

import pytest

from explorer import ExplorerError, dwarf
from tests.dwarf_types.building import build, load_c
from tests.support import needs

WRITTEN = [
    "std::vector<int>",
    "std::vector<std::vector<bool>>",
    "std::map<std::string, unsigned long>",
    "std::unordered_set<short>",
    "std::unique_ptr<int>",
    "std::list<std::string>",
    "std::array<short, 3>",
    "Ring<Cell, 5>",
    "Ring<const char *, 2>",
]
HEADERS = ["array", "cstdio", "list", "map", "memory", "string", "unordered_set", "vector"]
SOURCE = "".join(f"#include <{name}>\n" for name in HEADERS)
SOURCE += "namespace app { struct Cell { char c[3]; }; template <class T, int N> struct Ring { T at[N]; }; }"
SOURCE += "using namespace app; int main() {"
SOURCE += "".join(f'{{ {name} v{{}}; printf("%zu\\n", sizeof v); }}' for name in WRITTEN) + "}"


@pytest.fixture(scope="module", params=["g++", "clang++"])
def built(request, tmp_path_factory):
    program = build(tmp_path_factory.mktemp("shorthand"), request.param, {"main.cpp": SOURCE})
    return dwarf.load(program), list(map(int, needs.run(str(program)).split()))


@pytest.mark.slow
def test_default_arguments_and_namespaces_may_be_left_out(built):
    info, sizes = built
    assert [info.layout(name).size for name in WRITTEN] == sizes
    assert "v" in set(info.referrers(WRITTEN[0])["name"])


# unique_ptr<int> holds a tuple<int *, default_delete<int>>.
@pytest.mark.parametrize(
    "name",
    ["std::tuple<int *>", "std::array<short>", "Ring<other::Cell, 5>", "Ring<", "std::__cxx11::vector<int>"],
)
def test_nothing_else_may(built, name):
    with pytest.raises(ExplorerError, match="no type is named"):
        built[0].layout(name)


def test_rust(tmp_path):
    written = ["Vec<u8>", "Option<Option<bool>>", "Option<Box<[u8]>>", "HashMap<u32, String>"]
    shown = "".join(f'let v = <{name}>::default(); println!("{{}}", size_of_val(&v));' for name in written)
    source = "use std::{collections::HashMap, mem::size_of_val}; fn main() {" + shown + "}"
    program = build(tmp_path, "rustc", {"main.rs": source})
    info = dwarf.load(program)
    written[-1] = "hash::map::" + written[-1]
    assert [str(info.layout(name).size) for name in written] == needs.run(str(program)).split()


def test_the_names_that_structs_makes_up_are_understood(tmp_path):
    info = load_c(tmp_path, "struct { char c[3]; } config; struct s { union { int i; char b[6]; }; } v;")
    sizes = {name: info.layout(name).size for name in info.structs()["name"]}
    assert sizes["typeof(config)"] == 3
    assert sorted(sizes.values()) == [3, 8, 8]
