"""Every case of the corpus against llvm-dwarfdump, readelf, or the same sources built plainly."""

import re

import pytest
from elftools.elf.elffile import ELFFile

from explorer import ExplorerError, dwarf
from tests.dwarf import oracle
from tests.dwarf.comparison import Comparison, names_of

ALONE = """
    gcc-v2-O2 clang-v2-O2 gcc-v3-O2 clang-v3-O2 gcc-v4-O2 clang-v4-O2 gcc-v5-O2 clang-v5-O2
    gcc-v2-implicit-ptr gcc-v5-implicit-ptr gcc-v5-O0 gcc-v5-O0-rev2 gcc-v5-macros gcc-dwarf64 clang-dwarf64
    mixed-versions clang-line-only clang-names gxx-v5 clangxx-v5 non-ascii latin1-path obj/clang-strx3.o
    gxx-types-v4 clangxx-types-v4 obj/gxx-types-v4.o gxx-types-v5 clangxx-types-v5 obj/gxx-types-v5.o
    split/packed-v4.dwp split/packed-v5.dwp dwz/partial z-zlib obj/z-zlib.o z-zstd gcc-lto clang-lto gc-bfd
    gc-lld emit-relocs obj/gcc-x86_64.o obj/gcc-i386.o obj/function-sections.o obj/function-sections-v4.o
    obj/tls-gcc.o obj/tls-clang.o obj/tls-i386.o obj/merged.o obj/libstatic.a cross/aarch64.o cross/arm.o
    cross/riscv64.o cross/ppc64be.o cross/ppc32be.o cross/mips.o cross/mips64el.o cross/s390x.o cross/bpf.o
    cross/thumb-at-zero.elf cross/arm-emit-relocs.elf cross/ppc32be-v2.elf cross/riscv64.elf cross/wasm32.o
    cross/wasm32.wasm obj/rust.o
""".split()  # noqa: SIM905
# The files that the oracle must be shown, in order, to see what we see.
ELSEWHERE = {
    "z-zlib-gnu": ["gcc-v5-O2"],
    "obj/z-zlib-gnu.o": ["obj/z-zlib.o"],
    "link/prog": ["link/prog.debug"],
    "link/in-subdir": ["link/.debug/in-subdir.debug"],
    "link/by-id": ["link/root/.build-id/ab/0123456789abcdef0123456789abcdef012345.debug"],
    **{
        stem: [stem, f"{stem}-main.dwo", f"{stem}-util.dwo"]
        for stem in ("split/gcc-v4", "split/clang-v4", "split/gcc-v5", "split/clang-v5")
    },
    **{stem: [stem, f"{stem}.dwp"] for stem in ("split/packed-v4", "split/packed-v5")},
}
SHARED = {"dwz/alt-a": "dwz/alt.common", "dwz/sup-a": "dwz/sup.common", "dwz/updir/prog": "dwz/up.common"}
INCOMPLETE = {
    "split/dwo-missing": (
        ["split/dwo-missing", "split/dwo-missing-main.dwo"],
        "dwo-missing-util.dwo.*not found",
    ),
    "dwz/orphan-a": (["dwz/orphan-a"], "orphan.common was not found"),
    "link/stale": ([], "stale.debug.*another build"),
    "stripped": ([], "no DWARF.*-g"),
}
PLAIN_TWINS = {
    "split/gcc-v4": "gcc-v4-O2",
    "split/clang-v4": "clang-v4-O2",
    "split/gcc-v5": "gcc-v5-O2",
    "split/clang-v5": "clang-v5-O2",
    "split/packed-v4": "gcc-v4-O2",
    "split/packed-v5": "clang-v5-O2",
}


def compare(info, paths, **options):
    dumps = [oracle.dump(path) for path in paths]
    comparison = Comparison(info, [entry for entries in dumps for entry in entries], **options)
    count = len(info.entries)
    comparison.check(range(0, count, 1 if count < 5000 else 97))
    assert comparison.compared or not paths
    return dumps


@pytest.mark.slow
def test_every_case_is_covered(corpus):
    listed = {line.split("\t")[0] for line in (corpus / "MANIFEST.tsv").read_text().splitlines()[1:]}
    assert len(listed) == 83
    assert listed <= {*ALONE, *ELSEWHERE, *SHARED, *INCOMPLETE, "obj/libthin.a", "obj/lto-slim.o"}


