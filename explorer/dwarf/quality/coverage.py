"""The coverage of variables as tables: by variable, by function, and as a histogram."""

from functools import cached_property

import numpy as np
import pandas as pd

from explorer.core.columns import categorical
from explorer.core.errors import one_of
from explorer.core.results import cached_result
from explorer.dwarf.addresses.address_map import AddressMap
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.names.qualified import coded_qualified_names
from explorer.dwarf.quality.measuring import Measures, measure
from explorer.dwarf.spec.tags import tag_code

_BUCKETS = ["0%", "(0%,10%)", *(f"[{tens}%,{tens + 10}%)" for tens in range(10, 100, 10)), "100%"]
_AMOUNTS = ("scope_bytes", "covered_bytes", "entry_value_bytes")


class Coverage:
    """The measures of one file's variables. `copies` are the functions and inlined calls that have code."""

    def __init__(self, code: AddressMap) -> None:
        self.index, self.files, self._live = code.index, code.line_tables, code.live
        self.measures, self.copies = measure(self.index)

    def frame(self, by: str) -> pd.DataFrame:
        """Return the table for a grouping of `DebugInfo.coverage`."""
        tables = {"variable": "variables", "function": "functions", "bucket": "histogram"}
        frame: pd.DataFrame = getattr(self, tables[one_of("by", by, tables)])
        return frame

    @cached_result
    def variables(self) -> pd.DataFrame:
        """A row for each variable, those of the worst function first."""
        holders, totals = self._totals
        ranks = np.argsort(totals.index.to_numpy())
        order = np.argsort(ranks[holders], kind="stable")
        found, totals = Measures._make(part[order] for part in self.measures), totals.sort_index()
        holders = holders[order]
        columns = {
            "name": self.index.names(found.entry),
            "kind": categorical(self._are_parameters(found.entry).view(np.int8), ["local", "parameter"]),
            "function": self.function_names(found.function),
            "within": self.function_names(totals["entry"].to_numpy()).take(holders),
            "coverage": _shares(found.covered_bytes, found.scope_bytes),
            **{name: getattr(found, name) for name in _AMOUNTS},
            "is_discarded": totals["is_discarded"].to_numpy()[holders],
            "entry": found.entry,
            "function_entry": found.function,
            "within_entry": found.within,
        }
        return pd.DataFrame(columns, copy=False)

    @cached_result
    def functions(self) -> pd.DataFrame:
        """A row for each function that has variables, with those inlined into it; the worst come first."""
        totals = self._totals[1]
        frame = totals[~totals["is_discarded"]].drop(columns="is_discarded").reset_index(drop=True)
        frame.insert(0, "function", self.function_names(frame["entry"].to_numpy()))
        frame.insert(1, "coverage", _shares(*(frame[name].to_numpy() for name in _AMOUNTS[1::-1])))
        return frame

    @cached_result
    def histogram(self) -> pd.DataFrame:
        """How many variables have each tenth of their scope covered."""
        found = self.measures
        buckets = _buckets(found.covered_bytes, found.scope_bytes)
        is_parameter = self._are_parameters(found.entry)
        counted = {
            "variables": buckets,
            "parameters": buckets[is_parameter],
            "locals": buckets[~is_parameter],
            "without_entry_values": _buckets(
                found.covered_bytes - found.entry_value_bytes, found.scope_bytes
            ),
        }
        counts = {name: np.bincount(some, minlength=len(_BUCKETS)) for name, some in counted.items()}
        return pd.DataFrame({"bucket": pd.Categorical(_BUCKETS, _BUCKETS, ordered=True), **counts})

    def function_names(self, functions: EntryIds) -> pd.Categorical:
        """Return the qualified names of functions and inlined calls, reading each origin's only once."""
        rows, distinct = pd.factorize(functions)
        origins = self.index.column(distinct, "abstract_origin").reference
        copies, origins = pd.factorize(np.where(origins >= 0, origins, distinct))
        codes, names = coded_qualified_names(self.index, origins)
        order = names.argsort()
        return categorical(np.append(np.argsort(order), -1)[codes][copies][rows], pd.Index(names.take(order)))

    @cached_property
    def _totals(self) -> tuple[np.ndarray, pd.DataFrame]:
        """For each variable the label of its function's row, and those rows with the worst first."""
        found = self.measures
        holders, functions = pd.factorize(found.within)

        def total(amounts: np.ndarray) -> np.ndarray:
            sums = np.zeros(len(functions), np.int64)
            np.add.at(sums, holders, amounts)
            return sums

        columns = {
            "missing_bytes": total(np.maximum(found.scope_bytes - found.covered_bytes, 0)),
            "variables": np.bincount(holders),
            "without_location": np.bincount(holders[found.covered_bytes == 0], minlength=len(functions)),
            **{name: total(getattr(found, name)) for name in _AMOUNTS},
            "is_discarded": ~np.isin(functions, self._live.functions.row),
            "entry": functions,
        }
        order = np.lexsort((-columns["without_location"], -columns["missing_bytes"], columns["is_discarded"]))
        return holders, pd.DataFrame(columns).take(order)

    def _are_parameters(self, ids: EntryIds) -> np.ndarray:
        return self.index.tag[ids] == tag_code("formal_parameter")


def _shares(covered: np.ndarray, scope: np.ndarray) -> np.ndarray:
    return np.clip(covered / np.maximum(scope, 1), 0, 1)


def _buckets(covered: np.ndarray, scope: np.ndarray) -> np.ndarray:
    return np.where(covered > 0, np.clip(covered * 10 // np.maximum(scope, 1) + 1, 1, len(_BUCKETS) - 1), 0)
