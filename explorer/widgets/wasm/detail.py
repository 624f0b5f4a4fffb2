"""Everything about one event, with links to its writer, its address and its callers."""

from functools import partial

import pandas as pd

from explorer.widgets.parts import Content, Facts, Piece, Record, Split, Table, hex_text, records_of
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.blocks import block_facts, fault_text
from explorer.widgets.wasm.frames import FrameSource, frame_name, frame_text, summary_with_caller, user_frame
from explorer.widgets.wasm.page import Page

_SHOWN_WRITERS = 4


class EventDetail(Split):
    def __init__(self, page: Page, table: Table) -> None:
        self._page, self._table = page, table
        self.facts = Facts("Choose an event to see its source line, its callers and who wrote its value.")
        self.code = FrameSource(around=2)
        super().__init__(self.facts, self.code, 0.55)
        self.derive(self._describe, self.facts, self.code)

    def _describe(self) -> None:
        trace = self._page.host.trace
        if (chosen := self._table.selected) is None:
            self._describe_trap()
            return
        event = cells.event_record(trace, chosen.id)
        value = cells.value_text(event)
        has_both = event["bits"] is not None and event["bits_high"] is None
        stack = trace.stack(event.id)
        facts: dict[str, Content] = {
            "your code": self._own_code(stack),
            "fault": fault_text(self._page, event.id),
            "event": f"{event.id}, a {event['kind']} on trace line {event['line']}",
            "function": cells.function_text(trace, event),
            "instruction": self._instruction(event),
            "address" if event["global_index"] is None else "global": self._place(event),
            "variable": event.get("variable") or "",
            **self._blocks(event),
            "value": value and [f"{event['type']} " if event["type"] else "", value],
            "bits": cells.bits_text(event) if has_both else "",
            "written by" if event["kind"] == "load" else "overwrites": self._writers(event),
            "stack": self.code.listing(trace, stack, event.id, self._to_call),
            "text": " ".join((trace.text(event.id, quick=True) or "").split()),
        }
        self.facts.show({label: content for label, content in facts.items() if content})

    def _describe_trap(self) -> None:
        trace = self._page.host.trace
        stack = trace.trap_stack
        listing = self.code.listing(trace, stack, "trap", frame_name)
        facts = (
            {
                "your code": self._own_code(stack),
                "trap": Piece(trace.run.trap or "", "error"),
                "stack": listing,
            }
            if trace.run and len(stack)
            else {}
        )
        self.facts.show({label: content for label, content in facts.items() if content})

    def _blocks(self, event: Record) -> dict[str, Content]:
        if event["address"] is None:
            return {}
        return block_facts(self._page, event["address"], event.id, event["memory"])

    def _own_code(self, stack: pd.DataFrame) -> Content:
        trace = self._page.host.trace
        if frame := user_frame(stack):
            return frame_text(frame) if trace.has_source_lines or stack["is_library"].iloc[-1] else ""
        needs_calls = len(stack) and trace.calls.empty
        return (
            Piece("not known; record with Calls to see who called this library code", "muted")
            if needs_calls
            else ""
        )

    def _instruction(self, event: Record) -> Content:
        if event["position"] is None:
            return cells.opcode_text(event)
        tier = f" ({event['tier']})" if event["tier"] else ""
        return [cells.opcode_text(event) or "?", f" at {hex_text(event['position'])}{tier}"]

    def _place(self, event: Record) -> Content:
        host = self._page.host
        if (index := event["global_index"]) is not None:
            history = Piece("history", action=partial(host.show_events, f"global_index == {index}"))
            return [f"{index}  ", history]
        if (address := event["address"]) is None:
            return ""
        width, memory = event["width"] or 1, event["memory"]
        return [
            f"{cells.place_text(event)}  ",
            Piece("history", action=partial(host.show_history, address, width, memory, event.id)),
            "  ",
            Piece("memory", action=partial(host.show_memory, address, event.id, memory, width)),
        ]

    def _writers(self, event: Record) -> Content:
        if event["address"] is None:
            return ""
        trace = self._page.host.trace
        writers = trace.last_write(event["address"], event.id, event["width"] or 1, event["memory"])
        is_belied = (writers["contradicted_by"] <= event.id).any()
        writers = writers[writers["kind"] == "store"]
        lines: list[Content] = [
            [self._page.link(store.id), ": ", summary_with_caller(trace, store)]
            for store in records_of(writers.iloc[::-1].head(_SHOWN_WRITERS))
        ]
        if len(writers) > _SHOWN_WRITERS:
            lines.append(Piece(f"and {len(writers) - _SHOWN_WRITERS} more; see the history", "muted"))
        if is_belied:
            cause = "an untraced write (bulk memory, an atomic or the host)"
            lines.insert(0, Piece(f"{cause}, made after:" if lines else cause, "warning"))
        elif not lines and event["kind"] == "load":
            states = trace.memory_at(event.id, event["address"], 1, event["memory"])["state"]
            reasons = {
                "initial": "no traced store; this is the module's initial data",
                "written before these lines": "written before these lines",
            }
            lines = [Piece(reasons.get(states.iloc[0], "no traced store"), "muted")]
        return cells.lines(lines)

    def _to_call(self, frame: Record) -> Content:
        return self._page.link(frame.id, frame_name(frame)) if frame["kind"] == "call" else frame_name(frame)
