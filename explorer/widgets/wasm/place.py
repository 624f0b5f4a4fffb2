"""The fields that name some bytes of a memory."""

from explorer.core.errors import whole_number
from explorer.core.scalars import parse_integer
from explorer.wasm import Trace
from explorer.widgets.parts import Input, blame, hex_text
from explorer.widgets.wasm.cells import event_record


def typed_number(field: Input, default: int) -> int:
    with blame(field):
        return parse_integer(field.value, field.label) if field.value.strip() else default


class Place:
    def __init__(self) -> None:
        self.address = Input("Address", placeholder="0x414", width=18)
        self._width = Input("Bytes", placeholder="1", width=6)
        self._memory = Input("Memory", width=3)
        self._instance = Input("Instance", placeholder="auto", width=5)
        self.fields = [self.address, self._width, self._memory, self._instance]

    def point(self, trace: Trace, address: int, width: int, memory: int, event: int | None = None) -> None:
        """Fill in the fields, for a link or a caller. What the trace would refuse changes nothing."""
        trace.last_write(address, 0, width, memory)
        self.address.value = hex_text(whole_number(address, "the address"))
        self._width.value = str(width)
        self._memory.value = "" if memory == _first_memory(trace) else str(memory)
        if event is not None and len(trace.instances) > 1 and 0 <= event < len(trace.events):
            self._instance.value = str(event_record(trace, event)["instance"] or 0)

    def instance(self, trace: Trace) -> dict[str, int]:
        """Return the keyword argument for the instance that was typed, if one was."""
        self._instance.visible = len(trace.instances) > 1 or bool(self._instance.value)
        if not self._instance.value.strip():
            return {}
        instance = typed_number(self._instance, 0)
        with blame(self._instance):
            trace.last_write(0, 0, 1, instance=instance)
        return {"instance": instance}

    def memory(self, trace: Trace) -> int:
        self._memory.placeholder = str(_first_memory(trace))
        self._memory.visible = len(trace.memories) > 1 or bool(self._memory.value)
        memory = typed_number(self._memory, _first_memory(trace))
        with blame(self._memory):
            trace.last_write(0, 0, 1, memory)
        return memory

    def byte_range(self, trace: Trace, default_address: int = 0) -> tuple[int, int]:
        """Return the address and the number of bytes. A mistake is blamed on the field that holds it."""
        address, width = typed_number(self.address, default_address), typed_number(self._width, 1)
        for field, length in ((self.address, 1), (self._width, width)):
            with blame(field):
                trace.last_write(address, 0, length, _first_memory(trace))
        return address, width


def _first_memory(trace: Trace) -> int:
    return min(trace.memories, default=0)
