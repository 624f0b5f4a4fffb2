"""The edges of a simulator log's fields."""

import pytest

from explorer import ascend

LINE = "[info] [00000410] (PC: 0x10d00010) FC : (Binary: 0x40200002) (ID: 000031) JUMPC offset: 2"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("PC:", "PC\x1a"),
        ("(Binary", "\x08Binary"),
        (") FC", ")\0FC"),
        ("00000410", str(1 << 63)),
        ("000031", str(1 << 64)),
        ("0x40200002", "0x" + "1" * 17),
        ("0x10d00010", "0x"),
    ],
)
def test_a_damaged_field_skips_its_line(old, new):
    log = ascend.load_log(f"{LINE.replace(old, new)}\n{LINE}\n".encode(), "950")
    assert (log["line"].tolist(), log.attrs["skipped"]) == ([2], (1,))


def test_the_largest_cycle_with_tabs_and_in_any_letter_case():
    line = LINE.replace("00000410", str((1 << 63) - 1)).replace(" ", "\t").swapcase()
    row = ascend.load_log(line.encode(), "950").iloc[0]
    assert (row["cycle"], row["address"], row["id"]) == ((1 << 63) - 1, 0x10D00010, 31)
