"""Pasted backtraces and lists. The harder cases of each tool are in tests/backtraces."""

import os
import random
import subprocess

import pytest

from explorer import ExplorerError, dwarf, samples
from tests.dwarf.test_damage import ROUNDS, mutated
from tests.support import needs

CRASH = """#include <execinfo.h>
int *volatile nowhere;
__attribute__((noinline)) void fail(void) {
    void *frames[16];
    backtrace_symbols_fd(frames, backtrace(frames, 16), 2);
    *nowhere = 1;
}
static inline __attribute__((always_inline)) void through(void) {
    fail();
}
int main(void) {
    through();
    return 0;
}
"""
RUST = """#[inline(always)]
fn inner() {
    assert!(std::env::args().count() > 1);
}
#[inline(never)]
fn outer() {
    inner();
}
fn main() {
    outer();
    println!("done");
}
"""
CALLERS = [("through", 9), ("main", 12)]


def build(folder, *options):
    (folder / "crash.c").write_text(CRASH)
    needs.run("gcc", "-g", "-O1", *options, "crash.c", "-o", "crash", cwd=folder)
    return folder / "crash"


def own_frames(path, text, **options):
    frame = dwarf.load(path).backtrace(text, **options).dropna(subset="function")
    return list(zip(frame["function"], frame["line"], strict=True))


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    return done.stdout, done.stderr


@pytest.mark.parametrize("options", [[], ["-no-pie"], ["-rdynamic"]])
def test_backtrace_symbols(tmp_path, options):
    path = build(tmp_path, *options)
    assert own_frames(path, output_of(path, cwd=tmp_path)[1]) == [("fail", 5), *CALLERS]


def test_gdb_whose_load_bias_follows_from_the_names(tmp_path):
    path = build(tmp_path)
    commands = ["-ex=set print frame-info location-and-address", "-ex=run", "-ex=bt"]
    printed = output_of(needs.tool("gdb"), "-q", "-nx", "-batch", *commands, path)[0]
    lines = [line for line in printed.splitlines() if line.startswith("#")]
    assert own_frames(path, "\n".join(lines)) == [("fail", 6), *CALLERS]


def test_lldb(tmp_path):
    path = build(tmp_path)
    printed = output_of(needs.tool("lldb"), "-b", "-o", "run", "-k", "bt", "-k", "quit", path)[0]
    assert own_frames(path, printed.rpartition("(lldb) bt")[2]) == [("fail", 6), *CALLERS]


@pytest.mark.parametrize("symbolize", [0, 1])
def test_address_sanitizer(tmp_path, symbolize):
    path = build(tmp_path, "-fsanitize=address")
    report = output_of(path, env=os.environ | {"ASAN_OPTIONS": f"symbolize={symbolize}:color=always"})[1]
    lines = [line for line in report.splitlines() if " #" in line]
    assert own_frames(path, "\n".join(lines)) == [("fail", 6), *CALLERS]
    assert not dwarf.load(path).backtrace("\n".join(lines))["is_return"].any()


def test_rust(tmp_path):
    (tmp_path / "app.rs").write_text(RUST)
    needs.run("rustc", "-g", "-O", "app.rs", cwd=tmp_path)
    frames = own_frames(tmp_path / "app", output_of(tmp_path / "app", env={"RUST_BACKTRACE": "full"})[1])
    start = frames.index(("inner", 3))
    assert frames[start : start + 3] == [("inner", 3), ("outer", 7), ("main", 10)]
    assert frames.count(("inner", 3)) == 1


@pytest.fixture(scope="module")
def info():
    return dwarf.load(samples.path("dwarf/inventory"))


