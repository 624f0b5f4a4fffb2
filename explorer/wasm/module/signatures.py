"""The types of a module's functions, and which functions can be called other than by a `call`."""

from contextlib import suppress
from functools import cached_property

from explorer.binary.wasm import Module
from explorer.binary.wasm_module import vector
from explorer.core.errors import DecodeError
from explorer.core.reader import Reader
from explorer.wasm.module.declarations import Declarations, Signature

_V128, _ANY_REFERENCE = 0x7B, 0x63
_END, _REF_FUNC, _REF_NULL = 0x0B, 0xD2, 0xD0
_WITH_A_NUMBER = (0x23, 0x41, 0x42, _REF_NULL)
_IS_PASSIVE, _NAMES_ITS_TABLE, _HAS_EXPRESSIONS = 1, 2, 4
_LONG_REFERENCES = (0x63, 0x64)


class Signatures:
    """All references count as one type here, since an indirect call accepts a subtype."""

    def __init__(self, module: Module) -> None:
        self._module, self._declarations = module, Declarations(module)

    def of_type(self, index: int) -> Signature | None:
        return self._types[index] if index < len(self._types) else None

    def of_function(self, function: int) -> Signature | None:
        return self.of_type(self._type_indices[function]) if function < len(self._type_indices) else None

    def escapes(self, function: int) -> bool:
        """Whether an indirect call or the host could reach the function."""
        return self._escaping is None or function in self._escaping

    @cached_property
    def _types(self) -> list[Signature]:
        with suppress(DecodeError):
            return [Signature(*map(_without_subtypes, both)) for both in self._declarations.types]
        return []

    @cached_property
    def _type_indices(self) -> list[int]:
        with suppress(DecodeError):
            own = [reader.uleb128() for reader in vector(self._module.contents("function"))]
            return self._module.imported_function_types + own
        return []

    @cached_property
    def _escaping(self) -> set[int] | None:
        """None stands for any function."""
        with suppress(DecodeError):
            listed = map(_element_functions, vector(self._module.contents("element")))
            return self._declarations.entry_points.union(*listed)
        return None


def _without_subtypes(types: list[int]) -> list[int]:
    return [type if type >= _V128 else _ANY_REFERENCE for type in types]


def _element_functions(reader: Reader) -> list[int]:
    flags = reader.uleb128()
    if not flags & _IS_PASSIVE:
        if flags & _NAMES_ITS_TABLE:
            reader.uleb128()
        _expression_functions(reader)
    if flags & (_IS_PASSIVE | _NAMES_ITS_TABLE) and reader.unsigned(1) in _LONG_REFERENCES:
        reader.sleb128()
    if flags & _HAS_EXPRESSIONS:
        return [function for _ in vector(reader) for function in _expression_functions(reader)]
    return [reader.uleb128() for _ in vector(reader)]


def _expression_functions(reader: Reader) -> list[int]:
    functions = []
    while (opcode := reader.unsigned(1)) != _END:
        if opcode == _REF_FUNC:
            functions.append(reader.uleb128())
        elif opcode in _WITH_A_NUMBER:
            reader.sleb128()
    return functions
