"""Runs call frame instructions (DWARF 5, section 6.4.2), which gives the rows of the unwind table."""

from typing import Any, NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb, widen
from explorer.dwarf.index.form_reader import read_fixed
from explorer.dwarf.spec import frame_instructions as cfi

# A rule is one number: its kind in the low bits, and its offset, register or expression's position above.
KIND_BITS = 3
KIND_MASK = (1 << KIND_BITS) - 1

# The slots of a state. The CFA's rule is a register, to which its offset is added, or an expression.
CFA_RULE, CFA_OFFSET, RETURN_ADDRESS, FIRST_REGISTER = range(4)
MOST_SLOTS = 512
# The states: the one in force, the one that the CIE left, and then those that are remembered.
_NOW, _INITIAL, _FIRST_REMEMBERED, _MOST_STATES = 0, 1, 2, 66

SOUND, CUT_OFF, UNKNOWN_INSTRUCTION, BAD_STATE, TOO_MANY_REGISTERS, GOES_BACK = range(6)

# `start` and `end` enclose the instructions that lead from the row before to this one.
ROW = np.dtype([(field, np.int64) for field in ("fde", "low", "high", "start", "end")])
STEP = np.dtype([(field, np.int64) for field in ("start", "end", "location", "first", "second")])
# Both operands of an instruction that is cut off.
UNREAD = -1
# `stack_rule` is the first rule that the CFA had, which names the stack pointer.
OUTCOME = np.dtype([(field, np.int64) for field in ("fault", "position", "stack_rule")])


class Scratch(NamedTuple):
    """The room for one run. `registers` has the register of each slot, or -1 from the first that is free."""

    states: np.ndarray
    registers: np.ndarray

    @classmethod
    def allocate(cls) -> "Scratch":
        registers = np.full(MOST_SLOTS, -1)
        registers[:FIRST_REGISTER] = 0
        return cls(np.zeros((_MOST_STATES, MOST_SLOTS), np.int64), registers)


class Results(NamedTuple):
    """`rules` starts as zeros, with a line for each slot. All are filled as far as they have room.

    Addresses count from the start of the FDE's code.
    """

    rows: np.ndarray
    rules: np.ndarray
    steps: np.ndarray
    outcomes: np.ndarray


@compiled
def run_fdes(
    data: np.ndarray, big_endian: int, fdes: np.ndarray, scratch: Scratch, out: Results
) -> tuple[int, int]:
    """Run each FDE after its CIE, and return the numbers of rows and of instructions."""
    states, row_count, step_count, used = scratch.states, 0, 0, FIRST_REGISTER
    for number in range(len(fdes)):
        fde, outcome = fdes[number], out.outcomes[number]
        for slot in range(used):
            states[_NOW, slot] = states[_INITIAL, slot] = 0
        body = fde.body
        if fde.has_augmentation:
            body = _after_block(data, body, fde.end)
        position, end, in_cie = fde.initial_start, fde.initial_end, True
        size, location, row_start, depth = widen(fde.byte_size), 0, min(body, fde.end), _FIRST_REMEMBERED
        fault = CUT_OFF if body > fde.end else SOUND
        start = row_start
        outcome.stack_rule = 0
        while location < size:
            if in_cie and position >= end:
                _copy_state(states, _NOW, _INITIAL, used)
                position, end, in_cie = body, fde.end, False
            reached = size
            if fault == SOUND and position < end:
                start = position
                action, first, second, position = _read_instruction(data, big_endian, fde, position, end)
                if step_count < len(out.steps):
                    step = out.steps[step_count]
                    step.start, step.end, step.location = start, min(position, end), location
                    step.first, step.second = (first, second) if position <= end else (UNREAD, UNREAD)
                step_count += 1
                reached = location
                if position > end:
                    fault = CUT_OFF
                elif action == cfi.ADVANCE or action == cfi.SET_LOCATION:
                    reached = first + (location if action == cfi.ADVANCE else 0)
                    fault = GOES_BACK if reached < location or in_cie else SOUND
                else:
                    fault, depth, used = _obey(action, first, second, fde, scratch, depth, used)
                    outcome.stack_rule = outcome.stack_rule or states[_NOW, CFA_RULE]
            if fault != SOUND:
                # Nothing is known of the rest of the code.
                reached, position = size, fde.end
                for slot in range(used):
                    states[_NOW, slot] = 0
            if reached > location:
                if row_count < len(out.rows):
                    row = out.rows[row_count]
                    row.fde, row.low, row.high = number, location, min(reached, size)
                    row.start, row.end = row_start, position
                    for slot in range(min(used, len(out.rules))):
                        out.rules[slot, row_count] = states[_NOW, slot]
                row_count, location, row_start = row_count + 1, reached, position
        outcome.fault, outcome.position = fault, start
    return row_count, step_count


