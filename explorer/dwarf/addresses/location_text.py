"""Says in a few words where a location expression puts a value (DWARF 5, section 2.6.1)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from explorer.core.reader import ByteOrder
from explorer.dwarf.attributes.expressions import UNREADABLE, Operation, expression_text

KINDS = (
    *("register", "stack slot", "constant", "pieces", "optimised out"),
    *("static", "thread-local", "memory", "computed", "implicit pointer", "unknown"),
)

_STACK_POINTERS = ("sp", "rsp", "esp", "$sp")
_FRAME_POINTERS = ("rbp", "ebp", "x29", "s0", "$fp")
_INFIX = {
    **{"plus": "+", "minus": "-", "mul": "*", "div": "/", "mod": "%", "and": "&", "or": "|", "xor": "^"},
    **{"shl": "<<", "shr": ">>>", "shra": ">>", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">"},
    "ge": ">=",
}
_PREFIX = {"neg": "-", "not": "~", "deref": "*"}
_LITERAL = re.compile(r"lit(\d+)|const(?:[1248]?[us]|x|_index)")
_LONGEST_FORMULA = 200


class Location(NamedTuple):
    kind: str
    text: str


OPTIMISED_OUT = Location("optimised out", "optimised out")


class Term(NamedTuple):
    """`base` plus `offset`; a plain number has no base."""

    base: str
    offset: int = 0
    is_compound: bool = False

    @property
    def text(self) -> str:
        if not self.base:
            return f"{self.offset:#x}" if abs(self.offset) > 0xFFFF else str(self.offset)
        return f"{Term(self.base, 0, self.is_compound).operand}{self.offset:+}" if self.offset else self.base

    @property
    def operand(self) -> str:
        return f"({self.text})" if self.is_compound or (self.base and self.offset) else self.text


CFA = Term("CFA")
"""The canonical frame address: on most machines, the stack pointer as it was before the call."""


def formula(operations: Sequence[Operation], order: ByteOrder, *stack: Term) -> Term:
    """Return the value that an expression of an unwind table leaves, given what it starts with."""
    if not _is_readable(operations):
        return Term(expression_text(tuple(operations)), 0, True)
    return LocationWriter((), order, str).formula(operations, *stack)


def _is_readable(operations: Sequence[Operation]) -> bool:
    return not any(
        op.name == UNREADABLE or (None in op.operands and "generic" not in op.text) for op in operations
    )


def _short_name(operation: Operation) -> str:
    return operation.name.removeprefix("DW_OP_").removeprefix("GNU_")


def _detail(operation: Operation) -> str:
    """The operands as the expression's text gives them."""
    return operation.text.partition(" ")[2]


def _register(operations: Sequence[Operation]) -> str | None:
    """The register that an expression names, as opposed to one whose value it uses."""
    names = [_short_name(operation) for operation in operations]
    if names in (["WASM_location"], ["WASM_location", "stack_value"]):
        return _detail(operations[0])
    return operations[0].register if len(names) == 1 and re.fullmatch(r"reg(x|\d+)", names[0]) else None


