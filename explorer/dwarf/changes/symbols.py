"""The functions and variables of one build: their symbols, and the entries that describe them."""

import numpy as np
import pandas as pd

from explorer.binary import Binary
from explorer.binary.symbols import NO_SECTION, STB_GLOBAL, STT_FUNC, STT_GNU_IFUNC, STT_OBJECT, STT_TLS
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.changes.meanings import parameters_of
from explorer.dwarf.changes.spelling import are_among
from explorer.dwarf.index.index import Index
from explorer.dwarf.spec.tags import tag_code
from explorer.dwarf.types.bulk_names import types_of
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.copies import base_names
from explorer.dwarf.types.shapes import is_local

_STB_LOCAL = 0
_FUNCTION, _VARIABLE = tag_code("subprogram"), tag_code("variable")
_CODE = (STT_FUNC, STT_GNU_IFUNC)
_FROM_THE_LINKER = ["_init", "_fini"]
_PROGRAM_STARTS = ["main", "_start"]


def read_symbols(catalogue: Catalogue, names: AddressNames) -> pd.DataFrame:
    """Return a row for each exported symbol, and for each other one that the debug information describes.

    `key` is the same in another build. `entry` is -1 where nothing describes the symbol.
    """
    index = catalogue.index
    symbols = pd.concat([_defined(binary) for binary in names.binaries], ignore_index=True)
    if (addresses := names.opened[0].exported_addresses()) is not None:
        symbols["is_exported"] &= symbols["address"].isin(addresses)
    described = _described(index, symbols["plain"])
    external = described[described["is_external"]].drop_duplicates("plain")
    only = described.drop_duplicates("plain", keep=False)
    entries = np.where(symbols["is_exported"], _entries(external, symbols), _entries(only, symbols))
    # An alias, such as a constructor's second symbol or an old version, is described under another name.
    places = [symbols["address"], symbols["symbol_type"]]
    aliased = pd.Series(entries, dtype="Int64").mask(entries < 0).groupby(places).transform("first")
    is_alias = (entries < 0) & (symbols["symbol_type"] != STT_GNU_IFUNC) & (symbols["byte_size"] > 0)
    symbols["entry"] = np.where(is_alias, aliased.to_numpy(np.int64, na_value=-1), entries)
    exported = symbols[symbols["is_exported"]].sort_values("is_weak", kind="stable")
    exported = exported.assign(key=exported["symbol"].str.replace(r"@@.*", "", regex=True))
    found = pd.concat(
        [exported.drop_duplicates("key"), _internal(catalogue, described, symbols)], ignore_index=True
    )
    ids = found["entry"].to_numpy(np.int64)
    is_function = np.where(ids >= 0, index.tags_of(ids) == _FUNCTION, found["symbol_type"].isin(_CODE))
    types = np.where(is_function, ids, types_of(index, ids))
    bits = catalogue.shapes.of(np.where(is_function, -1, types.clip(-1)), "bit_size")
    stated = 8 * found["byte_size"].to_numpy(np.int64) * found["states_size"].to_numpy(bool)
    # A build with line tables alone (-g1) names its functions, and says nothing of their types.
    has_types = bool(index.column(ids, "prototyped").flag.any()) or len(index.with_tag("base_type")) > 0
    return found.assign(
        kind=pd.array(np.where(is_function, "function", "variable"), "str"),
        type=types,
        # A mangled name fixes the parameters, which compilers describe differently, except for `this`.
        compared=np.where(found["symbol"].str.startswith("_Z"), types_of(index, ids), types),
        takes_this=_take_this(index, np.where(is_function, ids, -1)),
        is_typed=(ids >= 0) & has_types,
        bit_size=np.where(is_function, -1, np.where(bits > 0, bits, np.where(stated > 0, stated, -1))),
    )


def is_program(binaries: list[Binary], symbols: pd.DataFrame) -> bool:
    """Tell whether a build is a whole program, whose symbols the linker is free to drop or to hide."""
    starts = symbols["key"].isin(_PROGRAM_STARTS).any()
    return not binaries[0].is_object and (binaries[0].kind in ("executable", "module") or bool(starts))


