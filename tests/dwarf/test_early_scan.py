"""A file whose units are scanned while it is being unpacked reads as its plain copy does."""

import shutil
import threading

import numpy as np
import pandas as pd
import pytest

from explorer import dwarf
from explorer.binary import compression, contents, read_binary
from explorer.binary.arrivals import Arrivals
from explorer.core import threads
from explorer.dwarf.index import build, early_scan
from tests.dwarf.writer import ROOT, abbreviation, program, unit
from tests.support import needs

# Enough of them that objcopy finds the table worth compressing.
TABLE = [
    ROOT,
    *(abbreviation(code, "variable", ("name", "string"), ("type", "ref4")) for code in range(2, 99)),
]
DENSE = abbreviation(99, "label")
UNITS = [
    unit(b"\1" + b"".join(b"\2v%d_%d\0\x0c\0\0\0" % (number, row) for row in range(number)) + b"\0")
    for number in range(60)
]


class InStep(Arrivals):
    """Holds the unpacking back until the scan wants more, so that a read too far ahead meets no data."""

    def __init__(self):
        super().__init__()
        self.asking, self.asked = threading.Condition(), 0

    def wait(self, section, byte_count):
        if section.name == ".debug_info":
            with self.asking:
                self.asked = byte_count
                self.asking.notify_all()
        return super().wait(section, byte_count)

    def note(self, section, byte_count):
        super().note(section, byte_count)
        if section.name == ".debug_info" and byte_count is not None and byte_count < 0.9 * section.byte_size:
            with self.asking:
                assert self.asking.wait_for(lambda: self.asked > byte_count, timeout=300)


@pytest.fixture
def kept(monkeypatch):
    """Make small files take the path of large ones. Lists how many early units each index went on with."""
    counts, allocate, can_go_on = [], contents._allocate, build.Scanner.can_go_on_with

    def soiled(sections):
        (arena := allocate(sections))[:] = 0x81
        return arena

    def counting(scanner, units):
        counts.append(len(scanner._units) * (answer := can_go_on(scanner, units)))
        return answer

    monkeypatch.setattr(early_scan, "_LEAST_BYTES", 0)
    monkeypatch.setattr(contents, "_WORTH_THREADS", 0)
    monkeypatch.setattr(contents, "_allocate", soiled)
    monkeypatch.setattr(contents, "Arrivals", InStep)
    monkeypatch.setattr(compression, "_INPUT_STEP", 32)
    monkeypatch.setattr(compression, "_OUTPUT_STEP", 32)
    monkeypatch.setattr(threads, "WORKERS", 2)
    monkeypatch.setattr(build.Scanner, "can_go_on_with", counting)
    return counts


def written(folder, units):
    (folder / "plain").write_bytes(program([*TABLE, DENSE], b"".join(units)))
    return folder / "plain"


def packed(plain, method="zlib"):
    needs.run("objcopy", f"--compress-debug-sections={method}", plain, plain.with_name("packed"))
    return plain.with_name("packed")


def assert_same(found, expected):
    pd.testing.assert_frame_equal(*(info.entries.drop(columns="source") for info in (found, expected)))
    assert found.problems["message"].tolist() == expected.problems["message"].tolist()
    ours, theirs = (i.index.column(np.arange(len(i.index)), "type").reference for i in (found, expected))
    assert ours.tolist() == theirs.tolist()
    assert (ours >= 0).any()


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_the_first_units_are_scanned_early_and_the_rest_afterwards(kept, tmp_path, method):
    plain = written(tmp_path, UNITS)
    found = dwarf.load(packed(plain, method))
    assert len(UNITS) // 2 < kept[0] < len(UNITS)
    assert found.entries["name"].dropna().tolist() == [f"v{n}_{row}" for n in range(60) for row in range(n)]
    assert_same(found, dwarf.load(plain))


def test_units_denser_than_the_guess_keep_the_entries_before_them(kept, tmp_path):
    plain = written(tmp_path, [*UNITS[:20], *[unit(b"\1" + b"\x63" * 900 + b"\0")] * 20, *UNITS[:20]])
    assert_same(dwarf.load(packed(plain)), dwarf.load(plain))
    assert kept[0] > 20


@pytest.mark.parametrize("name", ["gcc-v5-O2", "dwz/partial", "dwz/alt-a"])
def test_a_compiled_program_reads_the_same(kept, case, tmp_path, name):
    shutil.copy(case("dwz/alt-a").with_name("alt.common"), tmp_path)
    plain = shutil.copyfile(case(name), tmp_path / "plain")
    assert_same(dwarf.load(packed(plain)), dwarf.load(plain))
    assert kept[0] > 0


def test_a_separate_debug_file_is_scanned_early_too(kept, case, tmp_path):
    plain = shutil.copyfile(case("gcc-v5-O2"), tmp_path / "plain")
    needs.run("objcopy", "--strip-debug", f"--add-gnu-debuglink={packed(plain)}", plain, tmp_path / "bare")
    assert_same(dwarf.load(tmp_path / "bare"), dwarf.load(plain))
    assert kept[0] > 0


def test_a_wrong_length_is_judged_as_in_the_plain_file(kept, tmp_path):
    too_long = (len(UNITS[20]) + 9).to_bytes(4, "little") + UNITS[20][4:]
    plain = written(tmp_path, [*UNITS[:20], too_long, *UNITS[21:]])
    found = dwarf.load(packed(plain))
    assert kept == [0]
    assert len(found.units) == len(UNITS)
    assert_same(found, dwarf.load(plain))


@pytest.mark.parametrize("name", [".debug_info", ".debug_abbrev"])
def test_nothing_is_kept_of_a_stream_whose_checksum_is_wrong(kept, tmp_path, name):
    path = packed(written(tmp_path, UNITS))
    section, data = read_binary(path, lambda _: False).section(name), bytearray(path.read_bytes())
    data[section.file_offset + section.stored_size - 1] ^= 1
    found = dwarf.load(bytes(data))
    assert found.entries.empty
    assert "its zlib stream is damaged" in found.problems["message"].iloc[0]
