"""C++ and Rust symbol names as they read in source."""

import re

# The library would also try older schemes, which mistake C names with two underscores for their own.
_MANGLED = re.compile(r"(_Z|_R[A-Z])[^@]*")
_TABLE = re.compile(r"\{(vtable|vtt)\((.*)\)\}")
_THUNK = re.compile(r"\{virtual override thunk\(\{(virtual )?offset\([^)]*\)\}, (?!\{)(.*)\)\}")
_TABLE_NAMES = {"vtable": "vtable", "vtt": "VTT"}


def demangle(name: str, *, signature: bool = True) -> str:
    """Return a mangled C++ or Rust name as source code spells it. Any other name is returned as it is.

    Without `signature`, the parameters and the return type are left out.
    """
    mangled = _MANGLED.match(name)
    if not mangled:
        return name
    # Unlike LLVM's demangler, this one bounds its recursion and its output, so no name can kill the kernel.
    from multi_demangle import DemangleOptions, demangle_symbol

    options = DemangleOptions(return_type=signature, parameters=signature)
    text = demangle_symbol(mangled[0], options=options)
    if table := _TABLE.fullmatch(text):
        text = f"{_TABLE_NAMES[table[1]]} for {table[2]}"
    elif thunk := _THUNK.fullmatch(text):
        text = f"{'virtual' if thunk[1] else 'non-virtual'} thunk to {thunk[2]}"
    return text + name[mangled.end() :]
