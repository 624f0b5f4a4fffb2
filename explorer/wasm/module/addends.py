"""Works out, from a function's code, which earlier values each address and argument was made from.

A pointer keeps its block when something is added to it. So each value is described by its addends: the
parameters, loads and results of calls that were added up to make it, on every path. Each of those has a
slot, a number from 0 within its function. Whatever is not understood has no addends, which claims nothing.
"""

import heapq
from typing import NamedTuple

from explorer.wasm.module import flow, opcodes
from explorer.wasm.module.flow import Body
from explorer.wasm.module.signatures import Signatures

MOST_ADDENDS = 2

_DROP, _SELECT, _LOCAL_GET, _LOCAL_SET, _LOCAL_TEE, _GLOBAL_GET, _GLOBAL_SET = 0x1A, 0x1B, *range(0x20, 0x25)
_I32_LOAD, _ADD, _SUBTRACT, _AND, _OR = 0x28, 0x6A, 0x6B, 0x71, 0x72
_LOADS, _STORES = range(0x28, 0x36), range(0x36, 0x3F)
_COPY, _FILL = opcodes.MISC + 10, opcodes.MISC + 11
_CALL, _CALL_INDIRECT = 0x10, 0x11
_BINARY = [(0x46, 0x4F), (0x51, 0x66), (0x6A, 0x78), (0x7C, 0x8A), (0x92, 0x98), (0xA0, 0xA6)]
# How many values each of the other instructions that we follow takes and gives.
_EFFECTS = {
    **dict.fromkeys(range(0x45, 0xC5), (1, 1)),
    **{opcode: (2, 1) for first, last in _BINARY for opcode in range(first, last + 1)},
    **dict.fromkeys([_GLOBAL_GET, *range(0x41, 0x45)], (0, 1)),
    **dict.fromkeys([_DROP, _GLOBAL_SET], (1, 0)),
    _SELECT: (3, 1),
}

Addends = frozenset[int]
_NONE: Addends = frozenset()


class Use(NamedTuple):
    operands: list[Addends]
    """The address and any value of an access, or the arguments of a call."""
    slot: int
    """The slot that gets the value loaded or returned, or -1."""


class FunctionAddends:
    """`uses` describes each access and call by its position. The parameters have the first slots.

    `ran` has the positions of the accesses in the trace. No path leads on from any other, which saves most
    of the work in a large function.
    """

    def __init__(
        self, body: Body, signatures: Signatures, function: int, imported_functions: int, ran: set[int]
    ) -> None:
        self._body, self._signatures, self._imported_functions = body, signatures, imported_functions
        signature = signatures.of_function(function)
        self.slot_count = len(signature.parameters) if signature else 0
        self.uses: dict[int, Use] = {}
        self._positions = body.positions.tolist()
        self._never_ran = {
            step for step in body.having([*_LOADS, *_STORES]) if self._positions[step] not in ran
        }
        self._follow({parameter: frozenset([parameter]) for parameter in range(self.slot_count)})

    def _follow(self, parameters: dict[int, Addends]) -> None:
        """Run each straight stretch of code until the locals at its start no longer change."""
        body, starts = self._body, self._body.joins
        known, pending = {0: parameters}, [0]
        while pending and (step := heapq.heappop(pending)) < len(body):
            if pending and pending[0] == step:
                continue
            local_values, stack = dict(known[step]), list[Addends]()
            self._run(step, local_values, stack)
            while (
                step not in self._never_ran and step + 1 not in starts and body.successors(step) == [step + 1]
            ):
                step += 1
                self._run(step, local_values, stack)
            for after in () if step in self._never_ran else body.successors(step):
                before = known.get(after, local_values)
                shared = {
                    n: both for n, value in before.items() if (both := value & local_values.get(n, _NONE))
                }
                if shared != known.get(after):
                    known[after] = shared
                    heapq.heappush(pending, after)

    def _run(self, step: int, local_values: dict[int, Addends], stack: list[Addends]) -> None:
        """Only the top of the stack is known, so emptying it is always safe."""
        opcode = self._body.opcodes[step]
        if opcode == _LOCAL_GET:
            stack.append(local_values.get(self._body.first_immediate(step), _NONE))
        elif opcode in (_LOCAL_SET, _LOCAL_TEE):
            local_values[self._body.first_immediate(step)] = stack[-1] if stack else _NONE
            del stack[len(stack) - (opcode == _LOCAL_SET) :]
        elif opcode in (_ADD, _SUBTRACT, _AND, _OR):
            left, right = _take(stack, 2)
            is_kept = len(left | right) <= MOST_ADDENDS if opcode == _ADD else not right
            stack.append(left | right if is_kept else _NONE)
        elif opcode in _EFFECTS:
            taken, given = _EFFECTS[opcode]
            stack[max(len(stack) - taken, 0) :] = [_NONE] * given
        elif opcode in _LOADS:
            stack.append(self._use(step, _take(stack, 1), opcode == _I32_LOAD))
        elif opcode in _STORES or opcode in (_COPY, _FILL):
            self._use(step, _take(stack, 2) if opcode in _STORES else _take(stack, 3)[:1], False)
        elif opcode in (_CALL, _CALL_INDIRECT):
            self._call(step, stack)
        else:
            stack[:] = stack[:-1] if opcode == flow.BR_IF else []

    def _call(self, step: int, stack: list[Addends]) -> None:
        is_direct, index = self._body.opcodes[step] == _CALL, self._body.first_immediate(step)
        signature = self._signatures.of_function(index) if is_direct else self._signatures.of_type(index)
        if not signature:
            stack.clear()
            return
        arguments = _take(stack, len(signature.parameters) + (not is_direct))[: len(signature.parameters)]
        # No trace shows what the host is given or returns, and an indirect call may reach the host.
        is_to_host = is_direct and index < self._imported_functions
        result = (
            _NONE if is_to_host else self._use(step, arguments, is_direct and len(signature.results) == 1)
        )
        stack += [result] * len(signature.results)

    def _use(self, step: int, operands: list[Addends], has_slot: bool) -> Addends:
        earlier = self.uses.get(self._positions[step])
        slot = earlier.slot if earlier else self.slot_count if has_slot else -1
        self.slot_count = max(self.slot_count, slot + 1)
        self.uses[self._positions[step]] = Use(operands, slot)
        return frozenset([slot]) if has_slot else _NONE


def _take(stack: list[Addends], count: int) -> list[Addends]:
    taken = stack[max(len(stack) - count, 0) :]
    del stack[len(stack) - len(taken) :]
    return [_NONE] * (count - len(taken)) + taken
