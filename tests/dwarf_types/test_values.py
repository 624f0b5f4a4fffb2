"""The initial values of globals, against their source and against gdb."""

import json
import pickle
import re

import pandas as pd
import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf, samples
from tests.dwarf_types.building import build, load_c, load_cpp
from tests.support import needs
from tests.support.screen import Screen

SOURCE = r"""
enum mode { OFF = -1, SLOW, FAST = 200 }; enum rights { READ = 1, WRITE = 2, RUN = 4 };
void handler(void) {} int table[4] = {1, -2, 3}; int cleared;
struct {
    signed char small; unsigned long long big; _Bool on; char grade; float ratio; double tiny;
    long double wide; enum mode mode, stray; enum rights rights; int low : 3; unsigned high : 11;
    enum mode packed : 9;
    char name[8]; const char *label; int *third; void (*call)(void); void *none; volatile int *port;
} config = {
    -5, 18446744073709551615u, 1, 'A', 0.1f, -1e-300, 2.5L, FAST, 7, READ | RUN, -3, 1029, OFF,
    "a\"b\n\xff", "héllo", &table[2], handler, 0, (int *)0x40021000,
};
void _start(void) {}
"""
EXPECTED = {
    **{"table[1]": "-2", "table[3]": "0", "cleared": "0", "config.small": "-5", "config.big": str(2**64 - 1)},
    **{"config.on": "true", "config.grade": "65 'A'", "config.ratio": "0.1", "config.tiny": "-1e-300"},
    **{"config.wide": "2.5", "config.mode": "FAST", "config.stray": "7", "config.rights": "READ | RUN"},
    **{"config.low": "-3", "config.high": "1029", "config.packed": "OFF", "config.name": r'"a\"b\n\xff"'},
    **{"config.label": '"héllo"', "config.third": "&table+8", "config.call": "&handler"},
    **{"config.none": "NULL", "config.port": "0x40021000", "config": None, "table": None},
}
LINKED = ("-nostdlib", "-fuse-ld=lld")
SHARED = (*LINKED, "-shared", "-fPIC")
BUILDS = {
    "pie": ("gcc", "-nostdlib", "-pie", "-fPIE"),
    "dwarf-2": ("gcc", "-nostdlib", "-no-pie", "-gdwarf-2"),
    "object": ("gcc", "-c", "-fdata-sections", "-fcommon"),
    "library": ("clang", *SHARED),
    "packed-relative": ("clang", *SHARED, "-Wl,-Bsymbolic,--pack-dyn-relocs=relr"),
    "i386-object": ("clang", "--target=i386-linux", "-c"),
    "i386-library": ("clang", "--target=i386-linux", *SHARED),
    "cortex-m": ("clang", "--target=thumbv7m-none-eabi", *LINKED),
    "cortex-m-object": ("clang", "--target=thumbv7m-none-eabi", "-c"),
    "big-endian": ("clang", "--target=aarch64_be-linux", *SHARED),
    "riscv-object": ("clang", "--target=riscv64-linux", "-c"),
}


def values(info, **options):
    frame = info.globals(**options)
    return dict(zip(frame["name"], frame["value"].to_numpy(object, na_value=None), strict=True))


def built(folder, compiler, *flags):
    return build(folder, compiler, {"values.c": SOURCE}, "-w", *flags)


def assert_expected(info, changed=()):
    found = values(info)
    assert {name: found[name] for name in EXPECTED} == EXPECTED | dict(changed)


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILDS)
def test_each_kind_of_value_is_as_the_source_gives_it(tmp_path, name):
    path = built(tmp_path, *BUILDS[name])
    info = dwarf.load(path)
    path.unlink()
    assert_expected(info)


def test_wasm_has_its_values_in_data_segments(tmp_path):
    flags = "--target=wasm32", "-nostdlib", "-Wl,--export-all"
    info = dwarf.load(built(tmp_path, "clang", *flags))
    assert_expected(info, {"config.third": "&table[2]", "config.call": "0x1"})


POINTERS = r"""
extern int other[]; int table[4] = {1, 2, 3}; static int own[2] = {5}; void handler(void) {} void far(void);
const int limit = 3; const char *label = "text"; int *third = &table[2], *second = &own[1], *none;
int *outside = other + 1, *row[] = {other, other, other, other}; void (*call)(void) = handler;
void (*away)(void) = far; __INTPTR_TYPE__ number = (__INTPTR_TYPE__)table; int *port = (int *)0x400000;
"""
POINTED_AT = {
    **{"label": '"text"', "third": "&table+8", "second": "&own+4", "none": "NULL", "port": "0x400000"},
    **{"outside": "&other+4", "row[0]": "&other", "row[3]": "&other", "call": "&handler", "away": "&far"},
    **{"number": "&table", "table[1]": "2"},
}


