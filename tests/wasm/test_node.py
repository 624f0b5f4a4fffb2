"""Runs real Node."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from explorer import ExplorerError, wasm
from tests.support import needs
from tests.wasm import recorded
from tests.wasm.recorded import LIFTOFF_FLAGS, WORDCOUNT, rows, run_node

RUN = recorded.HERE / "programs/run.js"
EFFECTS = ("kind", "address", "type", "bits")


@pytest.fixture
def node():
    return needs.tool("node")


@pytest.mark.slow
def test_a_million_lines_and_their_replay(tmp_path):
    env = os.environ | {"DUMP_AFTER": str(tmp_path / "memory")}
    path = run_node(tmp_path / "trace", *LIFTOFF_FLAGS, RUN, WORDCOUNT, "15000", env=env)
    big, final = wasm.load(path, WORDCOUNT), (tmp_path / "memory").read_bytes()
    assert (len(big.events), (big.events.kind == "store").sum(), big.skipped_count) == (1_195_598, 328_246, 0)
    assert bytes(big.memory_at(1_195_597, 0, len(final)).value.tolist()) == final
    assert big.untraced_writes.empty
    assert (big.history(0x3281).kind == "store").sum() == 39

    assert big.text(1_195_597) == path.read_text().splitlines()[-1]
    path.write_text("rebuilt")
    assert big.text(0) is None and big.events.int_value[0] == 12345


@pytest.mark.parametrize("tier", ["liftoff", "turbofan"])
def test_record_an_export(node, tier):
    run = wasm.record(WORDCOUNT, [25], tier=tier, instrument=False)
    assert rows(run.events, *EFFECTS) == rows(recorded.trace("wordcount.node26.liftoff").events, *EFFECTS)
    assert set(run.events.tier) == {tier} and run.events.source_line[697] == 55
    assert run.outcome == "main returned 24"


def test_record_takes_lone_words_and_no_limits(node):
    run = wasm.record(
        WORDCOUNT, 25, flags="--no-liftoff", tier="mixed", timeout=None, max_bytes=None, instrument=False
    )
    assert rows(run.events, "tier") == ["turbofan"] * 1965


@pytest.mark.slow
def test_record_a_chatty_script_loses_nothing(node, tmp_path):
    script = tmp_path / "-a b;$(x).js"
    script.write_text(f"console.log('starting'); process.stdout.write('progress: ');\n{RUN.read_text()}")
    run = wasm.record(script, [WORDCOUNT, 1000], calls=True, module=WORDCOUNT, out=tmp_path / "kept")
    direct = run_node(tmp_path / "direct", *LIFTOFF_FLAGS, RUN, WORDCOUNT, "1000")
    assert run.events.query("origin == 'v8'").address.count() == direct.read_bytes().count(b"\n")
    assert run.calls.int_value.iloc[0] == 897 and rows(run.skipped, "text") == ["starting"]
    assert len(wasm.load(tmp_path / "kept").events) == len(run.events)


def test_an_uncaught_error_keeps_the_trace(node, tmp_path):
    (tmp_path / "fails.js").write_text(f"{RUN.read_text()}\nthrow new Error('at the end');")
    run = wasm.record(tmp_path / "fails.js", [recorded.module("bulk")])
    assert len(run.events) == 11 and "status 1" in run.outcome and "out of bounds" in run.outcome


def test_limits_stop_node_and_keep_the_events(node, tmp_path):
    (tmp_path / "spins.js").write_text("for (;;);")
    assert wasm.record(tmp_path / "spins.js", timeout=0.3).run.limit == "the time limit of 0.3 s"
    cut = wasm.record(WORDCOUNT, [10**8], max_bytes=100_000, out=tmp_path / "out", instrument=False)
    assert (cut.run.ending, cut.skipped_count) == ("cut", 0) and "size limit" in cut.outcome
    assert rows(cut.events[:500], *EFFECTS) == rows(
        recorded.trace("wordcount.node26.liftoff").events[:500], *EFFECTS
    )
    assert wasm.load(tmp_path / "out").run == cut.run


@pytest.mark.slow
def test_node_and_its_files_do_not_outlive_a_killed_recorder(node, tmp_path):
    (tmp_path / "spins.js").write_text("require('fs').writeFileSync('pid', `${process.pid}`); for (;;);")
    code = "from explorer import wasm; wasm.record('spins.js', out='kept.txt', timeout=30)"
    told = tmp_path / "pid"

    def soon(condition):
        deadline = time.monotonic() + 20
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)
        return condition()

    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as recorder:
        assert soon(lambda: told.exists() and told.read_text())
        program = Path("/proc", told.read_text(), "exe")
        assert program.exists()
        recorder.kill()
    assert soon(lambda: not program.exists())
    assert soon(lambda: sorted(os.listdir(tmp_path)) == ["pid", "spins.js"])


@pytest.mark.parametrize(
    ("program", "options", "cause"),
    [
        ("wordcount", {"args": [1], "export": "mian"}, "functions: main"),
        ("wordcount", {"args": [1, 2]}, "main takes 1"),
        ("wordcount", {"args": ["many"]}, "takes numbers"),
        ("wordcount", {"tier": "fast"}, "'liftoff', 'turbofan'"),
        ("wordcount", {"node": "no-such-node"}, "Node.js was not found"),
        ("bulk", {}, "imports env.poke"),
    ],
)
def test_mistakes_are_explained(node, program, options, cause):
    with pytest.raises(ExplorerError, match=cause):
        wasm.record(recorded.module(program), **options)


def test_missing_arguments_are_zero_and_said_to_be(node):
    assert wasm.record(WORDCOUNT).outcome.splitlines() == [
        "main was given 0 for each argument that args= lacks.",
        "main returned 0",
    ]


def test_node_24_inlines_only_if_asked():
    options = {"args": [25], "tier": "turbofan", "node": recorded.node_24()}
    assert set(wasm.record(WORDCOUNT, **options).events.attribution) == {"trusted"}
    assert set(wasm.record(WORDCOUNT, **options).with_module(None).events.attribution) == {"trusted"}
    assert "repaired" in set(wasm.record(WORDCOUNT, inlining=True, **options).events.attribution)


def test_threads_on_node_24_never_give_a_wrong_value(node):
    # 20,000 lines from programs/threads.js on 500 words; a live run would tear differently each time.
    mixed = wasm.load(recorded.HERE / "two-threads.node24.txt.gz")
    alone = wasm.record(WORDCOUNT, [500])
    assert len(mixed.events) > 1000 and mixed.skipped_count > 1000
    assert set(rows(mixed.events, "position", *EFFECTS)) <= set(rows(alone.events, "position", *EFFECTS))
