"""The blocks that a program allocates, and the accesses that misuse them."""
