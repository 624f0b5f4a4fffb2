"""GraalVM reference maps: which slots of an object or a stack frame the collector visits."""

from explorer.refmap.image import Image, load, recognises
from explorer.refmap.overlay import Overlay, lay, lay_frame, object_at, references
from explorer.refmap.records import Slot
from explorer.refmap.walking import Walk, encode, walk

__all__ = [
    "Image",
    "Overlay",
    "Slot",
    "Walk",
    "encode",
    "lay",
    "lay_frame",
    "load",
    "object_at",
    "recognises",
    "references",
    "walk",
]
