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

downloads_allowed = True
"""The quick suite turns this off."""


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

    def fetch(scratch):
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        command += ["--python-version=3.11", "--retries=1", f"--dest={scratch}", requirement]
        _download(requirement, [*command, *(f"--platform={platform}" for platform in platforms)], scratch)
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as archive:
            archive.extractall(scratch / "files")
        return scratch / "files"

    return _cached("wheels", requirement, fetch)


def npm(package):
    """A folder holding the files of one pinned npm package, without its dependencies or install scripts."""

    def fetch(scratch):
        _download(package, [tool("npm"), "pack", "--silent", package], scratch)
        (scratch / "files").mkdir()
        run("tar", "-xf", next(scratch.glob("*.tgz")), "--strip-components=1", "-C", scratch / "files")
        return scratch / "files"

    return _cached("npm", package, fetch)


def debian(package):
    """A folder holding the files of a Debian package, which is unpacked and never installed."""

    def fetch(scratch):
        _download(package, [tool("apt-get"), "download", package], scratch)
        run("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "files")
        return scratch / "files"

    return _cached("debian", package, fetch)


def _download(name, command, folder):
    if subprocess.run(command, cwd=folder, capture_output=True).returncode:
        missing(f"{name} could not be downloaded")


def _cached(kind, name, fetch):
    if not downloads_allowed:
        pytest.skip(f"{name} is downloaded only with --everything")
    folder = user_cache_path("lowlevel-explorer") / kind / name.replace("/", "+")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            fetched = fetch(Path(scratch))
            if not folder.is_dir():
                fetched.rename(folder)
    return folder
