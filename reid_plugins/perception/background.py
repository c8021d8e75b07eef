"""Background subtraction for a fixed camera, by a mixture of Gaussians."""

import math
from collections import deque

import cv2
import numpy as np

from ..contracts.arrays import Image, Mask

_WORKING_PIXELS = 384 * 288
_MEMORY_SECONDS, _CHECK_SECONDS = 100, 0.3
_SPECK, _GAP = np.ones((2, 2), np.uint8), np.ones((5, 3), np.uint8)
_AROUND, _FRAMES_TO_SETTLE = np.ones((9, 9), np.uint8), 30


class Background:
    """A model of the empty scene before a fixed camera, which tells what moves."""

    def __init__(self) -> None:
        self._mixture = cv2.createBackgroundSubtractorMOG2(varThreshold=30, detectShadows=True)
        self._mixture.setNMixtures(3)
        self._mixture.setShadowThreshold(0.65)
        self._mixture.setBackgroundRatio(0.7)
        self._frames, self._time = 0, 0.0
        self._moving: np.ndarray = np.empty(0)
        self._checked: tuple[float, np.ndarray] | None = None
        self._shifts: deque[bool] = deque(maxlen=4)

    @property
    def camera_moves(self) -> bool:
        """Whether the camera has been moving for about a second. One knock does not count."""
        return sum(self._shifts) >= 3

    def foreground(self, picture: Image, time: float, is_resized: bool = False) -> Mask:
        """Learn from a frame, and give its moving pixels, without shadows and reduced in size."""
        scale = min(1, math.sqrt(_WORKING_PIXELS / picture[..., 0].size))
        size = max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale))
        if scale < 0.5:
            picture = np.asarray(cv2.resize(picture, (2 * size[0], 2 * size[1])), np.uint8)
        small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        self._check_motion(small, time)
        if is_resized and self._frames:
            # Every edge is now sharper or softer. What was behind the people is kept.
            behind = cv2.dilate(self._moving, _AROUND)[..., None] > 0
            scene = np.where(behind, self._mixture.getBackgroundImage(), small)
            self._mixture.apply(scene, learningRate=1)
            self._frames = min(self._frames, _FRAMES_TO_SETTLE)
        self._frames += 1
        rate = max(1 / self._frames, min(1, time - self._time) / _MEMORY_SECONDS)
        self._time = time
        moving = (self._mixture.apply(small, learningRate=rate) == 255).view(np.uint8)
        if self._frames == 1 or cv2.countNonZero(moving) > 0.7 * moving.size:
            # The light has changed, so it learns anew.
            self._frames, self._moving = 1, 0 * moving
            return np.zeros(moving.shape, bool)
        # An even kernel shifts the picture, so the second half is anchored the other way.
        clean = cv2.dilate(cv2.erode(moving, _SPECK), _SPECK, anchor=(0, 0))
        self._moving = cv2.morphologyEx(clean, cv2.MORPH_CLOSE, _GAP)
        return self._moving.view(bool)

    def _check_motion(self, small: np.ndarray, time: float) -> None:
        if self._checked and time - self._checked[0] < _CHECK_SECONDS:
            return
        grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, (160, 120), interpolation=cv2.INTER_AREA)
        before, self._checked = self._checked, (time, grey)
        # Corners far apart, so that a person cannot own most of them.
        corners = None if before is None else cv2.goodFeaturesToTrack(before[1], 60, 0.01, 14)
        if before is None or corners is None or len(corners) < 20:
            return
        after, found, _ = cv2.calcOpticalFlowPyrLK(
            before[1], grey, corners, corners.copy(), winSize=(9, 9)
        )
        shifts = np.where(found[:, 0], np.linalg.norm(after - corners, axis=2)[:, 0], 160)
        self._shifts.append(bool(np.quantile(shifts, 0.3) > 0.3))
