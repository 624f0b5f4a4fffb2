"""Finds the instruction behind each printed function and position, undoing TurboFan's inlining.

From Node 24, an inlined access is printed with the outer function's index, at the outer body's start plus
the access's offset in its own body. Any function with a fitting access at that offset is a candidate.
A whole trace rules out most: an access can have run inside the outer function only if a chain of calls
leads to it and the accesses that it cannot avoid on the way were printed there too.

V8's limits on what it inlines are no help, since they change with the release and the flags.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from explorer.wasm import vocabulary
from explorer.wasm.module import opcodes
from explorer.wasm.module.instructions import Code, Instruction

# With fewer sites, a few lines cut from a trace might pass for a whole one.
_FEWEST_IN_A_WHOLE_TRACE = 8
_UNEXPLAINED_SHARE = 0.01
# If so many sites all fit their own functions, inlining was off.
_PROOF_OF_NO_INLINING = 100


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


Candidates = dict[Site, list[Instruction]]
SitesByOffset = dict[int, list[Site]]


def resolve(code: Code, sites: list[Site]) -> list[list[Instruction] | None]:
    """The instructions that each site could be. None means that it cannot come from this module."""
    positions = [
        site.position + (code.body(site.function).start if site.dialect == vocabulary.NODE_12 else 0)
        for site in sites
    ]
    found = code.at_positions(positions)
    candidates: Candidates = {}
    for site, position in zip(sites, positions, strict=True):
        own = found.get(position)
        candidates[site] = [own] if own and own.function == site.function and _fits(site, own) else []

    doubtful = [site for site in sites if site.may_be_inlined and code.body(site.function)]
    all_fit = all(candidates[site] for site in doubtful)
    if doubtful and not (all_fit and len(doubtful) >= _PROOF_OF_NO_INLINING):
        candidates |= _inlined_candidates(code, doubtful, sites)
    return [
        candidates[site] or ([] if code.is_unread(site.function, position) else None)
        for site, position in zip(sites, positions, strict=True)
    ]


def _inlined_candidates(code: Code, doubtful: list[Site], every: list[Site]) -> Candidates:
    by_outer: dict[int, list[Site]] = defaultdict(list)
    for site in doubtful:
        by_outer[site.function].append(site)
    candidates: Candidates = {}
    if len(doubtful) >= _FEWEST_IN_A_WHOLE_TRACE:
        # An indirect call is inlined only on the strength of what Liftoff saw it reach.
        indirect = _first_accesses(code, {site.function for site in every if site.tier == vocabulary.LIFTOFF})
        walks = [_walk(code, outer, _by_offset(code, sites), indirect) for outer, sites in by_outer.items()]
        explained = [
            walk for walk, sites in zip(walks, by_outer.values(), strict=True) if len(walk) == len(sites)
        ]
        if len(walks) - len(explained) <= _UNEXPLAINED_SHARE * len(walks):
            candidates = {site: possible for walk in explained for site, possible in walk.items()}

    rest = _by_offset(code, (site for site in doubtful if site not in candidates))
    for access in code.at_offsets(list(rest)) if rest else ():
        for site in rest[access.offset]:
            if _fits(site, access):
                candidates.setdefault(site, []).append(access)
    return candidates


def _by_offset(code: Code, sites: Iterable[Site]) -> SitesByOffset:
    grouped = defaultdict(list)
    for site in sites:
        grouped[site.position - code.body(site.function).start].append(site)
    return grouped


def _first_accesses(code: Code, functions: set[int]) -> dict[int, list[Instruction]]:
    """By offset, the accesses that a call of one of these functions can reach with no other before."""
    found, pending, entered = defaultdict(list), list(functions), set(functions)
    while pending:
        for first in code.first_in(pending.pop()):
            if first.opcode in opcodes.TRACED:
                found[first.offset].append(first)
            elif first.opcode in opcodes.CALLS and first.operand not in entered:
                entered.add(first.operand)
                pending.append(first.operand)
    return found


def _walk(
    code: Code, outer: int, printed: SitesByOffset, indirect: dict[int, list[Instruction]]
) -> Candidates:
    """Follow the code from the start of `outer`, into calls, for as long as its accesses were printed."""
    candidates: Candidates = defaultdict(list)
    pending, entered, met, calls_indirectly = list(code.first_in(outer)), {outer}, set(), False
    while pending:
        step = pending.pop()
        if step.opcode in opcodes.CALLS:
            if step.operand not in entered:
                entered.add(step.operand)
                pending += code.first_in(step.operand)
        elif step.opcode in opcodes.INDIRECT_CALLS:
            if not calls_indirectly:
                calls_indirectly = True
                pending += [first for offset in printed for first in indirect.get(offset, ())]
        elif step.offset in printed and step.row not in met:
            met.add(step.row)
            if fitting := [site for site in printed[step.offset] if _fits(site, step)]:
                pending += code.following(step.row)
            for site in fitting:
                candidates[site].append(step)
    return candidates


def _fits(site: Site, instruction: Instruction) -> bool:
    traced = opcodes.TRACED.get(instruction.opcode)
    if not traced or instruction.operand != site.operand:
        return False
    if site.kind > vocabulary.STORE:
        # Node 26 takes the direction from the opcode at the printed position, which inlining spoils.
        is_unsure = site.may_be_inlined and site.dialect == vocabulary.NODE_26
        return traced.kind > vocabulary.STORE and (is_unsure or traced.kind == site.kind)
    types = (traced.type, vocabulary.ABSENT, opcodes.WIDENING_LANES.get(instruction.opcode))
    return traced.kind == site.kind and site.type in types
