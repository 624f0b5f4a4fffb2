"""The table of changes between two builds."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from explorer.binary import demangle
from explorer.dwarf.changes.build import Build
from explorer.dwarf.changes.pairing import SIDES, pair_layouts
from explorer.dwarf.changes.reach import reached_through
from explorer.dwarf.changes.rules import CHANGES, member_changes, symbol_changes, type_changes
from explorer.dwarf.changes.spelling import are_among, name_keys
from explorer.dwarf.changes.symbols import with_old_versions
from explorer.dwarf.types.bulk_names import type_names
from explorer.dwarf.types.catalogue import known, whole_bytes
from explorer.dwarf.types.enumerators import number_column

_TEXTS = ("name", "member", "kind", "file", "symbol", "through")


def diff_frame(old: Build, new: Build) -> pd.DataFrame:
    """Return a row for each change, in order of name."""
    new.symbols = with_old_versions(old.symbols, new.symbols)
    pairs = pair_layouts(old, new)
    wholes, parts = type_changes(old, new, pairs), member_changes(old, new, pairs)
    symbols = symbol_changes(old, new)
    for side, build in zip(SIDES, (old, new), strict=True):
        parts[f"layout_{side}"] = pairs[side].to_numpy()[parts["pair"]]
        wholes[f"spelled_{side}"] = wholes[f"kind_{side}"].where(wholes["change"] == "retyped")
        for table in (wholes, parts):
            rows = _numbers(table[f"layout_{side}"])
            for name, column in (("name", "name"), ("file", "file"), ("whole", "entry")):
                table[f"{name}_{side}"] = build.layouts[column].array.take(rows, allow_fill=True)
        ids = _numbers(symbols[f"entry_{side}"])
        symbols[f"name_{side}"] = _source_names(symbols[f"symbol_{side}"])
        symbols[f"file_{side}"] = build.catalogue.declared_at(ids)["file"]
    for table in (parts, symbols):
        _spell_types(table, old, new)
    types = _with_callers(pd.concat([wholes, parts], ignore_index=True), old, new)
    symbols["through_old"] = symbols["name_old"].where(symbols["is_exported_old"].eq(True))
    symbols["through_entry"] = symbols["entry_old"].where(symbols["through_old"].notna())
    return _published(pd.concat([types, symbols], ignore_index=True), new.catalogue.shapes.byte_bits)


def _numbers(column: pd.Series) -> np.ndarray:
    return column.astype("Int64").to_numpy(np.int64, na_value=-1)


def _source_names(symbols: pd.Series) -> Any:
    codes, distinct = pd.factorize(symbols)
    names = [demangle(symbol, signature=False) for symbol in distinct]
    return pd.array(names, "str").take(codes, allow_fill=True)


def _spell_types(table: pd.DataFrame, old: Build, new: Build) -> None:
    """Add the names of the types. Where only what a typedef stands for has changed, that follows the name."""
    ids = [_numbers(table[f"type_{side}"]) for side in SIDES]
    names = [
        type_names(build.catalogue.index, build.catalogue.types, own)
        for build, own in zip((old, new), ids, strict=True)
    ]
    retyped = np.flatnonzero(table["change"] == "retyped")
    beneath = retyped[np.asarray(name_keys(names[0][retyped]) == name_keys(names[1][retyped]))]
    for side, build, own, spelled in zip(SIDES, (old, new), ids, names, strict=True):
        resolver, texts = build.resolved_names, spelled.to_numpy(object, na_value=None)
        for row in beneath.tolist():
            texts[row] += f" ({resolver.type_name(resolver.resolved(int(own[row])))})"
        table[f"spelled_{side}"] = pd.array(texts, "str")


def _with_callers(types: pd.DataFrame, old: Build, new: Build) -> pd.DataFrame:
    """A change to a type breaks callers only if a symbol that both builds export leads to the type."""
    layouts = _numbers(types["layout_old"])
    rows, is_uncertain = np.full(len(types), -1), np.zeros(len(types), bool)
    if (in_old := layouts >= 0).any():
        kept = old.symbols[old.symbols["is_exported"] & are_among(old.symbols["key"], new.symbols["key"])]
        rows[in_old], is_uncertain[in_old] = (found[layouts[in_old]] for found in reached_through(old, kept))
    symbols, breaks = old.symbols.reindex(rows), (types["breaks"] & (rows >= 0)).astype("boolean")
    return types.assign(
        breaks=breaks.mask(breaks & is_uncertain),
        through_old=_source_names(symbols["symbol"]),
        through_entry=symbols["entry"].astype("Int64").array,
    )


def _published(found: pd.DataFrame, byte_bits: int) -> pd.DataFrame:
    lacking = [f"{name}_{side}" for name in _TEXTS for side in SIDES if f"{name}_{side}" not in found]
    found = found.reindex(columns=[*found, *lacking])
    found = found.assign(
        **{
            name: found[f"{name}_new"].astype("str").fillna(found[f"{name}_old"].astype("str"))
            for name in _TEXTS
        },
        change=pd.Categorical(found["change"], CHANGES),
        place=found["bit_offset_new"].fillna(found["bit_offset_old"]),
        declared=found["entry_new"].fillna(found["entry_old"]).where(found["member_new"].notna()),
    )
    found["is_part"], found["is_placeless"] = found["member"].notna(), found["place"].lt(0).fillna(False)
    order = ["name", "pair", "is_part", "is_placeless", "place", "declared", "member", "change"]
    found = found.sort_values(order, ignore_index=True)

    def both(name: str, source: str, convert: Callable[[np.ndarray], object]) -> dict[str, object]:
        return {f"{side}_{name}": convert(_numbers(found[f"{source}_{side}"])) for side in SIDES}

    columns = {
        **{name: found[name] for name in ("name", "member", "change", "kind", "breaks", "through")},
        **both("offset", "bit_offset", lambda bits: known(bits // byte_bits)),
        **both("byte_size", "bit_size", lambda bits: whole_bytes(bits, byte_bits)),
        **{f"{side}_type": found[f"spelled_{side}"].astype("str") for side in SIDES},
        **{f"{side}_value": number_column(found[f"value_{side}"]) for side in SIDES},
        **both("bit_offset", "bit_offset", known),
        **both("bit_size", "bit_size", known),
        **both("entry", "entry", known),
        **both("layout", "whole", known),
        **{name: found[name] for name in ("symbol", "file")},
        "through_entry": known(_numbers(found["through_entry"])),
    }
    return pd.DataFrame(columns)