def assert_pointers(path, changed=()):
    found = values(pickle.loads(pickle.dumps(dwarf.load(path))))
    assert {name: found[name] for name in POINTED_AT} == POINTED_AT | dict(changed)


def pointers_object(folder, target):
    return build(folder, "clang", {"p.c": POINTERS}, f"--target={target}", "-gdwarf-4", "-c", out="p.o")


@pytest.mark.parametrize("machine", ["x86_64", "aarch64", "i386"])
@pytest.mark.parametrize("system", ["apple-macos11", "w64-windows-gnu"])
def test_pointers_in_mach_o_and_coff_objects(tmp_path, machine, system):
    assert_pointers(pointers_object(tmp_path, f"{machine}-{system}"))


@pytest.mark.parametrize("target", ["wasm32", "wasm64"])
def test_pointers_in_a_wasm_object(tmp_path, target):
    fields = {"third": "&table[2]", "second": "&own[1]", "number": "&table[0]"}
    assert_pointers(pointers_object(tmp_path, target), fields)


@pytest.mark.parametrize("scheme", ["-no_fixup_chains", "-fixup_chains"])
def test_pointers_that_apples_loader_fills_in(tmp_path, scheme):
    options = "-arch", "arm64", "-platform_version", "macos", "13.0", "13.0", "-undefined", "dynamic_lookup"
    path = pointers_object(tmp_path, "arm64-apple-macos13")
    needs.run("ld64.lld-19", *options, scheme, "-dylib", path, "-o", "p.dylib", cwd=tmp_path)
    needs.run("dsymutil-19", "p.dylib", cwd=tmp_path)
    if scheme == "-fixup_chains":
        assert_pointers(tmp_path / "p.dylib")
    else:
        # Nothing but its type marks a pointer within the file, so an integer shows the number.
        table = re.search(r"(\w+) D _table", needs.run("llvm-nm-19", tmp_path / "p.dylib"))[1]
        assert_pointers(tmp_path / "p.dylib", {"number": str(int(table, 16))})


def test_a_literal_is_not_part_of_the_symbol_before_it(tmp_path):
    info = dwarf.load(pointers_object(tmp_path, "x86_64-w64-windows-gnu"))
    limit = info.globals("limit")["address"].item()
    assert info.globals_at([limit + 3, limit + 4])["name"].notna().tolist() == [True, False]


def test_pointers_are_missing_where_their_relocations_cannot_be_read(tmp_path):
    flags = "--target=aarch64-linux", *SHARED, "-Wl,--pack-dyn-relocs=android"
    pointers = [f"config.{name}" for name in ("label", "third", "call", "none", "port")]
    assert_expected(dwarf.load(built(tmp_path, "clang", *flags)), dict.fromkeys(pointers))


def test_a_debug_file_has_no_values_and_its_program_has_them(tmp_path):
    program = built(tmp_path, *BUILDS["pie"])
    needs.run("objcopy", "--only-keep-debug", program, tmp_path / "program.debug")
    needs.run("objcopy", "--strip-all", "--add-gnu-debuglink=program.debug", program, cwd=tmp_path)
    assert_expected(dwarf.load(tmp_path / "program.debug"), dict.fromkeys(EXPECTED))
    assert_expected(dwarf.load(program))


def test_what_the_loader_fills_in(tmp_path):
    source = """extern int other[]; int *outside = other + 1; long number = (long)other;
    static void *choose(void) { return 0; } static void chosen(void) __attribute__((ifunc("choose")));
    void (*late)(void) = chosen; union { int *p; short half; } both = {other};
    __thread int own = 7; __thread int blank; __attribute__((section(".noinit"))) int kept;
    __int128 huge = -((__int128)1 << 100); _Complex float z = 1.5f + 2.0fi; __float128 quad = 0.1Q;"""
    found = values(load_c(tmp_path, source))
    assert {name: value for name, value in found.items() if value} == {
        **{"outside": "&other+4", "number": "&other", "both.p": "&other", "own": "7", "blank": "0"},
        **{"huge": str(-(2**100)), "z": "1.5 + 2.0i", "quad": "0.1"},
    }
    assert {"late", "both.half", "kept"} <= set(found)


def test_a_pointer_to_the_stub_of_a_library_function(tmp_path):
    source = "#include <stdio.h>\nint (*const say)(const char *) = puts; int main() { return say != puts; }"
    program = build(tmp_path, "gcc", {"a.c": source}, "-no-pie", "-fno-pie")
    assert values(dwarf.load(program))["say"] == "&puts"


def test_a_pointer_to_a_thumb_function_without_a_size(tmp_path):
    source = (
        'asm(".global reset; .thumb_func; reset: bx lr"); void reset(void); void (*vector)(void) = reset;'
    )
    program = build(tmp_path, "clang", {"a.c": source}, *BUILDS["cortex-m"][1:])
    assert values(dwarf.load(program))["vector"] == "&reset"


