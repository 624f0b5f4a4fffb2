"""The compiled replay of loads and stores over an image of memory."""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled

STATES = ("unknown", "initial", "stored", "observed")
UNKNOWN, INITIAL, STORED, OBSERVED = range(len(STATES))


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
    """The store that wrote the byte, or the load that first showed it. This and the next may be empty."""
    untraced: np.ndarray
    """Whether that load contradicted what was known."""


@compiled
def replay(accesses: Accesses, places: np.ndarray, image: Image, contradicts: np.ndarray) -> None:
    """Apply each access at its place in `image`, which it may overhang, and mark loads that contradict it."""
    for row in range(len(places)):
        for lane in range(max(-places[row], 0), min(accesses.width[row], len(image.value) - places[row])):
            at = places[row] + lane
            bits = accesses.bits[row] if lane < 8 else accesses.bits_high[row]
            value = np.uint8(bits >> np.uint64(8 * (lane & 7)))
            if accesses.is_store[row]:
                image.state[at], is_untraced = STORED if accesses.has_bits[row] else UNKNOWN, False
            elif accesses.has_bits[row] and (image.state[at] == UNKNOWN or image.value[at] != value):
                image.state[at], is_untraced = OBSERVED, image.state[at] != UNKNOWN
            else:
                continue
            image.value[at] = value
            contradicts[row] |= is_untraced
            if len(image.event):
                image.event[at], image.untraced[at] = accesses.ids[row], is_untraced
