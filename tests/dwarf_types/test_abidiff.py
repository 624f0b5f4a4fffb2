"""`diff` against the findings of libabigail's abidiff."""

import re
import subprocess

import pytest

from explorer import dwarf
from tests.dwarf_types.test_changes import libraries
from tests.support import needs

LIBSTDCXX = "usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6.0."


def abidiff(old, new):
    command = [needs.tool("abidiff"), "--redundant", "--no-show-locs", old, new]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode & 4, done.stderr  # the bit that says "the ABI changed"
    return done.stdout


def symbols(report, mark):
    """Each line names a symbol and its aliases, either alone or in braces after a declaration."""
    lines = (line.rpartition("    {")[2] for line in re.findall(rf"^  \[{mark}\] (.*)", report, re.MULTILINE))
    return {
        name.partition("@")[0] for line in lines for name in re.split(r", (?:aliases )?", line.rstrip("}"))
    }


def rows(frame, change, *columns):
    return set(frame[frame["change"] == change][list(columns)].dropna().itertuples(index=False, name=None))


def plain_symbols(frame, change):
    return {symbol.partition("@")[0] for (symbol,) in rows(frame, change, "symbol")}


def test_a_library_with_one_change_of_each_kind(tmp_path):
    builds = libraries(tmp_path)
    report, frame = abidiff(*builds), dwarf.diff(*builds)
    numbers = re.findall(r"'\w+::(\w+)' from value '(\d+)' to '(\d+)'", report)
    numbers += re.findall(r"vtable offset of method .*::(\w+)\(\) changed from (\d+) to (\d+)", report)
    assert len(set(numbers)) == 3
    renumbered = rows(frame, "renumbered", "member", "old_value", "new_value")
    assert renumbered == {(name, int(old), int(new)) for name, old, new in numbers}
    for change, word in (("added", "insertion"), ("removed", "deletion")):
        assert rows(frame, change, "member") == {re.search(rf"{word}:\s+'\w+::(\w+)'", report).groups()}
    assert plain_symbols(frame, "removed") == symbols(report, "D") == {"gone"}
    sizes = re.findall(r"size of symbol changed from (\d+) to (\d+)", report)
    resized = rows(frame[frame["kind"] == "variable"], "resized", "old_byte_size", "new_byte_size")
    assert resized == {(int(old), int(new)) for old, new in sizes}
    affected = set(re.findall(r"\[C\] '[^'(\[]*?([\w:]+)[('\[]", report))
    # Both methods lead to their class, and `through` names one of them.
    assert set(frame["through"][frame["breaks"]]) - {"gone"} == affected - {"Iface::close"}


@pytest.mark.slow
def test_two_releases_of_libstdcxx():
    old = needs.debian("libstdc++6-11-dbg") / f"{LIBSTDCXX}29"
    new = needs.system_file(f"/{LIBSTDCXX}30", "libstdc++6-12-dbg")
    report, frame = abidiff(old, new), dwarf.diff(old, new)
    assert len(symbols(report, "D")) > 10
    assert plain_symbols(frame, "removed") == symbols(report, "D")
    assert plain_symbols(frame, "added") >= symbols(report, "A")
    assert not plain_symbols(frame, "retyped")
    pattern = r"'(?:class|struct) ([^']*)'[^\n]*:\n\s+type size changed from (\d+) to (\d+)"
    sizes = {(int(old), int(new)) for _, old, new in re.findall(pattern, report)}
    assert sizes and sizes <= rows(frame, "resized", "old_bit_size", "new_bit_size")
