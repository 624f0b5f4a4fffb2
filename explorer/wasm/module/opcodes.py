"""Wasm opcodes as data: the immediates of each, and the names of those that V8 traces.

An opcode is its byte, or for the four prefixes 0xFB to 0xFE a page of its own plus the number that follows.
"""

from typing import NamedTuple

import numpy as np

from explorer.wasm import vocabulary

FIRST_PREFIX, LAST_PREFIX = 0xFB, 0xFE
PAGE = 0x200
GC, MISC, SIMD, ATOMIC = (PAGE * page for page in range(1, 5))

NONE, INVALID, NUMBER, OPERAND, MEMARG, BYTE, FOUR_BYTES, TYPE, LABELS, TYPES, CATCHES, HANDLERS = range(12)
"""The kinds of immediate. An OPERAND is a number worth keeping; TYPE is a block, value or heap type."""

MEMORY_INIT, MEMORY_COPY, MEMORY_FILL = MISC + 8, MISC + 10, MISC + 11
CALLS = (0x10, 0x12)
INDIRECT_CALLS = (0x11, 0x13, 0x14, 0x15)


def _through(page: int, first: int, last: int) -> range:
    return range(page + first, page + last + 1)


def _on(page: int, *numbers: int) -> list[int]:
    return [page + number for number in numbers]


_SHAPES: dict[tuple[int, ...], list[int]] = {
    (): [
        *(0x00, 0x01, 0x05, 0x0A, 0x0B, 0x0F, 0x19, 0x1A, 0x1B, *_through(0, 0x45, 0xC4), 0xD1, 0xD3, 0xD4),
        *(GC + 15, *_through(GC, 26, 30), *_through(MISC, 0, 7), *_through(MISC, 19, 22), ATOMIC + 4),
        *(*_through(SIMD, 14, 20), *_through(SIMD, 35, 83), *_through(SIMD, 94, 0x120)),
        *_through(SIMD, 0x130, 0x14F),
    ],
    (NUMBER,): [
        *(0x07, 0x08, 0x09, 0x0C, 0x0D, 0x18, 0x20, 0x21, 0x22, 0x25, 0x26, 0x3F, 0x40, 0x41, 0x42),
        *(
            0xD2,
            0xD5,
            0xD6,
            0xE0,
            0xE2,
            *_on(GC, 0, 1, 6, 7, 11, 12, 13, 14, 16),
            *_on(MISC, 9, 13, 15, 16, 17),
        ),
    ],
    (NUMBER, NUMBER): [0xE1, 0xE6, *_on(GC, 2, 3, 4, 5, 8, 9, 10, 17, 18, 19), *_on(MISC, 12, 14)],
    (OPERAND,): [0x10, 0x12, 0x14, 0x15, 0x23, 0x24, MEMORY_FILL],
    (OPERAND, NUMBER): [0x11, 0x13, MEMORY_COPY],
    (NUMBER, OPERAND): [MEMORY_INIT],
    (NUMBER, HANDLERS): [0xE3],
    (NUMBER, NUMBER, HANDLERS): [0xE4],
    (MEMARG,): [
        *(*_through(0, 0x28, 0x3E), *_on(MISC, 0x30, 0x31), *_through(SIMD, 0, 11), *_on(SIMD, 92, 93)),
        *(*_through(ATOMIC, 0, 2), *_through(ATOMIC, 0x10, 0x4E)),
    ],
    (MEMARG, BYTE): [*_through(SIMD, 84, 91)],
    (BYTE,): [*_through(SIMD, 21, 34), *_on(SIMD, 0x121, 0x122), ATOMIC + 3],
    (FOUR_BYTES,): [0x43],
    (FOUR_BYTES,) * 2: [0x44],
    (FOUR_BYTES,) * 4: _on(SIMD, 12, 13),
    (TYPE,): [0x02, 0x03, 0x04, 0x06, 0xD0, *_through(GC, 20, 23)],
    (BYTE, NUMBER, TYPE, TYPE): _on(GC, 24, 25),
    (LABELS, NUMBER): [0x0E],
    (TYPES,): [0x1C],
    (TYPE, CATCHES): [0x1F],
}

