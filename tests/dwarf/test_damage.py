"""Damaged files give what can be read and say what cannot, or raise an ExplorerError."""

import os
import random
import shutil
import struct
from contextlib import suppress

import pytest

from explorer import ExplorerError, LimitError, dwarf, samples
from explorer.binary import read_binaries
from explorer.dwarf.attributes.lists import address_ranges
from tests.dwarf.writer import ROOT, abbreviation, program, unit

TABLE = [
    ROOT,
    abbreviation(2, "structure_type", ("name", "string"), children=True),
    abbreviation(3, "member", ("name", "string")),
    abbreviation(4, "variable", ("name", 0x7F)),
]
ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", "12"))


def holding(name, **options):
    return unit(b"\1\2" + name + b"\0\3field\0\0\0", **options)


def with_length(damaged, length):
    return struct.pack("<I", length) + damaged[4:]


@pytest.mark.parametrize(
    ("damaged", "message", "kept"),
    [
        (holding(b"b", version=9), "version 9", []),
        (holding(b"b", address_size=0), "addresses of 0 bytes", []),
        (holding(b"b", abbreviations_at=0x7000), "abbreviations at 0x7000", []),
        (with_length(holding(b"b"), 2), "shorter than its header", []),
        (with_length(holding(b"b"), 0x7FFFFFF0), "claims 2,147,483,636 bytes", ["b"]),
        (with_length(holding(b"b"), 30), "claims 34 bytes", ["b"]),
        (with_length(holding(b"b"), 11), "cut off", []),
        (with_length(holding(b"b"), 0), "bytes are left out", []),
        (b"\xff" * 40, "bytes are left out", []),
        (unit(b"\1\2b\0\0\2half\0\3field\0\x63\0\0"), "code that the unit's abbreviations do not", ["b"]),
        (unit(b"\1\2b\0\0\4\0\0"), "unknown form", ["b"]),
        (unit(b"\1\2b\0\0\0\2stray\0\0"), "after the end of the unit's tree", ["b"]),
    ],
)
def test_one_damaged_unit_is_listed_and_the_rest_is_shown(damaged, message, kept):
    first = holding(b"a")
    info = dwarf.load(program(TABLE, first + damaged + holding(b"c")))
    assert info.table("structure_type").name.tolist() == ["a", *kept, "c"]
    listed = info.problems[info.problems.message.str.contains(message)]
    assert listed["where"].tolist() == [f".debug_info, unit at {len(first):#x}"]


def test_a_missing_string_section_is_listed():
    info = dwarf.load(program([abbreviation(1, "compile_unit", ("name", "strp"))], unit(b"\1" + bytes(4))))
    assert info.entries.name.isna().all()
    assert info.problems["where"].tolist() == [".debug_str"]


@pytest.mark.parametrize("attribute", [("name", "strp"), ("type", "ref4"), ("abstract_origin", "ref4")])
def test_a_name_or_type_that_leads_nowhere_is_listed(attribute):
    body = b"\1" + b"\2\xff\0\0\0" * 3 + b"\0"
    info = dwarf.load(program([ROOT, abbreviation(2, "variable", attribute)], unit(body), str=b"a\0"))
    ((_, where, message),) = info.problems.values
    assert where == ".debug_info+0xc"
    assert "entry 1 " in message and "2 more" in message


def test_entries_may_nest_as_deep_as_the_limit_and_no_deeper():
    def nested(depth):
        return program(TABLE, unit(b"\1" + b"\2n\0" * depth + bytes(depth + 1)))

    assert dwarf.load(nested(10_000)).entries.depth.max() == 10_000
    with pytest.raises(LimitError, match=r"10,000 levels.*entry at 0x753c"):
        dwarf.load(nested(10_001))


def test_types_may_nest_as_deep_as_the_limit_and_no_deeper():
    table = [ROOT, abbreviation(2, "pointer_type", ("type", "ref4")), abbreviation(3, "pointer_type")]
    chain = b"".join(b"\2" + struct.pack("<I", 17 + 5 * number) for number in range(10_001))
    info = dwarf.load(program(table, unit(b"\1" + chain + b"\3\0")))
    assert info.type_name(3) == "void " + "*" * 10_000
    with pytest.raises(LimitError, match="10,000 levels"):
        info.type_name(1)


def test_cycles_end():
    table = [
        ROOT,
        abbreviation(2, "pointer_type", ("type", "ref1")),
        abbreviation(3, "subprogram", ("abstract_origin", "ref1")),
        abbreviation(4, "subroutine_type", children=True),
        abbreviation(5, "formal_parameter", ("type", "ref1")),
        abbreviation(6, "structure_type", ("name", "string"), ("specification", "ref1"), children=True),
    ]
    body = b"\1" + b"\2\x0c" + b"\3\x0e" + b"\4\5\x10\5\x10\0" + b"\6a\0\x1a\6b\0\x1a\0\0"
    info = dwarf.load(program(table, unit(body + b"\0")))
    assert info.type_name(1) == "<cycle> *"
    assert info.entry(2).name is None
    assert len(info.type_name(3)) < 10_000
    ask_everything(info, random.Random(0))


