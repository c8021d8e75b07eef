"""Finds the face in each frame, joins the frames, and compares at the probe's own resolution."""

import copy
import hashlib
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, Self
from weakref import WeakKeyDictionary

import cv2
import numpy as np
from pydantic import Field

from reid_plugins import (
    Abstention,
    Calibration,
    ConfigError,
    Cue,
    Floats,
    Image,
    Integers,
    Observation,
    Options,
    Template,
    Templates,
    open_network,
    squared_distances,
    unit_rows,
)

from . import SFACE, YUNET
from .finding import Found, in_crops, in_face_picture
from .frames import HEIGHT, WIDTH, grey_face, pooled, quality_of, super_resolved
from .matchers import FACES_TO_LEARN_FROM, MATCHERS, Pixels
from .yunet import YuNet

_SMALLEST_GIVEN, _SMALLEST_FOUND, _MOST_FRAMES, _MOST_TURN = 8, 12, 8, 0.45
# Enough for the galleries that a calibration comes back to, at each width.
_RECENT = 24
_WIDTHS = np.array([8, 12, 16, 24])
# From SFace's 112 × 112 input, whose eyes lie at (38.3, 51.7) and (73.5, 51.5), to our framing.
_SFACE_VIEW = np.array([[0.0097, 0, -0.043], [0, 0.0097, 0.073]])
_NO_MODEL = Abstention("finding faces needs a model: `reid models pull yunet`", lasting=False)
_Usable = list[tuple[Found, Floats, float]]
"""Each face with its grey picture and quality, the best first."""


class FaceOptions(Options):
    matcher: Literal["auto", "gradients", "pixels", "coupled", "mds", "sface"] = Field(
        "auto", description="auto is sface once pulled, else gradients; or pixels, coupled, mds"
    )
    frames: Literal["pool", "best", "super-resolution"] = Field(
        "pool", description="how several frames are joined: pool, best or super-resolution"
    )


