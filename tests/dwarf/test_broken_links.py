"""The quick search of large files for broken names and types, against the check of every entry."""

import random

import pytest

from explorer import dwarf
from explorer.dwarf.index import broken_links
from tests.dwarf import writer


def both_ways(source, monkeypatch):
    index = dwarf.load(source).index
    thorough = broken_links.dangling_problems(index, [])
    with monkeypatch.context() as patch:
        patch.setattr(broken_links, "_FEW_ENTRIES", 0)
        assert broken_links.dangling_problems(index, []) == thorough
    return thorough


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gxx-v5", "clangxx-v5", "gcc-lto", "gcc-dwarf64"])
def test_one_damaged_byte(case, monkeypatch, name):
    sound, chance, found = case(name).read_bytes(), random.Random(1), 0
    section = dwarf.load(sound).sections.set_index("name").loc[".debug_info"]
    assert not both_ways(sound, monkeypatch)
    for _ in range(60):
        data = bytearray(sound)
        data[section["file_offset"] + chance.randrange(section["byte_size"])] ^= 0x41
        found += len(both_ways(bytes(data), monkeypatch))
    assert found > 5


@pytest.mark.slow
def test_a_cycle_of_origins(monkeypatch):
    copy = writer.abbreviation(2, "variable", ("abstract_origin", "ref4"))
    entries = b"\1" + b"\2\x11\0\0\0" + b"\2\x0c\0\0\0" + b"\0"
    assert both_ways(writer.program([writer.ROOT, copy], writer.unit(entries)), monkeypatch)
