"""Headers, sections and symbols as pandas tables, over all the files of one load."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from elftools.elf import enums

from explorer.binary.demangling import demangle
from explorer.binary.model import Binary
from explorer.binary.sections import Section
from explorer.binary.symbols import NO_SECTION, STT_SECTION
from explorer.core.columns import nullable, optional_integers

# readelf's letters, by bit.
_FLAG_LETTERS = "WAX MSILOGTC"
_SYMBOL_TYPES = ["notype", "object", "function", "section", "file", "common", "tls", *map(str, range(7, 16))]
_SYMBOL_TYPES[10] = "ifunc"
_BINDINGS = ["local", "global", "weak", *map(str, range(3, 16))]
_BINDINGS[10] = "unique"


def _names(enum: Mapping[str, object], prefix: str) -> dict[object, str]:
    return {
        code: name.removeprefix(prefix)
        for name, code in enum.items()
        if not name[4:].startswith(("LO", "HI"))
    }


_SECTION_TYPES = _names(enums.ENUM_SH_TYPE_BASE, "SHT_")


def header_table(binaries: Sequence[Binary]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "source": _text([binary.name for binary in binaries]),
            "format": _text([binary.format for binary in binaries]),
            "kind": _text([binary.kind for binary in binaries]),
            "machine": _text([binary.machine_name for binary in binaries]),
            "address_size": np.array([binary.address_size for binary in binaries], np.uint8),
            "byte_order": _text([binary.order for binary in binaries]),
            "flags": np.array([binary.flags for binary in binaries], np.uint32),
            "entry_point": np.array([binary.entry for binary in binaries], np.uint64),
            "build_id": _text([binary.build_id.hex() if binary.build_id else None for binary in binaries]),
            "path": _text([binary.shown_path for binary in binaries]),
        }
    )


def section_table(binaries: Sequence[Binary]) -> pd.DataFrame:
    """`byte_size` is the size unpacked or in memory, `stored_size` that in the file."""
    rows = [(binary, section) for binary in binaries for section in binary.sections if section.type]
    sections = [section for _, section in rows]
    segments = [section.segment for section in sections]
    return pd.DataFrame(
        {
            "source": pd.Categorical(_text([binary.name for binary, _ in rows])),
            "number": np.array([section.index for section in sections], np.int64),
            "name": _text([section.stored_name or section.name for section in sections]),
            **({"segment": _text(segments)} if any(segments) else {}),
            "type": pd.Categorical(_text([_type_name(*row) for row in rows])),
            "flags": _text([_flag_letters(section.flags) for section in sections]),
            "address": optional_integers(s.address if s.has_address else None for s in sections),
            "file_offset": np.array([section.file_offset for section in sections], np.uint64),
            "stored_size": np.array([section.stored_size for section in sections], np.uint64),
            "byte_size": np.array([section.byte_size for section in sections], np.uint64),
            "compression": pd.Categorical(_text([section.compression for section in sections])),
        }
    )


def symbol_table(binaries: Sequence[Binary]) -> pd.DataFrame:
    """`name` is demangled and `symbol` is as stored. A symbol that is only referred to has no address."""
    tables = [binary.symbols for binary in binaries]

    def column(name: str) -> np.ndarray:
        return np.concatenate([getattr(table, name) for table in tables])

    names = [name for table in tables for name in table.names()]
    has_prefixes = any(table.has_underscores for table in tables)
    stored = [name for table in tables for name in table.stored_names()] if has_prefixes else names
    homes = [
        None if number == NO_SECTION else binary.sections[number].name
        for binary in binaries
        for number in binary.symbols.section.tolist()
    ]
    frame = pd.DataFrame(
        {
            "source": pd.Categorical(_text([b.name for b in binaries])).repeat([len(t) for t in tables]),
            "name": _text([demangle(name) for name in names]),
            "address": nullable(
                column("address"), (column("section") == NO_SECTION) & (column("address") == 0)
            ),
            "byte_size": column("byte_size"),
            "type": pd.Categorical.from_codes(column("type"), _SYMBOL_TYPES).remove_unused_categories(),
            "binding": pd.Categorical.from_codes(column("binding"), _BINDINGS).remove_unused_categories(),
            "section": pd.Categorical(_text(homes)),
            "symbol": _text(stored),
        }
    )
    return frame[(frame["symbol"] != "") & (column("type") != STT_SECTION)].reset_index(drop=True)


def _text(values: Sequence[str | None]) -> pd.api.extensions.ExtensionArray:
    return pd.array(values, dtype="str")


def _type_name(binary: Binary, section: Section) -> str:
    if binary.format == "wasm":
        return "standard" if section.info else "custom"
    return _SECTION_TYPES.get(section.type, f"{section.type:#x}")


def _flag_letters(flags: int) -> str:
    return "".join(letter for bit, letter in enumerate(_FLAG_LETTERS) if flags >> bit & 1).replace(" ", "")