@pytest.mark.slow
def test_names_that_would_fill_the_memory_are_refused():
    table = [ROOT, abbreviation(2, "variable", ("name", "strp"))]
    info = dwarf.load(program(table, unit(b"\1" + b"\2\0\0\0\0" * 60_000), str=b"x" * 2**20 + b"\0"))
    with pytest.raises(LimitError, match="names"):
        info.table("variable")


def test_the_file_may_change_or_go_once_it_is_loaded(tmp_path):
    path = shutil.copy(samples.path("dwarf/inventory"), tmp_path)
    descriptors = len(os.listdir("/dev/fd"))
    info = dwarf.load(path)
    assert len(os.listdir("/dev/fd")) == descriptors
    os.truncate(path, 0)
    assert info.entry(info.find("restock").index[0])["decl_file"].value == "./stock.c"


def ask_everything(info, chance):
    attributes = ["type", "decl_file", "high_pc", "const_value", "ranges", "encoding", "external", "count"]
    questions = [
        lambda: (repr(info), info.entries.to_csv(), info.units.to_csv(), info.problems, info.at_offset(12)),
        lambda: (info.find("shop::Till"), info.find("^[a-m]", regex=True), info.find("_Z1f", "subprogram")),
        lambda: info.table(None, [*attributes, "location", "type_name", "qualified_name"]),
        lambda: address_ranges(info.index, range(len(info.index))),
        lambda: (info.structs(), info.globals(), info.layout("holey")),
        lambda: (info.lookup([*range(0, 0x1400, 16), 0x400188]), info.variables_at(0x1270), info.lines(0)),
    ]
    for number in chance.sample(range(len(info.index)), min(len(info.index), 40)):
        questions.append(lambda n=number: (repr(info.entry(n)), info.type_name(n), info.types.summary(n)))
    for question in questions:
        with suppress(ExplorerError):
            question()


def mutated(data, spans, chance):
    damaged = bytearray(data)
    for _ in range(chance.choice((1, 3, 20))):
        start, size = chance.choice(spans)
        # Headers come first and hold the lengths.
        at = start + chance.randrange(size if chance.random() < 0.8 else min(size, 24))
        patch = chance.choice((chance.randbytes(1), chance.randbytes(4), b"\xff" * 8, bytes(4), b"\x80" * 12))
        damaged[at : at + len(patch)] = patch
    return bytes(damaged[: chance.randrange(len(data))] if chance.random() < 0.05 else damaged)


def fuzz(path, opened=None):
    """Damage the file at `path` in place, again and again, and open it or the file that leads to it."""
    data, chance = path.read_bytes(), random.Random(path.name)
    sections = [s for s in read_binaries(path)[0].sections if "debug" in s.name and s.stored_size]
    spans = [(section.file_offset, section.stored_size) for section in sections]
    loaded = 0
    for _ in range(ROUNDS):
        path.write_bytes(mutated(data, spans, chance))
        with suppress(ExplorerError):
            info = dwarf.load(opened or path)
            loaded += 1
            ask_everything(info, chance)
    assert loaded > ROUNDS // 2


@pytest.mark.slow
def test_mutations_of_the_sample(tmp_path):
    shutil.copy(samples.path("dwarf/inventory"), tmp_path)
    fuzz(tmp_path / "inventory")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damaged", "opened"),
    [
        *[(name, name) for name in ("gcc-v2-O2", "clang-dwarf64", "clangxx-types-v4", "obj/gxx-types-v5.o")],
        *[(name, name) for name in ("obj/rust.o", "cross/ppc32be-v2.elf", "cross/wasm32.o")],
        ("split/packed-v5.dwp", "split/packed-v5"),
        ("split/gcc-v4-main.dwo", "split/gcc-v4"),
        ("split/gcc-v4", "split/gcc-v4"),
        ("dwz/alt.common", "dwz/alt-a"),
    ],
)
def test_mutations_of_the_corpus(case, tmp_path, damaged, opened):
    if damaged.startswith(("split", "dwz")):
        shutil.copytree(case(opened).parent, tmp_path, dirs_exist_ok=True)
    shutil.copy(case(damaged), tmp_path)
    fuzz(tmp_path / case(damaged).name, tmp_path / case(opened).name)


def test_a_file_whose_only_unit_has_no_entries_knows_no_address():
    info = dwarf.load(program([ROOT], unit(b"\x63")))
    assert (len(info.units), len(info.entries)) == (1, 0)
    assert info.lookup(0x1000)["function"].isna().all()
