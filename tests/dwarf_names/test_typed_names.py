"""Names as users type them. What they should find is read from the sources, or from nm."""

import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf
from tests.dwarf_names import programs
from tests.dwarf_types.building import build
from tests.support import needs

SOURCE = """
typedef unsigned long count_t;
namespace app { inline namespace v1 {
struct Clock {
    Clock(); Clock(int); static int classic(); void join(); void joinable();
    int add(int); int add(const char *, count_t); int add(int) const;
    bool operator<(const Clock &); operator unsigned long();
    int ticks;
};
template <class T> struct Box { Box() {} T get() { return value; } T value; };
typedef Box<long> Longs;
enum Colour { RED };
Clock::Clock() {} Clock::Clock(int) {} int Clock::classic() { return 1; }
void Clock::join() {} void Clock::joinable() {}
int Clock::add(int) { return 1; }
int Clock::add(const char *, count_t) { return 2; }
int Clock::add(int) const { return 3; }
bool Clock::operator<(const Clock &) { return true; }
Clock::operator unsigned long() { return 1; }
} }
struct { int ver; char tag[3]; } config;
app::Clock wall; app::Longs longs; app::Colour colour; const char *motto;
inline __attribute__((always_inline)) int twice(int n) { return 2 * n; }
int walk() { static int calls; return twice(++calls); }
int run() { static long calls; return ++calls; }
int (*doubler)(int) = twice;
int main() { return longs.get() + config.ver; }
"""


@pytest.fixture(scope="module", params=["g++", "clang++"])
def program(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("typed"), request.param, {"main.cpp": SOURCE})


@pytest.fixture(scope="module")
def info(program):
    return dwarf.load(program)


def line_of(text):
    return SOURCE[: SOURCE.index(text)].count("\n") + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "source"),
    [
        ("Clock::classic", "Clock::classic"),
        ("app::Clock::classic()", "Clock::classic"),
        ("int app::v1::Clock::classic(void)", "Clock::classic"),
        ("Clock::add(int)", "Clock::add(int) {"),
        ("Clock::add(int) const", "Clock::add(int) const"),
        ("add(char const*, unsigned long)", "Clock::add(const"),
        ("Clock::add(const char *, count_t)", "Clock::add(const"),
        ("Clock::operator <", "Clock::operator<"),
        ("Clock::operator unsigned long()", "Clock::operator unsigned"),
        ("Box::get", "T get"),
        ("Box<long>::get", "T get"),
        ("app::Longs::get", "T get"),
        ("walk()::calls", "static int calls"),
        ("walk::calls", "static int calls"),
        ("'main.cpp'::wall", "Clock wall"),
        ("&config.ver", "int ver"),
        ("Clock", "struct Clock"),
    ],
)
def test_a_name_leads_to_its_definition(info, typed, source):
    assert info.entry(chosen := info.likeliest(info.find(typed))).name
    assert info.table(None, "decl_line")["decl_line"][chosen] == line_of(source)


@pytest.mark.parametrize(
    "typed",
    [
        *[
            "other::Clock",
            "::Clock::join",
            "Clock::add(float)",
            "Box<int>::get",
            "run::nothing",
            "'a.cpp'::wall",
        ],
        *["::", "(", ")", "<>", "operator", "&", "a::" * 5000, "(" * 5000, "struct " * 5000, "\0", "\ud800"],
    ],
    ids=lambda typed: ascii(typed[:20]),
)
def test_other_names_find_nothing(info, typed):
    assert info.find(typed).empty


def test_the_start_of_a_member_finds_it_but_is_no_name_to_act_on(info):
    assert set(info.find("Clock::jo")["name"]) == {"join", "joinable"}
    assert set(info.find("Clock::join")["name"]) == {"join"}
    with pytest.raises(ExplorerError, match="no entry is named"):
        info.referrers("Clock::joinab")


