"""The probes: code that is put into a module's functions to report to `hooks.cjs`.

A probe calls the hook with its own number and four values. The hook is JavaScript, so V8 shows no call.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from explorer.binary.wasm import Module
from explorer.core.reader import Reader
from explorer.wasm.module import opcodes
from explorer.wasm.module.allocators import find_allocators, heap_floor
from explorer.wasm.module.declarations import I32, I64, Declarations
from explorer.wasm.module.instructions import Code, Instruction

HOOK_VALUES = 4

_LOCAL_GET, _LOCAL_SET, _LOCAL_TEE = b"\x20", b"\x21", b"\x22"
_CONST, _AND, _EQUAL = (
    {I32: b"\x41", I64: b"\x42"},
    {I32: b"\x71", I64: b"\x83"},
    {I32: b"\x46", I64: b"\x51"},
)
_TO_F64 = {I32: b"\xb8", I64: b"\xba"}
_NAMES_ITS_MEMORY = 0x40

_INIT, _COPY, _FILL = opcodes.MEMORY_INIT, opcodes.MEMORY_COPY, opcodes.MEMORY_FILL
_BULK = {_INIT: "memory.init", _COPY: "memory.copy", _FILL: "memory.fill"}
# Atomics come in runs of seven, each with these operand types and widths.
_ATOMIC_SHAPES = ((I32, 4), (I64, 8), (I32, 1), (I32, 2), (I64, 1), (I64, 2), (I64, 4))
_ATOMIC_VERBS = ("store", "add", "sub", "and", "or", "xor", "xchg", "cmpxchg")
_ATOMIC_STORES = range(opcodes.ATOMIC + 0x17, opcodes.ATOMIC + 0x1E)
_ATOMIC_UPDATES = range(_ATOMIC_STORES.stop, opcodes.ATOMIC + 0x4F)


class Target(NamedTuple):
    """The module that gets probes, and what is being traced."""

    module: Module
    code: Code
    declarations: Declarations
    tier: str
    traced: tuple[str, ...]


@dataclass(frozen=True)
class Probe:
    """A report from one place in a function."""

    function: int
    action: dict[str, Any]
    """What the hook does with the report; `kind` chooses among the `actions` of `hooks.cjs`."""
    span: range | None = None
    """The instruction that the report follows. None is the function's entry."""
    operands: list[int] = field(default_factory=list)
    """The types of the instruction's operands, which are kept in scratch locals."""
    spare: list[int] = field(default_factory=list)
    """The types of the scratch locals that it needs after those."""
    values: Callable[["Locals"], list[bytes]] = lambda locals: []
    """Gives the code for each value, which leaves one f64 on the stack."""


class Locals(NamedTuple):
    """The code that uses the scratch locals of one function. Each is named by a type and a slot."""

    first: int
    scratch: list[tuple[int, int]]
    """The slot and type of each. Every one makes the frame larger, and so the stack overflow sooner."""

    @classmethod
    def needed_by(cls, probes: list[Probe], first: int) -> "Locals":
        return cls(
            first, sorted({pair for probe in probes for pair in enumerate(probe.operands + probe.spare)})
        )

    def number(self, type: int, slot: int) -> bytes:
        return leb(self.first + self.scratch.index((slot, type)))

    def get(self, type: int, slot: int) -> bytes:
        return _LOCAL_GET + self.number(type, slot)

    def value(self, type: int, slot: int) -> bytes:
        return self.get(type, slot) + _TO_F64[type]

    def keep(self, operands: list[int]) -> bytes:
        """Copy the operands on the stack to the slots from 0 on, and leave them there."""
        slots = list(enumerate(operands))
        taken = [_LOCAL_SET + self.number(type, slot) for slot, type in reversed(slots)]
        return b"".join(taken + [self.get(type, slot) for slot, type in slots])


def leb(number: int) -> bytes:
    """Encode a number that is not negative, so that it reads the same as signed or as unsigned LEB128."""
    digits = bytearray()
    while number >= 0x40:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*digits, number])


def parameter(index: int, type: int) -> bytes:
    """Return the code that gives an i32 or i64 parameter as a probe's value."""
    return _LOCAL_GET + leb(index) + _TO_F64[type]


def entries(target: Target) -> Iterator[Probe]:
    """Report each entry to a function, since a call line has no position to tell its instance by."""
    if "calls" in target.traced:
        for function in range(target.module.imported_functions, len(target.module.functions)):
            yield Probe(function, {"kind": "enter"})


