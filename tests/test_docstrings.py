"""Everything that a user can reach from `explorer` explains itself under Shift+Tab."""

import inspect
import re
import sys
from functools import cached_property

import explorer
from explorer.core.results import cached_result


def is_ours(value):
    return (getattr(value, "__module__", None) or "").split(".")[0] == "explorer"


def full_name(value):
    return f"{value.__module__}:{value.__qualname__}"


def function_of(member):
    """The function behind a method or any kind of property, or else None."""
    if isinstance(member, cached_property):
        return member.func
    if isinstance(member, cached_result):
        return member.compute
    if isinstance(member, property):
        return member.fget
    if isinstance(member, classmethod | staticmethod):
        return member.__func__
    return member if inspect.isfunction(member) else None


def classes_named_by(function):
    """Our classes that a function's result is annotated with."""
    function = inspect.unwrap(function)
    names = vars(sys.modules[function.__module__])
    found = map(names.get, re.findall(r"\w+", str(function.__annotations__.get("return"))))
    return [value for value in found if inspect.isclass(value) and is_ours(value)]


def public_things():
    """Each exported function and class, their methods and properties, and the classes that those return."""
    exported = [getattr(explorer, name) for name in explorer.__all__]
    for package in [*filter(inspect.ismodule, exported)]:
        exported += [getattr(package, name) for name in package.__all__]
    waiting, found = [value for value in exported if is_ours(value) and callable(value)], {}
    while waiting:
        value = waiting.pop()
        if full_name(value) in found:
            continue
        found[full_name(value)] = value.__doc__
        if not inspect.isclass(value):
            waiting += classes_named_by(value)
            continue
        for attribute in set(dir(value)) - set(getattr(value, "__dataclass_fields__", ())):
            function = function_of(inspect.getattr_static(value, attribute))
            if not attribute.startswith("_") and is_ours(function):
                found[full_name(function)] = inspect.getdoc(getattr(value, attribute))
                waiting += classes_named_by(function)
    return found


def test_everything_public_has_a_docstring():
    things = public_things()
    examples = {"explore", "Trace.events", "DebugInfo.find", "Layout.summary", "Explorer.frame"}
    assert examples <= {name.partition(":")[2] for name in things}
    # A dataclass or a named tuple without a docstring is given its signature as one.
    assert [name for name, text in things.items() if not text or re.match(r"\w+\(", text)] == []
