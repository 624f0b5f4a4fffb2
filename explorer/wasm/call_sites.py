"""Finds the instruction that made a call, which V8 does not print.

A call site fits if control can reach it from the caller's event before, and go on from it to the caller's
event after, without passing an access or a call that would have been printed.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.calls import Stacks
from explorer.wasm.module import flow, opcodes
from explorer.wasm.module.flow import Body
from explorer.wasm.module.signatures import Signatures

# A frame's events are told apart by one number each: an access's position, or ~function for a call.
_ENTRY, _RETURN, _ANYWHERE = range(3)
_UNWOUND = 1 << 40
"""It is taken from the number of a call that did not return."""
# How many neighbouring calls are followed on each side, where no access comes sooner.
_FARTHEST = 24
_PRINTED_ACCESSES = [code for code in opcodes.TRACED if opcodes.ROLES[code] == opcodes.ALWAYS_PRINTS]
_NEVER_CALL_BACK = ("wasi_snapshot_preview1.", "wasi_unstable.")


class _Caller:
    """The walks through one function's code. A step is the number of an instruction in its body."""

    def __init__(self, module: Module, signatures: Signatures, function: int, prints_accesses: bool) -> None:
        self._body = body = Body(module, function)
        self._signatures = signatures
        self._printed = set(body.having(_PRINTED_ACCESSES) if prints_accesses else ())
        self._direct: dict[int, set[int]] = {}
        self._indirect = {
            step: body.immediates(step).uleb128() for step in body.having([*opcodes.INDIRECT_CALLS])
        }
        self._to_host: set[int] = set()
        for step in body.having([*opcodes.CALLS]):
            callee = body.immediates(step).uleb128()
            if callee >= module.imported_functions:
                self._direct.setdefault(callee, set()).add(step)
                self._printed.add(step)
            elif not module.imported_function_names[callee].startswith(_NEVER_CALL_BACK):
                self._to_host.add(step)
        self._marked = {*self._printed, *self._indirect, *self._to_host, len(body)}
        self._reached: dict[int, set[int]] = {}

    def sites(self, run: tuple[int, ...]) -> list[tuple[int, ...]]:
        """Return the positions that fit each of a run of calls, which has another event at either end."""
        fitting = [self._steps_of(event) for event in run]
        possible = [fitting[0]]
        for steps in fitting[1:]:
            last = possible[-1]
            reached = steps if last is None or steps is None else steps & self._after_any(last)
            # If nothing fits, lines were lost, and only the callee is left to go by.
            possible.append(reached or steps)
        for row in range(len(run) - 2, 0, -1):
            if later := possible[row + 1]:
                steps = possible[row] or set()
                possible[row] = {s for s in steps if not later.isdisjoint(self._after_any([s]))} or steps
        return [tuple(self._body.positions[sorted(steps or ())].tolist()) for steps in possible[1:-1]]

    def _steps_of(self, event: int) -> set[int] | None:
        """None stands for any."""
        if event < 0:
            callee = ~event % _UNWOUND
            steps = set(self._direct.get(callee, ()))
            if self._signatures.escapes(callee):
                own, of_type = self._signatures.of_function(callee), self._signatures.of_type
                steps |= self._to_host | {
                    step for step, type_ in self._indirect.items() if of_type(type_) == own
                }
            return steps or None
        step = {_ENTRY: -1, _RETURN: len(self._body)}.get(event, self._body.at(event))
        return None if step is None else {step}

    def _after_any(self, steps: Iterable[int]) -> set[int]:
        """The host may call back any number of times before it returns."""
        return set().union(*(self._after(step) | ({step} & self._to_host) for step in steps))

    def _after(self, start: int) -> set[int]:
        """Return the steps that can print the next event. An indirect call to the host prints none."""
        if start not in self._reached:
            pending = list(self._body.successors(start))
            seen = set(pending)
            while pending:
                step = pending.pop()
                if step not in self._printed and step < len(self._body):
                    new = [after for after in self._body.successors(step) if after not in seen]
                    seen.update(new)
                    pending += new
            self._reached[start] = seen & self._marked
        return self._reached[start]


class CallSites:
    def __init__(self, events: pd.DataFrame, stacks: Stacks, module: Module) -> None:
        self._events, self._stacks, self._module = events, stacks, module
        self._kind, self._function = plain(events, "kind"), plain(events, "function")
        self._signatures = Signatures(module)
        self._callers: dict[int, _Caller] = {}
        self._answers: dict[tuple[int, tuple[int, ...]], list[tuple[int, ...]]] = {}

    def of(self, call: int) -> tuple[int, ...]:
        """Return the positions in the caller that can have made a call, given its event's id."""
        owner = self._stacks.owner[call]
        function = int(self._function[owner])
        if owner == vocabulary.ABSENT or function >= len(self._module.functions):
            return ()
        numbers, owners, places = self._by_frame
        place = places[call]
        if place and owners[place - 1] == owner and self._may_be_a_tail_call(int(numbers[place - 1])):
            return ()
        low, high = max(place - _FARTHEST, 0), place + _FARTHEST
        near, is_own = numbers[low:high].tolist(), (owners[low:high] == owner).tolist()
        first = last = place - low
        while first >= 0 and is_own[first] and near[first] < 0:
            first -= 1
        while last < len(near) and is_own[last] and near[last] < 0:
            last += 1
        before = (
            near[first] if first >= 0 and is_own[first] else _ENTRY if first >= 0 or not low else _ANYWHERE
        )
        after = near[last] if last < len(near) and is_own[last] else _ANYWHERE
        key = function, (before, *near[first + 1 : last], after)
        if key not in self._answers:
            self._answers[key] = self._caller(function).sites(key[1])
        return self._answers[key][place - low - first - 1]

    def _may_be_a_tail_call(self, before: int) -> bool:
        """A tail call is printed as a call by the caller's caller, after one that did not return."""
        if before >= -_UNWOUND or ~before % _UNWOUND >= len(self._module.functions):
            return False
        return bool(Body(self._module, ~before % _UNWOUND).having([*flow.TAIL_CALLS]))

    def _caller(self, function: int) -> _Caller:
        if function not in self._callers:
            self._callers[function] = _Caller(self._module, self._signatures, function, self._prints_accesses)
        return self._callers[function]

    @cached_property
    def _prints_accesses(self) -> bool:
        return bool((self._by_frame[0] > _ANYWHERE).any())

    @cached_property
    def _by_frame(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The number and the owner of each telling event, frame after frame, and each event's place there."""
        events, kind, stacks = self._events, self._kind, self._stacks
        is_printed = (
            events["opcode"].isin([opcodes.TRACED[code].name for code in _PRINTED_ACCESSES]).to_numpy()
        )
        is_unplaced = (kind <= vocabulary.STORE) & ~present(events, "position")
        ids = np.flatnonzero(is_printed | is_unplaced | (kind >= vocabulary.CALL))
        ids = ids[np.argsort(stacks.owner[ids], kind="stable")]
        last = stacks.last[ids]
        has_returned = (kind[last] == vocabulary.RETURN) & (stacks.owner[last] == ids)
        numbers = np.select(
            [kind[ids] == vocabulary.CALL, kind[ids] == vocabulary.RETURN, is_unplaced[ids]],
            [~self._function[ids].astype(np.int64) - _UNWOUND * ~has_returned, _RETURN, _ANYWHERE],
            plain(events, "position")[ids],
        )
        places = np.zeros(len(kind), np.int64)
        places[ids] = np.arange(len(ids))
        return numbers, stacks.owner[ids], places
