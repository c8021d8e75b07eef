"""Segments a sensor's own bodies, or else finds people and follows them by their place in 3D."""

import itertools

import numpy as np

from reid_plugins import Body, Detections, Detector, Floats, FloorFinder, Frame, Intrinsics

from .masks import Cutout, cutout_of, find_people, grow_from_skeleton

_LOST_SECONDS = 1.0


class DepthDetector(Detector):
    def __init__(self, argument: str = "") -> None:
        self._floors = FloorFinder()
        self._places: dict[str, tuple[float, Floats]] = {}
        self._ids = itertools.count(1)

    def detect(self, frame: Frame) -> Detections:
        depth, rig, bodies = frame.depth, frame.rig, frame.bodies
        if depth is None or rig is None or (bodies is not None and not bodies):
            return Detections(np.empty((0, 4)), np.empty(0), ids=(), floor=frame.floor)
        floor = self._floors.at(frame)
        if bodies is None:
            cutouts = find_people(depth, rig.depth, floor, frame.up)
            people = dict(
                zip(self._linked(cutouts, frame.time, depth, rig.depth), cutouts, strict=True)
            )
        else:
            people = {b.id: own for b in bodies if (own := _cutout(b, depth, rig.depth, floor))}
        windows = (each.window for each in people.values())
        return Detections(
            np.array([(x.start, y.start, x.stop, y.stop) for y, x in windows], float).reshape(
                -1, 4
            ),
            np.ones(len(people)),
            ids=list(people),
            masks=[each.mask for each in people.values()],
            visible=[float(each.visible) for each in people.values()],
            floor=floor,
        )

    def _linked(
        self, cutouts: list[Cutout], time: float, depth: Floats, lens: Intrinsics
    ) -> list[str]:
        """A track id for each cutout: the nearest pairs first, within a walk's reach."""
        places = [
            np.nanmedian((lens.rays()[c.window] * depth[c.window][..., None])[c.mask][::7], 0)
            for c in cutouts
        ]
        self._places = {k: v for k, v in self._places.items() if time - v[0] < _LOST_SECONDS}
        pairs = sorted(
            (float(np.linalg.norm(place - before)), index, id_)
            for index, place in enumerate(places)
            for id_, (then, before) in self._places.items()
            if np.linalg.norm(place - before) < 0.35 + 2 * (time - then)
        )
        ids: dict[int, str] = {}
        for _, index, id_ in pairs:
            if index not in ids and id_ not in ids.values():
                ids[index] = id_
        named = [ids.get(index) or str(next(self._ids)) for index in range(len(places))]
        self._places |= {id_: (time, place) for id_, place in zip(named, places, strict=True)}
        return named


def _cutout(body: Body, depth: Floats, lens: Intrinsics, floor: Floats | None) -> Cutout | None:
    if body.mask is None:
        return grow_from_skeleton(body, depth, lens, body.floor_under(floor))
    return cutout_of(body.mask, np.s_[0:, 0:], depth.shape, 1)
