"""The index of every entry: how it is built, and how its columns are read."""
