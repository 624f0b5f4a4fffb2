import tempfile
from functools import cache

from explorer import WasmTraceExplorer, samples, wasm
from tests.support import needs
from tests.support.playing import Play
from tests.support.screen import Screen
from tests.wasm import recorded

LIFTOFF, TURBOFAN = (str(samples.path(f"wasm/wordcount.{tier}.txt.gz")) for tier in ("liftoff", "turbofan"))
ACCOUNTS = [str(samples.path(f"wasm/accounts.{suffix}")) for suffix in ("txt.gz", "wasm")]


def path(name):
    return str(recorded.HERE / f"traces/{name}.txt.gz")


def filled(view, other):
    first = view.trace.events.dropna(subset="address").iloc[0]
    view.show_history(first.address, 8)
    view.compare(other, "v8")
    return Screen(view)


def pasted():
    view = WasmTraceExplorer("node main.js\n" + recorded.text("widths.node26.liftoff"))
    return filled(view, path("widths.node12.liftoff"))


def carry_over(used, fresh):
    old, new = used.explorer, fresh.explorer
    tab = new.tab
    new.use_module(old.module_source.path, partial=True)
    if old.tab == "Diff" and (other := old._pages["Diff"].source.path):
        new._pages["Diff"].compare(other)
    new.show_tab(tab)


@cache
def recording():
    """The folder comes too, since it lasts only as long as it is held."""
    folder = tempfile.TemporaryDirectory()
    script, out = recorded.HERE / "writers/twice.cjs", f"{folder.name}/trace.txt"
    wasm.record(script, [recorded.module("bulk")], calls=True, node=needs.tool("node"), out=out)
    return out, folder


def two_instances():
    out, _ = recording()
    return filled(WasmTraceExplorer(out, recorded.module("bulk")), out)


SCENES = {
    "two instances": two_instances,
    "sample": lambda: filled(WasmTraceExplorer(), TURBOFAN),
    "untraced": lambda: filled(
        WasmTraceExplorer(path("bulk.node26.liftoff"), recorded.module("bulk")), path("bulk.node26.liftoff")
    ),
    "heap": lambda: filled(WasmTraceExplorer(*ACCOUNTS), ACCOUNTS[0]),
    "pasted floats": pasted,
}
PLAYS = {
    "sample": Play(
        WasmTraceExplorer,
        {
            "Trace": [LIFTOFF, ACCOUNTS[0], TURBOFAN, path("bulk.node26.liftoff"), "no-such-file"],
            "Module": ["", ACCOUNTS[1], str(samples.path("wasm/wordcount.wasm")), "no-such-file"],
            "Other trace": ["", TURBOFAN, path("calls.node26.liftoff"), "no-such-file"],
            "Address": ["", "0x2980", "0x20", "-1", "there"],
            "Bytes": ["", "4", "0x7fffffffff", "few"],
            "Instance": ["", "0", "7"],
            "Its module": ["", "no-such-file"],
            "After event": ["", "3", "1500", "99999", "then"],
            "Filter": ["value > 100", "id == 102", "wordcount.c:55", "copy_word"],
            "Arguments": ["3", "'"],
        },
        avoided=["Record", "Record and compare"],
        carry_over=carry_over,
    )
}
