"""Finds how an image encodes objects, by following well-known class names back to their hubs.

A name's array is referred to by a String, and that String by a hub. The headers of those three objects
must in turn lead to the hubs of the array class, String and Class. Only the true layout closes that loop.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from explorer.refmap.heap import OBJECT_ALIGNMENT, Encoding, Heap, inference_error

STRING, CLASS, BYTES, CHARS = "java.lang.String", "java.lang.Class", "[B", "[C"
OBJECTS = "[Ljava.lang.Object;"
_REQUIRED = (STRING, CLASS, BYTES, OBJECTS)
_OPTIONAL = (
    *(f"java.lang.{name}" for name in ("Object", "Integer", "Thread", "Throwable")),
    *(f"java.util.{name}" for name in ("HashMap", "HashMap$Node", "ArrayList")),
)

_PAGE = 4096
_REFERENCE_SHIFTS = (0, 3)
_HEADER_SHIFTS = (0, 1, 2, 3)
_HEADER_OFFSETS = (0, 4)
_ARRAY_DATA_OFFSETS = range(8, 28, 4)
_STRING_VALUE_OFFSETS = range(4, 28, 4)
HUB_FIELD_OFFSETS = range(4, 256, 4)
# Until the header shift is known, headers are compared without the most flag bits that it could leave.
_SURE_HEADER_BITS = Encoding(0, 0, max(_HEADER_SHIFTS)).header_mask
# Real images have up to a few dozen candidates at a step. A flood comes from data that is something else.
_MOST_CANDIDATES = 128
_MOST_COPIES_OF_A_NAME = 32
_NAMES_FOR_BIAS = 7

Places = dict[str, np.ndarray]


class NameArrays(NamedTuple):
    """How the arrays that hold class names are laid out."""

    length_offset: int
    data_offset: int
    codec: str
    element_size: int


@dataclass(frozen=True)
class Anchors:
    """A layout as far as it has been worked out, and where the objects last found are, by class name."""

    places: Places
    arrays: NameArrays
    encoding: Encoding
    string_value_offset: int = 0
    hub_name_offset: int = 0

    def hub(self, name: str) -> int:
        return int(self.places[name][0])


def find_anchors(heap: Heap) -> Anchors:
    """The one layout that closes the loop. Its `places` are the hubs of the well-known classes."""
    found = _survivors("anchors", _name_arrays(heap), f"no arrays hold the names {', '.join(_REQUIRED)}")
    for step, extend, failure in (
        ("reference encoding", _encodings, "no shift and bias make references to the well-known names"),
        ("strings", _strings, "no objects of one class refer to the well-known names"),
        ("hubs", _hubs, "no objects of one class refer to the Strings of the well-known names"),
        ("close the loop", _closed_loops, "no headers lead to the hubs of byte[], String and Class"),
    ):
        found = _survivors(step, (longer for one in found for longer in extend(heap, one)), failure)
    if len(found) > 1:
        raise inference_error("close the loop", f"several layouts fit ({len(found)})")
    return found[0]


def _survivors(step: str, candidates: Iterable[Anchors], failure: str) -> list[Anchors]:
    kept = list(islice(candidates, _MOST_CANDIDATES + 1))
    if not kept:
        raise inference_error(step, failure)
    if len(kept) > _MOST_CANDIDATES:
        raise inference_error(step, f"more than {_MOST_CANDIDATES} layouts fit")
    return kept


def _name_arrays(heap: Heap) -> Iterator[Anchors]:
    # Names are Latin-1 with compact strings, and else UTF-16, in a byte[] or (Java 8) a char[].
    for codec, element_sizes in (("latin-1", (1,)), ("utf-16-le", (1, 2))):
        texts, found = _texts(heap, codec), False
        for element_size, data_offset in product(element_sizes, _ARRAY_DATA_OFFSETS):
            for length_offset in range(4, data_offset, 4):
                arrays = NameArrays(length_offset, data_offset, codec, element_size)
                for anchors in _arrays_holding(heap, texts, arrays):
                    found = True
                    yield anchors
        if found:
            return


def _texts(heap: Heap, codec: str) -> Places:
    """Where each name's text begins. The padding up to a whole word is zero."""
    encoded = {name: name.encode(codec) for name in (*_REQUIRED, *_OPTIONAL, CHARS)}
    spelled = {name: np.frombuffer(text + bytes(-len(text) % 4), "<u4") for name, text in encoded.items()}
    beginnings = heap.holding(np.array([words[0] for words in spelled.values()]))
    texts = {}
    for name, words in spelled.items():
        positions = beginnings
        for row, word in enumerate(words):
            positions = positions[heap.word(positions + 4 * row) == word]
        texts[name] = positions
    return texts


