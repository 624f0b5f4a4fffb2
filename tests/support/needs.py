"""What a test needs from the machine. Anything missing is a skip, or in CI a failure."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from platformdirs import user_cache_path


def missing(reason):
    if os.environ.get("EXPLORER_REQUIRE_TOOLS"):
        pytest.fail(f"{reason}, and EXPLORER_REQUIRE_TOOLS is set")
    pytest.skip(reason)


def tool(*names):
    """The path of the first of `names` that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or missing(f"{names[0]} is not installed")


def system_file(path, package):
    return Path(path) if Path(path).is_file() else missing(f"Debian's {package} is not installed")


def run(name, *arguments, **options):
    """The standard output of an installed tool."""
    command = [tool(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="backslashreplace", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(requirement, *platforms):
    """A folder holding the files of a pinned wheel, which is unpacked and never installed."""
    folder = user_cache_path("lowlevel-explorer", ensure_exists=True) / "wheels" / requirement
    if not folder.is_dir():
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
            command += ["--python-version=3.11", "--retries=1", f"--dest={scratch}", requirement]
            command += [f"--platform={platform}" for platform in platforms]
            if subprocess.run(command, capture_output=True).returncode:
                missing(f"{requirement} could not be downloaded")
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as archive:
                archive.extractall(Path(scratch, "files"))
            Path(scratch, "files").rename(folder)
    return folder
