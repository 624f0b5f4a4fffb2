"""The one table of attribute forms: how each is stored and what it means (DWARF 5, section 7.5.6)."""

import numpy as np

# How a value is stored. A number from 0 up is a width in bytes.
ADDRESS_SIZED = -1
OFFSET_SIZED = -2
REFERENCE_SIZED = -3  # as an address in DWARF 2, as an offset since
ULEB = -4
SLEB = -5
TERMINATED = -6
COUNTED_1 = -7
COUNTED_2 = -8
COUNTED_4 = -9
COUNTED_ULEB = -10
ULEB_THEN_4 = -11
NAMED_IN_ENTRY = -12
UNDEFINED = -13

# The kinds of value that reading gives.
ABSENT = 0
UNKNOWN = 1  # present, but it rests on a missing file, an unknown relocation or damage
ADDRESS = 2
CONSTANT = 3  # has no sign of its own: the entry's type decides
UNSIGNED = 4
SIGNED = 5
FLAG = 6
REFERENCE = 7  # the value is an entry id
STRING = 8  # the value is a position in the pool, as for the next two
BLOCK = 9
EXPRESSION = 10
OFFSET = 11  # into the section that the attribute implies

# Meanings that a look-up turns into one of those kinds.
UNIT_REFERENCE = 12
SECTION_REFERENCE = 13
SHARED_REFERENCE = 14
SIGNATURE = 15
STRING_OFFSET = 16
LINE_STRING_OFFSET = 17
SHARED_STRING_OFFSET = 18
STRING_INDEX = 19
ADDRESS_INDEX = 20
RANGES_INDEX = 21
LOCATIONS_INDEX = 22

FORMS = {
    0x01: ("addr", ADDRESS_SIZED, ADDRESS),
    0x03: ("block2", COUNTED_2, BLOCK),
    0x04: ("block4", COUNTED_4, BLOCK),
    0x05: ("data2", 2, CONSTANT),
    0x06: ("data4", 4, CONSTANT),
    0x07: ("data8", 8, CONSTANT),
    0x08: ("string", TERMINATED, STRING),
    0x09: ("block", COUNTED_ULEB, BLOCK),
    0x0A: ("block1", COUNTED_1, BLOCK),
    0x0B: ("data1", 1, CONSTANT),
    0x0C: ("flag", 1, FLAG),
    0x0D: ("sdata", SLEB, SIGNED),
    0x0E: ("strp", OFFSET_SIZED, STRING_OFFSET),
    0x0F: ("udata", ULEB, UNSIGNED),
    0x10: ("ref_addr", REFERENCE_SIZED, SECTION_REFERENCE),
    0x11: ("ref1", 1, UNIT_REFERENCE),
    0x12: ("ref2", 2, UNIT_REFERENCE),
    0x13: ("ref4", 4, UNIT_REFERENCE),
    0x14: ("ref8", 8, UNIT_REFERENCE),
    0x15: ("ref_udata", ULEB, UNIT_REFERENCE),
    0x16: ("indirect", NAMED_IN_ENTRY, UNKNOWN),
    0x17: ("sec_offset", OFFSET_SIZED, OFFSET),
    0x18: ("exprloc", COUNTED_ULEB, EXPRESSION),
    0x19: ("flag_present", 0, FLAG),
    0x1A: ("strx", ULEB, STRING_INDEX),
    0x1B: ("addrx", ULEB, ADDRESS_INDEX),
    0x1C: ("ref_sup4", 4, SHARED_REFERENCE),
    0x1D: ("strp_sup", OFFSET_SIZED, SHARED_STRING_OFFSET),
    0x1E: ("data16", 16, BLOCK),
    0x1F: ("line_strp", OFFSET_SIZED, LINE_STRING_OFFSET),
    0x20: ("ref_sig8", 8, SIGNATURE),
    0x21: ("implicit_const", 0, SIGNED),
    0x22: ("loclistx", ULEB, LOCATIONS_INDEX),
    0x23: ("rnglistx", ULEB, RANGES_INDEX),
    0x24: ("ref_sup8", 8, SHARED_REFERENCE),
    0x25: ("strx1", 1, STRING_INDEX),
    0x26: ("strx2", 2, STRING_INDEX),
    0x27: ("strx3", 3, STRING_INDEX),
    0x28: ("strx4", 4, STRING_INDEX),
    0x29: ("addrx1", 1, ADDRESS_INDEX),
    0x2A: ("addrx2", 2, ADDRESS_INDEX),
    0x2B: ("addrx3", 3, ADDRESS_INDEX),
    0x2C: ("addrx4", 4, ADDRESS_INDEX),
    0x1F01: ("GNU_addr_index", ULEB, ADDRESS_INDEX),
    0x1F02: ("GNU_str_index", ULEB, STRING_INDEX),
    0x1F20: ("GNU_ref_alt", OFFSET_SIZED, SHARED_REFERENCE),
    0x1F21: ("GNU_strp_alt", OFFSET_SIZED, SHARED_STRING_OFFSET),
    0x2001: ("LLVM_addrx_offset", ULEB_THEN_4, ADDRESS_INDEX),
}
FORM_NAMES = {code: f"DW_FORM_{name}" for code, (name, _, _) in FORMS.items()}
INDIRECT = 0x16
IMPLICIT_CONST = 0x21

# The same table for compiled code, by form code. Form 0 stands for any that is not defined.
FORM_COUNT = max(FORMS) + 1
_ROWS = [FORMS.get(code, ("", UNDEFINED, UNKNOWN)) for code in range(FORM_COUNT)]
STORAGE = np.array([storage for _, storage, _ in _ROWS], np.int8)
MEANING = np.array([meaning for _, _, meaning in _ROWS], np.int8)
