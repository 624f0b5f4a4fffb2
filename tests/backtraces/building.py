"""Builds the small programs that the tests crash."""

import subprocess
from pathlib import Path

from explorer import dwarf
from tests.support import needs

PROGRAMS = Path(__file__).with_name("programs")


def build(folder, compiler, source, *options, name="app"):
    needs.run(compiler, "-g", *options, PROGRAMS / source, "-o", folder / name)
    return folder / name


def printed(*command, **options):
    """Return all that a command prints, however it ends."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, **streams, text=True, errors="replace", timeout=120, **options).stdout


def under_gdb(path, *commands):
    return printed(needs.tool("gdb"), "-q", "-nx", "-batch", *(f"-ex={each}" for each in commands), path)


def places(table):
    """Return the function and line of each row that has both."""
    table = table.dropna(subset=["function", "line"])
    return list(zip(table["function"], table["line"], strict=True))


def answers(path, text, **options):
    return places(dwarf.load(path).backtrace(text, **options))
