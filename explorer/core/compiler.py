"""The one compile decorator.

Compiled functions are bounds-checked, cached on disk and release the GIL. They never allocate: the caller
passes in every array. That lets numba leave out reference counting, which would otherwise cost more
than the decoding in any loop that calls a helper.
"""

import threading
from collections.abc import Callable
from functools import cache, partial, update_wrapper
from typing import Any, TypeVar, overload

from explorer.core import intrinsics, progress, warming

F = TypeVar("F", bound=Callable[..., Any])

_lock = threading.RLock()


@overload
def compiled(function: F) -> F: ...
@overload
def compiled(*, helper: bool) -> Callable[[F], F]: ...
def compiled(function: Any = None, *, helper: bool = False) -> Any:
    """Compile on first call. A `helper` is inlined into compiled callers and cannot be called from Python."""
    return partial(_Compiled, helper=helper) if function is None else _Compiled(function, helper=False)


class _Compiled:
    """Stands in for numba's dispatcher, so that importing a decoder does not import numba."""

    def __init__(self, function: Callable[..., Any], helper: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._helper = helper
        self._dispatcher: Any = None

    def _dispatch(self) -> Any:
        with _lock:
            if self._dispatcher is None:
                self._dispatcher = _make_dispatcher(self._function, self._helper)
            return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        return self._dispatch()._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        if self._helper:
            raise TypeError(f"{self._function.__name__} can be called from compiled code only")
        return (self._dispatcher or self._dispatch())(*arguments)


def is_ready(function: Any) -> bool:
    """Return whether a compiled function has been compiled already, in this process or an earlier one."""
    dispatcher = function._dispatch()
    return bool(dispatcher.overloads) or dispatcher._cache.has_code


def _make_dispatcher(function: Callable[..., Any], helper: bool) -> Any:
    import numba

    from explorer.core.compile_cache import FunctionCache
    from explorer.core.compile_steps import FunctionCompiler, HelperCompiler

    _announce_compiling()
    intrinsics.teach_numba()
    njit: Any = partial(numba.njit, boundscheck=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)
    if helper:
        return _for_any_constants(
            njit(function, forceinline=True, no_cpython_wrapper=True, pipeline_class=HelperCompiler)
        )
    dispatcher = njit(function, pipeline_class=FunctionCompiler)
    dispatcher._cache = FunctionCache(function)
    return dispatcher


def _for_any_constants(dispatcher: Any) -> Any:
    """Compile a helper once, and not again for each constant argument, which inlining folds in anyway."""
    from numba.core.types import unliteral

    template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, options: template(
        tuple(map(unliteral, arguments)), {name: unliteral(kind) for name, kind in options.items()}
    )
    return dispatcher


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, started: Any) -> None:
            if started.data["dispatcher"].py_func.__module__.startswith("explorer."):
                progress.announce("Compiling the decoder; this happens once and takes some seconds")
                warming.note_compiling()

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
