"""Line tables, and the source text that they point at."""
