"""Compiles small programs for a test."""

from explorer import dwarf
from tests.support import needs


def build(folder, compiler, sources, *flags, out="program"):
    """`sources` maps file names to their text."""
    for name, text in sources.items():
        (folder / name).write_text(text)
    needs.run(compiler, "-g", *flags, *sources, "-o", out, cwd=folder)
    return folder / out


def load_c(folder, *texts, compiler="gcc", flags=(), suffix="c", out="program"):
    """A shared library of one unit for each text."""
    sources = {f"unit{number}.{suffix}": text for number, text in enumerate(texts)}
    return dwarf.load(build(folder, compiler, sources, "-w", "-shared", "-fPIC", *flags, out=out))


def load_cpp(folder, *texts, compiler="g++", flags=(), out="program"):
    return load_c(folder, *texts, compiler=compiler, flags=("-std=c++20", *flags), suffix="cpp", out=out)


def offsets(layout, kind="member"):
    frame = layout.frame[layout.frame["kind"] == kind]
    return dict(zip(frame["name"], frame["bit_offset"], strict=True))


def gaps(layout):
    """Each as its kind, and its offset and size in bytes."""
    frame = layout.frame[layout.frame["kind"].isin(["hole", "padding", "unknown"])]
    return [(row.kind, row.bit_offset / 8, row.bit_size / 8) for row in frame.itertuples()]
