"""The cases of Sulong's ReadPolyglotArrayTest, and others worked out from its read rules."""

import math
from collections import namedtuple
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from explorer import ExplorerError, interop
from explorer.interop import ForeignReadError, array, pointer, read, struct, union

BYTES = [0xCA, 0xFE, 0xFE, 0xED, 0x12, 0x34, 0x56, 0x78]
X = 0xCAFEFEED - 2**32
L = 0xCAFEFEED12345678 - 2**64
THING = SimpleNamespace(name="thing")

SHAPE = struct(
    tag="i8",
    w="double",
    pts=array(struct(x="i32", y="i32"), 3),
    raw=array("i8", 6),
    next=pointer("struct shape"),
    tail=array("i16"),
)
POINTS = [{"x": -1, "y": 2}, {"x": 3, "y": 4}, {"x": 5, "y": 6}]
VALUE = {
    "tag": 7,
    "w": 42.0,
    "pts": POINTS,
    "raw": bytes([1, 2, 3, 4, 5, 6]),
    "next": THING,
    "tail": [7, 8, 9],
}


def elements(kind):
    return array(kind) if kind else None


def names(done):
    return [warning.partition(":")[0] for warning in done.warnings]


@pytest.mark.parametrize(
    ("contents", "kind", "load", "offset", "expected"),
    [
        (BYTES, "i8", "i16", 2, 0xEDFE - 2**16),
        (BYTES, "i8", "i32", 0, 0xEDFEFECA - 2**32),
        (BYTES, "i8", "i32", 4, 0x78563412),
        (BYTES, "i8", "i64", 0, 0x78563412EDFEFECA),
        (BYTES, "i8", "pointer", 0, 0x78563412EDFEFECA),
        (BYTES, None, "i32", 0, 0xCA),
        (bytes(BYTES), None, "i32", 0, 0xCA),
        (BYTES, None, "double", 0, 202.0),
        ([X], "i8", "i32", 0, 0xED),
        ([X], None, "i8", 0, 0xED - 2**8),
        ([X], None, "i16", 0, 0xFEED - 2**16),
        ([X], None, "i64", 0, 0xFFFFFFFFCAFEFEED - 2**64),
        ([X], None, "float", 0, -889258240.0),
        ([X], "i32", "float", 0, -8355702.5),
        ([0xCAFEFEED], "i32", "float", 0, 3405709056.0),
        ([X], "i16", "i16", 0, 0xFEED - 2**16),
        ([L], "i64", "pointer", 0, 0xCAFEFEED12345678),
        ([0xCAFEFEED12345678], "i64", "i64", 0, L),
        ([math.pi], None, "i32", 0, 3),
        ([np.float32(math.pi)], "float", "i32", 0, 0x40490FDB),
        (np.array([math.pi], np.float32), "float", "i32", 0, 0x40490FDB),
        ([math.pi], "float", "i32", 0, 3),
        ([math.pi], "double", "i64", 0, 0x400921FB54442D18),
        ([THING], "pointer", "i64", 0, THING),
        ([3], "float", "i32", 0, 0x40400000),
        ([-0.0], "i32", "float", 0, -0.0),
        ([0, 0, 0x80, 0x3F], "i8", "float", 0, 1.0),
    ],
)
def test_arrays(contents, kind, load, offset, expected):
    assert repr(read(contents, elements(kind), offset, load).value) == repr(expected)


@pytest.mark.parametrize(
    ("value", "load", "expected"),
    [
        (-2.9, "i32", -2),
        (math.nan, "i64", 0),
        (1e30, "i32", 2**31 - 1),
        (-math.inf, "i64", -(2**63)),
        (1e30, "i16", -1),
        (300.7, "i8", 44),
        (1e300, "float", math.inf),
        (2**60 + 2**36 + 1, "float", float(2**60 + 2**37)),
        (True, "double", 1.0),
        (np.True_, "i32", 1),
        (0.5, "i1", True),
        (256, "i1", True),
        (0, "i1", False),
        ("€", "i32", 0x20AC),
        ("€", "i8", 0xAC - 256),
        ("A", "float", 65.0),
        ("text", "pointer", "text"),
        (None, "i64", None),
        (Fraction(6, 2), "i8", 3),
        (2**70, "double", float(2**70)),
    ],
)
def test_loose_conversion(value, load, expected):
    done = read([value], None, 0, load)
    assert (repr(done.value), done.exact) == (repr(expected), False)