@dataclass(frozen=True)
class LocationWriter:
    frame_base: Sequence[Operation]
    """The function's, at the address in question."""
    order: ByteOrder
    constant_text: Callable[[int], str]
    """Reads a number as the variable's type."""
    cfa: Term = CFA
    """How the unwind table works out the CFA at that address, if it does."""

    def describe(self, operations: Sequence[Operation]) -> Location:
        if not _is_readable(operations):
            return Location("unknown", expression_text(tuple(operations)))
        texts, start, bits = [], 0, 0
        for position, operation in enumerate(operations):
            if _short_name(operation) in ("piece", "bit_piece"):
                width = operation.operands[0] * (8 if _short_name(operation) == "piece" else 1)
                part = self._whole(operations[start:position], lambda number: Term("", number).text)
                texts.append((_span_text(bits, bits + width), part))
                start, bits = position + 1, bits + width
        if not texts:
            return self._whole(operations, self.constant_text)
        if all(part == OPTIMISED_OUT for _, part in texts):
            return OPTIMISED_OUT
        return Location("pieces", "; ".join(f"{span}: {part.text}" for span, part in texts))

    def _whole(self, operations: Sequence[Operation], constant_text: Callable[[int], str]) -> Location:
        operations = [operation for operation in operations if _short_name(operation) != "uninit"]
        if not operations:
            return OPTIMISED_OUT
        if register := _register(operations):
            return Location("register", register)
        last = operations[-1]
        match _short_name(last):
            case "implicit_value" if len(value := last.operands[0]) <= 8:
                return Location("constant", constant_text(int.from_bytes(value, self.order)))
            case "implicit_value":
                return Location("constant", _detail(last))
            case "implicit_pointer":
                return Location("implicit pointer", f"points at {_detail(last).removesuffix(' +0')}")
            case "form_tls_address" | "push_tls_address":
                return Location("thread-local", f"thread-local offset {self.formula(operations[:-1]).text}")
            case "stack_value":
                term = self.formula(operations[:-1])
                if not term.base:
                    return Location("constant", constant_text(term.offset))
                return Location("constant" if _is_address(operations[:-1]) else "computed", f"= {term.text}")
        term = self.formula(operations)
        if _is_address(operations) or not term.base:
            return Location("static", f"[{term.text}]")
        is_stack = term.base in (*_STACK_POINTERS, self.cfa.base, self._base().base)
        # These may hold any pointer, but only a frame is addressed downwards.
        is_stack |= term.base in _FRAME_POINTERS and term.offset < 0
        return Location("stack slot" if is_stack else "memory", f"[{term.text}]")

    def _base(self) -> Term:
        if register := _register(self.frame_base):
            return Term(register)
        uses_itself = any(_short_name(operation) == "fbreg" for operation in self.frame_base)
        return Term("frame base") if uses_itself or not self.frame_base else self.formula(self.frame_base)

    def formula(self, operations: Sequence[Operation], *start: Term) -> Term:
        """The value that an expression leaves, in C's notation where that can say it."""
        stack = list(start)
        if all(self._step(operation, stack) for operation in operations) and stack:
            return stack[-1]
        return Term(expression_text(tuple(operations)), 0, True)

    def _step(self, operation: Operation, stack: list[Term]) -> bool:
        name = _short_name(operation)
        if (term := self._pushed(name, operation)) is None:
            if name in _INFIX and len(stack) >= 2:
                right, left = stack.pop(), stack.pop()
                if name in ("plus", "minus") and not right.base:
                    term = left._replace(offset=left.offset + right.offset * (1 if name == "plus" else -1))
                else:
                    term = Term(f"{left.operand} {_INFIX[name]} {right.operand}", 0, True)
            elif name == "plus_uconst" and stack:
                term = stack.pop()
                term = term._replace(offset=term.offset + operation.operands[0])
            elif name in _PREFIX and stack:
                term = Term(_PREFIX[name] + stack.pop().operand)
            elif name == "deref_size" and stack:
                term = Term(f"*(u{8 * operation.operands[0]} *){stack.pop().operand}")
            else:
                return False
        stack.append(term)
        return len(term.base) <= _LONGEST_FORMULA

    def _pushed(self, name: str, operation: Operation) -> Term | None:
        """What an operation that takes nothing from the stack puts on it."""
        if literal := _LITERAL.fullmatch(name):
            return Term("", int(literal[1]) if literal[1] else operation.operands[0])
        if name.startswith("breg"):
            return Term(operation.register or "", operation.operands[-1])
        if name == "fbreg":
            base = self._base()
            return base._replace(offset=base.offset + operation.operands[0])
        if name == "call_frame_cfa":
            return self.cfa
        if name == "WASM_location" or _is_address([operation]):
            return Term(_detail(operation))
        if name == "entry_value" and (register := _register(operation.operands[0])):
            return Term(f"{register}@entry")
        return None


def _is_address(operations: Sequence[Operation]) -> bool:
    names = [_short_name(operation) for operation in operations]
    return bool(names) and names[0] in ("addr", "addrx", "addr_index") and names[1:] in ([], ["plus_uconst"])


def _span_text(start: int, end: int) -> str:
    unit, step = ("bit", 1) if start % 8 or end % 8 else ("byte", 8)
    first, last = start // step, end // step - 1
    return f"{unit} {first}" if first == last else f"{unit}s {first}-{last}"
