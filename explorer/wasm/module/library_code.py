"""Tells the code of a language's runtime and of installed packages from the user's own."""

import re
from functools import lru_cache

_LIBRARY_FOLDERS = re.compile(
    r"""
    (^|/)(
        libc-(top|bottom)-half | dlmalloc/src | wasi-libc | wasi-sysroot | sysroot/include
        | usr/include | usr/lib | include/c\+\+ | lib/clang | compiler-rt | libcxx(abi)? | libunwind
        | wasm32-wasi\w*/c\+\+ | emsdk | system/(lib|include)
        | rustc/[0-9a-f]{40} | rustc-\d[^/]* | rustlib | rust/deps | library/(core|alloc|std)/src
        | \.?cargo/(registry|git) | node_modules | ~lib | lib/std | pkg/mod
    )/
    | ^wasisdk:
    """,
    re.VERBOSE,
)
_LIBRARY_NAMES = re.compile(
    r"""
    <?(std|core|alloc|dlmalloc|compiler_builtins|hashbrown|__rustc|__cxxabiv1):: | ~lib/ | emscripten_
    | operator\ (new|delete) | __(?!original_main|main_argc_argv) | _start
    | ( (dl)?(malloc|calloc|realloc|free|memalign) | aligned_alloc | posix_memalign | sbrk
        | w?mem(cpy|move|set|cmp|chr) | st[rp]n?(cpy|cat|dup|len|cmp|chr|str) | v?(s|sn|f|as)?i?printf
        | v?[sf]?scanf | f(read|write|gets|puts|open|close|flush) | printf_core | getline | getdelim | qsort
    )$
    """,
    re.VERBOSE,
)


@lru_cache(1 << 14)
def is_library(function: str | None, file: str | None) -> bool:
    """Go by the file where it is known, and otherwise by the function's name."""
    if file:
        return bool(_LIBRARY_FOLDERS.search(file.replace("\\", "/")))
    return bool(function and _LIBRARY_NAMES.match(function))
