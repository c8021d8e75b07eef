"""CASIA-B silhouettes: `001/nm-01/090/*.png`."""

import itertools
from collections import defaultdict
from pathlib import Path

from reid_plugins import Dataset, InputError, Sample, Trial, list_folder

from .layout import matching

_FITTED = 74
_ENROLLED = ("nm-01", "nm-02", "nm-03", "nm-04")
_CONDITIONS = {"nm": "normal", "bg": "bag", "cl": "coat"}


def casia_b(path: Path) -> Dataset:
    samples: list[Sample] = []
    train: list[int] = []
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for folder, person in matching(path, r"\d{3}"):
        # The owners' archives unpack to 001/001/.
        inner = Path(folder, person[0])
        for walk, fields in matching(inner if inner.is_dir() else Path(folder), r"(nm|bg|cl)-\d\d"):
            for angle in (entry for entry in list_folder(walk) if entry.is_dir()):
                role = "gallery" if fields[0] in _ENROLLED else fields[1]
                (train if int(person[0]) <= _FITTED else groups[role, angle.name]).append(
                    len(samples)
                )
                samples.append(Sample(angle.path, person[0], kind="silhouette"))
    views = sorted({view for _, view in groups})
    if not views:
        raise InputError(f"{path}: none of the test people, 075 to 124, is here")
    trials = []
    for is_same, (kind, name), view in itertools.product((False, True), _CONDITIONS.items(), views):
        probes = [i for other in views if (other == view) == is_same for i in groups[kind, other]]
        condition = f"{name}, {'same view' if is_same else 'other views'}"
        trials.append(Trial(groups["gallery", view], probes, train, condition))
    protocol = (
        "CASIA-B: fitted on people 1–74; nm-01 to nm-04 of the rest enrolled, a view at a time."
    )
    return Dataset(samples, trials, protocol)
