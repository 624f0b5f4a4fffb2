"""Small programs for the tests of unwind tables and macros, each built once."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from tests.support import needs

HERE = Path(__file__).parent


@cache
def _root():
    folder = Path(tempfile.mkdtemp(prefix="unwind-")).resolve()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@cache
def compiled(command, *sources):
    """The file that a compiler's command line makes of some of this folder's sources."""
    folder = Path(tempfile.mkdtemp(dir=_root()))
    needs.run(*command.split(), *(HERE / source for source in sources), "-o", "out.o", cwd=folder)
    return folder / "out.o"


def with_macros(command="gcc -g3"):
    return compiled(command, "limits.c", "second.c")


@cache
def for_macos(arch):
    """A program with unwind tables. Only for x86-64 are they DWARF's."""
    options = "-funwind-tables" + " -fomit-frame-pointer" * (arch == "x86_64")
    part = compiled(f"clang --target={arch}-apple-macos11 -O2 -fno-stack-protector {options} -c", "frames.c")
    needs.run(
        "ld64.lld-14",
        "-arch",
        arch,
        "-platform_version",
        "macos",
        "11",
        "11",
        part,
        "-o",
        part.with_name("a"),
    )
    return part.with_name("a")


@cache
def for_windows(arch):
    """A program with unwind tables. Only for i686 are they DWARF's."""
    options = "-fasynchronous-unwind-tables -mno-stack-arg-probe"
    part = compiled(f"clang --target={arch}-w64-windows-gnu -O2 {options} -c", "frames.c")
    linking = "/lldmingw /entry:main /subsystem:console /safeseh:no /force:unresolved /debug:dwarf"
    needs.run("lld-link", *linking.split(), part, f"/out:{part.with_name('a.exe')}")
    return part.with_name("a.exe")
