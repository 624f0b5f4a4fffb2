"""Names for events: the function, the source line, and the variable at the address."""

import numpy as np
import pandas as pd

from explorer.binary.demangling import demangle
from explorer.binary.wasm import Module
from explorer.core import drafts
from explorer.core.columns import categorical, nullable
from explorer.dwarf import DebugInfo
from explorer.dwarf.index.loading import load_binaries
from explorer.dwarf.types.shape_scan import read_shapes
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.module.source_lines import SourceLines


def add_function_names(
    events: pd.DataFrame, printed_names: list[tuple[int, str]], module: Module | None
) -> dict[int, str]:
    """Add `function_name` if the module or the call lines give any names, and return those used, by index."""
    names = (
        {function.index: function.name for function in module.functions if function.name} if module else {}
    )
    by_call = pd.DataFrame(printed_names, columns=["function", "name"]).drop_duplicates()
    # One index under two names means several modules, and no line says which it is from.
    is_shared = by_call["function"].duplicated(keep=False)
    names |= dict(by_call[~is_shared].itertuples(index=False))
    for function in by_call["function"][is_shared]:
        names.pop(function, None)
    if names or module:
        rows, functions = pd.factorize(plain(events, "function"))
        names = {f: demangle(names[f]) for f in functions.tolist() if f in names}
        found = pd.array([names.get(function) for function in functions.tolist()], dtype="str")
        events["function_name"] = _spread(
            found, np.where(present(events, "function"), rows, vocabulary.ABSENT)
        )
    return names


def debug_info(module: Module) -> DebugInfo | None:
    """From the bytes already read, so that a rebuild in between cannot mix two modules."""
    binary = module.binary
    if not binary.section(".debug_info") and not binary.section("external_debug_info"):
        return None
    if drafts.leaves_out(read_shapes):
        return None
    return DebugInfo(binary.name, load_binaries([binary]))


def add_sources(events: pd.DataFrame, source_lines: SourceLines) -> None:
    """Add `source_file` and `source_line`. Only positions that passed the module's check are left by now."""
    rows, positions = pd.factorize(plain(events, "position"))
    rows[~present(events, "position")] = vocabulary.ABSENT
    files, lines = pd.array([None] * len(positions), dtype="str"), np.zeros(len(positions) + 1, np.uint32)
    if source_lines and len(positions):
        found = source_lines.lookup(positions)
        innermost = found[found["line"].notna() & (found["depth"] == 0)].drop_duplicates("asked")
        asked = innermost["asked"].to_numpy()
        files[asked], lines[asked] = innermost["file"].array, innermost["line"]
    events["source_file"] = _spread(files, rows)
    events["source_line"] = nullable(lines[rows], (lines == 0)[rows])


def add_variables(events: pd.DataFrame, module: Module, info: DebugInfo | None) -> None:
    """Add `variable`: the static variable and field at the address, or the name of the global."""
    rows, indices = pd.factorize(plain(events, "global_index"))
    rows[~present(events, "global_index")] = vocabulary.ABSENT
    names = pd.Series([module.global_names.get(index) for index in indices.tolist()], dtype="str")
    # DWARF describes the first memory only.
    is_static = present(events, "address") & (plain(events, "memory") == 0)
    if info and is_static.any():
        numbers, addresses = pd.factorize(plain(events, "address")[is_static])
        rows[is_static] = numbers + len(names)
        found = info.globals_at(addresses)
        inside = found["offset"].fillna(0) > 0
        fields = found["name"].astype("str")
        fields[inside] += "+" + found["offset"][inside].astype("str")
        names = pd.concat([names, fields])
    events["variable"] = _spread(names.array, rows)


def _spread(texts: pd.api.extensions.ExtensionArray, rows: np.ndarray) -> pd.Categorical:
    """`texts[row]` for each row; ABSENT is missing."""
    numbers, distinct = pd.factorize(texts)
    return categorical(np.append(numbers, vocabulary.ABSENT).astype(np.int32)[rows], pd.Index(distinct))
