"""Decides whether a trace shows enough to follow its heap, and follows that of each instance."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.calls import Stacks
from explorer.wasm.frames import Frames
from explorer.wasm.heap.heap import Heap, Program, UnseenAllocatorError
from explorer.wasm.heap.tables import HeapTables
from explorer.wasm.module.allocators import find_allocators
from explorer.wasm.module.source_lines import SourceLines
from explorer.wasm.parsing.marks import Recorded


class Evidence(NamedTuple):
    """What a trace knows that bears on its heap."""

    events: pd.DataFrame
    stacks: Stacks | None
    module: Module | None
    lines: SourceLines | None
    recorded: Recorded
    own_instances: list[int]
    is_excerpt: bool


def follow_heaps(evidence: Evidence, frames: Frames) -> HeapTables:
    try:
        return HeapTables(evidence.events, frames, _heaps(evidence, frames), [])
    except UnseenAllocatorError as error:
        return HeapTables(evidence.events, frames, [], [f"{error} So no blocks or faults are reported."])


def _heaps(evidence: Evidence, frames: Frames) -> list[Heap]:
    events, stacks, module, lines, recorded, own_instances, is_excerpt = evidence
    if not module or lines is None:
        raise UnseenAllocatorError("Only the module can name the allocator, and none was given.")
    roles = find_allocators(module)
    if not module.memories or not any(role.size for role in roles.values()):
        raise UnseenAllocatorError(
            "The module names no allocator that is known, such as malloc or __rust_alloc."
        )
    if not stacks or not frames.sites:
        raise UnseenAllocatorError("The trace has no calls, which wasm.record traces with Calls on.")
    if is_excerpt:
        raise UnseenAllocatorError("The trace starts mid-run, after blocks may have been allocated.")
    if len(stacks.breaks):
        raise UnseenAllocatorError(
            "Threads are mixed or lines are lost, so the calls of the allocator are in doubt."
        )
    kind = plain(events, "kind")
    calls = np.flatnonzero((kind == vocabulary.CALL) & present(events, "function"))
    calls = calls[np.isin(plain(events, "function")[calls], [*roles])]
    arguments = recorded.arguments_by_call(events)
    # A run that is stopped may end between a call's line and its arguments.
    is_watched = np.isin(calls[calls < len(events) - 1], arguments.index).all()
    if not (recorded.instances and own_instances and is_watched):
        raise UnseenAllocatorError(
            "The trace lacks the allocator's arguments, which only an instrumented recording has."
        )
    memories = [instance.memories[0] if instance.memories else None for instance in recorded.instances]
    if len({memories[instance] for instance in own_instances}) < len(own_instances):
        raise UnseenAllocatorError("Several instances of the module share one heap.")

    program, heaps = Program(events, stacks, module, lines, frames.sites, roles), []
    copies = recorded.copies_by_store(events)
    is_access = (kind <= vocabulary.STORE) & (plain(events, "memory") == 0)
    instances = np.where(present(events, "instance"), plain(events, "instance"), vocabulary.ABSENT)
    for instance in own_instances:
        sharing = [other for other, memory in enumerate(memories) if memory == memories[instance]]
        watched = arguments[instances[arguments.index] == instance]
        watched = watched[watched.index.isin(calls)]
        in_memory = is_access & np.isin(instances, sharing)
        heaps.append(Heap(program, watched, copies, instances == instance, in_memory))
    return heaps
