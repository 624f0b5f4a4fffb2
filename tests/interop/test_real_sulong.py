"""The model against 1,650 loads that Sulong 23.0 ran. sulong/Record.java describes the recording."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from explorer import dwarf, interop
from tests.support import needs

FOLDER = Path(__file__).with_name("sulong")
SHAPE = {"tag": 1, "w": 42.5, "pts": [{"x": 3, "y": -4}, {"x": 5, "y": 6}], "raw": [1, 2, 3, 4, 5, 250]}
OBJECTS = {
    "bytes": [97, 98, 99, 200, 101, 102],
    "ints": [0xCAFEFEED - 2**32, 7],
    "longs": [0xCAFEFEED12345678 - 2**64, 5],
    "f32": [np.float32(3.1415927), np.float32(-2.5)],
    "f64": [np.pi, 1e30],
    "shape": SHAPE | {"a": 5, "b": 9, "e": 1},
    "empty": {"zz": 1},
}
FLOATS = {"f32": "float", "f64": "double"}


@pytest.fixture(scope="module")
def types(tmp_path_factory):
    """The types by their number in loads.c. The struct comes from that file's own declarations."""
    source = (FOLDER / "loads.c").read_text()
    declarations = source[source.index("struct pt") : source.index("POLYGLOT_DECLARE")] + "struct shape s;"
    built = tmp_path_factory.mktemp("sulong") / "shape.o"
    needs.run("gcc", "-g", "-c", "-xc", "-", "-o", built, input=declarations)
    arrays = map(interop.array, ["i8", "i16", "i32", "i64", "float", "double"])
    return [None, *arrays, interop.from_dwarf(dwarf.load(built), "shape")]


def agrees(value, type, offset, load, recorded):
    outcome, _, text = recorded.partition(" ")
    try:
        done = interop.read(value, type, offset, FLOATS.get(load, load))
    except interop.ForeignReadError as error:
        # Where Sulong crashes with Java's own text, the model quotes none.
        wanted = "UnsupportedSpecializationException" if error.sulong_text is None else error.sulong_text
        return outcome == "err" and (text.endswith(wanted) or (error.sulong_text is None and wanted in text))
    return outcome == "ok" and repr(done.value) == repr(float(text) if load in FLOATS else int(text))


def test_the_model_differs_from_sulong_only_on_85_untyped_loads(types):
    verdicts = Counter()
    for line in (FOLDER / "loads-23.0.tsv").read_text().splitlines():
        name, type, load, offset, recorded = line.split("\t")
        if agrees(OBJECTS[name], types[int(type)], int(offset), load, recorded):
            verdicts["same"] += 1
        else:
            assert type == "0", line
            with pytest.raises(interop.ForeignReadError):
                interop.read(OBJECTS[name], None, int(offset), FLOATS.get(load, load))
            verdicts[f"succeeds at {offset}" if recorded.startswith("ok") else recorded] += 1
    assert verdicts == {"same": 1565, "err Error reading from foreign array.": 75, "succeeds at -4": 10}
