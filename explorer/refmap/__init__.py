"""GraalVM reference maps: which slots of an object or a stack frame the collector visits."""

from explorer.refmap.attempts import Attempt, try_walk
from explorer.refmap.crashes import Crash, has_frames, heap_base, is_log, read_log, recognises_log
from explorer.refmap.image import Image, load, recognises
from explorer.refmap.judging import verdict
from explorer.refmap.notation import format_offsets, parse_offsets
from explorer.refmap.overlay import Overlay, lay, object_at, references, slot_contents
from explorer.refmap.records import Slot
from explorer.refmap.stacks import lay_frame, lay_stack, stack_verdict
from explorer.refmap.walking import Walk, encode, walk

__all__ = [
    "Attempt",
    "Crash",
    "Image",
    "Overlay",
    "Slot",
    "Walk",
    "encode",
    "format_offsets",
    "has_frames",
    "heap_base",
    "is_log",
    "lay",
    "lay_frame",
    "lay_stack",
    "load",
    "object_at",
    "parse_offsets",
    "read_log",
    "recognises",
    "recognises_log",
    "references",
    "slot_contents",
    "stack_verdict",
    "try_walk",
    "verdict",
    "walk",
]
