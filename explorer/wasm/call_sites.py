"""Finds the instruction that made a call, which V8 does not print.

A call site fits if control can reach it from the caller's event before, and go on from it to the caller's
event after, without passing an access or a call that would have been printed.
"""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.core.ragged import first_rows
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
        self._indirect = {step: body.first_immediate(step) for step in body.having([*opcodes.INDIRECT_CALLS])}
        self._to_host: set[int] = set()
        for step in body.having([*opcodes.CALLS]):
            callee = body.first_immediate(step)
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
        self._is_ours = present(events, "function") & (self._function < len(module.functions))
        self._signatures = Signatures(module)
        self._callers: dict[int, _Caller] = {}
        self._by_surroundings: dict[int, tuple[int, ...]] = {}
        self._answers: dict[tuple[int, tuple[int, ...]], list[tuple[int, ...]]] = {}

    def _of(self, call: int) -> tuple[int, ...]:
        """Return the positions in the caller that can have made a call, given its event's id."""
        owner = self._stacks.owner[call]
        function = int(self._function[owner])
        if owner == vocabulary.ABSENT or not (self._is_ours[owner] and self._is_ours[call]):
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

    def of_each(self, calls: np.ndarray) -> tuple[np.ndarray, list[tuple[int, ...]]]:
        """Return a number for each call, and for each number the positions that can have made it."""
        numbers, hashes = pd.factorize(self._surroundings[self._by_frame[2][calls]])
        for key, call in zip(hashes.tolist(), calls[first_rows(numbers, len(hashes))].tolist(), strict=True):
            if key not in self._by_surroundings:
                self._by_surroundings[key] = self._of(call)
        return numbers, [self._by_surroundings[key] for key in hashes.tolist()]

    @cached_property
    def _surroundings(self) -> np.ndarray:
        """A hash, for each call in `_by_frame`, of all that decides its sites."""
        numbers, owners, _ = self._by_frame
        places = np.flatnonzero(numbers < 0)
        # Each hash takes in one more neighbour on a side, for as long as the neighbours there are calls.
        hashes = np.zeros(len(numbers), np.uint64)
        hashes[places] = pd.util.hash_array(
            np.where((owners < 0) | ~self._is_ours[owners], 0, self._function[owners] + 1)[places]
            ^ numbers[places] << 20
        )
        for side in (-1, 1):
            open_ = places
            for distance in range(1, _FARTHEST + 2):
                near = np.clip(open_ + side * distance, 0, len(numbers) - 1)
                is_own = (owners[near] == owners[open_]) & (near == open_ + side * distance)
                hashes[open_] = pd.util.hash_array(hashes[open_]) + np.where(
                    is_own, numbers[near], _ENTRY
                ).view(np.uint64)
                open_ = open_[is_own & (numbers[near] < 0)]
        return hashes

    def _may_be_a_tail_call(self, before: int) -> bool:
        """A tail call is printed as a call by the caller's caller, after one that did not return."""
        return before < -_UNWOUND and bool(Body(self._module, ~before % _UNWOUND).having([*flow.TAIL_CALLS]))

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
        is_unplaced = ~self._is_ours & (kind != vocabulary.RETURN)
        ids = np.flatnonzero(is_printed | is_unplaced | (kind >= vocabulary.CALL))
        ids = ids[np.argsort(stacks.owner[ids], kind="stable")]
        last = stacks.last[ids]
        has_returned = (kind[last] == vocabulary.RETURN) & (stacks.owner[last] == ids)
        numbers = np.select(
            [is_unplaced[ids], kind[ids] == vocabulary.CALL, kind[ids] == vocabulary.RETURN],
            [_ANYWHERE, ~self._function[ids].astype(np.int64) - _UNWOUND * ~has_returned, _RETURN],
            plain(events, "position")[ids],
        )
        places = np.zeros(len(kind), np.int64)
        places[ids] = np.arange(len(ids))
        return numbers, stacks.owner[ids], places
