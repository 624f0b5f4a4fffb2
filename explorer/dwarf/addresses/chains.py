"""Compares printed frames with the inline chains at their addresses."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.addresses.formats.frame import Frame
from explorer.dwarf.addresses.function_names import name_parts, names_agree
from explorer.dwarf.addresses.line_code import base_name
from explorer.dwarf.addresses.lookup import lookup_frame
from explorer.dwarf.addresses.owners import symbol_names


class Link(NamedTuple):
    """One frame of an inline chain, with its row in the table. What is unknown is empty, or -1."""

    row: int
    address: int
    entry: int
    name: str
    linkage_name: str
    symbol: str
    file: str
    line: int

    @property
    def is_known(self) -> bool:
        """Whether the file says anything of this address."""
        return self.entry >= 0 or self.line >= 0 or bool(self.symbol)

    def is_named_by(self, frame: Frame) -> bool:
        """Tell whether a frame names this function. If its name cannot be read, its line must do."""
        if not (printed := name_parts(frame.function)):
            return self.stands_at(frame)
        return any(
            names_agree(printed, name_parts(own)) for own in (self.name, self.linkage_name, self.symbol)
        )

    def stands_at(self, frame: Frame) -> bool:
        """Tell whether a frame prints this file and line."""
        return self.line == frame.line and base_name(self.file) == base_name(frame.file or "")


Chain = list[Link]
"""The frames of one function at one address, innermost first."""


class Chains:
    """The `table` of some addresses that were looked up together, and the chains at each."""

    def __init__(self, code: AddressMap, addresses: list[int], functions: list[int] | None = None) -> None:
        self._code = code
        wanted = None if functions is None else np.array(functions, np.int64)
        table = lookup_frame(code, np.array(addresses, np.uint64), wanted)
        self.table = table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))
        self._starts = np.flatnonzero(self.table["depth"] == 0)
        asked = self.table["asked"].to_numpy()[self._starts]
        self._bounds = np.searchsorted(asked, np.arange(len(addresses) + 1)).tolist()

    def at(self, asked: int) -> list[Chain]:
        """Return a chain for each function that owns one of the addresses."""
        return self._chains[self._bounds[asked] : self._bounds[asked + 1]]

    def named_depth(self, frame: Frame, chain: Chain, first: int = 0) -> int | None:
        """Return the depth, from `first` on, of the function that a frame names, or None."""
        depths = [depth for depth in range(first, len(chain)) if chain[depth].is_named_by(frame)]
        at_line = [depth for depth in depths if chain[depth].stands_at(frame)]
        # lldb calls some inlined functions by the name of the one that holds them.
        if len(chain) - 1 in depths and chain[first].stands_at(frame):
            at_line.append(first)
        return next(iter(at_line + depths), None)

    def has_alias(self, frame: Frame, chain: Chain) -> bool:
        """Tell whether a frame names the chain's function by another of its symbols, or by a label in it."""
        names, outermost = self._code.names, chain[-1]
        starts = names.called(outermost.symbol) if outermost.symbol else []
        symbols = names.nearest_before(outermost.address)
        symbols += [alias for own in starts for alias in names.starting_at(own.address)]
        return any(names_agree(name_parts(frame.function), name_parts(symbol.symbol)) for symbol in symbols)

    @cached_property
    def _chains(self) -> list[Chain]:
        links = self._links()
        return [links[start:end] for start, end in pairwise([*self._starts.tolist(), len(links)])]

    def _links(self) -> list[Link]:
        table, entries = self.table, self.table["entry"].fillna(-1).to_numpy()
        linked = pd.Series(symbol_names(self._code.index, entries))
        texts = (
            column.fillna("").tolist()
            for column in (table["qualified_name"], linked, table["symbol"], table["file"])
        )
        lines = table["line"].fillna(-1).tolist()
        return list(map(Link, range(len(table)), table["address"].tolist(), entries.tolist(), *texts, lines))
