"""Types that no compiler would write give a result or an ExplorerError, and soon."""

import os
import random
import shutil
import struct
from contextlib import suppress
from functools import partial

import pytest

from explorer import DwarfExplorer, ExplorerError, LimitError, dwarf, samples
from explorer.binary import read_binary
from explorer.dwarf.sizes import GROUPINGS
from tests.dwarf.test_damage import mutated
from tests.dwarf.writer import ROOT, abbreviation, program, unit
from tests.dwarf_types.building import load_c
from tests.support.screen import Screen

ROUNDS = int(os.environ.get("EXPLORER_FUZZ_ROUNDS", "5"))
ROUNDS_PER_EXPLORER = 5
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


def ask_everything(info, chance, other=None, addresses=(0x1000,)):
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
        partial(info.layout, "Box<int, 4>"),
        partial(info.referrers, "holey"),
        partial(dwarf.diff, other or info, info),
        partial(info.lookup, addresses),
        partial(info.backtrace, "\n".join(f"#1 {address:#x} in main ()" for address in addresses[:3])),
        *(partial(info.variables_at, address) for address in addresses[:4]),
        *(partial(info.lines, unit) for unit in range(min(len(info.index.units), 3))),
        *(partial(getattr, info, name) for name in ("headers", "sections", "symbols", "producers")),
    ]
    questions += [partial(info.footprint, by) for by in ("template", "function", "folder")]
    questions += [partial(info.sizes, by) for by in GROUPINGS] + [partial(layout, entry) for entry in some]
    for question in questions + [partial(info.referrers, entry) for entry in some[-5:]]:
        with suppress(ExplorerError):
            question()


@pytest.mark.slow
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


@pytest.mark.slow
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


def open_every_tab(explorer, info, other, addresses):
    """`Screen` fails on any error that is not an ExplorerError."""
    screen = Screen(explorer)
    explorer.load(other)
    explorer.backtrace(" ".join(map(hex, addresses[:3])))
    explorer.show_tab("Tree")
    with suppress(ExplorerError):
        explorer.load(info)
        explorer.compare(other)
    for title in explorer.tabs:
        screen.tab(title)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("damaged", "opened"),
    [
        *[(name, name) for name in ("sample", "gxx-v5", "clangxx-types-v5", "clang-v2-O2", "gcc-lto")],
        *[(name, name) for name in ("obj/rust.o", "cross/ppc32be-v2.elf", "cross/wasm32.wasm", "dwz/alt-a")],
        ("split/packed-v5.dwp", "split/packed-v5"),
        ("dwz/alt.common", "dwz/alt-a"),
    ],
)
def test_mutated_files(case, tmp_path, damaged, opened):
    original = samples.path("dwarf/inventory") if opened == "sample" else case(opened)
    for companion in original.parent.glob("[ap]*") if "dwz" in opened or "split" in opened else [original]:
        shutil.copy(companion, tmp_path)
    opened = tmp_path / original.name
    damaged = opened if damaged == "sample" else tmp_path / case(damaged).name
    data, sound, explorer = damaged.read_bytes(), dwarf.load(opened), DwarfExplorer()
    sections = [s for s in read_binary(data).sections if s.name.startswith((".debug_", ".symtab"))]
    # The entries are what most questions read, so they are damaged most.
    spans = [(s.file_offset, s.stored_size) for s in sections for _ in range(8 if "info" in s.name else 1)]
    code, asked = sound.table("subprogram").index, 0
    code = [int(low) + 1 for entry in code for low in sound.ranges(entry)["low"]]
    for round in range(ROUNDS):
        chance = random.Random(f"{damaged.name} {round}")
        damaged.write_bytes(mutated(data, spans, chance))
        addresses = chance.sample(code, len(code))
        try:
            info = dwarf.load(opened)
        except ExplorerError:
            continue
        ask_everything(info, chance, sound, addresses)
        if asked % ROUNDS_PER_EXPLORER == 0:
            open_every_tab(explorer, info, sound, addresses)
        asked += 1
    assert asked > ROUNDS // 2
