"""parse_dump on typed, pasted and damaged text."""

import random
import subprocess
import sys
from contextlib import suppress

import pandas as pd
import pytest

from explorer import AmbiguousError, DecodeError, ExplorerError, LimitError, parse_dump
from explorer.core.dumps import parse_dumps

CODE = bytes.fromhex("0200204000006041")
WITHOUT_ADDRESS = [
    "0200204000006041",
    "02 00 20 40\n00 00 60 41",
    "02002040 00006041",
    "02:00:20:40:00:00:60:41",
    "02-00-20-40-00-00-60-41",
    "02;00;20;40;00;00;60;41",
    "0x2, 0x0, 0x20, 0x40, 0x0, 0x0, 0x60, 0x41",
    "0x40200002 0X41600000",
    "0x4160000040200002",
    "0b0100 0000 0010 0000 0000 0000 0000 0010\n0b01000001 01100000 00000000 00000000",
    "0b01000000_00100000_00000000_00000010 0b01000001011000000000000000000000",
    "Bad kernel, core 12\n02002040  # jump 00\n00006041 ; add 1\n// 00\n/* 00\n 11 */",
    "code: 02002040 00006041",
    "Length: 08\nChip: 910B\n02002040 00006041",
    "[02 00 20 40 00 00 60 41]",
    r"\x02\x00\x20\x40\x00\x00\x60\x41",
    r'"\x02\x00\x20\x40\x00\x00\x60\x41"',
    "bytes.fromhex('0200204000006041')",
    repr(CODE),
    repr(bytearray(CODE)),
    f">>> code\n{CODE!r}\n>>> ",
    f"code = (\n  {CODE[:4]!r}  # b'no'\n  {CODE[4:]!r}\n)",
    str(list(CODE)),
    "{0x02, 0x00, 0x20, 0x40, 0x00, 0x00, 0x60, 0x41}",
    "static const uint32_t code[2] = {\n 0x40200002u, // jump\n 1096810496, /* {end} */\n};",
    "unsigned short code[] =\n{2, 0x4020, 0, 040540};",
    "new byte[] {2, 0, (byte) 0x20, 64, 0, 0, 96, 65}",
    "$1 = {0x2, 0x0, 0x20, 0x40, 0x0 <repeats 2 times>, 0x60, 0x41}",
]
AT_0X10 = [
    " 0010 02002040 00006041",
    "  0x00000010 02002040 00006041",
    "Contents of section .text:\n 000010 02002040 00006041",
    " 0010 02002040 00006041  .. @..`A",
    " 0010 02002040 00006041  .. @..",
    "  0x00000010 02002040 00006041 .. @..",
    "00000010: 02002040 00006041  .. @..",
    "00000010: 40200002 41600000  .. @..",
    "  0x00000010 02002040 00006041 .. @..`A",
    "00000010: 0200 2040 0000 6041  .. @..`A",
    "00000010: 0200 2040 0000 6041",
    "00000010: 0200 2040 0000 6041  ........",
    "00000010: 40200002 41600000  .. @..`A",
    "$ xxd -e\n00000010: 40200002 41600000",
    "00000010: 02002040 00006041  .. @..`A",
    "00000010  02 00 20 40 00 00 60 41  |.. @..`A|",
    "00000010  02 00 20 40 00 00 60 41",
    "0000010 0002 4020 0000 4160",
    "000010 40200002 41600000",
    "0x10: 0x40200002 0x41600000",
    "0x10: {0x40200002 0x41600000}",
    "0x10 <a<b>::c()+4>:\t0x40200002\t0x41600000\n0x18:\tCannot access memory at address 0x18",
    "0x10: 02 00 20 40 00 00 60 41  .. @..`A",
    "k.o: file format elf64-hiipu\n0000000000000010 <k_mix_aiv>:\n; /src/k.cpp:12\n"
    "      10:    40200002    JUMPC\n      14:    41600000    END",
    "      10:    40200002 <not available>\n      14:    41600000 <not available>",
    "Top of stack (sp=0x0000000000000010):\n  0x0000000000000010: 0x4160000040200002\n\nVM threads:",
    "  0000000000000010: 4160000040200002",
    "0x0000000000000010:   4160000040200002",
]


@pytest.mark.parametrize("text", WITHOUT_ADDRESS + AT_0X10)
def test_spellings(text):
    found = parse_dump(text)
    assert (found.data, found.address) == (CODE, 0x10 if text in AT_0X10 else 0)


@pytest.mark.parametrize(
    "text",
    [
        "00000002 00000008\n00000003 00000028",
        "40200002 41600000\n40200006 41600000",
        "00000008 00000001 00000002\n00000010",
    ],
)
def test_words_that_step_evenly_are_no_addresses(text):
    assert parse_dump(text).data == bytes.fromhex(text)


