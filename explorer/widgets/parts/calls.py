"""Calls of public functions, recorded so that one object both gives a result and prints as its code.

`api` stands for the `explorer` package. Using it runs nothing:

    info = named("info", api.dwarf.load(path))
    hits = info.find("main", regex=True)

`run(hits)` is then the DataFrame, and `script(hits)` is Python that makes the same one.
"""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import explorer
from explorer.core import files

_LONGEST_BYTES = 1 << 20


class Hex(int):
    """An argument that the code spells in hexadecimal."""


class Call:
    """A recorded piece of Python, which can be both run and printed as code.

    Taking an attribute or an item of a `Call`, or calling it, gives another one. Its arguments are literals,
    paths or other `Call`s.
    """

    def __getattr__(self, name: str) -> "Call":
        if name.startswith("_"):
            raise AttributeError(name)
        return _Attribute(self, name)

    def __call__(self, *arguments: Any, **options: Any) -> "Call":
        keywords = tuple((name, _recorded(value)) for name, value in options.items())
        return _Invocation(self, tuple(map(_recorded, arguments)), keywords)

    def __getitem__(self, key: Any) -> "Call":
        return _Item(self, _recorded(key))

    # Otherwise Python would iterate by asking for item 0, 1, 2 and so on for ever.
    __iter__ = None

    @cached_property
    def _result(self) -> Any:
        return self._run()

    def _run(self) -> Any:
        raise NotImplementedError

    def _spell(self, script: "Script") -> str:
        raise NotImplementedError


def run(call: Call) -> Any:
    """Return the result, which is worked out once for each `Call` object."""
    return call._result


def named(name: str, value: Any) -> Call:
    """Give a call, a literal or any other object a variable of its own in the code.

    Two named calls are never equal, so a file that is loaded under a name is read anew each time.
    """
    is_short = not isinstance(value, bytes | bytearray | memoryview) or len(value) <= _LONGEST_BYTES
    return _Named(name, _recorded(value) if is_short and _is_recordable(value) else _Given(value))


def given(name: str, value: Any) -> Call:
    """Give an object a variable in the code, and use it as it is, even if it could be spelt out."""
    return _Named(name, _Given(value))


def spelt_as(spelling: Call, call: Call) -> Call:
    """Return a call that runs as `call` and prints as `spelling`, which would give the same result."""
    return _SpeltAs(spelling, call)


def file_argument(source: files.Source) -> Call:
    """Record a path, or the bytes of a file, as the argument of a `load`."""
    path = files.source_path(source)
    return named("data", source) if path is None else _recorded(path)


class Script:
    """Collects the assignments that the spelt calls need."""

    def __init__(self) -> None:
        self._names: dict[int, str] = {}
        self._lines: list[str] = []

    def spell(self, call: Call) -> str:
        return call._spell(self)

    def variable(self, call: "_Named") -> str:
        if id(call) not in self._names:
            given = call._call._value if isinstance(call._call, _Given) else None
            spelt = self.spell(call._call)
            name = call._name
            while name in self._names.values():
                name = f"other_{name}"
            self._names[id(call)] = name
            comment = f"# {name} is the {type(given).__name__} that the explorer was given."
            self._lines.append(f"{name} = {spelt}" if spelt else comment)
        return self._names[id(call)]

    def ending_in(self, expression: str) -> str:
        return "\n".join(["import explorer", "", *self._lines, expression])


def script(call: Call) -> str:
    """Return Python whose last expression is the call."""
    written = Script()
    return written.ending_in(written.spell(call))


@dataclass(eq=False)
class _Given(Call):
    _value: Any
    _spelling: str = ""

    def _run(self) -> Any:
        return self._value

    def _spell(self, script: Script) -> str:
        return self._spelling


@dataclass(eq=False)
class _Named(Call):
    _name: str
    _call: Call

    def _run(self) -> Any:
        return run(self._call)

    def _spell(self, script: Script) -> str:
        return script.variable(self)


@dataclass(eq=False)
class _SpeltAs(Call):
    _spelling: Call
    _call: Call

    def _run(self) -> Any:
        return run(self._call)

    def _spell(self, script: Script) -> str:
        return script.spell(self._spelling)


@dataclass
class _Attribute(Call):
    _owner: Call
    _name: str

    def _run(self) -> Any:
        return getattr(run(self._owner), self._name)

    def _spell(self, script: Script) -> str:
        return f"{script.spell(self._owner)}.{self._name}"


@dataclass
class _Item(Call):
    _owner: Call
    _key: Call

    def _run(self) -> Any:
        return run(self._owner)[run(self._key)]

    def _spell(self, script: Script) -> str:
        return f"{script.spell(self._owner)}[{script.spell(self._key)}]"


@dataclass
class _Invocation(Call):
    _function: Call
    _arguments: tuple[Call, ...]
    _options: tuple[tuple[str, Call], ...]

    def _run(self) -> Any:
        options = {name: run(value) for name, value in self._options}
        return run(self._function)(*map(run, self._arguments), **options)

    def _spell(self, script: Script) -> str:
        function = script.spell(self._function)
        spelt = [script.spell(argument) for argument in self._arguments]
        spelt += [f"{name}={script.spell(value)}" for name, value in self._options]
        return f"{function}({', '.join(spelt)})"


@dataclass
class _Collection(Call):
    _kind: type
    _items: tuple[Call, ...]

    def _run(self) -> Any:
        return self._kind(map(run, self._items))

    def _spell(self, script: Script) -> str:
        if self._kind is dict:
            pairs = (map(script.spell, pair._items) for pair in self._items if isinstance(pair, _Collection))
            return "{" + ", ".join(map(": ".join, pairs)) + "}"
        items = ", ".join(map(script.spell, self._items))
        return f"[{items}]" if self._kind is list else f"({items}{',' * (len(self._items) == 1)})"


@dataclass
class _Literal(Call):
    _kind: type
    _value: Any

    def _run(self) -> Any:
        return self._value

    def _spell(self, script: Script) -> str:
        value = self._value
        if self._kind is float and not math.isfinite(value):
            return f"float('{value}')"
        if self._kind is str and "\n" in value.strip():
            return "(\n" + "".join(f"    {line!r}\n" for line in value.splitlines(keepends=True)) + ")"
        return hex(value) if self._kind is Hex else repr(value)


_SCALARS = (type(None), bool, int, float, str, bytes, bytearray, memoryview, range, os.PathLike, np.generic)


def _is_recordable(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return all(map(_is_recordable, value.items() if isinstance(value, dict) else value))
    return isinstance(value, (Call, *_SCALARS))


def _recorded(value: Any) -> Call:
    if isinstance(value, Call):
        return value
    if type(value) in (list, tuple, dict):
        items = value.items() if isinstance(value, dict) else value
        return _Collection(type(value), tuple(map(_recorded, items)))
    if not isinstance(value, _SCALARS):
        raise TypeError(f"a {type(value).__name__} has no literal; pass it as named(name, value)")
    if isinstance(value, os.PathLike):
        # The code may be run from another folder.
        return _Given(value, repr(os.path.abspath(os.path.expanduser(value))))
    if isinstance(value, Hex):
        return _Literal(Hex, int(value))
    value = value.item() if isinstance(value, np.generic) else value
    value = bytes(value) if isinstance(value, bytearray | memoryview) else value
    return _Literal(type(value), value)


api: Call = _Given(explorer, "explorer")
