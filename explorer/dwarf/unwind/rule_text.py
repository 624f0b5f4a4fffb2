"""Writes unwind rules in the notation of variables' locations."""

from explorer.binary import Binary
from explorer.core.reader import Reader
from explorer.dwarf.addresses.location_text import CFA, Term, formula
from explorer.dwarf.attributes.expressions import Operation, read_plain_expression
from explorer.dwarf.spec import frame_instructions as cfi
from explorer.dwarf.spec.registers import register_name
from explorer.dwarf.unwind import rule_scan
from explorer.dwarf.unwind.tables import UnwindTable, UnwindTables

_WORDS = {cfi.NO_RULE: None, cfi.UNDEFINED: "undefined", cfi.SAME_VALUE: "same"}


class RuleWriter:
    """Turns the rules of `rule_scan` into text for one table."""

    def __init__(self, table: UnwindTable) -> None:
        self._table, self._binary = table, table.binaries[0]
        self._expressions: dict[bytes, tuple[Operation, ...]] = {}

    def register(self, number: int) -> str:
        return register_name(self._binary.machine, number)

    def expression(self, position: int) -> tuple[Operation, ...]:
        """Return the expression whose length is stored at a position."""
        reader = Reader(self._table.data.data, position)
        stored = reader.take(reader.uleb128())
        if stored not in self._expressions:
            self._expressions[stored] = read_plain_expression(self._binary, stored)
        return self._expressions[stored]

    def cfa(self, rule: int, offset: int) -> Term | None:
        """Return how the CFA is worked out, or None if that is not known."""
        kind, value = rule & rule_scan.KIND_MASK, rule >> rule_scan.KIND_BITS
        if kind == cfi.REGISTER:
            return Term(self.register(value), offset)
        return formula(self.expression(value), self._binary.order) if kind else None

    def saved(self, rule: int) -> str | None:
        """Return where the caller's value of a register is, or None if it has no rule."""
        kind, value = rule & rule_scan.KIND_MASK, rule >> rule_scan.KIND_BITS
        if kind in _WORDS:
            return _WORDS[kind]
        if kind == cfi.REGISTER:
            return self.register(value)
        if kind in (cfi.OFFSET, cfi.VAL_OFFSET):
            term = CFA._replace(offset=value)
        else:
            term = formula(self.expression(value), self._binary.order, CFA)
        return f"[{term.text}]" if kind in (cfi.OFFSET, cfi.EXPRESSION) else f"= {term.text}"


def cfa_at(tables: UnwindTables, binary: Binary, address: int) -> Term | None:
    """Return how the CFA is worked out at an address, or None if no rule says."""
    table = tables.of(binary)
    if table is None or not len(fdes := table.around(address)):
        return None
    rows, rules, *_ = table.run(fdes).results
    row = rows["low"].searchsorted(address - int(fdes["low"][0]), "right") - 1
    return RuleWriter(table).cfa(int(rules[rule_scan.CFA_RULE, row]), int(rules[rule_scan.CFA_OFFSET, row]))
