"""Who uses an entry, with the copies of both merged."""

import numpy as np
import pandas as pd

from explorer.core import limits
from explorer.core.columns import categorical
from explorer.core.ragged import first_rows
from explorer.dwarf.index import tables
from explorer.dwarf.spec.attributes import attribute_code, attribute_name
from explorer.dwarf.types import copies
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import mixed
from explorer.dwarf.types.catalogue import Catalogue, known
from explorer.dwarf.users.reference_scan import AttributeReferences, References, expression_references

_TYPE, _SIGNATURE, _SPECIFICATION = map(attribute_code, ("type", "signature", "specification"))


class Referrers:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._index = catalogue.index
        self._references = AttributeReferences(catalogue.index)

    def frame(self, entry: int, through: bool, merge: bool) -> pd.DataFrame:
        index, catalogue = self._index, self._catalogue
        found, hops = self._users(copies.copies_of(catalogue, entry) if merge else np.array([entry]), through)
        ids = found.user.astype(np.int64)
        # Of the copies of a user, the one that is shown is a definition if any is.
        is_declared = (
            index.column(ids, "declaration").flag | index.column(index.parent[ids], "declaration").flag
        )
        order = np.lexsort((ids, is_declared))
        keys = mixed(copies.identities(catalogue, ids) if merge else ids, found.attribute)
        groups, distinct = pd.factorize(keys[order])
        rows = order[first_rows(groups, len(distinct))]
        ids = ids[rows]
        frame, owners = tables.entry_frame(index, ids), copies.owners_of(index, ids)
        codes, attributes = pd.factorize(found.attribute[rows])
        columns = {
            "tag": frame["tag"].array,
            "name": frame["name"].array,
            "owner": copies.owner_names(catalogue, owners),
            "type": copies.spelled(catalogue, ids),
            "attribute": categorical(codes, [attribute_name(code) for code in attributes.tolist()]),
            "hops": hops[rows],
            "copies": np.bincount(groups, minlength=len(rows)),
            **copies.source_places(catalogue, ids),
            "target": found.target[rows].astype(np.int64),
            "owner_entry": known(owners),
            **{name: frame[name].array for name in ("source", "unit", "offset")},
        }
        # What holds the thing says most, and the pointer and const types on the way to it say least.
        roles, is_named = sr.ROLES[index.tag[ids]], frame["name"].notna().to_numpy()
        order = np.lexsort(
            (ids, index.tag[ids], ~is_named, roles < sr.FIELD, np.isin(roles, copies.WRAPPERS) & ~is_named)
        )
        return pd.DataFrame(columns, frame.index).take(order)

    def _users(self, targets: np.ndarray, through: bool) -> tuple[References, np.ndarray]:
        """With each, how many pointers, qualifiers, arrays and typedefs lie between it and the targets."""
        index, references = self._index, self._references
        found = [expression_references(index, targets)]
        hops = [np.zeros(len(found[0].user), np.int16)]
        seen, distance = np.zeros(len(index), bool), np.zeros(len(targets), np.int16)
        while len(targets):
            limits.NESTING.check(len(found) - 2, "the types that lead to the entry")
            seen[targets] = True
            step = references.to(targets)
            before, roles = distance[np.searchsorted(targets, step.target)], sr.ROLES[index.tag[step.user]]
            # A stand-in for a type unit is the type itself, and so is the definition of a declaration.
            stands_in = step.attribute == _SIGNATURE
            is_user = ~stands_in & ~(
                seen[step.user] & (roles == sr.STRUCT) & (step.attribute == _SPECIFICATION)
            )
            found.append(step.take(is_user))
            hops.append(before[is_user])
            wraps = (step.attribute == _TYPE) & np.isin(roles, copies.WRAPPERS) & through
            goes_on = (stands_in | wraps) & ~seen[step.user]
            targets, rows = np.unique(step.user[goes_on], return_index=True)
            distance = (before + ~stands_in)[goes_on][rows]
        return References.join(found), np.concatenate(hops)
