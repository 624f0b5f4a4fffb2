"""Types that no compiler would write give a result or an ExplorerError, and soon."""

import os
import random
import struct
from contextlib import suppress
from functools import partial

import pytest

from explorer import ExplorerError, LimitError, dwarf, samples
from explorer.binary import read_binary
from explorer.dwarf.analysis.sizes import GROUPINGS
from tests.dwarf.test_damage import mutated
from tests.dwarf.writer import ROOT, abbreviation, program, unit
from tests.dwarf_types.building import load_c

ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", "8"))
TABLE = [
    ROOT,
    abbreviation(2, "structure_type", ("name", "string"), ("byte_size", "data1"), children=True),
    abbreviation(3, "member", ("name", "string"), ("type", "ref4")),
    abbreviation(4, "inheritance", ("type", "ref4"), ("virtuality", "data1")),
    abbreviation(5, "variable", ("name", "string"), ("type", "ref4"), ("location", "exprloc")),
    abbreviation(6, "typedef", ("name", "string"), ("type", "ref4")),
    abbreviation(7, "array_type", ("type", "ref4"), children=True),
    abbreviation(8, "subrange_type", ("count", "data8")),
]
FIRST = 12


def reference(offset):
    return struct.pack("<I", offset)


def with_variable(body):
    variable = b"\5v\0" + reference(FIRST) + b"\x09\x03" + struct.pack("<Q", 0x1000)
    return dwarf.load(program(TABLE, unit(b"\1" + body + variable + b"\0")))


def ask_everything(info, chance, other=None):
    def layout(entry):
        found = info.layout(entry, expand=True)
        return found.frame.to_csv(), found.fields(), repr(found)

    def fields():
        frame = info.globals()
        return info.globals_at(frame["address"].dropna() + 1, every=True), [
            *map(info.globals, frame["name"][:3])
        ]

    types = info.index.with_tag("structure_type", "class_type", "typedef").tolist()
    some = chance.sample(types, min(len(types), 6)) + chance.sample(
        range(len(info.index)), min(len(info.index), 3)
    )
    questions = [
        info.structs,
        fields,
        partial(info.globals_at, 0x1000),
        partial(info.layout, "s"),
        partial(dwarf.diff, other or info, info),
    ]
    questions += [partial(info.sizes, by) for by in GROUPINGS] + [partial(layout, entry) for entry in some]
    for question in questions + [partial(info.referrers, entry) for entry in some[-5:]]:
        with suppress(ExplorerError):
            question()


@pytest.mark.parametrize(
    "body",
    [
        b"\2s\0\4" + (b"\3m\0" + reference(FIRST)) * 2 + b"\0",
        b"\2s\0\4" + b"\4" + reference(FIRST) + b"\0\4" + reference(FIRST) + b"\1\0",
        b"\2s\0\4\3m\0" + reference(FIRST + 12) + b"\0\2t\0\4\3m\0" + reference(FIRST) + b"\0",
        b"\6s\0" + reference(FIRST),
        b"\7" + reference(FIRST) + b"\x08" + struct.pack("<Q", 2) + b"\0",
        b"\7" + reference(FIRST + 24) + (b"\x08" + struct.pack("<Q", 2**40)) * 2 + b"\0\2s\0\4\0",
    ],
)
def test_types_that_hold_themselves_or_overflow(body):
    info = with_variable(body)
    assert info.globals(depth=0)["name"].tolist() == ["v"]
    ask_everything(info, random.Random(0))


def test_a_type_that_doubles_at_every_level_is_refused_only_when_flattened():
    levels = (b"\2s\0\4" + (b"\3m\0" + reference(FIRST + 19 * (n + 1))) * 2 + b"\0" for n in range(60))
    info = with_variable(b"".join(levels) + b"\2e\0\4\0")
    assert info.layout(1).size == 4
    assert len(info.structs()) == 61
    with pytest.raises(LimitError, match="500,000 rows"):
        info.layout(1, expand=True)


def test_structs_may_nest_as_deep_as_the_limit_and_no_deeper():
    levels = (b"\2s\0\4\3m\0" + reference(FIRST + 12 * (n + 1)) + b"\0" for n in range(10_001))
    info = with_variable(b"".join(levels) + b"\2e\0\4\0")
    assert info.layout(3).frame["bit_size"].tolist() == [32]
    with pytest.raises(LimitError, match="10,000 levels"):
        info.layout(1)


def test_too_many_fields_are_refused_at_once(tmp_path):
    info = load_c(tmp_path, "char huge[1 << 30];")
    assert len(info.globals()) == 1
    assert info.globals_at("huge+0x3fffffff")["name"].tolist() == ["huge[1073741823]"]
    for path in ("huge", "huge[5:]"):
        with pytest.raises(LimitError, match="fields"):
            info.globals(path)


@pytest.mark.parametrize("name", ["sample", "gxx-v5", "clangxx-types-v5", "clang-v2-O2", "obj/rust.o"])
def test_mutated_files(case, name):
    data = (samples.path("dwarf/inventory") if name == "sample" else case(name)).read_bytes()
    sections = [s for s in read_binary(data).sections if s.name.startswith((".debug_info", ".debug_abbrev"))]
    spans, sound = [(s.file_offset, s.stored_size) for s in sections], dwarf.load(data)
    for round in range(ROUNDS):
        chance = random.Random(f"{name} {round}")
        with suppress(ExplorerError):
            ask_everything(dwarf.load(mutated(data, spans, chance)), chance, sound)
