"""`coverage` against llvm-dwarfdump --statistics, and what two builds change in it."""

import json
import pickle

import pytest

from explorer import DwarfExplorer, ExplorerError, dwarf
from tests.dwarf_types.building import build
from tests.support import needs
from tests.support.agreement import assert_agrees
from tests.support.screen import Screen

SUMS = {
    "scope_bytes": "",
    "covered_bytes": " covered by DW_AT_location",
    "entry_value_bytes": " covered by DW_OP_entry_value",
}
COUNTS = {
    "variables": "#variables",
    "parameters": "#params",
    "locals": "#local vars",
    "without_entry_values": "#variables - entry values",
}
PROGRAM = """\
int sink(int);
static inline __attribute__((always_inline)) int twice(int value, int spare) { return sink(value) * 2; }
static int unreached(int idle) { return sink(idle); }
int work(int count) {
    int dead = sink(count) * sink(2);
    { int step = sink(3); sink(step); sink(step); }
    { int step; sink(4); }
    return twice(count, sink(5)) + (__builtin_constant_p(count) ? unreached(1) : 0);
}
int plain(int only) { return only; }
"""


def assert_as_llvm(path):
    info = dwarf.load(path)
    figures = json.loads(needs.run("llvm-dwarfdump-19", "--statistics", path))
    rows, histogram = info.coverage(), info.coverage("bucket")
    for name, words in SUMS.items():
        assert rows[name].sum() == figures[f"sum_all_variables(#bytes in parent scope{words})"]
    assert rows["covered_bytes"].sum() > 0
    for name, words in COUNTS.items():
        # llvm-dwarfdump's count of 0% depends on the unit that a variable is in.
        keys = [
            f"{words} with {b} of parent scope covered by DW_AT_location" for b in histogram["bucket"][1:]
        ]
        assert histogram[name][1:].tolist() == [figures[key] for key in keys]
    return info, figures


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("/usr/bin/python3.11d", "python3.11-dbg"),
        ("/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6", "libstdc++6-12-dbg"),
    ],
)
def test_real_programs(path, package):
    assert_as_llvm(needs.system_file(path, package))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        *("gcc-v2-O2", "gcc-v5-O2", "clang-v4-O2", "clang-v5-O2", "gxx-v5", "gcc-lto", "clang-lto", "gc-bfd"),
        *("gc-lld", "dwz/partial", "obj/rust.o", "cross/ppc32be-v2.elf", "cross/wasm32.wasm"),
    ],
)
def test_the_corpus(case, name):
    assert_as_llvm(case(name))


@pytest.mark.slow
def test_split_dwarf_is_covered_like_whole(case):
    whole, split = (dwarf.load(case(name)).coverage() for name in ("clang-v5-O2", "split/clang-v5"))
    assert split[list(SUMS)].equals(whole[list(SUMS)])


@pytest.mark.slow
def test_discarded_functions_are_marked_and_not_ranked(case):
    info = dwarf.load(case("gc-lld"))
    rows = info.coverage()
    assert set(rows["within"][rows["is_discarded"]]) == {"never_called", "never_called_either"}
    assert set(info.coverage("function")["function"]) == set(rows["within"][~rows["is_discarded"]])


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folders = {level: tmp_path_factory.mktemp("build") for level in ("-O0", "-O2")}
    texts = {"-O0": PROGRAM, "-O2": "\n\n" + PROGRAM}
    return [build(folder, "clang", {"a.c": texts[level]}, level, "-c") for level, folder in folders.items()]


def test_every_bucket_of_one_unit_and_the_order(builds):
    info, figures = assert_as_llvm(builds[1])
    rows, functions = info.coverage(), info.coverage("function")
    assert len(rows) == figures["#variables processed by location statistics"]
    assert functions["function"].tolist() == rows["within"].unique().tolist() == ["work", "plain"]
    assert set(rows["name"][rows["function"] == "twice"]) == {"value", "spare"}
    assert functions["missing_bytes"].sum() == (rows["scope_bytes"] - rows["covered_bytes"]).sum()
    assert pickle.loads(pickle.dumps(rows)).equals(rows)
    with pytest.raises(ExplorerError, match="'bucket'"):
        info.coverage("file")


def test_what_an_optimisation_lost_though_the_lines_moved(builds):
    changes = dwarf.coverage_changes(*builds)
    lost = changes[changes["change"] == "lost"]
    assert set(zip(lost["name"], lost["line"], strict=True)) == {("dead", 7), ("spare", 4), ("step", 9)}
    assert lost.index.tolist() == [0, 1, 2] and "only" not in set(changes["name"])
    assert changes["name"][changes["change"] == "removed"].tolist() == ["idle"]
    back = dwarf.coverage_changes(*builds[::-1])
    assert set(back["name"][back["change"] == "gained"]) == set(lost["name"])
    assert dwarf.coverage_changes(builds[1], builds[1]).empty


def test_a_file_without_variables(tmp_path, builds):
    for flag in ("-gline-tables-only", "-g0"):
        info = dwarf.load(build(tmp_path, "clang", {"a.c": PROGRAM}, flag, "-c"))
        assert info.coverage().empty and info.coverage("function").empty and info.verify().empty
        assert info.coverage("bucket")["variables"].tolist() == [0] * 12
        if len(info.index):
            assert set(dwarf.coverage_changes(builds[0], info)["change"]) <= {"lost", "removed"}


def test_from_the_worst_function_to_a_variable_in_the_tree(builds):
    view = DwarfExplorer(builds[1])
    view.show_coverage()
    screen = Screen(view)
    worst = screen.rows("Coverage of functions")[0]
    assert worst["function"] == "work" and len(screen.state("bars")["bars"]) == 12
    screen.follow(worst["variables"], within="Coverage of functions")
    assert set(view.frame["within"]) == {"work"}
    assert_agrees(screen)
    screen.follow("dead")
    assert (view.tab, view.selection["name"]) == ("Tree", "dead")
    view.show_coverage(builds[0])
    screen.choose("That build is", "older")
    assert view.frame.equals(dwarf.coverage_changes(*builds))
    screen.follow("step")
    assert (view.tab, view.selection["name"]) == ("Tree", "step")
