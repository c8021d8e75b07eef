"""Names the colours of a person's top and bottom, by the eleven basic colour terms."""

import functools

import cv2
import numpy as np

from ..contracts.arrays import Floats, Image, Mask
from ..contracts.attributes import COLOURS
from ..contracts.observation import Landmarks, Observation

# Where the shoulders, hips and knees are in a tight crop with no joints, as shares of its height.
_USUAL_LEVELS = {"shoulder": 0.21, "hip": 0.5, "knee": 0.7}
# Each part runs between two joints. The bottom stays high on the thigh, where shorts still cover.
_PARTS = {"upper": ("shoulder", "hip", 0.05, 0.8), "lower": ("hip", "knee", 0.05, 0.75)}
_ALONG, _ACROSS, _MOST_CROPS = 16, 12, 6
# Where each sector of HSV's hue begins, in degrees. CIELAB's hue would turn a pure blue purple.
_HUES = {"red": -37, "orange": 14, "yellow": 42, "green": 70, "blue": 172, "purple": 256}
_LEVELS = 32


def clothing_colours(observation: Observation) -> dict[str, list[int]]:
    """For the "upper" and the "lower" part, if in view: the percentage of each of `COLOURS`."""
    counts = {part: np.zeros(len(COLOURS)) for part in _PARTS}
    for index in range(0, len(observation.crops), len(observation.crops) // _MOST_CROPS or 1):
        crop = observation.crops[index]
        mask = observation.masks[index] if observation.masks else None
        joints = observation.landmarks[index] if observation.landmarks else {}
        for part, own in counts.items():
            red, green, blue = (_pixels_of(part, crop, mask, joints) // (256 // _LEVELS)).T
            own += _memberships()[red, green, blue].sum(axis=0)
    return {
        part: (100 * own / own.sum()).round().astype(int).tolist()
        for part, own in counts.items()
        if own.sum() > _ALONG
    }


def _pixels_of(part: str, crop: Image, mask: Mask | None, joints: Landmarks) -> Image:
    """A grid of pixels along the trunk or the thighs, without those off the person."""
    (rows, columns), (top, bottom, begin, end) = crop.shape[:2], _PARTS[part]
    start, stop = (_middle_of(name, joints, rows, columns) for name in (top, bottom))
    spine = start + np.linspace(begin, end, _ALONG)[:, None] * (stop - start)
    reach = np.linalg.norm(stop - start) * (0.25 if mask is None else 0.45)
    column = (spine[:, :1] + np.linspace(-reach, reach, _ACROSS)).astype(int)
    row = np.broadcast_to(spine[:, 1:].astype(int), column.shape)
    is_inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
    row, column = row[is_inside], column[is_inside]
    pixels: Image = crop[row, column]
    # An empty mask only says that the network saw nobody; the user's word stands.
    return pixels[mask[row, column]] if mask is not None and mask.any() else pixels


def _middle_of(name: str, joints: Landmarks, rows: int, columns: int) -> Floats:
    """Between the left and the right joint. A hidden one lies below those that are seen."""

    def seen(name: str) -> list[tuple[float, float]]:
        return [joints[each] for each in (f"{name}_left", f"{name}_right") if each in joints]

    if own := seen(name):
        return np.asarray(np.mean(own, axis=0))
    # The crown is at the top of a crop, so any joint's row gives the scale.
    scales = [(x, y / level) for other, level in _USUAL_LEVELS.items() for x, y in seen(other)]
    column, height = scales[-1] if scales else (columns / 2, rows)
    return np.array([column, height * _USUAL_LEVELS[name]])


@functools.cache
def _memberships() -> Floats:
    """Red × green × blue × `COLOURS`: fuzzy sets with sigmoid borders."""
    steps = (np.arange(_LEVELS, dtype=np.float32) + 0.5) / _LEVELS
    rgb = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1)
    lab, hsv = (
        cv2.cvtColor(rgb.reshape(-1, 1, 3), space).astype(np.float32).reshape(rgb.shape)
        for space in (cv2.COLOR_RGB2Lab, cv2.COLOR_RGB2HSV)
    )
    lightness, chroma, hue = lab[..., 0], np.hypot(lab[..., 1], lab[..., 2]), hsv[..., 0]

    def over(values: Floats, bound: float | Floats, softness: float) -> Floats:
        return np.asarray(0.5 + 0.5 * np.tanh((values - bound) / (2 * softness)))

    starts = np.array([*_HUES.values(), _HUES["red"] + 360])
    sets = {
        name: over((end - start) / 2 - abs((hue - (start + end) / 2 + 180) % 360 - 180), 0, 5)
        for name, start, end in zip(_HUES, starts, starts[1:], strict=False)
    }
    # Dark or dull orange and yellow are brown; pale red is pink.
    is_vivid = over(lightness + 0.7 * chroma, 82, 5)
    sets["brown"] = (sets["orange"] + sets["yellow"]) * (1 - is_vivid)
    sets["orange"], sets["yellow"] = sets["orange"] * is_vivid, sets["yellow"] * is_vivid
    reddish, is_pale = sets["red"], over(lightness - 0.2 * chroma, 42, 4)
    sets["red"], sets["pink"] = reddish * (1 - is_pale), reddish * is_pale
    has_hue = over(chroma, 7 + 0.05 * lightness, 4) / sum(sets.values())
    sets = {name: each * has_hue for name, each in sets.items()}
    plain, is_lit, is_bright = (
        1 - sum(sets.values()),
        over(lightness, 27, 4),
        over(lightness, 64, 5),
    )
    sets |= {"black": plain * (1 - is_lit), "white": plain * is_lit * is_bright}
    sets["grey"] = plain * is_lit * (1 - is_bright)
    return np.stack([sets[name] for name in COLOURS], axis=-1).astype(np.float32)
