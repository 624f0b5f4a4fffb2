"""Pointers as the symbols and strings that they point at."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from explorer.binary import demangle
from explorer.binary.initial_memory import InitialMemory
from explorer.binary.relocation_kinds import EM_ARM
from explorer.binary.symbols import NO_SECTION, STT_FUNC, STT_NOTYPE, STT_OBJECT
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.globals.number_text import LONGEST_STRING, quoted

VariablesAt = Callable[[np.ndarray], pd.DataFrame]

# What compilers call their literals, and the marks that Arm and RISC-V put between code and data.
_LABELS = (".L", "$", "__unnamed_", "str.", "l_.", "l___", "ltmp")


class Pointees:
    """Names what addresses point at. `variables_at` serves where data has no symbols, as in Wasm."""

    def __init__(self, memory: InitialMemory, names: AddressNames, variables_at: VariablesAt) -> None:
        self._memory, self._names, self._variables_at = memory, names, variables_at

    def texts(self, addresses: np.ndarray, to_text: bool) -> np.ndarray:
        """Return `&symbol+offset` or else the address for each. With `to_text`, a string there is shown."""
        distinct, rows = np.unique(addresses, return_inverse=True)
        strings = self._strings(distinct) if to_text else [None] * len(distinct)
        found = zip(distinct.tolist(), self._symbols(distinct), strings, strict=True)
        texts = [" ".join(filter(None, words)) or self._place(address) for address, *words in found]
        return np.array(texts, object)[rows]

    def _symbols(self, addresses: np.ndarray) -> list[str | None]:
        found: list[str | None] = [None] * len(addresses)
        binary = self._names.binaries[0]
        if not binary.sections_are_in_memory:
            fields = self._variables_at(addresses).dropna(subset="name")
            for row, name, offset in fields[["asked", "name", "offset"]].to_numpy(object).tolist():
                found[row] = reference(name, offset)
            return found
        # The lowest bit of a pointer to Arm code selects the Thumb instructions.
        code = addresses & ~np.uint64(binary.machine == EM_ARM)
        for kind, asked in ((STT_FUNC, code), (STT_OBJECT, addresses)):
            names, starts = self._names.symbols_around(asked, kind)
            rows = np.flatnonzero(~names.isna())
            if kind == STT_OBJECT and not binary.states_symbol_sizes:
                # Literals lie between such symbols, so only a variable shows how far one reaches.
                is_inside = self._variables_at(asked[rows])["matches"].to_numpy() > 0
                rows = rows[is_inside | (asked == starts)[rows]]
            for row, name, offset in zip(
                rows, names[rows].tolist(), (asked - starts)[rows].tolist(), strict=True
            ):
                found[row] = None if name.startswith(_LABELS) else reference(name, offset)
        self._add_marks(addresses, found)
        return found

    def _add_marks(self, addresses: np.ndarray, found: list[str | None]) -> None:
        """Name the addresses where a symbol without a size stands, as from a linker script or assembly."""
        lacking = {address: row for row, address in enumerate(addresses.tolist()) if found[row] is None}
        for symbols in (binary.symbols for binary in self._names.binaries if lacking):
            is_mark = (symbols.type <= STT_FUNC) & ((symbols.byte_size == 0) | (symbols.type == STT_NOTYPE))
            # A library's function is undefined, yet has the address of its stub if a program points at it.
            is_stub = (symbols.type == STT_FUNC) & (symbols.address != 0)
            rows = np.flatnonzero(is_mark & ((symbols.section != NO_SECTION) | is_stub))
            places = symbols.address[rows]
            if self._names.binaries[0].machine == EM_ARM:
                functions = rows[symbols.type[rows] == STT_FUNC]
                rows, places = np.append(rows, functions), np.append(places, symbols.address[functions] | 1)
            is_asked = np.isin(places, np.array(list(lacking), np.uint64))
            for address, name in zip(places[is_asked].tolist(), symbols.names(rows[is_asked]), strict=True):
                if name and not name.startswith(_LABELS):
                    found[lacking[address]] = reference(name, 0)

    def _strings(self, addresses: np.ndarray) -> list[str | None]:
        rooms = self._memory.room(addresses).clip(max=LONGEST_STRING).tolist()
        found: list[str | None] = []
        for stored, room in zip(self._memory.read(addresses, LONGEST_STRING), rooms, strict=True):
            text, end, _ = stored[:room].tobytes().partition(b"\0")
            found.append(quoted(text, bool(end)) if room else None)
        return found

    def _place(self, address: int) -> str:
        """An object's addresses are provisional, so its section stands in for a symbol."""
        for binary in self._names.binaries:
            if binary.has_provisional_addresses and (place := binary.place(address)):
                return reference(place[0].name, place[1])
        return f"{address:#x}"


def reference(symbol: str, offset: int) -> str:
    """Return a pointer to a symbol, such as `&table+16`."""
    return f"&{demangle(symbol.partition('@')[0], signature=False)}{f'{offset:+}' if offset else ''}"
