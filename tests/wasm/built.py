"""Programs that are compiled for WASI once in a test session, and their recordings."""

import tempfile
from functools import cache
from pathlib import Path

from explorer import wasm
from tests.support import needs

PROGRAMS = Path(__file__).parent / "programs" / "heap"
BARE = ("--target=wasm32", "-nostdlib", "-Wl,--no-entry")
_FOLDER = tempfile.TemporaryDirectory(prefix="wasm-programs-")


@cache
def built(source, level=1, *flags):
    """The module for a source file in `PROGRAMS`, with DWARF unless `flags` say otherwise."""
    needs.tool("node")
    out = Path(tempfile.mkdtemp(dir=_FOLDER.name), Path(source).name).with_suffix(".wasm")
    if source.endswith(".rs"):
        # Only Debian's own compiler fits Debian's library for this target.
        rustc = needs.system_file("/usr/bin/rustc", "rustc")
        if not list(Path("/usr/lib/rustlib/wasm32-wasi/lib").glob("libstd-*")):
            needs.missing("Debian's libstd-rust-dev-wasm32 is not installed")
        needs.run(
            rustc, "--target=wasm32-wasi", "-g", f"-Copt-level={level}", *flags, PROGRAMS / source, "-o", out
        )
        return out
    needs.system_file("/usr/lib/wasm32-wasi/libc.a", "wasi-libc")
    target = () if "-nostdlib" in flags else ("--target=wasm32-wasi", "--sysroot=/usr")
    needs.run("clang", *target, "-g", f"-O{level}", *flags, PROGRAMS / source, "-o", out)
    return out


@cache
def recorded(source, argument=None, level=1, *flags):
    return wasm.record(built(source, level, *flags), argument, calls=True)


def marked_line(source, mark):
    """The file and number of the line whose comment holds `mark`, or None."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return next((f"{source}:{number}" for number, line in enumerate(lines, 1) if mark in line), None)
