"""Unwind tables, and the sizes of stack frames that they show."""
