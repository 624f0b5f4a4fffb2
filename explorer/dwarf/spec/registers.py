"""Names of DWARF register numbers, from each machine's ABI."""

from elftools.dwarf.descriptions import describe_reg_name
from elftools.elf.enums import ENUM_E_MACHINE


def _bank(first: int, prefix: str, count: int) -> dict[int, str]:
    return {first + number: f"{prefix}{number}" for number in range(count)}


def _listed(first: int, names: str) -> dict[int, str]:
    return dict(enumerate(names.split(), first))


def _from_pyelftools(architecture: str, count: int) -> dict[int, str]:
    names = {number: describe_reg_name(number, architecture) for number in range(count)}
    return {number: name for number, name in names.items() if name and name != "<none>"}


_POWER = _bank(0, "r", 32) | _bank(32, "f", 32) | {65: "lr", 66: "ctr"}
_SPARC = _bank(0, "g", 8) | _bank(8, "o", 8) | _bank(16, "l", 8) | _bank(24, "i", 8) | _bank(32, "f", 32)
_BY_MACHINE = {
    "EM_386": _from_pyelftools("x86", 40) | _bank(93, "k", 8),
    "EM_X86_64": _from_pyelftools("x64", 67)
    | {51 + n: f"xmm{n}" for n in range(16, 32)}
    | _bank(118, "k", 8),
    "EM_AARCH64": _from_pyelftools("AArch64", 128),
    "EM_ARM": _bank(0, "r", 13) | _listed(13, "sp lr pc") | _bank(64, "s", 32) | _bank(256, "d", 32),
    "EM_RISCV": _listed(0, "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7")
    | _listed(18, "s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6")
    | _bank(32, "f", 32)
    | _bank(96, "v", 32),
    "EM_PPC": _POWER,
    "EM_PPC64": _POWER | _bank(77, "v", 32),
    "EM_MIPS": _bank(0, "$", 28) | _listed(28, "$gp $sp $fp $ra") | _bank(32, "$f", 32),
    "EM_S390": _bank(0, "r", 16) | _listed(16, "f0 f2 f4 f6 f1 f3 f5 f7 f8 f10 f12 f14 f9 f11 f13 f15"),
    "EM_SPARC": _SPARC,
    "EM_SPARC32PLUS": _SPARC,
    "EM_SPARCV9": _SPARC,
    "EM_68K": _bank(0, "d", 8) | _bank(8, "a", 7) | _listed(15, "sp") | _bank(16, "fp", 8),
    "EM_AVR": _bank(0, "r", 32) | _listed(32, "sp"),
    "EM_MSP430": _listed(0, "pc sp sr") | {number: f"r{number}" for number in range(3, 16)},
    "EM_XTENSA": _bank(0, "a", 16),
    "EM_BPF": _bank(0, "r", 11),
    "EM_LOONGARCH": _bank(0, "r", 32) | _bank(32, "f", 32),
}
_REGISTERS = {ENUM_E_MACHINE[machine]: names for machine, names in _BY_MACHINE.items()}


def register_name(machine: int, number: int) -> str:
    """`machine` is the ELF header's. A register that we have no name for is given as `reg7`."""
    return _REGISTERS.get(machine, {}).get(number) or f"reg{number}"
