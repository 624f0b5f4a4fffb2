"""Every printed frame of a crash log under its own stack map, led by the verdict."""

from functools import partial
from typing import TYPE_CHECKING

from explorer.widgets.parts import (
    Bar,
    Call,
    Column,
    Content,
    Hex,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    TabPage,
    Text,
    TextArea,
    Tracked,
    api,
    hex_text,
    run,
    untracked,
)
from explorer.widgets.refmap.code_page import chain_text
from explorer.widgets.refmap.fields import address_in
from explorer.widgets.refmap.objects_page import ObjectsPage
from explorer.widgets.refmap.overlay_view import OverlayView, contents_column

if TYPE_CHECKING:
    from explorer.widgets.refmap.explorer import RefMapExplorer  # noqa: F401

_HOW_TO = "Paste a crash log, whole or cut. Each frame that it prints is laid under its own stack map."


class StackPage(TabPage["RefMapExplorer"]):
    tab = "Stack"
    table: Table
    _laying = Tracked[tuple[Call, dict[str, Hex]] | None]()

    def build(self) -> None:
        self._fields = fields = self.host.dump_fields
        self._verdict, self._calls = Text(), Text()
        columns = [
            Column("frame"),
            Column("method", keeps_end=True, least=18),
            Column("offset"),
            Column("value", hex_text),
            contents_column(self._follow),
        ]
        self.table = Table(
            "Stack slots",
            columns,
            key=["sp", "offset"],
            chooses_first=True,
            mark=lambda slot: "error" if slot["is_broken"] else "",
            height=12,
            empty="No printed frame holds a reference.",
            example="frame == 1",
            shortcuts={"Broken": "is_broken == True"},
        )
        self.view = OverlayView(self._follow, self.host.show_class, plain_slots=True)
        self._frame = Stack(self._calls, self.view)
        self._answers = Split(self.table, self._frame, 0.58)
        # A field shows the errors of every tab that it is in, so this tab has its own copy of the log's.
        self._log = TextArea("Crash log", fields.rows.on_change, placeholder="the whole log", lines=5)
        self.parts = [self._verdict, self._answers, self._log, Bar(fields.dump, fields.heap_base)]
        self.derive(lambda: setattr(self._log, "value", fields.rows.value), self._log)
        self.derive(self._lay, self._answers, self._verdict, blame=self._log)
        self._answers.derive(self._show_frame, self._frame)
        self.view.body.derive(self._go_to_slot, self.view.stepper)

    def _follow(self, position: int) -> None:
        self.host.page(ObjectsPage).follow(position)

    def _lay(self) -> None:
        crash, image = self._fields.crash(), self.host.opened_image.call
        self._answers.visible = crash is not None
        if crash is None:
            self._verdict.value, self._verdict.style = _HOW_TO, "muted"
            return
        typed = address_in(self._fields.heap_base)
        options = {} if typed is None else {"heap_base": Hex(typed)}
        slots = api.refmap.lay_stack(image, crash, **options)
        broken = run(slots).query("is_broken").index.tolist()
        count, _, rest = run(api.refmap.stack_verdict(image, crash, **options)).partition(". ")
        first = Piece("Go to the first", action=partial(self.table.select, broken[0])) if broken else ""
        self._verdict.value = [
            Piece(count + "." * bool(rest), "strong"),
            " ",
            first,
            ". " * bool(broken),
            rest,
        ]
        self._verdict.style = "warning" if broken else "note"
        self._laying = crash, options
        if self.table.show(slots) and broken:
            with untracked():
                if self.table.arrangement.position_of(broken[0]) is not None:
                    self.table.select(broken[0])

    def _show_frame(self) -> None:
        slot, opened = self.table.selected, self.host.opened_image
        self._frame.visible = slot is not None
        if slot is not None and self._laying is not None:
            crash, options = self._laying
            self.view.show(opened, api.refmap.lay_frame(opened.call, crash, sp=Hex(slot["sp"]), **options))
            self._calls.value = self._describe_calls(opened.call.backtrace(crash), slot)

    def _describe_calls(self, backtrace: Call, slot: Record) -> Content:
        calls = run(backtrace)
        return [
            Piece(f"Frame {slot['frame']}: ", "strong"),
            chain_text(calls[calls["frame"] == slot["frame"]]),
        ]

    def _go_to_slot(self) -> None:
        slot, _ = self.table.selected, self.view.attempt
        if slot is not None:
            with untracked():
                self.view.go_to_offset(slot["offset"])
