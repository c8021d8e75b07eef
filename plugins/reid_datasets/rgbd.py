"""Data sets of skeletons and depth."""

import hashlib
from pathlib import Path

import numpy as np

from reid_plugins import Dataset, Observation, Sample, Skeleton, Trial, list_folder

from .layout import matching, root_with

_KGBD_FITTED = 82
_SIDED = {"shoulder": "shoulder", "elbow": "elbow", "hand": "wrist"}
_SIDED |= {"hip": "hip", "knee": "knee", "foot": "ankle"}
_PAVIS_JOINTS = {"head": "head", "neck": "neck", "torso": "spine"} | {
    f"{side[0]}_{theirs}": f"{ours}_{side}"
    for side in ("left", "right")
    for theirs, ours in _SIDED.items()
}


def kgbd(path: Path) -> Dataset:
    samples: list[Sample] = []
    train, gallery, probes = list[int](), list[int](), list[int]()
    people = matching(path / "Data" if (path / "Data").is_dir() else path, r"Person(\d+)")
    is_whole = int(people[-1][1][1]) > _KGBD_FITTED
    for folder, person in people:
        files = [file for file, _ in matching(Path(folder), r".*\.txt")]
        # The set holds one walk twice.
        walks = {hashlib.sha256(Path(file).read_bytes()).digest(): file for file in files}
        for number, file in enumerate(walks.values()):
            is_fitted = is_whole and int(person[1]) <= _KGBD_FITTED
            (train if is_fitted else probes if number else gallery).append(len(samples))
            samples.append(Sample(file, person[0]))
    protocol = "KGBD: each person's first walk is enrolled. " + (
        "Fitted on people 1–82, tested on the others."
        if is_whole
        else "These people are among those behind the shipped statistics: this is no fair test."
    )
    return Dataset(samples, [Trial(gallery, probes, train)], protocol)


def pavis(path: Path) -> Dataset:
    from scipy.io import loadmat

    root = root_with(path, "split.mat", "joint_pos_walking1.mat")
    samples = [sample for walk in (1, 2) for sample in _pavis_walks(root, walk)]
    split = loadmat(root / "split.mat", simplify_cells=True)["split"]
    count = len(samples) // 2
    trials = [
        Trial(test.tolist(), (test + count).tolist(), [*train, *(train + count)])
        for train, test in zip(
            *(split[key].astype(int) - 1 for key in ("train_label", "test_label")), strict=True
        )
    ]
    return Dataset(samples, trials, "PAVIS: its ten splits; walk 1 is enrolled, walk 2 identified.")


def _pavis_walks(root: Path, walk: int) -> list[Sample]:
    import h5py

    samples, to_ours = [], np.array([-1, -1, 1])
    with (
        h5py.File(root / f"joint_pos_walking{walk}.mat") as joints,
        h5py.File(root / f"floor_walking{walk}.mat") as floors,
    ):
        people = zip(joints["joint_pos"][0], floors["floor"][0], strict=True)
        for person, (own_joints, own_floors) in enumerate(people, 1):
            frames = [joints[each] for each in joints[own_joints][:].ravel()]
            positions = np.array([[f[name][:].ravel() for name in _PAVIS_JOINTS] for f in frames])
            planes = [floors[each][:].ravel() for each in floors[own_floors][:].ravel()]
            # The frames were picked from the walk, and have no times.
            skeleton = Skeleton(
                "openni",
                tuple(_PAVIS_JOINTS.values()),
                positions * to_ours / 100,
                np.arange(len(frames), dtype=float),
            )
            floor = np.median(planes, axis=0) * (*to_ours, 0.01)
            observation = Observation(skeleton=skeleton, floor=floor, source=f"{person}/{walk}")
            samples.append(Sample(observation, str(person)))
    return samples


def utd_mhad(path: Path) -> Dataset:
    root = root_with(path, "Depth", "Skeleton")
    found = matching(root / "Depth", r"a(\d+)_s(\d+)_t(\d+)_depth\.mat")
    samples = [Sample(file, fields[2]) for file, fields in found]
    trials = []
    for action in dict.fromkeys(fields[1] for _, fields in found):
        enrolled = [i for i, (_, f) in enumerate(found) if (f[1], f[3]) == (action, "1")]
        others = [i for i, (_, f) in enumerate(found) if f[1] != action]
        trials.append(Trial(enrolled, others or sorted(set(range(len(found))) - set(enrolled))))
    protocol = (
        "UTD-MHAD: trial 1 of each action in turn is enrolled, and all other actions are "
        "identified (the other trials, if there is one action)."
    )
    return Dataset(samples, trials, protocol)


def biwi(path: Path) -> Dataset:
    root = root_with(path, "Training", "Testing")

    def samples_in(folder: Path) -> list[Sample]:
        # A second recording of person 000 is called 000a.
        return [Sample(file, fields[1]) for file, fields in matching(folder, r"(\d+)[a-z]?")]

    samples = samples_in(root / "Training")
    enrolled, trials = range(len(samples)), []
    for condition in reversed([e for e in list_folder(root / "Testing") if e.is_dir()]):
        first = len(samples)
        samples += samples_in(Path(condition))
        trials.append(Trial(enrolled, range(first, len(samples)), condition=condition.name.lower()))
    return Dataset(samples, trials, "BIWI RGBD-ID: Training is enrolled; Testing is identified.")