def test_a_pointer_is_native_or_managed():
    assert read([8], array("i64"), 0, "pointer").result == "native address"
    boxed = read([8], None, 0, "pointer")
    assert (boxed.result, names(boxed)) == ("managed pointer", ["boxed number"])


@pytest.mark.parametrize(
    ("contents", "kind", "load", "offset", "text"),
    [
        ([1, 2, 3, 4], "i8", "i32", 4, "Invalid array index 4"),
        ([X], "i16", "i8", 0, "Cannot read 1 byte(s) from foreign object of element size 2"),
        ([X], "i16", "i32", 0, "Cannot read 4 byte(s) from foreign object of element size 2"),
        ([L], "i64", "i32", 0, "Cannot read 4 byte(s) from foreign object of element size 8"),
        (
            [np.float32(3)],
            "float",
            "double",
            0,
            "Cannot read 8 byte(s) from foreign object of element size 4",
        ),
        ([True] * 4, "i1", "i32", 0, "Cannot read 4 byte(s) from foreign object of element size 1"),
        ([math.pi], "double", "pointer", 0, "Cannot convert a double to POINTER"),
        ([THING], "pointer", "double", 0, "Cannot convert a pointer to DOUBLE"),
        ([1, 2], "i32", "i32", 6, "cannot read from non-structured type with offset 2"),
        ([1, 2], "i32", "i32", -4, f"Invalid array index {2**62 - 1}"),
        ([1, 2], "i8", "i8", -1, "Invalid array index -1"),
        ({0: 1}, None, "i8", 0, "Cannot read array element 0"),
        ("text", "i8", "i32", 0, "Cannot read array element 0"),
        (["ab"], None, "i32", 0, "Expected number but got string."),
        (["😀"], None, "i64", 0, "Expected number but got string."),
        ([None], None, "i32", 0, "Polyglot object None cannot be converted to i32"),
        ([None], None, "i16", 0, None),
        ([True], "i1", "i8", 0, None),
        ([1], "i8", "i1", 0, None),
        ([Fraction(1, 2)], None, "i32", 0, None),
    ],
)
def test_errors_carry_sulongs_text(contents, kind, load, offset, text):
    with pytest.raises(ForeignReadError) as caught:
        read(contents, elements(kind), offset, load)
    assert caught.value.sulong_text == text
    assert (text or "internal error") in str(caught.value)
    assert caught.value.steps


def test_two_doubles():
    complex_number = struct(re="double", im="double")
    assert read({"re": 42.0, "im": 0.0}, complex_number, 0, "i64").value == 0x4045000000000000


def test_members_are_laid_out_as_in_c():
    assert [member.offset for member in SHAPE.members] == [0, 8, 16, 40, 48, 56]
    assert SHAPE.byte_size == 56
    placed = struct("point", ("x", "i32", 8), ("y", "i16"))
    assert (placed.name, [member.offset for member in placed.members]) == ("struct point", [8, 12])
    assert struct([("x", "i32")]) == struct({"x": "i32"}) == struct(x="i32")


@pytest.mark.parametrize(
    ("load", "offset", "path", "expected", "warnings"),
    [
        ("i64", 8, ".w", 0x4045000000000000, []),
        ("i32", 28, ".pts[1].y", 4, []),
        ("i64", 16, ".pts[0].x", -1, ["wide load of a narrow member"]),
        ("i32", 42, ".raw[2]", 0x06050403, []),
        ("i32", 44, ".raw[4]", 0x0605, ["zero fill"]),
        ("pointer", 48, ".next", THING, []),
        ("i16", 60, ".tail[2]", 9, []),
        ("i32", 8, ".w", 42, ["numeric conversion"]),
    ],
)
def test_paths(load, offset, path, expected, warnings):
    done = read(VALUE, SHAPE, offset, load)
    assert (done.path, done.value, names(done)) == (path, expected, warnings)
    assert sum(step.warning for step in done.steps) == len(warnings)
    assert done.pointee == ("struct shape" if load == "pointer" else None)


