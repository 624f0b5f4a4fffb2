"""How an exception becomes a message beside its cause."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from explorer.core.errors import ExplorerError
from explorer.core.memory import out_of_memory
from explorer.widgets.parts.content import Content, Piece

_log = logging.getLogger("explorer")


@contextmanager
def blame(field: object) -> Iterator[None]:
    """Have an error from the block shown under `field`. The innermost such block wins."""
    try:
        yield
    except ExplorerError as error:
        vars(error).setdefault("_culprit", field)
        raise


def culprit(error: BaseException) -> Any:
    """Return the part that was blamed for the error, if any."""
    return vars(error).get("_culprit")


def offering(error: ExplorerError, *remedies: Piece) -> ExplorerError:
    """Have these links shown after the error's message, and return the error."""
    vars(error)["_remedies"] = (*vars(error).get("_remedies", ()), *remedies)
    return error


def explain(error: BaseException) -> Content:
    if isinstance(error, ExplorerError):
        return [error.message, *(["  ", remedy] for remedy in vars(error).get("_remedies", ()))]
    if isinstance(error, MemoryError):
        return f"{out_of_memory('this')}; narrow the rows with a filter, or close other explorers"
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    _log.error("unexpected error in a widget", exc_info=error)
    return f"Unexpected {type(error).__name__}: {error}. The log console has the details."
