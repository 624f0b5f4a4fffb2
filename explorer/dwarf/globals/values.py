"""The values that global variables start with, read from the file by type."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.binary.initial_memory import InitialMemory
from explorer.binary.relocation_kinds import EM_386, EM_PPC, EM_PPC64, EM_X86_64
from explorer.core.errors import ExplorerError
from explorer.dwarf.addresses.symbols import AddressNames
from explorer.dwarf.attributes.typed_constants import ATE_FLOAT, scalar_types
from explorer.dwarf.globals.number_text import LONGEST_STRING, enumerator_texts, float_texts, integers, quoted
from explorer.dwarf.globals.pointer_text import Pointees, VariablesAt, reference
from explorer.dwarf.types import shape_records as sr
from explorer.dwarf.types.bulk_names import mixed, types_of
from explorer.dwarf.types.catalogue import Catalogue, Strings
from explorer.dwarf.types.enumerators import ENUM

# How the bytes of a type are read.
_NONE, _INTEGER, _BOOLEAN, _CHARACTER, _ENUMERATOR, _POINTER, _TEXT_POINTER = range(7)
_FLOAT, _X87, _BRAIN_FLOAT, _COMPLEX, _X87_COMPLEX, _STRING = range(7, 13)
_ATE_BOOLEAN, _ATE_COMPLEX, _END_BIG, _END_LITTLE = 2, 3, 1, 2
_WIDEST = 32
_PIECE = 1 << 14
_NEEDED = ("address", "byte_size", "bit_offset", "bit_size", "type_entry", "storage")

_FIELD = np.dtype(
    [
        ("address", np.uint64),
        ("width", np.int64),  # in bytes of 8 bits
        ("first_bit", np.int64),
        ("bits", np.int64),
        ("bare", np.int64),
        ("form", np.int8),
        ("is_signed", bool),
        ("is_big", bool),
        ("is_zero", bool),  # the file has no bytes for it, and the loader clears it
    ]
)


class InitialValues:
    """Reads the rows of `globals` from the files that were opened."""

    def __init__(self, catalogue: Catalogue, names: AddressNames, variables_at: VariablesAt) -> None:
        self._catalogue, self._binary = catalogue, names.opened[0]
        self._unit_bytes = catalogue.shapes.byte_bits // 8
        self._memory = InitialMemory(names.opened, self._unit_bytes)
        self._pointees = Pointees(self._memory, names, variables_at)

    def of(self, rows: pd.DataFrame) -> Strings:
        """Return each row's value as text. It is missing for a struct, and if the file lacks it."""
        if lacking := [name for name in _NEEDED if name not in rows]:
            raise ExplorerError(f"initial_values takes rows of globals(), and these have no {lacking[0]}")
        fields, memory = self._fields(rows), self._memory
        is_stored = fields["is_zero"] | (memory.room(fields["address"]) >= fields["width"])
        fixups = np.where(fields["is_zero"], -1, memory.fixups_in(fields["address"], fields["width"]))
        is_pointer = np.isin(fields["form"], (_POINTER, _TEXT_POINTER))
        is_plain = is_stored & (fields["form"] != _NONE) & (fixups < 0) & (memory.has_pointers | ~is_pointer)
        texts = np.full(len(rows), None)
        plain = np.flatnonzero(is_plain)
        alike = fields[plain]
        # Strings of any length are read together.
        shapes = (alike[name] * (alike["form"] != _STRING) for name in ("width", "bits"))
        keys = mixed(*shapes, *(alike[name] for name in ("first_bit", "form", "is_signed", "is_big")))
        for group in pd.Series(plain).groupby(keys, sort=False).indices.values():
            texts[plain[group]] = self._read(alike[group])
        relocated = np.flatnonzero(is_stored & (fixups >= 0) & (is_pointer | (fields["form"] == _INTEGER)))
        texts[relocated] = self._relocated(fields[relocated], memory.fixups[fixups[relocated]])
        return pd.array(texts, "str")

    def _fields(self, rows: pd.DataFrame) -> np.ndarray:
        def numbers(name: str, otherwise: int) -> np.ndarray:
            return rows[name].to_numpy(np.int64, na_value=otherwise)

        codes, types = pd.factorize(numbers("type_entry", -1))
        fields = self._forms(types)[codes]
        fields["address"] = rows["address"].to_numpy(np.uint64, na_value=0)
        fields["width"], fields["first_bit"] = (
            numbers("byte_size", 0) * self._unit_bytes,
            numbers("bit_offset", 0),
        )
        fields["bits"] = np.where(rows["bit_size"].isna(), 8 * fields["width"], numbers("bit_size", 0))
        is_placed = rows["address"].notna().to_numpy(copy=True)
        is_local = (rows["storage"] == "thread-local").to_numpy()
        if is_local.any() and (template := self._memory.thread_template()):
            offsets = rows["storage_offset"][is_local].to_numpy(np.uint64)
            fields["address"][is_local] = offsets + np.uint64(template.address)
            fields["is_zero"][is_local] = offsets >= template.length
            is_placed |= is_local
        is_readable = (fields["bits"] > 0) & ((fields["width"] <= _WIDEST) | (fields["form"] == _STRING))
        fields["form"][~(is_placed & is_readable)] = _NONE
        return fields

    def _forms(self, types: np.ndarray) -> np.ndarray:
        """Return a `_FIELD` for each type, with what the type alone settles."""
        catalogue, index, machine = self._catalogue, self._catalogue.index, self._binary.machine
        shapes, forms = catalogue.shapes.of(types), np.zeros(len(types), _FIELD)
        bare, roles = shapes["bare"].astype(np.int64), shapes["role"]
        inner = np.where((roles == sr.POINTER) | (roles == sr.ARRAY), types_of(index, bare).clip(-1), -1)
        holds_text = index.column(catalogue.shapes.of(inner, "bare"), "name").equals(b"char")
        is_flat = index.end[bare.clip(0)] <= bare + 2 if len(index) else False
        encodings, is_integer = np.zeros(len(types), np.int64), np.zeros(len(types), bool)
        scalars = np.flatnonzero(roles == sr.SCALAR)
        found = scalar_types(index, bare[scalars])
        encodings[scalars], is_integer[scalars] = found.encoding, found.is_integer
        forms["is_signed"][scalars] = found.is_signed
        names = pd.Series(index.names(np.where(roles == sr.SCALAR, bare, -1)))
        is_float, is_complex = encodings == ATE_FLOAT, encodings == _ATE_COMPLEX
        is_wide = (shapes["bit_size"] > 64 * (1 + is_complex)) & ~names.str.contains("128").to_numpy()
        is_x87 = is_wide & (machine in (EM_386, EM_X86_64))
        choices = {
            # PowerPC's long double is a pair of doubles or binary128, and DWARF does not say which.
            _NONE: (is_float | is_complex) & is_wide & (machine in (EM_PPC, EM_PPC64)),
            _ENUMERATOR: index.tags_of(bare) == ENUM,
            _BOOLEAN: encodings == _ATE_BOOLEAN,
            _CHARACTER: is_integer & (names == "char").to_numpy(),
            _INTEGER: is_integer,
            _BRAIN_FLOAT: is_float & names.str.contains("bf16|bfloat").to_numpy(),
            _X87: is_float & is_x87,
            _FLOAT: is_float,
            _X87_COMPLEX: is_complex & is_x87,
            _COMPLEX: is_complex,
            _TEXT_POINTER: (roles == sr.POINTER) & holds_text,
            _POINTER: roles == sr.POINTER,
            _STRING: (roles == sr.ARRAY) & holds_text & is_flat & (self._unit_bytes == 1),
        }
        forms["form"], forms["bare"] = np.select(list(choices.values()), list(choices), _NONE), bare
        stated = index.column(bare, "endianity").constant()
        forms["is_big"] = (stated == _END_BIG) | ((stated != _END_LITTLE) & (self._binary.order == "big"))
        return forms

    def _stored(self, fields: np.ndarray, width: int) -> np.ndarray:
        return self._memory.read(fields["address"], width) * ~fields["is_zero"][:, None]

    def _integers(self, fields: np.ndarray, is_signed: bool) -> np.ndarray:
        width, first_bit, bits, is_big = fields[["width", "first_bit", "bits", "is_big"]][0].tolist()
        return integers(
            self._stored(fields, width), "big" if is_big else "little", first_bit, bits, is_signed
        )

    def _read(self, fields: np.ndarray) -> Any:
        """Return the values of some fields that are all read in the same way."""
        form, width, is_signed, is_big = fields[["form", "width", "is_signed", "is_big"]][0].tolist()
        if form == _STRING:
            return [
                text
                for start in range(0, len(fields), _PIECE)
                for text in self._strings(fields[start:][:_PIECE])
            ]
        if form >= _FLOAT:
            return _floats(self._stored(fields, width), form, is_big)
        numbers = self._integers(fields, is_signed)
        if form == _ENUMERATOR:
            return enumerator_texts(self._catalogue.index, fields["bare"], numbers, int(fields["bits"][0]))
        if form in (_POINTER, _TEXT_POINTER):
            return self._pointers(fields, numbers)
        codes, distinct = pd.factorize(numbers)
        return np.array([_integer_text(number, form) for number in distinct.tolist()], object)[codes]

    def _pointers(self, fields: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Return the values of pointers that no relocation touches."""
        texts, binary = np.full(len(fields), "NULL", object), self._binary
        rows, width = np.flatnonzero(numbers), fields["width"][0]
        index, first = self._catalogue.index, fields["bare"][rows]
        # A function pointer of Wasm counts the rows of a table. A short pointer, as on AVR, omits its space.
        is_code = self._catalogue.shapes.of(types_of(index, first).clip(-1), "role") == sr.FUNCTION
        is_address = ~is_code | binary.sections_are_in_memory
        is_address &= binary.address_size <= width <= 8 and not binary.is_object
        texts[rows[~is_address]] = [f"{number:#x}" for number in numbers[rows[~is_address]].tolist()]
        if len(rows := rows[is_address]):
            texts[rows] = self._pointees.texts(numbers[rows], fields["form"][0] == _TEXT_POINTER)
        return texts

    def _relocated(self, fields: np.ndarray, fixups: np.ndarray) -> np.ndarray:
        """Return the values of fields that a relocation touches. Only one that fills the field gives any."""
        texts, targets = np.full(len(fields), None), fixups["target"].copy()
        is_filled = fixups["is_understood"] & (fixups["address"] == fields["address"])
        is_filled &= (fixups["byte_size"] == fields["width"]) & (fields["bits"] == 8 * fields["width"])
        for width in np.unique(fields["width"][is_filled & fixups["adds_contents"]]):
            rows = np.flatnonzero(is_filled & fixups["adds_contents"] & (fields["width"] == width))
            targets[rows] += self._integers(fields[rows], True).view(np.uint64)
        is_external = fixups["external"] >= 0
        for row in np.flatnonzero(is_filled & is_external).tolist():
            name = self._memory.externals[fixups["external"][row]]
            texts[row] = reference(name, int(targets.view(np.int64)[row]))
        targets &= np.uint64((1 << 8 * self._binary.address_size) - 1)
        for to_text in (False, True):
            rows = np.flatnonzero(is_filled & ~is_external & ((fields["form"] == _TEXT_POINTER) == to_text))
            if len(rows):
                texts[rows] = self._pointees.texts(targets[rows], to_text)
        return texts

    def _strings(self, fields: np.ndarray) -> list[str]:
        found = []
        # One byte more shows whether a long array's string goes on.
        for stored, width in zip(
            self._stored(fields, LONGEST_STRING + 1), fields["width"].tolist(), strict=True
        ):
            text = stored[:width].tobytes().rstrip(b"\0")
            found.append(quoted(text[:LONGEST_STRING], len(text) <= LONGEST_STRING))
        return found


def _integer_text(number: int, form: int) -> str:
    if form == _BOOLEAN and number in (0, 1):
        return "true" if number else "false"
    return f"{number} {chr(number)!r}" if form == _CHARACTER and 32 <= number < 127 else str(number)


def _floats(stored: np.ndarray, form: int, is_big: bool) -> list[str | None]:
    if form == _BRAIN_FLOAT:
        # It is the upper half of a float.
        stored = np.pad(stored, ((0, 0), (0, 2) if is_big else (2, 0)))
    if form < _COMPLEX:
        return float_texts(stored, "big" if is_big else "little", form == _X87)
    part = _X87 if form == _X87_COMPLEX else _FLOAT
    reals, imaginaries = (_floats(half, part, is_big) for half in np.array_split(stored, 2, axis=1))
    return [real and other and f"{real} + {other}i" for real, other in zip(reals, imaginaries, strict=True)]
