from pathlib import Path

from explorer import wasm
from tests.support import needs
from tests.wasm.recorded import line, rows, trace


def test_tail_calls_exceptions_and_traps_end_their_frames():
    unwind = trace("unwind.node26.liftoff")
    assert rows(unwind.calls, "function_name", "parent", "ending") == [
        ("main", None, "open"),
        ("tail1", 0, "unwound"),
        ("tail2", 0, "unwound"),
        ("leaf", 0, "returned"),
        ("outer", 0, "unwound"),
        ("throws", 5, "unwound"),
        ("leaf", 0, "returned"),
        ("traps", 0, "open"),
    ]
    assert rows(unwind.stack(6), "function_name") == ["main", "outer", "throws"]
    assert rows(unwind.stack(8), "function_name") == ["main", "leaf"]


def test_every_access_is_in_a_call_of_its_own_function():
    wordcount = trace("wordcount.node26.liftoff.all")
    stray = wordcount.events.query("position == 0x46f and address == 0x2980").index[0]
    assert rows(wordcount.stack(stray), "function_name") == ["run", "count_word", "copy_word"]
    assert wordcount.events.depth[stray] == 3
    assert wordcount.events.depth.notna().all() and wordcount.events.function.notna().all()


def test_an_access_after_a_caught_exception_is_back_in_the_catcher():
    caught = wasm.parse(
        "1: ~wasm-function[0] {\n2:  ~wasm-function[1] {\n" + line("load", 0, "i8", 1, function=0)
    )
    assert rows(caught.stack(2), "function") == [0]
    assert rows(caught.calls, "ending") == ["open", "unwound"]


def test_accesses_around_a_throw_within_a_recursion_get_no_stack(tmp_path):
    needs.tool("node")
    source, module = Path(__file__).with_name("programs") / "recursive_catch.wat", tmp_path / "a.wasm"
    needs.run("wat2wasm", "--enable-exceptions", source, "-o", module)
    recording = wasm.record(module, calls=True)
    stores = recording.events.query("kind == 'store'")
    assert rows(stores, "address", "depth") == [(0, None), (4, None), (8, 2)]
    assert [rows(recording.stack(store), "function") for store in stores.index[1:]] == [[], [2, 1]]


def test_an_excerpt_has_no_outer_frames():
    excerpt = wasm.parse("5: } -> 1\n5: ~wasm-function[7] {\n5: }\n4: }\n")
    assert rows(excerpt.events, "function") == [None, 7, 7, None]
    assert excerpt.is_excerpt and ["written before these lines" in note for note in excerpt.notes] == [True]


def test_mixed_threads_give_no_stacks():
    threads = trace("threads.node26.liftoff.all")
    assert "threads are mixed" in threads.notes[0]
    assert threads.stack(len(threads.events) - 1).empty
    assert threads.calls.ending.iloc[-1] == "unknown"


def test_functions():
    functions = trace("widths.miniracer0.14.liftoff.all").functions
    assert rows(functions, "name", "calls", "loads", "stores", "bytes") == [
        ("ints", 1, 12, 8, 32 + 30),
        ("floats", 1, 2, 18, 9 * 4 + 11 * 8),
        ("addressing", 1, 2, 1, 13),
        ("main", 1, 0, 0, 0),
    ]


def test_without_call_lines_there_are_no_stacks():
    plain = trace("bulk.node26.liftoff")
    assert plain.stack(0).empty and plain.calls.empty and plain.events.depth.isna().all()