def test_order_switches_the_reading():
    assert parse_dump("40200002 41600000", order="words").data == CODE
    assert parse_dump("0x02002040 0x00006041", order="memory").data == CODE
    assert parse_dump("02 00 20 40 00 00 60 41", order="words").data == CODE
    with pytest.raises(ExplorerError, match="'memory', 'words'"):
        parse_dump("00", order="big")


@pytest.mark.parametrize(
    "text", ["0b000000 08000000", "0b 00 00 00 08000000", "0b00000008000000", "0b00 0000 0800 0000"]
)
def test_hex_that_starts_like_binary(text):
    assert parse_dump(text).data == bytes([11, 0, 0, 0, 8, 0, 0, 0])


def test_a_crash_log_has_several_stretches():
    log = """Registers:
  RAX 0x0000000000000001 is an unknown value
Printing instructions (ip=0x0000000000401000):
> 0x0000000000401000: 0x48 0x8b
Top of stack (sp=0x00007ffc00000010):
  0x00007ffc00000010: 0x0000000000000001 0x00007f0000000008
  0x00007ffc00000020: 0x0000000000000002
"""
    code, stack = parse_dumps(log)
    assert (code.address, code.data) == (0x401000, b"\x48\x8b")
    assert (stack.address, stack.line) == (0x7FFC00000010, 6)
    assert stack.data == b"".join(word.to_bytes(8, "little") for word in (1, 0x7F0000000008, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no hex"),
        ("nothing here", "no hex"),
        ("0200204", "odd number"),
        ("0x00\n" * 300 + "0 00", "line 301: '0' has an odd number"),
        ("{1,\n2,\n x}", "line 3: 'x' is not an integer"),
        ("00\n/* 00\n00", "line 2: the comment"),
        ("0200204G\n00006041", "line 1: '0200204G' is not hex"),
        ("02 00\nzz 40", "line 2: 'zz' is not hex"),
        ("-1 00", "not hex"),
        ("02002040\nTotal: 04", "line 2"),
        ("00000000: 0200 20zz 0000 6041  .. @..`A", "line 1"),
        ("00000000: 0200 2040  .. @\n0000zz04: 0000 6041 0000  ..`A..", "line 2"),
        ("00000000  00 00  |..|\n*", r"line 2: '\*'"),
        ("      1c: <not available>", "shows no bytes"),
        ("      1c:    00000000 <not available>", "shows no bytes"),
        ("->  0x12c0a000001c <+28>: END", "shows no bytes"),
        ("0x10: {2.5 14}", "not hex"),
        ("0x10:\t0x401106\t0x0", "one width"),
        ("char a[] = {1, 300};", "does not fit"),
        ("char a[] = {1, 2", "never ends"),
        ("{0x01, 0x02...}", "not an integer"),
        ("b'\\x0'", "bad escape"),
        ("b'a' * 99", "not part of"),
        ("b'a' + open('x').read()", "not part of"),
        ("02 00".encode("utf-16").decode("latin-1"), "UTF-16"),
    ],
)
def test_refusals_name_the_cause(text, message):
    with pytest.raises(DecodeError, match=message):
        parse_dump(text)


@pytest.mark.parametrize(
    "text",
    ["00000000  00 00  |..|\n*\nffffffff00", "{0x0 <repeats 99999999999 times>}", "0" * (65 << 20)],
    ids=len,
)
def test_limits(text):
    with pytest.raises(LimitError):
        parse_dump(text)


@pytest.mark.slow
def test_damage_gives_a_result_or_our_error():
    generator, parsed = random.Random(1), 0
    for _ in range(5000):
        letters = list("\n".join(generator.choices(WITHOUT_ADDRESS + AT_0X10, k=generator.randint(1, 2))))
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(letters) + 1)
            letters[at : at + generator.randint(0, 3)] = generator.choice(
                [*"0189abfx \t\n:*|{}[]'\\<>-_é٣", "\n*\n", ""]
            )
        with suppress(ExplorerError):
            assert isinstance(parse_dump("".join(letters)).data, bytes)
            parsed += 1
    assert parsed > 500


def test_needs_no_heavy_library():
    check = (
        "import explorer, sys; explorer.parse_dump('00'); assert not {'pandas', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_debuggers_decimal_words_with_squeezed_tabs_are_not_taken_for_hex():
    text = "0x4010: 67043328 33556608"
    with pytest.raises(AmbiguousError) as caught:
        parse_dump(text)
    assert parse_dump(text, **caught.value.readings["Decimal"]).data[:4] == b"\x00\x00\xff\x03"
    assert parse_dump(text, **caught.value.readings["Hex"]).data[:4] == b"\x28\x33\x04\x67"


@pytest.mark.parametrize("printed", [str, pd.Series.to_string])
def test_the_index_of_a_printed_column_is_not_read_as_words(printed):
    with pytest.raises(DecodeError, match="without its index"):
        parse_dump(printed(pd.Series([0x41600000, 0x03FF0000], name="word")), radix="decimal")