@pytest.fixture(scope="module")
def restock():
    """Its address and size."""
    listed = needs.run("nm", "-S", samples.path("dwarf/inventory")).splitlines()
    return [
        int(number, 16) for number in next(line for line in listed if line.endswith(" restock")).split()[:2]
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("template", "is_return"),
    [
        ("{at:#x}", False),
        ("{at:X}", False),
        ("3   {at:#x}", False),
        ("['{at:#x}',]", False),
        ("restock+32", False),
        ("{at:#x}  # where it stopped", False),
        ("2027-01-02 12:00:01 fault: pc={at:#010x} sp=0x20001000 count=0x0", False),
        ("Backtrace: {at:#010x}:0x3ffb1230", False),
        ("#0  {at:#018x} in restock (first=0x400170) at stock.c:29", False),
        ("#12 {at:#018x} in restock (first=0x400170) at stock.c:29", True),
        ("#12 {at:#010x} in ?? ()", True),
        ("#2  {at:#018x} in restock<void ()> (this=0x1) at stock.c:29", True),
        ("#2  {at:#018x} in std::pair<int, int> restock<int>(int) () from /opt/inventory", True),
        ("#1  <signal handler called>\n#2  {at:#018x} in restock () at stock.c:29", False),
        ("#1  0x00007f0000001234 restock (inventory + {at:#x})", True),
        ("    #1 {at:#x} in restock stock.c:29:5", False),
        ("  #01 pc {at:016x}  /data/app/inventory (restock+32)", False),
        ("==77==    by {at:#X}: restock (stock.c:29)", False),
        ("   3:     {at:#x} - restock", True),
        ("C  [inventory+{at:#x}]  restock+0x20", False),
        (
            "inventory[41]: segfault at 0 ip {at:016x} sp 00007ffc12345678 error 6 in inventory[400000+1000]",
            False,
        ),
        ("[  9.100000] RIP: 0010:restock+0x20/{size:#x}", False),
        ("[  9.100000] pc : restock+0x20/{size:#x} [inventory]", False),
        ("[  9.100000]  ? restock+0x20/{size:#x}", True),
        (" [<ffffffff81234567>] restock+0x20/{size:#x}", True),
        ("\t    7f0000001234 restock+0x20 (/opt/inventory)", False),
    ],
)
def test_formats(info, restock, template, is_return):
    at = restock[0] + 0x20
    frame = info.backtrace(template.format(at=at, size=restock[1])).query("depth == 0")
    frame = frame.dropna(subset="address")
    assert frame[["address", "is_return"]].to_numpy().tolist() == [[at - is_return, is_return]]


def test_as_text_is_really_pasted(info, restock):
    clean = f"{restock[0]:#x}\nrecord+0x1\n"
    expected = info.backtrace(clean)["address"].tolist()
    for text in (
        "\ufeff" + clean.replace("\n", "\r\n"),
        clean.replace("\n", "\r"),
        "(gdb) bt\naddress\n\n" + clean.replace("\n", " \xa0\n\n"),
        f"\x1b[34m{restock[0]:#X}\x1b[m, record+0X1",
    ):
        assert info.backtrace(text)["address"].tolist() == expected
    with pytest.raises(ExplorerError, match="UTF-16"):
        info.backtrace(clean.encode("utf-16").decode("latin-1"))


def test_recursion_is_not_taken_for_inline_frames(info, restock):
    text = "".join(f"#{frame}  {restock[0] + 1:#018x} in restock () at stock.c:24\n" for frame in (1, 2, 3))
    assert info.backtrace(text)["text_line"].tolist() == [1, 2, 3]


def test_the_bias_and_return_addresses_can_be_given(info, restock):
    text = f"{restock[0] + 0x7F0000000000:#x}"
    assert info.backtrace(text)["note"].tolist() == ["no code of this file is here"]
    assert info.backtrace(text, "7f0000000000")["address"].tolist() == [restock[0]]
    assert info.backtrace(text, 0x7F0000000000, returns=True)["address"].tolist() == [restock[0] - 1]
    with pytest.raises(ExplorerError, match="load bias"):
        info.backtrace(text, "high")


def test_frames_of_other_files_and_other_builds_say_so(info, restock):
    text = f"/lib/libc.so.6(+{restock[0]:#x})[0x7f00]\n\n restock+0x1/0x4000\n gone+0x1/0x10\n"
    frame = info.backtrace(text)
    assert frame["text_line"].tolist() == [1, 3, 4]
    assert frame[["address", "function"]].isna().all(axis=None)
    for note, words in zip(frame["note"], ("libc.so.6", "another build", "named gone"), strict=True):
        assert words in note
    assert info.backtrace(text.split("\n")[0], module="libc.so")["address"][0] == restock[0] - 1
    # Beside a frame of another build, one that has no name cannot be trusted.
    assert info.backtrace(text, module="libc.so")["note"][0].endswith(dwarf.OTHER_BUILD)


def test_a_wasm_stack_counts_from_the_start_of_the_file(case):
    listing = needs.run("llvm-objdump-19", "-d", case("cross/wasm32.wasm"))
    position = int(listing.partition("<sink>:\n")[2].split(":")[0], 16)
    text = f"    at sink (wasm://wasm/0a1b2c3d:wasm-function[1]:{position:#x})"
    assert own_frames(case("cross/wasm32.wasm"), text) == [("sink", 9)]


@pytest.mark.slow
def test_damaged_text(info):
    data = (
        samples.path("dwarf/backtrace.txt").read_bytes() + b"./inventory(f+0x1) [0x2]\nrestock+0x1/0x70 [a]\n"
    )
    chance = random.Random(0)
    for _ in range(10 * ROUNDS):
        text = "log start\n" + mutated(data, [(0, len(data))], chance).decode(errors="surrogateescape")
        assert info.backtrace(text)["text_line"].is_monotonic_increasing
    for filler in ("a", "#1 ", "(", "+0x", "a+", "0x1 ("):
        assert info.backtrace("#1 0x" + filler * 50_000 + ") +0x /0x [0x")["function"].isna().all()
