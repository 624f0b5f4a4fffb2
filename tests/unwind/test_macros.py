"""Macros against their source, and against the preprocessor's own list."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from explorer import ExplorerError, dwarf, samples
from tests.support import needs
from tests.unwind.builds import HERE, compiled, with_macros

COMMANDS = [
    *("gcc -g3", "gcc -g3 -gdwarf-4", "gcc -g3 -gdwarf-3 -gstrict-dwarf", "gcc -g3 -gdwarf64", "gcc -g3 -gz"),
    *("gcc -g3 -gsplit-dwarf", "gcc -g3 -gsplit-dwarf -gdwarf-4", "gcc -g3 -r"),
    *("clang -g -fdebug-macro", "clang -gdwarf-4 -fdebug-macro"),
]
OWN = [
    ("MOST_ITEMS", None, "48", "define", "limits.h", 1),
    ("LARGER", "(a,b)", "((a) > (b) ? (a) : (b))", "define", "limits.h", 2),
    ("EMPTY", None, "", "define", "limits.h", 3),
    ("NO_ARGUMENTS", "()", "(MOST_ITEMS + 1)", "define", "limits.h", 4),
    ("WRAPPED", None, "(1 << 4)", "define", "limits.h", 5),
    ("SCALE", None, "3", "define", "limits.c", 3),
    ("SCALE", None, None, "undef", "limits.c", 5),
    ("items", None, "items", "define", "limits.c", 6),
    ("SCALE", None, "5", "define", "second.c", 3),
]


def own_macros(info):
    rows = info.macros().dropna(subset="file")
    rows = rows[rows["file"].str.startswith(str(HERE))].assign(
        file=lambda own: [Path(f).name for f in own["file"]]
    )
    cells = rows[["name", "parameters", "definition", "kind", "file", "line"]].to_numpy(object)
    return sorted((tuple(None if pd.isna(cell) else cell for cell in row) for row in cells), key=str)


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_each_macro_has_its_definition_and_place(command):
    info = dwarf.load(with_macros(command))
    assert own_macros(info) == sorted(OWN, key=str)
    assert info.problems.empty
    defined = info.macros().query("kind == 'define'").fillna({"parameters": ""})
    ours = {f"#define {row.name}{row.parameters} {row.definition}".strip() for row in defined.itertuples()}
    printed = needs.run(command.split()[0], "-dM", "-E", HERE / "limits.c")
    assert {line.strip() for line in printed.splitlines()} <= ours
    assert info.macros("__x86_64__")[["file", "line"]].isna().all(axis=None)


def test_an_object_finds_the_lists_that_it_imports():
    expected = [macro for macro in OWN if macro[4] != "second.c"]
    assert own_macros(dwarf.load(compiled("gcc -g3 -c", "limits.c"))) == sorted(expected, key=str)


def test_lists_that_dwz_moved_to_a_shared_file(tmp_path):
    for name in "ab":
        shutil.copy(with_macros(), tmp_path / name)
    needs.run("dwz", "-m", tmp_path / "shared", "a", "b", cwd=tmp_path)
    assert ".debug_macro" in needs.run("readelf", "-S", tmp_path / "shared")
    info = dwarf.load(tmp_path / "a")
    assert own_macros(info) == sorted(OWN, key=str)
    assert len(info.macros()) == len(dwarf.load(with_macros()).macros())


def test_macros_are_found_by_name_or_pattern():
    info = dwarf.load(with_macros())
    assert info.macros("SCALE")["line"].tolist() == [3, 5, 3]
    assert info.macros("^MOST_", regex=True)["name"].tolist() == ["MOST_ITEMS"]
    with pytest.raises(ExplorerError, match="not a regular expression"):
        info.macros("(", regex=True)
    assert dwarf.load(samples.path("dwarf/inventory")).macros("a", regex=True).empty
