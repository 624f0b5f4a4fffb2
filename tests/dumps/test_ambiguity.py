"""Pastes with two readings are refused, and one of the readings on offer gives the right bytes."""

import random

import pandas as pd
import pytest

from explorer import AmbiguousError, ascend, parse_dump, refmap, samples
from explorer.core import export
from tests.dumps.test_tools import dump

DOTS = bytes([1, 0, 0, 0, 8, 0, 0, 0x90])


def choices(function, *arguments, **keywords):
    with pytest.raises(AmbiguousError) as refusal:
        function(*arguments, **keywords)
    error = refusal.value
    assert len(error.readings) >= 2 and "=" not in error.message and "; pass " in str(error)
    return {label: function(*arguments, **keywords, **chosen) for label, chosen in error.readings.items()}


@pytest.mark.parametrize(
    ("command", "data", "label"),
    [
        ("xxd -g4", DOTS, "Memory order (xxd -g4)"),
        ("xxd -e", DOTS, "Words (xxd -e)"),
        ("xxd -g8", DOTS * 2, "Memory order (xxd -g8)"),
        ("xxd -e -g8", DOTS * 2, "Words (xxd -e)"),
        ("xxd -a -d", bytes(80) + b"tail", "Decimal addresses (84 bytes)"),
        ("xxd -a", bytes(128) + b"tail", "Hex addresses (132 bytes)"),
        ("od -x", bytes(64), "od: hex, octal addresses (64 bytes)"),
        ("od -x", b"tail" * 4 * 8, "od: hex, octal addresses (128 bytes)"),
        ("od -x", bytes(64) + b"tail", "od: hex, octal addresses (68 bytes)"),
        ("hexdump", bytes(64), "hexdump: hex, hex addresses (64 bytes)"),
        ("od -tu1", b"efg", "od: decimal, octal addresses (3 bytes)"),
    ],
)
def test_real_dumps_with_two_readings(tmp_path, command, data, label):
    text = dump(tmp_path, command, data)
    found = choices(parse_dump, text)
    assert found[label].data == data
    assert len({each.data for each in found.values()}) == len(found)
    for function in (ascend.classify, ascend.sweep):
        assert choices(function, text)[label]["word"].equals(function(data)["word"])
    assert parse_dump(f"$ {command} data\n{text}").data == data


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["xxd -g4", "xxd -e", "od -x", "od -Ad -x", "hexdump", "od -tx4", "od -b"]
)
def test_no_paste_gives_wrong_bytes(tmp_path, command):
    generator = random.Random(command)
    for _ in range(40):
        pieces = [
            bytes(16),
            bytes(64),
            generator.randbytes(4),
            bytes(generator.choices(range(32), k=8)),
            b"\0",
        ]
        data = b"".join(generator.choices(pieces, k=generator.randint(1, 4)))
        text = dump(tmp_path, command, data)
        try:
            assert parse_dump(text).data == data
        except AmbiguousError:
            assert data in [each.data for each in choices(parse_dump, text).values()]


def test_options_in_the_command_count(tmp_path):
    for command, data in [("od --endian=big -tx4", DOTS), ("xxd -a -d", bytes(80) + b"tail")]:
        assert parse_dump(f"$ {command} data\n{dump(tmp_path, command, data)}").data == data


def test_reference_maps_take_the_choice(tmp_path):
    text = dump(tmp_path, "xxd -g4", refmap.encode([8, 16]))
    with pytest.raises(AmbiguousError):
        refmap.walk(text)
    assert list(refmap.walk(text, order="memory").offsets) == [8, 16]
    image = refmap.load(samples.path("refmap/shop.elf"))
    text = dump(tmp_path, "xxd -g4", DOTS * 8)
    assert choices(refmap.lay, image, text, 0)["Memory order (xxd -g4)"].data == DOTS * 8
    assert choices(refmap.lay_frame, image, text, 0)["Memory order (xxd -g4)"].data == DOTS * 8


SPELLINGS = [
    lambda words: words.to_csv(index=False),
    lambda words: words.to_csv(),
    lambda words: words.to_csv(sep="\t"),
    lambda words: words.to_frame().to_string(),
    lambda words: words.to_csv(index=False).replace("\n", "\r\n"),
]


@pytest.mark.parametrize("spell", SPELLINGS)
def test_a_column_of_words_that_pandas_saved(spell):
    short, long = [0x03FF0000, 0x02000880], [0x41600000, 0x02000880, 0]
    assert ascend.classify(spell(pd.Series(long, name="word")))["word"].tolist() == long
    found = choices(ascend.sweep, spell(pd.Series(short, name="word")))
    assert found["Decimal"]["word"].tolist() == short
    assert found["Hex"]["word"].tolist() == [0x67043328, 0x33556608]


@pytest.mark.parametrize(
    "text", ["1096810496\n1075838978", "67043328 2176", "[67043328, 33556608]", "1096810496"]
)
def test_bare_numbers_that_may_be_decimal(text):
    numbers = [int(number) for number in text.strip("[]").replace(",", " ").split()]
    assert choices(ascend.classify, text)["Decimal"]["word"].tolist() == numbers
    assert choices(parse_dump, text)["Decimal"].data == b"".join(n.to_bytes(4, "little") for n in numbers)


@pytest.mark.parametrize(
    "text", ["41600000", "00 00 60 41", "41600000 ; word", "word\n0x41600000", "word\n00 00 60 41"]
)
def test_ordinary_hex_is_not_questioned(text):
    assert ascend.classify(text)["word"].tolist() == [0x41600000]


def test_a_pattern_table_in_either_radix():
    table = pd.DataFrame({"name": ["A"], "mask": [0x03FF0000], "value": [0]}).to_csv(index=False)
    found = choices(ascend.pattern_table, patterns=table)
    assert {label: each["mask"].iloc[-1] for label, each in found.items()} == {
        "Hex": 0x67043328,
        "Decimal": 0x03FF0000,
    }
    assert choices(ascend.classify, 0x04000000, patterns=table)["Decimal"]["name"].item() == "A"
    choices(ascend.sweep, "41600000", patterns=table)
    choices(ascend.explain, 0, patterns=table)
    choices(ascend.load, samples.path("ascend/synthetic.o"), patterns=table)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_our_exports_read_back(tmp_path, suffix):
    def saved(frame):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{suffix}"
        export.save(frame, path)
        return path.read_text() if suffix == ".csv" else path.read_bytes()

    for words in ([0x03FF0000, 0x02000880], [0x41600000, 0x15E0000515400000, 0], []):
        table = ascend.classify(words)
        assert ascend.classify(saved(table)).equals(table)
    (kernel,) = ascend.load(samples.path("ascend/synthetic.o"))
    assert ascend.classify(saved(kernel.instructions))["bits"].equals(kernel.instructions["bits"])
    for function in kernel.functions.itertuples():
        table = ascend.sweep(kernel.code(function.name), mode=function.mode, address=function.address)
        assert ascend.sweep(saved(table), mode=function.mode).equals(table)
    own = ascend.pattern_table(patterns="name,mask,value\n=A,0x03FF0000,0x0\n").tail(1)
    assert ascend.pattern_table(patterns=saved(own)).tail(1).equals(own)
