"""Writes the copy of a module that holds the probes, and remembers where each instruction came from.

No function is added and no index changes. The copy gains a type and a table for the hook, and exports for
that table, its memories and its start function, which must wait until the hook is in the table.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from explorer.core.reader import Reader
from explorer.wasm.module import declarations as declared
from explorer.wasm.recording.probes import HOOK_VALUES, Locals, Probe, Target, leb

_HEADER_BYTES = 8
_HOOK_TYPE = bytes([0x60, HOOK_VALUES + 1, *[declared.F64] * HOOK_VALUES, declared.I32, 0])
_HOOK_TABLE = bytes([0x70, 0, 1])
_ZERO, _I32_CONST, _CALL_INDIRECT = b"\x44" + bytes(8), b"\x41", b"\x11"
# The tag section (13) and the data count (12) do not stand in the order of their ids.
_SECTION_ORDER = (1, 2, 3, 4, 5, 13, 6, 7, 8, 9, 12, 10, 11)
_NAME_SECTION = "name"


class Rewritten(NamedTuple):
    data: bytes
    anchors: list[tuple[int, int]]
    """Each position in `data` from which instructions are copied, with their position in the original."""
    actions: list[dict[str, Any]]
    """For each probe, its action with the function and the position in `data`."""


def rewrite(target: Target, probes: list[Probe]) -> Rewritten:
    """Return the module with the probes in it."""
    module = target.module
    sections = {
        section.info: module.data[section.file_offset : section.file_offset + section.byte_size]
        for section in module.binary.sections
        if section.info not in (declared.CUSTOM, declared.START)
    }
    additions = {
        declared.TYPE: [_HOOK_TYPE],
        declared.TABLE: [_HOOK_TABLE],
        declared.EXPORT: _exports(target),
    }
    for kind, items in additions.items():
        reader = Reader(sections.get(kind, b"\0"))
        sections[kind] = leb(reader.uleb128() + len(items)) + reader.take(reader.remaining) + b"".join(items)
    sections[declared.CODE], anchors, positions = _code(target, probes)

    data = bytearray(module.data[:_HEADER_BYTES])
    for kind in sorted(sections, key=_SECTION_ORDER.index):
        data += bytes([kind]) + leb(len(sections[kind]))
        if kind == declared.CODE:
            code_start = len(data)
        data += sections[kind]
    for section in module.binary.named(_NAME_SECTION)[:1]:
        names = module.data[section.file_offset : section.file_offset + section.byte_size]
        data += b"\0" + _sized(_sized(_NAME_SECTION.encode()) + names)
    actions = [
        probe.action | {"function": probe.function, "position": code_start + positions[number]}
        for number, probe in enumerate(probes)
    ]
    return Rewritten(bytes(data), [(code_start + new, old) for new, old in anchors], actions)


def _sized(contents: bytes) -> bytes:
    return leb(len(contents)) + contents


def _exports(target: Target) -> list[bytes]:
    """`hooks.cjs` knows these names, and hides them from the program."""
    exports = [("hook", declared.TABLE_KIND, target.declarations.table_count)]
    exports += [(f"memory{n}", declared.MEMORY_KIND, n) for n in range(len(target.module.memories))]
    if target.declarations.start is not None:
        exports.append(("start", declared.FUNCTION_KIND, target.declarations.start))
    return [_sized(f"#explorer {name}".encode()) + bytes([kind]) + leb(n) for name, kind, n in exports]


def _code(target: Target, probes: list[Probe]) -> tuple[bytes, list[tuple[int, int]], dict[int, int]]:
    """The code section's contents, and the anchors and each probe's position, counted from their start."""
    module, by_function = target.module, defaultdict(list)
    for number, probe in enumerate(probes):
        by_function[probe.function].append((number, probe))
    own = module.functions[module.imported_functions :]
    code, anchors, positions = bytearray(leb(len(own))), [(0, 0)], {}
    for function in own:
        pieces = _body(target, function.index, by_function[function.index])
        code += leb(sum(len(piece) for piece, _ in pieces))
        for piece, probe_number in pieces:
            if probe_number is not None:
                positions[probe_number] = len(code)
            if isinstance(piece, range):
                if piece and len(code) - piece.start != anchors[-1][0] - anchors[-1][1]:
                    anchors.append((len(code), piece.start))
                piece = module.data[piece.start : piece.stop]
            code += piece
    return bytes(code), anchors, positions


def _body(
    target: Target, function: int, probes: list[tuple[int, Probe]]
) -> list[tuple[bytes | range, int | None]]:
    """New bytes and ranges of the original, in order. A piece at a probe's place has the probe's number."""
    body = target.code.body(function)
    if not probes:
        return [(body, None)]
    reader = Reader(target.module.data, body.start, end=body.stop)
    groups, first_group = reader.uleb128(), reader.position
    local_count = len(target.declarations.parameters(function))
    for _ in range(groups):
        local_count += reader.uleb128()
        declared.read_value_type(reader)
    locals, at = Locals.needed_by([probe for _, probe in probes], local_count), reader.position
    scratch = [bytes([1, type]) for _, type in locals.scratch]
    header = leb(groups + len(scratch)) + target.module.data[first_group:at] + b"".join(scratch)

    pieces: list[tuple[bytes | range, int | None]] = [(header, None)]
    call = _I32_CONST + leb(0) + _CALL_INDIRECT + leb(len(target.declarations.types))
    call += leb(target.declarations.table_count)
    for number, probe in sorted(probes, key=lambda pair: pair[1].span.start if pair[1].span else 0):
        span, values = probe.span or range(at, at), probe.values(locals)
        report = b"".join(values) + _ZERO * (HOOK_VALUES - len(values)) + _I32_CONST + leb(number) + call
        pieces += [(range(at, span.start), None), (locals.keep(probe.operands), None)]
        pieces += [(span, number), (report, None)]
        at = span.stop
    return [*pieces, (range(at, body.stop), None)]
