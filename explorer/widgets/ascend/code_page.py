"""Pasted words, a dump, raw bytes, or a table of instructions."""

from functools import partial
from typing import Any

import pandas as pd

from explorer.core.errors import whole_number
from explorer.widgets.ascend.listing import Listing
from explorer.widgets.ascend.page import AscendPage
from explorer.widgets.ascend.subjects import Words, given
from explorer.widgets.parts import (
    Call,
    Choice,
    Content,
    Piece,
    Readings,
    Text,
    api,
    blame,
    named,
    run,
)

_ORDERS = {None: "as detected", "words": "words", "memory": "memory order"}


class CodePage(AscendPage):
    tab = "Code"

    def build(self) -> None:
        self.order = Choice("Byte order", _ORDERS)
        self._last_read: tuple[Words, str] | None = None
        self.readings = Readings()
        self._status = Text(style="muted")
        self.listing = Listing(height=14)
        self.table = self.listing.table
        self.parts = [self.readings, self._status, self.listing]
        self.derive(self._list, self.listing, self._status)

    def _list(self) -> None:
        host, subject = self.host, self.host.subject
        self.readings.clear()
        if isinstance(subject, Words):
            with blame(host.source.field):
                self._decode(subject)
        else:
            chip = host.chip_of(host.opened)
            self.listing.show(host.opened, chip, host.patterns)
            self._status.value = _assumption(run(host.opened), chip, has_mode=True)

    def _decode(self, subject: Words) -> None:
        host, words = self.host, subject.words
        chip, contiguous = host.chip.value, host.contiguous.value
        mode = host.mode.value if chip == "950" else None
        is_text, dumps = isinstance(run(words), str), []
        if subject.are_numbers and contiguous:
            words = named("words", " ".join(hex(whole_number(word, "a word")) for word in run(words)))
        if contiguous or not subject.are_numbers:
            words = self._code(subject, words)
            dumps = run(words)
        if contiguous is None:
            is_raw = not is_text and bool(dumps) and dumps[0].format != "table"
            contiguous = is_raw or (bool(dumps) and dumps[0].addressed)
        patterns = given(patterns=host.patterns_call)
        if contiguous:
            rows = api.ascend.sweep(words, chip, mode or "scalar", **patterns)
        else:
            rows = api.ascend.classify(words, chip, mode, **patterns, strict=False)
        self.listing.show(rows, chip, host.patterns, [(dump.address, dump.data) for dump in dumps])
        seen = f"Seen: {dumps[0].reading}. " if is_text else ""
        self._status.value = [seen, _assumption(run(rows), chip, has_mode=mode is not None)]

    def _code(self, subject: Words, words: Call) -> Call:
        """Return the call that makes bytes of the words, in the chosen byte order and reading."""
        order = self.order.value if isinstance(run(subject.words), str) else None
        code = self.readings.read(run(words), partial(_read, words, **given(order=order)))
        earlier, self._last_read = self._last_read, (subject, run(code)[0].format)
        if order and earlier and earlier[0] is not subject and earlier[1] != self._last_read[1]:
            # A byte order that was chosen for one format would garble the next.
            self.order.value = None
            return self._code(subject, words)
        return code


def _read(words: Call, **reading: Any) -> Call:
    code = named("code", api.ascend.read_code(words, **reading))
    run(code)
    return code


def _assumption(frame: pd.DataFrame, chip: str, *, has_mode: bool) -> Content:
    if chip != "950" or frame.empty:
        return ""
    if "as_simt" in frame:
        text = "A 950 word alone does not settle its instruction set: each row assumes the one under “mode”."
        return [Piece(text, "warning"), " Choose a row to see it in all three."]
    return (
        "" if has_mode else Piece("The code is assumed to be scalar; choose its instruction set.", "warning")
    )
