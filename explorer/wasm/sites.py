"""Finds the instruction behind each printed function and position, undoing TurboFan's inlining.

From Node 24, an inlined access is printed with the outer function's index, at the outer body's start plus
the access's offset in its own body. So the candidates are the functions that could have been inlined there
and have a fitting access at that offset.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer.binary.wasm import Module
from explorer.wasm import codes, opcodes
from explorer.wasm.code_scan import INSTRUCTION, scan_bodies

# V8's default for --wasm-inlining-max-size.
_LARGEST_INLINED = 500


class Site(NamedTuple):
    """What a line says about its instruction."""

    function: int
    position: int
    kind: int
    type: int
    operand: int
    tier: int
    dialect: int
    may_be_inlined: bool


class Access(NamedTuple):
    function: int
    position: int
    opcode: int
    operand: int


class Code:
    """The accesses and calls in a module's functions."""

    def __init__(self, module: Module) -> None:
        spans = [(function.start or 0, function.end or 0) for function in module.functions]
        self._bodies = np.array(spans, dtype=np.int64).reshape(-1, 2)
        self._sizes = self._bodies[:, 1] - self._bodies[:, 0]
        found = np.empty(self._sizes.sum() // 2, INSTRUCTION)
        self._read_until = np.empty(len(spans), np.int64)
        found = found[
            : scan_bodies(np.frombuffer(module.data, np.uint8), self._bodies, found, self._read_until)
        ]
        self._accesses = found[np.isin(found["opcode"], list(opcodes.TRACED))]
        self._positions = self._accesses["position"].copy()
        self._calls = found[np.isin(found["opcode"], opcodes.CALLS)]
        self._indirect_callers = set(
            found["function"][np.isin(found["opcode"], opcodes.INDIRECT_CALLS)].tolist()
        )

    def has_body(self, function: int) -> bool:
        return function < len(self._sizes) and self._sizes[function] > 0

    def resolve(self, sites: list[Site]) -> list[list[Access] | None]:
        """The accesses that each site could be. None means that it cannot come from this module."""
        offsets = [self._offset(site) for site in sites]
        own = [self._own_access(site, offset) for site, offset in zip(sites, offsets, strict=True)]
        shows_inlining = any(
            site.may_be_inlined and not access for site, access in zip(sites, own, strict=True)
        )
        seen_as_itself = {site.function for site in sites}
        # An indirect call is inlined only on the strength of what Liftoff saw it reach.
        indirect_targets = self._inlinable & {site.function for site in sites if site.tier == codes.LIFTOFF}
        inlined_in: dict[int, set[int]] = {}

        answers: list[list[Access] | None] = []
        for site, offset, access in zip(sites, offsets, own, strict=True):
            candidates = [access] if access else []
            is_possible = bool(access) or self._is_unread(site.function, offset)
            if site.may_be_inlined and offset >= 0:
                if site.function not in inlined_in:
                    reached = self._reachable(site.function, indirect_targets)
                    if not shows_inlining:
                        reached = {f for f in reached - seen_as_itself if self._hides_in(f, site.function)}
                    inlined_in[site.function] = reached - {site.function}
                alike = self._inlinable_accesses.get((offset, site.operand), {})
                fitting = [
                    alike[f] for f in alike.keys() & inlined_in[site.function] if _fits(site, alike[f])
                ]
                candidates += [other for other in fitting if other.opcode < opcodes.ATOMIC]
                is_possible = is_possible or bool(candidates) or self._fits_anywhere(site, offset)
            answers.append(candidates if is_possible else None)
        return answers

    def _offset(self, site: Site) -> int:
        """From the start of the printed function's body; negative if there is no such place."""
        if not self.has_body(site.function):
            return -1
        return site.position - (0 if site.dialect == codes.NODE_12 else int(self._bodies[site.function, 0]))

    def _own_access(self, site: Site, offset: int) -> Access | None:
        access = self._access_at(site.function, offset) if offset >= 0 else None
        return access if access and _fits(site, access) else None

    def _access_at(self, function: int, offset: int) -> Access | None:
        position = self._bodies[function, 0] + offset
        row = self._positions.searchsorted(position)
        if offset < self._sizes[function] and row < len(self._positions) and self._positions[row] == position:
            return Access(*self._accesses[row].item())
        return None

    def _is_unread(self, function: int, offset: int) -> bool:
        """Whether the place is behind an instruction that we do not know."""
        if offset < 0:
            return False
        start, end = self._bodies[function]
        return self._read_until[function] <= start + offset < end

    def _fits_anywhere(self, site: Site, offset: int) -> bool:
        rows = np.flatnonzero(self._offsets == offset)
        return any(_fits(site, Access(*access)) for access in self._accesses[rows].tolist())

    @cached_property
    def _offsets(self) -> np.ndarray:
        return self._positions - self._bodies[self._accesses["function"], 0]

    @cached_property
    def _inlinable(self) -> set[int]:
        return set(np.flatnonzero((self._sizes > 0) & (self._sizes <= _LARGEST_INLINED)).tolist())

    @cached_property
    def _inlinable_accesses(self) -> dict[tuple[int, int], dict[int, Access]]:
        """By offset in the body and operand, then by function."""
        small = self._sizes[self._accesses["function"]] <= _LARGEST_INLINED
        table: dict[tuple[int, int], dict[int, Access]] = defaultdict(dict)
        accesses = map(Access._make, self._accesses[small].tolist())
        for offset, access in zip(self._offsets[small].tolist(), accesses, strict=True):
            table[offset, access.operand][access.function] = access
        return table

    @cached_property
    def _inlinable_callees(self) -> dict[int, set[int]]:
        callees = defaultdict(set)
        for caller, callee in self._calls[["function", "operand"]].tolist():
            if callee in self._inlinable:
                callees[caller].add(callee)
        return callees

    def _reachable(self, outer: int, indirect_targets: set[int]) -> set[int]:
        reached: set[int] = set()
        frontier = {outer}
        while frontier:
            callees = set().union(*(self._inlinable_callees[function] for function in frontier))
            if not self._indirect_callers.isdisjoint(frontier):
                callees |= indirect_targets
            frontier = callees - reached
            reached |= frontier
        return reached

    def _hides_in(self, inner: int, outer: int) -> bool:
        """Whether inlining would leave no sign, each access of `inner` having its like in `outer`."""
        first, last = self._positions.searchsorted(self._bodies[inner])
        for row in range(first, last):
            like = self._access_at(outer, self._offsets[row])
            opcode = self._accesses["opcode"][row]
            if not like or opcodes.TRACED[like.opcode][1:] != opcodes.TRACED[opcode][1:]:
                return False
        return True


def _fits(site: Site, access: Access) -> bool:
    traced = opcodes.TRACED[access.opcode]
    if access.operand != site.operand:
        return False
    if site.kind > codes.STORE:
        # Node 26 takes the direction from the opcode at the printed position, which inlining spoils.
        is_unsure = site.may_be_inlined and site.dialect == codes.NODE_26
        return traced.kind > codes.STORE and (is_unsure or traced.kind == site.kind)
    types = (traced.type, codes.ABSENT, opcodes.WIDENING_LANES.get(access.opcode))
    return traced.kind == site.kind and site.type in types
