"""Which function, position and opcode each event really has, and how far that can be trusted."""

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.core.columns import categorical, nullable
from explorer.core.errors import ExplorerError
from explorer.wasm import vocabulary
from explorer.wasm.arrays import distinct_rows, plain, present
from explorer.wasm.module import opcodes
from explorer.wasm.module.inlining import Site, resolve
from explorer.wasm.module.instructions import Code, Instruction
from explorer.wasm.parsing.event_table import Printed

_OPCODE_NAMES = [traced.name for traced in opcodes.TRACED.values()]
_OPCODE_CODES = {opcode: code for code, opcode in enumerate(opcodes.TRACED)}


class ModuleMismatchError(ExplorerError):
    """The trace was not recorded from this module, or not from it alone."""

    def __init__(self, mismatch: str) -> None:
        super().__init__(mismatch)
        self.mismatch = mismatch

    def __str__(self) -> str:
        return (
            f"{self.mismatch}. Was it rebuilt since? If the trace covers several modules, pass partial=True"
        )


def mark_doubts(printed: Printed) -> np.ndarray:
    """Add `attribution` as far as the text alone tells. Returns which events inlining may have moved."""
    events, dialects = printed.events, printed.dialects
    may_be_inlined = events["tier"].array.codes == vocabulary.TURBOFAN
    # Tracing calls turns inlining off.
    if (
        printed.inlining
        and may_be_inlined.any()
        and not (events["kind"].array.codes >= vocabulary.CALL).any()
    ):
        is_old = (dialects == vocabulary.NODE_16).any()
        may_be_inlined &= ~_is_added(events)
        may_be_inlined &= (dialects >= vocabulary.NODE_24) | ((dialects == vocabulary.ABSENT) & ~is_old)
    else:
        may_be_inlined[:] = False
    events["attribution"] = categorical(
        may_be_inlined * np.int8(vocabulary.DOUBTFUL), vocabulary.ATTRIBUTIONS
    )
    return may_be_inlined


def check_against(
    module: Module,
    code: Code,
    printed: Printed,
    may_be_inlined: np.ndarray,
    own: list[int] | None,
    partial: bool,
) -> list[str]:
    """Put the module's answer in the events, keeping what was printed beside it. Returns notes.

    With `partial`, lines that do not fit the module become unknown instead of an error. `own` lists
    the module's instances, if the trace says what was run. Events of other modules are marked `foreign`.
    """
    events, run = printed.events, printed.recorded.run
    if own == [] and not partial:
        raise ModuleMismatchError(f"{module.binary.name} is not a module that was recorded")
    # A script may run other modules besides; Node itself runs some.
    partial |= bool(run and not run.module_hash) or "instance" in events
    kind, foreign = plain(events, "kind"), np.zeros(len(events), bool)
    if "instance" in events:
        foreign = ~events["instance"].isin(own or []).to_numpy(bool)
        # A return whose call is before an excerpt has neither an instance nor a function.
        foreign &= (kind != vocabulary.RETURN) | present(events, "function")
    ids = np.flatnonzero((kind < vocabulary.CALL) & ~foreign & ~_is_added(events))
    columns = {name: plain(events, name) for name in ("function", "position", "type", "tier")}
    columns |= {"kind": kind, "operand": plain(events, "memory") | plain(events, "global_index")}
    chosen = slice(None) if len(ids) == len(kind) else ids
    columns |= {"dialect": printed.dialects, "may_be_inlined": may_be_inlined}
    small = [columns[name][chosen].astype(np.int32) + 1 for name in ("kind", "tier", "dialect", "type")]
    shape = small[0] | small[1] << 4 | small[2] << 8 | np.minimum(small[3], vocabulary.REF + 1) << 12
    numbers, examples = distinct_rows(
        *(columns[n][chosen] for n in ("function", "position", "operand")), shape
    )
    examples = ids[examples]
    sites = list(map(Site._make, zip(*(columns[f][examples].tolist() for f in Site._fields), strict=True)))
    answers = resolve(code, sites)

    printed_opcodes = events["opcode"].iloc[examples].tolist()
    for row, (answer, opcode) in enumerate(zip(answers, printed_opcodes, strict=True)):
        is_checkable = answer and not sites[row].may_be_inlined and opcode in _OPCODE_NAMES
        if answer and is_checkable and opcodes.TRACED[answer[0].opcode].name != opcode:
            answers[row] = None
    complaints = _access_complaints(events, examples, answers) + _call_complaints(
        module, code, printed, foreign
    )
    if complaints and not partial:
        raise ModuleMismatchError(f"{module.binary.name} does not match the trace: {complaints[0]}")

    verdicts = np.array(list(map(_verdict, sites, answers)), dtype=np.int64).reshape(-1, 5).T
    foreign[chosen] |= np.array([answer is None for answer in answers], bool)[numbers]
    _apply(events, chosen, numbers, verdicts, foreign)
    return [f"Only part of the trace fits {module.binary.name}: {text}." for text in complaints]


