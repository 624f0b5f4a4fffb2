"""The operations of DWARF expressions and their operands (DWARF 5, section 7.7.1)."""

from elftools.dwarf.dwarf_expr import DW_OP_opcode2name

OPERATION_NAMES = {code: name for code, name in DW_OP_opcode2name.items() if code != 0xFF} | {
    0xE0: "DW_OP_GNU_push_tls_address",
    0xF9: "DW_OP_GNU_reinterpret",
}

# u and s with a width are fixed numbers. A "local" is an offset in the unit, a "global" one in the section.
_OPERANDS = {
    "address": "addr",
    "u1": "const1u pick deref_size xderef_size",
    "s1": "const1s",
    "u2": "const2u",
    "s2": "const2s bra skip",
    "u4": "const4u",
    "s4": "const4s",
    "u8": "const8u",
    "s8": "const8s",
    "uleb": "constu plus_uconst piece",
    "sleb": "consts fbreg " + " ".join(f"breg{number}" for number in range(32)),
    "uleb uleb": "bit_piece",
    "register": "regx",
    "register sleb": "bregx",
    "index": "addrx constx GNU_addr_index GNU_const_index",
    "block": "implicit_value",
    "expression": "entry_value GNU_entry_value",
    "local2": "call2",
    "local4": "call4 GNU_parameter_ref",
    "global": "call_ref GNU_variable_value",
    "global sleb": "implicit_pointer GNU_implicit_pointer",
    "type": "convert reinterpret GNU_convert GNU_reinterpret",
    "type short_block": "const_type GNU_const_type",
    "register type": "regval_type GNU_regval_type",
    "u1 type": "deref_type xderef_type GNU_deref_type",
    "u1 wasm_index": "WASM_location",
}
OPERANDS = {f"DW_OP_{name}": kinds.split() for kinds, names in _OPERANDS.items() for name in names.split()}

REG0, BREG0, NUMBERED_REGISTERS = 0x50, 0x70, 32
WASM_PLACES = ("local", "global", "stack", "global")
WASM_FIXED_GLOBAL = 3
