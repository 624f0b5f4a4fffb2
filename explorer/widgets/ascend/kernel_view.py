"""The kernels of one file: instructions, functions, the mix, and error reports."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from explorer.ascend import Kernel
from explorer.ascend.chips import CHIPS
from explorer.core.errors import ExplorerError
from explorer.widgets.ascend.listing import Listing
from explorer.widgets.ascend.report_view import ReportView
from explorer.widgets.ascend.texts import SET_NAMES, full_name, name_piece, short_name
from explorer.widgets.parts import (
    Bars,
    Choice,
    Column,
    Content,
    Facts,
    Input,
    Piece,
    Record,
    Split,
    Stack,
    Table,
    Tabs,
    Text,
    hex_text,
    plural,
)

_MOST_BARS = 200
_MOST_CALLS = 30
_MIXES = {"kind": "kind", "flow": "kind, control flow only", "name": "name", "byte_size": "byte size"}
_NAMES_CHARTED = 5


class KernelView(Stack):
    def __init__(self) -> None:
        self.kernels: list[Kernel] = []
        self.choice = Choice("Kernel", [], self.open_kernel)
        self.controls = [
            self.choice,
            Input("Go to", self._go_to_typed, placeholder="address or function", width=20),
        ]
        self._status = Text(style="muted")
        self.listing = Listing(self._describe_instruction, height=18)
        self.table = self.listing.table
        columns = [Column("name", name_piece), Column("address", hex_text), Column("instructions")]
        columns += [Column("mode"), Column("mode_from", title="How the instruction set is known")]
        self.functions = Table(
            "Functions", columns, on_select=self._describe_function, facets=["mode"], code="kernel.functions"
        )
        self._function_facts = Facts("Choose a function to see who calls or launches it.")
        self._mix_by = Choice("Count by", _MIXES, lambda _: self._chart())
        self._mix = Bars("Instruction mix")
        self._mix_note = Text(style="muted")
        self.report = ReportView(self._show_crash)
        pages = {
            "Instructions": self.listing,
            "Functions": Split(self.functions, self._function_facts),
            "Mix": Stack(self._mix_by, self._mix, self._mix_note),
            "Error report": self.report,
        }
        self.tabs = Tabs(pages, lambda title: self._chart() if title == "Mix" else None)
        super().__init__(self._status, self.tabs)

    @property
    def kernel(self) -> Kernel:
        return self._kernel

    def show(self, kernels: list[Kernel]) -> None:
        """After a reload, the kernel of the same name stays open."""
        usable = [n for n, kernel in enumerate(kernels) if self.kernels and kernel.name == self.kernel.name]
        number = usable[0] if usable else next((n for n, k in enumerate(kernels) if not k.is_damaged), 0)
        self._fill(kernels[number])
        self.kernels = kernels
        self.choice.options = {n: f"{short_name(k.name)} ({k.chip})" for n, k in enumerate(kernels)}
        self.choice.value, self.choice.visible = number, len(kernels) > 1
        self.report.use(kernels)

    def open_kernel(self, number: int) -> None:
        self.choice.value = self.kernels.index(self.kernel)
        self._fill(self.kernels[number])
        self.choice.value = number

    def go_to(self, place: int | str) -> None:
        """An address, or the name of a function."""
        if isinstance(place, str):
            functions = self.kernel.functions
            named = functions[functions["name"] == place]
            named = named if len(named) else functions[functions["name"].str.contains(place, regex=False)]
            if not len(named):
                raise ExplorerError(f"no function has {place!r} in its name")
            place = int(named["address"].iloc[0])
        self.listing.go_to(place)
        self.tabs.open("Instructions")

    def _go_to_typed(self, text: str) -> None:
        try:
            place: int | str = int(text, 16 if text.strip()[:1].isdigit() else 10)
        except ValueError:
            place = text.strip()
        self.go_to(place)

    def _show_crash(self, kernel: int, address: int) -> None:
        self.open_kernel(kernel)
        self.go_to(address)

    def _fill(self, kernel: Kernel) -> None:
        functions, has_table = kernel.functions, kernel.chip in CHIPS
        instructions = kernel.instructions if has_table else pd.DataFrame({"address": [], "byte_size": []})
        self._kernel = kernel
        self.table.empty = (
            "No code." if has_table else f"There is no instruction table for chip {kernel.chip}."
        )
        code = [
            (address, kernel.code(name))
            for name, address in zip(functions["name"], functions["address"].tolist(), strict=True)
        ]
        self.listing.show(instructions, kernel.chip, kernel.patterns, code)
        self.functions.show(functions, keep_filter=False)
        self._function_facts.show([])
        if len(functions):
            self.functions.select(0)
        self._status.value = list(_summary(kernel, len(instructions)))
        if self.tabs.current == "Mix":
            self._chart()

    def _function_link(self, name: str) -> Piece:
        return Piece(short_name(name), action=partial(self.go_to, name), title=name)

    def _describe_instruction(self, row: Record) -> dict[str, Content]:
        facts: dict[str, Content] = {"function": self._function_link(row["function"])}
        if row["kind"] in ("call", "launch") and row["target"] is not None:
            callee = self.kernel.function_at(row["target"])
            facts |= {"callee": self._function_link(callee)} if callee else {}
        if frames := self.kernel.source_frames(row["address"]):
            facts["source"] = "\ninlined in ".join(map(str, frames))
        return facts

    def _describe_function(self, row: Record) -> None:
        name = row["name"]
        facts: dict[str, Content] = {
            "function": Piece(full_name(name), action=partial(self.go_to, name), title=name),
            "range": f"{row['byte_size']:,} bytes from {row['address']:#x}",
            "found in": row["found_in"],
        }
        if row["mode"]:
            known = "assumed" if row["mode_from"] == "assumed" else f"known from the {row['mode_from']}"
            calls = self.kernel.calls
            facts["instruction set"] = f"{SET_NAMES[row['mode']]}, {known}"
            facts["callers"] = self._calls(self.kernel.callers(name), "caller")
            facts["calls and launches"] = self._calls(calls[calls["caller"] == name], "callee")
        self._function_facts.show(facts)

    def _calls(self, calls: pd.DataFrame, other_end: str) -> Content:
        lines: list[Content] = []
        for call in calls.head(_MOST_CALLS).itertuples():
            other = getattr(call, other_end)
            site = Piece(hex_text(call.address), action=partial(self.go_to, int(call.address)))
            lines.append(
                [site, f" {call.name} ", self._function_link(other) if pd.notna(other) else "not known", "\n"]
            )
        more = f"and {len(calls) - _MOST_CALLS:,} more" if len(calls) > _MOST_CALLS else ""
        return [lines, more] if lines else Piece("none", "muted")

    def _chart(self) -> None:
        self._mix.show([], {})
        by = self._mix_by.value
        mix = self.kernel.mix("kind" if by == "flow" else by)
        if by == "flow":
            mix = mix.drop(columns="other")
        elif len(mix.columns) > _NAMES_CHARTED + 1:
            mix = mix.iloc[:, :_NAMES_CHARTED].assign(rest=mix.iloc[:, _NAMES_CHARTED:].sum(axis=1))
        shown = mix.loc[mix.sum(axis=1).sort_values(ascending=False, kind="stable").index[:_MOST_BARS]]
        series = {str(column): shown[column].tolist() for column in shown}
        self._mix.show([self._function_link(name) for name in shown.index], series)
        self._mix_note.value = (
            f"The {_MOST_BARS} largest of {len(mix):,} functions." if len(mix) > _MOST_BARS else ""
        )


def _summary(kernel: Kernel, instructions: int) -> Iterator[Content]:
    yield [name_piece(kernel.name), f": chip {kernel.chip}, {plural(len(kernel.functions), 'function')}"]
    if kernel.chip in CHIPS:
        yield f", {plural(instructions, 'instruction')}. "
    else:
        yield Piece(". There is no instruction table for this chip, so its code is not decoded. ", "warning")
    if assumed := int((kernel.functions["mode_from"] == "assumed").sum()):
        yield Piece(f"The instruction set of {plural(assumed, 'function')} is assumed. ", "warning")
    for problem in kernel.problems[:3]:
        yield Piece(f"{problem.where}: {problem.message}. ", "warning")
