"""Linear memory, as the events show it."""
