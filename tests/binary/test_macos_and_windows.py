"""Mach-O, PE and COFF files against LLVM's tools."""

import pickle
import re
import shutil
import subprocess
import sys

import pytest

import explorer
from explorer import ExplorerError, dwarf
from explorer.binary import read_binaries, read_binary
from tests.binary.builds import DWARF_FILE, built, holder_of_dwarf
from tests.dwarf.test_corpus import compare
from tests.dwarf.test_lookup import chains, symbolized
from tests.scenes.containers import scene
from tests.support import needs

MACHO_PROGRAMS = [f"{arch}/{name}" for arch in ("arm64", "x86_64") for name in ("shop", "libshop.dylib")]
MACHO_OBJECTS = [f"{folder}/start.o" for folder in ("arm64", "x86_64", "arm64-v5", "i386-macos")]
PE_PROGRAMS = [*(f"{arch}-gnu/shop.exe" for arch in ("x86_64", "i686", "aarch64")), "msvc/shop.dll"]
COFF_OBJECTS = [*(f"{arch}-gnu/start.o" for arch in ("x86_64", "i686", "aarch64")), "msvc/start.o"]
SEVERAL = ["arm64/libshop.a", "msvc/static.lib", "universal/shop", "universal/libshop.a", "universal/start.o"]
SINGLE = [*MACHO_PROGRAMS, *MACHO_OBJECTS, *PE_PROGRAMS, *COFF_OBJECTS, "link/big.o"]


def compiled(folder, target, language, source, *others):
    options = [f"--target={target}", "-gdwarf-4", "-fstandalone-debug", f"-x{language}", *others]
    needs.run("clang", *options, "-c", "-", "-o", folder / "a.o", input=source)
    return dwarf.load(folder / "a.o")


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SINGLE, *SEVERAL, "link/shop.exe"])
def test_entries_are_those_of_llvm_dwarfdump(name):
    info = dwarf.load(built(name))
    compare(info, [holder_of_dwarf(name)])
    assert info.problems.empty


@pytest.mark.slow
@pytest.mark.parametrize("name", [*MACHO_PROGRAMS, *MACHO_OBJECTS, *PE_PROGRAMS, "link/shop.exe"])
def test_every_byte_of_code_is_where_llvm_symbolizer_says(name):
    info = dwarf.load(built(name))
    code = next(section for section in info.binaries[0].placed if section.is_code)
    frame = info.lookup(range(code.address, code.address + code.byte_size))
    # LLVM takes an underscore off this name, as if it were a symbol.
    expected = symbolized(holder_of_dwarf(name), frame["address"].unique().tolist())
    expected = [[(re.sub("^_main", "__main", row[0]), *row[1:]) for row in chain] for chain in expected]
    assert chains(frame) == expected
    assert {"sell", "price"} <= set(frame["function"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SINGLE)
def test_sections_are_those_of_llvm_objdump(name):
    printed = needs.run("llvm-objdump-19", "--section-headers", built(name))
    expected = re.findall(r"^ *\d+ (\S+) +(\w+) (\w+)", printed, re.MULTILINE)
    info = dwarf.load(built(name).read_bytes())
    rows = info.sections
    assert rows["name"].tolist() == [section for section, _, _ in expected]
    for row, (_, size, address) in zip(rows.itertuples(), expected, strict=True):
        assert int(size, 16) in (row.byte_size, row.stored_size)
        assert "A" not in row.flags or name.endswith(".o") or row.address == int(address, 16)


@pytest.mark.parametrize("name", [*MACHO_PROGRAMS, *MACHO_OBJECTS, *PE_PROGRAMS])
def test_symbols_are_those_of_llvm_nm(name):
    printed = needs.run("llvm-nm-19", "--defined-only", built(name))
    expected = re.findall(r"^(\w+) [^aA] ([^.\s]\S*)$", printed, re.MULTILINE)
    symbols = dwarf.load(built(name).read_bytes()).symbols.dropna(subset="section")
    symbols = symbols[~symbols["symbol"].str.startswith(".")]
    found = zip(symbols["address"], symbols["symbol"], strict=True)
    assert sorted(found) == sorted((int(address, 16), symbol) for address, symbol in expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*SINGLE[:-1], *SEVERAL, "link/shop.exe"])
def test_symbols_and_relocated_dwarf_agree_on_every_address(name):
    info = dwarf.load(built(name))
    symbols = info.symbols.dropna(subset="section")
    named = symbols[symbols["symbol"].str.contains("sell|offer|4pair|\\?pair|takings")]
    assert len(named) >= 4
    for row in named.itertuples():
        entry = info.entry(info.symbol_entry(row.symbol, row.address))
        assert entry.name in row.symbol


