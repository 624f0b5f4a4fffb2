"""The frames of a stack, with the line at which each stands, and the innermost one that is the user's."""

from collections.abc import Iterable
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
        self._events, self._stacks, self._module, self._lines = events, stacks, module, lines
        self._sites = CallSites(events, stacks, module) if stacks and module else None
        self._is_call = plain(events, "kind") == vocabulary.CALL
        self._position = np.where(present(events, "position"), plain(events, "position"), np.int64(-1))
        names = (
            events["function_name"].array
            if "function_name" in events
            else pd.Categorical([None] * len(events))
        )
        self._name_codes, self._names = names.codes, [*names.categories, None]
        self._merged: dict[tuple[str | None, tuple[int, ...]], list[Frame]] = {}

    def stack(self, event: int) -> pd.DataFrame:
        calls, inner = [], [event]
        while (call := self._owner(inner[-1])) != vocabulary.ABSENT:
            calls.append(call)
            inner.append(call)
        groups = self._frames_around(inner[: len(calls)])
        if self._is_call[event]:
            calls, groups = [event, *calls], [self._merge(self._name(event), ()), *groups]
        elif not calls and self._lines and self._position[event] >= 0:
            # With no call lines, the event still has its own function and those that are inlined in it.
            calls, groups = [event], self._frames_around([event])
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

    def user_frames(self, events: Iterable[int]) -> list[Frame]:
        """Return the innermost frame outside library code around each event, or else the innermost of all."""
        inner = list(events)
        found = [Frame()] * len(inner)
        pending, is_first = list(range(len(inner))), True
        while pending:
            distinct = list({inner[row] for row in pending})
            groups = dict(zip(distinct, self._frames_around(distinct), strict=True))
            outward = []
            for row in pending:
                group = groups[inner[row]]
                own = next((frame for frame in reversed(group) if not frame.is_library), None)
                found[row] = own or (group[-1] if is_first else found[row])
                if not own and (owner := self._owner(inner[row])) >= 0 and self._owner(owner) >= 0:
                    inner[row] = owner
                    outward.append(row)
            pending, is_first = outward, False
        return found

    def user_sources(self, events: np.ndarray) -> pd.Categorical:
        """Most events have a line of the user's by their position alone, and the rest share their call's."""
        numbers, examples = distinct_rows(self._position[events], np.where(self._is_call[events], events, 0))
        groups = self._frames_around(events[examples].tolist())
        is_own = np.array([any(not frame.is_library for frame in group) for group in groups], bool)[numbers]
        owners = self._stacks.owner[events] if self._stacks else np.zeros(len(events), np.int64)
        keys = np.where(is_own, numbers, len(examples) + 1 + owners)
        numbers, examples = distinct_rows(keys)
        texts = [None if f.is_library else f.source for f in self.user_frames(events[examples].tolist())]
        return pd.Categorical(pd.array(texts, "str")).take(numbers)

    def _owner(self, event: int) -> int:
        return int(self._stacks.owner[event]) if self._stacks else vocabulary.ABSENT

    def _name(self, event: int) -> str | None:
        name: str | None = self._names[self._name_codes[event]]
        return name

    def _frames_around(self, events: list[int]) -> list[list[Frame]]:
        """Return, for each event, the function in which it happened and then those inlined there."""
        keys = []
        for event in events:
            if self._is_call[event]:
                owner = self._owner(event)
                keys.append(
                    (self._name(owner) if owner >= 0 else None, self._sites.of(event) if self._sites else ())
                )
            else:
                position = int(self._position[event])
                keys.append((self._name(event), (position,) if position >= 0 else ()))
        if self._lines:
            self._lines.places(position for _, positions in set(keys) for position in positions)
        return [self._merge(*key) for key in keys]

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
                # In a build with lines, code that has none was compiled apart from the user's.
                is_undescribed = self._lines and set(places) == {Place()}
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
