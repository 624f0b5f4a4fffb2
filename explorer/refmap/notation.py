"""Typed offsets: `8 16 0x18`. In a stack map, `c:40` is compressed and `40@24` derives from 24."""

import re
from collections.abc import Iterable

from explorer.core.pastes import clean_text
from explorer.core.scalars import parse_integer
from explorer.refmap.records import Slot, as_slot


def parse_offsets(text: str) -> list[int]:
    """Return the offsets in text such as `8 0x10 c:40 48@8`, where c: marks compressed and @ derived."""
    return [
        _parse_offset(word)
        for word in re.findall(r"[^\s,;()\[\]{}]+", clean_text(text, "the offsets").lower())
    ]


def _parse_offset(word: str) -> int:
    own, derives, base = word.removeprefix("c:").partition("@")
    derived_from = parse_integer(base, "a base slot") if derives else None
    offset = parse_integer(own, "an offset")
    return offset if own == word else Slot(offset, word.startswith("c:"), derived_from)


def format_offsets(offsets: Iterable[int]) -> str:
    """Return the offsets as text that `parse_offsets` reads back, each slot with its kind."""
    return " ".join(
        f"{'c:' * slot.compressed}{slot}{'' if slot.derived_from is None else f'@{slot.derived_from}'}"
        for slot in map(as_slot, offsets)
    )
