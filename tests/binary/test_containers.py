"""Archives and Wasm modules."""

import re
import shutil
from itertools import pairwise

import pytest

from explorer import ExplorerError
from explorer.binary import read_binaries, read_binary
from explorer.binary.wasm import Memory, Segment, read_module
from tests.support import needs

LONG = "a_member_whose_name_does_not_fit.o"


@pytest.mark.parametrize("variant", ["gnu", "bsd"])
def test_members_keep_their_names_and_get_addresses_of_their_own(case, tmp_path, variant):
    for name in (LONG, "b.o"):
        shutil.copy(case("obj/gcc-x86_64.o"), tmp_path / name)
    (tmp_path / "notes.txt").write_text("odd")
    needs.run("llvm-ar", f"--format={variant}", "rcs", "lib.a", LONG, "notes.txt", "b.o", cwd=tmp_path)
    first, second = read_binaries(tmp_path / "lib.a")
    assert (first.name, second.name) == (f"lib.a({LONG})", "lib.a(b.o)")
    assert [problem.source for problem in first.problems] == ["lib.a(notes.txt)"]
    assert all(a.address + a.byte_size < b.address for a, b in pairwise(first.placed + second.placed))


def test_an_archive_that_is_cut_off_gives_the_members_before_the_cut(case):
    members = read_binaries(case("obj/libstatic.a").read_bytes()[:-100])
    assert len(members) == 3
    assert "cut off" in members[0].problems[0].message


def test_a_thin_or_empty_archive_is_explained(case):
    with pytest.raises(ExplorerError, match=r"thin archive.*gcc-x86_64\.o"):
        read_binaries(case("obj/libthin.a"))
    with pytest.raises(ExplorerError, match="no members"):
        read_binaries(b"!<arch>\n")


@pytest.mark.parametrize("name", ["cross/wasm32.wasm", "cross/wasm32.o"])
def test_wasm_functions_lie_where_llvm_finds_them(case, name):
    printed = needs.run("llvm-readobj-19", "--sections", case(name))
    binary = read_binary(case(name))
    assert [section.name for section in binary.sections if not section.info] == re.findall(
        r"Offset: \d+\n\s+Name: (\S+)", printed
    )
    module = read_module(case(name))
    listing = needs.run("llvm-objdump-19", "-d", case(name))
    # llvm-objdump labels a function at its size field, and counts from the code only in an object.
    origin = module.code_start if binary.is_object else 0
    labels = {
        label: int(at, 16) + origin for at, label in re.findall(r"^(\w+) <(\w+)>:", listing, re.MULTILINE)
    }
    bodies = module.functions[module.imported_functions :]
    assert [labels[function.name] for function in bodies[1:]] == [function.end for function in bodies[:-1]]
    assert len(bodies) > 2


def section(kind, *parts):
    contents = b"".join(parts)
    return bytes([kind, len(contents)]) + contents


def test_what_a_wasm_module_declares():
    module = read_module(
        b"\0asm\1\0\0\0"
        + section(2, b"\4", b"\1e\1t\1\x70\1\1\2", b"\1e\1m\2\3\2\4", b"\1e\1g\3\x7f\0", b"\1e\3log\0\0")
        + section(5, b"\1\4\1")
        + section(7, b"\1\3run\0\1")
        + section(10, b"\2", b"\2\0\x0b", b"\3\0\1\x0b")
        + section(11, b"\3", b"\0\x41\x7f\x0b\2hi", b"\1\1p", b"\2\1\x23\0\x0b\1g")
        + section(0, b"\4name", section(1, b"\1\2\5inner"), section(9, b"\1\0\5.data"), b"\7\xff")
    )
    assert [(f.name, f.start and module.data[f.start : f.end]) for f in module.functions] == [
        ("e.log", None),
        ("run", b"\0\x0b"),
        ("inner", b"\0\1\x0b"),
    ]
    assert module.memories == [Memory(2 << 16, False, True, True), Memory(1 << 16, True, False, False)]
    assert module.global_names == {0: "e.g"}
    assert module.segments == [
        Segment(0, 0xFFFFFFFF, b"hi", ".data"),
        Segment(0, None, b"p", None, is_passive=True),
        Segment(1, None, b"g", None),
    ]
