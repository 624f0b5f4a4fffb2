"""The code table leads from an instruction's address to its method, line, frame size and stack map."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.columns import categorical, nullable
from explorer.core.ragged import rows_of_groups
from explorer.refmap import code_scan
from explorer.refmap.chains import Chains, read_chains
from explorer.refmap.code_arrays import Code, CodeArrays, find_code, table_error
from explorer.refmap.code_scan import BYTES_PER_INDEX_SLOT, NOTHING, Entries

_METHOD_START, _SIZE_FLAGS = 1, 7
_INDEX_BLOCK = np.dtype([("first", "<u4"), ("others", "<u2", 7)])


@dataclass(frozen=True)
class CodeTable:
    """An image's table of compiled code, as arrays with a row for each entry.

    An entry holds from its `address` up to that of the next. `method` is the compiled method there, and
    `chain` is a row of `chains`. A negative number means that there is none.
    """

    code: Code
    chains: Chains
    address: np.ndarray
    frame_size: np.ndarray
    stack_map: np.ndarray
    method: np.ndarray
    chain: np.ndarray

    def safepoints(self) -> pd.DataFrame:
        """Return a row for each entry that has a stack map."""
        rows = np.flatnonzero(self.stack_map >= 0)
        return pd.DataFrame(
            {
                "address": self.address[rows].astype(np.uint64),
                "frame_size": self.frame_size[rows],
                "stack_map": self.stack_map[rows],
                "method": categorical(self.method[rows], self.chains.methods),
            }
        )

    def methods_by_stack_map(self) -> dict[int, list[str]]:
        """Return the names of the compiled methods that use each stack map."""
        names = self.chains.methods.to_numpy(object)
        used = (self.stack_map >= 0) & (self.method >= 0)
        maps, methods = np.divmod(
            np.unique(self.stack_map[used] * len(names) + self.method[used]), len(names)
        )
        indices, firsts = np.unique(maps, return_index=True)
        groups = np.split(names[methods], firsts[1:])
        return {index: group.tolist() for index, group in zip(indices.tolist(), groups, strict=False)}

    def lookup(self, addresses: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
        """Return a row for each inline frame at these unsigned addresses, and the address that it is for."""
        signed, chains = addresses.astype(np.int64), self.chains
        is_inside = (signed >= self.code.address) & (signed < self.code.address + len(self.code.data))
        entries = np.maximum(self.address.searchsorted(signed, side="right") - 1, 0)
        is_safepoint = is_inside & (self.address[entries] == signed) & (self.stack_map[entries] >= 0)
        chain = self.chain[entries]
        has_chain = is_safepoint & (chain >= 0) & (chains.depth[chain] > 0)
        asked = np.repeat(np.arange(len(signed)), np.where(has_chain, chains.depth[chain], 1))
        entries = entries[asked]
        methods, lines = np.where(is_inside[asked], self.method[entries], -1), np.full(len(asked), -1)
        _, frames = rows_of_groups(chains.depth, chain[has_chain])
        methods[has_chain[asked]], lines[has_chain[asked]] = chains.method[frames], chains.line[frames]
        return asked, pd.DataFrame(
            {
                "address": addresses[asked],
                "depth": np.arange(len(asked)) - asked.searchsorted(asked),
                "method": chains.methods.array.take(methods, allow_fill=True),
                "line": nullable(lines, lines < 0),
                "frame_size": nullable(self.frame_size[entries], ~is_inside[asked]),
                "stack_map": nullable(self.stack_map[entries], ~is_safepoint[asked]),
            }
        )


def read_code_table(arrays: CodeArrays, section: Code | None) -> CodeTable:
    """Decode the table, and place it in the file's code `section`."""
    entries = _read_entries(arrays)
    has_chain, fields = entries.chain >= 0, entries.size_field.astype(np.int64)
    chain = np.full(len(fields), NOTHING)
    chain[has_chain], starts = pd.factorize(entries.chain[has_chain], sort=True)
    chains = read_chains(arrays, starts.astype(np.int64))
    # Until 2020 a method's start had a negative size, in place of a flag.
    is_start = fields < 0 if (fields < 0).any() else fields & _METHOD_START != 0
    sized = np.maximum.accumulate(np.where(fields != 0, np.arange(len(fields)), 0))
    compiled = np.cumsum(is_start)
    outermost = np.where(has_chain, chains.outermost[chain], -1)
    methods = np.full(compiled[-1] + 1, -1)
    named = np.flatnonzero(outermost >= 0)[::-1]
    methods[compiled[named]] = outermost[named]
    offsets, stack_maps = entries.offset.astype(np.int64), entries.stack_map.astype(np.int64)
    code = find_code(section, arrays.words, int(offsets[-1]), offsets[stack_maps >= 0])
    sizes = np.abs(fields[sized]) & ~_SIZE_FLAGS
    return CodeTable(code, chains, code.address + offsets, sizes, stack_maps, methods[compiled], chain)


def _read_entries(arrays: CodeArrays) -> Entries:
    """The entries are right if they end with their array and every slot of the index leads to its own."""
    leading = arrays.leading
    choices = [(_words(leading[-2], "<u4"), leading[-1], np.empty(0, np.int32))]
    if len(leading) > 2:
        blocks = _words(leading[-3], _INDEX_BLOCK)
        slots = blocks["first"][:, None] + np.pad(blocks["others"], ((0, 0), (1, 0)))
        choices.append((slots.ravel(), leading[-2], _words(leading[-1], "<i4")))
    for index, data, defaults in choices:
        out = Entries(*np.empty((5, len(data) // 2), np.int32))
        # An image that compiles at run time may add a byte to each deoptimisation entry.
        for extra in (0, 1):
            if (count := code_scan.scan_entries(data, defaults, extra, out)) > 0:
                entries = Entries(*(column[:count] for column in out))
                indexed = entries.position[entries.offset % BYTES_PER_INDEX_SLOT == 0]
                if np.array_equal(indexed, index[: len(indexed)]):
                    return entries
    raise table_error("its entries are damaged, or in a form that is not known: they disagree with its index")


def _words(data: np.ndarray, kind: str | np.dtype) -> np.ndarray:
    return data[: len(data) - len(data) % np.dtype(kind).itemsize].copy().view(kind)
