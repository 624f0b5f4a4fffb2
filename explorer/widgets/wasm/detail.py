"""Everything about one event, with links to its writer, its address and its callers."""

from functools import partial

from explorer.widgets.parts import Content, Facts, Piece, Record, Stack, Table, hex_text, records_of
from explorer.widgets.source_view import SourceView
from explorer.widgets.wasm import cells
from explorer.widgets.wasm.page import Page

_SHOWN_FRAMES = 12
_SHOWN_WRITERS = 4


class EventDetail(Stack):
    def __init__(self, page: Page, table: Table) -> None:
        self._page, self._table = page, table
        self.facts = Facts("Choose an event to see its source line, its callers and who wrote its value.")
        self.code = SourceView(around=2)
        super().__init__(self.facts, self.code)
        self.derive(self._describe, self.facts, self.code)

    def _describe(self) -> None:
        if (event := self._table.selected) is None:
            self.facts.show([])
            self.code.clear()
            return
        trace = self._page.host.trace
        value = cells.value_text(event)
        has_both = event["bits"] is not None and event["bits_high"] is None
        facts: dict[str, Content] = {
            "event": f"{event.id}, a {event['kind']} on trace line {event['line']}",
            "function": cells.function_text(trace, event),
            "instruction": self._instruction(event),
            "address" if event["global_index"] is None else "global": self._place(event),
            "variable": event.get("variable") or "",
            "value": value and [f"{event['type']} " if event["type"] else "", value],
            "bits": cells.bits_text(event) if has_both else "",
            "written by" if event["kind"] == "load" else "overwrites": self._writers(event),
            "stack": self._stack(event),
            "text": " ".join((trace.text(event.id, quick=True) or "").split()),
        }
        self.facts.show({label: content for label, content in facts.items() if content})
        if trace.debug_info and event["position"] is not None:
            self.code.show(trace.debug_info, event["source_file"], event["source_line"])
        else:
            self.code.clear()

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
        lines: list[Content] = [
            [self._page.link(store.id), ": ", cells.summary(trace, store)]
            for store in records_of(writers.iloc[::-1].head(_SHOWN_WRITERS))
        ]
        if len(writers) > _SHOWN_WRITERS:
            lines.append(Piece(f"and {len(writers) - _SHOWN_WRITERS} more; see the history", "muted"))
        if event.id in trace.untraced_writes.index:
            cause = "an untraced write (bulk memory, an atomic or the host)"
            lines.insert(0, Piece(f"{cause}, made after:" if lines else cause, "warning"))
        elif not lines and event["kind"] == "load":
            states = trace.memory_at(event.id, event["address"], 1, event["memory"])["state"]
            is_initial = (states == "initial").all()
            lines = [
                Piece("no traced store" + "; this is the module's initial data" * int(is_initial), "muted")
            ]
        return _lines(lines)

    def _stack(self, event: Record) -> Content:
        trace = self._page.host.trace
        stack, names = trace.stack(event.id), trace.function_names
        calls = stack["function"].iloc[::-1].head(_SHOWN_FRAMES).items()
        links: list[Content] = [
            [
                " ← " * bool(row),
                self._page.link(call, cells.brief_name(names.get(function, f"function {function}"))),
            ]
            for row, (call, function) in enumerate(calls)
        ]
        if links and stack["depth"].iloc[-1] > len(links):
            links.append(Piece(f" ← {stack['depth'].iloc[-1] - len(links):,} more", "muted"))
        return links


def _lines(lines: list[Content]) -> Content:
    return [["\n" * bool(row), line] for row, line in enumerate(lines)]
