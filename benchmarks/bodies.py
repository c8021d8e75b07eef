"""Accuracy of the cues that need no clothes."""

import csv
import functools
import itertools
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from scipy.io import loadmat

import reid_rgbd
from common import (
    beyond_development,
    dataset,
    describe,
    figures,
    find,
    show,
    with_config,
    with_trials,
)
from reid_anthropometry import body, measure, surface, trackers
from reid_anthropometry.pose import turn, view_of
from reid_gait.cue import walk_of
from reid_plugins import Abstention, Dataset, Observation, Pipeline, Sample, Template, Trial
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.open_set import OpenSet, halves
from reid_plugins.scoring.calibrating import SiteCalibration
from reid_rgbd.families import KINECT_V1

SKELETONS = {"cues": {"anthropometry": {}, "skeleton-gait": {}}}
LAST_FITTED = 14
"""Of UCalgary's people, by number: the first 13."""


@functools.cache
def described_kgbd() -> DescribedSet:
    return describe(dataset("kgbd"), SKELETONS)


def _row(label: str, found: dict, key: str = "rank1") -> None:
    show(label, *(each[key] for each in found["cues"].values()), found[key])


def kgbd() -> None:
    """rank-1 of anthropometry / skeleton-gait / fused"""
    described = described_kgbd()
    samples, [trial] = described.dataset.samples, described.dataset.trials
    _row("people 83–164, first walk enrolled", figures(described))
    generic = {"cues": {name: {"statistics": "generic"} for name in SKELETONS["cues"]}}
    folds = np.array_split(np.random.default_rng(0).permutation(len(samples)), 10)
    trials = [
        Trial(np.setdiff1d(range(len(samples)), fold).tolist(), fold.tolist()) for fold in folds
    ]
    _row(
        "ten-fold over all walks, nothing shipped",
        figures(with_config(with_trials(described, trials), generic)),
    )
    clips, errors = [], []
    with (find("kgbd") / "person-data.csv").open() as file:
        heights = {row["Individual"]: row["Height"] for row in csv.DictReader(file)}
    for index in trial.probes:
        whole = described.pipeline.observe(samples[index].source)
        middle = np.median(whole.skeleton.times)
        clips.append(
            replace(
                samples[index],
                source=Observation(skeleton=whole.skeleton.between(middle - 1, middle + 1)),
            )
        )
        if heights.get(samples[index].person):
            found = measure(whole)["height"]
            errors.append((found.value - float(heights[samples[index].person]), found.error))
    short = describe(Dataset(clips, [Trial([], range(len(clips)))], ""), SKELETONS).probes
    probes = dict(described.probes) | {index: short[at] for at, index in enumerate(trial.probes)}
    _row("2-second probes", figures(DescribedSet(described.pipeline, described.dataset, probes)))
    misses, stated = np.transpose(errors)
    show(
        "height: within the stated 95% interval; cm",
        np.mean(abs(misses) < 1.96 * stated),
        median_error=100 * np.median(abs(misses)),
        bias=100 * np.median(misses),
    )


def ucalgary_walks() -> list[Sample]:
    """Person 10 is person 4 again, and a few files are empty."""
    return [
        Sample(file, f"{person:02}")
        for file in sorted(find("ucalgary").glob("sub*/Run*/*GeometricPositions*.csv"))
        if (person := int(file.parents[1].name[3:])) != 10 and file.stat().st_size > 1000
    ]


def each_walk_in_turn(samples: list[Sample], count: int) -> list[Trial]:
    own = [
        [i for i, _ in g] for _, g in itertools.groupby(enumerate(samples), lambda e: e[1].person)
    ]
    enrolled = ([each[k % len(each)] for each in own] for k in range(count))
    return [Trial(each, sorted(set(range(len(samples))) - set(each))) for each in enrolled]


@functools.cache
def described_ucalgary() -> DescribedSet:
    samples = ucalgary_walks()
    return describe(Dataset(samples, each_walk_in_turn(samples, 4), ""), SKELETONS)


def ucalgary() -> None:
    """rank-1 of anthropometry / skeleton-gait / fused, with each of four walks enrolled in turn"""
    _row("27 people", figures(described_ucalgary()))
    _row("the 14 on whom nothing was fitted", figures(beyond_development(described_ucalgary())))


def ablation() -> None:
    """UCalgary's first 13, with no shipped statistics: rank-1 of anthropometry"""
    samples = [each for each in ucalgary_walks() if int(each.person) <= LAST_FITTED]
    labelled = Dataset(samples, each_walk_in_turn(samples, 6), "")
    generic = {"cues": {"anthropometry": {"statistics": "generic"}}}
    own = trackers.tracker_of("kinect-v2")
    anywhere, any_range = {"field_of_view": (179, 179)}, {"reach": (0, 0.1, 90, 99)}
    for label, changes in (
        ("all weights", {}),
        ("without the range's", any_range),
        ("without the edge's", anywhere),
        ("without either", any_range | anywhere),
    ):
        with patch.dict(trackers._TRACKERS, {"kinect-v2": replace(own, **changes)}):
            show(label, figures(describe(labelled, generic))["rank1"])


