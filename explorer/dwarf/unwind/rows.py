"""The rows of unwind tables, and the instructions behind them, as pandas tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from explorer.binary.relocation_kinds import EM_AARCH64
from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError
from explorer.dwarf.attributes.expressions import expression_text
from explorer.dwarf.spec import frame_instructions as cfi
from explorer.dwarf.unwind import rule_scan
from explorer.dwarf.unwind.rule_text import RuleWriter
from explorer.dwarf.unwind.tables import Run, UnwindTable, UnwindTables

_LAST_COLUMNS = ["cfa_register", "cfa_offset", "source", "section", "offset", "byte_size"]


def unwind_frame(tables: UnwindTables, name: str, address: int | None) -> pd.DataFrame:
    """Return the table of `DebugInfo.unwind`."""
    if address is None:
        runs = [(table, table.run(table.fdes)) for table in tables.readable(name)]
    else:
        runs = _runs_at(tables, name, address, with_steps=False)
    frames = [_rule_frame(table, run) for table, run in runs]
    if len(frames) == 1:
        return frames[0]
    whole = pd.concat(frames, ignore_index=True)
    return whole[[*whole.columns.drop(_LAST_COLUMNS), *_LAST_COLUMNS]]


def instruction_frame(tables: UnwindTables, name: str, address: int) -> pd.DataFrame:
    """Return the table of `DebugInfo.unwind_instructions`."""
    rows = [
        _describe_step(table, run.fdes[0], step)
        for table, run in _runs_at(tables, name, address, with_steps=True)
        for step in run.results.steps
    ]
    types = {"address": "uint64", "part": "str", "instruction": "str", "operands": "str", "bytes": "str"}
    types |= {"source": "str", "section": "str", "offset": "int64"}
    return pd.DataFrame(rows, columns=list(types), dtype=object).astype(types)


def _runs_at(
    tables: UnwindTables, name: str, address: int, with_steps: bool
) -> list[tuple[UnwindTable, Run]]:
    runs = [(table, table.run(table.around(address), with_steps)) for table in tables.readable(name)]
    found = [(table, run) for table, run in runs if len(run.fdes)]
    if not found and (other := tables.other_format):
        raise ExplorerError(
            f"no .eh_frame or .debug_frame entry covers {address:#x}; {name} also has {other}"
        )
    return found or runs[:1]


def _rule_frame(table: UnwindTable, run: Run) -> pd.DataFrame:
    writer, (rows, rules, *_) = RuleWriter(table), run.results
    owners = rows["fde"].copy()
    starts, homes = run.fdes["low"][owners], run.fdes["home"][owners]
    columns: dict[str, Any] = {
        "function_address": starts,
        "low": starts + rows["low"].view(np.uint64),
        "high": starts + rows["high"].view(np.uint64),
    }
    bases, base_rules = _factorize(rules[rule_scan.CFA_RULE])
    offsets, amounts = _factorize(rules[rule_scan.CFA_OFFSET])
    codes, pairs = _factorize(bases * len(amounts) + offsets)
    distinct = zip(
        base_rules[pairs // len(amounts)].tolist(), amounts[pairs % len(amounts)].tolist(), strict=True
    )
    words: dict[str, int] = {}
    terms = (writer.cfa(*pair) for pair in distinct)
    coded = {"cfa": _numbered(codes, (term and term.text for term in terms), words)}
    slots = sorted((register, slot) for slot, register in enumerate(run.registers, rule_scan.FIRST_REGISTER))
    names = [(writer.register(register), slot) for register, slot in slots]
    for name, slot in [("return_address", rule_scan.RETURN_ADDRESS), *names]:
        codes, own = _factorize(rules[slot])
        coded[name] = _numbered(codes, map(writer.saved, own.tolist()), words)
    is_register = base_rules & rule_scan.KIND_MASK == cfi.REGISTER
    coded["cfa_register"] = _numbered(bases, map(writer.saved, (base_rules * is_register).tolist()), words)
    # One set of categories lets the columns be compared with each other.
    dtype = pd.CategoricalDtype(pd.Index(list(words), dtype="str"))
    columns |= {
        name: pd.Categorical.from_codes(own, dtype=dtype, validate=False) for name, own in coded.items()
    }
    columns |= {
        "cfa_offset": nullable(rules[rule_scan.CFA_OFFSET].copy(), ~is_register[bases]),
        "source": _texts(homes, (home.binary.name for home in table.homes)),
        "section": _texts(homes, (home.section.name for home in table.homes)),
        "offset": rows["start"] - np.array([home.start for home in table.homes])[homes],
        "byte_size": rows["end"] - rows["start"],
    }
    return pd.DataFrame(columns, copy=False)


def _factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """There are few different rules, and a small hash table stays in the cache."""
    return pd.factorize(values, size_hint=64)


def _numbered(codes: np.ndarray, texts: Iterable[str | None], numbers: dict[str, int]) -> np.ndarray:
    """Return the number of the text that each code stands for, or -1 for None. New texts join `numbers`."""
    own = [-1 if text is None else numbers.setdefault(text, len(numbers)) for text in texts]
    return np.array(own, np.min_scalar_type(-len(numbers) - 2))[codes]


def _texts(codes: np.ndarray, texts: Iterable[str]) -> pd.Categorical:
    numbers: dict[str, int] = {}
    return categorical(_numbered(codes, texts, numbers), list(numbers))


def _describe_step(table: UnwindTable, fde: np.void, step: np.void) -> tuple[Any, ...]:
    start, end, location, first, second = step.tolist()
    (binary, section, base), code = table.homes[fde["home"]], int(table.data[start])
    address, writer = int(fde["low"]) + location, RuleWriter(table)
    instruction = cfi.INSTRUCTIONS.get(code, cfi.Instruction(f"unknown_{code:#x}", cfi.UNKNOWN))
    name, action = instruction.name, instruction.action
    if name == "GNU_window_save" and binary.machine == EM_AARCH64:
        name = "AARCH64_negate_ra_state"
    if first == second == rule_scan.UNREAD:
        operands = "cut off"
    elif action == cfi.ADVANCE:
        operands = f"{first} to {address + first:#x}"
    elif action == cfi.SET_LOCATION:
        operands = f"{int(fde['low']) + first:#x}"
    elif action in (cfi.EXPRESSION, cfi.VAL_EXPRESSION):
        operands = f"{writer.register(first)}: {expression_text(writer.expression(second))}"
    elif action == cfi.CFA_EXPRESSION:
        operands = expression_text(writer.expression(first))
    elif action in (cfi.OFFSET, cfi.VAL_OFFSET, cfi.REGISTER):
        operands = f"{writer.register(first)}: {writer.saved(second << rule_scan.KIND_BITS | action)}"
    elif action == cfi.DEFINE_CFA:
        operands = f"{writer.register(first)}{second:+}"
    elif action <= cfi.RESTORE or action == cfi.CFA_REGISTER:
        operands = writer.register(first)
    else:
        operands = str(first) if instruction.first != cfi.NONE else ""
    part = "CIE" if fde["initial_start"] <= start < fde["initial_end"] else "FDE"
    stored = table.data[start:end].tobytes().hex(" ")
    return address, part, f"DW_CFA_{name}", operands, stored, binary.name, section.name, start - base
