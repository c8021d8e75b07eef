"""Prints the figures of docs/benchmarks.md: `python benchmarks/run.py [GROUP[.PART]…]`."""

import importlib
import logging
import os
import sys

import reid_plugins  # noqa: F401 - turns telemetry off before a peer imports ONNX Runtime
from common import MissingError

GROUPS = (
    "races",
    "appearance",
    "faces",
    "pictures",
    "bodies",
    "depth",
    "decisions",
    "video",
    "identities",
    "questions",
    "speed",
    "scale",
    "service",
    "interfaces",
    "limits",
)

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    # Some parts work in other folders.
    for name in ("REID_DATA", "REID_MODELS"):
        folders = filter(None, os.environ.get(name, "").split(os.pathsep))
        os.environ[name] = os.pathsep.join(map(os.path.abspath, folders))
    for wanted in sys.argv[1:] or GROUPS:
        group, _, only = wanted.partition(".")
        for part in importlib.import_module(group).PARTS:
            if only in ("", part.__name__):
                print(f"{group}.{part.__name__}: {part.__doc__}", flush=True)
                try:
                    part()
                except MissingError as error:
                    print(f"  skipped: {error}")
