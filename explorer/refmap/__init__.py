"""GraalVM reference maps."""
