"""Names of attributes and of their enumerated values: pyelftools' lists, with what they lack."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from elftools.dwarf import enums

from explorer.core.errors import ExplorerError

_LATER_ATTRIBUTES = {
    0x2E: "bit_stride",
    0x51: "byte_stride",
    0x90: "language_name",
    0x91: "language_version",
    0x2139: "GNU_annotation",
    0x2301: "use_GNAT_descriptive_type",
    0x2302: "GNAT_descriptive_type",
    0x2303: "GNU_numerator",
    0x2304: "GNU_denominator",
    0x2305: "GNU_bias",
    0x2900: "go_kind",
    0x2901: "go_key",
    0x2902: "go_elem",
    0x2903: "go_embedded_field",
    0x2904: "go_runtime_type",
    0x2905: "go_package_name",
    0x2906: "go_dict_index",
    0x3E02: "LLVM_sysroot",
}


def _by_code(
    listed: Mapping[str, object], prefix: str = "", later: dict[int, str] | None = None
) -> dict[int, str]:
    known = {
        code: name for name, code in listed.items() if isinstance(code, int) and "_user" not in name[-5:]
    }
    return known | {code: prefix + name for code, name in (later or {}).items()}


def _counted(prefix: str, names: str, first: int = 0) -> dict[int, str]:
    return {code: prefix + name for code, name in enumerate(names.split(), first) if name != "-"}


ATTRIBUTE_NAMES = _by_code(enums.ENUM_DW_AT, "DW_AT_", _LATER_ATTRIBUTES)
_CODES = {name: code for code, name in ATTRIBUTE_NAMES.items()}


def attribute_name(code: int) -> str:
    return ATTRIBUTE_NAMES.get(code) or f"DW_AT_{code:#x}"


def attribute_code(attribute: str | int) -> int:
    """The code of an attribute given as "DW_AT_name", "name" or a number."""
    if not isinstance(attribute, str):
        if not (hasattr(attribute, "__index__") and 0 < attribute <= 0xFFFF):
            raise ExplorerError(f"{attribute!r} is not an attribute's name or code")
        return int(attribute)
    short = attribute.removeprefix("DW_AT_")
    if code := _CODES.get(f"DW_AT_{short}"):
        return code
    if re.fullmatch("0x[0-9a-fA-F]{1,4}", short):
        return int(short, 16)
    nearest = get_close_matches(f"DW_AT_{short}", _CODES, 1, 0.75)
    hint = f"; did you mean {nearest[0]}?" if nearest else ""
    raise ExplorerError(f"there is no attribute {attribute!r}{hint}")


def attribute_codes(names: str) -> frozenset[int]:
    return frozenset(map(attribute_code, names.split()))


_LANGUAGES = _counted(
    "DW_LANG_",
    "C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 Modula2 Java C99 Ada95 Fortran95 "
    "PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust "
    "C11 Swift Julia Dylan C_plus_plus_14 Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal - "
    "C_plus_plus_17 C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo",
    first=1,
)
_CONVENTIONS = (
    _counted("DW_CC_", "normal program nocall pass_by_reference pass_by_value", 1)
    | _counted("DW_CC_GNU_", "renesas_sh borland_fastcall_i386", 0x40)
    | _counted("DW_CC_BORLAND_", "safecall stdcall pascal msfastcall msreturn thiscall fastcall", 0xB0)
    | _counted(
        "DW_CC_LLVM_",
        "vectorcall Win64 X86_64SysV AAPCS AAPCS_VFP IntelOclBicc SpirFunction OpenCLKernel Swift "
        "PreserveMost PreserveAll X86RegCall",
        0xC0,
    )
)
ENUMERATIONS = {
    attribute_code(attribute): names
    for attribute, names in {
        "language": _by_code(enums.ENUM_DW_LANG) | _LANGUAGES,
        "encoding": _by_code(enums.ENUM_DW_ATE),
        "accessibility": _by_code(enums.ENUM_DW_ACCESS),
        "inline": _by_code(enums.ENUM_DW_INL),
        "APPLE_runtime_class": _LANGUAGES,
        "calling_convention": _CONVENTIONS,
        "visibility": _counted("DW_VIS_", "local exported qualified", 1),
        "virtuality": _counted("DW_VIRTUALITY_", "none virtual pure_virtual"),
        "identifier_case": _counted("DW_ID_", "case_sensitive up_case down_case case_insensitive"),
        "ordering": _counted("DW_ORD_", "row_major col_major"),
        "endianity": _counted("DW_END_", "default big little"),
        "defaulted": _counted("DW_DEFAULTED_", "no in_class out_of_class"),
        "decimal_sign": _counted(
            "DW_DS_", "unsigned leading_overpunch trailing_overpunch leading_separate trailing_separate", 1
        ),
    }.items()
}


def enumeration_name(attribute: int, value: int) -> str:
    """A value that has no name is given as, say, `DW_LANG_0x8765`."""
    names = ENUMERATIONS[attribute]
    return names.get(value) or f"DW_{names[1].split('_')[1]}_{value:#x}"


UNIT_TYPES = ("compile", "type", "partial", "skeleton", "split_compile", "split_type")

FILE_ATTRIBUTES = attribute_codes("decl_file call_file")
RANGE_ATTRIBUTES = attribute_codes("ranges start_scope")
# These take an expression or a location list; before version 4 in the guise of a block or a constant.
LOCATION_ATTRIBUTES = attribute_codes(
    "location string_length return_addr data_member_location frame_base segment static_link use_location "
    "vtable_elem_location"
)
# A block in one of these is an expression, since exprloc came only with version 4.
EXPRESSION_ATTRIBUTES = LOCATION_ATTRIBUTES | attribute_codes(
    "byte_size bit_size bit_offset lower_bound upper_bound count byte_stride bit_stride allocated associated "
    "data_location rank call_value call_target call_target_clobbered call_data_location call_data_value "
    "GNU_call_site_value GNU_call_site_data_value GNU_call_site_target GNU_call_site_target_clobbered"
)
# What a declaration or an abstract instance says of itself does not hold for the entries that name it.
NEVER_INHERITED = attribute_codes("sibling declaration low_pc high_pc ranges entry_pc inline")
LIST_ATTRIBUTES = RANGE_ATTRIBUTES | LOCATION_ATTRIBUTES
# These give a table's column its type even when no row has the attribute.
ADDRESS_ATTRIBUTES = attribute_codes("low_pc high_pc entry_pc call_return_pc call_pc")
STRING_ATTRIBUTES = attribute_codes(
    "name linkage_name MIPS_linkage_name producer comp_dir dwo_name GNU_dwo_name"
)
FLAG_ATTRIBUTES = attribute_codes(
    "external declaration artificial prototyped explicit noreturn enum_class export_symbols deleted mutable "
    "const_expr main_subprogram reference rvalue_reference call_tail_call call_all_calls"
)
