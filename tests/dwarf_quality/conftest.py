from tests.dwarf.corpus import case, corpus  # noqa: F401
