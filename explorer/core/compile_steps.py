"""numba's compiler without the work that our functions do not need, which takes a third of its time."""

import copy
import gc
from functools import cache
from typing import Any

from numba._dynfunc import make_function
from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags

# Our functions have no closures, `with` blocks or array expressions, and count no references.
_UNNEEDED_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    typed_passes.NopythonRewrites,
    typed_passes.IRLegalization,
)


class _Library(JITCodeLibrary):
    """The code of a function with its helpers. It is optimised once, as a whole, and not in three rounds."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(_Library):
    """The code of a helper, which only its callers optimise and turn into machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _QuickFlags(Flags):
    """numba looks up every operator under the flags, and its own comparison first lists all the defaults."""

    __slots__ = ()

    def __hash__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and self._values == other._values


class FunctionCompiler(Compiler):
    """Compiles a function that Python calls."""

    library_class = _Library

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _UNNEEDED_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        self.state.flags = _QuickFlags(self.state.flags)
        self.state.typingctx = _remembering(self.state.typingctx)
        # The compiler makes millions of objects, and each collection would also walk all those of pandas.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


class HelperCompiler(FunctionCompiler):
    """Compiles a function that is only ever inlined."""

    library_class = _HelperLibrary

    def define_pipelines(self) -> Any:
        self.state.targetctx = self.state.targetctx.subtarget(get_executable=_placeholder)
        return super().define_pipelines()


def _placeholder(library: Any, description: Any, environment: Any) -> Any:
    """Return the object by which numba knows a helper. It has no address, and is never called."""
    library.finalize()
    module = description.lookup_module()
    return make_function(module, description.qualname, "", 0, environment, (library,))


@cache
def _remembering(context: Any) -> Any:
    """Return a typing context that works out the type of each kind of call once, and not at every use."""

    @cache
    def resolve(function: Any, arguments: tuple[Any, ...], named: tuple[Any, ...]) -> Any:
        return context.resolve_function_type(function, arguments, dict(named))

    remembering = copy.copy(context)
    remembering.resolve_function_type = lambda function, arguments, named: resolve(
        function, tuple(arguments), tuple(dict(named).items())
    )
    return remembering
