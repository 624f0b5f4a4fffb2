"""msdebug's tables and rules, written out apart from the product's."""

ROWS = {
    "950": [
        ("JUMP", "branch", 0xFFE20000, 0x40020000, 4),
        ("JUMPI", "branch", 0xFFE20000, 0x40000000, 4),
        ("JUMPC", "branch", 0xFFFE0000, 0x40220000, 4),
        ("JUMPCI", "branch", 0xFFFE0000, 0x40200000, 4),
        ("JUMPR", "branch", 0xFFFE0000, 0x40240000, 4),
        ("JUMPCMPI_IO", "branch", 0xF8030000, 0x48000000, 4),
        ("JUMPCMP_IO", "branch", 0xF8030000, 0x48010000, 4),
        ("JUMPCMPI", "branch", 0xF8030000, 0x48020000, 4),
        ("JUMPCMP", "branch", 0xF8030000, 0x48030000, 4),
        ("SIMT_BRANCH", "branch", 0x3FFE0001, 0x01260000, 8),
        ("BRANCH_IND", "branch", 0x3FFE0001, 0x01A60000, 8),
        ("SJUMP", "branch", 0xC000013F, 0xC0000013, 4),
        ("SJUMPI", "branch", 0xC000013F, 0xC0000113, 4),
        ("SCBZ", "branch", 0xC000003F, 0xC0000034, 4),
        ("SCBZI", "branch", 0xC000003F, 0xC0000014, 4),
        ("SEXT", "branch", 0xC000003F, 0xC0000039, 4),
        ("CALLI", "call", 0xFFFE0000, 0x40400000, 4),
        ("CALL", "call", 0xFFFE0000, 0x40420000, 4),
        ("CALLR", "call", 0xFFFE0000, 0x40440000, 4),
        ("SIMT_CALL", "call", 0x3FFE0001, 0x02260000, 8),
        ("SIMT_CALLI", "call", 0x3FFE0001, 0x05260001, 16),
        ("SIMT_CALL_IND", "call", 0x3FFE0001, 0x07260000, 8),
        ("RET", "return", 0xFFE1F000, 0x4061F000, 4),
        ("ENDLOOP", "return", 0xFFE00000, 0x41200000, 4),
        ("END", "return", 0xFFE00000, 0x41600000, 4),
        ("BREAK", "return", 0xFFE00000, 0x41800000, 4),
        ("SIMT_RET", "return", 0x3FFE003D, 0x0626001C, 8),
        ("SIMT_END", "return", 0x3FFE0001, 0x06A60000, 8),
        ("SEND", "return", 0xC000003F, 0xC0000017, 4),
    ],
    "910B": [
        ("JUMP", "branch", 0xFFE00000, 0x40000000, 4),
        ("JUMPC", "branch", 0xFFFC0000, 0x40200000, 4),
        ("JUMPR", "branch", 0xFFFE0000, 0x40240000, 4),
        ("JUMPCMP", "branch", 0xF8000000, 0x48000000, 4),
        ("ENDLOOP", "branch", 0xFFE00000, 0x41200000, 4),
        ("CALL", "call", 0xFFFC0000, 0x40400000, 4),
        ("CALLR", "call", 0xFFFE0000, 0x40440000, 4),
        ("BREAK", "return", 0xFFE00000, 0x41800000, 4),
        ("END", "return", 0xFFE00000, 0x41600000, 4),
        ("RETURN", "return", 0xFFE1F000, 0x4061F000, 4),
    ],
    "310P": [
        ("JUMP", "branch", 0xFFFC0000, 0x40000000, 4),
        ("JUMPC", "branch", 0xFFFC0000, 0x40200000, 4),
        ("JUMPR", "branch", 0xFFFE0FFF, 0x40240000, 4),
        ("JUMPCMP", "branch", 0xF8000000, 0x48000000, 4),
        ("ENDLOOP", "branch", 0xFFFFFFFF, 0x41200000, 4),
        ("CALL", "call", 0xFFFC0000, 0x40400000, 4),
        ("CALLR", "call", 0xFFFE0FFF, 0x40440000, 4),
        ("BREAK", "return", 0xFFFFFFFF, 0x41800000, 4),
        ("END", "return", 0xFFFFFFFF, 0x41600000, 4),
        ("RETURN", "return", 0xFFFFFFFF, 0x4061F000, 4),
    ],
}


def msdebug(word, chip, in_simt):
    kinds, size = [], 8 if in_simt and chip == "950" else 4
    for kind in ("branch", "call", "return"):
        for _, row_kind, mask, value, row_size in ROWS[chip]:
            if row_kind == kind and word & mask == value:
                kinds.append(kind)
                size = row_size
                break
    return "+".join(kinds) or "other", size
