"""Works out how far a program was moved when it was loaded, from the names in its backtrace."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.chains import Chains
from explorer.dwarf.addresses.formats.frame import Frame
from explorer.dwarf.addresses.function_names import name_parts
from explorer.dwarf.addresses.places import function_ranges
from explorer.dwarf.addresses.placing import PAGE, Placer
from explorer.dwarf.addresses.symbols import ADDRESS_LIMIT

_MOST_FRAMES = 100
_MOST_RUNS = 50
_PAGES_TRIED = 64
_BIASES_CHECKED = 32
_PLENTY_OF_VOTES = 8


class _Witness(NamedTuple):
    """A frame that may be this file's, with its address or that of the call that it inlined."""

    asked: int
    stack: int
    address: int
    frame: Frame


def likely_biases(code: AddressMap, placer: Placer) -> list[int]:
    """Return the load bias of each frame. The stacks of one text may come from several runs."""
    if not code.names.opened[0].sections_are_in_memory:
        return [0] * len(placer.frames)
    stacks = stack_numbers(placer.frames)
    witnesses = _witnesses(placer, stacks)
    stated = {
        each.asked: (each.address - places[0].address) % ADDRESS_LIMIT
        for each in witnesses
        if each.frame.module and not placer.needs_proof(each.frame)
        if len(places := placer.exact_places(each.frame)) == 1
    }
    of_stack = {stacks[asked]: bias for asked, bias in stated.items()}
    named = [
        each._replace(address=each.address - bool(each.frame.is_return))
        for each in witnesses
        if name_parts(each.frame.function)
    ]
    # A stack that states no bias is most likely of the same run as those that do.
    bias = next(iter(stated.values()), None)
    for _ in range(_MOST_RUNS):
        named = [each for each in named if each.stack not in of_stack]
        if named and bias is not None:
            of_stack |= dict.fromkeys(_stacks_that_fit(code, named, bias), bias)
            named = [each for each in named if each.stack not in of_stack]
        known = set(of_stack.values())
        bias = _best_bias(code, _distinct(named)[:_MOST_FRAMES], is_further_run=bool(known))
        if bias is None or bias in known:
            break
    usual = next(iter(Counter(of_stack.values()).most_common(1)), (0,))[0]
    return [stated.get(asked, of_stack.get(stack, usual)) for asked, stack in enumerate(stacks)]


def stack_numbers(frames: list[Frame]) -> list[int]:
    """Number the stacks. One starts where the frames' numbers do, or else after other text."""
    numbers, stack, earlier = [], 0, None
    for frame in frames:
        # An inlined caller may have neither, and belongs to the frame before it.
        if frame.number is not None or frame.address is not None:
            stack += earlier is not None and not _continues(earlier, frame)
            earlier = frame
        numbers.append(stack)
    return numbers


def _continues(earlier: Frame, later: Frame) -> bool:
    if earlier.number is None or later.number is None:
        is_one_format = (earlier.number, earlier.lists_inlined) == (later.number, later.lists_inlined)
        return is_one_format and later.text_line <= earlier.text_line + 1
    return later.number > earlier.number


def _witnesses(placer: Placer, stacks: list[int]) -> list[_Witness]:
    found, address = [], None
    for asked, frame in enumerate(placer.frames):
        is_caller = frame.address is None and frame.lists_inlined and bool(frame.number)
        address = address if is_caller else frame.address
        if address is not None and (frame.function or frame.offset) and not placer.is_foreign(frame):
            found.append(_Witness(asked, stacks[asked], address, frame))
    return found


def _distinct(witnesses: list[_Witness]) -> list[tuple[int, Frame]]:
    return list(
        {(each.address, each.frame.function): (each.address, each.frame) for each in witnesses}.values()
    )


def _stacks_that_fit(code: AddressMap, witnesses: list[_Witness], bias: int) -> set[int]:
    """Return the stacks in which a bias puts some frame in the function that it names."""
    frames = _distinct(witnesses)
    named, _ = _fitting(Chains(code, [(address - bias) % ADDRESS_LIMIT for address, _ in frames]), frames, 0)
    return {each.stack for each in witnesses if each.address in named}


def _best_bias(code: AddressMap, frames: list[tuple[int, Frame]], is_further_run: bool) -> int | None:
    """Return the one whole number of pages, if any, under which most frames have their function and line."""
    if not (votes := _votes(code, frames)):
        return None
    biases = list(dict.fromkeys([0, *(bias for bias, _ in votes.most_common(_BIASES_CHECKED))]))
    chains = Chains(code, [(address - bias) % ADDRESS_LIMIT for bias in biases for address, _ in frames])
    fits = {bias: _fitting(chains, frames, row * len(frames)) for row, bias in enumerate(biases)}
    scores = {bias: (len(named), lines) for bias, (named, lines) in fits.items()}
    best = max(biases, key=scores.__getitem__)
    named, lines = fits[best]
    # Biases that fit different frames equally well are those of two runs, and no rivals.
    if any(scores[bias] == scores[best] and fits[bias][0] & named for bias in biases if bias != best):
        return None
    # Addresses that lie in this file's code as they stand were not moved, whatever one name happens to fit.
    is_in_place = best != 0 and any(chains.at(row)[0][0].is_known for row in range(len(frames)))
    needs_two = is_in_place or (is_further_run and not lines)
    return best if len(named) >= 1 + needs_two else None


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


def _fitting(chains: Chains, frames: list[tuple[int, Frame]], first: int) -> tuple[set[int], int]:
    """Return the addresses whose function is the one printed, and count the frames whose line is so too."""
    named, lines = set(), 0
    for row, (address, frame) in enumerate(frames, first):
        links = [link for chain in chains.at(row) for link in chain if link.is_named_by(frame)]
        named.update([address] if links else [])
        lines += any(link.stands_at(frame) for link in links)
    return named, lines
