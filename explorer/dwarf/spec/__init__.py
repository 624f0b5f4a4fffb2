"""The numbers and names that the DWARF standard defines."""
