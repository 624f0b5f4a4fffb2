"""The paths that only large files take, on files that are written to reach them."""

import numpy as np
import pandas as pd
import pytest

from explorer import dwarf, samples
from explorer.core import columns
from explorer.dwarf.index import build
from tests.dwarf.writer import ROOT, abbreviation, program, unit

BLOCK = abbreviation(2, "lexical_block", children=True)
LABEL = abbreviation(3, "label")
NAME, TYPE = ("name", "string"), ("type", "ref4")


def ref(offset):
    return offset.to_bytes(4, "little")


def test_entries_of_one_byte_each_outgrow_the_guess_and_keep_their_tree(monkeypatch):
    monkeypatch.setattr(build, "_LEAST_BATCH", 100)
    counts = [300, 1, 0, 700, 40]
    units = b"".join(unit(b"\1\2" + b"\3" * count + b"\0\3\0") for count in counts)
    info = dwarf.load(program([ROOT, BLOCK, LABEL], units))
    parents, ends = [], []
    for count in counts:
        root = len(parents)
        parents += [-1, root, *[root + 1] * count, root]
        ends += [root + count + 3, root + count + 2, *range(root + 3, root + count + 4)]
    assert info.index.parent.tolist() == parents
    assert info.index.end.tolist() == ends
    assert info.units["entry_count"].tolist() == [count + 3 for count in counts]


def test_a_reference_finds_an_entry_only_at_its_first_byte():
    names = [b"n" * length for length in (1, 120, 0, 700, 126, 127, 3, 3)]
    starts = np.cumsum([12, *(len(name) + 2 for name in names)]).tolist()
    targets = range(starts[-1])
    body = b"".join(b"\2" + name + b"\0" for name in names) + b"".join(b"\3" + ref(at) for at in targets)
    table = [ROOT, abbreviation(2, "base_type", NAME), abbreviation(3, "variable", TYPE)]
    index = dwarf.load(program(table, unit(b"\1" + body + b"\0"))).index
    ids = {start: entry for entry, start in enumerate([11, *starts[:-1]])}
    found = index.column(index.with_tag("variable"), "type").reference
    assert found.tolist() == [ids.get(target, -1) for target in targets]


def test_each_of_many_overloads_has_its_own_signature():
    table = [
        ROOT,
        abbreviation(2, "base_type", NAME),
        abbreviation(3, "subprogram", NAME, children=True),
        abbreviation(4, "formal_parameter", TYPE),
    ]
    types = b"".join(b"\2t%03d\0" % number for number in range(300))
    functions = b"".join(b"\3f\0\4" + ref(12 + 6 * number) + b"\0" for number in range(300))
    info = dwarf.load(program(table, unit(b"\1" + types + functions + b"\0")))
    assert info.entry_types(info.find("f")).tolist() == [f"void (t{number:03})" for number in range(300)]


def test_each_of_many_fortran_strings_has_its_own_length():
    table = [ROOT, abbreviation(2, "string_type", ("byte_size", "data1")), abbreviation(3, "variable", TYPE)]
    types = b"".join(bytes([2, length]) for length in range(1, 251))
    variables = b"".join(b"\3" + ref(12 + 2 * number) for number in range(250))
    info = dwarf.load(program(table, unit(b"\1" + types + variables + b"\0")))
    found = info.table("variable", "type_name")["type_name"]
    assert found.tolist() == [f"character(len={length})" for length in range(1, 251)]


@pytest.mark.parametrize("depth", [3, 12])
def test_definitions_are_followed_from_unit_to_unit(depth):
    """Each struct holds the next, which its own unit only declares."""
    table = [
        ROOT,
        abbreviation(2, "structure_type", NAME, ("declaration", "flag_present")),
        abbreviation(3, "structure_type", NAME, ("byte_size", "data1"), children=True),
        abbreviation(4, "member", NAME, TYPE, ("data_member_location", "data1")),
        abbreviation(5, "base_type", NAME, ("byte_size", "data1")),
    ]

    def holder(number, held):
        return unit(b"\1" + held + b"\3s%d\0\4\4m\0" % number + ref(12) + b"\0\0\0")

    units = [holder(number, b"\2s%d\0" % (number + 1)) for number in range(depth)]
    info = dwarf.load(program(table, b"".join(units) + holder(depth, b"\5int\0\4")))
    assert info.layout("s0").frame["bit_size"].tolist() == [32]
    assert info.catalogue.shapes.of(info.find("s0").index, "alignment").tolist() == [4]


@pytest.mark.parametrize("limit", ["_MOST_REPEATED_TEXT", "_MOST_REPEATED_ROWS"])
def test_text_that_would_be_huge_is_categorical_with_the_same_values(monkeypatch, limit):
    codes, texts = np.array([2, -1, 0, 1, 3]), pd.array(["b", None, "a", "b"], "str")
    assert columns.repeated_text(codes, texts).dtype == "str"
    monkeypatch.setattr(columns, limit, 2)
    column = pd.Series(columns.repeated_text(codes, texts))
    assert column.cat.categories.tolist() == ["a", "b"]
    assert column.astype("str").fillna("-").tolist() == ["a", "-", "b", "-", "b"]


def test_a_huge_lookup_is_categorical_and_a_huge_backtrace_is_as_ever(monkeypatch):
    info = dwarf.load(samples.path("dwarf/inventory"))
    pasted = samples.path("dwarf/backtrace.txt").read_text()
    addresses, names = [0, *info.lines(0)["address"]], ["function", "file", "qualified_name", "symbol"]
    found, frames = info.lookup(addresses), info.backtrace(pasted)
    monkeypatch.setattr(columns, "_MOST_REPEATED_ROWS", 1)
    huge = info.lookup(addresses)
    assert list(huge.select_dtypes("category")) == names
    pd.testing.assert_frame_equal(huge.astype(dict.fromkeys(names, "str")), found)
    pd.testing.assert_frame_equal(info.backtrace(pasted), frames)