def test_cpp_names_are_demangled(tmp_path):
    source = (
        "namespace n { int x; void f(int) {} enum class E { A, B } e = E::B; } int &r = n::x; auto p = n::f;"
    )
    assert values(load_cpp(tmp_path, source)) == {"n::x": "0", "n::e": "B", "r": "&n::x", "p": "&n::f"}


def test_a_long_string_is_cut_and_says_so(tmp_path):
    found = values(load_c(tmp_path, f'const char text[] = "{"x" * 300}"; char buffer[4096] = "ab";'))
    assert found == {"text": f'"{"x" * 200}"…', "buffer": '"ab"'}


def test_other_rows_are_refused():
    info = dwarf.load(samples.path("dwarf/inventory"))
    with pytest.raises(ExplorerError, match="takes rows of globals"):
        info.initial_values(info.entries)


def test_the_tab_shows_and_filters_values(tmp_path):
    screen = Screen(DwarfExplorer(built(tmp_path, *BUILDS["pie"])))
    screen.tab("Globals")
    screen.explorer.filter("handler")
    assert [(row["name"], row["value"]) for row in screen.rows("Globals")] == [("config.call", "&handler")]


ASK_GDB = """
import gdb, json, re
def show(name):
    if gdb.parse_and_eval(re.match(r"\\w+", name)[0]).type.code == gdb.TYPE_CODE_FUNC:
        return ["shadowed", None]
    value = gdb.parse_and_eval(name)
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_ARRAY:
        stored = bytes(int(value[i]) & 255 for i in range(kind.sizeof))
        return ["text", stored.rstrip(b"\\0").decode("latin-1") if stored else "(gdb has no size)"]
    if kind.code == gdb.TYPE_CODE_PTR:
        return ["pointer", value.format_string(), int(value)]
    return ["float", float(value)] if kind.code == gdb.TYPE_CODE_FLT else ["number", value.format_string()]
print(json.dumps([show(name) for name in json.load(open("names.json"))]))
"""


def agrees(symbols, ours, kind, theirs, address=None):
    if kind == "shadowed":
        return True  # gdb takes the name for that of a function in another unit
    if kind == "float":
        return float(ours) == pytest.approx(theirs, rel=1e-7, abs=0, nan_ok=True)
    if kind == "number":
        return ours.split(" '")[0] == theirs.split(" '")[0].strip("()")
    if kind == "text":
        return not re.fullmatch(r"[\w ]{0,200}", theirs, re.ASCII) or ours == f'"{theirs}"'
    if (text := re.search(r'[\da-f>] ("[\w ]*")$', theirs)) and not ours.endswith(text[1]):
        return False
    # gdb reads some C names as Ada's, so nm says where a symbol is.
    if symbol := re.match(r"&([\w.]+)(\+\d+)?", ours):
        return (symbol[1], address - int(symbol[2] or 0)) in symbols
    if re.match(r"\w+ <", theirs):
        return False
    return ours == f"{address:#x}".replace("0x0", "NULL") or ours.startswith('"')


@pytest.mark.slow
def test_the_python_interpreter_against_gdb(tmp_path):
    path = needs.system_file("/usr/bin/python3.11d", "python3.11-dbg")
    frame = dwarf.load(path).globals()
    variables = frame[frame["depth"] == 0]
    unique = variables["name"][variables["function"].isna() & ~variables["name"].duplicated(keep=False)]
    rows = frame[frame["variable"].isin(unique) & frame["value"].notna()]
    # gdb reads the file without the loader's work, so it has no pointers into libraries.
    symbols = needs.run("nm", "--undefined-only", path)
    rows = rows[
        ~rows["value"].isin([f"&{name}" for name in re.findall(r" (\w+)(?:@|$)", symbols, re.MULTILINE)])
    ]
    rows = pd.concat([rows.sample(3000, random_state=0), rows.drop_duplicates("type")])
    (tmp_path / "names.json").write_text(json.dumps(rows["name"].tolist()))
    (tmp_path / "ask.py").write_text(ASK_GDB)
    printed = needs.run(
        "gdb", "-batch", "-nx", "-iex", "set auto-load off", "-x", "ask.py", path, cwd=tmp_path
    )
    answers = json.loads(printed.splitlines()[-1])
    assert {kind for kind, *_ in answers} >= {"text", "pointer", "float", "number"}
    listed = re.findall(r"^(\w+) \w ([\w.]+)", needs.run("nm", path), re.MULTILINE)
    placed = {(name, int(address, 16)) for address, name in listed}
    found = zip(rows["name"], rows["value"], answers, strict=True)
    assert [(name, ours, theirs) for name, ours, theirs in found if not agrees(placed, ours, *theirs)] == []
