"""The `reid` command: a thin layer over the Python API."""