def other_views() -> None:
    """UTKinect, enrolled from the front and probed from the side on the other take"""
    samples = []
    for file in sorted(find("utkinect").glob("joints_s*.txt")):
        numbers, first = np.unique((rows := np.loadtxt(file))[:, 0], return_index=True)
        whole = rows[first, 1:].reshape(len(first), -1, 3)
        is_front = view_of(turn(reid_rgbd.skeleton(whole, KINECT_V1.sdk_names))) == 0
        for own in (is_front, ~is_front):
            part = reid_rgbd.skeleton(whole[own], KINECT_V1.sdk_names, times=numbers[own] / 30)
            samples.append(Sample(part, file.name[8:10]))
    trials = [
        Trial(range(a, len(samples), 4), range(b, len(samples), 4)) for a, b in ((0, 3), (2, 1))
    ]
    described = describe(Dataset(samples, trials, ""), SKELETONS)
    found = OpenSet(described, halves(described), SiteCalibration()).summary()
    shares = (found[key]["share"] for key in ("enrolled_called_unknown", "strangers_named"))
    show("rank-1 / enrolled called unknown / strangers named", figures(described)["rank1"], *shares)


def pavis() -> None:
    """anthropometry / as evidence"""
    found = figures(describe(dataset("pavis"), SKELETONS))
    _row("nAUC", found, "nauc")
    _row("rank-1", found)


def utd_mhad() -> None:
    """rank-1 of each cue that speaks / fused"""
    described = describe(dataset("utd-mhad"))
    found = figures(described)
    _row(" / ".join(found["cues"]), found)
    for label, dropped in (
        ("geodesics", surface.GEODESICS),
        ("any measure from depth", surface.NAMES),
    ):
        keep = np.append(np.tile(~np.isin(body.NAMES, dropped), 2), True)
        probes = {
            index: replace(
                p, results={"anthropometry": Template(p.results["anthropometry"].data * keep)}
            )
            for index, p in described.probes.items()
        }
        without = DescribedSet(Pipeline({"cues": {"anthropometry": {}}}), described.dataset, probes)
        _row(f"anthropometry without {label}", figures(without))


def casia_b() -> None:
    """rank-1, normal / bag / coat"""
    labelled = dataset("casia-b")
    methods = {name: {"use": "gait", "method": name} for name in ("network", "pca", "pca-lda")}
    described = describe(labelled, {"cues": methods})
    for name, options in methods.items():
        conditions = list(
            figures(with_config(described, {"cues": {name: options}}))["conditions"].items()
        )
        for part in (conditions[:3], conditions[3:]):
            rates = (each["cues"][name]["rank1"] for _, each in part)
            show(f"{name}, {part[0][0].partition(', ')[2]}", *rates)
    show(
        "  abstains on",
        np.mean([isinstance(p.results["network"], Abstention) for p in described.probes.values()]),
    )


def colour_walkers() -> tuple[np.ndarray, np.ndarray]:
    """The gait network's cosines within each site, on our own masks: genuine, and impostor."""
    files = sorted(find("walkers").glob("*/*/*.avi"))
    samples = [Sample(file, str(file.parent), file.parents[1].name) for file in files]
    labelled = Dataset(samples, [Trial(range(len(samples)), [])], "")
    walks = describe(labelled, {"cues": {"gait": {}}}).entries(range(len(samples)))["gait"]
    scores, same = (
        walks.templates.unit @ walks.templates.unit.T,
        walks.people[:, None] == walks.people,
    )
    pairs = np.triu(walks.same_camera(walks) > 0, 1)
    return scores[pairs & same], scores[pairs & ~same]


def colour_gait() -> None:
    """gait's cosines on colour video, at two sites"""
    for label, scores in zip(("one person", "two people"), colour_walkers(), strict=True):
        show(
            label, pairs=len(scores), lowest=scores.min(), mean=scores.mean(), highest=scores.max()
        )


def weizmann() -> None:
    """raw outdoor silhouettes of nine people"""
    masks = loadmat(find("weizmann") / "mask.mat", simplify_cells=True)["original_masks"]
    masks = {name: np.moveaxis(each, 2, 0) > 0 for name, each in masks.items()}
    walks = [(n.split("_")[0], m) for n, m in masks.items() if n.endswith(("_walk", "_walk1"))]
    samples = [Sample(Observation(silhouettes=m[:36]), name) for name, m in walks]
    samples += [Sample(Observation(silhouettes=m[-36:, :, ::-1]), name) for name, m in walks]
    labelled = Dataset(samples, [Trial(range(9), range(9, 18))], "")
    show(
        "rank-1, a walk's start against its mirrored end",
        figures(describe(labelled, {"cues": {"gait": {}}}))["rank1"],
    )
    still = [m for name, m in masks.items() if "wave" in name or "bend" in name]
    show(
        "abstains on waving and bending",
        np.mean([isinstance(walk_of(Observation(silhouettes=m)), Abstention) for m in still]),
    )


PARTS = kgbd, ucalgary, ablation, other_views, pavis, utd_mhad, casia_b, colour_gait, weizmann
