import math
import os
import random
from contextlib import suppress

import numpy as np
import pytest

from explorer import DecodeError, ExplorerError, LimitError, interop
from explorer.interop import array, example, format_literal, outcomes, parse_literal, struct

TYPE = struct(on="i1", w="float", rows=array(array("i8", 3), 2), next="pointer", tail=array("i64"))


def test_python_and_json():
    text = '\ufeff  {"a": [1, -0x10, 2.5, -inf], b: (true, None),\r\n "c": b"\\x01", "d": float32(0.1)}\n'
    value = parse_literal(text)
    assert value == {"a": [1, -16, 2.5, -math.inf], "b": [True, None], "c": b"\1", "d": np.float32(0.1)}
    assert type(value["d"]) is np.float32
    assert repr(parse_literal(format_literal(value))) == repr(value)


def test_numpy_values_are_written_as_literals():
    value = {
        "a": np.arange(2),
        "b": np.array([[0.1]], np.float32),
        "c": np.float64(2),
        "d": np.float32("inf"),
    }
    expected = {"a": [0, 1], "b": [[np.float32(0.1)]], "c": 2.0, "d": math.inf}
    assert parse_literal(format_literal(value)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "open('x', 'w')",
        "[1] * 9",
        "x",
        "(1).real",
        "{**a}",
        "{1: 2}",
        "[1,",
        "-'a'",
        "f'{1}'",
        "1j",
        "\0",
    ],
)
def test_nothing_is_evaluated(text):
    with pytest.raises(DecodeError):
        parse_literal(text)


@pytest.mark.parametrize("text", ["[" * 50_000, "-" * 50_000 + "1", "1+" * 50_000 + "1", "9" * 50_000])
def test_excess_is_refused(text):
    with pytest.raises(DecodeError):
        parse_literal(text)


def test_the_limit_on_length():
    with pytest.raises(LimitError):
        parse_literal(" " * 1_000_001)


def test_an_example_fits_its_type():
    value = parse_literal(format_literal(example(TYPE)))
    for offset, load in [(0, "i1"), (4, "float"), (13, "i8"), (16, "pointer"), (32, "i64")]:
        done = interop.read(value, TYPE, offset, load)
        assert (done.exact, done.warnings) == (True, [])


def test_the_example_of_a_vast_type_is_small():
    vast = struct(x="i32")
    for _ in range(200):
        vast = struct(left=vast, right=array(vast, 1000))
    assert len(format_literal(example(vast))) < 1_000_000


def test_damaged_literals():
    text, parsed = format_literal(example(TYPE)), 0
    for seed in range(int(os.environ.get("EXPLORER_FUZZ_ROUNDS", 300))):
        chance, changed = random.Random(seed), list(text)
        for _ in range(2):
            changed[chance.randrange(len(text))] = chance.choice(
                [*"[]{}'-,:e.09 ", "", "nan", "1e999", "9" * 30]
            )
        with suppress(ExplorerError):
            value = parse_literal("".join(changed))
            parsed += len(interop.outcomes(value, TYPE, chance.choice(interop.LOADS))) > 0
    assert parsed


@pytest.mark.parametrize("length", [300, 5000, 10**9])
def test_an_example_fits_at_every_valid_offset_of_a_long_array(length):
    type = struct("log", rows=array(struct("row", id="i32", text=array("i8", 300)), length), end="i32")
    offsets = [0, 303, 304 * (length - 1) + 303, 304 * length]
    assert "error" not in set(outcomes(example(type), type, "i8", offsets)["outcome"])


@pytest.mark.slow
def test_an_example_fits_a_deep_type_and_a_wide_one():
    deep = struct(x="i32")
    for _ in range(100):
        deep = struct(inner=deep)
    wide = struct({f"m{number}": "i32" for number in range(30_000)})
    assert set(outcomes(example(deep), deep, "i32", [0])["outcome"]) == {"ok"}
    assert outcomes(example(wide), wide, "i32", [119_996])[["outcome", "path"]].values.tolist() == [
        ["ok", ".m29999"]
    ]
