"""GraalVM reference maps: which slots of an object or a stack frame the collector visits."""

from explorer.refmap.attempts import Attempt, try_walk
from explorer.refmap.image import Image, load, recognises
from explorer.refmap.logs import heap_base
from explorer.refmap.notation import format_offsets, parse_offsets
from explorer.refmap.overlay import Overlay, lay, lay_frame, object_at, references, slot_contents
from explorer.refmap.records import Slot
from explorer.refmap.walking import Walk, encode, walk

__all__ = [
    "Attempt",
    "Image",
    "Overlay",
    "Slot",
    "Walk",
    "encode",
    "format_offsets",
    "heap_base",
    "lay",
    "lay_frame",
    "load",
    "object_at",
    "parse_offsets",
    "recognises",
    "references",
    "slot_contents",
    "try_walk",
    "walk",
]
