import json
import shutil

import pytest

from explorer import WasmTraceExplorer, wasm
from tests.support import needs
from tests.support.screen import Screen
from tests.wasm.built import BARE, built, marked_line, recorded
from tests.wasm.recorded import HERE, rows, trace

MAPPED = HERE / "programs" / "mapped.wasm"


def stack_of_store(recording, value):
    events = recording.events
    return recording.stack(events.index[(events.variable == "cell") & (events.int_value == value)][-1])


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("value", [1, 2, 3, 4, 5])
def test_each_call_has_its_line(value, level):
    frames = stack_of_store(recorded("sites.c", 3, level, *BARE), value)
    assert frames.call_sites.iloc[-2] == (marked_line("sites.c", f"stores {value}"),)
    assert rows(frames.tail(1), "function_name", "source_line") == [("put", 4)]


def test_a_call_from_an_inlined_function_has_both_frames():
    frames = stack_of_store(recorded("sites.c", 3, 2, *BARE), 5).tail(3)
    assert rows(frames, "function_name", "source_line", "is_inlined") == [
        ("run", 19, False),
        ("wrapped", 9, True),
        ("put", 4, False),
    ]


def test_calls_that_the_trace_cannot_tell_apart_are_all_listed():
    recording = recorded("sites.c", 3, 2, *BARE)
    frames = stack_of_store(recording, 6)
    assert rows(frames.iloc[[-2]], "source_line", "position", "call_sites") == [
        (None, None, ("sites.c:21", "sites.c:22"))
    ]
    view = WasmTraceExplorer(recording)
    view.show_event(frames.index[-1])
    assert "sites.c:21 or sites.c:22" in Screen(view).text


def test_call_lines_alone_are_enough():
    recording = wasm.record(built("sites.c", 2, *BARE), 2, calls=True, memory=False)
    puts = recording.calls.query("function_name == 'put'").index
    assert [recording.stack(call).source_line.iloc[-2] for call in puts[:2]] == [12, 13]


def test_a_tail_call_is_not_blamed_on_a_site():
    unwind = trace("unwind.node26.liftoff", with_module=True)
    assert [len(unwind.stack(call).call_sites.iloc[0]) for call in unwind.calls.index[1:]] == [
        1,
        0,
        0,
        1,
        1,
        1,
        1,
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("source", "level"), [("correct.c", 2), ("correct.rs", 1)])
def test_call_sites_are_those_that_v8_gives_at_a_call_to_the_host(source, level, tmp_path):
    script = tmp_path / "stacks.cjs"
    script.write_text(
        """const wasi = new (require("wasi").WASI)({version: "preview1", returnOnExit: true});
        const fs = require("fs"), compiled = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
        Error.stackTraceLimit = Infinity;
        const fd_write = (...given) => {
          fs.appendFileSync(process.argv[3], new Error().stack.match(/(?<=\\]:)0x\\w+/g).join(" ") + "\\n");
          fs.writeSync(1, "host\\n");
          return wasi.wasiImport.fd_write(...given);
        };
        const imports = {wasi_snapshot_preview1: {...wasi.wasiImport, fd_write}};
        wasi.start(new WebAssembly.Instance(compiled, imports));"""
    )
    module, log = built(source, level), tmp_path / "stacks.txt"
    recording = wasm.record(script, [module, log], module=module, calls=True, instrument=False)
    after = recording.events.line.searchsorted(recording.skipped.query("text == 'host'").line)
    for event, printed in zip(after, log.read_text().splitlines(), strict=True):
        found = rows(recording.stack(event).query("not is_inlined"), "position")[:-1]
        expected = [int(word, 16) for word in printed.split()[:0:-1]]
        assert [ours or theirs for ours, theirs in zip(found, expected, strict=True)] == expected
        assert found.count(None) <= 1


def test_a_source_map_gives_lines_and_text():
    recording = wasm.record(MAPPED, calls=True)
    accesses = recording.events.dropna(subset="address")
    assert rows(accesses, "kind", "source_line") == [("store", 5), ("store", 5), ("load", 11)]
    assert [rows(recording.stack(event), "source_line") for event in accesses.index[:2]] == [[9, 5], [10, 5]]
    view = WasmTraceExplorer(recording)
    view.show_event(accesses.index[0])
    screen = Screen(view)
    assert "store<i32>(address, value)" in screen.text
    screen.follow("mapped.ts:9")
    assert "put(16, 1)" in screen.text and "store<i32>" not in screen.text


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (None, "is not beside it"),
        (lambda fields: "<html>", "cannot be read"),
        (lambda fields: [fields], "cannot be read"),
        (lambda fields: fields | {"mappings": "AA"}, "1, 4 or 5 numbers"),
        (lambda fields: fields | {"mappings": "AAAA;AAAA"}, "not one line"),
        (lambda fields: fields | {"sources": ["one.ts"]}, "cannot exist"),
        (lambda fields: fields | {"mappings": "m" + fields["mappings"][1:]}, "another build"),
    ],
)
def test_a_bad_source_map_is_named_and_gives_no_lines(change, complaint, tmp_path):
    needs.tool("node")
    module = shutil.copy(MAPPED, tmp_path)
    if change:
        changed = change(json.loads(MAPPED.with_suffix(".wasm.map").read_text()))
        (tmp_path / "mapped.wasm.map").write_text(
            changed if isinstance(changed, str) else json.dumps(changed)
        )
    recording = wasm.record(module)
    assert complaint in recording.notes[0] and len(recording.events) == 3
    assert recording.events.source_line.isna().all() and not recording.has_source_lines
