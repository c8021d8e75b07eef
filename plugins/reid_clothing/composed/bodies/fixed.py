"""Parts whose places are set in advance, or given by a sensor."""

import functools

import numpy as np
from pydantic import Field

from reid_plugins import Floats, InputError

from ..interfaces import COLUMNS, HEIGHT, ROWS, WIDTH, BodyModel, Person, limbs

# Where a standing person usually is in a crop: a narrow head, a broad trunk.
_SPREAD = np.interp(ROWS, [0, 16, 27, 69, 127], [4.8, 5.4, 9.6, 9.6, 7.8])
_BODY = np.exp(-0.5 * ((COLUMNS - (WIDTH - 1) / 2) / _SPREAD) ** 2).astype(np.float32)
LIMB_WIDTHS = np.array([22.0, 12, 10, 10, 8, 8])


def between(*rows: float) -> Floats:
    edges = np.array(rows)[:, None, None]
    return np.asarray((edges[:-1] <= ROWS) & (edges[1:] > ROWS), np.float32)


class Whole(BodyModel):
    def __call__(self, person: Person) -> Floats:
        return between(0, HEIGHT)


class Stripes(BodyModel):
    count: int = Field(6, ge=1, le=32)

    def __call__(self, person: Person) -> Floats:
        return between(*np.linspace(0, HEIGHT, self.count + 1))


class SoftStripes(Stripes):
    """They overlap, since boxes are never drawn at quite one height, and fade towards the sides."""

    def __call__(self, person: Person) -> Floats:
        return _soft_stripes(self.count)


@functools.cache
def _soft_stripes(count: int) -> Floats:
    centres = np.linspace(16.5, 114.5, count)[:, None, None]
    weights = np.exp(-0.5 * ((ROWS - centres) / (50 / count)) ** 2) * _BODY
    return np.where(weights > 1e-3, weights, 0).astype(np.float32)


class TorsoLegs(BodyModel):
    """Head, torso and legs as 16, 29 and 55% of the height; the head is dropped."""

    def __call__(self, person: Person) -> Floats:
        return between(0.16 * HEIGHT, 0.45 * HEIGHT, HEIGHT)


def limb_ends(person: Person) -> Floats:
    """Torso, head, both thighs, both shins × (upper, lower end); the picture's left leg first."""
    joints = person.landmarks
    try:
        neck, pelvis = (
            (joints[f"{n}_left"] + joints[f"{n}_right"]) / 2 for n in ("shoulder", "hip")
        )
        legs = sorted(
            (
                [joints[f"{name}_{side}"] for name in ("hip", "knee", "ankle")]
                for side in ("left", "right")
            ),
            key=lambda leg: float(leg[1][0] + leg[2][0]),
        )
    except KeyError as error:
        raise InputError(
            f"its parts need the landmark {error}, from a skeleton or a file"
        ) from None
    head = [neck + (neck - pelvis) * share for share in (0.55, 0.1)]
    return np.array([(neck, pelvis), head, *(leg[:2] for leg in legs), *(leg[1:] for leg in legs)])


class FromSkeleton(BodyModel):
    def __call__(self, person: Person) -> Floats:
        ends = limb_ends(person)
        return limbs(ends[:, 0], ends[:, 1], LIMB_WIDTHS)
