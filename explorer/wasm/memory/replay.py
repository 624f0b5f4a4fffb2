"""The compiled replay of loads and stores over an image of memory."""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.wasm.vocabulary import ABSENT

STATES = ("unknown", "initial", "stored", "observed", "written before these lines")
UNKNOWN, INITIAL, STORED, OBSERVED, EARLIER = range(len(STATES))


class Accesses(NamedTuple):
    ids: np.ndarray
    address: np.ndarray
    width: np.ndarray
    is_store: np.ndarray
    has_bits: np.ndarray
    bits: np.ndarray
    bits_high: np.ndarray


class Image(NamedTuple):
    value: np.ndarray
    state: np.ndarray
    event: np.ndarray
    """The store that wrote the byte, or the load that first showed it. This and the rest may be empty."""
    untraced: np.ndarray
    """Whether that load contradicted what was known."""
    writer: np.ndarray
    """The row of the last store to the byte."""


@compiled(helper=True)
def _byte(accesses: Accesses, row: int, lane: int) -> np.uint8:
    bits = accesses.bits[row] if lane < 8 else accesses.bits_high[row]
    return np.uint8(bits >> np.uint64(8 * (lane & 7)))


@compiled
def replay(accesses: Accesses, places: np.ndarray, image: Image, contradicted_by: np.ndarray) -> None:
    """Apply each access at its place in `image`, which it may overhang.

    A load that contradicts the image puts its id in its own row, and in that of the store that it belies.
    """
    for row in range(len(places)):
        for lane in range(max(-places[row], 0), min(accesses.width[row], len(image.value) - places[row])):
            at, value = places[row] + lane, _byte(accesses, row, lane)
            if accesses.is_store[row]:
                image.state[at], is_untraced = STORED if accesses.has_bits[row] else UNKNOWN, False
            elif accesses.has_bits[row] and (image.state[at] == UNKNOWN or image.value[at] != value):
                image.state[at], is_untraced = OBSERVED, image.state[at] != UNKNOWN
            else:
                continue
            image.value[at] = value
            if is_untraced:
                contradicted_by[row] = accesses.ids[row]
            if len(image.event):
                image.event[at], image.untraced[at] = accesses.ids[row], is_untraced
                if accesses.is_store[row]:
                    image.writer[at] = row
                elif (
                    is_untraced and image.writer[at] != ABSENT and contradicted_by[image.writer[at]] == ABSENT
                ):
                    contradicted_by[image.writer[at]] = accesses.ids[row]


@compiled
def look_ahead(
    accesses: Accesses, places: np.ndarray, image: Image, is_settled: np.ndarray, doubt: np.ndarray
) -> None:
    """Put in `doubt` the id of the next access to each unsettled byte, if that loads another value."""
    for row in range(len(places)):
        for lane in range(max(-places[row], 0), min(accesses.width[row], len(image.value) - places[row])):
            at = places[row] + lane
            if is_settled[at] or not (accesses.is_store[row] or accesses.has_bits[row]):
                continue
            is_settled[at] = True
            is_checkable = not accesses.is_store[row] and image.state[at] != UNKNOWN
            if is_checkable and image.value[at] != _byte(accesses, row, lane):
                doubt[at] = accesses.ids[row]
