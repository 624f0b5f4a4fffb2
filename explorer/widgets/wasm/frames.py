"""How a stack reads, and the source of the frame that matters most: the innermost of the user's own."""

from collections.abc import Callable
from functools import partial
from itertools import groupby

import pandas as pd

from explorer.wasm import Trace
from explorer.widgets.parts import Content, Piece, Record, Tracked, plural, records_of
from explorer.widgets.source_view import SourceView
from explorer.widgets.wasm import cells

_SHOWN_FRAMES = 8
_SHOWN_SITES = 6


def user_frame(stack: pd.DataFrame) -> Record | None:
    """Return the innermost frame outside library code that stands at a known place."""
    own = stack[~stack["is_library"] & stack["call_sites"].astype(bool)]
    return records_of(own.tail(1))[0] if len(own) else None


def frame_name(frame: Record) -> str:
    return cells.brief_name(frame["function_name"] or f"function {frame['function']}")


def frame_place(frame: Record) -> str:
    """Return the frame's line, or each of those that fit."""
    sites = frame["call_sites"]
    more = f" or {len(sites) - _SHOWN_SITES} more" if len(sites) > _SHOWN_SITES else ""
    return " or ".join(sites[:_SHOWN_SITES]) + more


def frame_text(frame: Record) -> str:
    return ", ".join(filter(None, [frame_name(frame), frame_place(frame)]))


def summary_with_caller(trace: Trace, event: Record) -> Content:
    """Return an event in a line. One in library code is led by the user's line that it came from."""
    stack = trace.stack(event.id)
    own = user_frame(stack) if len(stack) and stack["is_library"].iloc[-1] else None
    return [f"{frame_text(own)}, through a " if own else "", cells.summary(trace, event)]


class FrameSource(SourceView):
    """It shows the user's innermost frame, until another is chosen by a link of `listing`."""

    _chosen = Tracked[tuple[object, int] | None]()
    _unfolded = Tracked[object]()

    def listing(
        self, trace: Trace, stack: pd.DataFrame, key: object, to_call: Callable[[Record], Content]
    ) -> Content:
        """Show the source, and return a line for each frame, innermost first. `key` tells stacks apart."""
        frames = records_of(stack.iloc[::-1])
        shown = user_frame(stack) or (frames[0] if frames else None)
        if self._chosen and self._chosen[0] == key and self._chosen[1] < len(frames):
            shown = frames[self._chosen[1]]
        if not shown or not trace.has_source_lines or not shown["call_sites"]:
            self.clear()
        elif len(shown["call_sites"]) > 1:
            self.clear(f"The trace does not tell which of these made the call: {frame_place(shown)}.")
        else:
            self.show(trace, shown["source_file"], shown["source_line"])

        unfold = partial(setattr, self, "_unfolded", key)
        is_whole = self._unfolded == key
        lines: list[Content] = []
        for is_library, group in groupby(enumerate(frames), lambda item: item[1]["is_library"]):
            run = [self._line(frame, (key, row), to_call) for row, frame in group]
            if is_library and len(run) > 1 and not is_whole:
                kept = run[: not lines]
                words = plural(len(run) - len(kept), "more library frame" if kept else "library frame")
                run = [*kept, Piece(words, "muted", unfold)]
            lines += run
        if len(lines) > _SHOWN_FRAMES and not is_whole:
            lines[_SHOWN_FRAMES:] = [Piece("the outer frames", "muted", unfold)]
        return cells.lines(lines)

    def _line(
        self, frame: Record, choice: tuple[object, int], to_call: Callable[[Record], Content]
    ) -> Content:
        place: Content = frame_place(frame)
        if frame["source_line"]:
            choose = partial(setattr, self, "_chosen", choice)
            place = Piece(frame_place(frame), action=choose, title=f"Show the source: {frame['source_file']}")
        name: Content = (
            [frame_name(frame), Piece(" (inlined)", "muted")] if frame["is_inlined"] else to_call(frame)
        )
        return [name, place and ["  ", place]]
