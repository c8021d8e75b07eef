"""The walking period, and the energy images of whole periods."""

from dataclasses import dataclass

import cv2
import numpy as np

from reid_plugins import Abstention, Floats

from .silhouettes import HEIGHT, WIDTH, Aligned, Grey

PHASES = 4
_LEGS = 40
_LONGEST_LAG = 100
_LEAST_DIP = 0.1
# How far the legs spread, in pixels of the halved image, seen from the front and from the side.
_FRONT_ON, _SIDE_ON = 2.3, 3.15
_OFFSETS = abs(np.arange(WIDTH // 2, dtype=np.float32) - (WIDTH // 2 - 1) / 2)


@dataclass(frozen=True)
class Cycle:
    period: float
    """Of two steps, in frames."""
    regularity: float
    """How closely the legs repeat themselves, from 0 to 1."""
    spread: Floats
    """Of the legs, in each frame."""


def find_cycle(walk: Aligned, frame_rate: float | None) -> Cycle | Abstention:
    count = len(walk.frames)
    legs, trunks = _halved(walk.frames[:, _LEGS:]), _halved(walk.frames[:, : HEIGHT // 2])
    columns = legs.reshape(count, -1, WIDTH // 2).sum(axis=1)
    spread = columns @ _OFFSETS / columns.sum(axis=1).clip(1e-6)
    widest = np.sort(spread)[int(0.9 * count)]
    # Waving and bending shift the legs too, but only through the alignment.
    lead = _motion(legs) / max(_motion(trunks), 1e-6)
    if _motion(legs) * min(lead, 1.5) < 0.05 or (widest > _FRONT_ON and lead < 1.15):
        return Abstention("not walking: the legs stay still")
    moving = legs - legs.mean(axis=0)
    repeat = _first_repeat(_likeness_by_lag(moving, walk.numbers))
    if repeat is None:
        is_short = count < (1.6 * frame_rate if frame_rate else 40)
        return Abstention(
            "less than one walking period" if is_short else "not walking: the legs keep no rhythm"
        )
    lag, regularity = repeat
    # From the side both steps look alike, so the first repeat is half a period.
    if frame_rate:
        is_step = lag < 0.75 * frame_rate
    else:
        turns = np.exp(2j * np.pi * np.outer((1, 2), walk.numbers / lag))
        once, twice = abs(turns @ (spread - spread.mean()))
        is_step = widest > _SIDE_ON and once > 2.5 * twice
    period = 2 * lag if is_step else lag
    if count < 0.9 * period:
        return Abstention("less than one walking period")
    return Cycle(period, regularity, spread)


def _halved(frames: Grey) -> Floats:
    small = cv2.resize(
        frames.reshape(-1, WIDTH), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )
    return np.asarray(small.reshape(len(frames), -1) * np.float32(1 / 255))


def _motion(frames: Floats) -> float:
    mean = frames.mean(axis=0)
    return float(np.vdot(frames, frames) / len(frames) - mean @ mean) / max(float(mean.sum()), 1e-6)


def _likeness_by_lag(moving: Floats, numbers: np.ndarray) -> Floats:
    """The mean correlation of frames that lie 0, 1, 2, … frames apart."""
    unit = moving / np.linalg.norm(moving, axis=1, keepdims=True).clip(1e-6)
    lags = abs(numbers[:, None] - numbers).ravel()
    pairs = np.bincount(lags)
    sums = np.bincount(lags, (unit @ unit.T).ravel())
    known = np.flatnonzero(pairs >= 6)
    known = known[known <= _LONGEST_LAG]
    return np.asarray(np.interp(np.arange(known[-1] + 1), known, sums[known] / pairs[known]))


def _first_repeat(likeness: Floats) -> tuple[float, float] | None:
    """The first lag at which the pose clearly comes back, between frames; and how clearly."""
    rise = likeness - np.minimum.accumulate(likeness)
    middle = likeness[1:-1]
    peaks = np.flatnonzero((middle > likeness[:-2]) & (middle >= likeness[2:])) + 1
    # Flicker also has peaks, but forgets the pose from one frame to the next.
    if not len(peaks) or rise[peaks].max() < _LEAST_DIP + 0.3 * (likeness[1] < 0.1):
        return None
    lag = peaks[np.argmax(rise[peaks] >= 0.6 * rise[peaks].max())]
    before, at, after = likeness[lag - 1 : lag + 2]
    exact = lag + (before - after) / (2 * (before - 2 * at + after))
    return (float(exact), float(min(1, rise[lag]))) if lag >= 3 else None


def energy_images(walk: Aligned, cycle: Cycle, part: slice = slice(None)) -> Floats:
    """PHASES × HEIGHT × WIDTH: legs apart, closing, together, opening. Their mean is the GEI."""
    numbers, spread = walk.numbers[part], cycle.spread[part]
    span = numbers[-1] - numbers[0] + 1
    whole = max(1, int(span / cycle.period + 0.1)) * cycle.period
    weights = (whole / 2 + 0.5 - abs(numbers - (numbers[0] + numbers[-1]) / 2)).clip(0, 1)
    if weights.sum() < 0.5 * min(len(numbers), whole):
        weights = np.ones(len(numbers))
    # The phase of the step that best explains the spread of the legs around each frame.
    apart = (numbers[:, None] - numbers) / (cycle.period / 2)
    window = np.exp(-0.5 * (apart / 0.6) ** 2)
    swing = spread - window @ spread / window.sum(axis=1)
    turn = np.exp(2j * np.pi * numbers / (cycle.period / 2))
    phases = np.angle(turn * (window @ (swing / turn)))
    shares = np.cos(phases - np.arange(PHASES)[:, None] * 2 * np.pi / PHASES).clip(0) ** 2
    shares = (shares + 0.01) * weights
    shares /= 255 * shares.sum(axis=1, keepdims=True)
    frames = walk.frames[part].reshape(len(numbers), -1).astype(np.float32)
    return np.asarray((shares.astype(np.float32) @ frames).reshape(PHASES, HEIGHT, WIDTH))