@pytest.mark.parametrize(
    ("value", "load", "offset", "text"),
    [
        (VALUE, "i32", 4, "invalid struct access"),
        (VALUE, "i8", 46, "invalid struct access"),
        (VALUE, "i8", -1, "invalid struct access"),
        (VALUE, "i32", 12, "cannot read from non-structured type with offset 4"),
        (VALUE, "i32", 60, "Cannot read 4 byte(s) from foreign object of element size 2"),
        ({}, "i32", 16, "Member 'pts' not found"),
        ([], "i32", 16, "Cannot read member 'pts'"),
        ({}, "i8", 0, "Cannot read member 'tag'"),
        ([], "i8", 0, "Member 'tag' not found"),
        ({"pts": 5}, "i32", 24, "Cannot acess array element 1"),
        ({"pts": []}, "i32", 24, "Invalid array index 1"),
    ],
)
def test_errors_on_the_way(value, load, offset, text):
    with pytest.raises(ForeignReadError) as caught:
        read(value, SHAPE, offset, load)
    assert caught.value.sulong_text == text


def test_steps_close_in_on_the_bytes():
    steps = read(VALUE, SHAPE, 28, "i32").steps
    assert [(step.action, step.span.start, step.span.end) for step in steps] == [
        ("load", 28, 32),
        ("choose member", 16, 40),
        ("read member", 16, 40),
        ("choose element", 24, 32),
        ("read element", 24, 32),
        ("choose member", 28, 32),
        ("read member", 28, 32),
        ("convert exactly", 28, 32),
    ]


def test_in_a_union_the_first_member_wide_enough_wins():
    either = union(word="i32", bytes=array("i8", 8))
    value = {"word": 1, "bytes": bytes(range(8))}
    assert [read(value, either, offset, "i8").path for offset in (0, 4)] == [".word", ".bytes[4]"]


def test_the_declared_length_is_never_checked():
    assert read([[1, 2], [3, 4], [5, 6]], array(array("i16", 2), 1), 10, "i16").value == 6


@pytest.mark.parametrize(
    "holder",
    [
        SimpleNamespace(x=1, y=2),
        namedtuple("Point", "x y")(1, 2),
        np.array([(1, 2)], [("x", "u2"), ("y", "u8")])[0],
    ],
)
def test_objects_have_members(holder):
    assert read(holder, struct(x="i32", y="i32"), 4, "i32").value == 2


@pytest.mark.parametrize(
    ("contents", "kind", "load", "offset", "warnings"),
    [
        ([1, 2], None, "i32", 4, []),
        ([1, 2], None, "i32", 6, ["dropped remainder"]),
        ([math.pi], "float", "i32", 0, ["numeric conversion"]),
        ([math.pi], None, "i32", 0, ["numeric conversion"]),
        ([0.1], "float", "float", 0, []),
        (BYTES, "i8", "i64", 0, []),
        ([X], "i8", "i32", 0, ["lossy conversion", "zero fill"]),
        ([2.5], "i32", "i32", 0, ["lossy conversion"]),
    ],
)
def test_silent_cases_are_warnings(contents, kind, load, offset, warnings):
    assert names(read(contents, elements(kind), offset, load)) == warnings


def test_the_outcome_at_every_offset():
    frame = interop.outcomes([1, 2], None, "i16")
    assert frame[["offset", "outcome", "path"]].values.tolist() == [
        [0, "ok", "[0]"],
        [1, "warning", "[0]"],
        [2, "ok", "[1]"],
        [3, "warning", "[1]"],
    ]


@pytest.mark.parametrize(
    "call",
    [
        lambda: read([1], None, 0, "u8"),
        lambda: read([1], "i32", 0, "i32"),
        lambda: read([1], None, 0.5, "i32"),
        lambda: read([1], None, 2**64, "i32"),
        lambda: read([[1]], array(array("i8")), 0, "i8"),
        lambda: array("int"),
        lambda: array("i8", -1),
        lambda: struct(("x",)),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ExplorerError):
        call()


def test_a_large_integer_is_not_negative_where_a_float_is_meant():
    assert interop.read([10**19], interop.array("double"), 0, "double").value == 1e19
    assert interop.read([10**19], None, 0, "double").value == 1e19


def test_a_series_has_elements_by_position_and_members_by_label():
    series = pd.Series([1, 2], index=["y", "x"])
    assert interop.read(series, interop.array("i8"), 0, "i16").value == 0x201
    assert interop.read(series, interop.struct(x="i32"), 0, "i32").value == 2


def test_a_step_shows_only_the_start_of_a_large_value():
    class Unprintable(list):
        def __repr__(self):
            raise AssertionError("this would take long at every offset")

    done = interop.read({"raw": Unprintable(range(9))}, interop.struct(raw=interop.array("i8")), 0, "i8")
    assert done.steps[2].state["read"] == "[0, 1, 2, …]"
