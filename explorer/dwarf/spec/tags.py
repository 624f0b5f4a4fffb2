"""The codes and names of tags."""

import re

from elftools.dwarf.enums import ENUM_DW_TAG

from explorer.core.errors import ExplorerError, whole_number

PREFIX = "DW_TAG_"
_LAST_STANDARD = 0x4B
LO_USER = 0x4080
HI_USER = 0xFFFF

# pyelftools also names DWARF 1's tags and a withdrawn one, and shortens three of the standard's names.
_RESERVED = {0x00, 0x06, 0x07, 0x0C, 0x14, 0x3E}
STANDARD = {
    code: name.removeprefix(PREFIX)
    for name, code in ENUM_DW_TAG.items()
    if isinstance(code, int) and code <= _LAST_STANDARD and code not in _RESERVED
} | {0x2C: "namelist_item", 0x2F: "template_type_parameter", 0x30: "template_value_parameter"}


def _consecutive(first: int, prefix: str, names: str) -> dict[int, str]:
    return {code: prefix + name for code, name in enumerate(names.split(), first)}


LLVM_PSEUDO = _consecutive(0x100, "", "auto_variable arg_variable return_variable vector_type")
_VENDOR = {
    **_consecutive(LO_USER, "", "lo_user MIPS_loop"),
    **_consecutive(0x4090, "HP_", "array_descriptor Bliss_field Bliss_field_set"),
    **_consecutive(0x4101, "", "format_label function_template class_template GNU_BINCL GNU_EINCL"),
    **_consecutive(0x4106, "GNU_", "template_template_param template_parameter_pack formal_parameter_pack"),
    **_consecutive(0x4109, "GNU_", "call_site call_site_parameter"),
    0x4200: "APPLE_property",
    **_consecutive(0x4201, "SUN_", "function_template class_template struct_template union_template"),
    **_consecutive(0x4205, "SUN_", "indirect_inheritance codeflags memop_info omp_child_func"),
    **_consecutive(0x4209, "SUN_", "rtti_descriptor dtor_info dtor f90_interface fortran_vax_structure"),
    0x42FF: "SUN_hi",
    0x4300: "LLVM_ptrauth_type",
    **_consecutive(0x5101, "ALTIUM_", "circ_type mwa_circ_type rev_carry_type"),
    0x5111: "ALTIUM_rom",
    **_consecutive(0x6000, "", "LLVM_annotation GNU_annotation"),
    **_consecutive(0x8004, "GHS_", "namespace using_namespace using_declaration template_templ_param"),
    **_consecutive(0x8765, "UPC_", "shared_type strict_type relaxed"),
    0xA000: "PGI_kanji_type",
    0xA020: "PGI_interface_block",
    0xB000: "BORLAND_property",
    **_consecutive(0xB001, "BORLAND_Delphi_", "string dynamic_array set variant"),
    HI_USER: "hi_user",
}

TAG_NAMES = {code: PREFIX + name for code, name in sorted((STANDARD | LLVM_PSEUDO | _VENDOR).items())}
_CODES = {name.lower(): code for name, code in ENUM_DW_TAG.items() if code in TAG_NAMES}
_CODES |= {name.lower(): code for code, name in TAG_NAMES.items()}


def tag_name(code: int) -> str:
    """Return the name of a tag, such as DW_TAG_member, or its number after DW_TAG_ if it has none."""
    return TAG_NAMES.get(code) or f"{PREFIX}{code:#x}"


def tag_code(tag: str | int) -> int:
    """Return the code of a tag, given as a number, or as a name with or without DW_TAG_ in any case."""
    if not isinstance(tag, str):
        return whole_number(tag, "a tag that is no name")
    name = tag.strip().lower().removeprefix(PREFIX.lower())
    if re.fullmatch(r"0x[0-9a-f]{1,16}", name):
        return int(name, 16)
    code = _CODES.get(PREFIX.lower() + name)
    if code is None:
        from difflib import get_close_matches

        nearest = get_close_matches(PREFIX + name, TAG_NAMES.values(), n=1, cutoff=0.7)
        raise ExplorerError(f"{tag!r} is not a DWARF tag" + "".join(f"; did you mean {n}?" for n in nearest))
    return code