def _is_added(events: pd.DataFrame) -> np.ndarray:
    """The recorder prints each store of its own with the true function, position and opcode."""
    return plain(events, "origin") != vocabulary.V8 if "origin" in events else np.zeros(len(events), bool)


def _access_complaints(events: pd.DataFrame, examples: np.ndarray, answers: list) -> list[str]:
    misfits = examples[[answer is None for answer in answers]] if answers else examples
    if not len(misfits):
        return []
    first = {name: events[name].iloc[misfits.min()] for name in ("line", "kind", "function", "position")}
    return [
        f"the module has no {first['kind']} at {first['position']:#x} in function {first['function']} like "
        f"that on line {first['line']} ({len(misfits):,} of {len(answers):,} positions do not fit)"
    ]


def _call_complaints(module: Module, code: Code, printed: Printed, foreign: np.ndarray) -> list[str]:
    called = printed.events["function"][(printed.events["kind"] == "call") & ~foreign].unique().tolist()
    if missing := [function for function in called if not code.body(function)]:
        return [f"function {missing[0]} is called, and the module has no such body"]
    for function, name in printed.names if not foreign.any() else ():
        known = module.declared_function_names.get(function)
        if known is not None and known != name and known.isprintable():
            return [f"function {function} is {name!r} in the trace and {known!r} in the module"]
    return []


def _verdict(site: Site, answer: list[Instruction] | None) -> tuple[int, int, int, int, int]:
    """The attribution, function, position, opcode and kind."""
    if answer and len(answer) == 1:
        function, position, opcode = answer[0].function, answer[0].position, answer[0].opcode
        attribution = vocabulary.TRUSTED if function == site.function else vocabulary.REPAIRED
        return attribution, function, position, _OPCODE_CODES[opcode], opcodes.TRACED[opcode].kind
    possible = {access.opcode for access in answer or ()}
    kind = site.kind
    if kind > vocabulary.STORE and site.may_be_inlined and site.dialect == vocabulary.NODE_26:
        kind = opcodes.TRACED[min(possible)].kind if len(possible) == 1 else vocabulary.GLOBAL_UNKNOWN
    return (
        vocabulary.UNKNOWN,
        0,
        0,
        _OPCODE_CODES[min(possible)] if len(possible) == 1 else vocabulary.ABSENT,
        kind,
    )


def _apply(
    events: pd.DataFrame,
    chosen: np.ndarray | slice,
    sites: np.ndarray,
    verdicts: np.ndarray,
    foreign: np.ndarray,
) -> None:
    def with_verdict(column: str, verdict: np.ndarray) -> np.ndarray:
        values = plain(events, column).copy()
        values[chosen] = verdict.astype(values.dtype)[sites]
        return values

    attribution = with_verdict("attribution", verdicts[0])
    if foreign.any():
        events["foreign"], attribution[foreign] = foreign, vocabulary.UNKNOWN
    events["attribution"] = categorical(attribution, vocabulary.ATTRIBUTIONS)
    for column, verdict in zip(("function", "position"), verdicts[1:3], strict=True):
        events[f"printed_{column}"] = events[column]
        missing = ~present(events, column) | (attribution == vocabulary.UNKNOWN)
        events[column] = nullable(with_verdict(column, verdict), missing)
    # Rows that were not checked keep the opcode that was printed.
    names = pd.Index(_OPCODE_NAMES, dtype="str")
    if "origin" in events:
        names = names.append(events["opcode"].cat.categories).unique()
    events["opcode"] = events["opcode"].cat.set_categories(names)
    events["opcode"] = categorical(with_verdict("opcode", verdicts[3]), names)
    events["kind"] = categorical(with_verdict("kind", verdicts[4]), vocabulary.KINDS)
