"""Works out how far a program was moved when it was loaded, from the names in its backtrace."""

from collections import Counter
from functools import cache

from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.chains import Chains
from explorer.dwarf.addresses.formats.frame import Frame
from explorer.dwarf.addresses.function_names import name_parts
from explorer.dwarf.addresses.places import function_ranges
from explorer.dwarf.addresses.placing import PAGE, Placer
from explorer.dwarf.addresses.symbols import ADDRESS_LIMIT

_MOST_FRAMES = 100
_PAGES_TRIED = 64
_BIASES_CHECKED = 32
_PLENTY_OF_VOTES = 8


def likely_bias(code: AddressMap, placer: Placer) -> int:
    """Return the whole number of pages under which most frames have their function and line, or else 0."""
    binary = code.names.opened[0]
    if not binary.sections_are_in_memory:
        return 0
    frames = _witnesses(placer)
    stated = Counter(
        (address - places[0].address) % ADDRESS_LIMIT
        for address, frame in frames
        if frame.module and len(places := placer.exact_places(frame)) == 1 and not placer.needs_proof(frame)
    )
    if stated:
        return stated.most_common(1)[0][0]
    frames = [
        (address - bool(frame.is_return), frame) for address, frame in frames if name_parts(frame.function)
    ]
    if not (votes := _votes(code, frames)):
        return 0
    biases = list(dict.fromkeys([0, *(bias for bias, _ in votes.most_common(_BIASES_CHECKED))]))
    chains = Chains(code, [(address - bias) % ADDRESS_LIMIT for bias in biases for address, _ in frames])
    scores = {bias: _score(chains, frames, row * len(frames)) for row, bias in enumerate(biases)}
    best, *others = sorted(biases, key=scores.__getitem__, reverse=True)
    # Addresses that lie in this file's code as they stand were not moved, whatever one name happens to fit.
    is_in_place = any(chains.at(row)[0][0].is_known for row in range(len(frames)))
    is_tied = bool(others) and scores[others[0]] == scores[best]
    return 0 if is_tied or scores[best][0] < 1 + is_in_place else best


def _witnesses(placer: Placer) -> list[tuple[int, Frame]]:
    """Return the frames that may be this file's, each with its address or that of the call it inlined."""
    found: dict[tuple[int, str | None], Frame] = {}
    address = None
    for frame in placer.frames:
        is_caller = frame.address is None and frame.lists_inlined and bool(frame.number)
        address = address if is_caller else frame.address
        if address is not None and (frame.function or frame.offset) and not placer.is_foreign(frame):
            found.setdefault((address, frame.function), frame)
            if len(found) == _MOST_FRAMES:
                break
    return [(address, frame) for (address, _), frame in found.items()]


def _votes(code: AddressMap, frames: list[tuple[int, Frame]]) -> Counter[int]:
    """Count, for each bias, the frames that it would put inside a function of their name."""

    @cache
    def extents(name: str) -> set[tuple[int, int]]:
        if symbols := code.names.resembling(name):
            return {(symbol.address, symbol.byte_size) for symbol in symbols}
        _, lows, highs = function_ranges(code, name)
        return set(zip(lows.tolist(), (highs - lows).tolist(), strict=True))

    votes: Counter[int] = Counter()
    for address, frame in frames:
        votes.update(
            {
                (address - start - offset) % ADDRESS_LIMIT
                for start, size in extents(frame.function)
                for offset in range((address - start) % PAGE, size, PAGE)[:_PAGES_TRIED]
            }
        )
        best, runner_up = [*(count for _, count in votes.most_common(2)), 0, 0][:2]
        if best - runner_up >= _PLENTY_OF_VOTES:
            break
    return votes


def _score(chains: Chains, frames: list[tuple[int, Frame]], first: int) -> tuple[int, int]:
    """Count the addresses whose function is the one printed, and the frames whose line is so too."""
    named, lines = set(), 0
    for row, (address, frame) in enumerate(frames, first):
        links = [link for chain in chains.at(row) for link in chain if link.is_named_by(frame)]
        named.update([address] if links else [])
        lines += any(link.stands_at(frame) for link in links)
    return len(named), lines
