"""Times us and each peer in one run. Start it with `python -m benchmarks`."""
