"""What `diff` finds beyond the layouts of structs, and which of it breaks callers."""

import pytest

from explorer import DwarfExplorer, dwarf
from tests.dwarf_types.building import build, load_c, load_cpp
from tests.support import needs
from tests.support.screen import Screen

LIBRARY = """
#ifdef NEW
#define P(o, n) n
#else
#define P(o, n) o
#endif
enum color { RED, P(GREEN, TEAL), P(BLUE, GREEN) }; struct pixel { color c; } px;
enum class Small : P(char, int) { A } small;
struct Iface { virtual int P(open, close)(); virtual int P(close, open)(); };
int Iface::open() { return 1; } int Iface::close() { return 2; }
extern "C" { int api(P(int, double) b) { return b; } int table[P(4, 8)]; P(int gone() { return 0; }, ) }
"""


def libraries(folder, old="g++", new="g++"):
    return [
        build(folder, compiler, {"abi.cpp": LIBRARY}, "-shared", "-fPIC", f"-D{age}", out=age)
        for compiler, age in ((old, "OLD"), (new, "NEW"))
    ]


def said(old, new, *columns):
    """Each change in words, followed by "!" if it breaks callers and by "?" if it may."""
    frame = dwarf.diff(old, new)
    marks = frame["breaks"].astype(object).map({True: "!", False: ""}).fillna("?")
    words = frame[["name", "member", "change", *columns]].astype(object).fillna("").to_numpy()
    return sorted(
        " ".join(" ".join(map(str, row)).split()) + mark for row, mark in zip(words, marks, strict=True)
    )


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_library_with_one_change_of_each_kind(tmp_path, compiler):
    assert said(*libraries(tmp_path, new=compiler), "old_value", "new_value") == [
        *["Iface close renumbered 1 0!", "Iface open renumbered 0 1!", "Small resized!", "api retyped!"],
        *["color BLUE removed 2!", "color GREEN renumbered 1 2!", "color TEAL added 1", "gone removed!"],
        *["small resized!", "table resized!", "table retyped!"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("struct s { int a; } v;", "union s { int a; } v;", ["s retyped!"]),
        ("struct s { long a, b; } v;", "struct s { _Alignas(16) long a; long b; } v;", ["s realigned 8 16!"]),
        ("enum e { A = -1 } v;", "enum e { A = -2 } v;", ["e A renumbered -1 -2!"]),
        ("enum e { A = ~0ul } v;", "enum e { A = ~1ul } v;", [f"e A renumbered {2**64 - 1} {2**64 - 2}!"]),
        ("enum e { A, B } v;", "enum e { A, C } v;", ["e B removed 1", "e C added 1"]),
        (
            "struct s { enum { A } k; } v;",
            "struct s { enum { Z, A } k; } v;",
            ["enum {Z, ...} A renumbered 0 1!", "enum {Z, ...} Z added 0"],
        ),
        ("void f(int a) {}", "void f(int a, ...) {}", ["f retyped!"]),
        ("void f(int a, long b) {}", "void f(long b, int a) {}", ["f retyped!"]),
        ("int f(void) {}", "long f(void) {}", ["f retyped!"]),
        ("void f(char *a) {}", "void f(const char *a) {}", ["f retyped"]),
        ("void f(int a) {}", "typedef int t; void f(const t b) {}", []),
        ("void f(void) {}", "void f(void) {} int g;", ["g added"]),
        ("void f(void) {} int g;", "static void f(void) {} int g;", ["f removed!"]),
        ("static int v; int f() { return v; }", "static float v; int f() { return v; }", ["v retyped"]),
        ("__thread int v;", "__thread float v;", ["v retyped!"]),
        ("int v[2][3];", "typedef int row[3]; row v[2];", []),
        ("int v[2][3];", "int v[3][2];", ["v retyped!"]),
        ("struct s { int a; } v;", "struct s { int b; } v;", ["s a removed", "s b added"]),
        ("int f() { struct s { int a; } v; }", "int f() { struct s { float a; } v; }", ["s a retyped"]),
        (
            'static void own(int a) {} void f() __attribute__((alias("own")));',
            'static void own(long a) {} void f() __attribute__((alias("own")));',
            ["f retyped!", "own retyped"],
        ),
    ],
)
def test_changes_in_c(tmp_path, old, new, expected):
    assert said(load_c(tmp_path, old), load_c(tmp_path, new), "old_value", "new_value") == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "virtual void extra() = 0;", ["D extra added!"]),
        ("", "void get() override = 0;", ["D get added"]),
        ("virtual int f() = 0;", "virtual long f() = 0;", ["D f retyped!"]),
        (
            "virtual void f(int) = 0; virtual void f(long) = 0;",
            "virtual void f(long) = 0; virtual void f(int) = 0;",
            ["D f renumbered!", "D f renumbered!"],
        ),
    ],
)
def test_virtual_methods(tmp_path, old, new, expected):
    source = "struct B { virtual void get(); }; struct D : B { virtual void key(); %s };"
    source += "void B::get() {} void D::key() {}"
    found = said(load_cpp(tmp_path, source % old), load_cpp(tmp_path, source % new))
    assert [line for line in found if not line.startswith("vtable for D")] == expected


