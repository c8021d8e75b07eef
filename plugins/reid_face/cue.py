"""Finds the face in each frame, joins the frames, and compares at the probe's own resolution."""

import copy
import hashlib
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, Self, TypeVar
from weakref import WeakKeyDictionary

import cachetools
import numpy as np
from pydantic import Field

from reid_plugins import (
    Abstention,
    Calibration,
    Cue,
    Floats,
    Image,
    Integers,
    Observation,
    Options,
    Template,
    Templates,
    squared_distances,
    unit_rows,
)

from . import SFACE, YUNET
from .alignment import Found
from .embedders import EMBEDDERS
from .finder import WEIGHTS, Finder
from .frames import HEIGHT, WIDTH, grey_face, pooled, quality_of, super_resolved
from .matchers import FACES_TO_LEARN_FROM, MATCHERS, Pixels
from .yunet_finder import YuNetFinder

Item = TypeVar("Item")
_SMALLEST_GIVEN, _SMALLEST_FOUND, _MOST_FRAMES, _MOST_EMBEDDED, _MOST_TURN = 8, 12, 8, 4, 0.45
# Enough for the galleries that a calibration comes back to, at each width.
_RECENT = 24
_WIDTHS = np.array([8, 12, 16, 24])
_TIGHT = 0.7
_NO_MODEL = Abstention("finding faces needs a model: `reid models pull yunet`", lasting=False)