@pytest.mark.slow
def test_every_symbol_is_found_as_nm_prints_it(program, info):
    for options in ([], ["--demangle"]):
        for line in needs.run("nm", "--defined-only", *options, program).splitlines():
            address, kind, name = line.split(" ", 2)
            if kind in "TW" and ("Clock" in name or "Box" in name):
                assert info.lookup(int(address, 16))["entry"].iloc[-1] in info.find(name).index, name


def test_globals_as_gdb_names_them(info):
    assert info.globals("walk::calls")["type"].tolist() == ["int"]
    assert info.globals("run()::calls")["byte_size"].tolist() == [8]
    assert len(info.globals("calls")) == 2
    assert info.globals("&config.tag[1]")["name"].tolist() == ["config.tag[1]"]


def test_referrers_take_the_class_and_not_its_constructors(info):
    assert "wall" in set(info.referrers("Clock")["name"])
    assert "longs" in set(info.referrers("Box")["name"])
    assert "motto" in set(info.referrers("const char *")["name"])


def test_a_hit_is_within_its_class(info):
    assert set(info.parent_names(info.find("classic"))) == {"app::v1::Clock"}
    assert set(info.parent_names(info.find("calls"))) == {"walk", "run"}


def test_a_search_lands_on_the_definition_and_not_on_an_inlined_call(info):
    view = DwarfExplorer(info)
    view.search("twice")
    assert "DW_TAG_inlined_subroutine" in set(view.frame["tag"])
    chosen = info.entry(view.selected)
    assert chosen.tag == "DW_TAG_subprogram" and chosen.get("low_pc")


def test_a_huge_column_of_names_is_categorical_with_the_same_values(info, monkeypatch):
    plain = info.table(None, "qualified_name")["qualified_name"]
    monkeypatch.setattr("explorer.core.columns._MOST_REPEATED_TEXT", 0)
    coded = info.table(None, "qualified_name")["qualified_name"]
    assert coded.dtype == "category" and coded.astype("str").equals(plain)
    assert "app::v1::Clock::join" in set(plain)


def test_old_llvm_tags():
    text = '!0 = !{!"0x11\\0012\\00clang\\000", !1}\n!1 = !{!"a.c", !"/src"}\n'
    text += '!2 = metadata !{metadata !"0x29"}\n2e'
    assert dwarf.decode_tags(text)["code"].tolist() == [0x11, 0x29, 0x2E]


@pytest.mark.slow
def test_libstdcxx():
    info = programs.libstdcxx()
    for typed in ("locale::classic", "std::locale::classic()"):
        assert set(info.parent_names(info.find(typed))) == {"std::locale"}
    assert set(info.parent_names(info.find("std::string::append")).str.contains("basic_string<char,")) == {
        True
    }
    vtable = info.symbols.set_index("symbol")["address"]["_ZTVSt9exception"]
    assert info.lookup("vtable for std::exception")["address"].tolist() == [vtable]
    assert set(info.find("thread::jo")["name"]) == {"join", "joinable"}


@pytest.mark.slow
def test_rust(tmp_path):
    program = programs.rust(tmp_path)
    info, offset = dwarf.load(program), int(needs.run(str(program)).split()[-1])
    assert info.globals("PAIR.1.1")["address"][0] - info.globals("PAIR")["address"][0] == offset
    assert set(info.find("Rec::sum")["name"]) == {"sum"}
    assert info.find("Rec::fmt").equals(info.find("<app::Rec as core::fmt::Display>::fmt"))
    assert len(info.find("Rec::fmt")) == 1


@pytest.mark.slow
def test_go(tmp_path):
    info = dwarf.load(programs.go(tmp_path))
    assert "main.work" in set(info.find("work")["name"])
    assert set(info.find("Rec.Sum")["name"]) == {"main.(*Rec).Sum"}
    assert info.find("main.First[...]")["name"].str.startswith("main.First[").any()
    assert (info.layout("Rec").name, info.layout("Rec").size) == ("main.Rec", 16)
    assert info.globals("settings.m")["name"].tolist() == ["main.settings.m"]
    assert "main.settings" in set(info.referrers("Rec")["name"])
