"""The compiled walk over function bodies, which finds where instructions really start."""

import numpy as np

from explorer.core.compiler import compiled
from explorer.core.number_scan import read_leb
from explorer.wasm.module import opcodes

INSTRUCTION = np.dtype([(name, "i8") for name in ("function", "position", "opcode", "operand", "after")])
"""The operand is the index of the memory, the global or the function called.

`after` is the row of the last access that every path to the instruction passes, or else ~function.
Branches only leave blocks, so that is the last one in a block that is still open.
"""

_NAMES_ITS_MEMORY = 0x40
_TYPE_PREFIXES = (0x62, 0x63, 0x64, 0x65)  # exact, ref null, ref, shared
_CATCH_ALL, _ON_LABEL = 2, 0
_MOST_NUMBER = (1 << 35) - 1  # five bytes, which is the most that a 32-bit number may take


@compiled(helper=True)
def _number(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Read a count, an index or an opcode. It is never negative, even in a damaged module."""
    value, at = read_leb(data, at, end, False)
    return value & _MOST_NUMBER, at


@compiled(helper=True)
def _after_type(data: np.ndarray, at: int, end: int) -> int:
    while at < end and _TYPE_PREFIXES[0] <= data[at] <= _TYPE_PREFIXES[-1]:
        at += 1
    return _number(data, at, end)[1]


@compiled(helper=True)
def _after_vector(data: np.ndarray, at: int, end: int, immediate: int) -> int:
    count, at = _number(data, at, end)
    while count and at <= end:
        count -= 1
        if immediate == opcodes.TYPES:
            at = _after_type(data, at, end)
            continue
        first, at = _number(data, at, end)
        if immediate == opcodes.CATCHES:
            for _ in range(2 if first < _CATCH_ALL else 1):
                at = _number(data, at, end)[1]
        elif immediate == opcodes.HANDLERS:
            for _ in range(2 if first == _ON_LABEL else 1):
                at = _number(data, at, end)[1]
    return at


@compiled(helper=True)
def _after_locals(data: np.ndarray, at: int, end: int) -> int:
    groups, at = _number(data, at, end)
    while groups and at <= end:
        at = _after_type(data, _number(data, at, end)[1], end)
        groups -= 1
    return at


@compiled(helper=True)
def _read_instruction(data: np.ndarray, at: int, end: int) -> tuple[int, int, int]:
    """Return the opcode, the operand or -1, and the next position, which is past `end` after a fault."""
    opcode, operand, at = np.int64(data[at]), -1, at + 1
    if opcodes.FIRST_PREFIX <= opcode <= opcodes.LAST_PREFIX:
        number, at = _number(data, at, end)
        opcode = (opcode - opcodes.FIRST_PREFIX + 1) * opcodes.PAGE + min(number, opcodes.PAGE - 1)
    for immediate in opcodes.IMMEDIATES[opcode]:
        if immediate == opcodes.NONE:
            break
        if immediate == opcodes.INVALID:
            at = end + 1
        elif immediate == opcodes.NUMBER:
            at = _number(data, at, end)[1]
        elif immediate == opcodes.OPERAND:
            operand, at = _number(data, at, end)
        elif immediate == opcodes.MEMARG:
            alignment, at = _number(data, at, end)
            operand, at = _number(data, at, end) if alignment & _NAMES_ITS_MEMORY else (0, at)
            at = _number(data, at, end)[1]
        elif immediate == opcodes.BYTE or immediate == opcodes.FOUR_BYTES:
            at += 1 if immediate == opcodes.BYTE else 4
        elif immediate == opcodes.TYPE:
            at = _after_type(data, at, end)
        else:
            at = _after_vector(data, at, end, immediate)
    return int(opcode), operand, at


@compiled
def list_body(data: np.ndarray, at: int, end: int, positions: np.ndarray, codes: np.ndarray) -> int:
    """Fill in the position and opcode of each instruction of one body.

    Returns their count, or 0 if the body holds an instruction that is not known.
    """
    count, at = 0, _after_locals(data, at, end)
    while at < end:
        positions[count] = at
        codes[count], _, at = _read_instruction(data, at, end)
        count += 1
    return count if at == end else 0


@compiled
def scan_bodies(
    data: np.ndarray, bodies: np.ndarray, found: np.ndarray, read_until: np.ndarray, blocks: np.ndarray
) -> int:
    """Put every access and call of the (start, end) `bodies` in `found`, and return their count.

    `read_until` gets each body's end, or the place of the first instruction that is not known.
    `blocks` is room for the open blocks.
    """
    count = 0
    for function in range(len(bodies)):
        end = bodies[function, 1]
        at = _after_locals(data, bodies[function, 0], end)
        position, after, depth = min(at, end), ~function, 0
        while at < end:
            opcode, operand, at = _read_instruction(data, at, end)
            if at > end:
                break
            if operand >= 0:
                item = found[count]
                item.function, item.position, item.opcode, item.operand = function, position, opcode, operand
                item.after = after
                count += 1
            role = opcodes.ROLES[opcode]
            if role == opcodes.ALWAYS_PRINTS:
                after = count - 1
            elif role == opcodes.OPENS:
                blocks[depth] = after
                depth += 1
            elif role != opcodes.NO_ROLE and depth:
                after = blocks[depth - 1]
                depth -= role == opcodes.CLOSES
            position = at
        read_until[function] = position
    return count
