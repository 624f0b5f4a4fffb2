"""The panel beside a listing: one instruction's bits under the masks that match, and what is known of it."""

from collections.abc import Iterator
from typing import Any

from explorer import ascend
from explorer.widgets.ascend.texts import SET_NAMES, kind_badge, word_text
from explorer.widgets.parts import Box, Content, Facts, Grid, Piece, Record, Stack, hue

_BITS = range(31, -1, -1)
_UNREADABLE = {
    "(cut off)": "The bytes end in the middle of this word.",
    ascend.TOO_WIDE: "This number is longer than the {byte_size} bytes of the instruction that it starts in "
    "{chip} {mode} code. Choose another chip or instruction set, or split it into words.",
}


class Detail(Stack):
    def __init__(self) -> None:
        self.bits = Grid("Bits")
        self.facts = Facts("Choose a row to see its bits.")
        super().__init__(self.bits, self.facts)

    def clear(self) -> None:
        self.bits.show([], len(_BITS))
        self.facts.show([])

    def show(self, row: Record, chip: str, patterns: ascend.PatternSource, more: dict[str, Content]) -> None:
        if row["name"] in _UNREADABLE:
            self.clear()
            self.facts.show(
                {row["name"].strip("()"): _UNREADABLE[row["name"]].format_map(row | {"chip": chip})} | more
            )
            return
        every_set = "as_simt" in row and chip == "950"
        found = ascend.explain(row["bits"], chip, None if every_set else row["mode"], patterns)
        matches = list(found.itertuples()) if row["name"] or every_set else []
        self.bits.show(_bit_rows(row["bits"], matches), len(_BITS))
        self.facts.show(dict(_facts(row, matches, every_set)) | more)


def _bit_rows(bits: int, matches: list[Any]) -> Iterator[tuple[Content, list[Box]]]:
    yield "bit", [Box(str(bit), 1, "plain") if bit % 4 == 0 else Box("", 1, "plain") for bit in _BITS]
    for shift, label in ((0, "word"), (32, "next")):
        masks = [(number, match) for number, match in enumerate(matches) if match.mask >> shift]
        if shift and not masks:
            break
        yield (
            label,
            [_bit(bits, shift + bit, any(m.mask >> shift + bit & 1 for m in matches)) for bit in _BITS],
        )
        for number, match in masks:
            boxes = [
                Box(
                    str(match.value >> shift + bit & 1),
                    1,
                    hue(number),
                    f"{match.name} fixes bit {shift + bit}",
                )
                if match.mask >> shift + bit & 1
                else Box("·", 1, "plain")
                for bit in _BITS
            ]
            yield Piece("mask" if len(matches) == 1 else SET_NAMES[match.mode], title=match.name), boxes


def _bit(bits: int, bit: int, is_fixed: bool) -> Box:
    return Box(Piece(str(bits >> bit & 1), "strong" if is_fixed else "muted"), title=f"bit {bit}")


def _facts(row: Record, matches: list[Any], every_set: bool) -> Iterator[tuple[str, Content]]:
    by_mode = {match.mode: match for match in matches}
    for mode in SET_NAMES if every_set else [row["mode"]]:
        label = f"as {SET_NAMES[mode]}"
        if match := by_mode.get(mode):
            digits = 8 if match.mask >> 32 == 0 else 16
            rule = Piece(f"\nmask {match.mask:0{digits}x} value {match.value:0{digits}x}", "muted")
            unit = f", {match.unit} unit" if match.unit else ""
            yield label, [f"{match.name} ", kind_badge(match.kind), f" {match.byte_size} bytes{unit}", rule]
        else:
            size = "" if every_set else f"; {row['byte_size']} bytes"
            yield label, Piece(f"no pattern matches{size}", "muted")
    if row["bits"] >> 32:
        yield "next word", word_text(row["bits"] >> 32)
    if row.get("cut_off"):
        yield "cut off", Piece(f"It takes {row['byte_size']} bytes, and the code ends first.", "error")
    if "msdebug_kind" in row:
        answer = f"{row['msdebug_kind']}, {row['msdebug_size']} bytes"
        yield (
            "msdebug",
            Piece(f"differs: {answer}", "warning") if row["msdebug_differs"] else f"agrees: {answer}",
        )