def bulk_writes(target: Target) -> Iterator[Probe]:
    """Report the destination, the length and the source of each memory.copy, memory.fill and memory.init."""
    allocators = find_allocators(target.module) if "calls" in target.traced else {}
    floor = heap_floor(target.module, allocators)
    for site in target.code.with_opcodes([*_BULK]) if "memory" in target.traced else ():
        reader = _immediates(target.module, site)
        last = [reader.uleb128() for _ in range(1 if site.opcode == _FILL else 2)][-1]
        address, source = (_address_type(target.module, memory) for memory in (site.operand, last))
        operands = {
            _INIT: [address, I32, I32],
            _FILL: [address, I32, address],
            _COPY: [address, source, address if address == source else I32],
        }[site.opcode]

        def values(locals: Locals, operands: list[int] = operands) -> list[bytes]:
            return [locals.value(operands[slot], slot) for slot in (0, 2, 1)]

        action = _write(site, _BULK[site.opcode], offset=0, unit=1)
        if allocators and site.opcode == _COPY and last == 0:
            action["heapFloor"] = floor
        yield Probe(site.function, action, range(site.position, reader.position), operands, values=values)


def atomic_writes(target: Target) -> Iterator[Probe]:
    """Report each atomic read-modify-write, and the atomic stores that TurboFan does not print."""
    wanted = [*_ATOMIC_UPDATES, *(_ATOMIC_STORES if target.tier != "liftoff" else ())]
    for site in target.code.with_opcodes(wanted) if "memory" in target.traced else ():
        yield _atomic_write(target.module, site)


def allocator_calls(target: Target) -> Iterator[Probe]:
    """Report the arguments of each call of an allocator, which hold the size or the block to free."""
    for function in find_allocators(target.module) if "calls" in target.traced else ():
        yield _arguments(function, target.declarations.parameters(function))


PROBES: list[Callable[[Target], Iterator[Probe]]] = [entries, bulk_writes, atomic_writes, allocator_calls]


def _arguments(function: int, types: list[int]) -> Probe:
    given = [parameter(index, type) for index, type in enumerate(types)]
    return Probe(function, {"kind": "arguments"}, values=lambda locals: given)


def _atomic_write(module: Module, site: Instruction) -> Probe:
    row, column = divmod(site.opcode - _ATOMIC_STORES.start, len(_ATOMIC_SHAPES))
    verb, (type, width) = _ATOMIC_VERBS[row], _ATOMIC_SHAPES[column]
    bits, prefix = width * 8 if column > 1 else "", "i32" if type == I32 else "i64"
    name = f"store{bits}" if verb == "store" else f"rmw{bits}.{verb}{'_u' if bits else ''}"
    reader = _immediates(module, site)
    if reader.uleb128() & _NAMES_ITS_MEMORY:
        reader.uleb128()
    action = _write(site, f"{prefix}.atomic.{name}", offset=reader.uleb128(), unit=width)
    address = _address_type(module, site.operand)

    def values(locals: Locals) -> list[bytes]:
        if verb != "cmpxchg":
            return [locals.value(address, 0), _CONST[I32] + leb(1) + _TO_F64[I32]]
        # It wrote only if the value that it found, which is on the stack, is the expected one.
        found = _LOCAL_TEE + locals.number(type, 3)
        expected = locals.get(type, 1) + (_CONST[type] + leb(256**width - 1) + _AND[type] if bits else b"")
        return [
            found + locals.value(address, 0),
            locals.get(type, 3) + expected + _EQUAL[type] + _TO_F64[I32],
        ]

    operands, spare = ([address, type, type], [type]) if verb == "cmpxchg" else ([address, type], [])
    return Probe(site.function, action, range(site.position, reader.position), operands, spare, values)


def _write(site: Instruction, opcode: str, offset: int, unit: int) -> dict[str, Any]:
    """The action for a write of some number of `unit` bytes, at `offset` from the reported address."""
    return {"kind": "write", "opcode": opcode, "memory": site.operand, "offset": offset, "unit": unit}


def _immediates(module: Module, site: Instruction) -> Reader:
    reader = Reader(module.data, site.position + 1, name=module.binary.name)
    reader.uleb128()
    return reader


def _address_type(module: Module, memory: int) -> int:
    return I64 if module.memories[memory].is_64 else I32
