"""The notebook views. They hold no decoding logic."""
