"""The differences between two traces."""
