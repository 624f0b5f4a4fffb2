"""Works out how a run ended, from Node's status, its stderr and what `stacks.cjs` told."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.core.files import visible_text
from explorer.wasm.runs import Frame, Run

_SHOWN_BYTES = 2000
_CRASH_HINT = "Node 16 crashes tracing Liftoff's accesses, and 22 and 24 those to a second memory."


def with_ending(run: Run, status: int, limit: str | None, told_file: Path, errors: Path) -> Run:
    """Return the record of a run with its ending filled in."""
    try:
        told: dict[str, Any] = json.loads(told_file.read_bytes())
    except (OSError, ValueError):  # Node had nothing to tell, or was stopped in the middle
        told = {}
    run, said = replace(run, export=told.get("export")), _both_ends(errors)
    if limit:
        outcome = f"The run was stopped at {limit}. These are the events until then. {said}"
        return replace(run, ending="cut", limit=limit, outcome=outcome.strip())
    if status < 0:
        outcome = f"Node was ended by signal {-status}. {_CRASH_HINT} {said}"
        return replace(run, ending="failed", outcome=outcome.strip())
    if "exit_code" in told and not told.get("returned"):
        outcome = f"The program exited with status {told['exit_code']}. {said}"
        return replace(run, ending="exited", exit_code=told["exit_code"], outcome=outcome.strip())

    run = replace(run, outcome=f"Node ended with status {status}: {said}" if status else said)
    if "trap" in told:
        stack = tuple(Frame(*frame) for frame in told["stack"])
        where = f"in function {stack[0].function} at {stack[0].position:#x}: {told['trap']}."
        outcome = f"{'Trapped' if status else 'The script caught a trap'} {where} {run.outcome}"
        run = replace(run, trap=told["trap"], stack=stack, outcome=outcome.strip())
        if status:
            return replace(run, ending="trapped")
    if told.get("returned"):
        return replace(run, ending="returned", result=told["result"])
    return replace(run, ending="failed" if told.get("uncaught") else "exited", exit_code=status)


def _both_ends(errors: Path) -> str:
    """An error's first lines say what it is, and the last ones how the run ended."""
    left_out = errors.stat().st_size - 2 * _SHOWN_BYTES
    with errors.open("rb") as stream:
        if left_out <= 0:
            return visible_text(stream.read()).strip()
        first = stream.read(_SHOWN_BYTES)
        stream.seek(_SHOWN_BYTES + left_out)
        return f"{visible_text(first)}\n[{left_out:,} bytes left out]\n{visible_text(stream.read())}".strip()
