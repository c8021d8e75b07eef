"""The tracklet: the best of one track's appearances, in bounded memory, as an observation."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

import numpy as np

from ..contracts.arrays import Floats, Mask
from ..contracts.errors import InputError
from ..contracts.geometry import DepthView
from ..contracts.observation import Observation
from ..contracts.posture import Posture
from ..contracts.sensor import Body, Frame
from ..contracts.skeleton import Skeleton
from .appearance import Appearance, Crop
from .choosing import BestFrames, SeveralPeopleError
from .walks import WalkSelector

Item = TypeVar("Item")
_CROPS, _FACES, _DEPTH_VIEWS, _EXTRAS = 6, 8, 8, 16
_SKELETON_FRAMES, _SILHOUETTES, _SIGHTLINES = 3600, 300, 600
_SILHOUETTE_ROWS = 128
CLEAR = 0.8
_NOBODY = np.zeros((1, 1), bool)
_MOST_PEOPLE = 50


class BestPerInterval(Generic[Item]):
    """Keeps the best item of each interval of time. Intervals double as they add up."""

    def __init__(self, count: int) -> None:
        self._count, self._seconds = count, 0.125
        self._best: dict[int, tuple[float, float, Callable[[], Item | None]]] = {}

    def offer(self, time: float, merit: float, make: Callable[[], Item | None] | None) -> None:
        stretch = int(time // self._seconds)
        if make and merit > self._best.get(stretch, (0,))[0]:
            self._best[stretch] = merit, time, make
        if len(self._best) > 2 * self._count:
            self._seconds *= 2
            rising = sorted(self._best.values(), key=lambda each: each[0])
            self._best = {int(each[1] // self._seconds): each for each in rising}

    def chosen(self, most: int | None = None) -> list[Item]:
        """The best items, in order of time, without those much worse than the very best."""
        ranked = sorted(self._best.values(), key=lambda each: -each[0])[: most or self._count]
        good = sorted((e for e in ranked if e[0] > 0.6 * ranked[0][0]), key=lambda each: each[1])
        return [item for _, _, make in good if (item := make()) is not None]


class Tracklet:
    """Collects one person's appearances, and makes an observation of the best of them."""

    def __init__(self) -> None:
        self.frames = 0
        self.first = self.last = 0.0
        self._crops = BestPerInterval[Crop](_CROPS)
        self._faces = BestPerInterval[np.ndarray](_FACES)
        self._depths = BestPerInterval[DepthView](_DEPTH_VIEWS)
        self._extras = defaultdict[str, BestPerInterval[np.ndarray]](
            lambda: BestPerInterval(_EXTRAS)
        )
        self._poses: list[tuple[float, Body]] = []
        self._silhouettes: list[tuple[float, Mask]] = []
        self._sightlines: list[Floats] = []
        self._walk = WalkSelector()
        self._floor: Floats | None = None
        self._thinning = 0

    def add(self, time: float, seen: Appearance) -> None:
        if self.frames and time <= self.last:
            return
        self.first, self.last = self.first if self.frames else time, time
        self.frames += 1
        self._floor = self._floor if seen.floor is None else seen.floor
        size = 1.0 if seen.box is None else float(seen.box[3] - seen.box[1])
        merit = seen.clarity**3 + 1e-3
        self._crops.offer(time, merit * min(size, 200) ** 0.5, seen.crop)
        self._faces.offer(time, size * seen.facing, seen.face)
        self._depths.offer(time, merit * (3 + seen.facing), seen.depth)
        for name, value in seen.extras.items():
            self._extras[name].offer(time, merit, functools.partial(np.asarray, value))
        if seen.body and seen.body.joints and len(self._poses) < _SKELETON_FRAMES:
            self._poses.append((time, replace(seen.body, mask=None)))
        if seen.clarity >= CLEAR:
            if seen.outline and seen.box is not None:
                self._walk.offer(time, seen.box, seen.outline)
            if seen.sightlines is not None and len(self._sightlines) < _SIGHTLINES:
                self._sightlines.append(seen.sightlines)
            if seen.silhouette is not None and len(self._silhouettes) < _SILHOUETTES:
                self._silhouettes.append((time, self._thinned(seen.silhouette)))

    def observation(self, time: float | None, is_final: bool = True) -> Observation:
        """The observation so far. One that is not final will be replaced, so has fewer crops."""
        crops = _clearest(self._crops.chosen(None if is_final else _CROPS // 2))
        outlines = self._walk.outlines()
        masks = [mask for _, mask, _ in crops if mask is not None]
        outlined = [(time, self._thinned(mask)) for time, (mask, _) in outlines]
        silhouettes, frame_rate = _evenly_spaced(self._silhouettes or outlined)
        sightlines = self._sightlines or [each for _, (_, each) in outlines if each is not None]
        return Observation(
            crops=[crop for crop, _, _ in crops],
            landmarks=[joints for *_, joints in crops] if any(each[2] for each in crops) else (),
            masks=masks if len(masks) == len(crops) else (),
            faces=self._faces.chosen(),
            silhouettes=silhouettes,
            frame_rate=frame_rate,
            depths=self._depths.chosen(),
            skeleton=self._skeleton(),
            sightlines=np.array(sightlines) if sightlines else None,
            floor=self._floor,
            extras={name: each.chosen() for name, each in self._extras.items()},
            time=time,
        )

    def _thinned(self, silhouette: Mask) -> Mask:
        self._thinning = self._thinning or max(1, len(silhouette) // _SILHOUETTE_ROWS)
        return np.pad(silhouette[:: self._thinning, :: self._thinning], 1)

    def _skeleton(self) -> Skeleton | None:
        if not self._poses:
            return None
        times, bodies = zip(*self._poses, strict=True)
        rated = all(body.confidence is not None for body in bodies)
        return Skeleton(
            bodies[0].family,
            tuple(bodies[0].joints),
            np.array([body.positions for body in bodies]),
            np.array(times),
            np.array([body.confidence for body in bodies]) if rated else None,
        )


def _clearest(crops: list[Crop]) -> list[Crop]:
    """Without those whose joints show the person much more hidden or bent than in the best."""
    clarities = [Posture.of(joints, len(pixels)).clarity for pixels, _, joints in crops]
    return [crop for crop, own in zip(crops, clarities, strict=True) if own >= 0.6 * max(clarities)]


def _evenly_spaced(silhouettes: Sequence[tuple[float, Mask]]) -> tuple[list[Mask], float | None]:
    """Silhouettes at one frame rate, and that rate. Missing frames are left empty, for gait."""
    if len(silhouettes) < 2:
        return [], None
    times = np.array([time for time, _ in silhouettes])
    interval = float(np.median(np.diff(times)))
    gaps = (np.diff(times) / interval).round().clip(1, 3 / interval + 1).astype(int)
    masks = [silhouettes[0][1]]
    for gap, (_, mask) in zip(gaps, silhouettes[1:], strict=True):
        masks += [*[_NOBODY] * (gap - 1), mask]
    return masks[: 3 * _SILHOUETTES], 1 / interval


def observe_one(
    followed: Iterable[tuple[Frame, list[Appearance]]], body: str | None
) -> Observation:
    """The observation of the one person in a recording, or of the track `body`."""
    tracklets: dict[str, Tracklet] = defaultdict(Tracklet)
    others: dict[str, None] = {}
    first, best_frames = None, BestFrames()
    for frame, appearances in followed:
        first = first or frame
        best_frames.offer(frame, appearances if body is None else ())
        for seen in appearances:
            if body in (None, seen.track):
                tracklets[seen.track].add(frame.time, seen)
            elif len(others) < _MOST_PEOPLE:
                others[seen.track] = None
        if len(tracklets) > _MOST_PEOPLE:
            break
    if first is None:
        raise InputError("the recording holds no frame")
    if not tracklets:
        raise InputError(
            f"no body '{body}' in it, only {', '.join(others)}"
            if others
            else "no person found in it"
        )
    # Trackers see a person in a chair or a shadow now and then.
    longest = max(each.frames for each in tracklets.values())
    people = {id_: c for id_, c in tracklets.items() if c.frames >= min(15, 0.2 * longest)}
    if len(people) > 1:
        spans = (f"{id_} ({c.first:.1f}–{c.last:.1f} s)" for id_, c in people.items())
        raise SeveralPeopleError(
            f"it holds several people: {', '.join(spans)}",
            "choose one with --body, or use `reid watch`",
            best_frames.scenes(people),
        )
    [tracklet] = people.values()
    return tracklet.observation(first.started and first.started + tracklet.first)
