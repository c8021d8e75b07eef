"""The presets of the clothing cue: the fast network, `classic`, and published descriptors."""

from typing import Any

_HALF_GREY_WORLD = {"use": "grey-world", "colour": 0.3, "level": 0.9}
_SPACES = [{"use": "histogram", "space": space} for space in ("rgb", "ycbcr", "hsv")]
_ELF = {"normalise": _HALF_GREY_WORLD, "body": "stripes", "features": [*_SPACES, "gabor", "schmid"]}
_HSV = {"use": "histogram", "joint": True, "bins": [16, 8, 4], "smoothing": 0.6}

PRESETS: dict[str, dict[str, Any]] = {
    "fast": {"network": "fast"},
    "classic": {
        "normalise": _HALF_GREY_WORLD,
        "body": {"use": "soft-stripes", "count": 8},
        "features": ["colour-ratios", {"use": "patterns", "weight": 1.25}],
    },
    "sdalf": {
        "normalise": _HALF_GREY_WORLD,
        "body": "symmetry",
        "features": [
            _HSV | {"weight": 0.5},
            {"use": "mscr", "weight": 0.3, "slots": 24},
            {"use": "rhsp", "weight": 0.2},
        ],
        "matcher": "weights",
    },
    "cps": {
        "normalise": _HALF_GREY_WORLD,
        "body": "pictorial",
        "features": [_HSV | {"weight": 0.7}, {"use": "mscr", "weight": 0.3, "slots": 8}],
        "matcher": "weights",
    },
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
    "lomo-xqda": {
        "normalise": _HALF_GREY_WORLD,
        "features": ["max-occurrence", {"use": "max-occurrence", "of": "patterns"}],
        "matcher": "xqda",
    },
}
