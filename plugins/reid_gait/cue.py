"""The gait energy image, matched by a small network or, as published, by PCA and LDA."""

import copy
import hashlib
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Self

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
    unit_rows,
)

from .cycle import PHASES, Cycle, energy_images, find_cycle
from .silhouettes import HEIGHT, WIDTH, Aligned, align

SHIPPED = Path(__file__).with_name("weights") / "gait.onnx"
_MOST_FRAMES = 900


class GaitOptions(Options):
    method: Literal["network", "pca", "pca-lda"] = Field(
        "network", description="network, or pca or pca-lda, which learn from the gallery alone"
    )
    model: Path | None = Field(None, description="a network from `reid train`, not the shipped one")


def walk_of(observation: Observation) -> tuple[Aligned, Cycle] | Abstention:
    walk = align(observation.silhouettes[:_MOST_FRAMES])
    if isinstance(walk, Abstention):
        return walk
    cycle = find_cycle(walk, observation.frame_rate)
    return cycle if isinstance(cycle, Abstention) else (walk, cycle)


class Gait(Cue):
    needs = ("silhouettes",)
    options_model = GaitOptions
    options: GaitOptions
    thread_safe = True

    def __init__(self, options: GaitOptions | None = None) -> None:
        super().__init__(options)
        self._subspace: tuple[Floats, Floats] | None = None
        self._signature = ""
        if self.options.method == "network":
            path = self.options.model or SHIPPED
            self._network, weights = open_network(path)
            self._signature = hashlib.sha256(weights).hexdigest()
            if self._network.get_inputs()[0].shape[1:] != [PHASES, HEIGHT, WIDTH]:
                raise ConfigError(f"{path}: not a gait network from `reid train`")
        self.calibration = Calibration.shipped(SHIPPED.parent, self.options.method)

    @property
    def is_vector(self) -> bool:
        return self.options.method == "network"

    def fingerprint(self) -> str:
        return self.options.method + self._signature

    def describe(self, observations: Sequence[Observation]) -> list[Template | Abstention]:
        walks = map(walk_of, observations)
        return [each if isinstance(each, Abstention) else self._template(*each) for each in walks]

    def fit(self, templates: Templates, people: Integers) -> Self:
        if self.is_vector or len(templates) < 3:
            return self
        from sklearn.decomposition import PCA
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

        images, classes = templates.data, len(set(people))
        pca = PCA(min(max(2 * classes, 200), len(images) - 1), random_state=0).fit(images)
        axes = pca.components_.T
        # LDA needs to have seen how much one person varies.
        if self.options.method == "pca-lda" and len(images) >= 2 * classes >= 20:
            lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.02)
            # It warns of each person who was seen only once.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                axes = axes @ lda.fit(pca.transform(images), people).scalings_[:, : classes - 1]
        fitted = copy.copy(self)
        fitted._subspace = pca.mean_, axes
        if axes.shape[1] == pca.n_components_:
            fitted.calibration = Calibration.shipped(SHIPPED.parent, "pca")
        return fitted

    def compare(self, probes: Templates, gallery: Templates) -> Floats:
        if self.is_vector:
            return probes.unit @ gallery.unit.T
        from scipy.spatial.distance import cdist

        mean, axes = self._subspace or (0, None)
        first, second = (
            t.data if axes is None else (t.data - mean) @ axes for t in (probes, gallery)
        )
        return np.asarray(-np.log(cdist(first, second) + 0.1))

    def draw(self, observation: Observation) -> Image | None:
        found = walk_of(observation)
        if isinstance(found, Abstention):
            return None
        gei = cv2.resize(energy_images(*found).mean(axis=0), None, fx=4, fy=4)
        return np.asarray(cv2.cvtColor((gei * 255).astype(np.uint8), cv2.COLOR_GRAY2RGB), np.uint8)

    def _template(self, walk: Aligned, cycle: Cycle) -> Template:
        energy = energy_images(walk, cycle)
        periods = len(walk.frames) / cycle.period
        quality = (
            min(1, 0.5 + periods / 4) * min(1, walk.height / 60) * min(1, 2 * cycle.regularity)
        )
        if not self.is_vector:
            gei = energy.mean(axis=0)
            return Template((gei[:, ::-1] if _heads_left(energy) else gei).ravel(), quality)
        # With its mirror image, so that walking left or right gives the very same template.
        [strips] = self._network.run(None, {"energy": np.stack([energy, energy[..., ::-1]])})
        return Template(unit_rows(unit_rows(strips).sum(axis=0)).ravel(), quality)


def _heads_left(energy: Floats) -> bool:
    """While the legs close the rear foot is lifted, and trails behind the body at shin height."""
    shins = energy[1, 48:58].sum(axis=0) - energy[3, 48:58].sum(axis=0)
    return bool(shins @ (np.arange(WIDTH) - (WIDTH - 1) / 2) > 0)
