"""What changed between two builds, and which of it breaks the callers of a library."""
