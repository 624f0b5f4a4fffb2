"""Call frame instructions and their operands (DWARF 5, sections 6.4.2 and 7.24)."""

from typing import NamedTuple

import numpy as np

# How an operand is stored. An offset that is `FACTORED` counts in units of its CIE's data factor.
(NONE, INLINE, U1, U2, U4, U8, POINTER, BLOCK, UNSIGNED, FACTORED, SIGNED_FACTORED, NEGATED) = range(12)

# What an instruction does. Those up to `REGISTER` give a register a rule, and double as the kinds of rule.
(NO_RULE, UNDEFINED, SAME_VALUE, OFFSET, VAL_OFFSET, EXPRESSION, VAL_EXPRESSION, REGISTER) = range(8)
(RESTORE, ADVANCE, SET_LOCATION, REMEMBER, RECALL, NOTHING) = range(8, 14)
(DEFINE_CFA, CFA_REGISTER, CFA_OFFSET, CFA_EXPRESSION, UNKNOWN) = range(14, 19)

# Three instructions keep an operand in the low bits of their code.
INLINE_BITS = 0x3F


class Instruction(NamedTuple):
    name: str
    action: int
    first: int = NONE
    second: int = NONE


INSTRUCTIONS = {
    0x00: Instruction("nop", NOTHING),
    0x01: Instruction("set_loc", SET_LOCATION, POINTER),
    0x02: Instruction("advance_loc1", ADVANCE, U1),
    0x03: Instruction("advance_loc2", ADVANCE, U2),
    0x04: Instruction("advance_loc4", ADVANCE, U4),
    0x05: Instruction("offset_extended", OFFSET, UNSIGNED, FACTORED),
    0x06: Instruction("restore_extended", RESTORE, UNSIGNED),
    0x07: Instruction("undefined", UNDEFINED, UNSIGNED),
    0x08: Instruction("same_value", SAME_VALUE, UNSIGNED),
    0x09: Instruction("register", REGISTER, UNSIGNED, UNSIGNED),
    0x0A: Instruction("remember_state", REMEMBER),
    0x0B: Instruction("restore_state", RECALL),
    0x0C: Instruction("def_cfa", DEFINE_CFA, UNSIGNED, UNSIGNED),
    0x0D: Instruction("def_cfa_register", CFA_REGISTER, UNSIGNED),
    0x0E: Instruction("def_cfa_offset", CFA_OFFSET, UNSIGNED),
    0x0F: Instruction("def_cfa_expression", CFA_EXPRESSION, BLOCK),
    0x10: Instruction("expression", EXPRESSION, UNSIGNED, BLOCK),
    0x11: Instruction("offset_extended_sf", OFFSET, UNSIGNED, SIGNED_FACTORED),
    0x12: Instruction("def_cfa_sf", DEFINE_CFA, UNSIGNED, SIGNED_FACTORED),
    0x13: Instruction("def_cfa_offset_sf", CFA_OFFSET, SIGNED_FACTORED),
    0x14: Instruction("val_offset", VAL_OFFSET, UNSIGNED, FACTORED),
    0x15: Instruction("val_offset_sf", VAL_OFFSET, UNSIGNED, SIGNED_FACTORED),
    0x16: Instruction("val_expression", VAL_EXPRESSION, UNSIGNED, BLOCK),
    0x1D: Instruction("MIPS_advance_loc8", ADVANCE, U8),
    0x2C: Instruction("AARCH64_negate_ra_state_with_pc", NOTHING),
    0x2D: Instruction("GNU_window_save", NOTHING),
    0x2E: Instruction("GNU_args_size", NOTHING, UNSIGNED),
    0x2F: Instruction("GNU_negative_offset_extended", OFFSET, UNSIGNED, NEGATED),
}
for _low in range(INLINE_BITS + 1):
    INSTRUCTIONS[0x40 | _low] = Instruction("advance_loc", ADVANCE, INLINE)
    INSTRUCTIONS[0x80 | _low] = Instruction("offset", OFFSET, INLINE, FACTORED)
    INSTRUCTIONS[0xC0 | _low] = Instruction("restore", RESTORE, INLINE)

_BY_CODE = np.array([INSTRUCTIONS.get(code, Instruction("", UNKNOWN))[1:] for code in range(256)], np.int64)
ACTIONS, OPERANDS = _BY_CODE[:, 0].copy(), _BY_CODE[:, 1:].copy()
