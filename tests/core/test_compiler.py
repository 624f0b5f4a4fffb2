import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import explorer
from explorer.core.compiler import compiled


@compiled
def element(values, index):
    return values[index]


def test_a_read_out_of_bounds_raises():
    assert element(np.arange(3), 2) == 2
    with pytest.raises(IndexError):
        element(np.arange(3), 3)


class Project:
    """A copy of the core, with one compiled function that returns a constant of another file."""

    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache" / "compiled"
        package = folder / "explorer"
        shutil.copytree(Path(explorer.__file__).parent / "core", package / "core")
        (package / "__init__.py").touch()
        (package / "kernel.py").write_text(
            "from explorer.constant import VALUE\nfrom explorer.core.compiler import compiled\n"
            "@compiled\ndef value():\n    return VALUE\n"
        )
        self.edit(1)

    def edit(self, number):
        (self.folder / "explorer" / "constant.py").write_text(f"VALUE = {number}")

    def run(self, setup="pass"):
        """Return the function's value, and whether it came from the cache."""
        script = f"{setup}; from explorer.kernel import value; "
        script += "print(value(), len(value._dispatcher.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(self.cache.parent)}
        output = subprocess.check_output(
            [sys.executable, "-B", "-c", script], cwd=self.folder, env=environment
        )
        return tuple(map(int, output.split()))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.slow
def test_an_edit_in_another_file_is_compiled_in_and_unused_versions_are_pruned(project):
    assert project.run() == (1, False)
    (first,) = project.cache.iterdir()
    released, foreign = project.cache / "0123456789abcdef", project.cache / "not-ours"
    for folder in (released, foreign):
        folder.mkdir()
    project.edit(2)
    assert project.run() == (2, False)
    assert first.exists() and released.exists()
    for path in (first, released, foreign):
        os.utime(path, (0, 0))
    project.edit(3)
    assert project.run() == (3, False)
    assert (first.exists(), released.exists(), foreign.exists()) == (False, False, True)


@pytest.mark.slow
def test_a_cut_cache_file_is_compiled_again_and_mended(project):
    project.run()
    (stored,) = project.cache.iterdir()
    stored.write_bytes(stored.read_bytes()[:500])
    assert [project.run(), project.run()] == [(1, False), (1, True)]


@pytest.mark.slow
def test_a_cache_that_cannot_be_written_stops_nothing_and_is_still_read(project):
    # Root ignores permissions, but not a limit on the size of files.
    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, 0))"
    assert project.run(full_disk) == (1, False)
    assert list(project.cache.iterdir()) == []
    project.run()
    assert project.run(full_disk) == (1, True)


def test_small_jobs_never_import_the_compiler():
    jobs = (
        "e.ascend.classify(0x41600000); e.refmap.walk(bytes(4)); e.dwarf.decode_tag(17); e.parse_dump('00')"
    )
    script = f"import sys, explorer as e; {jobs}; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
