"""Finds the few entries that may have a name, without reading all names again for each search."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.core.ragged import group_starts
from explorer.core.threads import map_in_threads
from explorer.dwarf.index.arrays import EntryIds
from explorer.dwarf.index.attribute_column import Column, chunks, string_column
from explorer.dwarf.index.codes import ids_with, marks
from explorer.dwarf.index.index import Index
from explorer.dwarf.index.name_scan import NO_NAME, key_names, key_strings
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.attributes import attribute_code

LINKAGE_NAMES = ("linkage_name", "MIPS_linkage_name")

TagCodes = Collection[int] | None

_MEMO = 1 << 19
_BY_INDEX: "WeakKeyDictionary[Index, NameKeys]" = WeakKeyDictionary()


def name_keys(index: Index) -> "NameKeys":
    """Return the keys of an index's names, which are kept for as long as the index is."""
    return _BY_INDEX.get(index) or _BY_INDEX.setdefault(index, NameKeys(proxy(index)))


def as_stored(name: str) -> bytes:
    """Return the bytes of a name. One that is not UTF-8 is shown with escapes, and is typed so."""
    shown = name.encode("utf-8", "backslashreplace")
    return re.sub(rb"\\x([89a-f][0-9a-f])", lambda escape: bytes([int(escape[1], 16)]), shown)


def keys_of_column(names: Column) -> np.ndarray:
    """Return the key of each name in a column."""
    keys = np.empty(len(names.kind), np.uint16)
    key_strings(names.data, names.kind, names.value, keys)
    return keys


def keys_of_texts(names: Iterable[str]) -> np.ndarray:
    """Return the key of each name."""
    stored = [as_stored(name) + b"\0" for name in names]
    starts = group_starts(np.array(list(map(len, stored)), np.int64))
    keys, kinds = np.empty(len(stored), np.uint16), np.full(len(stored), forms.STRING, np.uint8)
    key_strings(np.frombuffer(bytearray().join(stored), np.uint8), kinds, starts, keys)
    return keys


class NameKeys:
    """Two bytes for each entry. The names of a tag's entries are read when a search first needs them."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._keys = np.zeros(len(index), np.uint16)
        self._unread = frozenset(np.flatnonzero(np.bincount(index.tables.abbreviations["tag"])).tolist())

    def candidates(self, keys: np.ndarray, tags: TagCodes = None) -> EntryIds:
        """Return the entries, of some tags or of any, whose own or inherited name has one of these keys."""
        if not len(keys := np.unique(keys[keys != NO_NAME])):
            return np.empty(0, np.int64)
        self._read(self._unread if tags is None else self._unread.intersection(tags))
        return with_tags(self._index, ids_with(self._keys, keys.tolist()), tags)

    def alike(self, fits: Callable[[pa.Array], np.ndarray], tags: TagCodes = None) -> EntryIds:
        """Return the entries whose name `fits`, among a few more whose name has the same key."""
        names, keys = self._distinct
        found = map_in_threads(lambda rows: fits(names[rows]), chunks(len(keys)), "Searching names")
        return self.candidates(keys[np.concatenate(found)], tags)

    def linked_as(self, name: str) -> EntryIds:
        """Return the entries that state this linkage name themselves."""
        key, wanted = keys_of_texts([name])[0], as_stored(name)
        found = [np.empty(0, np.int64)]
        for attribute, (holders, keys) in self._linkage_keys.items():
            ids = holders[keys == key]
            found.append(ids[self._index.column(ids, attribute).equals(wanted)])
        return np.concatenate(found)

    def _read(self, tags: frozenset[int]) -> None:
        """Threads that race here write the same values, and a tag counts as read only once it is whole."""
        if not tags:
            return
        index, abbreviations = self._index, self._index.tables.abbreviations
        has_name = (abbreviations["name_spec"] >= 0) | (abbreviations["link_spec"] >= 0)
        is_wanted, memo = marks(tags)[abbreviations["tag"]] & has_name, np.full(_MEMO, -1)

        def read(rows: slice) -> None:
            ids = np.empty(rows.stop - rows.start, np.int64)
            key_names(index.tables, rows.start, is_wanted, ids, memo, self._keys)

        map_in_threads(read, chunks(len(index)), "Reading names")
        self._unread -= tags

    @cached_property
    def _distinct(self) -> tuple[pa.ChunkedArray, np.ndarray]:
        """Each place that holds a name, as its text and its key. Units share most of these."""
        index, has_name = self._index, self._index.tables.abbreviations["name_spec"] >= 0

        def places(rows: slice) -> np.ndarray:
            ids = rows.start + np.flatnonzero(has_name[index.tables.abbreviation[rows]])
            names = index.name_column(ids)
            return pd.unique(names.value[names.kind == forms.STRING])

        found = np.concatenate(map_in_threads(places, chunks(len(index)), "Reading names"))
        names = string_column(index.data, pd.unique(found))
        return names.arrow_chunks(), keys_of_column(names)

    @cached_property
    def _linkage_keys(self) -> dict[str, tuple[EntryIds, np.ndarray]]:
        index, found = self._index, {}
        for attribute in LINKAGE_NAMES:
            if (index.tables.specs["name"] == attribute_code(attribute)).any():
                ids = index.likely_to_have(attribute)
                keys = index.map_names(lambda _, names: keys_of_column(names), ids, attribute)
                found[attribute] = ids.astype(np.int32), np.concatenate(keys)
        return found


def with_tags(index: Index, ids: EntryIds, tags: TagCodes) -> EntryIds:
    """Return those of `ids` that have one of some tags, or all of them for None."""
    return ids if tags is None else ids[marks(tags)[index.tag[ids]]]
