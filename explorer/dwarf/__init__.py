"""DWARF debug information as tables and trees."""
