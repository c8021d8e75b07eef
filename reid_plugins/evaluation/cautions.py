"""Says what an evaluation was run on, and what in that flatters its figures."""

from collections import defaultdict
from typing import Any

from .described import DescribedSet


def understood(described: DescribedSet) -> dict[str, Any]:
    """The numbers of people, cameras and probes over all trials, and `cautions` as sentences."""
    dataset, samples = described.dataset, described.dataset.samples
    enrolled, probes, at_one_camera, copied = set[int](), set[int](), set[int](), set[int]()
    for trial in dataset.trials:
        theirs = defaultdict(list)
        for index in described.readable(trial.gallery):
            theirs[samples[index].person].append(index)
            enrolled.add(index)
        for probe in described.readable(trial.probes):
            probes.add(probe)
            for index in theirs[samples[probe].person]:
                is_same = samples[index].camera == samples[probe].camera
                if is_same and dataset.exclude_same_camera:
                    continue
                if is_same:
                    at_one_camera.add(probe)
                if described.are_copies(index, probe):
                    copied.add(probe)
    cameras = {samples[index].camera for index in enrolled | probes} - {None}
    cautions = []
    if not cameras:
        cautions.append(
            "The cameras are not known. If probes and gallery share one, that flatters."
        )
    elif at_one_camera:
        cautions.append(
            f"{len(at_one_camera)} of the {len(probes)} probes share a camera with their own "
            "person's enrollment, which flatters: light and background tell who it is."
        )
    if copied:
        cautions.append(
            f"{len(copied)} of the {len(probes)} probes are the same files as enrolled ones, or "
            "copies of them, which flatters: they cannot be missed."
        )
    people = len({samples[index].person for index in enrolled})
    return {"people": people, "cameras": len(cameras), "probes": len(probes), "cautions": cautions}
