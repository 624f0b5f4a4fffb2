"""The attributes of one entry, with their expressions and lists."""
