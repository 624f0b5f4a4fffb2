"""The compiled scan of a chunk of trace lines.

    Node 12  liftoff     func:     0+0x16     store to 00000014 val: i32:-2 / fffffffe
    Node 16  liftoff     func:     0:0x4d     store to 0000000000000020 val: i32:-2 / fffffffe
    Node 24  liftoff     func:     0:0x4d    store to 0000000000000020 val:  i32:4294967294 / fffffffe
    Node 25  liftoff     func:     0:0x4d   mem:0  store to 0000000000000020 val:  i32:4294967294 / fffffffe
             liftoff     func:     1:0xb7   global.set 1 val: -2
    Node 26  liftoff  func     0:0x4d   mem 0 i32.store    to   0000000000000014 val:  i32:20 / 0x14
             liftoff  func     1:0xb7   global.set 1 val: i32:-2
    Calls       2:  ~wasm-function[1] "make_word" {
                2:  } -> 10

The address is decimal in Node 16 to 25 and hex otherwise; only the line's shape says which.
"""

from typing import Any

import numpy as np

from explorer.core.compiler import compiled
from explorer.wasm import codes
from explorer.wasm.tokens import (
    FAILED,
    Text,
    byte,
    decimal,
    expect,
    expect_line_end,
    hex_digits,
    intern,
    line_end,
    literal,
    spaces,
    starts,
    token_end,
    trimmed_end,
)
from explorer.wasm.values import global_value, memory_value, plain_number

_LIFTOFF, _TURBOFAN, _FUNC = literal("liftoff"), literal("turbofan"), literal("func")
_BODY_OFFSET, _MODULE_OFFSET = literal("+0x"), literal(":0x")
_MEM, _LOAD, _STORE, _FROM, _TO = (literal(word) for word in ("mem", "load", "store", "from", "to"))
_GLOBAL, _GET, _SET, _VAL = literal("global."), literal("get "), literal("set "), literal("val:")
_SECOND_WORD, _F16, _MEMORY = literal(" opcode"), literal("f16"), literal("memory")
_COLON, _DOTS, _WASM, _FUNCTION = literal(":"), literal("..."), literal("wasm-fun"), literal("ction[")
_INDEX_END, _NAME_END, _OPEN, _CLOSE = literal("]"), literal('" {'), literal("{"), literal("}")
_ARROW, _UNSUPPORTED, _TYPE = literal("->"), literal("Unsuppor"), literal("ted type")
_NO_TIER, _LIFTOFF_MARK, _TURBOFAN_MARK, _QUOTE = b'?~*"'
_MOST_UINT32 = np.uint64(2**32 - 1)


@compiled(helper=True)
def _index(text: Text, at: int) -> tuple[np.uint64, int]:
    value, at = decimal(text, spaces(text, at))
    return value, at if value <= _MOST_UINT32 else FAILED


@compiled(helper=True)
def _site(text: Text, at: int, event: Any) -> int:
    """`func: 7:0x46f`, whose punctuation tells the oldest and the newest dialect from the rest."""
    at = expect(text, spaces(text, at), _FUNC)
    has_colon = starts(text, at, _COLON)
    event.dialect = codes.NODE_16 if has_colon else codes.NODE_26
    event.function, at = _index(text, at + has_colon)
    if has_colon and starts(text, at, _BODY_OFFSET):
        event.dialect, at = codes.NODE_12, at + 3
    else:
        at = expect(text, at, _MODULE_OFFSET)
    event.position, at = hex_digits(text, at, at + 8)
    return spaces(text, at)


@compiled(helper=True)
def _memory_access(text: Text, at: int, event: Any) -> int:
    """From the verb on."""
    if event.dialect != codes.NODE_26:
        at = spaces(text, at + 4 if starts(text, at, _LOAD) else expect(text, at, _STORE))
    event.kind = codes.LOAD if starts(text, at, _FROM) else codes.STORE
    start = spaces(text, at + 4 if event.kind == codes.LOAD else expect(text, at, _TO))
    if event.dialect == codes.NODE_12 or event.dialect == codes.NODE_26:
        event.address, at = hex_digits(text, start, start + 16)
    else:
        event.address, at = decimal(text, start)
    if at - start < (8 if event.dialect == codes.NODE_12 else 16):
        return FAILED
    label_end = expect(text, spaces(text, at), _VAL)
    start = spaces(text, label_end)
    at = memory_value(text, start, event)
    if event.dialect == codes.NODE_16:
        # Node 24 differs only in padding the type's name to four places, which s128 fills anyway.
        if event.type == codes.S128:
            event.dialect = codes.ABSENT
        elif event.type == codes.F16 or start - label_end == (3 if event.type == codes.I8 else 2):
            event.dialect = codes.NODE_24
    if event.dialect == codes.NODE_26 and event.type == codes.ABSENT:
        return start  # only f16 has no value here, which the caller checks by the opcode
    return at


