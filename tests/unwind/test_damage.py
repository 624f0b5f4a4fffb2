"""Damaged unwind tables and macros give an error or a problem, and what is sound is still read."""

import random
from contextlib import suppress

import pytest

from explorer import ExplorerError, dwarf
from tests.unwind.builds import compiled, with_macros

QUESTIONS = {
    ".eh_frame": lambda info: (info.unwind(), info.stack_use(), info.unwind_instructions("choosing")),
    ".debug_frame": lambda info: (
        info.unwind(),
        info.variables_at("small+9"),
        info.unwind_instructions("small"),
    ),
    ".text": lambda info: info.stack_use(),
    ".debug_macro": lambda info: info.macros(),
    ".debug_macinfo": lambda info: info.macros(),
}


def program_with(name):
    if "mac" in name:
        return with_macros("gcc -g3" if name == ".debug_macro" else "gcc -g3 -gdwarf-3 -gstrict-dwarf")
    return compiled("gcc -g" + " -fno-asynchronous-unwind-tables" * (name == ".debug_frame"), "frames.c")


@pytest.mark.slow
@pytest.mark.parametrize("name", QUESTIONS)
def test_random_damage_never_crashes(name):
    path, chance, answered = program_with(name), random.Random(4), 0
    section = dwarf.load(path).binaries[0].section(name)
    for _ in range(60):
        stored = bytearray(path.read_bytes())
        for _ in range(chance.choice([1, 4, 20])):
            start = section.file_offset + chance.randrange(section.byte_size)
            patch = chance.choice([chance.randbytes(1), b"\xff" * 9, b"\x80" * 3, b"\0"])
            patch = patch[: section.file_offset + section.byte_size - start]
            stored[start : start + len(patch)] = patch
        with suppress(ExplorerError):
            QUESTIONS[name](dwarf.load(bytes(stored)))
            answered += 1
    assert answered > 20


def test_rules_after_an_unknown_instruction_are_unknown():
    path = program_with(".eh_frame")
    sound = dwarf.load(path)
    rows, stored = sound.unwind("small"), bytearray(path.read_bytes())
    stored[sound.binaries[0].section(".eh_frame").file_offset + rows["offset"][1]] = 0x3E
    info = dwarf.load(bytes(stored))
    assert info.unwind("small")["cfa"].isna().tolist() == [False, True]
    assert info.problems["where"].tolist() == [f".eh_frame+{rows['offset'][1]:#x}"]
    assert info.stack_use().set_index("name")["byte_size"].isna()[["small", "large"]].tolist() == [
        True,
        False,
    ]
    assert info.variables_at("small+9").set_index("name")["location"]["bytes"].startswith("[CFA-")


def test_a_damaged_list_of_macros_is_a_problem():
    sound, stored = dwarf.load(with_macros()), bytearray(with_macros().read_bytes())
    stored[
        sound.binaries[0].section(".debug_macro").file_offset + sound.macros("items")["offset"].iloc[0]
    ] = 0x77
    info = dwarf.load(bytes(stored))
    assert info.macros("items").empty and len(info.macros("SCALE")) == 3
    assert "unknown kind" in info.problems["message"][0]
