"""Which events are of the given module, and whether a trace starts where the module's run does."""

import numpy as np
import pandas as pd

from explorer.binary.wasm import Module
from explorer.core.columns import nullable
from explorer.dwarf import DebugInfo
from explorer.wasm import vocabulary
from explorer.wasm.arrays import plain, present
from explorer.wasm.module import opcodes
from explorer.wasm.module.declarations import Declarations, fingerprint
from explorer.wasm.module.instructions import Code
from explorer.wasm.module.naming import add_variables
from explorer.wasm.parsing.marks import Recorded


def own_instances(module: Module, recorded: Recorded) -> list[int] | None:
    """Return the numbers of the instances of this module, or None if the trace does not say what was run."""
    hashes = [instance.module_hash for instance in recorded.instances]
    if not hashes and recorded.run and recorded.run.module_hash:
        hashes = [recorded.run.module_hash]
    if not hashes:
        return None
    wanted = fingerprint(module)
    return [number for number, module_hash in enumerate(hashes) if module_hash == wanted]


def is_foreign(events: pd.DataFrame) -> np.ndarray:
    """Return which events are known to be of a module other than the trace's."""
    return events["foreign"].to_numpy() if "foreign" in events else np.zeros(len(events), bool)


def add_own_variables(
    events: pd.DataFrame, module: Module, info: DebugInfo | None, recorded: Recorded
) -> None:
    """Add `variable` to the module's own events. A side module's DWARF counts from where it was loaded."""
    places, foreign = events[["memory", "address", "global_index"]].copy(deep=False), is_foreign(events)
    if any(module.binary.named(name) for name in ("dylink", "dylink.0")):
        bases = pd.array([instance.memory_base for instance in recorded.instances], "UInt64")
        numbers = (
            events["instance"].to_numpy(np.int64, na_value=-1) if len(bases) else np.full(len(events), -1)
        )
        base = bases.take(numbers, allow_fill=True)
        places["address"] = (places["address"] - base).where((places["address"] >= base).fillna(False))
    for name in ("address", "global_index") if foreign.any() else ():
        places[name] = nullable(plain(places, name), ~present(places, name) | foreign)
    add_variables(places, module, info)
    events["variable"] = places["variable"]


def starts_mid_run(events: pd.DataFrame, code: Code | None, module: Module | None) -> bool:
    """Whether the first events show that others came before them."""
    kind = events["kind"].array.codes
    if (is_call := kind >= vocabulary.CALL).any():
        first = int(is_call.argmax())
        return bool(first or kind[first] == vocabulary.RETURN or events["depth"].iloc[first] != 1)
    is_access = (kind <= vocabulary.STORE) & ~is_foreign(events)
    if not module or not code or not is_access.any():
        return False
    position = events["position"].iloc[int(is_access.argmax())]
    if pd.isna(position) or not (access := code.at_positions([position]).get(position)):
        return False
    pending = list(entered := set(Declarations(module).entry_points))
    while pending:
        for step in code.first_in(pending.pop()):
            if step == access:
                return False
            if step.opcode in opcodes.INDIRECT_CALLS:
                return access not in code.first_in(access.function)
            if step.opcode in opcodes.CALLS and step.operand not in entered:
                entered.add(step.operand)
                pending.append(step.operand)
    return True
