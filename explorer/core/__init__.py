"""The decoding core that every subject shares."""
