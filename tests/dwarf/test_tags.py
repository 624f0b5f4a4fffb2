import re
import subprocess
import sys

import pytest

from explorer import ExplorerError
from explorer.dwarf import decode_tag, decode_tags
from explorer.dwarf.spec.tags import TAG_NAMES, tag_code
from tests.dwarf.writer import ROOT, abbreviation, program, uleb, unit
from tests.support import needs


@pytest.mark.parametrize(
    ("codes", "sulong_name", "is_descriptor"),
    [
        ([0, 0xC0000, 0xC003B, 0xC003C, 0xC003D, 0xC0047, 0xC4109, 0xC410A, 0xC003E], "UNKNOWN", False),
        ([0x11, -65519, 1 << 63 | 0x11], "COMPILE_UNIT", False),
        ([0xC0011, 0x10011, 0x80000011, 0xFFFF0011, 0x100000011], "COMPILE_UNIT", True),
        ([0xC001D], "INLINE_SUBROUTINE", True),
        ([0xC002F], "TEMPLATE_TYPE_PARAMETER", True),
        ([0xC0100], "AUTO_VARIABLE", True),
        ([0xC4081], "MIPS_LOOP", True),
        ([0xC4080], "LO_USER", False),
        ([0xCFFFF, -1], "HI_USER", False),
    ],
)
def test_as_sulong_decides(codes, sulong_name, is_descriptor):
    assert {(tag.sulong_name, tag.is_descriptor) for tag in map(decode_tag, codes)} == {
        (sulong_name, is_descriptor)
    }


def test_sulong_has_72_constants_of_which_69_are_descriptors():
    tags = [decode_tag(0xC0000 | code) for code in range(1 << 16)]
    assert len({tag.sulong_name for tag in tags}) == 72
    assert sum(tag.is_descriptor for tag in tags) == 69


def test_names_are_those_that_llvm_prints(tmp_path):
    codes = sorted({*range(1, 0x60), *TAG_NAMES})
    table = [ROOT, *(abbreviation(number, code) for number, code in enumerate(codes, 2))]
    body = b"".join(uleb(number) for number in range(2, len(codes) + 2))
    (tmp_path / "tags").write_bytes(program(table, unit(b"\1" + body + b"\0")))
    printed = re.findall(
        r"^0x\w+:   (DW_TAG_\w+)", needs.run("llvm-dwarfdump-19", tmp_path / "tags"), re.MULTILINE
    )
    known = {code: name for code, name in zip(codes, printed, strict=True) if "unknown" not in name}
    assert {code: decode_tag(code).name for code in known} == known
    assert [code for code in range(0x60) if decode_tag(code).name] == [code for code in known if code < 0x60]


@pytest.mark.parametrize("given", [786449, "786449", " 0XC0011 ", "0xc0011L"])
def test_the_version_is_in_the_upper_bits(given):
    tag = decode_tag(given)
    assert (tag.name, tag.code, tag.version) == ("DW_TAG_compile_unit", 0x11, 12)


def test_tags_by_name():
    assert {tag_code(name) for name in ("member", "DW_TAG_member", "dw_tag_MEMBER", "0xd")} == {13}
    with pytest.raises(ExplorerError, match="did you mean DW_TAG_structure_type"):
        tag_code("struct_type")


@pytest.mark.parametrize("given", [1 << 64, -(1 << 63) - 1, 1.5, None, "", "0x"])
def test_what_is_no_code_is_refused(given):
    with pytest.raises(ExplorerError):
        decode_tag(given)


@pytest.mark.slow
def test_decoding_a_tag_never_waits_for_the_compiler():
    script = "import sys; from explorer import dwarf; dwarf.decode_tag(17); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


@pytest.mark.parametrize(
    "text",
    [
        "Tag codes:\r\n786449 /* the unit */ 0x2e",
        "i32 786449, i32 46",
        "; ModuleID = 'a.c'\ndefine i32 @f() {\n  ret i32 7\n}\n!llvm.dbg.cu = !{!0}\n"
        "!0 = metadata !{i32 786449, i32 0}\n!1 = metadata !{i32 786478} ; [ DW_TAG_subprogram ]",
    ],
)
def test_codes_among_titles_comments_and_code(text):
    assert decode_tags(text).code.tolist() == [0x11, 0x2E]
