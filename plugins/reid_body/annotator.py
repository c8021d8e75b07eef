"""The annotator `body`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reid_plugins import Annotator, Observation

from .network import BodyNetwork, Window


class MasksAndJoints(Annotator):
    """A crop that shows no person gets an empty mask and no joints."""

    gives = ("masks", "landmarks")
    thread_safe = True

    def __init__(self) -> None:
        self._network = BodyNetwork()

    def annotate(self, observations: Sequence[Observation]) -> list[Mapping[str, Any]]:
        poses = iter(self._network([Window.on(c) for each in observations for c in each.crops]))
        results: list[Mapping[str, Any]] = []
        for observation in observations:
            masks, landmarks = [], []
            for crop, pose in zip(observation.crops, poses, strict=False):
                is_person, shape = pose.person > 0, crop.shape[:2]
                masks.append(pose.mask(*shape) if is_person else np.zeros(shape, bool))
                landmarks.append(pose.landmarks() if is_person else {})
            results.append({"masks": masks, "landmarks": landmarks})
        return results
