"""What `reid calibrate` learns about a site. Plain numbers, with no person's data in them."""

from ..contracts.cue import Calibration, Options


class SiteCalibration(Options):
    cues: dict[str, Calibration] = {}  # noqa: RUF012
    """By fingerprint, so that it lapses when a cue's options or weights change."""
    weights: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """Of each learned rule, by fingerprint."""
    camera_means: dict[str, dict[str, list[float]]] = {}  # noqa: RUF012
    """By fingerprint and camera: the mean of many people's vectors."""
