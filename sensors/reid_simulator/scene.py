"""Walkers before a camera, as frames."""

import functools
from collections.abc import Iterator
from typing import Literal

import cv2
import numpy as np
from pydantic import Field, NonNegativeInt

from reid_plugins import Body, Floats, Frame, Image, Options

from . import room
from .looks import Looks, plain
from .solids import Solid, cast, shade, solids_of
from .walker import Joints, Walker

_OUR_NAMES = {"spine_navel": "spine", "spine_chest": "chest"}
_MIDDLE_OF_THE_ROOM, _LANE = 3.9, 0.95


class Scene(Options):
    people: tuple[NonNegativeInt, ...] = Field((1,), max_length=6)
    """Each number is always the same walker."""
    camera: int = Field(1, ge=1, le=len(room.CAMERAS))
    outfit: NonNegativeInt = 0
    take: NonNegativeInt = 0
    """Another take has other noise, and a slightly other pace and way."""
    seconds: float = Field(2.6, gt=0, le=1e6)
    """After 3 seconds the walkers start again from the beginning."""
    fps: int = Field(30, ge=1, le=60)
    heading: float | None = None
    standing: bool = False
    uniform: bool = False
    """Whether all wear the same top and trousers, but their own shoes."""
    dark: bool = False
    occluded: bool = False
    noise: float = Field(1, ge=0, le=10)
    joint_offset: float = Field(0, ge=0, le=0.1)
    """Metres by which joints are misplaced, the same for everyone, as another tracker would."""
    tracker: Literal["skeletons", "masks", "none"] = "skeletons"
    """What the sensor says of bodies: their joints, joints and masks, or nothing."""


