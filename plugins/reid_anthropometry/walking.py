"""The walking cycle of a skeleton, in the walker's own axes and as a function of its phase."""

import cv2
import numpy as np

from reid_plugins import Abstention, Floats, Skeleton, unit_rows

from .pooling import aggregate
from .pose import TURNED, both, leftwards, mean_of, straightness, up_of
from .trackers import tracker_of

_RATE, _PHASES = 30, 16
_SLOWEST, _FASTEST = 0.5, 1.6
_SHORTEST_STEP, _MOST_STOOPED = 0.16, 0.88
_SIDEWAYS = np.sin(np.radians(35))
_LIMBS = {
    "thigh": ("hip", "knee"),
    "shin": ("knee", "ankle"),
    "upper arm": ("shoulder", "elbow"),
    "forearm": ("elbow", "wrist"),
}
_TERMS = ("mean", "cos 1", "sin 1", "cos 2", "sin 2")
_PARTS = [f"{side} {part}" for side in ("left", "right") for part in (*_LIMBS, "trunk", "head")]
_ANGLES = (
    *(f"{part} swing, {term}" for term in _TERMS for part in _PARTS),
    *(f"{part} splay, {term}" for term in _TERMS[:3] for part in _PARTS),
)
NAMES = ("cadence", "stride", *_ANGLES, *_ANGLES)
"""Steps a second; metres; then the Fourier terms of each part's angles, in radians."""
VIEW_OF = np.repeat([-1, 0, 1], [2, len(_ANGLES), len(_ANGLES)])
"""Whether each is seen along the walk or from the side, where a tracker errs otherwise; or -1."""


