"""One level of the way down from folders to files to functions."""

import ntpath
import posixpath
import re

import numpy as np
import pandas as pd

from explorer.core.errors import ExplorerError

_WINDOWS_ROOT = re.compile(r"[A-Za-z]:[\\/]|\\\\")


def tidy_path(path: str) -> str:
    """Spell a path in one way, with forward slashes, since units reach one header by different routes."""
    return ntpath.normpath(path).replace("\\", "/") if _WINDOWS_ROOT.match(path) else posixpath.normpath(path)


def level(leaves: pd.DataFrame, within: str, sums: list[str]) -> pd.DataFrame:
    """Return what lies directly in a folder or file, given a row for each function of each `file`.

    A chain of folders with nothing else in them is one row. `path` is what to ask for to look inside a row.
    """
    if not isinstance(within, str):
        raise ExplorerError(f"a folder or file is given as text, not {type(within).__name__}")
    within = within.strip() and tidy_path(within.strip())
    codes, files = pd.factorize(leaves["file"])
    entries = [name for name in leaves if name.endswith("entry")]
    if within in files:
        rows = leaves[codes == files.get_loc(within)].assign(path=pd.Series(dtype="str"))
        return rows[["name", "kind", *sums, "path", *entries]]
    prefix = within and within.rstrip("/") + "/"
    children: dict[str, list[str]] = {}
    for file in files:
        if file.startswith(prefix):
            # The search skips one letter, which in an absolute path is a slash.
            children.setdefault(file[: (file + "/").find("/", len(prefix) + 1)], []).append(file)
    if within and not children:
        raise ExplorerError(f"no code or data comes from a folder or file called {within}")
    paths = ["/".join(posixpath.commonprefix([f.split("/") for f in own])) for own in children.values()]
    rows = np.full(len(files), -1)
    for number, own in enumerate(children.values()):
        rows[files.get_indexer(own)] = number
    frame = leaves[sums].groupby(rows[codes]).sum(min_count=1).drop(-1, errors="ignore")
    frame.insert(0, "name", pd.array([path.removeprefix(prefix) for path in paths], "str"))
    # Padding and unclaimed bytes stand in for files, but there is nothing inside them.
    gaps = leaves[leaves["name"] == leaves["file"]]
    kinds = dict.fromkeys(files, "file") | dict(zip(gaps["name"], gaps["kind"], strict=True))
    frame.insert(1, "kind", pd.array([kinds.get(path, "folder") for path in paths], "str"))
    frame["path"] = pd.Series(paths, frame.index, "str").where(frame["kind"].isin(["file", "folder"]))
    return frame.assign(**{name: pd.Series(dtype="Int64") for name in entries})
