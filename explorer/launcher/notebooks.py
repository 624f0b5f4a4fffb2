"""Puts notebooks where the user can edit them, leaving alone any that are already there."""

import os
import re
import shutil
from pathlib import Path

import nbformat
from nbformat import v4

from explorer.core import files
from explorer.core.errors import ExplorerError

FOLDER = "explorer-notebooks"

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the notebooks inside the package; a checkout has them beside it.
BUNDLED = _PACKAGE / "notebooks" if (_PACKAGE / "notebooks").is_dir() else _PACKAGE.parent / "notebooks"

_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
_GUIDE = "Run the cell above with **Shift+Enter**. Then `view.frame` is the table as filtered on screen."


def prepare(root: Path, file: str | None) -> Path:
    """The notebook to open, relative to the server's `root`."""
    path = None if file is None else Path(os.path.abspath(os.path.expanduser(file)))
    if path is not None:
        if path.suffix != ".ipynb":
            _refuse_unknown(path)
        else:
            files.read_source(path, 0)
            if not path.resolve().is_relative_to(root):
                raise ExplorerError(f"{path} is outside {root}; start from its folder")
            return path.resolve().relative_to(root)
    folder = root / FOLDER
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        hint = "start from a folder you can write to, or name one with --notebook-dir"
        raise ExplorerError(f"cannot make {folder}: {error.strerror}; {hint}") from None
    for bundled in BUNDLED.glob("*.ipynb"):
        if not os.path.lexists(folder / bundled.name):
            with files.new_file(folder / bundled.name) as scratch:
                shutil.copyfile(bundled, scratch)
    return (folder / "tour.ipynb" if path is None else _notebook_for(path, folder)).relative_to(root)


def _refuse_unknown(path: Path) -> None:
    # Imported here, since the tour starts sooner without the decoders.
    from explorer.widgets.choose import explorer_for

    explorer_for(path)


def _notebook_for(path: Path, folder: Path) -> Path:
    """The notebook that was made for this file before, with whatever the user added, or else a new one."""
    code = f"import explorer\n\nview = explorer.explore({str(path)!r})\nview"
    stem = "explore-" + re.sub(r"[^\w.-]+", "_", path.name)[:60]
    for earlier in sorted(folder.glob(f"{stem}*.ipynb")):
        if _has_cell(earlier, code):
            return earlier
    notebook = v4.new_notebook(cells=[v4.new_code_cell(code), v4.new_markdown_cell(_GUIDE)])
    notebook.metadata.kernelspec = _KERNEL
    destination = files.unused_path(folder / f"{stem}.ipynb")
    with files.new_file(destination) as scratch:
        nbformat.write(notebook, scratch)
    return destination


def _has_cell(notebook: Path, code: str) -> bool:
    try:
        return any(cell.source == code for cell in nbformat.read(notebook, as_version=4).cells)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        return False
