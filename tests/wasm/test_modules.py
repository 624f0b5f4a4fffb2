import re

import numpy as np
import pytest

from explorer import wasm
from explorer.binary.wasm import read_module
from explorer.wasm.module import opcodes
from explorer.wasm.module.instruction_scan import INSTRUCTION, scan_bodies
from tests.support import needs
from tests.wasm import recorded
from tests.wasm.recorded import WORDCOUNT, accesses, rows, text, trace

PLACE = ("function", "position", "opcode", "kind", "source_line")


@pytest.mark.slow
@pytest.mark.parametrize("name", recorded.NAMES)
def test_every_trace_fits_its_module(name):
    events = accesses(trace(name, with_module=True).events)
    assert (events.position.isna() == (events.attribution == "unknown")).all()
    if "liftoff" in name or "noinline" in name:
        assert (events.attribution == "trusted").all()


@pytest.mark.parametrize("program", ["widths", "simd", "atomics", "f16", "wordcount", "globals"])
def test_the_module_gives_old_dialects_what_node_26_prints(program):
    expected = rows(trace(f"{program}.node26.liftoff").events, "position", "opcode")
    for name in recorded.named(program):
        if name.endswith(".liftoff") and name != "globals.node25.liftoff":
            assert rows(trace(name, with_module=True).events, "position", "opcode") == expected


def test_source_lines_agree_with_llvm():
    events = trace("wordcount.node20.liftoff", with_module=True).events.drop_duplicates("position")
    start = re.search(r"Code start=(\w+)", needs.run("wasm-objdump", "-h", WORDCOUNT))[1]
    addresses = [hex(position - int(start, 16)) for position in events.position]
    answers = needs.run("llvm-symbolizer-19", f"--obj={WORDCOUNT}", *addresses).strip().split("\n\n")
    assert rows(events, "source_line") == [int(a.splitlines()[1].split(":")[1]) or None for a in answers]


def test_source_lines_count_from_the_code_section():
    events = trace("wordcount.node26.liftoff", with_module=True).events
    assert rows(events, "position", "function_name", "source_line")[0] == (0x8C, "run", 20)
    assert events.source_file[0].endswith("wordcount.c")


def test_static_data_and_globals_are_named():
    events = trace("wordcount.node26.liftoff.all", with_module=True).events
    names = dict(rows(events, "address", "variable"))
    assert [names[a] for a in (0x414, 0x409, 0x2980, 0x834, 0x32830)] == [
        "seed", "letters[9]", "heap[336]", "ranking[5]", None,
    ]  # fmt: skip
    assert set(events.variable[events.global_index.notna()]) == {"__stack_pointer"}


def build(folder, source):
    (folder / "program.c").write_text(source)
    flags = ["--target=wasm32", "-O1", "-g", "-nostdlib", "-mbulk-memory", "-Wl,--no-entry"]
    needs.run("clang", *flags, "-o", folder / "program.wasm", folder / "program.c")
    return folder / "program.wasm"


def test_fields_are_named(tmp_path):
    needs.tool("node")
    source = """volatile struct { int n; struct { short x, y; } at[3]; } path;
        __attribute__((export_name("main"))) void run(void) {
            path.at[2].y = 1; ((volatile char *)&path)[1] = 2; }"""
    assert rows(wasm.record(build(tmp_path, source)).events, "variable") == ["path.at[2].y", "path.n+1"]


@pytest.mark.parametrize("name", ["wordcount.node20.liftoff", "wordcount.node26.turbofan"])
def test_a_rebuilt_module_is_refused(name, tmp_path):
    fixed = WORDCOUNT.with_suffix(".c").read_text().replace("*to = 0;", "if (from[-1]) *to = 0;")
    with pytest.raises(wasm.ModuleMismatchError):
        wasm.parse(text(name), build(tmp_path, fixed))


def test_a_callee_over_the_engines_size_limit_is_not_taken_for_a_small_one(tmp_path):
    stores = "".join(f"(i32.store (i32.const {at}) (i32.const 1))" for at in range(1000, 1300, 4))
    (tmp_path / "large.wat").write_text(f"""(module (memory 1)
        (func $small (drop (i32.load (i32.const 8))) (i64.store (i32.const 8) (i64.const 0)))
        (func $large (drop (i32.load (i32.const 4))) {stores})
        (func (export "main") (param i32) {"nop " * 600}
            (if (local.get 0) (then (call $small))) (call $large)))""")
    needs.run("wat2wasm", tmp_path / "large.wat", "-o", tmp_path / "large.wasm")
    run = wasm.record(tmp_path / "large.wasm", [0], tier="turbofan", inlining=True, node=recorded.node_24())
    assert set(run.events.printed_function) == {2}
    assert rows(run.events, "function") == [None] + [1] * 75


