"""Pasted dumps back into bytes."""

from explorer.core.dumps.dump import ORDERS, Dump
from explorer.core.dumps.parse import parse_dump, parse_dumps

__all__ = ["ORDERS", "Dump", "parse_dump", "parse_dumps"]
