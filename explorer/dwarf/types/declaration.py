"""Prints a layout as a declaration."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from explorer.core.layouts import GAP_KINDS, bits_text, offset_text
from explorer.dwarf.types.catalogue import Catalogue
from explorer.dwarf.types.layout_rows import BASES, Row

_ANONYMOUS = "{...}"
_INDENT = "    "
_WIDEST_ALIGNED = 64
_DEEPEST_INDENT = 32


class _Line(NamedTuple):
    """`row` is what the line gives the offset and size of."""

    depth: int
    text: str
    row: Row | None = None


def is_spelled_out(row: Row) -> bool:
    """A type without a name can only be shown by its members."""
    return (row.type or "").endswith(_ANONYMOUS)


class Declaration(NamedTuple):
    """All that printing a struct needs, so that it no longer depends on the file."""

    whole: Row
    declarators: dict[tuple[int, str | None], str]
    """Each member in C, by its type's id and its name."""
    bases: list[Row]
    """The direct ones, as they were declared."""
    is_rust: bool
    byte_bits: int


def read_declaration(catalogue: Catalogue, whole: Row) -> Declaration:
    """Gather what it takes to print a struct with any of these rows opened."""
    is_rust = bool(catalogue.shapes.is_rust[catalogue.index.unit[whole.struct]])
    rows = [] if is_rust else whole.descendants()
    members = {(row.type_entry, row.name) for row in rows if row.kind not in BASES}
    declarators = {(type, name): catalogue.types.declaration(type, name or "") for type, name in members}
    direct = set(catalogue.index.children(whole.struct).tolist())
    bases = {row.entry: row for row in whole.children if row.kind in BASES and row.entry in direct}
    ordered = [bases[entry] for entry in sorted(bases)]
    return Declaration(whole, declarators, ordered, is_rust, catalogue.shapes.byte_bits)


def declaration_lines(
    declared: Declaration, opens: Callable[[Row], bool], heading: str, summary: str, cache_line: int
) -> Iterator[tuple[str, int | None]]:
    """Yield the declaration's lines, each with the id of the member that it declares."""
    whole, is_rust, byte = declared.whole, declared.is_rust, declared.byte_bits
    lines = list(_body(declared, opens))
    texts = [_INDENT * min(line.depth + 1, _DEEPEST_INDENT) + line.text for line in lines]
    opening = _opening(declared.bases, heading)
    placed = [len(text) for text, line in zip(texts, lines, strict=True) if line.row]
    width = max(
        (length for length in [len(opening), *placed] if length <= _WIDEST_ALIGNED), default=_WIDEST_ALIGNED
    )
    digits = max(len(str(whole.bit_size // byte)) + 2, len("offset"))

    def commented(text: str, offset: str, size: str) -> str:
        return f"{text:<{width}}  /* {offset:>{digits}} {size:>{digits}} */"

    if len(opening) > width:
        yield opening, None
    if lines or len(opening) <= width:
        yield commented(opening if len(opening) <= width else "", "offset", "size"), None
    reached = 0
    for text, (_, _, row) in zip(texts, lines, strict=True):
        if row and (number := row.bit_offset // (byte * cache_line)) > reached:
            reached = number
            yield f"{_INDENT}/* ---- cache line {number}, from byte {number * cache_line} ---- */", None
        if row is None:
            yield text, None
        else:
            yield (
                commented(text, _amount(row.bit_offset, byte), _amount(row.bit_size, byte)),
                row.entry if row.entry >= 0 else None,
            )
    yield f"}}{'' if is_rust else ';'}  /* {summary} */", None


def enum_lines(enumerators: list[Row], heading: str, summary: str) -> list[tuple[str, int | None]]:
    """Return the declaration of a type that is no struct, each line with the id of its enumerator."""
    if not enumerators:
        return [(f"{heading};  /* {summary} */", None)]
    body = [
        (f"{_INDENT}{row.name} = {'?' if row.value is None else row.value},", row.entry)
        for row in enumerators
    ]
    return [(f"{heading} {{", None), *body, (f"}};  /* {summary} */", None)]


def _opening(bases: list[Row], heading: str) -> str:
    listed = ", ".join(f"{'virtual ' * (row.kind != 'base')}{row.type}" for row in bases)
    return f"{heading} : {listed} {{" if bases else f"{heading} {{"


def _amount(bits: int, byte_bits: int) -> str:
    return "?" if bits < 0 else offset_text(bits, byte_bits)


def _body(declared: Declaration, opens: Callable[[Row], bool]) -> Iterator[_Line]:
    closings: list[_Line] = []
    waiting = declared.whole.children[::-1]
    while waiting:
        row = waiting.pop()
        if row.children and row.kind != "variant" and not opens(row):
            row = replace(row, children=[])
        waiting += row.children[::-1]
        while closings and closings[-1].depth >= row.depth:
            yield closings.pop()
        opening, closing = _rust(row) if declared.is_rust else _c(declared, row)
        if row.kind in GAP_KINDS:
            opening = f"/* {row.kind}: {bits_text(row.bit_size, declared.byte_bits)} */"
        elif row.kind == "discriminant":
            opening = f"/* discriminant: {row.type} */"
        yield _Line(row.depth, opening, row)
        if row.children:
            closings.append(_Line(row.depth, closing))
    yield from reversed(closings)


def _c(declared: Declaration, row: Row) -> tuple[str, str]:
    """The row's line, and the one that closes its members."""
    if row.kind in BASES:
        return f"/* {row.kind} {row.type} */{' {' * bool(row.children)}", "}"
    if row.children:
        return (
            f"{(row.type or '').removesuffix(_ANONYMOUS).rstrip()} {{",
            f"}} {row.name};" if row.name else "};",
        )
    width = f" : {_amount(row.bit_size, 1)}" if row.is_bit_field else ""
    remark = f"  /* {row.note} */" if "discriminant" in (row.note or "") else ""
    return f"{declared.declarators[row.type_entry, row.name]}{width};{remark}", ""


def _rust(row: Row) -> tuple[str, str]:
    if row.kind == "variant":
        return f"{row.name}{' {' if row.children else ','}{f'  /* {row.note} */' * bool(row.note)}", "},"
    return f"{row.name}: {row.type}{' {' if row.children else ','}", "},"
