"""What the traced module says about each event."""
