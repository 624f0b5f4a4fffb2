"""The error of a load that Sulong refuses."""

from collections.abc import Sequence

from explorer.core.errors import ExplorerError
from explorer.core.steps import Step


class ForeignReadError(ExplorerError):
    """Sulong refuses this load.

    `sulong_text` is what Sulong's log says, or None where that is not known. `path` and `steps` tell how far
    the read had come.
    """

    def __init__(self, cause: str, sulong_text: str | None = None) -> None:
        super().__init__(cause, sulong_text)
        self.cause = cause
        self.sulong_text = sulong_text
        self.path = ""
        self.steps: Sequence[Step] = ()

    def __str__(self) -> str:
        if self.sulong_text is None:
            return f"{self.cause}. Sulong fails on this; expect an internal error or a failed conversion"
        return f"{self.cause}. Sulong says: {self.sulong_text}"
