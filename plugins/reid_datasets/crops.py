"""Data sets of person crops."""

import functools
import itertools
from collections import defaultdict
from pathlib import Path

import numpy as np

from reid_plugins import Dataset, Observation, Sample, Trial, read_image

from .layout import matching, root_with

_IMAGE = r"\.(?:bmp|png|jpe?g)"
_TRACKLET_FRAMES = 32


def viper(path: Path) -> Dataset:
    root = root_with(path, "cam_a", "cam_b")
    a, b = (
        {fields[1]: file for file, fields in matching(root / camera, rf"(\d+)_.*{_IMAGE}")}
        for camera in ("cam_a", "cam_b")
    )
    people = [person for person in a if person in b]
    samples = [Sample(a[p], p, "a") for p in people] + [Sample(b[p], p, "b") for p in people]
    trials = []
    for seed in range(10):
        train, test = np.array_split(np.random.RandomState(seed).permutation(len(people)), 2)
        both_views = np.concatenate([train, train + len(people)])
        trials.append(Trial((test + len(people)).tolist(), test.tolist(), both_views.tolist()))
    protocol = (
        f"VIPeR: ten random halves of {len(people) // 2} test people; camera A against camera B."
    )
    return Dataset(samples, trials, protocol)


def market1501(path: Path) -> Dataset:
    root = root_with(path, "query", "bounding_box_test")

    def samples_in(folder: str) -> list[Sample]:
        # Person -1 marks boxes that count neither way; 0000 marks distractors, which stay.
        files = matching(root / folder, rf"(-?\d+)_c(\d+).*{_IMAGE}")
        return [
            Sample(file, fields[1], str(int(fields[2])))
            for file, fields in files
            if fields[1] != "-1"
        ]

    probes, gallery = samples_in("query"), samples_in("bounding_box_test")
    trial = Trial(range(len(probes), len(probes) + len(gallery)), range(len(probes)))
    # In no trial, so evaluation never reads them; `reid train` takes what no trial tests.
    training = samples_in("bounding_box_train") if (root / "bounding_box_train").is_dir() else []
    protocol = f"Market-1501, single query, against {len(gallery)} gallery images."
    return Dataset(probes + gallery + training, [trial], protocol, exclude_same_camera=True)


def ward(path: Path) -> Dataset:
    tracklets = defaultdict(list)
    for file, fields in matching(path, rf"(\d{{4}})(\d{{4}})\d{{4}}{_IMAGE}"):
        tracklets[fields[1], str(int(fields[2]))].append(file)
    samples = [
        Sample(functools.partial(_tracklet, files), person, camera)
        for (person, camera), files in tracklets.items()
    ]
    by_camera = defaultdict(list)
    for index, sample in enumerate(samples):
        by_camera[sample.camera].append(index)
    trials = [Trial(*pair) for pair in itertools.permutations(by_camera.values(), 2)]
    return Dataset(samples, trials, "WARD: each camera's tracklets against each other camera's.")


def _tracklet(files: list[str]) -> Observation:
    step = -(-len(files) // _TRACKLET_FRAMES)
    return Observation(crops=[read_image(file) for file in files[::step]], source=files[0])
