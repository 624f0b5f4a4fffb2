"""From an address or a backtrace to its function, line and variables."""
