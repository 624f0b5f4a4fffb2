"""The compiled walk that follows each pointer from its block through locals, arguments and memory."""

from typing import NamedTuple

import numpy as np

from explorer.core.compiler import compiled
from explorer.wasm.heap.block_scan import Events
from explorer.wasm.vocabulary import ABSENT, CALL, LOAD, RETURN, STORE

POINTER_BYTES = 4


class Uses(NamedTuple):
    """The accesses and calls of the code, as `FunctionAddends` describes them."""

    of_event: np.ndarray
    """Each event's row in the next three, or ABSENT."""
    slot: np.ndarray
    first_operand: np.ndarray
    operand_count: np.ndarray
    addends: np.ndarray
    """The two slots of each operand, or ABSENT."""
    first_slot: np.ndarray
    """For each event that is a call, where the slots of its frame begin."""
    by_host: np.ndarray
    """Whether each event is a call that the host may have made."""


class Held(NamedTuple):
    """The block that each slot, or each word of memory, points into, and the event that set it."""

    block: np.ndarray
    since: np.ndarray


@compiled(helper=True)
def _operand_block(uses: Uses, slots: Held, use: int, operand: int, base: int, valid_from: int) -> int:
    """Return the block of the one addend that has any."""
    if use == ABSENT or operand >= uses.operand_count[use]:
        return ABSENT
    found = ABSENT
    for slot in uses.addends[uses.first_operand[use] + operand]:
        if slot != ABSENT and slots.since[base + slot] >= valid_from and slots.block[base + slot] != ABSENT:
            if found != ABSENT:
                return ABSENT
            found = slots.block[base + slot]
    return found


@compiled
def follow_pointers(
    events: Events,
    pointee: np.ndarray,
    uses: Uses,
    slots: Held,
    words: Held,
    valid_from: np.ndarray,
    through: np.ndarray,
) -> None:
    """Fill in `through`: the block from which each access got its address, or each call its first argument.

    A value of unknown descent is taken to be of the block that it points into now, which accuses nobody.
    `valid_from` is room for the event, by call, before which the slots of that frame are out of date.
    """
    words_from = 0
    for event in range(len(events.kind)):
        kind, owner, use = events.kind[event], events.owner[event], uses.of_event[event]
        base, since = (uses.first_slot[owner], valid_from[owner]) if owner != ABSENT else (0, event)
        through[event] = _operand_block(uses, slots, use, 0, base, since)
        word, block = events.address[event] // POINTER_BYTES, pointee[event]
        is_word = events.width[event] == POINTER_BYTES and events.address[event] % POINTER_BYTES == 0
        if kind == CALL:
            valid_from[event] = event
            if uses.by_host[event]:
                # The host may have written a new pointer over an equal one, which no recording shows.
                words_from = event
            if use == ABSENT:
                # With its site unknown, the result may overwrite any slot of the caller's.
                valid_from[owner if owner != ABSENT else event] = event
                continue
            for operand in range(uses.operand_count[use]):
                slot = uses.first_slot[event] + operand
                slots.block[slot], slots.since[slot] = (
                    _operand_block(uses, slots, use, operand, base, since),
                    event,
                )
        elif kind == STORE:
            last = (events.address[event] + events.width[event] - 1) // POINTER_BYTES
            words.since[word : last + 1] = 0
            descent = _operand_block(uses, slots, use, 1, base, since)
            if is_word and events.value[event] and word < len(words.block):
                words.block[word], words.since[word] = block if descent == ABSENT else descent, event
        elif kind == LOAD and is_word and word < len(words.block) and words.since[word] > words_from:
            block = words.block[word] if events.value[words.since[word]] == events.value[event] else block
        elif kind == RETURN and owner != ABSENT and events.owner[owner] != ABSENT:
            use, base = uses.of_event[owner], uses.first_slot[events.owner[owner]]
        if kind != CALL and use != ABSENT and uses.slot[use] != ABSENT:
            slots.block[base + uses.slot[use]], slots.since[base + uses.slot[use]] = block, event