def test_a_member_that_moves_into_a_base_keeps_its_place(tmp_path):
    sources = "struct S { int a, b; } s;", "struct B { int a; }; struct S : B { int b; } s;"
    builds = (load_cpp(tmp_path, source) for source in sources)
    assert said(*builds) == ["B added", "S (base B) added", "S a removed"]


def test_a_method_that_loses_its_this_keeps_its_symbol(tmp_path):
    builds = (
        load_cpp(tmp_path, f"struct S {{ {word} int f(); }} s; int S::f() {{}}") for word in ("", "static")
    )
    assert said(*builds) == ["S::f retyped!"]


def test_a_typedef_is_seen_through_arrays_pointers_and_callbacks(tmp_path):
    source = """typedef T t; struct direct { t v; } a; struct array { t v[4]; } b;
    struct pointer { t *v; } c; struct callback { void (*v)(t); } d;"""
    builds = (load_c(tmp_path, source, flags=[f"-DT={name}"]) for name in ("int", "float"))
    assert said(*builds, "new_type", "through") == [
        *["array v retyped t[4] (float[4]) b!", "callback v retyped void (*)(t) (void (*)(float)) d!"],
        *["direct v retyped t (float) a!", "pointer v retyped t * (float *) c!"],
    ]


def test_a_struct_that_the_header_only_names_breaks_nobody(tmp_path):
    header = "typedef struct own own; struct shared { T a; own *o; }; void f(struct shared *);"
    (tmp_path / "api.h").write_text(header)
    source = '#include "api.h"\nstruct own { T a; }; void f(struct shared *s) { s->o->a++; }'
    builds = (load_c(tmp_path, source, flags=[f"-DT={name}"]) for name in ("int", "float"))
    assert said(*builds, "through") == ["own a retyped", "shared a retyped f!"]


def test_an_old_version_of_a_symbol_keeps_its_callers_working(tmp_path):
    (tmp_path / "versions").write_text("V1 { global: f; local: *; }; V2 { global: f; } V1;")
    new = (
        '__attribute__((symver("f@V1"))) void a(int x) {} __attribute__((symver("f@@V2"))) void b(long x) {}'
    )
    flags = ["-Wl,--version-script=versions"]
    builds = (load_c(tmp_path, source, flags=flags) for source in ("void f(int x) {}", new))
    assert said(*builds) == ["f@@V2 added"]


def test_rust_variants_that_swap_their_tags(tmp_path):
    source = "#![no_std] pub enum Msg { %s } #[no_mangle] pub static M: Msg = Msg::Start(1);"
    builds = (
        dwarf.load(build(tmp_path, "rustc", {"m.rs": source % listed}, "--crate-type=lib", "--emit=obj"))
        for listed in ("Start(u32), Stop(u32)", "Stop(u32), Start(u32)")
    )
    expected = ["m::Msg Start renumbered 0 1 M!", "m::Msg Stop renumbered 1 0 M!"]
    assert said(*builds, "old_value", "new_value", "through") == expected


