"""Where branches, calls and vector launches go. Only rules that were checked on real code are here."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explorer.ascend.chips import SCALAR, SIMT
from explorer.ascend.lengths import WORD

NOP = 0x41400000
VF, VF_SIMT = 0x15E0000515400000, 0x15E0001C15200000
LAUNCH_MASK = 0xFFE0001FFFE00000

_CONSTANT_MASK = 0xFFC10000
# MOVI sets a whole register; each MOVK then replaces 16 of its bits, from this bit up.
_MOVI = 0x07000000
_MOVK_SHIFTS = {0x07410000: 16, 0x07810000: 32}
_CONSTANT_BITS = 46
_LONGEST_CONSTANT = 6
_IN_REGISTER = 1 << 17
# A launch follows: read PC, MOVI, two MOVK or NOP, shift left by 2, add.
_LAUNCH_PROLOGUE = 6
_SHIFT_AND_ADD = 2


class Distances(NamedTuple):
    """For each of `rows`, how many bytes away its target is, and the first row that goes into it."""

    rows: np.ndarray
    distances: np.ndarray
    sources: np.ndarray


def distances(
    chip: str, bits: np.ndarray, modes: np.ndarray, rows: np.ndarray, floors: np.ndarray
) -> Distances:
    """The targets of those `rows` that have one. No constant is looked for before a row's floor."""
    found = zip(*_by_rule(chip, bits, modes, rows, floors), strict=True)
    return Distances(*map(np.concatenate, found))


def launched_bytes(bits: int) -> int:
    """The callee's length as a launch states it."""
    return WORD * (bits >> 37 & 0xFFFF)


def _by_rule(
    chip: str, bits: np.ndarray, modes: np.ndarray, rows: np.ndarray, floors: np.ndarray
) -> Iterator[Distances]:
    code = bits[rows].view(np.int64)
    scalar = modes[rows] == SCALAR
    opcode = code & 0xFFFC0000
    jump = code & 0xFFE00000 == 0x40000000
    relative = scalar & (jump | (opcode == 0x40200000) | (opcode == 0x40400000))
    in_register = code & _IN_REGISTER != 0

    chosen = relative & ~in_register
    yield Distances(rows[chosen], WORD * _signed(code[chosen], 16), rows[chosen])
    chosen = relative & in_register
    if chosen.any():
        at = rows[chosen]
        known, constants, sources = _constants(bits, at, code[chosen] >> 12 & 31, floors[chosen])
        yield Distances(at[known], WORD * constants[known], sources[known])
    if chip == "910B":
        chosen = (code & 0xF8000000 == 0x48000000) & ~in_register
        yield Distances(rows[chosen], WORD * _signed(code[chosen] >> 5, 10), rows[chosen])
    if chip == "950":
        opcode = code & 0x3FFE0001
        chosen = (modes[rows] == SIMT) & ((opcode == 0x01260000) | (opcode == 0x02260000))
        yield Distances(rows[chosen], code[chosen] >> 32, rows[chosen])
        opcode = bits[rows] & LAUNCH_MASK
        chosen = scalar & ((opcode == VF) | (opcode == VF_SIMT))
        if chosen.any():
            at = rows[chosen]
            register = code[chosen] >> 16 & 31
            known, constants, sources = _constants(bits, at - _SHIFT_AND_ADD, register, floors[chosen])
            known &= sources == at - _LAUNCH_PROLOGUE + 1
            yield Distances(at[known], WORD * (constants[known] - _LAUNCH_PROLOGUE), sources[known])


def _constants(
    bits: np.ndarray, users: np.ndarray, registers: np.ndarray, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each register holds a constant just before row `users`, its value, and the row of its MOVI.

    The search stops at any instruction that we cannot decode, since it might write the register.
    """
    before = users[:, None] - np.arange(1, _LONGEST_CONSTANT + 1)
    words = np.where(before >= floors[:, None], bits.view(np.int64)[np.maximum(before, 0)], 0)
    opcodes = words & _CONSTANT_MASK
    is_movk = [opcodes == movk for movk in _MOVK_SHIFTS]
    understood = np.logical_or.reduce([words == NOP, opcodes == _MOVI, *is_movk])
    ours = np.logical_and.accumulate(understood, axis=1) & (words >> 17 & 31 == registers[:, None])
    each = np.arange(len(users))
    is_movi = ours & (opcodes == _MOVI)
    movi = is_movi.argmax(axis=1)
    constants = words[each, movi] & 0xFFFF
    for is_this, shift in zip(is_movk, _MOVK_SHIFTS.values(), strict=True):
        movk = (ours & is_this).argmax(axis=1)
        applies = (ours & is_this)[each, movk] & (movk < movi)
        constants |= np.where(applies, words[each, movk] & 0xFFFF, 0) << shift
    return is_movi[each, movi], _signed(constants, _CONSTANT_BITS), users - 1 - movi


def _signed(values: np.ndarray, bits: int) -> np.ndarray:
    return values << (64 - bits) >> (64 - bits)
