"""The functions of the usual allocators, known by their names and their parameters."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from explorer.binary.demangling import demangle
from explorer.binary.wasm import Module
from explorer.wasm.module.declarations import I32, I64
from explorer.wasm.module.signatures import Signatures


class Role(NamedTuple):
    """What a function does, and which of its parameters, counted from 0, hold what."""

    parameter_count: int
    size: tuple[int, ...] = ()
    """The parameters whose product is the size of the block that it returns."""
    frees: int | None = None
    stores_at: int | None = None
    """It stores the block's address here, where the others return it."""
    measures: int | None = None
    """It returns how many bytes of this block may be used."""


_C_ROLES = {
    "malloc": Role(1, (0,)),
    "valloc": Role(1, (0,)),
    "calloc": Role(2, (0, 1)),
    "realloc": Role(2, (1,), frees=0),
    "reallocarray": Role(3, (1, 2), frees=0),
    "aligned_alloc": Role(2, (1,)),
    "memalign": Role(2, (1,)),
    "posix_memalign": Role(3, (2,), stores_at=0),
    "free": Role(1, frees=0),
    "malloc_usable_size": Role(1, measures=0),
    "usable_size": Role(1, measures=0),
    # What a program takes with sbrk itself is a block that is never freed.
    "sbrk": Role(1, (0,)),
}
_RUST_ROLES = {
    "alloc": Role(2, (0,)),
    "alloc_zeroed": Role(2, (0,)),
    "realloc": Role(4, (3,), frees=0),
    "dealloc": Role(3, frees=0),
}
_ROLES = {
    prefix + name: role
    for prefixes, roles in (
        (("", "dl", "__libc_", "emscripten_builtin_", "emmalloc_", "mi_"), _C_ROLES),
        (("__rust_", "__rdl_", "__rg_"), _RUST_ROLES),
    )
    for prefix in prefixes
    for name, role in roles.items()
}
_MAY_BE_ONE = re.compile("alloc|free|memalign|sbrk|usable_size")
_RUST_NAMESPACE = re.compile(r"^(__rustc(\[\w+\])?|std::alloc::__default_lib_allocator)::")
_WELL_KNOWN = re.compile("(^|/)(dl|em|mi)malloc|^(emscripten_builtin_|__rdl_|sbrk$)")


def role_of(name: str | None) -> Role | None:
    if not name or not _MAY_BE_ONE.search(name):
        return None
    return _ROLES.get(_RUST_NAMESPACE.sub("", demangle(name)))


def find_allocators(module: Module) -> dict[int, Role]:
    """Return the role of each of the module's own allocator functions, by its index."""
    signatures, found = Signatures(module), {}
    for function in module.functions[module.imported_functions :]:
        role = role_of(function.name)
        signature = role and signatures.of_function(function.index)
        if not role or not signature or not set(signature.parameters) <= {I32, I64}:
            continue
        # Link-time optimisation may drop a parameter, or a result that no caller uses.
        if len(signature.parameters) == role.parameter_count and (signature.results or not role.size):
            found[function.index] = role
    return found


def heap_floor(module: Module, allocators: Iterable[int]) -> int:
    """Return an address below which no block lies. A well-known heap is above the data and the stack."""
    if not any(is_well_known(module.functions[function].name) for function in allocators):
        return 0
    placed = [segment for segment in module.segments if not segment.memory]
    ends = [segment.address + len(segment.data) for segment in placed if segment.address is not None]
    return max([module.stack_top or 0, *ends])


def is_well_known(name_or_file: str | None) -> bool:
    """Whether a function or a file is that of an allocator which takes whole pages for its heap."""
    return bool(name_or_file and _WELL_KNOWN.search(_RUST_NAMESPACE.sub("", name_or_file)))
