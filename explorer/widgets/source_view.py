"""The lines around a place in a source file, for every explorer that can name one."""

import os
from typing import Protocol

from explorer.dwarf import SourceText
from explorer.widgets.parts import Code, Input, Piece, Stack, Text


class HasSources(Protocol):
    def source_text(self, file: str, source_dirs: list[str], /) -> SourceText | None: ...


class SourceView(Stack):
    """When the file is not at hand, it asks for the folder that holds the sources.

    Call `show` or `clear` from a rule, which then runs again when that folder changes.
    """

    def __init__(self, around: int = 4) -> None:
        self._around = around
        self._caption = Text()
        self._code = Code("Source")
        self._folder = Input("Source folder", placeholder="where the sources are now")
        super().__init__(self._caption, self._code, self._folder)
        self.clear()

    def clear(self, message: str = "") -> None:
        self._caption.value = Piece(message, "muted") if message else ""
        self._code.visible = self._folder.visible = False

    def show(self, info: HasSources, file: str | None, line: int | None) -> None:
        """`file` and `line` are as `lookup` gives them."""
        if not file or not line:
            self.clear("This code comes from no line of source." if line == 0 else "No source line is known.")
            return
        folder = self._folder.value.strip()
        found = info.source_text(file, [folder] if folder else [])
        self._folder.visible = found is None or found.is_changed or bool(folder)
        self._code.visible = found is not None and line <= len(found.lines)
        if found is None:
            self._caption.value = [Piece(f"{file}:{line}", "code"), Piece(" is not at hand.", "muted")]
            return
        doubt = ""
        if found.matches_checksum is False or line > len(found.lines):
            doubt = "  The file has changed since the build, so its lines may have moved."
        elif found.is_changed:
            doubt = "  The file is newer than the build. If it has changed, its lines may have moved."
        shown = str(found.path).removeprefix(os.getcwd() + os.sep)
        self._caption.value = [Piece(f"{shown}:{line}", "code"), Piece(doubt, "warning")]
        first = max(line - self._around, 1)
        self._code.show(found.lines[first - 1 : first + 2 * self._around], first, line)
