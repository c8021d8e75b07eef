"""Cleans raw masks, and aligns them as silhouettes of one size."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from reid_plugins import Abstention, Integers, Mask

HEIGHT, WIDTH = 64, 44
FEWEST_FRAMES = 6
_SMALLEST_HEIGHT = 24
_CANVAS = 128
Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class Aligned:
    frames: Grey
    """Frames × HEIGHT × WIDTH, from 0 to 255."""
    numbers: Integers
    """Each frame's place in the sequence; dropped frames leave gaps."""
    height: float
    """Of the person in the original masks, in pixels."""


_WHITE = np.uint8(255)


def align(masks: Sequence[Mask]) -> Aligned | Abstention:
    figures, places = zip(*map(_figure, masks), strict=True)
    heights, widths, cut, cropped = np.array(places).T
    shown = heights > 0
    if not shown.any():
        return Abstention("the masks are empty")
    # Masks that were cropped to the person touch their border without being cut by it.
    cut = (cut > 0) & (cropped[shown].mean() < 0.8)
    drops = {
        "show nobody": ~shown,
        f"are under {_SMALLEST_HEIGHT} pixels tall": shown & (heights < _SMALLEST_HEIGHT),
        "are cut by the border": shown & cut,
        "are too wide for one upright person": widths > 1.05 * heights,
    }
    numbers = np.flatnonzero(~np.any(list(drops.values()), axis=0))
    if len(numbers) >= FEWEST_FRAMES:
        frames = _normalised([figures[number] for number in numbers])
        sound = _sound(frames, heights[numbers])
        drops["are broken, or merged with someone else"] = ~sound
        if sound.sum() >= max(FEWEST_FRAMES, len(sound) / 4):
            numbers = numbers[sound]
            return Aligned(frames[sound], numbers, float(np.median(heights[numbers])))
    worst = max(drops, key=lambda reason: drops[reason].sum())
    if len(masks) < FEWEST_FRAMES:
        return Abstention(f"less than one walking period: only {len(masks)} frame(s)")
    return Abstention(f"bad masks: {drops[worst].sum()} of {len(masks)} {worst}")


def _figure(mask: Mask) -> tuple[Grey, tuple[int, int, bool, bool]]:
    """The person without specks; their height and width, and if the border cuts or hugs them."""
    pixels, (rows, columns) = mask.view(np.uint8), mask.shape
    left, top, width, height = cv2.boundingRect(pixels)
    is_cropped = height >= rows - 2 and columns < 1.2 * rows
    figure = pixels[top : top + height, left : left + width]
    if height and len(cv2.findContours(figure, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]) > 1:
        figure = _without_specks(figure)
        x, y, width, height = cv2.boundingRect(figure)
        figure, left, top = figure[y : y + height, x : x + width], left + x, top + y
    is_cut = not (0 < left < columns - width and 0 < top < rows - height)
    return figure, (height, width, is_cut, is_cropped)


def _without_specks(figure: Grey) -> Grey:
    """The largest piece, with the head or foot that a weak mask has parted from it."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(figure)
    left, top, width, height, area = stats.T
    main = area[1:].argmax() + 1
    across = np.maximum(left - left[main] - width[main], left[main] - left - width)
    along = np.maximum(top - top[main] - height[main], top[main] - top - height)
    is_near = (across < 0.04 * height[main]) & (along < 0.25 * height[main])
    is_kept = is_near & (area >= 0.012 * area[main])
    is_kept[0] = False
    return np.asarray(is_kept.view(np.uint8).take(labels))


def _normalised(figures: Sequence[Grey]) -> Grey:
    """Scaled to one height and centred on the upper body, which sways least."""
    canvas = np.zeros((len(figures), HEIGHT, _CANVAS), np.uint8)
    for frame, figure in zip(canvas, figures, strict=True):
        rows, columns = figure.shape
        width = max(1, round(columns * HEIGHT / rows))
        method = cv2.INTER_AREA if rows > 1.5 * HEIGHT else cv2.INTER_LINEAR
        start = (_CANVAS - width) // 2
        cv2.resize(figure * _WHITE, (width, HEIGHT), frame[:, start : start + width], 0, 0, method)
    profile = canvas[:, : HEIGHT // 2].sum(axis=1, dtype=np.uint16).astype(np.float32)
    centres = profile @ np.arange(_CANVAS, dtype=np.float32) / profile.sum(axis=1).clip(1)
    starts = (centres - (WIDTH - 1) / 2).round().astype(int).clip(0, _CANVAS - WIDTH)
    return np.stack([f[:, start : start + WIDTH] for f, start in zip(canvas, starts, strict=True)])


def _sound(frames: Grey, heights: Integers) -> Mask:
    """A walker's trunk keeps its shape and the height changes slowly; others have gone wrong."""
    trunks = frames[:, : HEIGHT // 2 : 2, ::2].reshape(len(frames), -1) > 127
    usual = trunks.mean(axis=0) > 0.5
    overlap = (trunks & usual).sum(axis=1) / (trunks | usual).sum(axis=1).clip(1)
    around = (np.arange(len(heights))[:, None] + np.arange(-7, 8)).clip(0, len(heights) - 1)
    trend = np.sort(heights[around], axis=1)[:, 7]
    return np.asarray((overlap > 0.55) & (abs(heights / trend - 1) < 0.12))
