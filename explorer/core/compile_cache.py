"""Keeps compiled functions on disk. No trouble with the cache ever stops the work; it only costs a compile.

This stands in for numba's own cache, which fails on a damaged file or a full disk, ignores a read-only
folder, misses edits to imported modules, and loads the whole compiler just to read a function back.
"""

import glob
import hashlib
import os
import pickle
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from explorer.core.errors import ExplorerError
from explorer.core.files import SCRATCH_PREFIX, new_file

_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(r"^from (explorer[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Release 0.1.0 left folders that are named by a version alone.
_STORED_NAME = re.compile(r"(?:(?P<module>explorer[\w.]*)\.\w+-)?(?P<version>[0-9a-f]{16})(?:-[0-9a-f]{16})?")
_DIGEST_SIZE = 32
# Two versions may be installed side by side, so the other's files stay while it is in use.
_UNUSED_SECONDS = 7 * 24 * 3600


def cache_folder() -> Path:
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("lowlevel-explorer")
    return Path(root, "compiled")


class FunctionCache:
    """A file for each signature of one function, named `function-version-signature`, led by its checksum."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.cache_path = cache_folder()
        self._module, self._name = function.__module__, function.__qualname__

    @property
    def _prefix(self) -> str:
        return f"{self._module}.{self._name}-{_version(self._module)}-"

    def _path(self, signature: Any, context: Any) -> Path:
        return self.cache_path / (self._prefix + _short_hash(signature, context.codegen().magic_tuple()))

    @property
    def has_code(self) -> bool:
        """Whether this version of the function is stored, for any signature."""
        return bool(glob.glob(self._prefix + "*", root_dir=self.cache_path))

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled function, or None if numba must compile it."""
        path = self._path(signature, context)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        digest, payload = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        if hashlib.sha256(payload).digest() != digest:
            return None
        with suppress(OSError):
            os.utime(path)
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            return
        payload = dumps(result._reduce())
        with suppress(OSError, ExplorerError):
            _prune(self.cache_path)
            self.cache_path.mkdir(parents=True, exist_ok=True)
            with new_file(self._path(signature, result.target_context), overwrite=True) as scratch:
                scratch.write_bytes(hashlib.sha256(payload).digest() + payload)


@cache
def _prune(folder: Path) -> None:
    """Remove what other versions and killed processes left, once it has not been used for a while."""
    for path in folder.glob("*"):
        ours = _STORED_NAME.fullmatch(path.name)
        with suppress(OSError):
            is_unused = time.time() - path.stat().st_mtime > _UNUSED_SECONDS
            is_other = ours and not (ours["module"] and ours["version"] == _version(ours["module"]))
            if is_unused and (is_other or path.name.startswith(SCRATCH_PREFIX)):
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@cache
def _version(module: str) -> str:
    """Return a hash of the compiler, the module, and all of our modules that it imports."""
    digests: dict[str, str] = {}
    pending = [module]
    while pending:
        if (name := pending.pop()) not in digests:
            digests[name], imported = _read_module(name)
            pending += imported
    return _short_hash(numba.__version__, sys.implementation.cache_tag, sorted(digests.items()))


@cache
def _read_module(name: str) -> tuple[str, list[str]]:
    """Return a hash of a module's source, and the names that it imports, some of which are modules."""
    try:
        source = _ROOT.joinpath(*name.split(".")[:-1], name.rpartition(".")[2] + ".py").read_text("utf-8")
    except OSError:
        return "", []
    imported = []
    for package, members in _OWN_IMPORT.findall(source):
        imported += [package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))]
    return _short_hash(source), imported


def _short_hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]
