"""Looks up the addresses of a pasted backtrace or log."""

import os
import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.core.columns import nullable
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.backtrace_formats import Mention, find_mentions
from explorer.dwarf.addresses.lookup import lookup_frame
from explorer.dwarf.addresses.symbols import ADDRESS_LIMIT, AddressNames, Extent, read_bias

OTHER_FILE = "in another file: "

_PAGE = 4096
# A kernel counts the padding after a function in its size.
_MOST_PADDING = 64
_NAMES_ASKED_FOR_BIAS = 200
_PAGES_TRIED = 64


class _Placed(NamedTuple):
    address: int | None
    note: str = ""


def backtrace_frame(
    code: AddressMap,
    names: AddressNames,
    text: str,
    bias: int | str | None,
    returns: bool | None,
    module: str | None,
) -> pd.DataFrame:
    """`attrs["bias"]` holds the load bias that was used."""
    mentions = find_mentions(text)
    if returns is not None:
        mentions = [mention._replace(is_return=returns) for mention in mentions]
    stems = {_stem(module)} if module else _stems(names)
    own = [mention for mention in mentions if _is_own(mention, stems)]
    shift = _likely_bias(names, own) if bias is None else read_bias(bias)
    placed = [_place(mention, names, stems, shift) for mention in mentions]
    addresses = np.array([place.address or 0 for place in placed], np.uint64)
    is_placed = np.array([place.address is not None for place in placed], bool)
    frame = lookup_frame(code, names, addresses[is_placed])
    frame["asked"] = np.flatnonzero(is_placed)[frame["asked"]]
    frame["address"] = nullable(frame["address"].to_numpy(), np.zeros(len(frame), bool))
    # A mention that could not be placed still gets a row, to say why.
    rows = np.concatenate([np.arange(len(frame)), np.full(np.count_nonzero(~is_placed), -1)])
    asked = np.concatenate([frame["asked"], np.flatnonzero(~is_placed)])
    order = np.argsort(asked, kind="stable")
    frame, asked = frame.reindex(rows[order]).reset_index(drop=True), asked[order]
    frame["depth"], frame["asked"] = frame["depth"].fillna(0).astype(np.int64), asked
    is_found = frame[["entry", "line", "symbol"]].notna().any(axis=1).to_numpy()
    notes = pd.Series(pd.array([place.note or None for place in placed], "str").take(asked))
    frame["note"] = notes.mask(notes.isna() & ~is_found, "no code of this file is here")
    frame["is_return"] = np.array([mention.is_return for mention in mentions], bool)[asked]
    frame["text_line"] = np.array([mention.line for mention in mentions], np.int64)[asked]
    frame["text"] = pd.array([_encodable(mention.text) for mention in mentions], "str").take(asked)
    # Running text is full of zeros, which in firmware or an object would seem to be code.
    is_certain = np.array([mention.is_certain for mention in mentions], bool)
    is_zero = np.array([m.counts_from == "runtime" and m.number == 0 for m in mentions], bool)
    frame = frame[is_certain[asked] | (is_found & ~is_zero[asked])].reset_index(drop=True)
    frame["runtime_address"] = frame["address"] + np.uint64(shift)
    frame.attrs["bias"] = shift
    return frame


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _base_name(path: str) -> str:
    return re.split(r"[\\/]", path)[-1]


def _stem(name: str) -> str:
    """What stays of a file's name through versions, debug copies and the kernel's spelling of modules."""
    return re.split(r"\.(?:so|ko|debug|dbg|elf)\b", _base_name(name))[0].replace("-", "_")


def _stems(names: AddressNames) -> set[str]:
    """Empty when the file's name says nothing: it came as bytes, or is named after its build ID."""
    stems = {_stem(binary.name) for binary in names.opened}
    stems |= {_stem(os.path.realpath(binary.path)) for binary in names.opened[:1] if binary.path}
    is_nameless = len(names.opened) > 1 or any(
        re.fullmatch("<bytes>|debuginfo|[0-9a-f]{16,}", stem) for stem in stems
    )
    return set() if is_nameless else stems


def _is_own(mention: Mention, stems: set[str]) -> bool:
    if mention.module is None:
        return True
    if stems:
        return _stem(mention.module) in stems
    # An offset in an unnamed file could be in any file, but a runtime address or a name can be checked.
    return mention.counts_from != "file"


def _place(mention: Mention, names: AddressNames, stems: set[str], shift: int) -> _Placed:
    if not _is_own(mention, stems):
        return _Placed(None, OTHER_FILE + _encodable(_base_name(mention.module or "")))
    base = 0
    if mention.counts_from == "runtime":
        base = -shift
    elif mention.counts_from == "position":
        if (code := names.opened[0].code_file_offset) is None:
            return _Placed(None, "in a Wasm module, which this file is not")
        base = -code
    elif mention.counts_from == "symbol":
        extents = names.extents(mention.symbol or "")
        fitting = [extent for extent in extents if _fits(extent, mention)]
        if len(fitting) != 1:
            count = len(fitting) or "no"
            size = " of that size; is this the same build?" if extents and not fitting else ""
            return _Placed(None, f"this file has {count} symbols named {mention.symbol}{size}")
        base = fitting[0].address
    # The kernel prints the start of a function that was only pointed to, as in a work queue.
    steps_back = mention.is_return and (mention.counts_from != "symbol" or mention.number > 0)
    return _Placed((base + mention.number - steps_back) % ADDRESS_LIMIT)


def _fits(extent: Extent, mention: Mention) -> bool:
    if mention.symbol_size is None or not extent.byte_size:
        return True
    return 0 <= mention.symbol_size - extent.byte_size <= _MOST_PADDING


def _likely_bias(names: AddressNames, mentions: list[Mention]) -> int:
    """The one whole number of pages that puts most addresses inside the functions named beside them."""
    votes: Counter[int] = Counter()
    named = {(m.number - m.is_return, m.symbol) for m in mentions if m.counts_from == "runtime" and m.symbol}
    for address, symbol in sorted(named)[:_NAMES_ASKED_FOR_BIAS]:
        for start, byte_size in names.extents(symbol):
            offsets = range((address - start) % _PAGE, byte_size, _PAGE)[:_PAGES_TRIED]
            votes.update((address - start - offset) % ADDRESS_LIMIT for offset in offsets)
    (best, count), (_, next_count) = [*votes.most_common(2), (0, 0), (0, 0)][:2]
    return best if count > next_count and count > votes[0] else 0