@compiled(helper=True)
def _read_instruction(
    data: np.ndarray, big_endian: int, fde: Any, position: int, end: int
) -> tuple[int, int, int, int]:
    """Return the action, both operands with their factors applied, and the position after them."""
    code = widen(data[position])
    position += 1
    first = value = 0
    for operand in range(2):
        first, value, kind = value, 0, cfi.OPERANDS[code, operand]
        if kind == cfi.INLINE:
            value = code & cfi.INLINE_BITS
        elif kind >= cfi.UNSIGNED:
            value, position = read_leb(data, position, end, kind == cfi.SIGNED_FACTORED)
            if kind != cfi.UNSIGNED:
                value *= -fde.data_factor if kind == cfi.NEGATED else fde.data_factor
        elif kind == cfi.BLOCK:
            value, position = position, _after_block(data, position, end)
        elif kind != cfi.NONE:
            width = fde.pointer_width if kind == cfi.POINTER else 1 << (kind - cfi.U1)
            value, position = read_fixed(data, position, end, width, big_endian)
            if kind == cfi.POINTER:
                value += (fde.section_address + position - width if fde.is_relative else 0) - widen(fde.low)
                # The distance from the function's start fits in the pointer, whatever its sign.
                value = value << 64 - 8 * width >> 64 - 8 * width
    action = cfi.ACTIONS[code]
    return action, first * fde.code_factor if action == cfi.ADVANCE else first, value, position


@compiled(helper=True)
def _after_block(data: np.ndarray, position: int, end: int) -> int:
    length, position = read_leb(data, position, end, False)
    return position + length if 0 <= length <= end - position else end + 1


@compiled(helper=True)
def _obey(
    action: int, first: int, second: int, fde: Any, scratch: Scratch, depth: int, used: int
) -> tuple[int, int, int]:
    """Change the state in force. Return the fault, the next free state and the number of slots in use."""
    states, registers = scratch
    if action <= cfi.RESTORE:
        slot = RETURN_ADDRESS
        if first != fde.return_register:
            slot = FIRST_REGISTER
            while slot < MOST_SLOTS and registers[slot] != first and registers[slot] >= 0:
                slot += 1
            if slot == MOST_SLOTS or first < 0:
                return TOO_MANY_REGISTERS, depth, used
            registers[slot], used = first, max(used, slot + 1)
        states[_NOW, slot] = states[_INITIAL, slot] if action == cfi.RESTORE else second << KIND_BITS | action
    elif action == cfi.REMEMBER and depth < _MOST_STATES:
        _copy_state(states, _NOW, depth, used)
        depth += 1
    elif action == cfi.RECALL and depth > _FIRST_REMEMBERED:
        depth -= 1
        _copy_state(states, depth, _NOW, used)
    elif action == cfi.CFA_EXPRESSION:
        states[_NOW, CFA_RULE] = first << KIND_BITS | cfi.VAL_EXPRESSION
    elif action == cfi.CFA_OFFSET:
        states[_NOW, CFA_OFFSET] = first
    elif action == cfi.DEFINE_CFA or action == cfi.CFA_REGISTER:
        states[_NOW, CFA_RULE] = first << KIND_BITS | cfi.REGISTER
        if action == cfi.DEFINE_CFA:
            states[_NOW, CFA_OFFSET] = second
    elif action != cfi.NOTHING:
        return UNKNOWN_INSTRUCTION if action == cfi.UNKNOWN else BAD_STATE, depth, used
    return SOUND, depth, used


@compiled(helper=True)
def _copy_state(states: np.ndarray, source: int, target: int, used: int) -> None:
    for slot in range(used):
        states[target, slot] = states[source, slot]
