"""Recognise a person seen before, from several weak cues.

The public API, for users and plugins alike, is listed in `__init__.pyi`. Each name loads on
first use, so that importing the package, as every plugin does, costs nothing.
"""

import os

import lazy_loader

# These libraries report to their makers unless told otherwise before they are imported. Every
# process of ours starts here, and its child processes inherit the variables.
os.environ.update(
    ORT_DISABLE_TELEMETRY="1", RAY_USAGE_STATS_ENABLED="0", HF_HUB_DISABLE_TELEMETRY="1"
)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