IMMEDIATES = np.full((5 * PAGE, 4), INVALID, dtype=np.uint8)
for _shape, _opcodes in _SHAPES.items():
    IMMEDIATES[_opcodes] = _shape + (NONE,) * (4 - len(_shape))


class Traced(NamedTuple):
    name: str
    kind: int
    type: int
    """As a trace line gives it, which is the width in memory; ABSENT for a global."""


# From each first opcode on: the name, and the type if the name's first word is not it.
_ACCESSES = {
    0x28: "i32.load i64.load f32.load f64.load i32.load8_s:i8 i32.load8_u:i8 i32.load16_s:i16 "
    "i32.load16_u:i16 i64.load8_s:i8 i64.load8_u:i8 i64.load16_s:i16 i64.load16_u:i16 i64.load32_s:i32 "
    "i64.load32_u:i32 i32.store i64.store f32.store f64.store i32.store8:i8 i32.store16:i16 i64.store8:i8 "
    "i64.store16:i16 i64.store32:i32",
    MISC + 0x30: "f32.load_f16:f16 f32.store_f16:f16",
    SIMD: "v128.load:s128 v128.load8x8_s:i64 v128.load8x8_u:i64 v128.load16x4_s:i64 v128.load16x4_u:i64 "
    "v128.load32x2_s:i64 v128.load32x2_u:i64 v128.load8_splat:i8 v128.load16_splat:i16 "
    "v128.load32_splat:i32 v128.load64_splat:i64 v128.store:s128",
    SIMD + 84: "v128.load8_lane:i8 v128.load16_lane:i16 v128.load32_lane:i32 v128.load64_lane:i64 "
    "v128.store8_lane:i8 v128.store16_lane:i16 v128.store32_lane:i32 v128.store64_lane:i64 "
    "v128.load32_zero:i32 v128.load64_zero:i64",
    ATOMIC + 0x10: "i32.atomic.load i64.atomic.load i32.atomic.load8_u:i8 i32.atomic.load16_u:i16 "
    "i64.atomic.load8_u:i8 i64.atomic.load16_u:i16 i64.atomic.load32_u:i32 i32.atomic.store "
    "i64.atomic.store i32.atomic.store8:i8 i32.atomic.store16:i16 i64.atomic.store8:i8 "
    "i64.atomic.store16:i16 i64.atomic.store32:i32",
}

TRACED = {
    0x23: Traced("global.get", vocabulary.GLOBAL_GET, vocabulary.ABSENT),
    0x24: Traced("global.set", vocabulary.GLOBAL_SET, vocabulary.ABSENT),
}
for _first, _names in _ACCESSES.items():
    for _opcode, _entry in enumerate(_names.split(), _first):
        _name, _, _type = _entry.partition(":")
        _kind = vocabulary.LOAD if "load" in _name else vocabulary.STORE
        TRACED[_opcode] = Traced(_name, _kind, vocabulary.TYPES.index(_type or _name[:3]))

# What an instruction means for the question of which accesses must have run before it.
NO_ROLE, OPENS, RESTARTS, CLOSES, ALWAYS_PRINTS = range(5)
ROLES = np.zeros(len(IMMEDIATES), np.uint8)
ROLES[[0x02, 0x03, 0x04, 0x06, 0x1F]] = OPENS
ROLES[[0x05, 0x07, 0x19]] = RESTARTS  # else, catch, catch_all
ROLES[[0x0B, 0x18]] = CLOSES
ROLES[
    [
        code
        for code, traced in TRACED.items()
        if traced.type not in (vocabulary.ABSENT, vocabulary.F16) and code < ATOMIC
    ]
] = ALWAYS_PRINTS

WIDENING_LANES = {
    SIMD + 1 + row: (vocabulary.I8, vocabulary.I16, vocabulary.I32)[row // 2] for row in range(6)
}
"""TurboFan on Node 18 to 22 gives these loads the type of one lane."""
