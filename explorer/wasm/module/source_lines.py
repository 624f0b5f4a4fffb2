"""From a position in a module to its source lines, by DWARF or by a source map."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.core.errors import ExplorerError
from explorer.core.files import PathLike
from explorer.dwarf import DebugInfo
from explorer.dwarf.lines.source_text import SourceText
from explorer.wasm.module.source_map import SourceMap, names_a_source_map


class Place(NamedTuple):
    """Where one function stands. Each field is None if it is not known."""

    function: str | None = None
    file: str | None = None
    line: int | None = None


class SourceLines:
    """It is false if the module has neither DWARF nor a source map. `notes` says why a map is not used."""

    def __init__(self, module: Module, info: DebugInfo | None) -> None:
        self._code_start, self.info = module.code_start, info
        self._map: SourceMap | None = None
        self._places: dict[int, tuple[Place, ...]] = {}
        self.notes: list[str] = []
        if names_a_source_map(module):
            try:
                self._map = SourceMap(module)
            except ExplorerError as error:
                self.notes = [] if info else [f"{module.binary.name} has no source lines: {error}."]

    def __bool__(self) -> bool:
        return bool(self.info or self._map)

    def lookup(self, positions: np.ndarray) -> pd.DataFrame:
        """Return a row for each inline frame at each position, as `DebugInfo.lookup` does."""
        positions = positions.astype(np.int64)
        if self.info:
            # DWARF counts addresses from the start of the code section's contents.
            found = self.info.lookup(np.maximum(positions - self._code_start, 0).astype(np.uint64))
            if not self._map or found["line"].notna().any():
                return found.assign(line=found["line"].where(found["line"] > 0))
        unknown = pd.array([None] * len(positions), "str")
        found = pd.DataFrame({"file": unknown, "line": pd.array(unknown, "Int64")})
        found = self._map.lookup(positions) if self._map else found
        return found.assign(asked=np.arange(len(positions)), depth=0, qualified_name=unknown)

    def places(self, positions: Iterable[int]) -> list[tuple[Place, ...]]:
        """Return the frames at each position, from its function to the innermost one inlined there."""
        positions = list(positions)
        if new := list({position for position in positions if position not in self._places}):
            found = self.lookup(np.array(new))
            columns = (
                found[name].to_numpy(object, na_value=None) for name in ("qualified_name", "file", "line")
            )
            listed: list[tuple[Place, ...]] = [()] * len(new)
            for asked, *frame in zip(found["asked"].tolist(), *columns, strict=True):
                listed[asked] = (Place(*frame), *listed[asked])
            self._places.update(zip(new, listed, strict=True))
        return [self._places[position] for position in positions]

    def source_text(self, file: str, source_dirs: Iterable[PathLike]) -> SourceText | None:
        holder = self._map or self.info
        return holder.source_text(file, source_dirs) if holder else None
