"""What each tool really prints, for the inputs that are easy to misread."""

import os
import re
from pathlib import Path

import pytest
import wasmtime

from explorer import DwarfExplorer, dwarf, samples
from tests.backtraces.building import PROGRAMS, answers, build, places, printed, under_gdb
from tests.support import needs
from tests.support.screen import Screen

pytestmark = pytest.mark.slow

WASM = ["--target=wasm32", "-O1", "-nostdlib", "-Wl,--no-entry"]
TRAP = [("balance", 2), ("twice", 3), ("audit", 4), ("run", 5)]
NODE = """
const bytes = require("fs").readFileSync(process.argv[1]);
new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.run(0x41414140);
"""


@pytest.mark.parametrize(
    ("source", "level", "command", "expected"),
    [
        ("pointer-argument.c", "-O2", "bt", [("finish", 7), ("main", 12)]),
        ("bt-full.c", "-O0", "bt full", [("work", 7), ("main", 11)]),
        ("no-address.c", "-O2", "bt", [("main", 7)]),
        ("bt-full.c", "-O0", "info registers", [("work", 7)]),
    ],
)
def test_gdb_arguments_locals_and_registers_are_no_frames(tmp_path, source, level, command, expected):
    path = build(tmp_path, "gcc", source, level)
    assert answers(path, under_gdb(path, "run", command)) == expected


def test_a_frame_with_no_address_has_its_source_and_variables(tmp_path):
    path = build(tmp_path, "gcc", "no-address.c", "-O2")
    screen = Screen(DwarfExplorer(path))
    screen.explorer.backtrace(under_gdb(path, "run", "bt"))
    assert [row["name"] for row in screen.rows("Variables")] == ["argc", "argv", "p"]
    assert screen.state("Source")["lit"] == 7
    assert "1 of 1 frame" in screen.text and "where the line's code starts" in screen.text


def test_a_frame_that_fits_several_copies_has_a_line_but_no_address(tmp_path):
    source = """template <class T> T peek(T *p) {
        return *p; }
    int main() { return peek<int>(0) + peek<char>(0); }"""
    (tmp_path / "twice.cpp").write_text(source)
    info = dwarf.load(build(tmp_path, "g++", tmp_path / "twice.cpp"))
    assert info.backtrace("#0  peek<char> (p=0x0) at twice.cpp:2")["function"].tolist() == ["peek<char>"]
    screen = Screen(DwarfExplorer(info))
    screen.explorer.backtrace("#0  peek (p=0x0) at twice.cpp:2")
    row = screen.explorer.selection
    assert (row["address"], row["line"]) == (None, 2) and "2 copies" in row["note"]


def test_gdb_threads_whole_and_wrapped(tmp_path):
    path = build(tmp_path, "g++", "thread.cpp")
    text = under_gdb(path, "run", "thread apply all bt")
    table = dwarf.load(path).backtrace(text)
    assert len(table) == text.count("\n#")
    assert [line for _, line in places(table)][:2] == [8, 11]
    assert table["found_by"].notna().tolist()[:8] == [True] * 7 + [False]
    assert places(table)[-1][0] == "main"
    typed = "set pagination off\nset width 60\nrun\nbt\n"
    wrapped = printed(needs.tool("gdb"), "-q", "-nx", path, input=typed)
    assert "\n    at " in wrapped
    assert answers(path, wrapped) == places(table)[:7]


def test_gdb_under_a_signal_handler(tmp_path):
    path = build(tmp_path, "gcc", "signal.c", "-Os", "-fcf-protection=none")
    text = under_gdb(
        path, "set print frame-info location-and-address", "break _Exit", "run", "continue", "bt"
    )
    assert answers(path, text[text.index("#0") :]) == [("on_segv", 4), ("victim", 6), ("main", 8)]


@pytest.mark.parametrize("linking", ["-no-pie", "-pie", "-static", "-rdynamic"])
def test_backtrace_symbols_under_a_signal_handler(tmp_path, linking):
    path = build(tmp_path, "gcc", "signal.c", "-Os", "-fcf-protection=none", linking)
    assert answers(path, printed(path)) == [("on_segv", 4), ("victim", 6), ("main", 8)]


def test_demangled_backtrace_symbols_as_ceph_prints_them(tmp_path):
    source = """#include <execinfo.h>
    struct Disk { int read(int); int read(const char *); };
    int Disk::read(int) { void *frames[3]; backtrace_symbols_fd(frames, backtrace(frames, 3), 1); return 0; }
    int Disk::read(const char *) { return read(1); }
    int main() { return Disk().read(""); }
    """
    (tmp_path / "disk.cpp").write_text(source)
    path = build(tmp_path, "g++", tmp_path / "disk.cpp", "-rdynamic")
    text = re.sub(r"(?m)^[^(]*(\(.*\))\[", r" 1: \1 [", needs.run("c++filt", input=printed(path)))
    assert "(Disk::read(int)+0x" in text
    assert answers(path, text) == [("read", 3), ("read", 4), ("main", 5)]


