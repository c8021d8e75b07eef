"""Body proportions from the landmarks of an uncalibrated picture: lengths up to one scale."""

from collections.abc import Mapping, Sequence

import numpy as np

from reid_plugins import Abstention, Cue, Floats, Observation, Scores, Template, Templates

_BONES = (
    ("shoulder", "elbow"),
    ("elbow", "wrist"),
    ("shoulder", "hip"),
    ("hip", "knee"),
    ("knee", "ankle"),
)
_WIDTHS = ("shoulder", "hip")
_FEWEST = 3


def _lengths(joints: Mapping[str, tuple[float, float]]) -> list[float]:
    """A limb that points at the camera looks short, so the longer side counts. 0 is unknown."""

    def between(first: str, second: str) -> float:
        return (
            float(np.hypot(*np.subtract(joints[first], joints[second])))
            if {first, second} <= set(joints)
            else 0
        )

    bones = [max(between(f"{a}_{s}", f"{b}_{s}") for s in ("left", "right")) for a, b in _BONES]
    widths = [between(f"{name}_left", f"{name}_right") for name in _WIDTHS]
    # Seen from the side, widths say more about the turn than about the person.
    return bones + (widths if widths[0] > 0.5 * bones[2] else [0, 0])


class BodyRatios(Cue):
    needs = ("landmarks",)
    thread_safe = True

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        return [
            self._template(np.array([_lengths(j) for j in each.landmarks])) for each in observations
        ]

    def _template(self, lengths: Floats) -> Template | Abstention:
        """In trunk lengths."""
        usable = lengths[(lengths[:, 2] > 0) & ((lengths > 0).sum(axis=1) >= _FEWEST)]
        if not len(usable):
            return Abstention("too few landmarks: it needs a shoulder, a hip and two limb segments")
        columns = (usable / usable[:, 2:3]).T
        return Template(np.array([np.quantile(c[c > 0], 0.7) if c.any() else 0 for c in columns]))

    def compare(self, probes: Templates, gallery: Templates) -> Scores:
        """How far the shared lengths are from being one body at two scales."""
        shared = (probes.data[:, None] > 0) & (gallery.data > 0)
        counts = shared.sum(axis=2)
        gaps = np.log(probes.data.clip(1e-6))[:, None] - np.log(gallery.data.clip(1e-6))
        scale = (gaps * shared).sum(axis=2, keepdims=True) / counts[..., None].clip(1)
        spread = np.sqrt(((gaps - scale) ** 2 * shared).sum(axis=2) / (counts - 1).clip(1))
        return Scores(
            np.where(counts >= _FEWEST, -np.log(spread + 0.01), np.nan), counts / shared.shape[2]
        )
