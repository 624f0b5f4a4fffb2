"""Builds for macOS and Windows, made once for each run of the tests."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from tests.support import needs

_TOOLS = ("clang", "ld64.lld-14", "lld-link", "dsymutil-19", "llvm-lipo-19", "objcopy")
DWARF_FILE = "Contents/Resources/DWARF"


@cache
def _folder():
    for name in _TOOLS:
        needs.tool(name)
    folder = Path(tempfile.mkdtemp(prefix="containers-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    needs.run("bash", Path(__file__).with_name("build-containers.sh"), folder)
    return folder


def built(name):
    """The path of one of the files that build-containers.sh makes."""
    return _folder() / name


def holder_of_dwarf(name):
    """The file that LLVM's tools must be shown to see the DWARF of a built file."""
    path = built(name)
    inside = path.with_name(f"{path.name}.dSYM") / DWARF_FILE / path.name
    return inside if inside.exists() else built("link/shop.debug") if name == "link/shop.exe" else path
