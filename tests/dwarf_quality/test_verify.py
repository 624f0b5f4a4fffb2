"""`verify` against llvm-dwarfdump --verify on damaged files, and its silence on sound ones."""

import random
import re
import subprocess

import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf, samples
from tests.dwarf_types.building import build
from tests.support import needs
from tests.support.agreement import assert_agrees
from tests.support.screen import Screen

PROGRAM = """\
volatile int out;
int sink(int);
static inline __attribute__((always_inline)) void put(int x) { out = x; out = x + 1; }
int f(int x) { put(x); return out; }
int g(int y) { return sink(y) + y; }
int last(void) { return 0; }
"""
# For each kind: an edit to clang's assembly, our check, the entry at fault, and llvm-dwarfdump's words.
DAMAGE = {
    "long function": (
        (r"\.Lfunc_end0(-\.Lfunc_begin0\s+# DW_AT_high_pc)", r".Lfunc_end1\1"),
        ("overlapping ranges", "subprogram f", "DIEs have overlapping address ranges"),
    ),
    "long call": (
        (r"\.Ltmp\d+(-\.L\w+\s+# DW_AT_high_pc)", r".Lfunc_end1\1"),
        ("escaping range", "inlined_subroutine put", "not contained in its parent's ranges"),
    ),
    "long last function": (
        (r"(\.Lfunc_end2-\.Lfunc_begin2)(\s+# DW_AT_high_pc)", r"\1+64\2"),
        ("escaping range", "subprogram last", "not contained in its parent's ranges"),
    ),
    "call file": (
        (r"\d+(\s+# DW_AT_call_file)", r"9\1"),
        ("file index", "inlined_subroutine put", "DW_AT_call_file with an invalid file index 9"),
    ),
    "decl file": (
        (r"\d+(\s+# DW_AT_decl_file)", r"2\1"),
        ("file index", "variable out", "DW_AT_decl_file with an invalid file index 2"),
    ),
    "type is the unit": (
        (r"\d+(\s+# DW_AT_type)", r"11\1"),
        ("reference", "variable out", "DW_AT_type with incompatible tag"),
    ),
    "type is inside an entry": (
        (r"\d+(\s+# DW_AT_type)", r"12\1"),
        ("reference", "variable out", "invalid DIE reference"),
    ),
    "origin is the unit": (
        (r"\d+(\s+# DW_AT_abstract_origin)", r"11\1"),
        ("reference", "inlined_subroutine a.c", "that points to DIE with incompatible tag"),
    ),
    "list is outside": (
        (r"\.Ldebug_loc0(\s+# DW_AT_location)", r"0x7000\1"),
        ("list", "formal_parameter x", "unexpected end of data|beyond the end of data"),
    ),
    "undefined operation": (
        (r"\d+(\s+# (super-register )?DW_OP_reg5)", r"1\1"),
        ("expression", "formal_parameter x", "invalid DWARF expression"),
    ),
}


