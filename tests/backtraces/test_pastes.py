"""Real traces, pasted as users paste them: out of logs, several runs at once, and against the wrong build."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from explorer import DwarfExplorer, dwarf
from tests.backtraces.building import answers, build, places, printed, under_gdb
from tests.support import needs
from tests.support.screen import Screen

pytestmark = pytest.mark.slow

IN_LIBRARY = [("add", 5), ("fetch", 8)]
IN_PROGRAM = [("relay", 13), ("main", 18)]
PREFIXES = [
    "> ",
    "> > ",
    "# ",
    "12: ",
    "#8 1.204 ",
    "web-1  | ",
    "2027-01-02T10:11:12.1234567Z ",
    "2027-01-02T10:11:12.123456789Z stderr F ",
    "Jan 02 10:11:12 host app[123]: ",
    "[2027-01-02 10:11:12.123] [error] ",
]


@pytest.fixture(scope="module")
def crash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pastes")
    library = build(folder, "gcc", "library.c", "-O2", "-shared", "-fPIC", name="libfetch.so")
    linking = ["-rdynamic", "-Wl,--no-as-needed", library]
    program = build(folder, "gcc", "library-user.c", "-O2", *linking)
    typed = "set pagination off\nset width 40\nset disable-randomization off\nrun\nbt\n"
    wrapped = printed(needs.tool("gdb"), "-q", "-nx", program, input=typed)
    return SimpleNamespace(
        library=library, program=program, linking=linking, gdb=wrapped, symbols=printed(program)
    )


def as_pasted(text):
    """Yield a trace with each prefix, with empty lines between its own, and with no indentation."""
    lines = text.split("\n")
    yield from ("\r\n".join(prefix + line for line in lines) for prefix in PREFIXES)
    yield "\n\n".join(lines)
    yield "\n".join(map(str.strip, lines))


def test_wrapped_gdb_frames_out_of_logs(crash):
    info = dwarf.load(crash.library)
    assert "\n    at " in crash.gdb
    for text in as_pasted(crash.gdb):
        assert places(info.backtrace(text)) == IN_LIBRARY, text
        assert dwarf.read_frames(text)["line"].tolist()[-3:] == [8, 13, 18], text


def test_rust_and_the_sanitizers_out_of_logs(tmp_path):
    rust = printed(build(tmp_path, "rustc", "traits.rs"), env={"RUST_BACKTRACE": "1"})
    checked = build(tmp_path, "gcc", "wrong-build.c", "-fsanitize=address", name="checked")
    for clean in rust, printed(needs.tool("setarch"), "-R", checked):
        numbers = list(map(int, re.findall(r"(?m)^ +#?(\d+):? ", clean)))
        frames = dwarf.read_frames(clean).drop(columns=["text", "text_line"])
        assert frames["frame"].tolist() == numbers and frames["line"].notna().any()
        for text in as_pasted(clean):
            assert dwarf.read_frames(text)[frames.columns].equals(frames), text
    info = dwarf.load(tmp_path / "app")
    # Many types have an instance of this function, and the text does not say which ran.
    shared = info.backtrace(rust).iloc[-1]
    assert shared["function"] == "call_once" and "copies" in shared["note"]
    assert info.backtrace(rust.partition("stack backtrace")[0])["line"].tolist() == [5]


def test_each_run_has_its_own_load_bias(crash):
    again = under_gdb(crash.program, "set disable-randomization off", "run", "bt")
    valgrind = printed(needs.tool("valgrind"), "-q", crash.program).partition(" Address ")[0]
    text = crash.gdb + again + valgrind + crash.symbols
    screen = Screen(DwarfExplorer(crash.library))
    screen.explorer.backtrace(text)
    table = dwarf.load(crash.library).backtrace(text)
    assert places(table) == IN_LIBRARY * 4
    assert f"holds {len(table.attrs['biases'])} runs" in screen.text
    calls = table[table["function"] == "fetch"]
    said = [int(re.findall(r"0x\w{7,}", line)[0], 16) for line in calls["text"]]
    assert (calls["runtime_address"] + calls["is_return"]).tolist() == said
    assert answers(crash.program, text) == [*IN_PROGRAM * 3, ("report", 9), *IN_PROGRAM]


def test_a_nameless_frame_of_another_build_gets_no_answer(crash, tmp_path):
    other = build(tmp_path, "gcc", "library-user.c", "-O0", *crash.linking)
    table = dwarf.load(other).backtrace(crash.symbols)
    own = table[table["text"].str.contains("app(", regex=False)]
    assert own["text"].str.contains("app(+0x", regex=False).any()
    assert own["note"].str.endswith(dwarf.OTHER_BUILD).all() and own["line"].isna().all()


def test_the_padding_after_a_function_is_no_answer(crash):
    info = dwarf.load(crash.library)
    fetch, add = (
        info.symbols[info.symbols["name"].str.startswith(name)].iloc[0] for name in ("fetch", "add")
    )
    padding = int(add["address"] + add["byte_size"])
    assert padding < fetch["address"]
    row = info.backtrace(f"#0  {padding:#018x} in fetch () at library.c:8", bias=0).iloc[0]
    assert row["note"].endswith(dwarf.OTHER_BUILD)


def test_the_message_of_a_failed_assertion(crash):
    assert answers(crash.program, printed(crash.program, "extra")) == [("main", 17)]


def test_a_function_whose_name_reads_as_hex(crash):
    info = dwarf.load(crash.library)
    for name in "add", "dec":
        assert name in set(info.lookup(name, bias=0x100)["function"])
        assert name in set(info.backtrace(name, bias=0x100)["function"])
    assert info.lookup("fee", bias=0x100)["address"].tolist() == [0xEEE]


def test_old_ceph_under_a_signal_handler(tmp_path):
    path = build(tmp_path, "gcc", "signal.c", "-Os", "-fcf-protection=none", "-rdynamic")
    frames = re.findall(r"\((\w*)(\+0x\w+)\)\[(\w+)\]", printed(path))
    text = "\n".join(f" {n}: ({name}(){offset}) [{at}]" for n, (name, offset, at) in enumerate(frames, 1))
    assert " 2: (()+0x" in text
    assert answers(path, text) == [("on_segv", 4), ("victim", 6), ("main", 8)]


def test_the_wasm_stacks_of_2018_as_recorded():
    folder = Path(__file__).with_name("old_v8")
    table = dwarf.load(folder / "trap.wasm").backtrace((folder / "stack.txt").read_text())
    assert places(table) == [("balance", 2), ("twice", 3), ("audit", 4), ("run", 5)]
    # The load and the two calls, as llvm-objdump lists them, less the start of the code section.
    assert table["address"].dropna().unique().tolist() == [0x45 - 0x40, 0x4D - 0x40, 0x5E - 0x40]


def test_a_name_that_lldb_garbles_is_not_compared(crash):
    # lldb 14 prints this for std::sort's helpers on a type of an anonymous namespace.
    start = dwarf.load(crash.library).symbols.set_index("name")["address"]["fetch"]
    text = f"frame #0: {start:#018x} libfetch.so`std::(anonymous)(Order *) at library.c:8:12"
    assert answers(crash.library, text) == [("fetch", 8)]


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shapes")
    library = build(folder, "g++", "shapes.cpp", "-O2", "-flto", "-shared", "-fPIC", name="libshapes.so")
    return library, build(folder, "g++", "shapes-user.cpp", "-O2", "-Wl,--no-as-needed", library)


def test_an_inlined_template_of_another_file_gets_no_answer(shapes):
    text = under_gdb(shapes[1], "run", "bt")
    frames = dwarf.read_frames(text)
    last = frames["frame"][frames["function"] == "run"].item()
    assert frames["function"].str.startswith("call<").sum() == 2
    library, program = (dwarf.load(path).backtrace(text).dropna(subset="line")["frame"] for path in shapes)
    assert library.tolist() == list(range(last + 1))
    assert program.min() == last + 1


def test_inlined_functions_that_valgrind_cannot_name(shapes):
    text = printed(needs.tool("valgrind"), "-q", shapes[1])
    assert "UnknownInlinedFun" in text
    table = dwarf.load(shapes[0]).backtrace(text)
    assert places(table)[:3] == [("operator()", 7), ("call<run(int*)::<lambda()> >", 2), ("run", 7)]
    assert not table["note"].str.endswith(dwarf.OTHER_BUILD).any()


def test_old_ceph_frames_alone_ask_for_the_bias(crash):
    offset, address = re.search(r"app\(\w*(\+0x\w+)\)\[(\w+)\]", crash.symbols).groups()
    table = dwarf.load(crash.program).backtrace(f" 3: ((){offset}) [{address}]")
    assert table["note"].item().endswith("give the load bias")
