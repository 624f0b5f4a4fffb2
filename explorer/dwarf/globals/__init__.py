"""Variables with a fixed address, and the fields inside them."""
