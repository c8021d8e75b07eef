"""What the trainers of cues and the recipes share. Importing it needs the `train` extra."""

from .augment import (
    Size,
    between,
    degrade,
    feathered,
    greyscale,
    occlude,
    per_picture,
    recolour,
    relight,
    resized,
    signs,
    sometimes,
    warp,
    window,
)
from .backbone import Backbone, freeze_norms
from .compact import compacted
from .device import DEVICE, mixed_precision
from .openvino import PICTURES, read_openvino
from .session import SHORT_RUN, Optimiser, Session

__all__ = [
    "DEVICE",
    "PICTURES",
    "SHORT_RUN",
    "Backbone",
    "Optimiser",
    "Session",
    "Size",
    "between",
    "compacted",
    "degrade",
    "feathered",
    "freeze_norms",
    "greyscale",
    "mixed_precision",
    "occlude",
    "per_picture",
    "read_openvino",
    "recolour",
    "relight",
    "resized",
    "signs",
    "sometimes",
    "warp",
    "window",
]
