"""A name that one of our tables prints leads back to its row, wherever a name may be typed."""

import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf
from tests.dwarf_names import programs
from tests.support import needs

pytestmark = pytest.mark.slow

SAMPLED = 25


@pytest.fixture(scope="module", params=["libstdc++", "rust", "go"])
def info(request, tmp_path_factory):
    if request.param == "libstdc++":
        return programs.libstdcxx()
    return dwarf.load(getattr(programs, request.param)(tmp_path_factory.mktemp(request.param)))


def some(names, count=SAMPLED):
    names = names.dropna().drop_duplicates()
    assert len(names)
    return names.sample(min(count, len(names)), random_state=0).items()


def functions(info):
    """The function symbols whose code has an entry."""
    symbols = info.symbols[
        (info.symbols["type"].str.contains("func", case=False)) & (info.symbols["byte_size"] > 0)
    ]
    return symbols[symbols["address"].isin(info.lookup(symbols["address"]).dropna(subset="entry")["address"])]


def test_qualified_names(info):
    for entry, name in some(info.table(None, "qualified_name")["qualified_name"], 5 * SAMPLED):
        assert entry in info.find(name).index, name


@pytest.mark.parametrize("column", ["name", "symbol"])
def test_symbols(info, column):
    symbols = functions(info)
    for row, name in some(symbols[column]):
        assert len(info.find(name)), name
        assert symbols["address"][row] in set(info.lookup(name)["address"]), name


def test_the_functions_that_lookup_names(info):
    frames = info.lookup(functions(info)["address"])
    for row, name in some(frames["function"]):
        assert frames["entry"][row] in info.find(name).index, name
        assert name in set(info.lookup(name)["function"]), name


def test_structs(info):
    structs = info.structs()
    for entry, name in some(structs["name"]):
        try:
            assert info.layout(name).size == structs["byte_size"][entry], name
        except dwarf.AmbiguousTypeError as error:
            assert name in set(error.candidates["name"])
        assert len(info.meanings(name)), name


def test_the_types_of_members(info):
    names = info.table("member", "type_name")["type_name"]
    for _, name in some(names[~names.str.contains("{...}", regex=False)]):
        try:
            assert info.layout(name).name
        except ExplorerError as error:
            assert "different layouts" in str(error) or "only declared" in str(error), name


def test_globals(info):
    fields = info.globals(max_elements=2)
    for row, name in some(fields["name"]):
        assert fields["entry"][row] in set(info.globals(name, depth=0)["entry"]), name
        assert len(info.find(name)), name


def test_the_boxes_of_the_explorer(info):
    view = DwarfExplorer(info)
    for _, name in some(functions(info)["name"], 5):
        view.search(name)
        assert view.selected in info.find(name).index
    for _, name in some(info.globals(max_elements=2)["name"], 5):
        view.show_globals(name)
        assert name in set(view.frame["name"])
    structs = info.structs().drop_duplicates("name", keep=False)
    for _, name in some(structs["name"], 3):
        view.show_layout(name)
        view.show_users(name)
        assert len(view.frame) == len(info.referrers(name))


@pytest.mark.slow
def test_aliases_clones_and_thunks_of_libstdcxx():
    info = dwarf.load(
        needs.system_file("/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6", "libstdc++6-12-dbg")
    )
    symbols = info.symbols.drop_duplicates("symbol").set_index("symbol")
    for symbol in ("_ZNSt9bad_allocD1Ev", "_ZGTtNSt11range_errorD2Ev"):
        entry = info.lookup(int(symbols.address[symbol]))["entry"].iloc[-1]
        assert entry in info.find(symbol).index and entry in info.find(symbols.name[symbol]).index
    for symbol in ("_ZTv0_n24_NSdD0Ev", "_ZThn16_NSdD1Ev"):
        assert symbols.name[symbol] == needs.run("c++filt", symbol).strip()
        assert symbols.address[symbol] in info.lookup([symbols.name[symbol]])["address"].tolist()
