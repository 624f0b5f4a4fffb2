"""The second process starts only when there is something to compile, and never outlives its use."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

import explorer
from explorer.core import warming


@pytest.fixture
def started(monkeypatch):
    jobs = []

    @contextmanager
    def note(job):
        jobs.append(job)
        yield

    monkeypatch.setattr(warming, "in_background", note)
    monkeypatch.setattr(warming, "WORKERS", 2)
    return jobs


def test_a_job_starts_once_and_only_inside_its_block(started):
    with warming.if_compiling("first"):
        pass
    warming.note_compiling()
    with warming.if_compiling("second"):
        warming.note_compiling()
        warming.note_compiling()
    assert started == ["second"]


@pytest.mark.parametrize("widget", ["DwarfExplorer", "WasmTraceExplorer"])
def test_a_view_with_nothing_to_compile_starts_no_process(widget, started):
    getattr(explorer, widget)().frame.head()
    started.clear()
    getattr(explorer, widget)().frame.head()
    assert started == []


def test_the_process_ends_with_a_block_that_fails():
    before = set(psutil.Process().children())
    with pytest.raises(KeyboardInterrupt), warming.in_background("warm"):
        (child,) = set(psutil.Process().children()) - before
        raise KeyboardInterrupt
    assert not child.is_running()


@pytest.mark.slow
def test_the_process_ends_when_its_parent_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = "from explorer.core.warming import *\nwith in_background('warm'): print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        while child.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.05)
    # Left to itself, it would have compiled everything before it ended.
    assert list(tmp_path.glob("compiled/explorer.*")) == []