class Face(Cue):
    needs = ("faces or crops",)
    options_model = FaceOptions
    options: FaceOptions
    thread_safe = True

    def __init__(self, options: FaceOptions | None = None) -> None:
        super().__init__(options)
        self._yunet = YuNet(path) if (path := YUNET.path()) else None
        self._matcher, self._signature = self.options.matcher, ""
        sface = SFACE.path() if self._matcher in ("auto", "sface") else None
        if sface:
            self._sface, weights = open_network(sface)
            self._signature = hashlib.sha256(weights).hexdigest()
        elif self._matcher == "sface":
            raise ConfigError("SFace is not here: run `reid models pull sface`")
        if self._matcher == "auto":
            self._matcher = "sface" if sface else "gradients"
        self.calibration = Calibration.shipped(Path(__file__).with_name("weights"), self._matcher)
        self._known: tuple[Floats, Integers] | None = None
        self._learned: dict[int, Pixels] = {}
        self._forms: WeakKeyDictionary[Templates, dict[tuple[Pixels, str], list[Floats]]]
        self._forms = WeakKeyDictionary()
        self._recent: dict[tuple[int, bytes], Pixels] = {}

    @property
    def is_vector(self) -> bool:
        return self._matcher == "sface"

    def fingerprint(self) -> str:
        # The matchers share their templates, but a site's calibration goes by the fingerprint too.
        other = "" if self._matcher in ("gradients", "sface") else self._matcher
        return self.options.frames + self._signature + other

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        found = self._faces_in(observations)
        return [each if isinstance(each, Abstention) else self._template(each) for each in found]

    def fit(self, templates: Templates, people: Integers) -> Self:
        if self.is_vector:
            return self
        fitted = copy.copy(self)
        fitted._known, fitted._learned = (_faces(templates), people), {}
        return fitted

    def compare(self, probes: Templates, gallery: Templates) -> Floats:
        if self.is_vector:
            return probes.unit @ gallery.unit.T
        scores = np.empty((len(probes), len(gallery)), np.float32)
        sizes = _WIDTHS[(np.searchsorted(_WIDTHS, probes.data[:, -1] * 1.1, "right") - 1).clip(0)]
        for size in map(int, set(sizes)):
            if size not in (learned := self._learned if self._known else {}):
                faces, people = self._known or (_faces(gallery), np.arange(len(gallery)))
                learned[size] = self._learned_from(faces, people, size)
            # Both sides are compared again and again: a gallery, and the host's cohort.
            matcher, (ours, theirs) = (
                learned[size],
                (self._forms.setdefault(t, {}) for t in (probes, gallery)),
            )
            if (matcher, "probes") not in ours:
                ours[matcher, "probes"] = [matcher.probes(_faces(probes)[sizes == size])]
            if (matcher, "gallery") not in theirs:
                theirs[matcher, "gallery"] = matcher.enrolled(_faces(gallery))
            [own], forms = ours[matcher, "probes"], theirs[matcher, "gallery"]
            gaps = np.min([squared_distances(own, each) for each in forms], axis=0)
            scores[sizes == size] = -np.log(gaps + 0.01)
        return scores

    def _learned_from(self, faces: Floats, people: Integers, size: int) -> Pixels:
        """Learning is slow, and most changes to a gallery leave its first faces as they were."""
        count = min(FACES_TO_LEARN_FROM, len(faces) if len(faces) < 100 else len(faces) // 20 * 20)
        faces, people = faces[:count], people[:count]
        owners = np.unique(people, return_inverse=True)[1]
        key = size, hashlib.sha256(faces.tobytes() + owners.tobytes()).digest()
        matcher = self._recent.pop(key, None) or MATCHERS[self._matcher](faces, people, size)
        self._recent[key] = matcher
        for old in list(self._recent)[:-_RECENT]:
            self._recent.pop(old, None)
        return matcher

    def draw(self, observation: Observation) -> Image | None:
        [found] = self._faces_in([observation])
        return None if isinstance(found, Abstention) else found[0][0].framed(128, 160)

    def _faces_in(self, observations: Sequence[Observation]) -> list[_Usable | Abstention]:
        # With a skeleton and depth, the sensor has already cut out any face that there is.
        crops = [
            () if each.faces or (each.skeleton and each.depths) else _spread(each.crops)
            for each in observations
        ]
        # All in one call, which is several times as fast.
        found = iter(
            in_crops([c for own in crops for c in own], self._yunet) if self._yunet else ()
        )
        results = []
        for observation, own in zip(observations, crops, strict=True):
            if observation.faces:
                given = (in_face_picture(each, self._yunet) for each in _spread(observation.faces))
                results.append(_usable(given, _SMALLEST_GIVEN))
            elif own and not self._yunet:
                results.append(_NO_MODEL)
            else:
                results.append(_usable(itertools.islice(found, len(own)), _SMALLEST_FOUND))
        return results

    def _template(self, usable: _Usable) -> Template:
        best, _, quality = usable[0]
        good = [each for each in usable if each[2] >= 0.6 * quality]
        found, faces, qualities = zip(
            *(good[:1] if self.options.frames == "best" else good), strict=True
        )
        weights = np.array(qualities) ** 2 + 1e-6
        if self.is_vector:
            name = self._sface.get_inputs()[0].name
            inputs = (cv2.dnn.blobFromImage(each.framed(112, 112, _SFACE_VIEW)) for each in found)
            vectors = np.array([self._sface.run(None, {name: blob})[0].ravel() for blob in inputs])
            return Template(unit_rows(weights @ unit_rows(vectors)), quality)
        if self.options.frames == "super-resolution" and len(faces) > 1:
            face, width = super_resolved(faces, weights, best.width), 1.5 * best.width
        else:
            face, width = pooled(faces, weights), best.width
        return Template(np.append(face, np.float32(min(width, WIDTH))), quality)


def _spread(pictures: Sequence[Image]) -> Sequence[Image]:
    return pictures[:: -(-len(pictures) // _MOST_FRAMES)]


def _usable(found: Iterable[Found | None], smallest: int) -> _Usable | Abstention:
    usable, reason = [], "no face turned to the camera"
    for each in found:
        if each is None or each.turn > _MOST_TURN:
            continue
        if each.width < smallest:
            reason = f"the face is too small: under {smallest} pixels wide"
        elif each.picture.max() < 25 or (face := grey_face(each)).std() < 0.02:
            reason = "the face is too dark, or blank"
        else:
            usable.append((each, face, each.sureness * quality_of(each, face)))
    return sorted(usable, key=lambda each: -each[2]) or Abstention(reason)


def _faces(templates: Templates) -> Floats:
    return templates.data[:, :-1].reshape(-1, HEIGHT, WIDTH)
