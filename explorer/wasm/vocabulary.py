"""The numbers that stand for kinds, tiers, dialects and types, and the record that the scan fills."""

import numpy as np

KINDS = ("load", "store", "global.get", "global.set", "global.unknown", "call", "return")
LOAD, STORE, GLOBAL_GET, GLOBAL_SET, GLOBAL_UNKNOWN, CALL, RETURN = range(len(KINDS))

TIERS = ("liftoff", "turbofan")
LIFTOFF, TURBOFAN = range(len(TIERS))

# Each is named after the first Node release known to print it.
DIALECTS = ("Node 12", "Node 16", "Node 24", "Node 25", "Node 26")
NODE_12, NODE_16, NODE_24, NODE_25, NODE_26 = range(len(DIALECTS))

# Reference types that a trace names, such as externref, get the codes after REF.
TYPES = ("i8", "i16", "i32", "i64", "f16", "f32", "f64", "s128", "v128", "ref")
I8, I16, I32, I64, F16, F32, F64, S128, V128, REF = range(len(TYPES))
WIDTHS = np.array([1, 2, 4, 8, 2, 4, 8, 16, 16], dtype=np.uint8)

ATTRIBUTIONS = ("trusted", "doubtful", "repaired", "unknown")
TRUSTED, DOUBTFUL, REPAIRED, UNKNOWN = range(len(ATTRIBUTIONS))

# Who printed a line: V8, or the recorder for an instruction or for the host.
ORIGINS = ("v8", "instruction", "host")
V8, INSTRUCTION, HOST = range(len(ORIGINS))

ABSENT = -1

# `float_value` is NaN where there is no float. A NaN that was printed with no bits has this payload instead.
PRINTED_NAN = np.uint64(0x7FF8_0000_0000_0001)

# An event's flags.
HAS_BITS = 1
HAS_INTEGER = 2
FLOAT_FROM_TEXT = 4  # the decimal is all there is
FLOAT_TO_CHECK = 8  # the bits are short, so only the decimal can show that none were cut off
OPEN_ENDED = 16  # the line would also be valid had its end been cut off
HALF_FLOAT_OPCODE = 32

EVENT = np.dtype(
    [
        ("address", "u8"),
        ("bits", "u8"),
        ("bits_high", "u8"),
        ("int_value", "i8"),
        ("float_value", "f8"),
        ("line", "u4"),
        ("function", "u4"),
        ("position", "u4"),
        ("index", "u4"),  # of the memory or the global; the depth of a call or return
        ("word", "i4"),  # the opcode, or a call's name, as an index of the chunk's words
        ("type", "i4"),
        ("text_start", "u4"),  # the value's decimal, or a reference's type name
        ("text_end", "u4"),
        ("kind", "i1"),
        ("tier", "i1"),
        ("dialect", "i1"),
        ("width", "u1"),
        ("flags", "u1"),
    ],
    align=True,
)
SPAN = np.dtype([("start", "u4"), ("end", "u4"), ("line", "u4")])
WORD = np.dtype([("hash", "u8"), ("start", "u4"), ("end", "u4")])