class Stage:
    """A scene, ready to be drawn at any time."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.camera = scene, room.CAMERAS[scene.camera]
        self.walkers = [Walker.numbered(number) for number in scene.people]
        self._looks = [Looks(number, scene.outfit, scene.uniform) for number in scene.people]
        self._seed = [scene.take, scene.camera, scene.outfit, *scene.people]
        self._whims = np.random.default_rng(self._seed).normal(size=(len(scene.people), 4))

    def frames(self) -> Iterator[Frame]:
        scene, rng = self.scene, np.random.default_rng([*self._seed, 1])
        grain = rng.standard_normal((2 * room.DEPTH_LENS.height, room.DEPTH_LENS.width), np.float32)
        drift = rng.normal(size=(len(self.walkers), 32, 3))
        for number in range(round(scene.seconds * scene.fps)):
            time = number / scene.fps
            solids, people = self._solids(time, np.zeros(3))
            depth = room.empty_depth(self.camera, room.DEPTH_LENS).copy()
            owners = cast(solids, room.DEPTH_LENS, depth) if solids else np.zeros(depth.shape, int)
            # A time-of-flight sensor's noise grows with the distance.
            noise = grain[rng.integers(len(depth)) :][: len(depth)]
            depth *= 1 + noise * np.float32(0.0008 * scene.noise)
            drift = 0.7 * drift + 0.714 * rng.normal(size=drift.shape)
            bodies = [
                self._body(
                    index,
                    time,
                    drift[index],
                    people[owners] == index if scene.tracker == "masks" else None,
                )
                for index in range(len(self.walkers))
            ]
            yield Frame(
                time=time,
                colour=functools.partial(self.colour, time),
                depth=depth,
                rig=room.RIG,
                bodies=None if scene.tracker == "none" else [b for b in bodies if _in_view(b)],
                up=self.camera.floor[:3],
            )

    def joints(self, index: int, time: float) -> tuple[Joints, Floats]:
        """The true joints of a walker, and where they face, in the world."""
        walker, scene, (pace, veer, phase, aside) = (
            self.walkers[index],
            self.scene,
            self._whims[index],
        )
        heading = self.camera.heading + 2 * veer if scene.heading is None else scene.heading
        sine, cosine = np.sin(np.radians(heading)), np.cos(np.radians(heading))
        axes = np.array([[-cosine, 0, -sine], [0, 1, 0], [sine, 0, -cosine]])
        strides = (
            0 if scene.standing else (time % 3 - 1.3) * walker.cadence / 2 * (1 + 0.012 * pace)
        )
        lane = (index - (len(self.walkers) - 1) / 2) * _LANE + 0.08 * aside
        place = np.array([lane, 0, strides * walker.stride])
        pose = walker.joints(2 * np.pi * strides + 3 * phase, 0 if scene.standing else 1)
        middle = np.array([0, 0, 2.8 if scene.standing else _MIDDLE_OF_THE_ROOM])
        places = (np.array(list(pose.values())) + place) @ axes.T + middle
        return dict(zip(pose, places, strict=True)), axes[:, 2]

    def colour(self, time: float) -> Image:
        background, ground = room.empty_room(self.camera)
        picture = background.copy()
        for index in range(len(self.walkers)):
            spot = self.joints(index, time)[0]["pelvis"] * (1, 0, 1)
            if (centre := self.camera.seen(spot))[2] > 1:
                column, row = room.COLOUR_LENS.project(centre).astype(int).clip(0)
                near = np.s_[max(0, row - 90) : row + 90, max(0, column - 200) : column + 200]
                distance = ((ground[near] - spot[::2].astype("f")) ** 2).sum(axis=2, keepdims=True)
                picture[near] = picture[near] * (1 - 0.4 * np.exp(-distance / 0.09))
        if solids := self._solids(time, room.BASELINE)[0]:
            depth = room.empty_depth(self.camera, room.COLOUR_LENS).copy()
            owners = cast(solids, room.COLOUR_LENS, depth)
            picture[owners > 0] = (255 * shade(solids, room.COLOUR_LENS, depth, owners)).clip(
                0, 255
            )
        gains = np.diag(self.camera.tint) * (0.035 if self.scene.dark else 1)
        return np.asarray(cv2.transform(cv2.GaussianBlur(picture, (3, 3), 0.6), gains), np.uint8)

    def _solids(self, time: float, shift: Floats) -> tuple[list[Solid], np.ndarray]:
        """Also whose each is, by the numbers that `cast` gives them; -1 is nobody."""
        solids: list[Solid] = []
        people = [-1]
        for index, (walker, looks) in enumerate(zip(self.walkers, self._looks, strict=True)):
            world, ahead = self.joints(index, time)
            seen = self.camera.seen(np.array(list(world.values()))) + shift
            joints = dict(zip(world, seen, strict=True))
            solids += solids_of(walker, looks, joints, self.camera.rotation @ ahead)
            people += [index] * (len(solids) + 1 - len(people))
        if self.scene.occluded:
            foot, axes = self.camera.seen(np.array([0, 0, 1.6])) + shift, self.camera.rotation
            solids.append(Solid(foot, axes * (0.3, 1.25, 0.2), plain(np.array([0.5, 0.4, 0.3])), 0))
        return solids, np.array([*people, -1])

    def _body(self, index: int, time: float, drift: Floats, mask: np.ndarray | None) -> Body:
        world, ahead = self.joints(index, time)
        axes = np.array([np.cross((0, 1, 0), ahead), (0, 1, 0), ahead])
        misplaced = (
            np.random.default_rng(4).normal(size=drift.shape) @ axes * self.scene.joint_offset
        )
        positions = np.array(list(world.values())) + misplaced + drift * 0.005 * self.scene.noise
        names = tuple(_OUR_NAMES.get(name, name) for name in world)
        return Body(str(index + 1), "azure", names, self.camera.seen(positions), mask=mask)


def _in_view(body: Body) -> bool:
    return bool(0 < room.DEPTH_LENS.project(body.positions[0])[0] < room.DEPTH_LENS.width)
