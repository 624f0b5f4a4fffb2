"""Addresses that several functions own, names that `lookup` takes, and the way back from a line."""

import numpy as np
import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf, samples
from explorer.binary.intervals import Intervals
from tests.backtraces.building import answers, build, places
from tests.dwarf.test_lookup import code_addresses, symbolized
from tests.support import needs
from tests.support.screen import Screen

BARE = ["-nostdlib", "-static", "-Wl,--build-id=none"]
OVERLAYS = """SECTIONS {
  .text 0x8000000 : { main.o(.text*) }
  OVERLAY 0x20000000 : AT(0x8001000) { .ova { a.o(.text*) } .ovb { b.o(.text*) } }
  /DISCARD/ : { *(.eh_frame) }
}"""


def compiled(folder, *command, **sources):
    for name, text in sources.items():
        (folder / f"{name}.c").write_text(text)
    needs.run(*command, "-g", "-c", *(f"{name}.c" for name in sources), cwd=folder)
    return [f"{name}.o" for name in sources]


@pytest.mark.parametrize(
    ("compiler", "options"), [("clang", ["-fuse-ld=lld"]), ("gcc", ["-fuse-ld=gold", "-fno-ipa-icf"])]
)
def test_folded_functions(tmp_path, compiler, options):
    info = dwarf.load(
        build(tmp_path, compiler, "folded.c", "-O2", "-ffunction-sections", "-Wl,--icf=all", *options)
    )
    start = int(info.symbols.set_index("name")["address"]["twin_a"])
    both = info.lookup(start + 2).sort_values("function")
    assert places(both) == [("twin_a", 1), ("twin_b", 3)]
    assert both[["symbol", "shared_with"]].to_numpy().tolist() == [["twin_a", "twin_b"], ["twin_b", "twin_a"]]
    assert places(info.lookup("twin_b twin_a+2 folded.c:3")) == [("twin_b", 3), ("twin_a", 1), ("twin_b", 3)]
    assert places(info.backtrace(f"#0  {start + 2:#018x} in twin_b (x=1) at folded.c:3")) == [("twin_b", 3)]
    assert set(places(info.lines(0).query("line < 4"))) == {("twin_a", 1), ("twin_b", 3)}
    assert set(info.variables_at("twin_b")["function"]) == {"twin_b"}
    assert info.entry(info.symbol_entry("twin_b", start)).name == "twin_b"


@pytest.mark.slow
def test_folded_templates_answer_as_in_a_build_without_folding(tmp_path):
    options = ["-O1", "-fno-inline", "-ffunction-sections", "-fuse-ld=lld"]
    plain, folded = (
        dwarf.load(build(tmp_path, "clang++", "lambdas.cpp", *options, f"-Wl,--icf={level}", name=level))
        for level in ("none", "all")
    )
    symbols = plain.symbols.query("byte_size > 0 and section == '.text'")
    middles = [
        f"{name}+{size // 2}" for name, size in zip(symbols["symbol"], symbols["byte_size"], strict=True)
    ]
    found, columns = folded.lookup(middles), ["asked", "qualified_name", "line", "symbol"]
    assert found["shared_with"].notna().sum() > 20
    assert found[columns].equals(plain.lookup(middles)[columns])


@pytest.fixture(scope="module")
def overlays(tmp_path_factory):
    folder = tmp_path_factory.mktemp("overlays")
    objects = compiled(
        folder,
        "gcc",
        a="int ov_a(int x) { return x + 1; }",
        b="\n\nint ov_b(int y) { return y * y * y - 7 * y; }",
        main="int ov_a(int), ov_b(int); int _start(void) { return ov_a(1) + ov_b(2); }",
    )
    (folder / "script").write_text(OVERLAYS)
    needs.run("ld.bfd", "-Tscript", *objects, "-o", "firmware", cwd=folder)
    return folder / "firmware"


def test_overlays(overlays):
    info = dwarf.load(overlays)
    assert places(info.lookup("ov_b+2 .ova+2")) == [("ov_b", 3), ("ov_a", 1)]
    assert places(info.lookup(0x20000002)) == [("ov_a", 1), ("ov_b", 3)]
    past_a = 0x20000000 + int(info.symbols.set_index("name")["byte_size"]["ov_a"])
    assert places(info.lookup(past_a)) == [("ov_b", 3)]
    assert all(len(info.ranges(entry)) == 1 for entry in info.lookup(0x20000002)["entry"])
    assert answers(overlays, "#1  0x0000000020000004 in ov_b () at b.c:3") == [("ov_b", 3)]
    with pytest.raises(ExplorerError, match="no owner 2"):
        info.variables_at(0x20000002, owner=2)


def test_each_owner_has_its_variables_in_the_tab(overlays):
    screen = Screen(DwarfExplorer(overlays))
    screen.explorer.backtrace("0x20000008")
    assert [row["shared_with"] for row in screen.rows("Frames")] == ["ov_b", "ov_a"]
    screen.select("Frames", 1)
    assert [row["name"] for row in screen.rows("Variables")] == ["y"]


def test_members_of_a_wasm_archive(tmp_path):
    sources = {"a": "int first(int x) { return x + 1; }", "b": "\nint second(int x) { return x * 3; }"}
    needs.run("ar", "rc", "w.a", *compiled(tmp_path, "clang", "--target=wasm32", **sources), cwd=tmp_path)
    info = dwarf.load(tmp_path / "w.a")
    found = info.lookup("second+1 first+1")
    assert places(found) == [("second", 2), ("first", 1)]
    assert found[["symbol", "source"]].to_numpy().tolist() == [["second", "w.a(b.o)"], ["first", "w.a(a.o)"]]
    assert places(info.lookup(found["address"][0])) == [("first", 1), ("second", 2)]