@pytest.mark.slow
@pytest.mark.parametrize("name", [*ALONE, *ELSEWHERE])
def test_entries_names_and_attributes(case, corpus, name):
    info = dwarf.load(case(name), debug_dirs=[corpus / "link/root"])
    dumps = compare(info, [case(other) for other in ELSEWHERE.get(name, [name])])
    assert names_of(info) == [found for entries in dumps for found in oracle.names(entries)]
    assert info.problems.empty


def test_a_slim_lto_object(case, tmp_path):
    """The oracle is given a copy whose sections bear the plain names."""
    stored = case("obj/lto-slim.o").read_bytes()
    renamed = re.sub(
        rb"\.gnu\.debuglto_(\.debug_\w+)", lambda name: name[1].ljust(len(name[0]), b"\0"), stored
    )
    (tmp_path / "renamed.o").write_bytes(renamed)
    compare(dwarf.load(case("obj/lto-slim.o")), [tmp_path / "renamed.o"])


@pytest.mark.slow
@pytest.mark.parametrize("name", SHARED)
def test_dwz_shared_files(case, name):
    info = dwarf.load(case(name))
    with case(SHARED[name]).open("rb") as stream:
        strings = ELFFile(stream).get_section_by_name(".debug_str").data()
    compare(
        info,
        [case(name), case(SHARED[name])],
        shared_strings=strings,
        shared_offsets=oracle.shared_offsets(case(name)),
    )
    assert [(found.role, found.binary.path) for found in info.companions] == [("shared", case(SHARED[name]))]
    assert info.problems.empty

    def members(loaded):
        frame = loaded.table("member", ["type_name", "data_member_location", "decl_line"])
        return set(
            frame[["name", "type_name", "data_member_location", "decl_line"]].to_csv(index=False).split("\n")
        )

    assert members(info) == members(dwarf.load(case("gcc-v5-O2")))


@pytest.mark.parametrize("name", INCOMPLETE)
def test_what_is_missing_is_explained_and_the_rest_is_shown(case, name):
    paths, message = INCOMPLETE[name]
    info = dwarf.load(case(name))
    compare(info, [case(path) for path in paths])
    assert info.problems.message.str.contains(message).any()
    assert info.binaries[0].section(".text").byte_size > 0


@pytest.mark.parametrize("name", [name for name in ALONE if name.endswith(".o") and "wasm" not in name])
def test_variables_of_an_object_lie_where_their_symbols_do(case, name):
    info = dwarf.load(case(name))
    with case(name).open("rb") as stream:
        elf = ELFFile(stream)
        symbols = {
            (symbol.name, elf.get_section(symbol["st_shndx"]).name, symbol["st_value"])
            for symbol in elf.get_section_by_name(".symtab").iter_symbols()
            if symbol["st_info"]["type"] in ("STT_OBJECT", "STT_TLS") and symbol["st_shndx"] != "SHN_UNDEF"
        }
    variables = info.table("variable", ["location"]).dropna(subset="location")
    variables = variables[(variables.depth == 1) & variables.name.isin([symbol[0] for symbol in symbols])]
    for number, variable in variables.name.items():
        first = info.entry(number)["location"].value[0]
        places = [(section, offset) for symbol, section, offset in symbols if symbol == variable]
        if "tls" in name:
            assert list(first.operands) == [offset for _, offset in places]
        else:
            assert first.text.split()[1] in [f"{section}+{offset:#x}" for section, offset in places]
    assert len(variables) or name == "obj/rust.o"


def test_a_thin_archive_is_explained(case):
    with pytest.raises(ExplorerError, match="thin archive"):
        dwarf.load(case("obj/libthin.a"))


@pytest.mark.parametrize("name", PLAIN_TWINS)
def test_split_units_get_addresses_and_files_from_their_skeletons(case, name):
    """The oracle sees a split file alone, so these are held against the plain build, which it has checked."""

    def described(path):
        info = dwarf.load(path)
        attributes = ["type_name", "decl_file", "call_file", "low_pc", "high_pc", "ranges", "location"]
        frame = info.table(["subprogram", "inlined_subroutine", "variable", "formal_parameter"], attributes)
        text = frame[["tag", "name", *attributes]].to_csv(index=False)
        if name in ("split/gcc-v4", "split/packed-v4"):
            # gcc 12 itself miscomputes the length of a range that starts just before a label.
            text = re.sub(r", 0x\w+\): ", "): ", text)
        return re.sub(r"DW_OP_(GNU_addr_index|addrx)", "DW_OP_addr", text).replace("./split/../", "./")

    assert described(case(name)).splitlines() == described(case(PLAIN_TWINS[name])).splitlines()
