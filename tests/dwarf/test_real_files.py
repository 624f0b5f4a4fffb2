"""Debian's debug builds of glibc and Python against llvm-dwarfdump."""

import pytest

from explorer import dwarf
from tests.dwarf import oracle
from tests.dwarf.comparison import Comparison, names_of
from tests.support import needs


def glibc():
    info = dwarf.load(needs.system_file("/lib/x86_64-linux-gnu/libc.so.6", "libc6"))
    if not info.companions:
        needs.missing("Debian's libc6-dbg is not installed")
    assert [found.role for found in info.companions] == ["debug"]
    return info, info.companions[0].binary.path


def python():
    path = needs.system_file("/usr/bin/python3.11d", "python3.11-dbg")
    return dwarf.load(path), path


@pytest.mark.slow
@pytest.mark.parametrize("subject", [glibc, python])
def test_every_entry_and_name_and_a_sample_of_the_attributes(subject):
    info, path = subject()
    expected = oracle.dump(path)
    assert len(expected) > 500_000
    Comparison(info, expected).check(range(0, len(expected), 101))
    assert names_of(info) == oracle.names(expected)
    assert info.problems.empty
