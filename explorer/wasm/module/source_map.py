"""Source maps (ECMA-426), in which AssemblyScript and Emscripten give the lines of a module without DWARF.

The map of a module has one generated line, whose columns are offsets in the file.
"""

import base64
import json
import posixpath
import string
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pandas as pd

from explorer.binary.companions import regular_files
from explorer.binary.wasm import Module
from explorer.binary.wasm_module import read_name
from explorer.core.columns import nullable
from explorer.core.errors import ExplorerError
from explorer.core.files import PathLike, read_source
from explorer.core.ragged import group_starts
from explorer.dwarf.lines.source_text import SourceText, read_source_text
from explorer.wasm.module.flow import Body

_DIGITS = np.full(256, -1, np.int64)
_DIGITS[list(f"{string.ascii_uppercase}{string.ascii_lowercase}{string.digits}+/".encode())] = range(64)
_CONTINUES, _BITS_A_DIGIT, _MOST_DIGITS = 32, 5, 7
_CHECKED_FUNCTIONS = 200
# Some tools also map the start of a function, and other places where no instruction begins.
_LEAST_SHARE_THAT_FITS = 0.9


class SourceMap:
    """The map that a module names. One that is absent, damaged or of another build is an ExplorerError."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._starts = np.array([function.start or 0 for function in module.functions], np.int64)
        name, data = _find(module)
        try:
            fields = json.loads(data)
            root = fields.get("sourceRoot") or ""
            self._files = [posixpath.join(root, file or "") for file in fields["sources"]]
            self._texts = dict(zip(self._files, fields.get("sourcesContent") or (), strict=False))
            self._offsets, self._file, self._line = _decode(fields["mappings"], len(self._files))
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ExplorerError(f"its source map {name} cannot be read: {error}") from None
        if not self._fits_the_code():
            raise ExplorerError(f"its source map {name} is from another build")

    def lookup(self, positions: np.ndarray) -> pd.DataFrame:
        """Return the `file` and `line` at each offset in the module. A mapping ends with its function."""
        rows = self._offsets.searchsorted(positions, side="right") - 1
        starts = self._starts[self._starts.searchsorted(positions, side="right") - 1]
        is_unmapped = (rows < 0) | (self._file[rows] < 0) | (self._offsets[rows] < starts)
        files = pd.array(self._files, "str").take(
            np.where(is_unmapped, -1, self._file[rows]), allow_fill=True
        )
        return pd.DataFrame({"file": files, "line": nullable(self._line[rows] + 1, is_unmapped)})

    def source_text(self, file: str, source_dirs: Iterable[PathLike]) -> SourceText | None:
        """Return the text that the map holds, which is what was compiled, or else the file itself."""
        if isinstance(text := self._texts.get(file), str):
            lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
            return SourceText(Path(file), lines, is_newer=False, matches_checksum=None)
        return read_source_text(file, self._module.binary, set(), source_dirs)

    def _fits_the_code(self) -> bool:
        """A map holds no checksum, but in another build its offsets fall inside instructions."""
        offsets = self._offsets[self._file >= 0]
        if not len(offsets) or offsets[-1] > self._module.contents("code").end:
            return False
        functions = np.unique(self._starts.searchsorted(offsets, side="right") - 1)
        checked = fitting = 0
        for function in functions[functions >= 0][:: len(functions) // _CHECKED_FUNCTIONS + 1].tolist():
            if len(positions := Body(self._module, function).positions):
                inside = offsets[slice(*offsets.searchsorted([positions[0], positions[-1] + 1]))]
                checked, fitting = checked + len(inside), fitting + int(np.isin(inside, positions).sum())
        return fitting >= _LEAST_SHARE_THAT_FITS * checked


def names_a_source_map(module: Module) -> bool:
    return bool(module.contents("sourceMappingURL", custom=True).remaining)


def _find(module: Module) -> tuple[str, bytes]:
    """Nothing is fetched: of a URL on a server, only the file's name is looked for, beside the module."""
    url, path = read_name(module.contents("sourceMappingURL", custom=True)), module.binary.path
    try:
        if url.startswith("data:"):
            kind, _, text = url.partition(",")
            return "in the module", base64.b64decode(text) if "base64" in kind else unquote(text).encode()
        named = Path(unquote(urlsplit(url).path))
    except ValueError as error:
        raise ExplorerError(f"the URL of its source map cannot be read: {error}") from None
    places = [path.parent / place for place in (named, named.name, f"{path.name}.map")] if path else []
    for found in regular_files(places):
        return found.name, read_source(found)
    raise ExplorerError(f"its source map {named.name} is not beside it")


def _decode(mappings: str, file_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the offset, the file and the line of each mapping, by offset. A file of -1 is unmapped code."""
    if not mappings:
        raise ValueError("it has no mappings")
    text = np.frombuffer(mappings.strip(",;").encode(), np.uint8)
    is_comma = text == ord(",")
    digits, segment = _DIGITS[text[~is_comma]], np.cumsum(is_comma)[~is_comma]
    if not len(digits) or digits.min() < 0 or digits[-1] & _CONTINUES:
        raise ValueError("its mappings are not one line of base64 numbers")
    lengths = np.diff(np.flatnonzero(digits & _CONTINUES == 0), prepend=-1)
    starts = group_starts(lengths)
    places = np.arange(len(digits)) - np.repeat(starts, lengths)
    numbers = np.add.reduceat((digits & _CONTINUES - 1) << _BITS_A_DIGIT * places, starts)
    numbers = np.where(numbers & 1, -(numbers >> 1), numbers >> 1)
    counts = np.bincount(segment[starts])
    if lengths.max() > _MOST_DIGITS or not np.isin(counts, (1, 4, 5)).all():
        raise ValueError("a mapping does not have 1, 4 or 5 numbers of 32 bits")
    first, has_source = group_starts(counts), counts > 1
    offset = np.cumsum(numbers[first])
    file, line = (np.cumsum(numbers[first + field * has_source] * has_source) for field in (1, 2))
    if file.min() < 0 or file.max() >= file_count or line.min() < -1:
        raise ValueError("a mapping names a file or line that cannot exist")
    order = np.argsort(offset, kind="stable")
    return offset[order], np.where(has_source, file, -1)[order], line[order]
