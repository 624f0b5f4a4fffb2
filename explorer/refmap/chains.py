"""The code table's chains of inlined calls, in whichever form the image's GraalVM version wrote them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.core.ragged import group_starts
from explorer.refmap import code_scan
from explorer.refmap.code_arrays import CodeArrays, table_error
from explorer.refmap.code_scan import BY_METHOD, MARKED, PLAIN, WITH_BCI_AND_ID, WITH_ID, Frames

# Each layout with what is added to its lines, and the name of that form.
_FORMS = {
    (MARKED, 0): "A",
    (PLAIN, 2): "B",
    (WITH_ID, 2): "B",
    (WITH_ID, 3): "C",
    (WITH_BCI_AND_ID, 3): "D",
    (BY_METHOD, 3): "E",
}
_STUBS = "com.oracle.svm.core.code.IsolateEnterStub"
_LEAST_TILED = 0.9
_USUAL_DEPTH = 4


@dataclass(frozen=True)
class Chains:
    """`depth` has a row for each chain, and `method` and `line` one for each frame, innermost first.

    A method is a place in `methods`. An unknown method or line is negative.
    """

    form: str
    depth: np.ndarray
    method: np.ndarray
    line: np.ndarray
    methods: pd.Index

    @property
    def outermost(self) -> np.ndarray:
        """The compiled method of each chain, into which the others were inlined."""
        last = group_starts(self.depth) + self.depth - 1
        return np.where(self.depth > 0, self.method[last], -1)


def read_chains(arrays: CodeArrays, starts: np.ndarray) -> Chains:
    """Decode the chains that begin at the sorted `starts`, in the one form that fits all of them."""
    layouts = (MARKED, PLAIN, WITH_ID, WITH_BCI_AND_ID) if arrays.methods is None else (BY_METHOD,)
    fits = [(layout, *read) for layout in layouts if (read := _read_as(arrays, starts, layout))]
    if len(fits) != 1:
        raise table_error(f"{len(fits) or 'none'} of the known forms fit its chains of inlined calls")
    layout, depths, frames = fits[0]
    addend = _line_addend(arrays, layout, frames)
    pair, pairs = pd.factorize(frames.owner * len(arrays.names) + frames.name)
    owners, names = (part.tolist() for part in np.divmod(pairs, len(arrays.names)))
    parts = ((arrays.classes[owner], arrays.names[name]) for owner, name in zip(owners, names, strict=True))
    spelt = pd.array([f"{owner}.{name}" if owner and name else None for owner, name in parts], "str")
    method, methods = pd.factorize(spelt)
    return Chains(_FORMS[layout, addend], depths, method[pair], frames.line_field - addend, pd.Index(methods))


def _read_as(arrays: CodeArrays, starts: np.ndarray, layout: int) -> tuple[np.ndarray, Frames] | None:
    """A wrong layout gives plausible names for most chains, but not for all, and not end to end."""
    depths, ends = np.zeros((2, len(starts)), np.int64)
    room, total = -1, _USUAL_DEPTH * len(starts)
    while total > room:
        room, out = total, Frames(*np.empty((3, total), np.int64))
        total = code_scan.scan_chains(arrays.chains, layout, starts, depths, ends, out)
    if total <= 0:
        return None
    is_tiled = ends == np.append(starts[1:], len(arrays.chains))
    frames: Frames | None = Frames(*(column[:total] for column in out))
    if frames and arrays.methods is not None:
        frames = _through_method_table(arrays, arrays.methods, frames)
    is_sound = frames and _has_known_names(arrays, frames) and is_tiled[depths > 0].mean() >= _LEAST_TILED
    return (depths, frames) if frames and is_sound else None


def _has_known_names(arrays: CodeArrays, frames: Frames) -> bool:
    return bool(frames.owner.max() < len(arrays.classes) and frames.name.max() < len(arrays.names))


def _through_method_table(arrays: CodeArrays, table: np.ndarray, frames: Frames) -> Frames | None:
    """A row may also hold a signature and modifiers. Rows are as wide as the table has room for."""
    class_width, name_width = (4 if len(one) > 0xFFFF else 2 for one in (arrays.classes, arrays.names))
    count = int(frames.owner.max()) + 1
    for extra in (6, 4, 0):
        width = class_width + name_width + extra
        if count * width <= len(table):
            rows = table[: count * width].reshape(count, width)
            owners = rows[:, :class_width].copy().view(f"<u{class_width}")
            names = rows[:, class_width : class_width + name_width].copy().view(f"<u{name_width}")
            owner, name = (column[frames.owner, 0].astype(np.int64) for column in (owners, names))
            if _has_known_names(arrays, found := Frames(owner, name, frames.line_field)):
                return found
    return None


def _line_addend(arrays: CodeArrays, layout: int, frames: Frames) -> int:
    """Two forms differ only in what they add to a line. GraalVM's own entry stubs are all on line 0."""
    addends = [addend for known, addend in _FORMS if known == layout]
    if len(addends) > 1:
        stubs = [row for row, name in enumerate(arrays.classes) if name == _STUBS]
        fields = frames.line_field[np.isin(frames.owner, stubs)]
        addends = [addend for addend in addends if 2 * (fields == addend).sum() > len(fields)]
    if len(addends) != 1:
        raise table_error("forms B and C both fit, and they differ by one in every line number")
    return addends[0]
