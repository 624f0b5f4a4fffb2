"""One linear memory as a trace shows it: who touched some bytes, and what they held."""

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.core.columns import categorical, nullable
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.memory.replay import INITIAL, STATES, UNKNOWN, Accesses, Image, replay

WIDEST = 16
_BLOCK = WIDEST


class LinearMemory:
    def __init__(self, events: pd.DataFrame, index: int, module: Module | None) -> None:
        kind = plain(events, "kind")
        ids = np.flatnonzero((kind <= vocabulary.STORE) & (plain(events, "memory") == index))
        chosen = slice(None) if len(ids) == len(kind) else ids
        address, width, bits, high = (
            plain(events, c)[chosen] for c in ("address", "width", "bits", "bits_high")
        )
        # Old engines print no type for a vector, so an access with no width counts as the widest.
        width = np.where(width == 0, np.uint8(WIDEST), width)
        is_store = kind[chosen] == vocabulary.STORE
        self._accesses = Accesses(ids, address, width, is_store, present(events, "bits")[chosen], bits, high)
        self._zeroed_bytes = 0
        self._segments: list[tuple[int, bytes]] = []
        if module and index < len(module.memories):
            active = [s for s in module.segments if s.memory == index and not s.is_passive]
            # A segment placed at run time could lie anywhere, even over the others.
            if all(segment.address is not None for segment in active):
                self._segments = [(segment.address or 0, segment.data) for segment in active]
                if not module.memories[index].imported:
                    self._zeroed_bytes = module.memories[index].initial_bytes

    def touching(self, start: int, length: int, before: int) -> tuple[Accesses, np.ndarray]:
        """The accesses before an event that overlap these bytes, and where each begins among them."""
        count = np.searchsorted(self._accesses.ids, before)
        # Unsigned subtraction wraps, so one comparison tests both ends.
        shifted = self._accesses.address[:count] - np.uint64((start - WIDEST) % 2**64)
        rows = np.flatnonzero(shifted < length + WIDEST)
        places = shifted[rows].astype(np.int64) - WIDEST
        overlaps = places + self._accesses.width[rows] > 0
        return Accesses(*(column[rows[overlaps]] for column in self._accesses)), places[overlaps]

    def last_writers(self, start: int, length: int, before: int) -> np.ndarray:
        accesses, places = self.touching(start, length, before)
        stores = Accesses(*(column[accesses.is_store] for column in accesses))
        image = _blank_image(length)
        replay(stores, places[accesses.is_store], image, np.zeros(len(stores.ids), bool))
        return np.unique(image.event[image.event != vocabulary.ABSENT])

    def contents(self, start: int, length: int, before: int) -> pd.DataFrame:
        first, skipped = divmod(start, _BLOCK)
        value, state = self._initial(np.uint64(first) + np.arange(length // _BLOCK + 2, dtype=np.uint64))
        wanted = slice(skipped, skipped + length)
        image = _blank_image(length)._replace(value=value[wanted], state=state[wanted])
        accesses, places = self.touching(start, length, before)
        replay(accesses, places, image, np.zeros(len(places), bool))
        return pd.DataFrame(
            {
                "address": np.uint64(start) + np.arange(length, dtype=np.uint64),
                "value": nullable(image.value, image.state == UNKNOWN),
                "state": categorical(image.state, STATES),
                "event": nullable(image.event, image.event == vocabulary.ABSENT),
                "untraced_write": image.untraced,
            },
            copy=False,
        )

    def contradicting_loads(self) -> np.ndarray:
        """Replays everything, over an image that holds only the blocks in use, in order of address."""
        address = self._accesses.address
        numbers, used = pd.factorize(address // np.uint64(_BLOCK))
        blocks = np.union1d(used, used + np.uint64(1))
        places = (np.searchsorted(blocks, used) * _BLOCK)[numbers] + (address.view(np.int64) & _BLOCK - 1)
        value, state = self._initial(blocks)
        contradicts = np.zeros(len(places), bool)
        replay(self._accesses, places, _blank_image(0)._replace(value=value, state=state), contradicts)
        return self._accesses.ids[contradicts]

    def _initial(self, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value and state of each byte in these ascending blocks, when the module starts."""

        def bytes_below(address: int) -> int:
            block, within = divmod(address, _BLOCK)
            count = int(blocks.searchsorted(np.uint64(min(block, 2**64 - 1))))
            return count * _BLOCK + (within if count < len(blocks) and blocks[count] == block else 0)

        value, state = np.zeros(len(blocks) * _BLOCK, np.uint8), np.zeros(len(blocks) * _BLOCK, np.int8)
        state[: bytes_below(self._zeroed_bytes)] = INITIAL
        for start, data in self._segments:
            places = np.arange(bytes_below(start), bytes_below(start + len(data)))
            offsets = (blocks[places // _BLOCK] * np.uint64(_BLOCK) - np.uint64(start)).view(np.int64)
            value[places] = np.frombuffer(data, np.uint8)[offsets + places % _BLOCK]
            state[places] = INITIAL
        return value, state


def _blank_image(length: int) -> Image:
    events = np.full(length, vocabulary.ABSENT, np.int64)
    return Image(np.zeros(length, np.uint8), np.zeros(length, np.int8), events, np.zeros(length, bool))
