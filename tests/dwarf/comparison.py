"""Holds our entries and attributes against the oracle's."""

import posixpath
import re

from explorer.dwarf.attributes.expressions import UNREADABLE
from tests.dwarf import oracle

_ROW = re.compile(r'^ +\[0x(\w+), +0x(\w+)\)(?: "(.*?)")?(?: \[\d+\])?(?:: ?(.*))?$', re.MULTILINE)
_WORDS = re.compile(r"DW_OP_\w+|(?<!\w)[+-]?0x[0-9a-f]+|[+-]\d+|(?<![\w$])\d+\b")
# llvm-dwarfdump does not decode these, nor what follows them.
_BEYOND_THE_ORACLE = "<decoding error>"
_ADDRESSES = ("DW_OP_addr", "DW_OP_addrx", "DW_OP_GNU_addr_index", "DW_OP_constx", "DW_OP_GNU_const_index")
_THREAD_LOCAL = ("DW_OP_form_tls_address", "DW_OP_GNU_push_tls_address")


def tree_of(info):
    frame = info.entries
    return list(zip(frame.offset.tolist(), frame.depth.tolist(), frame.tag.tolist(), strict=True))


def names_of(info):
    return [name if isinstance(name, str) else None for name in info.entries.name.tolist()]


class Comparison:
    """`expected` holds the oracle's entries in the order of our ids."""

    def __init__(self, info, expected, shared_strings=b"", shared_offsets=None):
        self.info = info
        self.expected = expected
        self.shared_strings = shared_strings
        self.shared_offsets = shared_offsets
        self.compared = 0

    def check(self, ids):
        assert tree_of(self.info) == [(entry.offset, entry.depth, entry.tag) for entry in self.expected]
        for number in ids:
            ours, theirs = self.info.entry(number), self.expected[number]
            assert [(a.name, a.form) for a in ours.attributes.values()] == [
                (re.sub("unknown_", "0x", name), form) for name, form, _ in theirs.attributes
            ], (ours, theirs.body)
            for attribute, (*_, printed) in zip(ours.attributes.values(), theirs.attributes, strict=True):
                assert self._agrees(ours, attribute, printed), f"{ours}\n{attribute.name}: {printed}"
                self.compared += 1

    def _agrees(self, entry, attribute, printed):
        value = attribute.value
        match attribute.kind:
            case "string" if attribute.form in ("DW_FORM_GNU_strp_alt", "DW_FORM_strp_sup"):
                start = self._shared_offset(entry, attribute)
                return value.encode() == self.shared_strings[start:].partition(b"\0")[0]
            case "string":
                return value == oracle.unquote(printed)
            case "reference":
                return self._same_target(entry, attribute, printed)
            case "flag":
                return value == (printed not in ("0x00", "false"))
            case "file":
                return self._same_file(attribute, printed)
            case "enumeration":
                return value == printed
            case "address" if "addr" in attribute.form:
                return self._same_address(entry, value, printed)
            case "address":
                return (
                    value == entry["low_pc"].value + int(printed, 0) == entry["low_pc"].value + attribute.raw
                )
            case "block":
                return value == bytes.fromhex(re.sub(r"<\w+>", "", printed))
            case "constant" if isinstance(attribute.raw, bytes):
                return attribute.raw == bytes.fromhex(re.sub(r"<\w+>", "", printed))
            case "constant" if isinstance(value, float):
                return attribute.raw == int(printed, 0)
            case "constant" | "offset":
                stored = int(printed.split()[0], 0)
                # The type's width gives a constant its sign, which the oracle does not apply.
                is_same = any(
                    (value - stored) % 2**bits == 0 and abs(value) < 2**bits for bits in (8, 16, 32, 64)
                )
                is_typed = attribute.name.endswith(("_value", "_bound", "bit_offset", "_count"))
                return (value == stored or (is_typed and is_same)) and attribute.raw % 2**64 == stored % 2**64
            case "expression":
                return self._same_expression(entry, value, printed)
            case "ranges" | "locations":
                return self._same_list(entry, value, printed)
        # Only a file that is missing may leave a value unknown.
        return attribute.kind == "unknown" and ("alt" in attribute.form or self._is_split(entry))

    def _shared_offset(self, entry, attribute):
        printed = self.shared_offsets[attribute.span.start]
        # readelf 2.40 takes the forms of version 5 to count from the unit.
        is_shifted = (
            "sup" in attribute.form and printed - attribute.raw == self.expected[entry.id].unit.offset
        )
        return attribute.raw if is_shifted else printed

    def _is_split(self, entry):
        return entry.section.endswith(".dwo")

    def _same_file(self, attribute, printed):
        if (path := oracle.unquote(printed)) is None:
            return attribute.raw == int(printed, 0)
        # The oracle puts the compilation directory before directory 0, which is that directory.
        ours, theirs = (posixpath.normpath(text.replace("\\", "/")) for text in (attribute.value, path))
        return ours == theirs or (not ours.startswith("/") and theirs.endswith("/" + ours))

    def _same_target(self, entry, attribute, printed):
        target, ours = self.expected[attribute.target], self.info.entry(attribute.target)
        if attribute.form == "DW_FORM_ref_sig8":
            unit = target.unit
            place = (unit.field("type_signature"), unit.offset + unit.field("type_offset"))
            return place == (int(printed.split()[0], 16), target.offset)
        if attribute.form in ("DW_FORM_GNU_ref_alt", "DW_FORM_ref_sup4"):
            return ours.source != entry.source and target.offset == self._shared_offset(entry, attribute)
        is_near = (
            ours.source == entry.source if attribute.form == "DW_FORM_ref_addr" else ours.unit == entry.unit
        )
        return is_near and target.offset == oracle.referenced_offset(printed)

    def _place(self, entry, address):
        """The section, if the file is an object, and the address as the oracle counts it."""
        binary = self.info.index.binary_of(entry.unit)
        if binary.format == "mach-o" and binary.is_object:
            return None, address - binary.placed[0].address
        place = binary.place(address) if binary.has_provisional_addresses else None
        return (place[0].name, place[1]) if place else (None, address)

    def _same_address(self, entry, address, printed):
        if "<unresolved>" in printed:
            return self._is_split(entry)
        number, section = re.search(r'0x(\w+)(?: "(.*?)")?(?: \[\d+\]| \(dead code\))?$', printed).groups()
        ours = self._place(entry, address)
        return ours[1] == int(number, 16) and (section is None or ours[0] in (None, section))

    def _same_list(self, entry, rows, printed):
        if self._is_split(entry):
            expressions = [line.partition("): ")[2] for line in printed.splitlines() if "): " in line]
            located = [row for row in rows if row.expression is not None]
            lengths = [int(length, 16) for length in re.findall(r"startx_length +\(\w+, (\w+)", printed)]
            if len(lengths) == len(rows) and rows and rows[0].low is not None:
                assert lengths == [row.high - row.low for row in rows]
            pairs = zip(located, expressions, strict=True)
            return all(self._same_expression(entry, row.expression, text) for row, text in pairs)
        theirs = _ROW.findall(printed)
        rows = [row for row in rows if "discarded" not in row.text]
        tombstone = 256 ** int(self.info.units.address_size[entry.unit]) - 2
        theirs = [row for row in theirs if int(row[0], 16) < tombstone]
        return len(rows) == len(theirs) and all(
            self._place(entry, row.low)[1] == int(low, 16)
            and self._place(entry, row.low)[0] in (None, section or self._place(entry, row.low)[0])
            and row.high - row.low == int(high, 16) - int(low, 16)
            and (row.expression is None or self._same_expression(entry, row.expression, expression))
            for row, (low, high, section, expression) in zip(rows, theirs, strict=True)
        )

    def _same_expression(self, entry, operations, printed):
        if printed.startswith("<0x"):
            return not any(operation.name == UNREADABLE for operation in operations)
        printed, is_cut, _ = printed.partition(_BEYOND_THE_ORACLE)
        printed = re.sub(r'"[^"]*"|\(0x\w+ ->|(?<= )[A-Z]\w*(?<!\bDW_OP)(?![\w(])', _keep_operations, printed)
        theirs = [word if word.startswith("DW") else int(word, 0) for word in _WORDS.findall(printed)]
        ours = list(self._words(entry, operations))
        ours = ours[: len(theirs)] if is_cut else ours
        return len(ours) == len(theirs) and all(
            word in (other, ...) for word, other in zip(ours, theirs, strict=True)
        )

    def _words(self, entry, operations):
        """Names and operands in the oracle's order; an ellipsis for what it prints in another guise."""
        # It leaves the operands in an object unrelocated; another test holds them against the symbols.
        is_object = self.info.index.binary_of(entry.unit).is_object
        is_thread_local = any(operation.name in _THREAD_LOCAL for operation in operations)
        for operation in operations:
            yield operation.name
            for number, operand in enumerate(operation.operands):
                if isinstance(operand, tuple):
                    yield from self._words(entry, operand)
                elif isinstance(operand, bytes):
                    yield from (len(operand), *operand)
                elif operation.name in _ADDRESSES or is_thread_local:
                    yield ... if is_object or operation.name in _ADDRESSES[1:] else operand
                elif operation.target is not None and operand == operation.target:
                    yield ... if is_object and "implicit" in operation.name else self.expected[operand].offset
                elif number > 0 or not operation.name.endswith(("regx", "regval_type")):
                    yield operand or 0


def _keep_operations(match):
    return match[0] if match[0].startswith("DW_OP") else ""