def walking_measures(
    skeleton: Skeleton, floor: Floats | None
) -> tuple[Floats, Floats] | Abstention:
    """The values of NAMES, and their errors."""
    if len(skeleton) < 10 or skeleton.times[-1] - skeleton.times[0] < 1.2:
        return Abstention("less than one stride: it needs about two seconds of walking")
    if np.median(np.diff(skeleton.times)) > 0.21:
        return Abstention("fewer than five frames a second")
    walk, is_real = _evenly_timed(skeleton)
    up = up_of(skeleton, floor)
    apart = np.subtract(*both(walk, "ankle"))
    if not np.isfinite(apart).all() or not np.isfinite(leftwards(walk)).all():
        return Abstention("the legs are not tracked")
    apart -= np.outer(apart @ up, up)
    swing = apart - _smoothed(apart, 0.6)
    # The feet swing along the way of walking, whatever the sensor does and the hips seem to do.
    scatter = _smoothed(swing[:, :, None] * swing[:, None], 0.4)
    forwards = np.linalg.eigh(scatter)[1][..., -1]
    facing = _smoothed(np.cross(leftwards(walk), up), 0.3)
    forwards *= np.sign((forwards * facing).sum(axis=1, keepdims=True))
    lead = (apart * forwards).sum(axis=1)
    rows = _strides(lead, is_real)
    # Legs swing in squats and lunges too.
    stoops = np.nan_to_num(straightness(walk, up), nan=1)[rows.astype(int)].mean(axis=1)
    rows = rows[stoops > _MOST_STOOPED]
    if not len(rows):
        return Abstention("not walking: the feet show no whole, regular stride")

    def cycles(signal: Floats) -> Floats:
        return np.asarray(np.interp(rows, np.arange(len(signal)), signal))

    shoulders = mean_of(*both(walk, "shoulder"))
    central = [mean_of(*both(walk, "hip")) - shoulders, shoulders - walk["head"]]
    limbs = (
        [walk[f"{lower}_{side}"] - walk[f"{upper}_{side}"] for upper, lower in _LIMBS.values()]
        for side in ("left", "right")
    )
    parts = unit_rows(np.concatenate([own + central for own in limbs]))
    swings = np.arctan2((parts * forwards).sum(axis=2), -parts @ up)
    splays = np.arcsin((parts * np.cross(up, forwards)).sum(axis=2).clip(-1, 1))
    terms = [
        _fourier(np.array([cycles(each) for each in angles]))[:count]
        for angles, count in ((swings, 5), (splays, 3))
    ]
    angles = np.concatenate(terms).transpose(2, 0, 1)
    # The far side is guessed more than seen. The way of the feet tells the view more surely than
    # the shoulders, which a tracker turns toward itself.
    sight = unit_rows(shoulders - np.outer(shoulders @ up, up))
    nearer = cycles((np.cross(up, forwards) * sight).sum(axis=1)).mean(axis=1)
    angles[nearer > TURNED, :, : len(_PARTS) // 2] = np.nan
    angles[nearer < -TURNED, :, len(_PARTS) // 2 :] = np.nan
    seconds = (rows.max(axis=1) - rows.min(axis=1)) * _PHASES / (_PHASES - 1) / _RATE
    angles, view = angles.reshape(len(rows), -1), int(np.median(abs(nearer)) > _SIDEWAYS)
    strides = np.ptp(cycles(lead), axis=1)
    if not tracker_of(skeleton.family).follows_feet:
        way = np.linalg.norm([np.ptp(cycles(axis), axis=1) for axis in shoulders.T], axis=0)
        strides = np.fmax(strides, way * _PHASES / (_PHASES - 1))
    values = np.column_stack([2 / seconds, strides, angles, angles])
    values[:, np.flatnonzero(1 - view == VIEW_OF)] = np.nan
    # Windows overlap; counted in strides, four of them make one independent frame.
    noise = np.r_[0.06, 0.05, [0.025] * (len(NAMES) - 2)]
    return aggregate(values, np.arange(len(rows)) / 16, noise)


def _evenly_timed(skeleton: Skeleton) -> tuple[Skeleton, np.ndarray]:
    """Also which of the new frames lie near one in which the ankles were tracked."""
    clock = np.cumsum(np.diff(skeleton.times, prepend=skeleton.times[0]).clip(max=1))
    times = np.arange(0, clock[-1], 1 / _RATE)
    columns = [
        np.interp(times, clock[known], column[known]) if known.mean() > 0.3 else times * np.nan
        for column in skeleton.positions.reshape(len(clock), -1).T
        for known in [np.isfinite(column)]
    ]
    seen = np.r_[-9, clock[np.isfinite(np.add(*both(skeleton, "ankle"))[:, 0])], np.inf]
    is_real = np.diff(seen)[np.searchsorted(seen, times, "right") - 1] < 0.35
    positions = np.column_stack(columns).reshape(len(times), -1, 3)
    return Skeleton(skeleton.family, skeleton.joints, positions, times), is_real


def _strides(lead: Floats, is_real: np.ndarray) -> Floats:
    """Windows × _PHASES: the frame, with its fraction, at each phase of each regular stride."""
    count, centred = len(lead), lead - lead.mean()
    frequencies = np.fft.rfftfreq(8 * count, 1 / _RATE)
    power = abs(np.fft.rfft(centred * np.hanning(count + 2)[1:-1] ** 0.5, 8 * count))
    is_pace = (frequencies > _SLOWEST) & (frequencies < _FASTEST)
    frequency = frequencies[is_pace][power[is_pace].argmax()]
    carrier = 2 * np.pi * frequency * np.arange(count) / _RATE
    # A sinusoid fitted around each frame, which stays true at the ends of a short clip.
    basis = np.column_stack([np.cos(carrier), np.sin(carrier), np.ones(count)])
    normal, moment = (
        _smoothed(each, 0.4 / frequency, cv2.BORDER_CONSTANT)
        for each in (basis[:, :, None] * basis[:, None], (basis * lead[:, None])[..., None])
    )
    fit = np.linalg.solve(normal + 1e-9 * np.eye(3), moment)[..., 0]
    turns = np.maximum.accumulate(carrier - np.unwrap(np.arctan2(fit[:, 1], fit[:, 0]))) / (
        2 * np.pi
    )
    starts = np.arange(np.ceil(4 * turns[0]), np.floor(4 * (turns[-1] - 1 + 1 / _PHASES)) + 1) / 4
    # Each window holds every phase once, in the order of the phases.
    wanted = starts[:, None] + (np.arange(_PHASES) / _PHASES - starts[:, None]) % 1
    rows = np.interp(wanted, turns, np.arange(count))
    cycle = np.interp(rows, np.arange(count), lead)
    amplitude = np.hypot(*_fourier(cycle)[1:3])
    is_regular = (amplitude > _SHORTEST_STEP / 1.2) & (amplitude**2 / 2 > 0.75 * cycle.var(axis=1))
    # Each foot leads in turn.
    is_regular &= abs(cycle.mean(axis=1)) < 0.6 * amplitude
    is_regular &= abs(np.ptp(rows, axis=1) * frequency / _RATE - 1) < 0.3
    return np.asarray(rows[is_regular & is_real[rows.astype(int)].all(axis=1)])


def _smoothed(values: Floats, seconds: float, border: int = cv2.BORDER_REFLECT) -> Floats:
    """By a Gaussian along the first axis."""
    rows, sigma = values.reshape(len(values), -1).astype(np.float64), seconds * _RATE
    size = 1, 2 * round(4 * sigma) + 1
    smooth = cv2.GaussianBlur(rows, size, sigma, sigmaY=sigma, borderType=border)
    return np.asarray(smooth, np.float64).reshape(values.shape)


def _fourier(cycles: Floats) -> Floats:
    """_TERMS × the other axes."""
    mean, first, second = np.moveaxis(np.fft.rfft(cycles)[..., :3], -1, 0) * 2 / _PHASES
    return np.array([mean.real / 2, first.real, -first.imag, second.real, -second.imag])
