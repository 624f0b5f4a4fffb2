"""The relocations that debug sections use, by machine, from each one's processor supplement."""

from enum import IntEnum
from typing import NamedTuple


class Action(IntEnum):
    """What happens to the field. Relocations that share one take effect in this order."""

    NONE = 0
    SET = 1
    SET_RELATIVE = 2
    ADD = 3
    SUBTRACT = 4


class Kind(NamedTuple):
    action: Action
    bits: int
    bias: int = 0
    """Some machines count thread-local offsets from inside the block."""
    must_fit: bool = False
    """The addresses that we give to an archive's sections can outgrow a small machine's pointers."""


ULEB128 = 0

NONE = Kind(Action.NONE, 8)
SET6, SET8, SET16, SET32, SET64, SET_ULEB = (Kind(Action.SET, n) for n in (6, 8, 16, 32, 64, ULEB128))
ADD6, ADD8, ADD16, ADD32, ADD64, ADD_ULEB = (Kind(Action.ADD, n) for n in (6, 8, 16, 32, 64, ULEB128))
SUB6, SUB8, SUB16, SUB32, SUB64, SUB_ULEB = (Kind(Action.SUBTRACT, n) for n in (6, 8, 16, 32, 64, ULEB128))
POINTER16 = Kind(Action.SET, 16, must_fit=True)
PC16, PC32, PC64 = (Kind(Action.SET_RELATIVE, n) for n in (16, 32, 64))
PC32_FROM_END = Kind(Action.SET_RELATIVE, 32, bias=4)
# Thread-local sections stay at address 0, so without a bias an offset in one is a plain SET.
TLS32, TLS64 = SET32, SET64
TLS32_FROM_0X8000, TLS64_FROM_0X8000 = (Kind(Action.SET, n, 0x8000) for n in (32, 64))
TLS32_FROM_0X800, TLS64_FROM_0X800 = (Kind(Action.SET, n, 0x800) for n in (32, 64))

EM_SPARC = 2
EM_386 = 3
EM_68K = 4
EM_MIPS = 8
EM_SPARC32PLUS = 18
EM_PPC = 20
EM_PPC64 = 21
EM_S390 = 22
EM_ARM = 40
EM_SPARCV9 = 43
EM_X86_64 = 62
EM_AVR = 83
EM_XTENSA = 94
EM_MSP430 = 105
EM_HEXAGON = 164
EM_AARCH64 = 183
EM_AMDGPU = 224
EM_RISCV = 243
EM_BPF = 247
EM_LOONGARCH = 258
EM_ASCEND = 0x1029

_SPARC = {2: SET16, 3: SET32, 23: SET32, 32: SET64, 54: SET64, 55: SET16, 76: TLS32, 77: TLS64}

# fmt: off
KINDS: dict[int, dict[int, Kind]] = {
    EM_386: {1: SET32, 2: PC32, 20: SET16, 22: SET8, 32: TLS32, 36: TLS32},
    EM_X86_64: {1: SET64, 2: PC32, 10: SET32, 11: SET32, 12: SET16, 14: SET8, 17: TLS64, 21: TLS32, 24: PC64},
    EM_ARM: {2: SET32, 3: PC32, 5: SET16, 8: SET8, 38: SET32, 106: TLS32},
    EM_AARCH64: {
        1: SET32, 256: NONE, 257: SET64, 258: SET32, 259: SET16, 260: PC64, 261: PC32, 262: PC16, 1029: TLS64,
    },
    EM_RISCV: {
        1: SET32, 2: SET64, 8: TLS32_FROM_0X800, 9: TLS64_FROM_0X800,
        33: ADD8, 34: ADD16, 35: ADD32, 36: ADD64, 37: SUB8, 38: SUB16, 39: SUB32, 40: SUB64,
        51: NONE, 52: SUB6, 53: SET6, 54: SET8, 55: SET16, 56: SET32, 57: PC32, 60: SET_ULEB, 61: SUB_ULEB,
    },
    EM_PPC: {1: SET32, 3: SET16, 24: SET32, 25: SET16, 26: PC32, 78: TLS32_FROM_0X8000},
    EM_PPC64: {1: SET32, 24: SET32, 26: PC32, 38: SET64, 43: SET64, 44: PC64, 78: TLS64_FROM_0X8000},
    EM_MIPS: {2: SET32, 18: SET64, 39: TLS32_FROM_0X8000, 41: TLS64_FROM_0X8000, 248: PC32},
    EM_S390: {1: SET8, 3: SET16, 4: SET32, 5: PC32, 22: SET64, 23: PC64, 52: TLS32, 53: TLS64},
    # Before LLVM 13, data used the numbers 1 and 10 that now belong to instructions.
    EM_BPF: {1: SET64, 2: SET64, 3: SET32, 4: SET32, 10: SET32},
    **dict.fromkeys((EM_SPARC, EM_SPARC32PLUS, EM_SPARCV9), _SPARC),
    EM_68K: {1: SET32, 2: SET16, 4: PC32},
    # On these two, a field that is marked as a difference already holds it; the mark is for relaxation.
    EM_AVR: {1: SET32, 4: POINTER16} | dict.fromkeys((30, 31, 32), NONE),
    EM_XTENSA: {1: ADD32, 14: PC32} | dict.fromkeys((17, 18, 19, 57, 58, 59, 60, 61, 62), NONE),
    EM_MSP430: {1: SET32, 2: POINTER16, 5: POINTER16},
    EM_HEXAGON: {6: SET32},
    EM_AMDGPU: {3: SET64, 6: SET32},
    EM_LOONGARCH: {
        1: SET32, 2: SET64, 8: TLS32, 9: TLS64, 47: ADD8, 48: ADD16, 50: ADD32, 51: ADD64,
        52: SUB8, 53: SUB16, 55: SUB32, 56: SUB64, 99: PC32, 105: ADD6, 106: SUB6,
        107: ADD_ULEB, 108: SUB_ULEB, 109: PC64,
    },
    EM_ASCEND: {257: SET64, 258: SET32, 324: ADD16, 328: SUB16},
}
# fmt: on


def kind_of(machine: int, number: int) -> Kind | None:
    """Number 0 does nothing on every machine."""
    return KINDS.get(machine, {}).get(number) if number else NONE
