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


def test_an_edit_to_a_constant_in_another_file_is_compiled_in(tmp_path, monkeypatch):
    package = tmp_path / "explorer"
    shutil.copytree(Path(explorer.__file__).parent / "core", package / "core")
    (package / "__init__.py").touch()
    (package / "kernel.py").write_text(
        "from explorer.constant import VALUE\nfrom explorer.core.compiler import compiled\n"
        "@compiled\ndef value():\n    return VALUE\n"
    )
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    command = [sys.executable, "-B", "-c", "from explorer.kernel import value; print(value())"]
    for number in (1, 2):
        (package / "constant.py").write_text(f"VALUE = {number}")
        assert int(subprocess.check_output(command, cwd=tmp_path)) == number
    assert len(list((tmp_path / "cache").rglob("*.nbi"))) == 2


def test_small_jobs_never_import_the_compiler():
    jobs = (
        "e.ascend.classify(0x41600000); e.refmap.walk(bytes(4)); e.dwarf.decode_tag(17); e.parse_dump('00')"
    )
    script = f"import sys, explorer as e; {jobs}; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
