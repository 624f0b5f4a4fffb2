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
from explorer.core.text_scan import (
    FAILED,
    Text,
    byte,
    decimal,
    expect,
    expect_line_end,
    hex_digits,
    line_end,
    literal,
    spaces,
    starts,
    token_end,
    trimmed_end,
)
from explorer.wasm import vocabulary
from explorer.wasm.parsing.repeats import intern, line_hash, repeats
from explorer.wasm.parsing.value_scan import global_value, memory_value, plain_number

_LIFTOFF, _TURBOFAN, _FUNC = literal("liftoff"), literal("turbofan"), literal("func")
_BODY_OFFSET, _MODULE_OFFSET = literal("+0x"), literal(":0x")
_MEM, _LOAD, _STORE, _FROM, _TO = (literal(word) for word in ("mem", "load", "store", "from", "to"))
_GLOBAL, _GET, _SET, _VAL = literal("global."), literal("get "), literal("set "), literal("val:")
_SECOND_WORD, _F16, _MEMORY = literal(" opcode"), literal("f16"), literal("memory")
_COLON, _DOTS, _WASM, _FUNCTION = literal(":"), literal("..."), literal("wasm-fun"), literal("ction[")
_INDEX_END, _NAME_END, _OPEN, _CLOSE = literal("]"), literal('" {'), literal("{"), literal("}")
_ARROW, _UNSUPPORTED, _TYPE = literal("->"), literal("Unsuppor"), literal("ted type")
_ZEROS = literal("00000000")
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
    event.dialect = vocabulary.NODE_16 if has_colon else vocabulary.NODE_26
    event.function, at = _index(text, at + has_colon)
    if has_colon and starts(text, at, _BODY_OFFSET):
        event.dialect, at = vocabulary.NODE_12, at + 3
    else:
        at = expect(text, at, _MODULE_OFFSET)
    event.position, at = hex_digits(text, at, at + 8)
    return spaces(text, at)


@compiled(helper=True)
def _access_head(text: Text, at: int, event: Any, slots: np.ndarray, words: np.ndarray) -> int:
    """From after the tier up to the address, or to a global's value: all that is the same on every visit."""
    at = _site(text, at, event)
    is_memory = event.dialect != vocabulary.NODE_26 and not starts(text, at, _GLOBAL)
    if starts(text, at, _MEM) and not starts(text, at, _MEMORY):
        is_memory = True
        if event.dialect == vocabulary.NODE_16:
            event.dialect, at = vocabulary.NODE_25, expect(text, at + 3, _COLON)
        else:
            at += 3
        event.index, at = _index(text, at)
        at = spaces(text, at)

    opcode = opcode_end = at
    if event.dialect == vocabulary.NODE_26 or not is_memory:
        opcode_end = token_end(text, at)
        if starts(text, opcode_end, _SECOND_WORD):
            opcode_end += _SECOND_WORD[2]
    else:
        at = at + 4 if starts(text, at, _LOAD) else expect(text, at, _STORE)
    if at == FAILED:
        return FAILED
    if opcode_end > opcode:
        event.word, at = intern(text, opcode, opcode_end, slots, words), opcode_end
    at = spaces(text, at)

    if is_memory:
        if starts(text, opcode_end - 3, _F16):
            event.flags = vocabulary.HALF_FLOAT_OPCODE
        event.kind = vocabulary.LOAD if starts(text, at, _FROM) else vocabulary.STORE
        return at + 4 if event.kind == vocabulary.LOAD else expect(text, at, _TO)

    event.dialect = max(event.dialect, vocabulary.NODE_25)
    direction = expect(text, opcode, _GLOBAL)
    event.kind = vocabulary.GLOBAL_UNKNOWN
    if starts(text, direction, _GET):
        event.kind = vocabulary.GLOBAL_GET
    elif starts(text, direction, _SET):
        event.kind = vocabulary.GLOBAL_SET
    event.index, at = _index(text, at)
    return expect(text, spaces(text, at), _VAL)


