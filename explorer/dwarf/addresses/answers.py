"""Gives each printed frame its answer, once the file's own functions and lines have borne it out."""

from typing import NamedTuple

import numpy as np

from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.chains import Chain, Chains, Link
from explorer.dwarf.addresses.function_names import name_parts, spelled_alike
from explorer.dwarf.addresses.line_code import base_name, line_spans
from explorer.dwarf.addresses.load_bias import stack_numbers
from explorer.dwarf.addresses.placing import OTHER_BUILD, OTHER_FILE, Placed

NO_CODE = "no code of this file is here"


class Answer(NamedTuple):
    """A row of the result: a printed frame, and a frame of this file or else a note on why there is none."""

    placed: Placed
    link: Link | None = None
    note: str | None = None
    found_by: str | None = None
    """It is "address", or "line" for a frame that prints no address."""
    has_printed_line: bool = False
    """Whether the printed line stands, as one of several that the line table gives for the address."""
    has_one_place: bool = True
    has_one_name: bool = True
    """Whether the places that fit are all copies or instances of one function."""


class _Fit(NamedTuple):
    """The depths in a chain that some consecutive frames stand for."""

    chain: Chain
    depths: list[int]


class Answers:
    """The answers for all the frames of a text. Their links are rows of `chains.table`."""

    def __init__(self, code: AddressMap, placed: list[Placed]) -> None:
        self._code, self._placed = code, placed
        lines = [_source_line(each) for each in placed if _is_addressless(each) and each.frame.line]
        places = list(dict.fromkeys(lines))
        starts = [(each.address, each.function) for each in placed if each.address is not None]
        self._candidates: dict[tuple[str, int], list[tuple[int, bool]]] = {place: [] for place in places}
        spans = (
            line_spans(code, places)[["place", "low", "is_call"]].itertuples(index=False) if places else ()
        )
        for place, low, is_call in spans:
            self._candidates[places[place]].append((len(starts), is_call))
            starts.append((low, -1))
        self.chains = Chains(code, [address for address, _ in starts], [function for _, function in starts])
        stacks = stack_numbers([each.frame for each in placed])
        addressed = {n for n, each in zip(stacks, placed, strict=True) if each.frame.address is not None}
        self._has_addresses = [stack in addressed for stack in stacks]
        self._rows = (np.cumsum([each.address is not None for each in placed]) - 1).tolist()

    def all(self) -> list[Answer]:
        """Return the answers in the order of the text."""
        answers: list[Answer] = []
        at = 0
        while at < len(self._placed):
            placed = self._placed[at]
            if placed.note:
                found = [Answer(placed, note=placed.note)]
            elif answers and answers[-1].note == NO_CODE and self._shares_its_callees_code(at):
                found = [Answer(placed, note=NO_CODE)]
            else:
                found = self._by_line(at) if placed.address is None else self._by_address(at)
            answers += found
            at += found[-1].placed.asked - placed.asked + 1
        return self._without_other_modules(self._with_lines_checked(answers))

    def _by_address(self, at: int) -> list[Answer]:
        placed, chains = self._placed[at], self.chains.at(self._rows[at])
        frame, outermost = placed.frame, chains[0][-1]
        is_checked = frame.is_return is not None and bool(name_parts(frame.function))
        fits = (
            [fit for chain in chains if (fit := self._fit(at, chain))]
            if is_checked or frame.lists_inlined
            else []
        )
        if not fits and placed.needs_proof:
            return [Answer(placed, note=OTHER_FILE + base_name(frame.module or ""))]
        if fits:
            # Functions that share code may share their name too, and then only the lines can tell them apart.
            best = max(self._lines_met(at, fit) for fit in fits)
            fits = [fit for fit in fits if self._lines_met(at, fit) == best]
            return [answer for fit in fits for answer in self._spread(at, fit, 0, "address")]
        if not chains[0][0].is_known:
            return [Answer(placed, chains[0][0], NO_CODE)]
        if (
            not is_checked
            # The padding between functions has a line and no name, as has code with line tables alone.
            or not (outermost.name or outermost.symbol or self._has_function(placed))
            or self.chains.has_alias(frame, chains[0])
        ):
            return [Answer(placed, link, found_by="address") for chain in chains for link in chain]
        if (
            outermost.entry < 0
            and self._is_called_from(at + 1)
            and self._may_repeat(placed, self._placed[at + 1])
        ):
            return [Answer(placed, note="this file has no debug information on the calls inlined here")]
        return [
            Answer(placed, note=f"the text names {frame.function}, which is not at this address{OTHER_BUILD}")
        ]

    def _by_line(self, at: int) -> list[Answer]:
        placed = self._placed[at]
        if not placed.frame.line:
            return [Answer(placed, note="the text gives neither an address nor a line")]
        ranked = []
        for row, is_call in self._candidates[_source_line(placed)]:
            for fit in filter(
                None, (self._fit(at, chain, needs_lines=True) for chain in self.chains.at(row))
            ):
                link = fit.chain[fit.depths[0]]
                is_there = link.stands_at(placed.frame)
                if is_there or not is_call:
                    is_whole = fit.depths[-1] == len(fit.chain) - 1 or self._ends_stack(
                        at + len(fit.depths) - 1
                    )
                    is_instance = spelled_alike(link.name, placed.frame.function or "")
                    ranked.append(
                        ((is_whole, len(fit.depths), is_instance), (not is_there, fit.depths[0]), fit)
                    )
        if not ranked:
            return [Answer(placed, note=self._why_no_line(placed))]
        best = max(rank for rank, _, _ in ranked)
        if self._has_addresses[at] and "<" in (placed.frame.function or "") and best == (False, 1, False):
            # Neither its arguments nor its caller fit, so it is an instance that another file made.
            return [Answer(placed, note=NO_CODE)]
        fits = [fit for rank, _, fit in sorted(ranked, key=lambda each: each[1]) if rank == best]
        answers = self._spread(at, fits[0], fits[0].depths[0], "line")
        answers[0] = answers[0]._replace(has_printed_line=True)
        if (copies := len({fit.chain[fit.depths[0]].entry for fit in fits})) == 1:
            return answers
        note = f"the text gives no address, and {copies:,} copies of this code fit"
        printed = answers[: fits[0].depths[-1] - fits[0].depths[0] + 1]
        names = {name_parts(fit.chain[fit.depths[0]].name)[-1:] for fit in fits}
        return [
            each._replace(note=note, has_one_place=False, has_one_name=len(names) == 1) for each in printed
        ]

    def _shares_its_callees_code(self, at: int) -> bool:
        """Tell whether a debugger left out a caller's address because the frame before was inlined in it."""
        frame = self._placed[at].frame
        is_bare = self._placed[at].address is None and frame.offset is None and bool(frame.is_return)
        return is_bare and self._has_addresses[at] and self._is_called_from(at)

    def _ends_stack(self, at: int) -> bool:
        """Tell whether a frame is the last of its stack, so that its callers may have been left out."""
        numbers = [placed.frame.number for placed in self._placed[at : at + 2]]
        return len(numbers) < 2 or numbers[1] == 0

    def _why_no_line(self, placed: Placed) -> str:
        file, line = _source_line(placed)
        if file in set(map(base_name, self._code.line_tables.every_file[3])) and self._has_function(placed):
            return f"this file has no code for {placed.frame.function} on line {line}{OTHER_BUILD}"
        return NO_CODE

    def _has_function(self, placed: Placed) -> bool:
        return bool(self._code.names.resembling(placed.frame.function or ""))

    def _fit(self, at: int, chain: Chain, needs_lines: bool = False) -> _Fit | None:
        """Match a frame and the callers that it was inlined into. Recursion starts a new chain."""
        if (depth := self.chains.named_depth(self._placed[at].frame, chain)) is None:
            return None
        depths = [depth]
        for number in range(at + 1, at + len(chain)):
            if not self._is_called_from(number):
                break
            caller = self._placed[number]
            depth = self.chains.named_depth(caller.frame, chain, depths[-1] + 1)
            is_repeat = self._may_repeat(self._placed[at], caller) and not needs_lines
            if depth is None or not (is_repeat or chain[depth].stands_at(caller.frame)):
                break
            depths.append(depth)
        return _Fit(chain, depths)

    def _is_called_from(self, at: int) -> bool:
        """Tell whether a frame is the caller of the one before, in a format that lists inlined calls."""
        if at >= len(self._placed) or self._placed[at].note:
            return False
        callee, caller = self._placed[at - 1].frame, self._placed[at].frame
        is_next = caller.number is None or callee.number is None or caller.number > callee.number
        return callee.lists_inlined and caller.lists_inlined and is_next

    @staticmethod
    def _may_repeat(first: Placed, later: Placed) -> bool:
        """Tell whether a later frame prints the same address as the first, or none."""
        if later.frame.address is not None:
            return later.frame.address == first.frame.address
        return later.address in (None, first.address)

    def _lines_met(self, at: int, fit: _Fit) -> tuple[int, int]:
        met = sum(
            fit.chain[depth].stands_at(self._placed[at + n].frame) for n, depth in enumerate(fit.depths)
        )
        return len(fit.depths), met

    def _spread(self, at: int, fit: _Fit, first: int, found_by: str) -> list[Answer]:
        """Give each link from `first` on to the frame that names it, or else to the nearest caller."""
        numbers = np.searchsorted(fit.depths, range(first, len(fit.chain))).clip(max=len(fit.depths) - 1)
        own = self._placed[at]
        frames = [each._replace(is_return=own.is_return) for each in self._placed[at : at + len(fit.depths)]]
        return [
            Answer(frames[n], link, found_by=found_by)
            for n, link in zip(numbers, fit.chain[first:], strict=True)
        ]

    def _with_lines_checked(self, answers: list[Answer]) -> list[Answer]:
        """A printed line must be ours, or another that the line table gives for the same address."""
        met = {
            a.placed.asked
            for a in answers
            if a.link and a.placed.frame.line and a.link.stands_at(a.placed.frame)
        }
        doubts = {
            row: (answer.placed, answer.link)
            for row, answer in enumerate(answers)
            if answer.found_by == "address" and answer.placed.asked not in met and answer.placed.frame.line
            if answer.link and answer.link.line >= 0 and answer.link.is_named_by(answer.placed.frame)
        }
        if not doubts:
            return answers
        units = self._code.index.unit[[link.entry for _, link in doubts.values()]]
        places = [_source_line(placed) for placed, _ in doubts.values()]
        spans = line_spans(self._code, places, self._code.line_tables.of_unit[units])
        addresses = np.array([link.address for _, link in doubts.values()], np.uint64)[spans["place"]]
        allowed = set(spans["place"][(spans["low"] <= addresses) & (addresses < spans["high"])].tolist())
        for place, (row, (placed, link)) in enumerate(doubts.items()):
            # Where code has no line, gdb prints the one before.
            if place in allowed or link.line == 0:
                answers[row] = answers[row]._replace(has_printed_line=True)
            else:
                answers[row] = answers[row]._replace(
                    note=f"the text says line {placed.frame.line}{OTHER_BUILD}"
                )
        return answers

    def _without_other_modules(self, answers: list[Answer]) -> list[Answer]:
        """An engine calls a Wasm module by a hash, so one frame that does not fit shows it to be another."""
        in_wasm = [
            a for a in answers if a.placed.frame.counts_from.startswith("wasm") and a.placed.frame.module
        ]
        modules = {answer.placed.frame.module for answer in in_wasm}
        others = {a.placed.frame.module for a in in_wasm if (a.note or "").endswith(OTHER_BUILD)}
        if len(modules) < 2 or not others:
            return answers
        return [
            Answer(answer.placed, note=OTHER_FILE + base_name(module or ""))
            if (module := answer.placed.frame.module) in others
            else answer
            for answer in answers
        ]


def _is_addressless(placed: Placed) -> bool:
    return placed.address is None and not placed.note


def _source_line(placed: Placed) -> tuple[str, int]:
    """Tools shorten paths in their own ways, and the function's name tells namesakes apart."""
    return base_name(placed.frame.file or ""), placed.frame.line or 0