@pytest.fixture(scope="module")
def assembly(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assembly")
    return build(folder, "clang", {"a.c": PROGRAM}, "-O1", "-gdwarf-4", "-fPIC", "-S").read_text()


def assembled(folder, text, *edits):
    # The abbreviations have the same comments as the entries.
    text = re.sub(r"(?s)\.section\s+\.debug_abbrev.*?EOM\(3\)", lambda m: re.sub("#.*", "", m[0]), text)
    for pattern, replacement in edits:
        text, count = re.subn(pattern, replacement, text, count=1)
        assert count
    return build(folder, "clang", {"a.s": text}, "-g0", "-shared", "-nostdlib")


def llvm_verify(path):
    done = subprocess.run([needs.tool("llvm-dwarfdump-19"), "--verify", path], capture_output=True, text=True)
    return done.stdout + done.stderr if done.returncode else ""


def test_the_undamaged_program(tmp_path, assembly):
    path = assembled(tmp_path, assembly)
    assert not llvm_verify(path) and dwarf.load(path).verify().empty


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_that_llvm_finds(tmp_path, assembly, kind):
    edit, (check, name, words) = DAMAGE[kind]
    path = assembled(tmp_path, assembly, edit)
    assert re.search(words, llvm_verify(path))
    assert dwarf.load(path).verify()[["check", "name"]].values.tolist() == [[check, name]]


@pytest.mark.parametrize(
    ("edit", "check"),
    [
        ((r"(\.Ldebug_loc0:\n)(.*\n)(.*\n)", r"\1\3\2"), "reversed range"),
        # DW_OP_const8u, without its eight bytes.
        ((r"\d+(\s+# (super-register )?DW_OP_reg5)", r"14\1"), "expression"),
    ],
)
def test_other_damage_to_a_location_list(tmp_path, assembly, edit, check):
    faults = dwarf.load(assembled(tmp_path, assembly, edit)).verify()
    assert faults[["check", "name"]].values.tolist() == [[check, "formal_parameter x"]]


@pytest.mark.parametrize(
    ("program", "check", "words"),
    [
        (b"\x04\x09\x01", "file index", "invalid file index 9"),
        (b"\x02\x08\x01\0\x09\x02" + bytes(8) + b"\x01", "line table", "decreases in address"),
    ],
)
def test_damaged_line_rows(tmp_path, assembly, program, check, words):
    linked = assembled(tmp_path, assembly)
    section = dwarf.load(linked).sections.set_index("name").loc[".debug_line"]
    data, end = bytearray(linked.read_bytes()), int(section["file_offset"] + section["byte_size"]) - 3
    start = data.index(b"\0\x09\x02", int(section["file_offset"])) + 11
    # The rest of the program, up to the end of its sequence, becomes DW_LNS_negate_stmt.
    data[start:end] = program.ljust(end - start, b"\x06")
    linked.write_bytes(data)
    assert words in llvm_verify(linked)
    assert dwarf.load(linked).verify()["check"].tolist() == [check]


def test_two_faults_in_the_widget(tmp_path, assembly):
    view = DwarfExplorer(assembled(tmp_path, assembly, DAMAGE["long function"][0], DAMAGE["call file"][0]))
    screen = Screen(view)
    screen.tab("File")
    screen.tab("Verify")
    assert [row["check"] for row in screen.rows("Faults")] == ["overlapping ranges", "file index"]
    assert "overlaps subprogram g" in view.frame["message"][0]
    assert_agrees(screen)
    screen.follow("subprogram f")
    assert (view.tab, view.selection["name"]) == ("Tree", "f")


@pytest.mark.slow
def test_silent_on_the_corpus(corpus):
    rows = [line.split("\t") for line in (corpus / "MANIFEST.tsv").read_text().splitlines()]
    names = [name for name, status, _ in rows if status == "ok" and name != "obj/libthin.a"]
    assert len(names) > 40
    assert [name for name in names if len(dwarf.load(corpus / name).verify())] == []


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_silent_on_shared_folded_and_discarded_code(tmp_path, compiler):
    text = """#include <vector>
        int NAME(int n) { std::vector<int> a; std::vector<unsigned> b; a.resize(n); b.resize(n); return n; }
        int NAME(long unused) { return NAME(1) + unused; }"""
    main = "int one(int); int main(int n, char **) { return one(n) + two(n); }"
    flags = "-c", "-ffunction-sections", "-gdwarf-4"
    objects = [
        build(tmp_path, compiler, {"one.cpp": text.replace("NAME", "one")}, *flags, "-O2", out="one.o"),
        build(
            tmp_path, compiler, {"two.cpp": text.replace("NAME", "two") + main}, *flags, "-Os", out="two.o"
        ),
    ]
    for linker in ("bfd", "gold", "lld"):
        options = [f"-fuse-ld={linker}", "-Wl,--gc-sections", *["-Wl,--icf=all"] * (linker != "bfd")]
        needs.run(compiler, *objects, *options, "-o", tmp_path / linker)
        assert dwarf.load(tmp_path / linker).verify().empty


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("/usr/bin/python3.11d", "python3.11-dbg"),
        ("/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6", "libstdc++6-12-dbg"),
        ("/lib/x86_64-linux-gnu/libc.so.6", "libc6"),
    ],
)
def test_silent_on_real_programs(path, package):
    info = dwarf.load(needs.system_file(path, package))
    if not len(info.index):
        needs.missing(f"the debug file of Debian's {package} is not installed")
    assert info.verify().empty


@pytest.mark.slow
def test_random_damage_gives_faults_or_a_clear_error():
    sound, chance = samples.path("dwarf/inventory").read_bytes(), random.Random(1)
    intact = dwarf.load(sound)
    sections = intact.sections[intact.sections["name"].str.match(r"\.debug_(info|abbrev|line$|loc|r)")]
    noticed = 0
    for section in list(sections.itertuples()) * 12:
        data = bytearray(sound)
        for _ in range(12):
            data[section.file_offset + chance.randrange(section.byte_size)] = chance.randrange(256)
        try:
            info = dwarf.load(bytes(data))
            noticed += len(info.verify()) > 0
            info.coverage("function"), info.coverage("bucket"), dwarf.coverage_changes(intact, info)
        except ExplorerError:
            continue
    assert noticed > 6 * len(sections)