@compiled(helper=True)
def _address_and_value(text: Text, start: int, event: Any) -> int:
    at = start + 8 if starts(text, start, _ZEROS) and event.dialect != vocabulary.NODE_12 else start
    if event.dialect == vocabulary.NODE_12 or event.dialect == vocabulary.NODE_26:
        event.address, at = hex_digits(text, at, start + 16)
    else:
        event.address, at = decimal(text, at)
    if at - start < (8 if event.dialect == vocabulary.NODE_12 else 16):
        return FAILED
    label_end = expect(text, spaces(text, at), _VAL)
    start = spaces(text, label_end)
    at = memory_value(text, start, event)
    if event.dialect == vocabulary.NODE_16:
        # Node 24 differs only in padding the type's name to four places, which s128 fills anyway.
        if event.type == vocabulary.S128:
            event.dialect = vocabulary.ABSENT
        elif event.type == vocabulary.F16 or start - label_end == (3 if event.type == vocabulary.I8 else 2):
            event.dialect = vocabulary.NODE_24
    elif event.dialect == vocabulary.NODE_26 and event.type == vocabulary.ABSENT:
        # Nothing is printed for an f16, so only the opcode tells it from a cut line.
        event.type, event.width = vocabulary.F16, 2
        return start if event.flags & vocabulary.HALF_FLOAT_OPCODE else FAILED
    return at


@compiled(helper=True)
def _call_or_return(text: Text, at: int, event: Any, slots: np.ndarray, words: np.ndarray) -> int:
    event.index, at = _index(text, at)
    at = spaces(text, expect(text, at, _COLON))
    if at == FAILED or event.index == 0:
        return FAILED
    if starts(text, at, _DOTS):
        at += 3
    if starts(text, at, _CLOSE):
        event.kind, event.flags = vocabulary.RETURN, vocabulary.OPEN_ENDED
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
    event.kind, event.tier = (
        vocabulary.CALL,
        vocabulary.LIFTOFF if mark == _LIFTOFF_MARK else vocabulary.TURBOFAN,
    )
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


@compiled(helper=True)
def _head(text: Text, at: int, event: Any, slots: np.ndarray, words: np.ndarray) -> int:
    """The head of an access, or the whole of a call or return."""
    event.function = event.position = event.index = event.flags = event.kind = 0
    event.word = event.tier = event.dialect = vocabulary.ABSENT
    at = spaces(text, at)
    if starts(text, at, _LIFTOFF):
        event.tier, at = vocabulary.LIFTOFF, at + 7
    elif starts(text, at, _TURBOFAN):
        event.tier, at = vocabulary.TURBOFAN, at + 8
    elif byte(text, at) == _NO_TIER:
        at += 1
    else:
        return _call_or_return(text, at, event, slots, words)
    return _access_head(text, at, event, slots, words)


@compiled(helper=True)
def _copy_head(source: Any, to: Any) -> None:
    to.function, to.position, to.index, to.word = source.function, source.position, source.index, source.word
    to.kind, to.tier, to.dialect, to.flags = source.kind, source.tier, source.dialect, source.flags


@compiled
def scan(
    text: Text,
    at: int,
    end: int,
    events: np.ndarray,
    rejects: np.ndarray,
    slots: np.ndarray,
    words: np.ndarray,
    heads: np.ndarray,
) -> tuple[int, int, int]:
    """Read whole lines from `at` to `end`. Returns the number of events, of rejected lines and of lines.

    Programs loop, so most lines begin as an earlier one did. `heads`, which starts zeroed, keeps those
    beginnings as half-filled events with their place in the text.
    """
    event_count = reject_count = line = 0
    while at < end:
        event, head = events[event_count], heads[line_hash(text, at) & (len(heads) - 1)]
        event.address = event.bits = event.bits_high = event.int_value = event.width = 0
        event.type, event.float_value = vocabulary.ABSENT, np.nan
        known_start, known_end = int(head.text_start), int(head.text_end)
        if known_end and repeats(text, at, known_start, known_end):
            _copy_head(head, event)
            stop = at + known_end - known_start
        else:
            stop = _head(text, at, event, slots, words)
            if stop != FAILED and event.kind < vocabulary.CALL:
                _copy_head(event, head)
                head.text_start, head.text_end = at, stop
        if event.kind <= vocabulary.STORE:
            stop = _address_and_value(text, spaces(text, stop), event)
        elif event.kind < vocabulary.CALL:
            stop = global_value(text, spaces(text, stop), event)

        stop, event.line = expect_line_end(text, stop), line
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
