"""Editing a returned table never changes a later answer. The tables are found by introspection."""

import inspect
from contextlib import suppress
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import pytest

from explorer import ascend, binary, dwarf, refmap, samples, wasm


def text(name):
    return samples.path(name).read_text()


def trace(tier="liftoff"):
    return wasm.load(samples.path(f"wasm/wordcount.{tier}.txt.gz"), samples.path("wasm/wordcount.wasm"))


def for_trace():
    subject = trace()
    store = subject.events.query("kind == 'store'").iloc[-1]
    address, event = int(store["address"]), int(store.name)
    calls = {"stack": [event], "last_write": [address], "history": [address]}
    calls |= {"fault_at": [event], "blocks_at": [address]}
    return subject, calls | {"memory_at": [event, address, 8]}, []


def for_debug_info():
    info = dwarf.load(samples.path("dwarf/inventory"))
    function = int(info.table("subprogram", "low_pc").query("low_pc > 0").index[0])
    code, data = int(info.ranges(function)["low"].iloc[0]), int(info.globals()["address"].dropna().iloc[0])
    calls = {"children": [0], "at_offset": [int(info.entries["offset"].iloc[0])], "find": [".", None, True]}
    calls |= {"table": [None, ["byte_size", "type", "type_name"]], "lookup": [[code]], "variables_at": [code]}
    calls |= {"backtrace": [text("dwarf/backtrace.txt")], "lines": [0], "ranges": [function]}
    calls |= {"unwind_instructions": [code]}
    calls |= {"globals_at": [[data]], "referrers": [int(info.structs().index[0])]}
    place = info.lookup([code]).iloc[0]
    calls |= {"line_addresses": [f"{place['file']}:{place['line']}"], "meanings": ["item"], "rows": [[0, 1]]}
    return info, calls, [lambda: info.layout(int(info.structs().index[0])).frame, lambda: info.entry(0).frame]


def for_layout():
    info = dwarf.load(samples.path("dwarf/inventory"))
    return info.layout(int(info.structs().index[0])), {}, []


def for_kernel():
    (kernel,) = ascend.load(samples.path("ascend/synthetic.o"))
    others = [lambda: ascend.mark_loops(kernel.instructions), ascend.pattern_table]
    others += [partial(ascend.classify, 0x41600000), partial(ascend.sweep, "41600000")]
    return kernel, {"callers": ["sub_200"], "locate": [text("ascend/report.txt")]}, others


def for_image():
    image = refmap.load(samples.path("refmap/shop.elf"))
    position = int(refmap.references(image)["position"].iloc[0])
    calls = {"lookup": [[0, 16]], "backtrace": [text("refmap/crash.log")]}
    return image, calls, [partial(refmap.references, image), lambda: refmap.object_at(image, position).slots]


def for_diff():
    diff = wasm.diff(trace(), trace("turbofan"))
    return diff, {}, [lambda: diff.a.events]


def _returns_a_table(method):
    returned = str(inspect.signature(method).return_annotation)
    return "DataFrame" in returned and "Callable" not in returned


def tables_of(subject, arguments):
    """A function for each public table of `subject`. A new method fails here until it is given arguments."""
    for name in dir(subject):
        if name.startswith("_"):
            continue
        value = getattr(subject, name)
        if isinstance(value, pd.DataFrame | pd.Series):
            yield name, partial(getattr, subject, name)
        elif inspect.ismethod(value) and _returns_a_table(value):
            yield name, partial(value, *arguments.get(name, ()))


def set_cells(table):
    for at, (_, column) in enumerate(table.items()):
        if len(column) and column.dtype != object:
            table.iloc[-1, at] = column.iloc[0]
            table.iloc[0, at] = column.iloc[len(column) // 2]


def add_in_place(table):
    for name in table.select_dtypes("number"):
        table[name] += 1


def write_to_arrays(table):
    for name in (name for name, dtype in table.dtypes.items() if isinstance(dtype, np.dtype)):
        with suppress(ValueError):  # pandas marks a shared array read-only.
            table[name].to_numpy()[:] = 1


def edit_lists(table):
    for _, column in table.items():
        for cell in column if column.dtype == object else ():
            if isinstance(cell, list):
                cell.append(0)


def reorder(table):
    table.sort_index(ascending=False, inplace=True)
    table.drop(table.index[:1], inplace=True)


def relabel(table):
    table.index.name = table.columns.name = "edited"
    table.attrs["edited"] = True
    del table[table.columns[0]]


def snapshot(table):
    cells = {name: deepcopy(column.tolist()) for name, column in table.items() if column.dtype == object}
    plain = deepcopy(table.drop(columns=list(cells)))
    return plain, repr([cells, table.index.name, table.columns.name, table.attrs])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize("make", [for_trace, for_diff, for_debug_info, for_layout, for_kernel, for_image])
def test_edits_change_no_later_answer(make):
    subject, arguments, others = make()
    getters = dict(tables_of(subject, arguments)) | dict(enumerate(others))
    assert getters and arguments.keys() <= getters.keys()
    assert not [name for name, get in getters.items() if "size" in get()]  # DataFrame.size would hide it
    before = {name: snapshot(get()) for name, get in getters.items()}
    for edit in (set_cells, add_in_place, write_to_arrays, edit_lists, reorder, relabel):
        for get in getters.values():
            edit(get())
        for name, get in getters.items():
            plain, rest = snapshot(get())
            assert plain.equals(before[name][0]) and rest == before[name][1], (edit.__name__, name)


def test_a_binary_holds_no_table():
    assert not dict(tables_of(binary.read_binary(samples.path("dwarf/inventory")), {}))


def test_lists_and_dicts_are_copies_too():
    kernel, loaded = for_kernel()[0], trace()
    kernel.entries.clear()
    loaded.memories.clear()
    assert kernel.entries and loaded.memories == [0]
    with pytest.raises(AttributeError, match="keep your edited copy"):
        loaded.events = loaded.events.head()
