"""A kernel's functions, decoded. Launches and calls feed back into which set each function is read in."""

from typing import NamedTuple

import numpy as np

from explorer.ascend import targets
from explorer.ascend.chips import CALL, LAUNCH, MODES, SIMD, SIMT
from explorer.ascend.decoding import Decoded, Stretch, decode
from explorer.ascend.functions import Function, code_sections, find_functions
from explorer.ascend.matching import Table
from explorer.binary import Binary
from explorer.binary.sections import SHT_RELA
from explorer.binary.symbols import NO_SECTION

_RELA = np.dtype([("offset", "<u8"), ("type", "<u4"), ("symbol", "<u4"), ("addend", "<u8")])
_R_CALL = 283
# Scalar code launches SIMT code, which calls more; real kernels settle in one pass.
_MOST_PASSES = 4


class Program(NamedTuple):
    functions: list[Function]
    decoded: Decoded

    def called(self) -> set[int]:
        return set(self.decoded.target[self.decoded.has_target & (self.decoded.kind == CALL)].tolist())


def read_program(binary: Binary, table: Table) -> Program:
    places, callees = _relocations(binary) if binary.is_object else (None, {})
    functions = find_functions(binary, table.chip, {})
    launched: dict[int, int] = {}
    for remaining in reversed(range(_MOST_PASSES)):
        decoded = decode(table, [Stretch(f.address, f.code, f.mode) for f in functions], places)
        _link_calls(decoded, callees)
        if table.chip != "950" or not remaining:
            break
        reached = _reached(decoded)
        unrecorded = _unrecorded(functions, reached)
        if unrecorded.keys() - launched.keys():
            launched |= unrecorded
            functions = find_functions(binary, table.chip, launched)
            _learn_modes(binary, functions, reached)
        elif not _learn_modes(binary, functions, reached):
            break
    return Program(functions, decoded)


class _Arrival(NamedTuple):
    mode: int
    by: str
    byte_size: int


def _reached(decoded: Decoded) -> dict[int, _Arrival]:
    """What each launch and call says about the code at its target."""
    rows = decoded.has_target.nonzero()[0]
    reached = {}
    for row in rows[decoded.kind[rows] == CALL].tolist():
        reached[int(decoded.target[row])] = _Arrival(int(decoded.mode[row]), "call", 0)
    rows = rows[decoded.kind[rows] == LAUNCH]
    for target, bits in zip(decoded.target[rows].tolist(), decoded.bits[rows].tolist(), strict=True):
        mode = SIMT if bits & targets.LAUNCH_MASK == targets.VF_SIMT else SIMD
        reached[target] = _Arrival(mode, "launch", targets.launched_bytes(bits))
    return reached


def _unrecorded(functions: list[Function], reached: dict[int, _Arrival]) -> dict[int, int]:
    """The launched functions that lie in code without a symbol or a frame, and their lengths."""
    gaps = [range(f.address, f.end) for f in functions if f.found_in == "no record"]
    launches = {at: arrival.byte_size for at, arrival in reached.items() if arrival.by == "launch"}
    return {at: size for at, size in launches.items() if size and any(at in gap for gap in gaps)}


def _learn_modes(binary: Binary, functions: list[Function], reached: dict[int, _Arrival]) -> bool:
    """Whether any function has to be read again. A name is trusted over a launch."""
    changed = False
    for function in functions:
        arrival = reached.get(function.address)
        if arrival and function.mode_from != "name":
            changed |= function.mode != arrival.mode
            function.mode, function.mode_from = arrival.mode, arrival.by
        elif arrival and function.mode != arrival.mode:
            cause = f"its name says {MODES[function.mode]}, but a {arrival.by} says {MODES[arrival.mode]}"
            binary.report(function.symbol, cause)
    return changed


def _relocations(binary: Binary) -> tuple[np.ndarray, dict[int, int]]:
    """In an unlinked object: the addresses of the fields yet to be filled, and the callee of each call."""
    code = {section.index: section for section in code_sections(binary)}
    symbols = binary.symbols
    places = [np.empty(0, np.uint64)]
    callees: dict[int, int] = {}
    for table in binary.sections:
        if table.type == SHT_RELA and table.info in code and table.data is not None:
            rows = np.frombuffer(table.data, _RELA, len(table.data) // _RELA.itemsize)
            addresses = rows["offset"] + np.uint64(code[table.info].address)
            places.append(addresses)
            calls = ((rows["type"] == _R_CALL) & (rows["symbol"] < len(symbols))).nonzero()[0]
            calls = calls[symbols.section[rows["symbol"][calls]] != NO_SECTION]
            reached = symbols.address[rows["symbol"][calls]] + rows["addend"][calls]
            callees |= dict(zip(addresses[calls].tolist(), reached.tolist(), strict=True))
    return np.sort(np.concatenate(places)), callees


def _link_calls(decoded: Decoded, callees: dict[int, int]) -> None:
    for row in (decoded.kind == CALL).nonzero()[0].tolist() if callees else ():
        if (callee := callees.get(int(decoded.address[row]))) is not None:
            decoded.target[row], decoded.has_target[row] = callee, True
