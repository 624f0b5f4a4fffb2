"""One linear memory as a trace shows it: who touched some bytes, and what they held."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.core.memory import check_room
from explorer.wasm.arrays import plain, present
from explorer.wasm.memory.initial import BLOCK, Initial
from explorer.wasm.memory.replay import (
    EARLIER,
    OBSERVED,
    STATES,
    UNKNOWN,
    Accesses,
    Image,
    look_ahead,
    replay,
)
from explorer.wasm.vocabulary import ABSENT, STORE

WIDEST = 16
_BYTES_A_ROW = 40


class Verdicts(NamedTuple):
    """Some events, each with the load that shows that something else wrote its bytes, or ABSENT."""

    ids: np.ndarray
    contradicted_by: np.ndarray


class LinearMemory:
    def __init__(self, events: pd.DataFrame, ids: np.ndarray, initial: Initial, is_excerpt: bool) -> None:
        chosen = slice(None) if len(ids) == len(events) else ids
        kind, address, width, bits, high = (
            plain(events, column)[chosen] for column in ("kind", "address", "width", "bits", "bits_high")
        )
        # Old engines print no type for a vector, so an access with no width counts as the widest.
        width = np.where(width == 0, np.uint8(WIDEST), width)
        has_bits = present(events, "bits")[chosen]
        self._accesses = Accesses(ids, address, width, kind == STORE, has_bits, bits, high)
        self._initial, self._is_excerpt = initial, is_excerpt

    def history(self, start: int, length: int) -> Verdicts:
        """Return the accesses that touch these bytes. A load that contradicts the replay names itself."""
        accesses, places = self._touching(start, length)
        image, places = self._image(start, length, len(self._accesses.ids), places, only_touched=True)
        contradicted_by = np.full(len(places), ABSENT)
        replay(accesses, places, image, contradicted_by)
        return Verdicts(accesses.ids, contradicted_by)

    def last_writers(self, start: int, length: int, before: int) -> Verdicts:
        """Return the last store to each byte, or where there is none, a load that shows a write."""
        image, ids, doubt = self._replayed(start, length, before, only_touched=True)
        writers = np.where(image.writer == ABSENT, doubt, np.append(ids, ABSENT)[image.writer])
        found = np.unique(writers[writers != ABSENT])
        contradicted_by = np.full(len(found), ABSENT)
        contradicted_by[found.searchsorted(writers[doubt != ABSENT])] = doubt[doubt != ABSENT]
        return Verdicts(found, contradicted_by)

    def contents(self, start: int, length: int, before: int) -> pd.DataFrame:
        image, _, doubt = self._replayed(start, length, before, only_touched=False)
        if self._is_excerpt:
            image.state[(image.state == OBSERVED) & ~image.untraced & (image.writer == ABSENT)] = EARLIER
        return pd.DataFrame(
            {
                "address": np.uint64(start) + np.arange(length, dtype=np.uint64),
                "value": nullable(image.value, image.state == UNKNOWN),
                "state": categorical(image.state, STATES),
                "event": nullable(image.event, image.event == ABSENT),
                "untraced_write": image.untraced,
                "contradicted_by": nullable(doubt, doubt == ABSENT),
            },
            copy=False,
        )

    def contradicting_loads(self) -> np.ndarray:
        """Replays everything, over an image that holds only the blocks in use, in order of address."""
        address = self._accesses.address
        numbers, used = pd.factorize(address // np.uint64(BLOCK))
        blocks = np.union1d(used, used + np.uint64(1))
        places = (np.searchsorted(blocks, used) * BLOCK)[numbers] + (address.view(np.int64) & BLOCK - 1)
        contradicted_by = np.full(len(places), ABSENT)
        image = _image(*self._initial.image(blocks, self._highest(len(places))), 0)
        replay(self._accesses, places, image, contradicted_by)
        return self._accesses.ids[contradicted_by != ABSENT]

    def _replayed(
        self, start: int, length: int, before: int, only_touched: bool
    ) -> tuple[Image, np.ndarray, np.ndarray]:
        """The bytes before an event, the ids that `writer` counts, and the load that belies each byte."""
        accesses, places = self._touching(start, length)
        count = accesses.ids.searchsorted(before)
        earlier = int(self._accesses.ids.searchsorted(before))
        image, places = self._image(start, length, earlier, places, only_touched)
        replay(Accesses(*(c[:count] for c in accesses)), places[:count], image, np.full(count, ABSENT))
        doubt = np.where(image.untraced, image.event, ABSENT)
        later = Accesses(*(column[count:] for column in accesses))
        look_ahead(later, places[count:], image, image.untraced.copy(), doubt)
        return image, accesses.ids, doubt

    def _touching(self, start: int, length: int) -> tuple[Accesses, np.ndarray]:
        """The accesses that overlap these bytes, and where each begins among them."""
        # Unsigned subtraction wraps, so one comparison tests both ends.
        shifted = self._accesses.address - np.uint64((start - WIDEST) % 2**64)
        rows = np.flatnonzero(shifted < length + WIDEST)
        places = shifted[rows].astype(np.int64) - WIDEST
        overlaps = places + self._accesses.width[rows] > 0
        return Accesses(*(column[rows[overlaps]] for column in self._accesses)), places[overlaps]

    def _image(
        self, start: int, length: int, access_count: int, places: np.ndarray, only_touched: bool
    ) -> tuple[Image, np.ndarray]:
        """Return these bytes as they start, in a memory that has grown as far as the first accesses show.

        `only_touched` leaves out the inner blocks that no access at `places` reaches. The places are
        returned as they lie in the image.
        """
        first, skipped = divmod(start, BLOCK)
        count, size = length // BLOCK + 2, length
        if only_touched:
            own = ((places + skipped) // BLOCK).clip(0)
            touched = pd.unique(own)
            kept = np.unique(np.concatenate([touched, touched + 1, [0, count - 2, count - 1]]))
            kept = kept[kept < count]
            places, size = places - (own - kept.searchsorted(own)) * BLOCK, size - (count - len(kept)) * BLOCK
        else:
            kept = np.arange(count)
        check_room(size * _BYTES_A_ROW)
        blocks = np.uint64(first) + kept.astype(np.uint64)
        is_inside = self._initial.zeroed_bytes is None or start + length <= self._initial.zeroed_bytes
        value, state = self._initial.image(blocks, -1 if is_inside else self._highest(access_count))
        return _image(value[skipped : skipped + size], state[skipped : skipped + size], size), places

    def _highest(self, access_count: int) -> int:
        return int(self._accesses.address[:access_count].max()) if access_count else -1


def _image(value: np.ndarray, state: np.ndarray, tracked: int) -> Image:
    return Image(value, state, np.full(tracked, ABSENT), np.zeros(tracked, bool), np.full(tracked, ABSENT))
