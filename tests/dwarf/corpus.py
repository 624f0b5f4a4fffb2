"""Awkward but ordinary DWARF files, built once for each run of the tests."""

from functools import cache
from pathlib import Path

import pytest

from tests.support import needs

_TOOLS = ("bash", "gcc", "g++", "objcopy", "ar")


@cache
def _build(folder):
    for name in _TOOLS:
        needs.tool(name)
    needs.run("bash", Path(__file__).with_name("build-corpus.sh"), folder)
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The folder that holds the cases, and their sources under src/."""
    return _build(tmp_path_factory.getbasetemp() / "corpus")


@pytest.fixture(scope="session")
def case(corpus):
    """Gives the path of a case, or skips the test if a tool that it needs is missing."""
    return lambda name: corpus / name if (corpus / name).exists() else needs.missing(f"{name} was not built")
