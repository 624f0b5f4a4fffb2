"""Writes types as C and C++ declare them, such as `int (*row)[4]`."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from explorer.core.limits import NESTING
from explorer.dwarf.index.attribute_column import Stored
from explorer.dwarf.index.index import Index
from explorer.dwarf.names.qualified import KEYWORDS, scope_prefixes, scopes
from explorer.dwarf.spec import forms
from explorer.dwarf.spec.array_bounds import dimension_length, first_index
from explorer.dwarf.spec.attributes import attribute_code
from explorer.dwarf.spec.tags import tag_code, tag_name

VOID, UNKNOWN = -1, -2

_QUALIFIERS = {
    tag_code(f"{name}_type"): word
    for name, word in (
        *[("const", "const"), ("volatile", "volatile"), ("restrict", "restrict"), ("atomic", "_Atomic")],
        *[("immutable", "immutable"), ("shared", "shared"), ("packed", "packed")],
    )
}
_MEMBER_POINTER, _ARRAY = tag_code("ptr_to_member_type"), tag_code("array_type")
_POINTERS = {
    tag_code("pointer_type"): "*",
    tag_code("reference_type"): "&",
    tag_code("rvalue_reference_type"): "&&",
    _MEMBER_POINTER: "::*",
}
_FUNCTIONS = (tag_code("subroutine_type"), tag_code("subprogram"), tag_code("inlined_subroutine"))
_PARAMETER, _ELLIPSIS = tag_code("formal_parameter"), tag_code("unspecified_parameters")
SPELLED_FROM_PARTS = (*_QUALIFIERS, *_POINTERS, *_FUNCTIONS, _ARRAY)
_STRING = tag_code("string_type")
_CONTAINERS = {tag_code("set_type"): "set of ", tag_code("file_type"): "file of "}
_PACK = tag_code("GNU_formal_parameter_pack")
_DIMENSIONS = (tag_code("subrange_type"), tag_code("generic_subrange"), tag_code("enumeration_type"))
_LINKS = tuple(map(attribute_code, ("abstract_origin", "specification", "signature")))

C_LANGUAGES = {f"DW_LANG_{name}" for name in ("C", "C89", "C99", "C11", "C17", "ObjC", "OpenCL", "UPC")}

# Types that hold each other can spell out to any length, so past these the rest is shown as an ellipsis.
_DEEPEST = 32
_LONGEST = 4000
_REMEMBERED = 1 << 16
MOST_AROUND_THIS = 6  # pointers and qualifiers, in the type of a method's `this`


class _Run(NamedTuple):
    """What `length` arrays and qualifiers in a row add to a declaration, and the type that follows them."""

    brackets: str
    qualifiers: frozenset[str]
    length: int
    end: int


class TypeNames:
    """Spells the types of one index. Without `keeps_typedefs`, it spells what each typedef stands for."""

    def __init__(self, index: Index, keeps_typedefs: bool = True) -> None:
        self._index = index
        self.keeps_typedefs = keeps_typedefs
        self._passed_tag = None if keeps_typedefs else tag_code("typedef")
        self._own: Callable[[int], dict[int, Stored]] = lru_cache(1024)(
            lambda entry: dict(index.stored(entry))
        )
        self._names: dict[int, str] = {}
        self._runs: dict[int, _Run] = {}
        self._prefixes = {-1: ""}

    def __reduce__(self) -> tuple[type, tuple[Index, bool]]:
        return TypeNames, (self._index, self.keeps_typedefs)

    def type_name(self, type_id: int) -> str:
        """The name of a type; -1 is `void`."""
        if len(self._names) > _REMEMBERED:
            self._names.clear()
            self._runs = {}
            self._prefixes = {-1: ""}
        return self._name(int(type_id), 0)

    def declaration(self, type_id: int, name: str) -> str:
        """`name` declared to have a type."""
        return self._declare(int(type_id), name, 0)

    def parameters(self, function: int) -> str:
        """Return a function's parameter list, such as `(int, char *) const`."""
        return self._parameters(function, 0)

    def type_of(self, entry: int, attribute: str = "type") -> int:
        """The id of an entry's type, own or inherited, or else `VOID` or `UNKNOWN`."""
        stored = self._find(entry, attribute)
        return VOID if stored is None else stored.value if stored.kind == forms.REFERENCE else UNKNOWN

    def is_type(self, entry: int) -> bool:
        """Functions count, since each spells a type."""
        tag = int(self._index.tag[entry])
        return tag in _FUNCTIONS or tag_name(tag).endswith(("_type", "_typedef", "_template_alias"))

    def summary(self, entry: int) -> str:
        """The type that stands beside an entry in a tree: a function's signature, a variable's type."""
        if int(self._index.tag[entry]) in SPELLED_FROM_PARTS:
            return self.type_name(entry)
        return "" if (found := self.type_of(entry)) == VOID else self.type_name(found)

    def qualified_name(self, entry: int) -> str | None:
        stored = self._find(entry, "name")
        name = None if stored is None else self._index.string(stored)
        if name is None or (self._index.depth[entry] <= 1 and self._own(entry).keys().isdisjoint(_LINKS)):
            return name
        scope = int(scopes(self._index, [entry])[0])
        if (prefix := self._prefixes.get(scope)) is None:
            self._prefixes[scope] = prefix = scope_prefixes(self._index, np.array([scope]))[0].as_py()
        return prefix + name

    def language(self, entry: int) -> str:
        return self._index.languages[self._index.unit[entry]]

    def dimensions(self, array: int) -> list[int | None]:
        """An array's lengths, outermost first; None for one that is open or known only at run time."""
        children = self._children(array)
        return [self._length(child) for child in children if self._index.tag[child] in _DIMENSIONS] or [None]

    def _children(self, entry: int) -> list[int]:
        children: list[int] = self._index.children(entry).tolist()
        return children

    def _find(self, entry: int, attribute: str, inherit: bool = True) -> Stored | None:
        own = self._own(entry)
        stored = own.get(attribute_code(attribute))
        if stored is None and inherit and not own.keys().isdisjoint(_LINKS):
            column = self._index.column([entry], attribute, inherit=True)
            return column.row(0) if column.present[0] else None
        return stored

    def _constant(self, entry: int, attribute: str) -> int | None:
        if (stored := self._find(entry, attribute)) is None:
            return None
        return stored.value if forms.CONSTANT <= stored.kind <= forms.FLAG else None

    def _length(self, dimension: int) -> int | None:
        found = (self._find(dimension, name) for name in ("count", "lower_bound", "upper_bound"))
        count, lower, upper = ((forms.ABSENT, 0) if one is None else (one.kind, one.value) for one in found)
        address_size = int(self._index.units["address_size"][self._index.unit[dimension]])
        length = dimension_length(count, lower, upper, first_index(self.language(dimension)), address_size)
        return length if length >= 0 else None

    def _name(self, type_id: int, depth: int) -> str:
        if (name := self._names.get(type_id)) is None:
            if depth > _DEEPEST:
                return "…"
            self._names[type_id] = name = self._declare(type_id, "", depth)
        return name[:_LONGEST] + "…" if depth and len(name) > _LONGEST else name

    def _declare(self, current: int, declarator: str, depth: int) -> str:
        """Work from the declared name outwards, as C reads."""
        qualifiers: set[str] = set()
        seen: set[int] = set()
        after_pointer, length = False, 0
        while current >= 0 and current not in seen:
            seen.add(current)
            if length > NESTING.most:
                raise NESTING.error(f"the type at entry {current}")
            if not after_pointer and (run := self._run(current, must_read=length > _DEEPEST)):
                declarator, current, length = declarator + run.brackets, run.end, length + run.length
                qualifiers |= run.qualifiers
                continue
            length += 1
            tag = int(self._index.tag[current])
            if tag in _QUALIFIERS:
                qualifiers.add(_QUALIFIERS[tag])
            elif tag == self._passed_tag:
                pass
            elif self._is_spelled_whole(current, tag):
                return _join(
                    " ".join([*sorted(qualifiers), self._base_name(current, tag, depth)]), declarator
                )
            elif tag in _POINTERS:
                owner = (
                    self._name(self.type_of(current, "containing_type"), depth + 1)
                    if tag == _MEMBER_POINTER
                    else ""
                )
                words = " ".join(sorted(qualifiers))
                declarator = owner + _POINTERS[tag] + (_join(words, declarator) if words else declarator)
                qualifiers, after_pointer = set(), True
            else:
                declarator = f"({declarator})" if after_pointer else declarator
                declarator += self._brackets(current) if tag == _ARRAY else self._parameters(current, depth)
                after_pointer = False
            current = self.type_of(current)
        base = {VOID: "void", UNKNOWN: "<unknown>"}.get(current, "<cycle>")
        return _join(" ".join([*sorted(qualifiers), base]), declarator)

    def _run(self, first: int, must_read: bool) -> _Run | None:
        """Long runs are remembered, since naming each array of a nest would otherwise walk all below it."""
        runs = self._runs
        if must_read:
            tags: dict[int, int] = {}
            current = first
            while current >= 0 and current not in runs and current not in tags and len(tags) <= NESTING.most:
                tag = int(self._index.tag[current])
                if tag not in _QUALIFIERS and (tag != _ARRAY or self._is_spelled_whole(current, tag)):
                    break
                tags[current], current = tag, self.type_of(current)
            brackets, qualifiers, length, end = runs.get(current, ("", frozenset(), 0, current))
            for entry, tag in reversed(tags.items()):
                if tag == _ARRAY:
                    brackets = self._brackets(entry) + brackets
                else:
                    qualifiers |= {_QUALIFIERS[tag]}
                runs[entry] = _Run(brackets, qualifiers, length := length + 1, end)
        return runs.get(first)

    def _is_spelled_whole(self, entry: int, tag: int) -> bool:
        if tag in _POINTERS or tag == _ARRAY:
            # Rust, Go and Ada name such types. A C++ compiler's name for one is only a hint.
            language = self.language(entry)
            is_named = self._find(entry, "name") is not None and "C_plus_plus" not in language
            return is_named or (tag == _ARRAY and language == "DW_LANG_Rust")
        return tag not in _FUNCTIONS

    def _base_name(self, entry: int, tag: int, depth: int) -> str:
        name, keyword = self.qualified_name(entry), KEYWORDS.get(tag)
        if name is not None:
            return f"{keyword} {name}" if keyword and self.language(entry) in C_LANGUAGES else name
        if tag == _ARRAY:
            return f"[{self._name(self.type_of(entry), depth + 1)}; {self.dimensions(entry)[0] or 0}]"
        if tag == _STRING:
            return f"character(len={self._constant(entry, 'byte_size') or '*'})"
        if self._find(entry, "name") is not None:
            return f"{keyword or ''} <unknown>".lstrip()
        if keyword:
            return f"{keyword} {{...}}"
        if (inner := self.type_of(entry)) != VOID:
            return _CONTAINERS.get(tag, "") + self._name(inner, depth + 1)
        return "void" if tag == tag_code("unspecified_type") else f"<{tag_name(tag)}>"

    def _brackets(self, array: int) -> str:
        return "".join("[]" if length is None else f"[{length}]" for length in self.dimensions(array))

    def _parameters(self, function: int, depth: int) -> str:
        index = self._index
        # A concrete instance may leave out the parameters that were optimised away.
        origin = self._find(function, "abstract_origin", inherit=False)
        children = self._children(origin.value if origin and origin.kind == forms.REFERENCE else function)
        is_c, is_prototyped = self.language(function) in C_LANGUAGES, self._constant(function, "prototyped")
        names, suffix, room = [], "", _LONGEST
        for child in (inner for outer in children for inner in self._unpacked(outer)):
            if room < 0:
                names.append("…")
                break
            tag = int(index.tag[child])
            if tag == _ELLIPSIS and (is_prototyped or not is_c):
                names.append("...")
            elif tag == _PARAMETER and not self._constant(child, "artificial"):
                names.append(self._name(self.type_of(child), depth + 1))
                room -= len(names[-1]) + 2
            elif tag == _PARAMETER and not names:
                suffix = suffix or self._object_qualifiers(child)
        suffix += " &" if self._constant(function, "reference") else ""
        suffix += " &&" if self._constant(function, "rvalue_reference") else ""
        return f"({', '.join(names) or ('void' if is_c and is_prototyped else '')}){suffix}"

    def _unpacked(self, entry: int) -> list[int]:
        return self._children(entry) if self._index.tag[entry] == _PACK else [entry]

    def _object_qualifiers(self, this: int) -> str:
        """A method is const if its `this` points to const."""
        words, current, pointers = [], this, 0
        for _ in range(MOST_AROUND_THIS):
            current = self.type_of(current)
            tag = int(self._index.tag[current]) if current >= 0 else 0
            pointers += tag in _POINTERS
            if pointers > 1 or (tag not in _POINTERS and tag not in _QUALIFIERS):
                break
            if pointers and tag in _QUALIFIERS:
                words.append(f" {_QUALIFIERS[tag]}")
        return "".join(sorted(words))


def _join(left: str, declarator: str) -> str:
    return left + declarator if not declarator or declarator.startswith("[") else f"{left} {declarator}"
