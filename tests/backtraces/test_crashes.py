"""Programs are crashed under gdb and the sanitizers, and every frame must come out as the tool has it."""

import json
import os
import re

import pytest

from explorer import dwarf
from tests.backtraces.building import build, printed, under_gdb
from tests.support import needs

pytestmark = pytest.mark.slow

# gdb's own account of the stack, which owes nothing to our reading of its text.
GDB_FRAMES = """
import json
frames, frame = [], gdb.newest_frame()
while frame:
    place = frame.find_sal()
    if place.symtab and not gdb.solib_name(frame.pc()):
        frames.append([frame.level(), frame.name(), place.symtab.filename, place.line])
    frame = frame.older()
print("FRAMES", json.dumps(frames))
"""
SANITIZER_FRAMES = "stack_trace_format='FRAME|%n|%f|%s|%l|%m'"
BUILDS = [
    (compiler, source, level)
    for compilers, sources in (
        (("gcc", "clang"), ("recursion.c", "pointer-argument.c", "no-address.c")),
        (("g++", "clang++"), ("lambdas.cpp", "thread.cpp")),
    )
    for compiler in compilers
    for source in sources
    for level in ("-O0", "-O2")
]
RUST_BUILDS = [("rustc", "pointer.rs", f"-Copt-level={level}") for level in (0, 2)]


def check(path, text, frames):
    table = dwarf.load(path).backtrace(text)
    assert frames
    assert not table["note"].str.endswith(dwarf.OTHER_BUILD).any(), table["note"].dropna().tolist()
    assert table["frame"].unique().tolist() == list(map(int, re.findall(r"(?m)^ *#(\d+) ", text)))
    for number, name, file, line in frames:
        rows = table[table["frame"] == number]
        assert len(rows) == 1, name
        row = rows.iloc[0]
        assert (os.path.basename(row["file"]), row["line"]) == (os.path.basename(file), line), name
        assert re.match(r"operator|[^<]*", row["function"])[0] in name


@pytest.mark.parametrize(("compiler", "source", "level"), BUILDS + RUST_BUILDS)
def test_under_gdb(tmp_path, compiler, source, level):
    path = build(tmp_path, compiler, source, level)
    (tmp_path / "frames.py").write_text(GDB_FRAMES)
    output = under_gdb(path, "run", "bt full", f"source {tmp_path}/frames.py")
    text, _, frames = output.rpartition("FRAMES")
    check(path, text, json.loads(frames))


@pytest.mark.parametrize(("compiler", "source", "level"), BUILDS)
def test_under_the_sanitizers(tmp_path, compiler, source, level):
    sanitizer = {"thread.cpp": "thread", "pointer-argument.c": "undefined"}.get(source, "address")
    path = build(tmp_path, compiler, source, level, f"-fsanitize={sanitizer}")

    def first_stack(options, frame):
        settings = {f"{tool}SAN_OPTIONS": f"print_stacktrace=1:{options}" for tool in ("A", "T", "UB")}
        settings["ASAN_SYMBOLIZER_PATH"] = needs.tool("llvm-symbolizer")
        # Older sanitizers fail to start under some of the layouts that Linux picks at random.
        report = printed(needs.tool("setarch"), "-R", path, env=os.environ | settings)
        return re.search(rf"(?m)(?:^ *{frame}.*\n)+", report)[0]

    fields = [line.split("|")[1:] for line in first_stack(SANITIZER_FRAMES, "FRAME").splitlines()]
    frames = [
        (int(number), name, file, int(line))
        for number, name, file, line, module in fields
        if module == str(path) and int(line)
    ]
    check(path, first_stack("", "#"), frames)
