"""The compiled walk that rebuilds call stacks from depth numbers."""

import numpy as np

from explorer.core.compiler import compiled
from explorer.wasm.vocabulary import ABSENT, CALL, RETURN

# How many frames an exception is looked for, which keeps a trace of mixed threads from taking squared time.
_DEEPEST_CATCH = 1024


@compiled
def match_calls(
    kind: np.ndarray,
    depth: np.ndarray,
    function: np.ndarray,
    owner: np.ndarray,
    last: np.ndarray,
    stack: np.ndarray,
    breaks: np.ndarray,
) -> int:
    """Fill in the call that each event belongs to (for a call, its caller) and each call's `last` event.

    Tail calls, exceptions and traps print no return, so a line at some depth ends all deeper frames.
    `breaks` gets the events whose depth no single thread could have reached; their count is returned.
    """
    height = break_count = 0
    level = ABSENT
    for event in range(len(kind)):
        kept = height
        if kind[event] >= CALL:
            outer = np.int64(depth[event]) - (kind[event] == CALL)
            if level != ABSENT and outer > level:
                breaks[break_count] = event
                break_count += 1
            while kept and depth[stack[kept - 1]] > outer:
                kept -= 1
            is_owned = kept > 0 and depth[stack[kept - 1]] == outer
            level = np.int64(depth[event]) - (kind[event] == RETURN)
        else:
            while kept and height - kept < _DEEPEST_CATCH and function[stack[kept - 1]] != function[event]:
                kept -= 1
            is_owned = kept > 0 and function[stack[kept - 1]] == function[event]
            if not is_owned:
                kept = height

        if 0 < kept < height and function[stack[kept - 1]] == function[stack[height - 1]]:
            # A function caught what its own deeper call threw, so either may have made the last accesses.
            earlier = event - 1
            while kind[earlier] < CALL and owner[earlier] == stack[height - 1]:
                owner[earlier] = ABSENT
                earlier -= 1
        while height > kept:
            height -= 1
            last[stack[height]] = event - 1
        owner[event] = stack[height - 1] if is_owned else ABSENT
        if kind[event] == CALL:
            stack[height] = event
            height += 1
        elif kind[event] == RETURN and is_owned:
            height -= 1
            last[stack[height]] = event
    return break_count