@compiled(helper=True)
def _access(text: Text, at: int, event: Any, slots: np.ndarray, words: np.ndarray) -> int:
    """A memory or global line, from after its tier."""
    at = _site(text, at, event)
    is_memory = event.dialect != codes.NODE_26 and not starts(text, at, _GLOBAL)
    if starts(text, at, _MEM) and not starts(text, at, _MEMORY):
        is_memory = True
        if event.dialect == codes.NODE_16:
            event.dialect, at = codes.NODE_25, expect(text, at + 3, _COLON)
        else:
            at += 3
        event.index, at = _index(text, at)
        at = spaces(text, at)

    opcode, opcode_end = at, at
    if event.dialect == codes.NODE_26 or not is_memory:
        opcode_end = token_end(text, at)
        if starts(text, opcode_end, _SECOND_WORD):
            opcode_end += _SECOND_WORD[2]
        at = spaces(text, opcode_end)
    if at == FAILED:
        return FAILED
    if opcode_end > opcode:
        event.word = intern(text, opcode, opcode_end, slots, words)

    if is_memory:
        at = _memory_access(text, at, event)
        if event.dialect == codes.NODE_26 and event.type == codes.ABSENT:
            event.type, event.width = codes.F16, 2
            return at if starts(text, opcode_end - 3, _F16) else FAILED
        return at

    event.dialect = max(event.dialect, codes.NODE_25)
    direction = expect(text, opcode, _GLOBAL)
    event.kind = codes.GLOBAL_UNKNOWN
    if starts(text, direction, _GET):
        event.kind = codes.GLOBAL_GET
    elif starts(text, direction, _SET):
        event.kind = codes.GLOBAL_SET
    event.index, at = _index(text, at)
    return global_value(text, spaces(text, expect(text, spaces(text, at), _VAL)), event)


@compiled(helper=True)
def _call_or_return(text: Text, at: int, event: Any, slots: np.ndarray, words: np.ndarray) -> int:
    event.index, at = _index(text, at)
    at = spaces(text, expect(text, at, _COLON))
    if at == FAILED or event.index == 0:
        return FAILED
    if starts(text, at, _DOTS):
        at += 3
    if starts(text, at, _CLOSE):
        event.kind, event.flags = codes.RETURN, codes.OPEN_ENDED
        at = spaces(text, at + 1)
        if not starts(text, at, _ARROW):
            return at
        at = spaces(text, at + 2)
        if starts(text, at, _UNSUPPORTED):
            return expect(text, at + 8, _TYPE)
        return plain_number(text, at, event)

    mark = byte(text, at)
    if mark != _LIFTOFF_MARK and mark != _TURBOFAN_MARK:
        return FAILED
    event.kind, event.tier = codes.CALL, codes.LIFTOFF if mark == _LIFTOFF_MARK else codes.TURBOFAN
    start = expect(text, expect(text, at + 1, _WASM), _FUNCTION)
    event.function, at = _index(text, start)
    at = spaces(text, expect(text, at, _INDEX_END))
    if byte(text, at) != _QUOTE:
        return expect(text, at, _OPEN)
    # Names are not escaped, so one ends only where its line does.
    end = trimmed_end(text, at)
    if end - 3 <= at or not starts(text, end - 3, _NAME_END):
        return FAILED
    event.word = intern(text, start, end - 3, slots, words)
    return end


@compiled
def scan(
    text: Text,
    at: int,
    end: int,
    events: np.ndarray,
    rejects: np.ndarray,
    slots: np.ndarray,
    words: np.ndarray,
) -> tuple[int, int, int]:
    """Read whole lines from `at` to `end`. Returns the number of events, of rejected lines and of lines."""
    event_count = reject_count = line = 0
    while at < end:
        event = events[event_count]
        event.address = event.bits = event.bits_high = event.int_value = 0
        event.function = event.position = event.index = event.width = event.flags = 0
        event.word = event.type = event.tier = event.dialect = codes.ABSENT
        event.float_value, event.line = np.nan, line

        start = after_tier = spaces(text, at)
        if starts(text, start, _LIFTOFF):
            event.tier, after_tier = codes.LIFTOFF, start + 7
        elif starts(text, start, _TURBOFAN):
            event.tier, after_tier = codes.TURBOFAN, start + 8
        elif byte(text, start) == _NO_TIER:
            after_tier = start + 1
        if after_tier > start:
            stop = _access(text, after_tier, event, slots, words)
        else:
            stop = _call_or_return(text, start, event, slots, words)

        stop = expect_line_end(text, stop)
        if stop != FAILED:
            event_count += 1
        else:
            stop = line_end(text, at)
            if expect_line_end(text, at) == FAILED:
                reject = rejects[reject_count]
                reject.start, reject.end, reject.line = at, trimmed_end(text, at), line
                reject_count += 1
        at = stop + 1
        line += 1
    return event_count, reject_count, line
