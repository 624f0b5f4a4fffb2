"""The names of entries and types, and the search for them."""
