"""How two runs ended, and what each of them was."""

import re
import shlex

import pandas as pd

from explorer.wasm.parsing import skipped_lines
from explorer.wasm.runs import Run
from explorer.wasm.trace import Trace

REASONS = ("ending", "result", "trap", "exit code")
# The recorder's words for the status, and Node's warnings, which hold the id of its process.
_NOT_THE_PROGRAMS = re.compile(
    r"\A(The program exited|Node ended) with status \d+[.:]|\((node:\d+\)|Use `node).*\n?"
)


def outcome_difference(a: Run | None, b: Run | None) -> str | None:
    """Return the one of `REASONS` by which the outcomes differ. A run that was cut short has no outcome."""
    if not a or not b or "cut" in (a.ending, b.ending) or _is_run_otherwise(a, b):
        return None
    is_one_module = a.module_hash and a.module_hash == b.module_hash and not (a.inlining or b.inlining)
    places = [[frame[:2] for frame in run.stack[:1]] for run in (a, b)]
    differs = (
        a.ending != b.ending,
        a.result != b.result,
        not _hides_caught_traps(a, b) and (a.trap != b.trap or (is_one_module and places[0] != places[1])),
        a.exit_code != b.exit_code,
    )
    return next((reason for reason, holds in zip(REASONS, differs, strict=True) if holds), None)


def outcome_doubts(a: Trace, b: Trace) -> list[str]:
    """Return a sentence for each reason why equal events may still hide different outcomes."""
    doubts = []
    for trace, other in ((a, b), (b, a)):
        if trace.run and trace.run.ending == "cut":
            doubts.append(f"{trace.name} was cut short by {trace.run.limit}.")
        elif trace.lacks_start or trace.lacks_end:
            doubts.append(f"{trace.name} holds only a part of its run.")
        elif trace.run and trace.run.ending in ("trapped", "failed") and not other.run:
            doubts.append(f"{trace.name} {trace.run.ending}, and {other.name} does not say how it ended.")
    if a.run and b.run and _is_run_otherwise(a.run, b.run):
        doubts.append(
            "One run returned to the recorder and the other to a script, so their results are not compared."
        )
    elif a.run and b.run and a.run.ending == b.run.ending == "failed" and a.run.outcome != b.run.outcome:
        doubts.append("Both runs failed, with different messages.")
    elif a.run and b.run and _hides_caught_traps(a.run, b.run):
        doubts.append("One script caught a trap. The other ran untouched, and so does not show such traps.")
    elif a.run and b.run and _say_different_things(a.run, b.run):
        doubts.append("The programs wrote different text to stderr, which is in their outcomes.")
    outputs = [_output(trace) for trace in (a, b)]
    if outputs[0] != outputs[1] and (all(outputs) or (a.run and b.run)):
        doubts.append("The programs printed different text, which is among the skipped lines.")
    return doubts


def run_table(a: Trace, b: Trace) -> pd.DataFrame:
    columns = ["name", "export", "arguments", "tier", "outcome"]
    return pd.DataFrame([_described(a), _described(b)], pd.Index(["a", "b"], name="side"), columns, "str")


def _described(trace: Trace) -> tuple[str | None, ...]:
    if not (run := trace.run):
        return (
            trace.name,
            None,
            None,
            " and ".join(sorted(trace.events["tier"].dropna().unique())) or None,
            None,
        )
    details = {
        "returned": "" if run.result is None else f" {run.result}",
        "exited": f" with status {run.exit_code}" + (f", after a trap: {run.trap}" if run.trap else ""),
        "trapped": f": {run.trap}",
        "cut": f" short by {run.limit}",
    }
    outcome = run.ending + details.get(run.ending, f": {run.outcome}".partition("\n")[0])
    return trace.name, run.export, shlex.join(run.args), run.tier, outcome


def _is_run_otherwise(a: Run, b: Run) -> bool:
    return {a.ending, b.ending} == {"returned", "exited"} and not (a.exit_code or b.exit_code)


def _hides_caught_traps(a: Run, b: Run) -> bool:
    """Only instrumentation sees a trap that a script catches."""
    return any(
        one.trap and not (other.trap or other.instrumented or other.module_hash)
        for one, other in ((a, b), (b, a))
    )


def _say_different_things(a: Run, b: Run) -> bool:
    """A script may report its result on stderr and nowhere else."""
    if not a.ending == b.ending == "exited" or a.trap or outcome_difference(a, b):
        return False
    return _NOT_THE_PROGRAMS.sub("", a.outcome).strip() != _NOT_THE_PROGRAMS.sub("", b.outcome).strip()


def _output(trace: Trace) -> list[str]:
    skipped = trace.skipped
    return [text for text in skipped["text"][skipped["reason"] == skipped_lines.OUTPUT] if text.strip()]
