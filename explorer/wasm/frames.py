"""The frames of a stack, with the line at which each stands, and the innermost one that is the user's."""

from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary.demangling import demangle
from explorer.binary.wasm import Module
from explorer.core.columns import optional_integers
from explorer.wasm import vocabulary
from explorer.wasm.arrays import distinct_rows, plain, present
from explorer.wasm.call_sites import CallSites
from explorer.wasm.calls import Stacks
from explorer.wasm.module.library_code import is_library
from explorer.wasm.module.source_lines import Place, SourceLines


class Frame(NamedTuple):
    """A function on the stack. Its fields are columns of `Trace.stack`."""

    function_name: str | None = None
    position: int | None = None
    source_file: str | None = None
    source_line: int | None = None
    call_sites: tuple[str, ...] = ()
    is_inlined: bool = False
    is_library: bool = False

    @property
    def source(self) -> str | None:
        return " or ".join(self.call_sites) or None


class Frames:
    def __init__(
        self, events: pd.DataFrame, stacks: Stacks | None, module: Module | None, lines: SourceLines | None
    ) -> None:
        self._events, self._module, self._lines = events, module, lines
        self.sites = CallSites(events, stacks, module) if stacks and module else None
        self._owners = stacks.owner if stacks else np.broadcast_to(vocabulary.ABSENT, len(events))
        self._is_call = plain(events, "kind") == vocabulary.CALL
        self._position = np.where(present(events, "position"), plain(events, "position"), np.int64(-1))
        names = (
            events["function_name"].array
            if "function_name" in events
            else pd.Categorical([None] * len(events))
        )
        self._name_codes, self._names = names.codes, [*names.categories, None]
        files = events["source_file"].cat.categories if lines else ()
        self._has_own_lines = not all(is_library(None, file) for file in files)
        self._merged: dict[tuple[str | None, tuple[int, ...]], list[Frame]] = {}

    def stack(self, event: int) -> pd.DataFrame:
        calls, inner = [], [event]
        while (call := int(self._owners[inner[-1]])) != vocabulary.ABSENT:
            calls.append(call)
            inner.append(call)
        # With no call lines, the event still has its own function and those that are inlined in it.
        if not calls and self._lines and self._position[event] >= 0:
            calls = [event]
        numbers, found = self._frames_around(np.array(inner[: len(calls)], np.int64))
        groups = [found[number] for number in numbers]
        if self._is_call[event]:
            calls, groups = [event, *calls], [self._merge(self._names[self._name_codes[event]], ()), *groups]
        ids = np.repeat(np.array(calls[::-1], np.int64), [len(group) for group in groups[::-1]])
        return self._events.iloc[ids].assign(**_columns([frame for group in groups[::-1] for frame in group]))

    def at_positions(self, places: list[tuple[int, int, bool]]) -> pd.DataFrame:
        """Return the frames for each function and position, given whether it is of our module."""
        functions, frames = [], []
        if self._lines:
            self._lines.places(position for _, position, is_ours in places if is_ours)
        for function, position, is_ours in places:
            group = [Frame(position=position)]
            if is_ours and self._module and function < len(self._module.functions):
                name = self._module.functions[function].name
                group = self._merge(name and demangle(name), (position,))
            functions += [function] * len(group)
            frames += group
        return pd.DataFrame({"function": optional_integers(functions, "UInt32"), **_columns(frames)})

    def user_frames(self, events: np.ndarray) -> tuple[np.ndarray, list[Frame]]:
        """Find the innermost frame outside library code around each event, or else the innermost of all.

        Returns a number for each event, and the frame that each number stands for.
        """
        frames: list[Frame] = []
        owners = self._owners
        levels: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []
        while len(events) or not levels:
            numbers, groups = self._frames_around(events)
            own = [
                next((frame for frame in reversed(group) if not frame.is_library), None) for group in groups
            ]
            goes_on = np.array([frame is None for frame in own], bool)[numbers]
            goes_on &= (owners[events] != vocabulary.ABSENT) & (owners[owners[events]] != vocabulary.ABSENT)
            outer, events = pd.factorize(owners[events[goes_on]])
            levels.append((numbers + len(frames), goes_on, outer))
            frames += [frame or group[-1] for frame, group in zip(own, groups, strict=True)]
        is_own = np.array([not frame.is_library for frame in frames], bool)
        found = np.empty(0, np.int64)
        for numbers, goes_on, outer in reversed(levels):
            numbers[goes_on] = np.where(is_own[found[outer]], found[outer], numbers[goes_on])
            found = numbers
        return found, frames

    def user_sources(self, events: np.ndarray) -> pd.Categorical:
        numbers, frames = self.user_frames(events)
        return pd.Categorical(pd.array([None if f.is_library else f.source for f in frames], "str")).take(
            numbers
        )

    def _frames_around(self, events: np.ndarray) -> tuple[np.ndarray, list[list[Frame]]]:
        """Find the function in which each event happened, followed by those that are inlined there.

        Returns a number for each event, and the frames that each number stands for.
        """
        is_call, names, places = self._is_call[events], self._name_codes[events], self._position[events]
        sites: list[tuple[int, ...]] = [()]
        if is_call.any():
            callers = self._owners[events[is_call]]
            names[is_call] = np.where(
                callers == vocabulary.ABSENT, vocabulary.ABSENT, self._name_codes[callers]
            )
            if self.sites:
                answers, found = self.sites.of_each(events[is_call])
                places[is_call], sites = ~(answers + 1), [(), *found]
        numbers, examples = distinct_rows(names, places)
        keys = [
            (self._names[name], (place,) if place >= 0 else sites[~place])
            for name, place in zip(names[examples].tolist(), places[examples].tolist(), strict=True)
        ]
        if self._lines:
            self._lines.places(position for _, positions in keys for position in positions)
        return numbers, [self._merge(*key) for key in keys]

    def _merge(self, name: str | None, positions: tuple[int, ...]) -> list[Frame]:
        """Return the frames that the possible positions share. One in which they part lists their lines."""
        if (name, positions) not in self._merged:
            chains = self._lines.places(positions) if self._lines else [(Place(),)] * len(positions)
            frames = [] if positions else [Frame(name, is_library=is_library(name, None))]
            for depth, places in enumerate(zip(*chains, strict=False)):
                if depth and len({place.function for place in places}) > 1:
                    break
                function = places[0].function if depth else name or places[0].function
                frame = _frame(function, positions, places, is_inlined=depth > 0)
                # If the user's code has lines, code that has none was compiled apart from it.
                is_undescribed = self._has_own_lines and set(places) == {Place()}
                frames.append(frame._replace(is_library=True) if is_undescribed else frame)
            self._merged[name, positions] = frames
        return self._merged[name, positions]


def _frame(
    function: str | None, positions: tuple[int, ...], places: tuple[Place, ...], is_inlined: bool
) -> Frame:
    files, lines = {place.file for place in places}, {place[1:] for place in places}
    sites = [
        (place.line, f"{PurePosixPath(place.file or '?').name}:{place.line}")
        if place.line
        else (position, hex(position))
        for place, position in zip(places, positions, strict=True)
    ]
    return Frame(
        function,
        positions[0] if len(positions) == 1 else None,
        places[0].file if len(files) == 1 else None,
        places[0].line if len(lines) == 1 else None,
        tuple(text for _, text in sorted(set(sites))),
        is_inlined,
        all(is_library(function, file) for file in files),
    )


def _columns(frames: list[Frame]) -> dict[str, object]:
    table = pd.DataFrame(frames, columns=Frame._fields, dtype=object)
    types = ("str", "UInt32", "str", "UInt32", object, bool, bool)
    return {name: table[name].astype(kind).array for name, kind in zip(Frame._fields, types, strict=True)}
