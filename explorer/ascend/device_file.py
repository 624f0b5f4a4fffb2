"""The functions, instructions and source lines of one device ELF file."""

from bisect import bisect_right
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from explorer.ascend.chips import CALL, CHIPS, KINDS, LAUNCH, SCALAR, chip_from_flags, chip_table
from explorer.ascend.functions import Function, find_functions, unique_names
from explorer.ascend.matching import MODE_TYPE, cached_table
from explorer.ascend.patterns import Pattern
from explorer.ascend.program import Program, read_program
from explorer.ascend.source import SourceFrame, source_frames
from explorer.binary import Binary, Problem, Section, read_binary
from explorer.core.columns import nullable
from explorer.core.errors import ExplorerError, one_of, whole_number
from explorer.core.results import cached_result

if TYPE_CHECKING:
    from explorer import dwarf

_FLAGS = slice(48, 52)
_TEXT = pd.api.types.pandas_dtype("str")


class DeviceFile:
    """`data` is the whole ELF file, held in memory; each table is built from it on first use."""

    def __init__(
        self,
        data: bytes,
        name: str = "",
        file_offset: int = 0,
        chip: str | None = None,
        patterns: tuple[Pattern, ...] = (),
    ) -> None:
        self.data = data
        self.file_offset = file_offset
        """Where `data` starts in the file that was loaded."""
        self.chip = chip or chip_from_flags(int.from_bytes(data[_FLAGS], "little"))
        self.patterns = patterns
        self._name = name

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle the file alone, since the tables are made from it and some hold views of it."""
        return type(self), (self.data, self._name, self.file_offset, self.chip, self.patterns)

    def __repr__(self) -> str:
        return f"<Kernel {self.name}: chip {self.chip}, {len(self.data):,} bytes>"

    @cached_property
    def name(self) -> str:
        """The name of the kernel's file or host section, or else of its first entry function."""
        if self._name or self.is_damaged or not self.entries:
            return self._name or f"kernel_{self.file_offset:x}"
        return next(iter(self.entries))

    @cached_property
    def binary(self) -> Binary:
        """The device ELF file as sections and symbols."""
        binary = read_binary(self.data, _is_needed)
        binary.name = self._name or "the kernel"
        return binary

    @property
    def problems(self) -> list[Problem]:
        """The parts of the kernel that could not be read, although the rest could."""
        _ = self._functions
        return list(self.binary.problems)

    @property
    def is_damaged(self) -> bool:
        """Whether the kernel is too damaged to open. Its tables then raise an error that says why."""
        try:
            _ = self._functions
        except ExplorerError:
            return True
        return False

    @cached_result
    def entries(self) -> dict[str, int]:
        """The functions that the host can start, and their addresses."""
        named = [function for function in self._functions if function.symbol and function.mode == SCALAR]
        called = self._program.called() if self.chip in CHIPS else set()
        # A template's entry is weak, as helpers are, but the compiler gives each entry a section of its own.
        described = [f for f in named if self.binary.section(f".ascend.meta.{f.symbol}")]
        exported = [f for f in named if f.is_global and f.address not in called]
        return {f.symbol: f.address for f in sorted(described + exported, key=lambda f: f.address) or named}

    @cached_result
    def functions(self) -> pd.DataFrame:
        """A table with a row for each function, in address order.

        `mode` is the function's instruction set, and `mode_from` says how that is known.
        """
        functions, known = self._functions, self.chip in CHIPS
        counts = self._program.decoded.counts if known else np.zeros(len(functions), np.int64)
        modes = np.array([f.mode if known else -1 for f in functions], dtype=np.int8)
        columns = {
            "name": self._names.array,
            "address": np.array([f.address for f in functions], dtype=np.uint64),
            "byte_size": np.array([len(f.code) for f in functions], dtype=np.int64),
            "mode": pd.Categorical.from_codes(modes, dtype=MODE_TYPE, validate=False),
            "mode_from": pd.array([f.mode_from if known else None for f in functions], dtype=_TEXT),
            "found_in": pd.array([f.found_in for f in functions], dtype=_TEXT),
            "instructions": counts if known else nullable(counts, counts == 0),
        }
        return pd.DataFrame(columns, copy=False)

    @cached_result
    def instructions(self) -> pd.DataFrame:
        """A table of every function's instructions in address order, without the padding between them."""
        decoded = self._program.decoded
        dtype = pd.CategoricalDtype(self._names)
        each = pd.Categorical.from_codes(np.arange(len(self._names)), dtype=dtype, validate=False)
        return decoded.frame(function=each.repeat(decoded.counts))

    @cached_result
    def calls(self) -> pd.DataFrame:
        """A table with a row for each call and launch. `callee` is missing if the target is unknown."""
        kinds = self._program.decoded.kind
        rows = self.instructions[(kinds == CALL) | (kinds == LAUNCH)]
        callees = [self.function_at(target) if pd.notna(target) else None for target in rows["target"]]
        rows = rows.assign(caller=rows["function"].astype("str"), callee=pd.array(callees, dtype="str"))
        return rows[["address", "caller", "name", "kind", "target", "callee"]]

    def callers(self, function: str) -> pd.DataFrame:
        """Return the rows of `calls` that call or launch the named function."""
        return self.calls[self.calls["callee"] == self._names[self._row_of(function)]]

    def function_at(self, address: int) -> str | None:
        """Return the name of the function that holds an address, or None if no function does."""
        address = whole_number(address, "address")
        row = bisect_right(self._functions, address, key=lambda function: function.address) - 1
        return self._names[row] if row >= 0 and address < self._functions[row].end else None

    def code(self, function: str) -> bytes:
        """Return the bytes of the named function."""
        return bytes(self._functions[self._row_of(function)].code)

    def mix(self, by: str = "kind") -> pd.DataFrame:
        """Count each function's instructions by "kind", "unit", "name" or "byte_size"."""
        one_of("by", by, ("kind", "unit", "name", "byte_size"))
        sizes = self.instructions.groupby(["function", by], dropna=False).size()
        missing = "unknown" if by == "unit" else "unnamed"
        counts = sizes.unstack(fill_value=0).rename(columns=lambda key: missing if pd.isna(key) else str(key))
        columns = KINDS if by == "kind" else counts.sum().sort_values(ascending=False).index
        return counts.reindex(index=self._names, columns=columns, fill_value=0).rename_axis("function")

    def source_frames(self, address: int) -> tuple[SourceFrame, ...]:
        """Return the source line at `address`, and then the calls that it was inlined into.

        The result is empty if the kernel has no DWARF.
        """
        try:
            return source_frames(self.debug_info.lookup([address])) if self.debug_info else ()
        except ExplorerError as error:
            self.binary.report("DWARF", str(error))
            return ()

    @cached_property
    def debug_info(self) -> "dwarf.DebugInfo | None":
        """The kernel's DWARF, or None if it was built without any."""
        from explorer import dwarf

        return dwarf.load(self.data) if self.binary.section(".debug_info") else None

    def _row_of(self, function: str) -> int:
        if function not in self._names:
            raise ExplorerError(f"{self.name} has no function called {function!r}; see .functions")
        return self._names.get_loc(function)

    @cached_property
    def _program(self) -> Program:
        return read_program(self.binary, cached_table(chip_table(self.chip), self.patterns))

    @cached_property
    def _functions(self) -> list[Function]:
        return self._program.functions if self.chip in CHIPS else find_functions(self.binary, self.chip, {})

    @cached_property
    def _names(self) -> pd.Index:
        return pd.Index(pd.array(unique_names(self._functions), dtype=_TEXT))


def _is_needed(section: Section) -> bool:
    """No toolchain compresses code, so such a section is damage, and is not unpacked."""
    is_code = section.is_code and not section.compression
    return is_code or section.name == ".debug_frame" or section.name.startswith(".rela.text")
