"""A model of how Sulong reads foreign objects."""
