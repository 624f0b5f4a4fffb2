"""Starts JupyterLab on the tour, or on a notebook that explores a file."""
