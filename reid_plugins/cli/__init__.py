"""The `reid` command line, a thin layer over the Python API."""

import lazy_loader

__getattr__ = lazy_loader.attach(__name__, ["hints"])[0]
