"""All that is compared of one build."""

import re

import numpy as np

from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.changes.definitions import Definitions
from explorer.dwarf.changes.meanings import HASHES, MEANING, UNREADABLE, ResolvedNames, read_meanings
from explorer.dwarf.changes.symbols import is_program, read_symbols
from explorer.dwarf.types.catalogue import Catalogue

# A producer starts with its compiler's name, after a vendor's at most. Rust's also names clang.
_COMPILER = re.compile(r"rustc|clang|GNU(?! AS)")


class Build(Definitions):
    """A build's types and `symbols`. Members and symbols have the fields of `MEANING` for their types."""

    def __init__(self, catalogue: Catalogue, names: AddressNames) -> None:
        super().__init__(catalogue)
        index, symbols = catalogue.index, read_symbols(catalogue, names)
        self.is_program = is_program(names.binaries, symbols)
        self.resolved_names = ResolvedNames(index)
        meanings = read_meanings(catalogue, np.append(self.members["type"], symbols["compared"]))
        meanings["doubts"][~np.append(self.members["is_typed"], symbols["is_typed"])] = UNREADABLE
        for name in HASHES:
            meanings[name][len(self.members) :] += symbols["takes_this"].to_numpy()
        self.members, self.symbols = (
            table.assign(**{name: part[name] for name in MEANING.names or ()})
            for table, part in zip(
                (self.members, symbols), np.split(meanings, [len(self.members)]), strict=True
            )
        )
        producers = index.column(index.roots, "producer").strings().dropna().unique()
        self.compilers = {name for producer in producers for name in _COMPILER.findall(producer)}
