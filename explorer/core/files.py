"""Reading what users hand us, and writing without ever losing their data."""

import codecs
import io
import itertools
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from explorer.core.errors import DecodeError, ExplorerError

PathLike = str | os.PathLike[str]
Source = PathLike | bytes | bytearray | memoryview

SCRATCH_PREFIX = ".partial-"
_LONGEST_PATH = 4096
_LOOKS_LIKE_PATH = re.compile(
    r"(?:~|\.{0,2})/[^/*].*|(?:[A-Za-z]:[\\/]|(?:~|\.{1,2})\\).*"  # from a root
    r"|(?!.*  )[\w .+=@/\\-]*\w\.[A-Za-z][\w.]*"  # with an extension; two spaces precede a dump's text column
    r"|(?=.*[g-wyzG-WYZ])[\w.+=@-]+(?:/[\w.+=@-]*)+"  # one word with a slash, and not all hex
)


def names_a_file(text: str) -> bool:
    """Whether a string is a path rather than pasted text. A mistyped path counts, to be reported as one."""
    if "\n" in text or len(text) > _LONGEST_PATH:
        return False
    return bool(_LOOKS_LIKE_PATH.fullmatch(text)) or os.path.isfile(os.path.expanduser(text))


def source_path(source: Source) -> Path | None:
    """The path that `source` names, or None when it is bytes."""
    if isinstance(source, bytes | bytearray | memoryview):
        return None
    if not isinstance(source, str | os.PathLike):
        raise ExplorerError(f"expected a path or bytes, not {type(source).__name__}")
    return Path(os.path.expanduser(source))


def source_name(source: Source) -> str:
    path = source_path(source)
    return "<bytes>" if path is None else visible_text(os.fsencode(path.name))


@contextmanager
def open_source(source: Source) -> Iterator[BinaryIO]:
    """Open bytes or a regular file. A pipe or a device could block the kernel for ever."""
    if isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
        return
    path = source_path(source)
    assert path is not None
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            kind = "a folder, not a file" if stat.S_ISDIR(mode) else "not a regular file"
            raise ExplorerError(f"{path} is {kind}")
        stream = path.open("rb")
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        # A kernel starts in its notebook's folder, which is seldom where the user started JupyterLab.
        folder = "" if path.is_absolute() else f" (paths start from {os.path.abspath(os.curdir)})"
        raise ExplorerError(f"cannot open {str(path)[:300]}: {cause}{folder}") from None
    with stream:
        yield stream


def read_source(source: Source, count: int = -1) -> bytes:
    """All of `source`, or its first `count` bytes."""
    with open_source(source) as stream:
        return stream.read(count)


def is_parquet(data: bytes | bytearray | memoryview) -> bool:
    """Return whether `data` is a whole Parquet file."""
    return bytes(data[:4]) == bytes(data[-4:]) == b"PAR1"


def visible_text(data: bytes) -> str:
    """A name from a binary as text; bytes that are not UTF-8 show as escapes."""
    return data.decode("utf-8", "backslashreplace")


def refuse_utf16(start: bytes) -> None:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise DecodeError("the text is UTF-16, which PowerShell's > writes; save it as UTF-8", line=1)


def read_text(source: Source) -> str:
    data = read_source(source)
    refuse_utf16(data)
    return data.decode("utf-8-sig", "backslashreplace")


@contextmanager
def new_file(destination: PathLike, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path that becomes `destination` only if the block succeeds."""
    path = Path(os.path.expanduser(destination))

    def refuse_existing() -> None:
        if not overwrite and os.path.lexists(path):
            raise ExplorerError(f"{path} already exists; choose another name")

    refuse_existing()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=SCRATCH_PREFIX) as folder:
            scratch = Path(folder, path.name)
            yield scratch
            refuse_existing()
            scratch.replace(path)
    except OSError as error:
        raise ExplorerError(f"cannot write {path}: {error.strerror or error}") from None


def unused_path(path: Path) -> Path:
    """`path`, or the first of `name-2.ext`, `name-3.ext`... that does not exist."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(option for option in itertools.chain([path], numbered) if not os.path.lexists(option))
