import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer import ExplorerError, LimitError
from explorer.core import filters

TOP = 2**64 - 1
ROWS = {
    "kind": ["store", "load", "store", None, "call"],
    "address": [0x400, 0x7FF, 0x800, None, TOP],
    "value": [-1, 2**53 + 1, 2**53, 0, 5],
    "ratio": [0.5, float("nan"), -1.0, 2.0, float("inf")],
    "name": ["_IO_FILE", "Vec<u8>", None, "std::io", 'a "b" \\c'],
    "marked": [True, False, True, False, False],
}
TYPES = {
    "kind": "category",
    "address": "UInt64",
    "value": "int64",
    "ratio": "float64",
    "name": "str",
    "marked": "bool",
}
FRAME = pd.DataFrame({name: pd.array(values, dtype=TYPES[name]) for name, values in ROWS.items()})


def passing(text):
    term = filters.parse(text, FRAME)
    rows = np.flatnonzero(filters.mask(term, FRAME)).tolist()
    assert eval(filters.pandas_code(term, FRAME, "frame"), {"frame": FRAME}).index.tolist() == rows
    return rows


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", [0, 1, 2, 3, 4]),
        ('kind == "store" and 0x400 <= address < 0x800', [0]),
        ("kind == 'store' & address >= 0x800 | value == 5", [2, 4]),
        ('kind != "store"', [1, 4]),
        ('not kind == "store"', [1, 3, 4]),
        ("~(address < 0x800)", [2, 3, 4]),
        ("ratio != 0.5", [2, 3, 4]),
        ('kind in ["load", "call",]', [1, 4]),
        ('kind not in ("load", "call")', [0, 2, 3]),
        ('kind > "d"', [0, 1, 2]),
        ("address == 0xffffffffffffffff", [4]),
        ("address == 0xfffffffffffffffe", []),
        ("address > -1 AND address < 0x1ffffffffffffffff", [0, 1, 2, 4]),
        ("value == 9007199254740993", [1]),
        ("value.isin([9007199254740992, 5])", [2, 4]),
        ("value.between(0, 5)", [3, 4]),
        ("value < address", [0, 4]),
        ("kind != name", [0, 1, 4]),
        ("address.isna()", [3]),
        ("name.notna()", [0, 1, 3, 4]),
        ('name.str.contains("io")', [3]),
        ('name.str.contains("io", case=False)', [0, 3]),
        ('not name.str.contains("io")', [0, 1, 2, 4]),
        (r'name.str.contains("\d")', [1]),
        ('name.str.contains(".", regex=False)', []),
        ('kind.str.startswith("st")', [0, 2]),
        ('name.str.endswith("<u8>")', [1]),
        (r'name == "a \"b\" \\c"', [4]),
        ("marked", [0, 2]),
        ("not marked and value > 0", [1, 4]),
        ("marked == False", [1, 3, 4]),
        ("io", [0, 3]),
        ("STORE file", [0]),
        ("std::io", [3]),
        ("Vec<u8>", [1]),
        ("0<address and value>2", [1, 2, 4]),
        ("0x7ff", [1]),
        ("io and value == 0", [3]),
    ],
)
def test_rows_that_pass(text, rows):
    assert passing(text) == rows


@pytest.mark.parametrize(
    "name",
    [
        "std::vector<int>::at",
        "map<a, b>::find(a const&)",
        "Till::~Till()",
        "A::operator==",
        "A::f(int) const",
    ],
)
def test_a_cpp_name_is_searched_for_and_survives_a_click(name):
    frame = pd.DataFrame({"name": ["other", name, name], "value": [1, 1, 2]})
    for text, rows in ((name, [1, 2]), (filters.with_clause(name, frame, "value", "value == 1"), [1])):
        assert np.flatnonzero(filters.mask(filters.parse(text, frame), frame)).tolist() == rows


def test_a_list_of_mixed_signs_stays_exact():
    term = filters.parse("address in [-1, 0xfffffffffffffffe, 1.5, 0x400]", FRAME)
    assert np.flatnonzero(filters.mask(term, FRAME)).tolist() == [0]