def test_a_build_id_outweighs_the_name(tmp_path):
    path = build(tmp_path, "clang", "wrong-build.c", "-fsanitize=address", "-Wl,--build-id")
    text = printed(needs.tool("setarch"), "-R", path, env={"ASAN_OPTIONS": "symbolize=0"})
    assert answers(path.rename(tmp_path / "renamed"), text) == [("victim", 4), ("main", 5)]
    rebuilt = build(tmp_path, "clang", "wrong-build.c", "-fsanitize=address", "-Wl,--build-id", "-DNEW")
    assert "another build ID" in dwarf.load(rebuilt).backtrace(text)["note"][0]


def test_inlined_templates_are_listed_once(tmp_path):
    path = build(tmp_path, "g++", "template.cpp", "-O1", "-fsanitize=address")
    expected = [("get", 5), ("twice", 6), ("sum", 7), ("main", 11), ("Pool", 3), ("main", 10)]
    assert answers(path, printed(needs.tool("setarch"), "-R", path)) == expected


@pytest.mark.parametrize("linking", ["-no-pie", "-pie"])
def test_a_trace_of_another_build_gets_no_answer(tmp_path, linking):
    old = build(tmp_path, "gcc", "wrong-build.c", linking)
    text = under_gdb(old, "run", "bt")
    assert answers(old, text) == [("victim", 4), ("main", 5)]
    screen = Screen(DwarfExplorer(build(tmp_path, "gcc", "wrong-build.c", linking, "-DNEW")))
    screen.explorer.backtrace(text)
    table = screen.explorer.frame
    assert len(table) == 2 and table["function"].isna().all()
    assert table["note"].str.endswith("another build").all()
    assert "open the build that printed it" in screen.text


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("tool", ["lldb", "valgrind"])
def test_lldb_and_valgrind(tmp_path, tool, level):
    path = build(tmp_path, "g++", "lambdas.cpp", level)
    if tool == "lldb":
        text = printed(needs.tool(tool), "-b", "-o", "run", "-k", "bt", "-k", "quit", path).split(
            "(lldb) bt"
        )[1]
        lines = re.findall(r"0x\w+ app`.* at \S+?:(\d+)(?::\d+)?\n", text)
    else:
        text = printed(needs.tool(tool), "-q", "--num-callers=50", path).split(" Address ")[0]
        lines = re.findall(r":(\d+)\)\n", text)
    table = dwarf.load(path).backtrace(text)
    assert len(lines) > 10
    assert table.drop_duplicates("asked")["line"].dropna().tolist() == list(map(int, lines))
    assert set(table["found_by"].dropna()) == {"address"}
    assert not table["note"].str.endswith(dwarf.OTHER_BUILD).any()


@pytest.mark.parametrize("level", [0, 2])
def test_rust_panics_short_and_full(tmp_path, level):
    path = build(tmp_path, "rustc", "traits.rs", f"-Copt-level={level}")
    for style in ("1", "full"):
        text = printed(path, env={"RUST_BACKTRACE": style})
        table = dwarf.load(path).backtrace(text)
        own = table[table["file"].str.endswith("traits.rs")]
        assert own["line"].tolist() == [5, 11, 8, 11]
        assert table["frame"].nunique() == len(re.findall(r"(?m)^ +\d+: ", text))
        assert not table["note"].str.endswith(dwarf.OTHER_BUILD).any()


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("panic.go", ["-gcflags=-N -l"], [("main.work", 6), ("main.main", 7)]),
        (
            "inlined.go",
            [],
            [
                ("main.pick", 5),
                ("main.(*Shelf).Take", 8),
                ("main.main.func1", 15),
                ("main.apply", 11),
                ("main.main", 15),
            ],
        ),
    ],
)
def test_go_panics(tmp_path, tmp_path_factory, source, options, expected):
    cache = {"GOCACHE": str(tmp_path_factory.getbasetemp() / "go")}
    needs.run("go", "build", *options, "-o", tmp_path / "app", PROGRAMS / source, env=os.environ | cache)
    info = dwarf.load(tmp_path / "app")
    found = places(info.backtrace(printed(tmp_path / "app")))
    assert [(name.partition("[")[0], line) for name, line in found] == expected
    # With the runtime's own frames and all goroutines.
    text = printed(tmp_path / "app", env={"GOTRACEBACK": "system"})
    table = info.backtrace(text)
    assert table["note"].isna().all()
    printed_lines = table[table["text_line"] != table["text_line"].shift(-1)]["line"]
    assert len(printed_lines) == text.count("\n\t")


def test_hotspot_as_recorded():
    folder = Path(__file__).with_name("hotspot")
    table = dwarf.load(folder / "libcrash.so").backtrace((folder / "hs_err.txt").read_text())
    assert places(table) == [("peek", 1), ("peek", 1), ("relay", 3), ("Java_Crash_run", 6)]
    assert table["note"].str.startswith("Java code").sum() >= 2
    assert "in another file: libjvm.so" in set(table["note"])


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    return build(tmp_path_factory.mktemp("wasm"), "clang", "trap.c", *WASM, name="trap.wasm")