class FaceOptions(Options):
    matcher: Literal["auto", "network", "gradients", "pixels", "coupled", "mds", "sface"] = Field(
        "network", description="network (also called auto), gradients, pixels, coupled, mds, sface"
    )
    finder: Literal["network", "yunet"] = Field(
        "network", description="what finds the face: network, or yunet once it is pulled"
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
        self._finder: Finder | YuNetFinder | None = None
        if self.options.finder == "network":
            self._finder, self.uses = Finder(), ("landmarks",)
        elif path := YUNET.path():
            self._finder = YuNetFinder(path)
        self._matcher = self.options.matcher.replace("auto", "network")
        self._embedder = EMBEDDERS[self._matcher]() if self._matcher in EMBEDDERS else None
        self.calibration = Calibration.shipped(WEIGHTS, self._matcher)
        self._known: tuple[Floats, Integers] | None = None
        self._learned: dict[int, Pixels] = {}
        self._forms: WeakKeyDictionary[Templates, dict[tuple[Pixels, str], list[Floats]]]
        self._forms = WeakKeyDictionary()
        self._recent = cachetools.LRUCache[tuple[int, bytes], Pixels](_RECENT)

    @property
    def is_vector(self) -> bool:
        return self._embedder is not None

    def fingerprint(self) -> str:
        # The matchers share their templates, but a site's calibration goes by the fingerprint too.
        other = "" if self._matcher == "gradients" else self._matcher
        return self.options.frames + (self._embedder.signature if self._embedder else other)

    def earlier_fingerprints(self) -> list[str]:
        """Up to 0.2.0 the default matcher was gradients, or SFace where that was pulled."""
        signatures = ["", SFACE.sha256] if self._matcher == "network" else []
        return [self.options.frames + each for each in signatures]

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        template = self._embedded if self._embedder else self._picture
        found = self._faces_in(observations)
        return [each if isinstance(each, Abstention) else template(each) for each in found]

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
        if not (matcher := self._recent.get(key)):
            matcher = self._recent[key] = MATCHERS[self._matcher](faces, people, size)
        return matcher

    def draw(self, observation: Observation) -> Image | None:
        [found] = self._faces_in([observation])
        return None if isinstance(found, Abstention) else found[0].framed(128, 160)

    def _faces_in(self, observations: Sequence[Observation]) -> list[list[Found] | Abstention]:
        """Each one's usable faces, the most promising first."""
        # With a skeleton and depth, the sensor has already cut out any face that there is.
        crops = [
            ()
            if each.faces or (each.skeleton and each.depths)
            else _spread(list(itertools.zip_longest(each.crops, each.landmarks)))
            for each in observations
        ]
        # All in one call, which is several times as fast.
        found = iter(self._finder.in_crops([*itertools.chain(*crops)]) if self._finder else ())
        results: list[list[Found] | Abstention] = []
        for observation, own in zip(observations, crops, strict=True):
            # Without a finder, only a picture that the user cut can be taken to be all face.
            if not self._finder and (own or (observation.faces and observation.depths)):
                results.append(_NO_MODEL)
            elif observation.faces:
                results.append(self._usable(self._given(observation), _SMALLEST_GIVEN))
            else:
                results.append(self._usable(itertools.islice(found, len(own)), _SMALLEST_FOUND))
        return results

    def _given(self, observation: Observation) -> Iterator[Found | None]:
        pictures = _spread(observation.faces)
        faces = self._finder.in_face_pictures(pictures) if self._finder else [None] * len(pictures)
        for picture, found in zip(pictures, faces, strict=True):
            # Matchers of pixels do better on a tight crop's own framing than on guessed landmarks.
            is_tight = found and found.width >= _TIGHT * picture.shape[1] and not self._embedder
            is_too_small = min(picture.shape[:2]) < (8 if self._matcher == "network" else 20)
            yield Found(picture, None) if is_tight or is_too_small or not self._finder else found

    def _usable(self, found: Iterable[Found | None], smallest: int) -> list[Found] | Abstention:
        usable, reason = [], "no face turned to the camera"
        for each in found:
            # Only the shipped network has learned from turned faces.
            if each is None or (each.turn > _MOST_TURN and self._matcher != "network"):
                continue
            if each.width < smallest:
                reason = f"the face is too small: under {smallest} pixels wide"
            elif each.picture.max() < 25 or grey_face(each).std() < 0.02:
                reason = "the face is too dark, or blank"
            else:
                usable.append(each)
        promise = {id(f): f.sureness * min(f.width, 48) / (1 + f.turn) for f in usable}
        return sorted(usable, key=lambda each: -promise[id(each)]) or Abstention(reason)

    def _embedded(self, found: Sequence[Found]) -> Template:
        assert self._embedder
        found = found[:_MOST_EMBEDDED]
        vectors, qualities = self._embedder(found)
        weights, quality = self._weighed(found, qualities)
        return Template(unit_rows(weights @ vectors), quality)

    def _picture(self, found: Sequence[Found]) -> Template:
        greys = [grey_face(each) for each in found]
        weights, quality = self._weighed(found, np.array(list(map(quality_of, found, greys))))
        width = found[int(weights.argmax())].width
        found = list(itertools.compress(found, weights))
        faces = list(itertools.compress(greys, weights))
        weights = weights[weights > 0]
        if self.options.frames == "super-resolution" and len(faces) > 1 and width < WIDTH:
            face, width = super_resolved(found, faces, weights), 1.5 * width
        else:
            face = pooled(faces, weights)
        return Template(np.append(face, np.float32(min(width, WIDTH))), quality)

    def _weighed(self, found: Sequence[Found], qualities: Floats) -> tuple[Floats, float]:
        """Each frame's weight, which is 0 if it is much worse than the best; the best's quality."""
        qualities = qualities * [each.sureness for each in found]
        is_best = np.arange(len(found)) == qualities.argmax()
        is_used = is_best if self.options.frames == "best" else qualities >= 0.6 * qualities.max()
        return is_used * (qualities**2 + 1e-6), float(qualities.max())


def _spread(frames: Sequence[Item]) -> Sequence[Item]:
    return frames[:: -(-len(frames) // _MOST_FRAMES)]


def _faces(templates: Templates) -> Floats:
    return templates.data[:, :-1].reshape(-1, HEIGHT, WIDTH)
