import re
from collections import Counter
from itertools import pairwise

import pytest
from elftools.elf.elffile import ELFFile

from explorer import ExplorerError, dwarf
from tests.dwarf.test_real_files import glibc
from tests.dwarf_types.building import load_c
from tests.support import needs


@pytest.mark.parametrize(
    "name", ["gcc-v5-O2", "clang-v4-O2", "gxx-v5", "gcc-dwarf64", "dwz/partial", "obj/rust.o"]
)
def test_bytes_by_tag_are_those_between_llvms_offsets(case, name):
    printed = needs.run("llvm-dwarfdump", "--debug-info", case(name))
    with case(name).open("rb") as stream:
        total = ELFFile(stream).get_section_by_name(".debug_info").data_size
    marks = [*re.findall(r"^0x(\w+): +(DW_TAG_\w+|NULL|Compile)", printed, re.MULTILINE), (f"{total:x}", "")]
    expected = Counter()
    for (start, tag), (end, _) in pairwise(marks):
        expected[{"NULL": "(null entries)", "Compile": "(unit headers)"}.get(tag, tag)] += int(end, 16) - int(
            start, 16
        )
    info = dwarf.load(case(name))
    assert info.sizes("tag").set_index("tag")["byte_size"].to_dict() == expected
    assert [info.sizes(by)["byte_size"].sum() for by in ("unit", "file")] == [total, total]


def test_sections_stored_and_unpacked(case):
    with case("z-zlib").open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(".debug_info")
    row = dwarf.load(case("z-zlib")).sizes("section").set_index("section").loc[".debug_info"]
    assert (row["stored_size"], row["byte_size"]) == (section["sh_size"], section.data_size)


def test_a_separate_debug_file_adds_its_sections_once(case):
    whole, apart = (
        dwarf.load(case(name)).sizes().set_index("section")["byte_size"]
        for name in ("gcc-v5-O2", "link/prog")
    )
    assert apart[[".text", ".debug_info"]].tolist() == whole[[".text", ".debug_info"]].tolist()


def test_a_header_that_every_unit_repeats(tmp_path):
    members = "".join(f"int m{n};" for n in range(50))
    (tmp_path / "big.h").write_text(
        f"struct big {{ {members} }}; enum {{ A }} static e; enum {{ B }} static f;"
    )
    info = load_c(tmp_path, *(f'#include "big.h"\nstruct big v{n};' for n in range(3)))
    top = info.sizes("type").iloc[0]
    definition = info.entries.loc[top["entry"]]
    one = info.entry(top["entry"] + 51).offset - definition["offset"]
    assert (top["type"], top["copies"], top["byte_size"], top["repeated_bytes"]) == (
        "big",
        3,
        3 * one,
        2 * one,
    )
    assert info.sizes("file")["file"][0].endswith("/big.h")
    assert info.sizes("type")["copies"].tolist() == [3, 3, 3]


def test_glibc():
    info, _ = glibc()
    assert info.sizes("tag").loc[0, ["tag", "share"]].tolist() == [
        "DW_TAG_member",
        pytest.approx(0.27, abs=0.01),
    ]


def test_an_unknown_grouping(case):
    with pytest.raises(ExplorerError, match="'section', 'unit'"):
        dwarf.load(case("gcc-v5-O2")).sizes("units")