def test_node(module, tmp_path):
    text = printed(needs.tool("node"), "-e", NODE, module)
    table = dwarf.load(module).backtrace(text)
    assert places(table) == TRAP
    assert table["asked"].nunique() == text.count("\n    at ")
    other = build(tmp_path, "clang", "folded.c", *WASM, "-Wl,--export-all", name="other.wasm")
    assert answers(other, text) == []


@pytest.mark.parametrize("details", ["0", "1"])
def test_wasmtime(module, monkeypatch, details):
    monkeypatch.setenv("WASMTIME_BACKTRACE_DETAILS", details)
    store = wasmtime.Store()
    instance = wasmtime.Instance(store, wasmtime.Module.from_file(store.engine, module), [])
    with pytest.raises(wasmtime.Trap) as trap:
        instance.exports(store)["run"](store, 0x41414140)
    table = dwarf.load(module).backtrace(str(trap.value))
    assert places(table) == TRAP and len(table) == len(TRAP)


@pytest.mark.parametrize(
    "shape",
    [
        "    at trap.wasm.{name} (trap.wasm:{offset:#x})",
        "    at {name} (https://example.org/trap-C1B77dWS.wasm:wasm-function[{index}]:{offset:#x})",
        "    at wasm://wasm/0a1b2c3d:wasm-function[{index}]:{offset:#x}",
        "${name} @ trap.wasm:{offset:#x}",
        "$func{index} @ 0a1b2c3d:{offset:#x}",
        "{name}@https://example.org/trap.wasm:wasm-function[{index}]:{offset:#x}",
        "@https://example.org/trap.wasm:wasm-function[{index}]:{offset:#x}",
        "    at {name} (trap.wasm[{index}]:{offset:#x})",
        "    at <unnamed> (<module>[{index}]:{offset:#x})",
        "[2027-01-02 10:58:31.030] [error]     In instruction: call (0x10) , Bytecode offset: {offset:#010x}",
    ],
)
def test_other_engines_in_their_shapes_with_the_offsets_of_node(module, node_frames, shape):
    assert answers(module, "\n".join(shape.format(**frame) for frame in node_frames)) == TRAP


def test_a_frame_of_another_module_gets_a_note(module, node_frames):
    own = "    at {name} (wasm://wasm/0a1b2c3d:wasm-function[{index}]:{offset:#x})".format(**node_frames[0])
    others = [
        own.replace("0a1b2c3d", "99887766").replace("balance", "helper"),
        own.replace("0a1b2c3d", "lib.wasm"),
    ]
    notes = dwarf.load(module).backtrace("\n".join([own, *others]))["note"].fillna("")
    assert notes.tolist() == ["", "in another file: 99887766", "in another file: lib.wasm"]


@pytest.fixture(scope="module")
def node_frames(module):
    found = re.findall(r"(\w+) \(.*\[(\d+)\]:(\w+)\)", printed(needs.tool("node"), "-e", NODE, module))
    return [{"name": name, "index": index, "offset": int(offset, 16)} for name, index, offset in found]


def test_thumb_link_registers(tmp_path):
    options = ["--target=thumbv7m-none-eabi", "-Os", "-w", "-nostdlib", "-fuse-ld=lld", "-Wl,-e,worker"]
    (tmp_path / "thumb.c").write_text((PROGRAMS / "thumb.c").read_text().replace("noipa", "optnone"))
    path = build(tmp_path, "clang", tmp_path / "thumb.c", *options)
    calls = re.findall(r"(?m)^ *(\w+):.*\sbl\s", needs.run("llvm-objdump-19", "-d", path))
    links = [int(call, 16) + 4 | 1 for call in calls]
    assert answers(path, " ".join(map(hex, links))) == [("worker", 5), ("check", 8)]
    poke = dwarf.load(path).symbols.set_index("name")["address"]["poke"]
    for dump in (
        "<err> os: r0/a1:  {pc:#010x}  r1/a2:  0x00000001\n"
        "<err> os: r12/ip:  {pc:#010x} r14/lr:  {lr:#010x}\n"
        "<err> os: Faulting instruction address (r15/pc): {pc:#010x}",
        "R0 = {pc:08X}\nLR [R14] = {lr:08X}  subroutine call return address\nPC [R15] = {pc:08X}",
    ):
        assert answers(path, dump.format(pc=poke, lr=links[0])) == [("worker", 5), ("poke", 2)]
    assert "exception's return" in dwarf.load(path).backtrace("LR = 0xFFFFFFF9")["note"][0]


def test_colours_from_grep():
    path, text = samples.path("dwarf/inventory"), samples.path("dwarf/backtrace.txt")
    coloured = needs.run("grep", "--color=always", "-E", "0x|in", text)
    assert "\x1b" in coloured
    assert answers(path, coloured) == answers(path, text.read_text())
    assert [line for _, line in answers(path, coloured)] == [11, 15, 21, 28, 47, 57]
