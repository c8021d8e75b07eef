"""The presets of the clothing cue: the fast network, `classic`, and published descriptors."""

from typing import Any

_HALF_GREY_WORLD = {"use": "grey-world", "colour": 0.3, "level": 0.9}
_SPACES = [{"use": "histogram", "space": space} for space in ("rgb", "ycbcr", "hsv")]
_ELF = {"normalise": _HALF_GREY_WORLD, "body": "stripes", "features": [*_SPACES, "gabor", "schmid"]}
_HSV = {"use": "histogram", "joint": True, "bins": [16, 8, 8], "smoothing": 0.6}
_MSCR = {"use": "mscr", "slots": 48, "whole": True}
_SILTP = {"use": "max-occurrence", "of": "patterns"}
_MASKED = {"masks": True, "normalise": _HALF_GREY_WORLD | {"colour": 0.8}, "matcher": "weights"}

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"network": "fast"},
    "classic": {
        "normalise": _HALF_GREY_WORLD,
        "body": {"use": "soft-stripes", "count": 8},
        "features": ["colour-ratios", {"use": "patterns", "weight": 1.25}],
    },
    "sdalf": _MASKED
    | {
        "body": "symmetry",
        "features": [
            _HSV | {"weight": 0.4},
            _MSCR | {"weight": 0.4},
            {"use": "rhsp", "weight": 0.2},
        ],
    },
    "cps": _MASKED
    | {
        "body": "pictorial",
        "features": [
            _HSV | {"weight": 0.7},
            _MSCR | {"weight": 0.3},
        ],
        "matcher": {"use": "weights", "parts": [4, 1, 1, 1, 1, 1]},
    },
    "deformable": _MASKED | {"body": "deformable", "features": [_HSV]},
    "triangulated": _MASKED | {"body": "triangulated", "features": [_HSV]},
    "elf": _ELF | {"matcher": "adaboost"},
    "ranksvm": _ELF | {"matcher": "ranksvm"},
    "prdc": _ELF | {"matcher": "prdc"},
    "pcca": {
        "normalise": _HALF_GREY_WORLD,
        "body": "stripes",
        "features": [*_SPACES, "lbp"],
        "matcher": "pcca",
    },
    "dissimilarity": {
        "normalise": _HALF_GREY_WORLD,
        "body": "symmetry",
        "features": [{"use": "patches", "sampling": "random", "slots": 60}],
        "matcher": "dissimilarity",
    },
    "lomo-xqda": _MASKED
    | {"features": ["max-occurrence", _SILTP | {"weight": 1.5}], "matcher": "xqda"},
}

# What these names meant up to 0.2.0, so that a gallery knows their templates and rebuilds them.
_EARLIER_HSV = _HSV | {"bins": [16, 8, 4]}
_UNMASKED = {"normalise": _HALF_GREY_WORLD, "matcher": "weights"}
EARLIER_PRESETS: dict[str, dict[str, Any]] = {
    "sdalf": _UNMASKED
    | {
        "body": "symmetry",
        "features": [
            _EARLIER_HSV | {"weight": 0.5},
            {"use": "mscr", "weight": 0.3, "slots": 24},
            {"use": "rhsp", "weight": 0.2},
        ],
    },
    "cps": _UNMASKED
    | {
        "body": "pictorial",
        "features": [_EARLIER_HSV | {"weight": 0.7}, {"use": "mscr", "weight": 0.3, "slots": 8}],
    },
    "lomo-xqda": _UNMASKED | {"features": ["max-occurrence", _SILTP], "matcher": "xqda"},
}