def test_code_in_a_section_without_the_execute_flag(tmp_path):
    path = build(tmp_path, "gcc", "ramfunc.c", *BARE)
    needs.run("objcopy", "--set-section-flags", ".ramfunc=alloc,load,readonly,data", path)
    info = dwarf.load(path)
    assert not info.binaries[0].section(".ramfunc").is_code
    assert places(info.lookup("flash_write+8")) == [("flash_write", 2)]


@pytest.mark.parametrize("kind", ["program", "archive", "wasm"])
def test_a_strong_function_beats_a_weak_one(tmp_path, kind):
    command = ["clang", "--target=wasm32"] if kind == "wasm" else ["gcc"]
    weak = "__attribute__((weak)) int hook(int x) { return 0; }\nint main(void) { return hook(1); }"
    objects = compiled(tmp_path, *command, weak=weak, strong="\n\nint hook(int x) { return x * x + 7; }")
    link = {
        "program": ["gcc", "-o"],
        "archive": ["ar", "rc"],
        "wasm": ["wasm-ld", "--no-entry", "--export-all", "-o"],
    }
    needs.run(*link[kind], "out", *objects, cwd=tmp_path)
    info = dwarf.load(tmp_path / "out")
    for name in ("hook", "hook+1", "hook(int)"):
        assert places(info.lookup(name)) == [("hook", 3)]


def test_nested_symbols(tmp_path):
    lines = [f".type {name}, @function\n{name}: .zero 4" for name in ("outer", "middle", "inner")]
    sizes = ".zero 20\n.size outer, 32\n.size middle, 16\n.size inner, 4\n"
    (tmp_path / "a.s").write_text("\n".join([".text", *lines, sizes]))
    needs.run("gcc", "-c", "a.s", cwd=tmp_path)
    found = dwarf.load(tmp_path / "a.o").lookup([0, 4, 8, 12, 19, 20])["symbol"]
    assert found.tolist() == ["outer", "middle", "inner", "middle", "middle", "outer"]


def test_intervals_against_a_plain_search():
    chance = np.random.default_rng(1)
    starts = np.sort(chance.integers(0, 900, 150))
    ends = starts + chance.geometric(0.05, 150)
    expected = [max(np.flatnonzero((starts <= at) & (at < ends)), default=-1) for at in range(1000)]
    assert Intervals(starts, ends, np.arange(150)).covering(np.arange(1000)).tolist() == expected


@pytest.fixture(scope="module", params=["g++", "clang++"])
def lambdas(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("lambdas"), request.param, "lambdas.cpp", "-O1")


@pytest.mark.slow
def test_lookup_takes_the_names_that_the_tables_print(lambdas):
    info = dwarf.load(lambdas)
    symbols = info.symbols.query("byte_size > 0 and section == '.text'")
    for name, symbol, address in symbols[["name", "symbol", "address"]].itertuples(index=False):
        assert address in info.lookup(name)["address"].tolist(), name
        assert set(info.lookup(f"{symbol}+1")["address"]) == {address + 1}
    text = info.binaries[0].section(".text")
    names = (
        info.lookup(range(text.address, text.address + text.byte_size))["qualified_name"].dropna().unique()
    )
    assert len(names) > 50
    for name in names[::4]:
        assert name in info.lookup(name)["qualified_name"].tolist()


@pytest.mark.slow
def test_the_addresses_of_a_line_are_those_where_llvm_finds_it(lambdas):
    info = dwarf.load(lambdas)
    addresses = code_addresses(info)
    expected = {}
    for address, chain in zip(addresses, symbolized(lambdas, addresses), strict=True):
        for _, file, line, _ in chain:
            if line and file.endswith(("lambdas.cpp", "stl_algo.h")):
                expected.setdefault(f"{file.rpartition('/')[2]}:{line}", set()).add(address)
    assert len(expected) > 20
    for place, wanted in expected.items():
        runs = info.line_addresses(place)
        assert {
            at for low, high in zip(runs["low"], runs["high"], strict=True) for at in range(low, high)
        } == wanted


def test_a_line_of_a_header_is_found_in_every_unit(tmp_path):
    (tmp_path / "shared.h").write_text(
        "extern volatile int port;\nstatic inline void poke(int x) {\nport = x; }"
    )
    sources = {
        name: f'#include "shared.h"\nint {name}(void) {{ poke(1); return 0; }}' for name in ("main", "other")
    }
    objects = compiled(tmp_path, "gcc", "-O2", port="volatile int port;", **sources)
    needs.run("gcc", *objects, cwd=tmp_path)
    screen = Screen(DwarfExplorer(tmp_path / "a.out"))
    runs = screen.explorer.info.line_addresses("shared.h:3")
    assert runs[["function", "within"]].to_numpy().tolist() == [["poke", "main"], ["poke", "other"]]
    screen.explorer.backtrace("shared.h:3")
    assert places(screen.explorer.frame) == [("poke", 3), ("main", 2), ("poke", 3), ("other", 2)]
    screen.explorer.backtrace("shared.h:1")
    assert "has no code" in screen.rows("Frames")[0]["note"]


@pytest.mark.parametrize(
    ("place", "words"), [("stock.c", "file.c:120"), ("tock.c:11", "no line table"), (7, "file.c:120")]
)
def test_what_is_no_line_is_refused(place, words):
    with pytest.raises(ExplorerError, match=words):
        dwarf.load(samples.path("dwarf/inventory")).line_addresses(place)
