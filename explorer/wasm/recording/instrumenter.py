"""Answers Node's requests for instrumented modules, and describes each instance in the trace.

No line of V8's names its instance. So each instance's code is put at positions of its own, behind padding,
and the reader of the trace turns such a position back into an instance and the original position.
"""

import json
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from explorer.binary.wasm import Memory, Module, read_module
from explorer.core.errors import DecodeError
from explorer.wasm.module.declarations import Declarations, fingerprint
from explorer.wasm.module.instructions import Code
from explorer.wasm.parsing.marks import mark_line
from explorer.wasm.recording.probes import PROBES, Target
from explorer.wasm.recording.restoring import Placement
from explorer.wasm.recording.rewriting import Rewritten, rewrite

# A module that is never seen, such as one in a `vm` context, keeps its own positions, below the first.
_FIRST_BASE, _LAST_BASE = 4 << 20, 512 << 20
_ANCHORS_A_LINE = 10_000


class _Prepared(NamedTuple):
    number: int
    module_hash: str
    rewritten: Rewritten
    is_complete: bool
    own_memories: list[Memory]


class Instrumenter:
    """Node asks by writing `NAME.request` in `folder`, and waits for `NAME.answer`."""

    def __init__(self, folder: Path, tier: str, traced: tuple[str, ...], may_inline: bool) -> None:
        self._folder, self._tier, self._traced, self._may_inline = folder, tier, traced, may_inline
        self._prepared: dict[tuple[str, bool], _Prepared] = {}
        self._base, self._instance_count = _FIRST_BASE, 0
        self._memories: dict[str, int] = {}
        self._shared: set[int] = set()
        self.first_placement: Placement | None = None

    def serve(self, trace: BinaryIO) -> None:
        """Answer the requests that are waiting. `trace` is the file to which Node is writing."""
        for path in self._folder.glob("*.request"):
            answer = self._answer(json.loads(path.read_bytes()), trace)
            path.write_text(json.dumps(answer))
            path.replace(path.with_suffix(".answer"))

    def _answer(self, request: dict[str, Any], trace: BinaryIO) -> dict[str, Any] | None:
        key = request["file"], bool(request.get("refusal"))
        if self._base > _LAST_BASE:
            trace.write(mark_line("note", "There were too many instances, so the later ones ran untouched."))
            return None
        if key not in self._prepared:
            try:
                module = read_module(self._folder / request["file"])
                self._prepared[key] = self._prepare(module, request.get("refusal"), trace)
            except DecodeError as error:
                trace.write(mark_line("note", f"A module ran untouched, since it cannot be read: {error}"))
                return None
        number, module_hash, rewritten, is_complete, own_memories = self._prepared[key]
        base, instance = self._base, self._instance_count
        self._base += len(rewritten.data) * (2 if self._may_inline else 1)
        self._instance_count += 1
        self.first_placement = self.first_placement or Placement(base, self._base, rewritten.anchors)
        memories = [self._memory_number(**memory) for memory in request["memories"]]
        memories += [
            self._memory_number(f"{instance}.{len(memories) + row}", memory.shared)
            for row, memory in enumerate(own_memories)
        ]
        fields = module_hash, memories, is_complete, request["memoryBase"]
        trace.write(mark_line("instance", base, self._base, number, *fields))
        return {
            "file": f"{number}.copy",
            "instance": instance,
            "base": base,
            "isComplete": is_complete,
            "anchors": rewritten.anchors,
            "actions": rewritten.actions,
        }

    def _memory_number(self, name: str, is_shared: bool, is_sent: bool = False) -> int:
        # A worker gets a shared memory as a new object, so it is known only if there is no other.
        if name not in self._memories:
            is_known = is_shared and is_sent and len(self._shared) == 1
            self._memories[name] = min(self._shared) if is_known else len(self._memories)
        if is_shared:
            self._shared.add(self._memories[name])
        return self._memories[name]

    def _prepare(self, module: Module, refusal: str | None, trace: BinaryIO) -> _Prepared:
        target = Target(module, Code(module), Declarations(module), self._tier, self._traced)
        rewritten, lack = Rewritten(module.data, [(0, 0)], []), None
        try:
            probes = [probe for find in PROBES for probe in find(target)]
            if refusal:
                lack = f"V8 refused the instrumented copy ({refusal})"
            elif self._may_inline:
                lack = "probes would change what TurboFan inlines"
            elif len(module.functions) > module.imported_functions:
                rewritten = rewrite(target, probes)
        except (DecodeError, ValueError) as error:
            lack = f"it cannot be rewritten ({error})"
        if not lack and (unread := target.code.unread_functions()):
            lack = f"function {unread[0]} holds an instruction that is not known"
        if lack:
            missing = f"Bulk, atomic and host writes of instance {self._instance_count} may be missing"
            trace.write(mark_line("note", f"{missing}, since {lack}."))

        number = len(self._prepared)
        (self._folder / f"{number}.copy").write_bytes(rewritten.data)
        for start in range(0, len(rewritten.anchors), _ANCHORS_A_LINE):
            trace.write(mark_line("anchors", number, rewritten.anchors[start : start + _ANCHORS_A_LINE]))
        own_memories = [memory for memory in module.memories if not memory.imported]
        return _Prepared(number, fingerprint(module), rewritten, not lack, own_memories)