@pytest.mark.parametrize("name", ["arm64/shop", "i686-gnu/shop.exe"])
def test_names_lose_the_underscore_that_the_format_adds(name):
    info = dwarf.load(built(name))
    names = dict(zip(info.symbols["symbol"], info.symbols["name"], strict=True))
    assert names["_restock"] == "restock"
    assert names["__ZN4shop4sellER4itemRKNS_5OfferE"] == "shop::sell(item&, shop::Offer const&)"
    assert info.lookup(["restock", "_restock", "shop::sell"]).query("depth == 0")["function"].tolist() == [
        *("restock", "restock", "sell")
    ]


def test_a_symbol_of_a_stripped_program_does_not_cover_the_nameless_function_after_it(tmp_path):
    needs.run("llvm-strip-19", "-x", built("arm64/shop"), "-o", tmp_path / "shop")
    whole, stripped = dwarf.load(built("arm64/shop")), dwarf.load(tmp_path / "shop")
    sizes = whole.symbols.set_index("symbol")["byte_size"]
    functions = stripped.symbols.query("type == 'function'")
    assert 2 < len(functions) < len(whole.symbols.query("type == 'function'"))
    assert functions["byte_size"].tolist() == sizes[functions["symbol"]].tolist()


def test_the_uuid_and_the_entry_point():
    info = dwarf.load(built("arm64/shop"))
    uuid = needs.run("llvm-dwarfdump-19", "--uuid", built("arm64/shop")).split()[1]
    assert info.headers["build_id"].tolist() == [uuid.replace("-", "").lower()] * 2
    assert info.headers[["source", "role"]].values.tolist() == [["shop", "opened"], ["shop.dSYM", "debug"]]
    for name in ("arm64/shop", "x86_64-gnu/shop.exe"):
        info = dwarf.load(built(name))
        assert info.lookup(info.binaries[0].entry)["function"].tolist()[-1] == "main"


@pytest.mark.parametrize(
    ("program", "bundle", "debug_dirs"),
    [
        ("Shop.app/Contents/MacOS/shop", "Shop.app.dSYM", None),
        ("renamed", "shop.dSYM", None),
        ("Shop.xcarchive/Products/Shop.app/shop", "Shop.xcarchive/dSYMs/Shop.app.dSYM", None),
        ("bin/shop", "symbols/v1.dSYM", "symbols"),
        ("bin/shop", "symbols/v1.dSYM", "symbols/v1.dSYM"),
    ],
)
def test_a_dsym_is_found_by_its_uuid(tmp_path, program, bundle, debug_dirs):
    (tmp_path / program).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(built("arm64/shop"), tmp_path / program)
    shutil.copytree(built("universal/shop.dSYM"), tmp_path / bundle)
    shutil.copytree(built("revised/shop.dSYM"), (tmp_path / bundle).with_name("another.dSYM"))
    info = dwarf.load(tmp_path / program, debug_dirs and tmp_path / debug_dirs)
    assert info.problems.empty
    assert info.companions[0].binary.path == tmp_path / bundle / DWARF_FILE / "shop"
    assert info.layout("item").size == dwarf.load(built("arm64/shop")).layout("item").size


def test_a_debug_map_says_to_run_dsymutil_and_a_stale_dsym_is_not_used(tmp_path):
    shutil.copy(built("arm64/shop"), tmp_path)
    info = dwarf.load(tmp_path / "shop")
    assert re.search("debug map.*dsymutil on shop", info.problems["message"].item())
    assert info.lookup("restock+4")["symbol"].item() == "restock"
    shutil.copytree(built("revised/shop.dSYM"), tmp_path / "shop.dSYM")
    info = dwarf.load(tmp_path / "shop")
    assert info.entries.empty
    assert "shop.dSYM is stale, from another build: its UUID" in info.problems["message"][1]


def test_a_bundle_opens_by_itself_and_finds_the_source(tmp_path):
    view = explorer.explore(built("arm64/shop.dSYM"))
    assert view.info.lookup("restock")["function"].tolist()[-1] == "restock"
    shutil.copytree(built("arm64/shop.dSYM"), tmp_path / "shop.dSYM")
    (tmp_path / "moved.c").write_text("int moved;")
    assert dwarf.load(tmp_path / "shop.dSYM").source_text("/gone/moved.c").lines == ["int moved;"]
    (tmp_path / "shop.dSYM" / DWARF_FILE / "shop").unlink()
    with pytest.raises(ExplorerError, match="holds no DWARF files"):
        dwarf.load(tmp_path / "shop.dSYM")


def test_a_debuglink_to_another_build_is_not_used(tmp_path):
    shutil.copy(built("link/shop.exe"), tmp_path)
    shutil.copy(built("aarch64-gnu/shop.exe"), tmp_path / "shop.debug")
    info = dwarf.load(tmp_path / "shop.exe")
    assert info.entries.empty
    assert info.problems["message"].str.contains("shop.debug is stale").any()


