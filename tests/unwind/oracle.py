"""The rows that readelf prints for unwind tables, in our notation."""

import re

import pandas as pd

from tests.support import needs

_NOT_RULES = [
    "function_address",
    "high",
    "cfa_register",
    "cfa_offset",
    "source",
    "section",
    "offset",
    "byte_size",
]


def readelf_rows(printed):
    """Return {function's address: (its end, {address: (cfa, rules)})} for the output of `readelf -wF`."""
    functions, initial = {}, {}
    for section in sorted(printed.split("Contents of the ")):
        for paragraph in section.split("\n\n"):
            title, *lines = paragraph.strip("\n").split("\n")
            rows = [re.sub(r"r\d+ \((\S+)\)", r"\1", line).split() for line in lines[1:]]
            names = lines[0].split()[2:] if lines else []
            table = {int(row[0], 16): (row[1], dict(zip(names, row[2:], strict=True))) for row in rows}
            if " CIE" in title:
                initial[title.split()[0]] = table.get(0)
            elif found := re.search(r"FDE cie=(\w+) pc=(\w+)\.\.(\w+)", title):
                low, high = int(found[2], 16), int(found[3], 16)
                table = {at: row for at, row in (table or {low: initial[found[1]]}).items() if at < high}
                if table:
                    functions.setdefault(low, (high, table))
    return functions


def their_word(text):
    if found := re.fullmatch(r"(\[|= )CFA([-+]\d+)?\]?", text):
        return ("c" if found[1] == "[" else "v") + (found[2] or "+0")
    return {"undefined": "u", "same": "s"}.get(text) or {"[": "exp", "=": "vexp"}.get(text[0], text)


def assert_same_as_readelf(info, path, aliases=None):
    """Compare every row, and return how many there are. `aliases` gives readelf's names for registers."""
    aliases, frame = aliases or {}, info.unwind()
    expected = readelf_rows(needs.run("readelf", "-wNF", path))
    assert set(frame["function_address"]) == set(expected)
    assert frame.groupby("function_address")["high"].max().to_dict() == {a: f[0] for a, f in expected.items()}
    wanted = {
        address: (cfa, {name: rule for name, rule in rules.items() if rule != "u"})
        for _, table in expected.values()
        for address, (cfa, rules) in table.items()
    }
    found = {}
    for row in frame.to_dict("records"):
        base = row["cfa_register"]
        cfa = "exp" if pd.isna(base) else f"{aliases.get(base, base)}{row['cfa_offset']:+}"
        rules = {
            "ra" if name == "return_address" else aliases.get(name, name): their_word(aliases.get(text, text))
            for name, text in row.items()
            if name not in (*_NOT_RULES, "low", "cfa") and not pd.isna(text) and text != "undefined"
        }
        found[row["low"]] = cfa, rules
    differences = [
        (hex(at), found.get(at), wanted.get(at)) for at in found | wanted if found.get(at) != wanted.get(at)
    ]
    assert not differences, differences[:3]
    return len(found)
