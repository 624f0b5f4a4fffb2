"""The macros of `.debug_macro` and `.debug_macinfo`."""