def test_a_file_with_only_a_pdb_shows_sections_and_symbols_and_says_why():
    info = dwarf.load(built("pdb/shop.dll"))
    assert "is in shop.pdb, a PDB file" in info.problems["message"].item()
    assert ".text" in info.sections["name"].tolist()
    printed = needs.run("llvm-readobj-19", "--coff-exports", built("pdb/shop.dll"))
    exports = {name: int(at, 16) for name, at in re.findall(r"Name: (\w+)\s+RVA: (\w+)", printed)}
    offsets = info.symbols["address"] - info.binaries[0].image_base
    assert dict(zip(info.symbols["name"], offsets, strict=True)) == exports
    assert info.symbols["type"].tolist() == ["function", "object"]
    guid = re.search(
        r"GUID: \{(.*)\}", needs.run("llvm-pdbutil-19", "dump", "--summary", built("pdb/shop.pdb"))
    )
    assert info.headers["build_id"].item() == guid[1].replace("-", "").lower()
    assert "CodeView" in dwarf.load(built("pdb/start.o")).problems["message"].item()
    with pytest.raises(ExplorerError, match=r"a PDB file.*open its program"):
        dwarf.load(built("pdb/shop.pdb"))


@pytest.mark.parametrize(
    "target", ["x86_64-apple-macos11", "i386-apple-macos10.12", "x86_64-w64-windows-gnu"]
)
def test_common_symbols_get_addresses_of_their_own(tmp_path, target):
    source = "int first[4]; long long second; int get(void) { return first[1] + second; }"
    variables = compiled(tmp_path, target, "c", source, "-fcommon").globals(depth=0)
    assert variables["section"].str.lstrip("_").tolist() == variables["name"].tolist() == ["first", "second"]


@pytest.mark.slow
def test_a_coff_section_with_more_relocations_than_its_header_can_count(tmp_path):
    source = "\n".join(f"int v{number} = 1;" for number in range(34_000))
    info = compiled(tmp_path, "x86_64-w64-windows-gnu", "c", source)
    variables, symbols = info.globals().set_index("name"), info.symbols.set_index("name")
    assert len(variables) == 34_000
    assert variables["address"].tolist() == symbols["address"][variables.index].tolist()


def test_the_members_of_a_universal_archive_get_addresses_of_their_own():
    members = read_binaries(built("universal/libshop.a"))
    assert members[-1].name == "libshop.a(arm64)(start.o)"
    frame = dwarf.load(built("universal/libshop.a")).lookup(members[-1].placed[0].address)
    assert set(frame["source"]) == {"libshop.a(arm64)(start.o)"}
    with pytest.raises(ExplorerError, match="lipo -thin"):
        read_binary(built("universal/shop"))


@pytest.mark.parametrize("name", ["arm64/shop", "x86_64-gnu/start.o", "pdb/shop.dll"])
def test_a_binary_can_be_pickled(name):
    binary = read_binary(built(name))
    assert pickle.loads(pickle.dumps(binary)).symbols.names() == binary.symbols.names()


@pytest.mark.slow
def test_an_elf_file_imports_neither_library():
    code = """
import sys
from explorer import dwarf, samples
dwarf.load(samples.path("dwarf/inventory"))
assert not {"pefile", "macholib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


SHARING = """
struct D { double d; }; struct G : virtual D { char g[5]; } g;
struct M { int D::*field; char after; } m;
"""


def test_a_double_is_aligned_to_8_bytes_on_32_bit_windows(tmp_path):
    # clang -Xclang -fdump-record-layouts puts D at 16.
    rows = compiled(tmp_path, "i686-w64-windows-gnu", "c++", SHARING).layout("G").frame
    assert rows.query("kind == 'virtual base'")["offset"].item() == 16


def test_what_microsofts_abi_leaves_out_of_dwarf_is_unknown_and_not_wasted(tmp_path):
    info = compiled(tmp_path, "x86_64-pc-windows-msvc", "c++", SHARING)
    assert info.structs().set_index("name")["wasted_bytes"]["G"] == 0
    assert info.layout("G").frame.query("kind == 'virtual base'")["offset"].isna().all()
    assert info.layout("M").frame.query("name == 'field'")["bit_size"].isna().all()


def test_the_variables_of_an_objective_c_class_have_no_offsets(tmp_path):
    source = "@interface Box { char tag; long size; } @end @implementation Box @end"
    info = compiled(tmp_path, "arm64-apple-macos11", "objective-c", source)
    assert info.layout("Box").frame.query("kind == 'member'")["offset"].isna().tolist() == [True, True]
    assert info.structs().set_index("name")["wasted_bytes"]["Box"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["arm64/shop.dSYM", "arm64/libshop.a", "link/shop.exe", "i686-gnu/start.o"])
def test_every_tab_has_rows(name):
    screen = scene(name)
    for tab in screen.explorer.tabs:
        screen.tab(tab)
        assert not screen.error, tab
        assert len(screen.explorer.frame), tab
