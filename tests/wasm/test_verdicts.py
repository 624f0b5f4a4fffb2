import pytest

from explorer import WasmTraceExplorer, wasm
from tests.support.screen import Screen
from tests.wasm.built import BARE, built
from tests.wasm.recorded import WORDCOUNT, line, rows, text, trace


def run(export, argument, **options):
    return wasm.record(built("outcomes.c", 1, *BARE), argument, export=export, **options)


@pytest.mark.slow
@pytest.mark.parametrize("rule", wasm.RULES)
@pytest.mark.parametrize(
    ("by", "reason", "outcome"), [(10, "result", "returned 100"), (0, "ending", "trapped: divide by zero")]
)
def test_results_and_traps_count(by, reason, outcome, rule):
    result = wasm.diff(run("divide", 5), run("divide", by, tier="turbofan"), rule)
    assert (result.verdict, result.first.stream, result.first.reason) == ("different", "outcome", reason)
    assert rows(result.runs, "arguments", "tier", "outcome") == [
        ("5", "liftoff", "returned 200"),
        (str(by), "turbofan", outcome),
    ]
    shown = Screen(WasmTraceExplorer(result)).text
    assert (
        "divide 5, under liftoff; returned 200" in shown and outcome in shown and "The runs differ" in shown
    )


def test_equal_runs_are_the_same_across_tiers():
    assert wasm.diff(run("divide", 5), run("divide", 5, tier="turbofan")).verdict == "same"


@pytest.mark.slow
@pytest.mark.parametrize("calls", [False, True])
def test_a_run_with_no_stores_differs(calls):
    result = wasm.diff(run("fill", 3, calls=calls), run("fill", 0, calls=calls))
    assert (
        result.verdict == "different"
        and rows(result.frame, "kind_a", "reason") == [("store", "only in a")] * 3
    )


def test_nothing_compared_is_not_the_same():
    result = wasm.diff(run("fill", 0), run("fill", 0))
    assert result.verdict == "unknown" and "nothing was compared" in result.notes[0]
    assert "Cannot tell" in Screen(WasmTraceExplorer(result)).text


def test_runs_that_were_cut_short_are_in_doubt():
    result = wasm.diff(run("spin", -1, max_bytes=100_000), run("spin", -1, max_bytes=900_000))
    assert result.verdict == "unknown" and result.first is None


def test_a_trace_made_by_hand_has_its_result_compared():
    def returning(ending):
        return wasm.parse("1: ~wasm-function[0] {\n" + line("store", 4, "i32", 1) + ending)

    first = returning("1: } -> 200\n")
    verdicts = [
        wasm.diff(first, returning(ending)).verdict for ending in ("1: } -> 200\n", "1: } -> 100\n", "")
    ]
    assert verdicts == ["same", "different", "different"]
    assert wasm.diff(first, wasm.parse("1: ~wasm-function[0] {\n1: } -> 200\n")).verdict == "unknown"
    assert wasm.diff(returning("total 200\n"), returning("total 100\n")).verdict == "unknown"


@pytest.mark.slow
def test_a_store_that_turbofan_lost_is_never_the_same():
    liftoff = trace("wordcount.node24.liftoff")
    lines = text("wordcount.node24.turbofan").splitlines(keepends=True)
    stores = {tuple(printed.split()[2:4]) for printed in lines if " store " in printed}
    assert len(stores) >= 18
    for store in stores:
        lacking = wasm.parse("".join(printed for printed in lines if tuple(printed.split()[2:4]) != store))
        assert wasm.diff(liftoff, lacking).verdict != "same"
        assert wasm.diff(liftoff, lacking, module=WORDCOUNT).verdict == "different"