@pytest.mark.parametrize(
    ("text", "words", "position"),
    [
        ("adress > 1", "did you mean address?", 0),
        ('kind == "a" and vlaue in [1]', "did you mean value?", 16),
        ("adress<5 and value>2", "did you mean address?", 0),
        ("address & 0xf", "no arithmetic", 8),
        ("address % 4 == 0", "no arithmetic", 8),
        ("address is None", "address.isna()", 8),
        ("operator==", "put it in quotes", 10),
        ('kind = "store"', "write ==", 5),
        ("kind == store", 'quotes: "store"', 8),
        ('address == "high"', "holds numbers", 11),
        ("address == None", "address.isna()", 11),
        ('kind == "store', "never closed", 8),
        ("(value > 1", "closing bracket", 10),
        ("value >", "expected a column", 7),
        ('name.str.contains("(")', "regex=False", 18),
        ('value.str.contains("1")', "holds numbers", 0),
        ("name.apply(print)", "not a filter method", 0),
        ("__import__('os').system('true')", "expected", 10),
        ("ab\ud83d", "half of a character", 2),
        ("(" * 500, "nests at most", 100),
    ],
)
def test_a_mistake_is_pointed_at(text, words, position):
    with pytest.raises(filters.FilterError) as caught:
        filters.parse(text, FRAME)
    assert words in str(caught.value)
    assert caught.value.position == position


def test_the_length_limit():
    assert passing("x" * 10_000) == []
    with pytest.raises(LimitError, match="10,000 characters"):
        filters.parse("x" * 10_001, FRAME)


def test_a_backtracking_pattern_finishes():
    frame = pd.DataFrame({"name": ["a" * 200 + "b"]})
    assert not filters.mask(filters.parse('name.str.fullmatch("(a+)+")', frame), frame).any()


SIGNS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, ">=": operator.ge}


@given(
    st.sampled_from(["address", "value"]),
    st.sampled_from(list(SIGNS)),
    st.sampled_from([-(2**70), -1, 0, 0x800, 2**53, 2**53 + 1, 2**63, TOP, TOP + 1]),
)
def test_comparisons_agree_with_python(name, sign, number):
    expected = [
        row for row, value in enumerate(ROWS[name]) if value is not None and SIGNS[sign](value, number)
    ]
    assert passing(f"{name} {sign} {number}") == expected


PARTS = [
    *ROWS,
    *SIGNS,
    *"()[],&|~=",
    "in",
    "not",
    '"a"',
    "1",
    "1e999",
    "9" * 90,
    "-0.5",
    "True",
    "name.isin",
    "ratio.between",
]


@pytest.mark.slow
@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS), max_size=7).map(" ".join) | st.text(max_size=12))
def test_any_text_gives_a_mask_or_an_explanation(text):
    assert filters.mask(filters.parse("", FRAME), FRAME).all()
    try:
        assert len(filters.mask(filters.parse(text, FRAME), FRAME)) == len(FRAME)
    except ExplorerError as error:
        assert "^" in str(error)


@pytest.mark.parametrize(
    ("text", "clause", "expected"),
    [
        ("", "value == 1", "value == 1"),
        ('kind == "load" and 0 <= value < 4', "value == 1", 'kind == "load" and value == 1'),
        ('kind == "load" or value > 4', "value == 1", '(kind == "load" or value > 4) and value == 1'),
        ("value == 1 or value == 2", "", ""),
        ("Vec<u8>", "value == 1", '"Vec<u8>" and value == 1'),
    ],
)
def test_a_click_replaces_only_its_own_column(text, clause, expected):
    assert filters.with_clause(text, FRAME, "value", clause) == expected


@pytest.mark.parametrize("row", range(5))
def test_a_clicked_value_finds_its_row(row):
    assert passing(filters.equals_clause("name", ROWS["name"][row])) == [row]
    assert passing(filters.equals_clause("address", ROWS["address"][row], hexadecimal=True)) == [row]
