"""What `calibrate` learns about a site: plain numbers, and no one person's data."""

from pydantic import ConfigDict

from ..contracts.calibrator import Calibration
from ..contracts.options import Options


class SiteCalibration(Options):
    # Earlier releases also stored `apart`, which the cohort now gives.
    model_config = ConfigDict(extra="ignore")

    cues: dict[str, Calibration] = {}  # noqa: RUF012
    """By fingerprint, so that it lapses when a cue's options or weights change."""
    weights: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """By rule and fingerprint. Those under "evidence" weigh the evidence itself."""
    camera_means: dict[str, dict[str, list[float]]] = {}  # noqa: RUF012
    """By fingerprint and camera: the mean of many people's vectors."""