def with_old_versions(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Return `new`, in which a symbol that is kept for old callers, as `open@V1`, has the key `open`."""
    plain = new["key"].str.replace(r"@.*", "", regex=True)
    is_kept = (plain != new["key"]) & ~are_among(new["key"], old["key"]) & are_among(plain, old["key"])
    is_kept &= ~plain.where(is_kept).duplicated()
    is_successor = are_among(new["key"], plain[is_kept])
    return new.assign(key=new["key"].mask(is_successor, new["key"] + "@@").mask(is_kept, plain))


def link_names(index: Index, ids: np.ndarray) -> pd.Series:
    """Return the name that the linker knows each function or variable by."""
    names = pd.Series(index.column(ids, "linkage_name", inherit=True).strings())
    for attribute in ("MIPS_linkage_name", "name"):
        lacking = np.where(names.isna(), ids, -1)
        names = names.fillna(pd.Series(index.column(lacking, attribute, inherit=True).strings()))
    return names


def _defined(binary: Binary) -> pd.DataFrame:
    symbols = binary.symbols
    is_listed = np.isin(symbols.type, (*_CODE, STT_OBJECT, STT_TLS)) & (symbols.section != NO_SECTION)
    rows = np.flatnonzero(is_listed)
    names, bindings = pd.Series(symbols.names(rows), dtype="str"), symbols.binding[rows]
    is_exported = (bindings != _STB_LOCAL) & ~names.isin(_FROM_THE_LINKER)
    columns = {
        "symbol": names,
        # An optimiser adds to the name of a function that it has specialised, as in `step.isra.0`.
        "plain": names.where(is_exported, names.str.replace(r"\.(?:[a-z_]+\.\d+|cold).*", "", regex=True)),
        "address": symbols.address[rows],
        "byte_size": symbols.byte_size[rows].astype(np.int64),
        # In other containers a symbol's size is only the distance to the next.
        "states_size": binary.states_symbol_sizes,
        "symbol_type": symbols.type[rows],
        "is_exported": is_exported,
        # C++ leaves a weak copy of an inline function or a template wherever the compiler sees fit.
        "is_weak": (bindings != STB_GLOBAL) & names.str.startswith(("_Z", "DW.ref.", "__clang_")),
    }
    return pd.DataFrame(columns)


def _described(index: Index, names: pd.Series) -> pd.DataFrame:
    """Return the definitions that have one of these symbol names, those with code or storage first."""
    ids = index.with_tag(_FUNCTION, _VARIABLE)
    ids = ids[~index.column(ids, "declaration").flag]
    ids = ids[(index.tag[ids] == _FUNCTION) | ~is_local(index, ids)]
    plain = link_names(index, ids)
    rows = np.flatnonzero(are_among(plain, names))
    ids = ids[rows]
    is_placed = np.any([index.column(ids, name).present for name in ("low_pc", "ranges", "location")], axis=0)
    columns = {"plain": plain.array.take(rows), "entry": ids, "is_placed": is_placed}
    frame = pd.DataFrame(columns | {"is_external": index.column(ids, "external", inherit=True).flag})
    frame = frame[is_placed | ~are_among(frame["plain"], frame["plain"][is_placed])]
    return frame.sort_values("is_placed", ascending=False, kind="stable")


def _take_this(index: Index, functions: np.ndarray) -> np.ndarray:
    rows, found = np.flatnonzero(functions >= 0), np.zeros(len(functions), bool)
    owners, parameters = parameters_of(index, functions[rows])
    found[rows[owners[index.column(parameters, "artificial", inherit=True).flag]]] = True
    return found


def _entries(described: pd.DataFrame, symbols: pd.DataFrame) -> np.ndarray:
    return np.append(described["entry"], -1)[pd.Index(described["plain"]).get_indexer(symbols["plain"])]


def _internal(catalogue: Catalogue, described: pd.DataFrame, symbols: pd.DataFrame) -> pd.DataFrame:
    """Return rows for what is not exported. Those of one name are told apart by their files."""
    is_exported = described["is_external"] & are_among(
        described["plain"], symbols["plain"][symbols["is_exported"]]
    )
    rows = described[~is_exported]
    files = base_names(catalogue.declared_at(rows["entry"].to_numpy())["file"]).fillna("")
    rows = rows.assign(symbol=rows["plain"], key=rows["plain"] + " in " + files)
    rows = rows.drop_duplicates("key", keep=False)[["symbol", "key", "entry"]]
    return rows.assign(is_exported=False, is_weak=False, byte_size=0, states_size=False, symbol_type=0)