def _arrays_holding(heap: Heap, texts: Places, arrays: NameArrays) -> Iterator[Anchors]:
    required = _REQUIRED if arrays.element_size == 1 else (*_REQUIRED, CHARS)
    places = {}
    for name in (*required, *_OPTIONAL):
        starts = texts[name] - arrays.data_offset
        length = len(name.encode(arrays.codec)) // arrays.element_size
        fits = (starts % OBJECT_ALIGNMENT == 0) & (heap.word(starts + arrays.length_offset) == length)
        if fits.any() or name in required:
            places[name] = starts[fits]
    for header_offset in _HEADER_OFFSETS:
        if header_offset < arrays.length_offset:
            encoding = Encoding(0, 0, header_offset=header_offset)
            yield from (Anchors(alike, arrays, encoding) for alike in _of_one_class(heap, encoding, places))


def _encodings(heap: Heap, anchors: Anchors) -> Iterator[Anchors]:
    """The bias is whole pages, so the low bits of a reference are known before the bias is."""
    rarest = sorted(anchors.places.values(), key=len)[:_NAMES_FOR_BIAS]
    rarest = [positions for positions in rarest if len(positions) <= _MOST_COPIES_OF_A_NAME]
    plausible = np.zeros(_PAGE, bool)
    for shift, positions in product(_REFERENCE_SHIFTS, rarest):
        for low_bits in (positions % _PAGE) >> shift:
            plausible[low_bits :: _PAGE >> shift] = True
    holders = heap.search(lambda words: plausible.take(words & (_PAGE - 1)) & (words != 0))
    values = heap.word(holders)
    for shift in _REFERENCE_SHIFTS if rarest else ():
        offers = [_biases(holders, values << shift, positions) for positions in rarest]
        pages: set[int] = set()
        for offset in _STRING_VALUE_OFFSETS:
            # Many biases make references to all the names; few make them from objects of one class.
            keys = (page << 32 | _class_key(heap, anchors.encoding, at - offset) for at, page in offers)
            shared = reduce(np.intersect1d, keys)
            pages.update((shared[shared & 0xFFFFFFFF != 0] >> 32).tolist())
        for page in sorted(pages):
            encoding = replace(anchors.encoding, bias=page * _PAGE, reference_shift=shift)
            yield replace(anchors, encoding=encoding)


def _biases(holders: np.ndarray, addresses: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The holders that could refer to one of `targets`, each with the bias, in pages, that it would take."""
    low_bits = addresses & (_PAGE - 1)
    rows = [np.flatnonzero((low_bits == target % _PAGE) & (addresses >= target)) for target in targets]
    pages = [(addresses[some] - target) // _PAGE for some, target in zip(rows, targets, strict=True)]
    return holders[np.concatenate(rows)], np.concatenate(pages)


def _strings(heap: Heap, anchors: Anchors) -> Iterator[Anchors]:
    for offset, places in _referrers(heap, anchors, _STRING_VALUE_OFFSETS):
        yield replace(anchors, places=places, string_value_offset=offset)


def _hubs(heap: Heap, anchors: Anchors) -> Iterator[Anchors]:
    for offset, places in _referrers(heap, anchors, HUB_FIELD_OFFSETS):
        yield replace(anchors, places=places, hub_name_offset=offset)


def _referrers(heap: Heap, anchors: Anchors, offsets: range) -> Iterator[tuple[int, Places]]:
    """Each field offset at which objects of one class refer to every name's object; and those objects."""
    references = {name: anchors.encoding.reference(found) for name, found in anchors.places.items()}
    holders = heap.holding(np.concatenate(list(references.values())))
    values = heap.word(holders)
    fields = {name: holders[np.isin(values, wanted)] for name, wanted in references.items()}
    for offset in offsets:
        starts = {name: positions - offset for name, positions in fields.items()}
        yield from ((offset, alike) for alike in _of_one_class(heap, anchors.encoding, starts))


def _closed_loops(heap: Heap, anchors: Anchors) -> Iterator[Anchors]:
    hub = anchors.places[CLASS][:1]
    string = anchors.encoding.target(heap.word(hub + anchors.hub_name_offset))
    array = anchors.encoding.target(heap.word(string + anchors.string_value_offset))
    objects = {CLASS: hub, STRING: string, BYTES if anchors.arrays.element_size == 1 else CHARS: array}
    for shift in _HEADER_SHIFTS:
        encoding = replace(anchors.encoding, header_shift=shift)
        hubs = {name: encoding.hub(heap.word(at + encoding.header_offset)) for name, at in objects.items()}
        if all(found[0] in anchors.places[name] for name, found in hubs.items()):
            yield replace(anchors, encoding=encoding, places=anchors.places | hubs)


def _class_key(heap: Heap, encoding: Encoding, starts: np.ndarray) -> np.ndarray:
    """Equal for objects of one class; zero where no object can start."""
    headers = heap.word(starts + encoding.header_offset) & _SURE_HEADER_BITS
    return np.where(starts % OBJECT_ALIGNMENT == 0, headers, 0)


def _of_one_class(heap: Heap, encoding: Encoding, places: Places) -> Iterator[Places]:
    """For each header that some place of every name has, the places that have it."""
    keys = {name: _class_key(heap, encoding, starts) for name, starts in places.items()}
    for key in reduce(np.intersect1d, keys.values()):
        if key:
            yield {name: starts[keys[name] == key] for name, starts in places.items()}
