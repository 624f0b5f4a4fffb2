"""The entries that refer to an entry."""
