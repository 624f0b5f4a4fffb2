"""Runs a script or a module under Node and reads its trace."""

import json
import os
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from explorer.binary.wasm import MAGIC, read_module
from explorer.core.errors import ExplorerError
from explorer.core.files import PathLike, new_file, read_source, source_name, source_path
from explorer.core.memory import if_out_of_memory
from explorer.wasm.loading import read_trace
from explorer.wasm.module.allocators import find_allocators
from explorer.wasm.module.declarations import fingerprint
from explorer.wasm.parsing.marks import mark_line
from explorer.wasm.recording.endings import with_ending
from explorer.wasm.recording.guard import Limits
from explorer.wasm.recording.instrumenter import Instrumenter
from explorer.wasm.recording.node import TRACE_FLAGS, choose_flags, find_node, run_node
from explorer.wasm.recording.restoring import restore_positions
from explorer.wasm.runs import Run
from explorer.wasm.trace import ModuleSource, Trace, as_module

_PRELOAD, _DRIVER = (str(Path(__file__).with_name(name)) for name in ("preload.cjs", "run_module.cjs"))
_LONGEST_LINE, _SURELY_TRACED_BYTES = 4096, 16 << 20


@if_out_of_memory("record a shorter run")
def record(
    script_or_module: PathLike,
    args: Sequence[object] | None = None,
    *,
    export: str | None = None,
    module: ModuleSource = None,
    stdin: str | bytes | Path | None = None,
    folders: Mapping[str, PathLike] | None = None,
    instrument: bool = True,
    tier: str = "liftoff",
    memory: bool = True,
    calls: bool | None = None,
    globals: bool = False,
    inlining: bool = False,
    out: PathLike | None = None,
    node: PathLike | None = None,
    flags: Sequence[str] = (),
    timeout: float | None = 60,
    max_bytes: int | None = 2 << 30,
) -> Trace:
    """Run a JavaScript file or a WASI module with `args`, or call a module's `export` with them.

    `stdin` is the program's input: text, bytes or a `Path`. A WASI module sees no files but those in
    `folders`, such as `{"/data": "inputs"}`. `memory`, `calls` and `globals` choose what is traced;
    by default, calls are traced if the module names an allocator, since its heap is then followed.
    Bulk, atomic and host writes are recorded too, unless `instrument` is False, which runs the modules
    untouched. The text is kept at `out`, if that is given.

    Past `timeout` seconds or `max_bytes` of output Node is stopped, and the trace has the events so far;
    None is no limit. The trace's `run` and `outcome` say how the program ended.
    """
    path = source_path(script_or_module)
    if path is None:
        raise ExplorerError("record takes the path of a script or a module")
    is_module = read_source(path, len(MAGIC)) == MAGIC
    own = read_module(path) if is_module else None
    module = as_module(module or own)
    if calls is None:
        calls = bool(memory and not inlining and module and find_allocators(module))
    traced = tuple(what for what, wanted in zip(TRACE_FLAGS, (memory, calls, globals), strict=True) if wanted)
    run = Run(str(path), tuple(_words(args)), tier, "failed", traced=traced, instrumented=instrument)
    run = replace(run, inlining=inlining or bool(flags))
    if own:
        program = ["--no-warnings", _DRIVER, str(path.absolute()), export or ""]
        run = replace(run, module_hash=fingerprint(own))
    elif export or folders:
        wanted = "has an export to call" if export else "is given folders"
        raise ExplorerError(f"only a module {wanted}, and {source_name(path)} is not one")
    else:
        program = [str(path.absolute())]
    executable = find_node(node or "node")
    chosen = [*choose_flags(executable, tier, traced, inlining), *_words(flags)]
    command = [executable, *chosen, "--require", _PRELOAD, *program, *run.args]
    # Tracing calls turns inlining off.
    may_inline = (inlining or "--wasm-inlining" in chosen) and tier != "liftoff" and not calls

    with tempfile.TemporaryDirectory(prefix="wasm-trace-") as name:
        folder = Path(name)
        with ExitStack() as finishing:
            trace_file = folder / "trace.txt" if out is None else finishing.enter_context(new_file(out))
            (folder / "stdin").write_bytes(_input(stdin))
            settings = {"folder": name, "trace": str(trace_file.absolute()), "folders": _opened(folders)}
            settings_text = json.dumps(settings | {"tier": tier, "traced": traced, "instrument": instrument})
            environment = os.environ | {"EXPLORER_RECORDING": settings_text}
            instrumenter = Instrumenter(folder, tier, traced, may_inline)
            status, limit = _run(command, environment, folder, trace_file, instrumenter, timeout, max_bytes)
            run = with_ending(run, status, limit, folder / "ending.json", folder / "stderr")
            has_failed = run.ending == "failed" or (run.exit_code and not is_module)
            if has_failed and not _holds_events(trace_file):
                raise ExplorerError(f"nothing was traced. {run.outcome}")
            with trace_file.open("r+b") as stream:
                if out is not None and instrumenter.first_placement:
                    restore_positions(stream, instrumenter.first_placement)
                _end_line(stream, is_cut=status < 0)
                stream.write(mark_line("run", asdict(run)))
        kept = trace_file if out is None else out
        return read_trace(kept, source_name(path if out is None else out), module, partial=False)


def _run(
    command: list[str],
    environment: dict[str, str],
    folder: Path,
    trace_file: Path,
    instrumenter: Instrumenter,
    timeout: float | None,
    max_bytes: int | None,
) -> tuple[int, str | None]:
    """Output goes to files, because Node silently drops what does not fit a pipe."""
    errors = folder / "stderr"
    outputs, scratch = [str(trace_file), str(errors)], [str(folder), str(trace_file.parent)]
    limits = Limits(timeout, max_bytes, time.time(), outputs, scratch)
    with trace_file.open("ab", 0) as stdout, errors.open("wb") as stderr, (folder / "stdin").open() as stdin:
        serve = partial(instrumenter.serve, stdout)
        return run_node(command, limits, serve, env=environment, stdin=stdin, stdout=stdout, stderr=stderr)


def _holds_events(trace_file: Path) -> bool:
    return (
        trace_file.stat().st_size > _SURELY_TRACED_BYTES
        or len(read_trace(trace_file, "", None, False).events) > 0
    )


def _end_line(stream: BinaryIO, is_cut: bool) -> None:
    """Go to the start of a new last line. If Node was stopped, a line that it left unfinished is dropped."""
    start = stream.seek(max(stream.seek(0, os.SEEK_END) - _LONGEST_LINE, 0))
    tail = stream.read()
    if is_cut and b"\n" in tail:
        stream.truncate(stream.seek(start + tail.rindex(b"\n") + 1))
    elif tail and not tail.endswith(b"\n"):
        stream.write(b"\n")


def _input(stdin: str | bytes | Path | None) -> bytes:
    if stdin is None or isinstance(stdin, str):
        return (stdin or "").encode("utf-8", "surrogateescape")
    return read_source(stdin)


def _opened(folders: Mapping[str, PathLike] | None) -> dict[str, str]:
    if not isinstance(folders or {}, Mapping):
        raise ExplorerError(
            'folders maps the names that the program sees to paths, as in {"/data": "inputs"}'
        )
    opened = {str(name): os.path.abspath(os.path.expanduser(path)) for name, path in (folders or {}).items()}
    if missing := [path for path in opened.values() if not os.path.isdir(path)]:
        raise ExplorerError(f"{missing[0]} is not a folder")
    return opened


def _words(given: object) -> list[str]:
    """A lone path, number or string is one word."""
    if given is None:
        return []
    return list(map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given]))
