"""Real inputs for the benchmarks, kept in the user's cache folder."""

from pathlib import Path

from platformdirs import user_cache_path


def input_folder() -> Path:
    folder = user_cache_path("lowlevel-explorer") / "benchmarks"
    folder.mkdir(parents=True, exist_ok=True)
    return folder
