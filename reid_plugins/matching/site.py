"""What `calibrate` and `watch` learn about a site: plain numbers, and no one person's data."""

from ..contracts.cue import Calibration, Options


class Apart(Options):
    """Of a cue's scores between people who were seen together, and so are not one."""

    people: int
    mean: float
    deviation: float

    def applied_to(self, known: Calibration) -> Calibration:
        trust = self.people / (self.people + 8)
        return known.model_copy(
            update={
                "mean": known.mean + trust * (self.mean - known.mean),
                "deviation": known.deviation + trust * (self.deviation - known.deviation),
                "drift": known.drift * (1 - trust) ** 0.5,
            }
        )


class SiteCalibration(Options):
    cues: dict[str, Calibration] = {}  # noqa: RUF012
    """By fingerprint, so that it lapses when a cue's options or weights change."""
    weights: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """Of each learned rule, by fingerprint."""
    camera_means: dict[str, dict[str, list[float]]] = {}  # noqa: RUF012
    """By fingerprint and camera: the mean of many people's vectors."""
    apart: dict[str, Apart] = {}  # noqa: RUF012
    """By fingerprint."""
