"""Recognise a person seen before, from several weak cues.

The public API, for users and plugins alike, is listed in `__init__.pyi`. Each name loads on
first use, so that importing the package, as every plugin does, costs nothing.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