def test_an_inlined_access_is_not_taken_for_its_callers_twin(tmp_path):
    # Both loads are at the same offset in their bodies, and the callee also runs on its own.
    (tmp_path / "twins.wat").write_text("""(module (memory 1)
        (func $inner (export "inner") (drop (i32.load (i32.const 4))))
        (func (export "outer") (drop (i32.load (i32.const 8))) (call $inner)))""")
    needs.run("wat2wasm", tmp_path / "twins.wat", "-o", module := tmp_path / "twins.wasm")
    (tmp_path / "both.js").write_text("""const bytes = require("fs").readFileSync(process.argv[2]);
        const { inner, outer } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
        inner(); outer();""")
    options = {"module": module, "tier": "turbofan", "inlining": True, "node": recorded.node_24()}
    events = wasm.record(tmp_path / "both.js", module, **options).events
    assert rows(events, "address", "printed_function") == [(4, 0), (8, 1), (4, 1)]
    assert rows(events, "function")[1:] == [None, None]


def test_function_names_are_demangled():
    run = wasm.parse('   1: ~wasm-function[3] "_ZN4core3fmt5write17h8abcb87ccd54a46aE" {\n')
    assert rows(run.events, "function_name") == rows(run.functions, "name") == ["core::fmt::write"]


@pytest.mark.parametrize(
    ("name", "truth", "least"),
    [
        ("wordcount.node24.turbofan", "wordcount.node26.liftoff", 0.975),
        ("wordcount.node26.turbofan", "wordcount.node26.liftoff", 0.975),
        ("wordcount.node26.mixed", "wordcount.node26.liftoff", 0.975),
        ("widths.node25.turbofan", "widths.node26.liftoff", 1),
        ("mem64.node24.turbofan", "mem64.node26.liftoff", 1),
        ("optimise.node26.turbofan", "optimise.node26.liftoff", 0.8),
    ],
)
def test_inlining_is_repaired_or_unknown_and_never_wrong(name, truth, least):
    events, expected = trace(name, with_module=True).events, trace(truth, with_module=True).events
    known = events.attribution != "unknown"
    assert rows(events[known], *PLACE) == rows(expected[known], *PLACE)
    assert known.mean() >= least and (events.attribution == "repaired").any()
    assert events[~known][["function", "function_name", "position", "source_line"]].isna().all(axis=None)
    assert trace(name, with_module=True).functions.doubtful.sum() == (~known).sum()


def test_without_the_module_inlined_attribution_is_doubtful():
    for name in ("wordcount.node24.turbofan", "wordcount.node26.turbofan", "simd.node24.turbofan"):
        assert (trace(name).events.attribution == "doubtful").all()
        assert trace(name).functions.doubtful.sum() == len(trace(name).events)
    for name in ("wordcount.node20.turbofan", "simd.node22.turbofan", "wordcount.node26.liftoff"):
        assert (trace(name).events.attribution == "trusted").all()


@pytest.mark.parametrize(
    "name", ["wordcount.node26.liftoff", "wordcount.node24.turbofan", "calls.node26.liftoff"]
)
@pytest.mark.parametrize("other", ["widths", "optimise"])
def test_another_module_is_refused(name, other):
    with pytest.raises(wasm.ModuleMismatchError, match=f"{other}.wasm does not match"):
        wasm.parse(text(name), recorded.module(other))


def test_partial_names_only_what_fits():
    both = text("wordcount.node20.liftoff") + text("bulk.node22.liftoff")
    mixed = wasm.parse(both, WORDCOUNT, partial=True)
    assert rows(mixed.events[-7:], "attribution", "source_line") == [("unknown", None)] * 7
    assert mixed.events.source_line[697] == 55 and "Only part" in mixed.notes[0]


def test_a_byte_inside_an_instruction_is_no_access():
    # The constant 0x28 of "i64.store (i32.const 0x28)" reads as i32.load.
    module = recorded.module("widths")
    position = module.read_bytes().index(b"\x41\x28") + 1
    with pytest.raises(wasm.ModuleMismatchError):
        wasm.parse(recorded.line("load", 0, "i32", 0, position=position), module)


def decoded(path):
    module = read_module(path)
    bodies = np.array([(f.start or 0, f.end or 0) for f in module.functions])
    found, read_until = np.empty(len(module.data), INSTRUCTION), np.empty(len(bodies), np.int64)
    data, blocks = np.frombuffer(module.data, np.uint8), np.empty(len(found), np.int64)
    found = found[: scan_bodies(data, bodies, found, read_until, blocks)]
    assert read_until.tolist() == bodies[:, 1].tolist()
    listed = found[["position", "opcode"]].tolist()
    return [
        (position, opcodes.TRACED[opcode].name) for position, opcode in listed if opcode in opcodes.TRACED
    ]


@pytest.mark.parametrize("program", ["widths", "simd", "atomics", "bulk", "multimem", "unwind", "wordcount"])
def test_instructions_agree_with_wabt(program):
    listing = needs.run("wasm-objdump", "-d", recorded.module(program))
    found = re.findall(r"(?m)^ (\w+): [^|]*\| +(\S*(?:load|store|global\.)\S*)", listing)
    assert decoded(recorded.module(program)) == [(int(position, 16), name) for position, name in found]
