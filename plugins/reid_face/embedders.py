"""Networks that turn a face into a vector. Each gives the vectors and their qualities."""

import functools
import hashlib
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from reid_plugins import ConfigError, Floats, open_network, unit_rows

from . import SFACE
from .alignment import Found
from .finder import WEIGHTS
from .frames import grey_face, quality_of

MEAN, _NETWORK = WEIGHTS / "mean-face.npy", WEIGHTS / "face.onnx"
_SIDE = 128
# The network's vector is shorter the less a face tells: about 0.94 if sharp, 0.64 at 12 pixels.
_NO_QUALITY, _FULL_QUALITY = 0.55, 0.9
# From SFace's 112 × 112 input, whose eyes lie at (38.3, 51.7) and (73.5, 51.5), to our framing.
_SFACE_VIEW = np.array([[0.0097, 0, -0.043], [0, 0.0097, 0.073]])


class Shipped:
    def __init__(self) -> None:
        self._mean = np.load(MEAN)
        self.signature = hashlib.sha256(_NETWORK.read_bytes() + self._mean.tobytes()).hexdigest()

    @functools.cached_property
    def _session(self) -> Any:
        """Most crops show no face."""
        return open_network(_NETWORK)[0]

    def __call__(self, faces: Sequence[Found]) -> tuple[Floats, Floats]:
        vectors = self.vectors(faces)
        quality = np.interp(
            np.linalg.norm(vectors, axis=1), (_NO_QUALITY, _FULL_QUALITY), (0.01, 1)
        )
        # The less a face tells, the nearer it lies to the mean, so poor faces would all look alike.
        return unit_rows(vectors - self._mean), quality

    def vectors(self, faces: Sequence[Found]) -> Floats:
        feeds = (each.aligned(_SIDE).transpose(2, 0, 1)[None].astype(np.float32) for each in faces)
        return np.vstack([self._session.run(None, {"pictures": feed})[0] for feed in feeds])


class SFace:
    def __init__(self) -> None:
        if not (path := SFACE.path()):
            raise ConfigError("SFace is not here: run `reid models pull sface`")
        self._session, weights = open_network(path)
        self.signature = hashlib.sha256(weights).hexdigest()

    def __call__(self, faces: Sequence[Found]) -> tuple[Floats, Floats]:
        name = self._session.get_inputs()[0].name
        feeds = (cv2.dnn.blobFromImage(each.framed(112, 112, _SFACE_VIEW)) for each in faces)
        vectors = np.array([self._session.run(None, {name: feed})[0].ravel() for feed in feeds])
        return unit_rows(vectors), np.array([quality_of(each, grey_face(each)) for each in faces])


EMBEDDERS: dict[str, type[Shipped] | type[SFace]] = {"network": Shipped, "sface": SFace}
