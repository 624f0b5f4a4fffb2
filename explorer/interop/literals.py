"""Foreign objects as text that a user can edit. The text is parsed and never evaluated."""

import ast
import math
import warnings
from pprint import PrettyPrinter
from typing import Any

import numpy as np

from explorer.core.errors import DecodeError
from explorer.core.limits import LITERAL
from explorer.core.pastes import clean_text
from explorer.core.scalars import from_bits, to_bits

_NAMES = {"nan": math.nan, "inf": math.inf, "true": True, "false": False, "null": None}


def parse_literal(text: str) -> Any:
    """Read an object from Python or JSON text, without evaluating the text.

    `float32(x)` is a number of single precision, and `nan` and `inf` are numbers too.
    """
    LITERAL.check(len(text))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(clean_text(text, "the value").strip() or "?", mode="eval")
        return _value(tree.body)
    except SyntaxError as error:
        raise DecodeError(f"the value is not a literal: {error.msg}", line=error.lineno or 1) from None
    except (RecursionError, MemoryError, ValueError, OverflowError):
        raise DecodeError("the value is nested too deeply, or holds what no literal can", line=1) from None


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=None | int() | float() | str() | bytes() as constant):
            return constant
        case ast.Name(id=name) if name in _NAMES:
            return _NAMES[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values) if None not in keys:
            return {_member_name(key): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=ast.USub(), operand=operand) if type(number := _value(operand)) in (int, float):
            return -number
        case ast.Call(func=ast.Name(id="float32") | ast.Attribute(attr="float32"), args=[only], keywords=[]):
            if type(number := _value(only)) in (int, float):
                return np.float32(from_bits(to_bits(float(number), "float"), "float"))
    assert node is not None
    allowed = "numbers, float32(...), strings, bytes, lists and dicts"
    raise DecodeError(f"{ast.unparse(node)[:40]} is not a literal; use {allowed}", line=node.lineno)


def _member_name(node: Any) -> str:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value
    raise DecodeError("a member's name must be a string", line=node.lineno)


class _Printer(PrettyPrinter):
    def format(self, object: Any, context: Any, maxlevels: int, level: int) -> tuple[str, bool, bool]:
        if isinstance(object, np.float32):
            return f"float32({object!s})", True, False
        if isinstance(object, np.generic | np.ndarray):
            is_single = object.dtype == np.float32
            object = list(np.atleast_1d(object)) if is_single else object.tolist()
        return super().format(object, context, maxlevels, level)


def format_literal(value: Any) -> str:
    """Return an object as text that `parse_literal` reads back, if it is made of plain data."""
    return _Printer(width=88, compact=True, sort_dicts=False).pformat(value)
