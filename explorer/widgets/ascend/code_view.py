"""Pasted words, a dump or raw bytes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from explorer import ascend
from explorer.ascend.pasted import Code, read_code
from explorer.ascend.patterns import Pattern
from explorer.widgets.ascend.listing import Listing
from explorer.widgets.ascend.texts import SET_NAMES
from explorer.widgets.parts import Choice, Content, Piece, Stack, Text

_ROWS = {False: "one row per word", True: "contiguous code"}
_SETS = {None: "not known"} | SET_NAMES
_ORDERS = {None: "as detected", "words": "words", "memory": "memory order"}


class CodeView(Stack):
    def __init__(self, on_option: Callable[[Any], object]) -> None:
        self.contiguous = Choice("Read as", _ROWS, on_option)
        self.mode = Choice("Instruction set", _SETS, on_option)
        self.order = Choice("Byte order", _ORDERS, on_option)
        self.controls = [self.mode, self.contiguous, self.order]
        self._status = Text(style="muted")
        self.listing = Listing(height=14)
        self.table = self.listing.table
        self._looked_like_code = False
        self._format = ""
        super().__init__(self._status, self.listing)

    def show(self, source: Any, chip: str, patterns: tuple[Pattern, ...]) -> None:
        """`source` is what `classify` takes, or a table that it or `sweep` returned."""
        is_table = isinstance(source, pd.DataFrame)
        code: list[tuple[int, bytes]] = []
        mode, order = self.mode.value, self.order.value
        if isinstance(source, list | pd.Series) and all(isinstance(word, str) for word in source):
            source = "\n".join(source)
        if isinstance(source, str) and not source.strip():
            source = []
        dumps = read_code(source, order) if isinstance(source, Code) else []
        format = dumps[0].format if dumps else ""
        if order and dumps and format != self._format:
            # A byte order chosen for one format would garble the next.
            order, dumps = None, read_code(source)
        # The choice follows the kind of input when that changes, and is otherwise the user's.
        looks_like_code = bool(dumps) and (dumps[0].addressed or not isinstance(source, str))
        contiguous = self.contiguous.value if looks_like_code == self._looked_like_code else looks_like_code
        own = ", patterns=patterns" if patterns else ""
        if is_table:
            frame, call = source, "frame"
        elif contiguous:
            dumps = dumps or read_code(" ".join(map(hex, np.ravel(np.array(source, dtype=object)))) or b"")
            frame = ascend.sweep(dumps, chip, mode or "scalar", patterns=patterns)
            call = f"ascend.sweep(words, {chip!r}, {mode or 'scalar'!r}{own})"
            code = [(dump.address, dump.data) for dump in dumps]
        else:
            frame = ascend.classify(dumps or source, chip, mode, patterns)
            call = f"ascend.classify(words, {chip!r}, {mode!r}{own})"
        self.table.code = f"ascend.mark_loops({call})" if "target" in frame else call
        self.listing.show(frame, chip, patterns, code)
        self._looked_like_code, self.contiguous.value = looks_like_code, contiguous
        self._format, self.order.value = format, order
        self.mode.visible = chip == "950" and not is_table
        self.contiguous.visible = not is_table
        self.order.visible = isinstance(source, str)
        reading = f"Seen: {dumps[0].reading}. " if isinstance(source, str) else ""
        self._status.value = [reading, _assumption(frame, chip, is_table or mode is not None)]


def _assumption(frame: pd.DataFrame, chip: str, has_mode: bool) -> Content:
    if chip != "950" or frame.empty:
        return ""
    if "as_simt" in frame:
        text = "A 950 word alone does not settle its instruction set: each row assumes the one under “mode”."
        return [Piece(text, "warning"), " Choose a row to see it in all three."]
    return (
        "" if has_mode else Piece("The code is assumed to be scalar; choose its instruction set.", "warning")
    )