@pytest.mark.slow
def test_the_standard_library_as_gcc_and_clang_describe_it(tmp_path):
    headers = "".join(f"#include <{name}>\n" for name in ("map", "memory", "string", "vector", "functional"))
    source = """std::map<int, int>::iterator it;
    enum class E { A, B }; template <E, char> struct Tag { int a; };
    template <class T> struct Outer { struct Inner { int a; }; std::unique_ptr<Inner> inner; };
    struct All { std::map<std::string, std::vector<const char *>> m; Tag<E::B, 'x'> tag;
        Outer<std::vector<long>> outer; std::function<void(const std::string &)> call;
        All(); virtual ~All(); virtual operator unsigned long() const = 0; };
    All::All() { m["a"].push_back(""); call = [this](const std::string &) { tag.a++; }; } All::~All() {}"""
    old, new = (load_cpp(tmp_path, headers + source, compiler=name) for name in ("g++", "clang++"))
    assert said(old, new) == said(new, old) == []


def test_the_layout_of_an_enum_lists_its_enumerators(tmp_path):
    layout = load_c(tmp_path, "typedef enum level { LOW = -1, MID = 200 } level_t; level_t v;").layout(
        "level_t"
    )
    assert layout.frame["kind"].tolist() == ["value", "enumerator", "enumerator"]
    assert layout.frame.set_index("name")["value"].dropna().to_dict() == {"LOW": -1, "MID": 200}
    assert str(layout) == "enum level {\n    LOW = -1,\n    MID = 200,\n};  /* 4 bytes */"


@pytest.mark.slow
def test_the_compare_tab_shows_enums_and_functions(tmp_path):
    old, new = libraries(tmp_path)
    screen = Screen(DwarfExplorer(old))
    screen.explorer.compare(new)
    assert "break callers: 10 of 11" in screen.text
    rows = [(row["name"], row["member"]) for row in screen.rows("Changes")]
    screen.select("Changes", rows.index(("color", "GREEN")))
    assert "GREEN = 1," in screen.text and "GREEN = 2," in screen.text
    screen.select("Changes", rows.index(("api", "")))
    assert "int api(int);" in screen.text and "int api(double);" in screen.text
    screen.explorer.filter("breaks")
    assert len(screen.explorer.frame) == 10
    screen.follow("px")
    assert screen.explorer.selection["name"] == "px"


def test_a_struct_in_a_header_that_may_be_private_is_an_open_case(tmp_path):
    (tmp_path / "api.h").write_text("typedef struct state state;")
    (tmp_path / "state.h").write_text('#include "api.h"\nstruct state { T a; };')
    sources = '#include "state.h"\nvoid f(state *s) {}', '#include "api.h"\nvoid g(state *s) {}'
    builds = (load_c(tmp_path, *sources, flags=[f"-DT={name}"]) for name in ("int", "float"))
    assert said(*builds) == ["state a retyped?"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "declared", "source", "is_certain"),
    [
        ("state.h", "typedef struct state state;", "void f(state *s) {}", False),
        ("state_private.h", "struct state;", "void f(struct state *s) {}", False),
        ("state.h", "typedef struct state state;", "void f(state *s) {} void g(state s) {}", True),
        ("state.h", "struct state;", "void f(struct state *s) {}", True),
    ],
)
def test_a_header_that_every_unit_includes(tmp_path, header, declared, source, is_certain):
    (tmp_path / "api.h").write_text(declared)
    (tmp_path / header).write_text('#include "api.h"\nstruct state { T a; };')
    builds = (
        load_c(tmp_path, f'#include "{header}"\n{source}', flags=[f"-DT={t}"]) for t in ("int", "float")
    )
    rows = dwarf.diff(*builds).query("name == 'state'")
    assert rows["breaks"].to_numpy(object, na_value=None).tolist() == [is_certain or None]


def test_only_what_a_dll_exports_breaks_its_callers(tmp_path):
    source = "struct inner { T a; }; void helper(struct inner *p) {} __declspec(dllexport) T level; T secret;"
    for name in ("int", "short"):
        options = "--target=x86_64-w64-windows-gnu", "-gdwarf-4", "-c", f"-DT={name}"
        build(tmp_path, "clang", {"a.c": source}, *options, out="a.o")
        linking = "/lldmingw /dll /noentry /debug:dwarf a.o"
        needs.run("lld-link", *linking.split(), f"/out:{name}.dll", cwd=tmp_path)
    rows = dwarf.diff(tmp_path / "int.dll", tmp_path / "short.dll")
    assert dict(zip(rows["name"], rows["breaks"], strict=True)) == {
        "inner": False,
        "level": True,
        "secret": False,
    }
