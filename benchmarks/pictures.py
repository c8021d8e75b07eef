"""Pictures that are not tight crops of a whole person."""

import numpy as np

from common import dataset, describe, figures, find, show
from reid_clothing.embedder import Embedder
from reid_clothing.options import ClothingOptions
from reid_clothing.partial import embedded
from reid_plugins import Dataset, Image, Pipeline, ReadOptions, Sample, Trial, overlaps, read_image
from tracks import corners, true_boxes


def _rank1(gallery: list[tuple[Image, str]], probes: list[tuple[Image, str]], config=None) -> float:
    """A probe that is refused counts as a miss."""
    samples = [Sample(picture, name) for picture, name in gallery + probes]
    trial = Trial(range(len(gallery)), range(len(gallery), len(samples)))
    described = describe(Dataset(samples, [trial], ""), config, on_error=lambda error: None)
    return figures(described)["rank1"] * len(described.readable(trial.probes)) / len(probes)


def padded() -> None:
    """rank-1 on PETS, frames 1–400 / 401–795: each walker's first clear view against later ones"""
    truth, video = true_boxes(find("pets09_s2l1")), find("pets09_s2l1") / "vtest.avi"
    views = []
    for frame in Pipeline().reader.frames(str(video), ReadOptions()):
        rows = truth[truth[:, 0] == frame.number]
        loose = _grown(corners(rows), 2.2)
        is_alone = (overlaps(loose, corners(rows))[0] > 0).sum(axis=1) == 1
        is_inside = ((loose > 0) & (loose < (768, 576, 768, 576))).all(axis=1)
        for row in rows[is_alone & is_inside] if frame.number % 5 == 0 else ():
            boxes = [_grown(corners(row[None]), scale)[0].astype(int) for scale in (1, 1.6, 2.2)]
            crops = [frame.colour()[t:b, x:r].copy() for x, t, r, b in boxes]
            views.append((frame.number > 400, str(row[1]), crops))
    for index, label in enumerate(("tight", "60% background", "80% background")):
        shares = []
        for half in (False, True):
            own = [(name, crops) for is_late, name, crops in views if is_late == half]
            firsts = dict(reversed(own))
            probes = [(crops[index], name) for name, crops in own if crops is not firsts[name]]
            shares.append(_rank1([(crops[0], name) for name, crops in firsts.items()], probes))
        show(label, *shares)


def _grown(boxes: np.ndarray, scale: float) -> np.ndarray:
    air = (scale - 1) / 2 * (boxes[:, 2:] - boxes[:, :2])
    return boxes + np.hstack([-air, air])


def upper_bodies() -> None:
    """rank-1 on VIPeR's lower / upper 316 people, enrolled whole; then with no annotator"""
    a, b = ([read_image(f) for f in sorted(find("viper").glob(f"cam_{c}/*.bmp"))] for c in "ab")
    for rows in (128, 92, 64, 42):
        shares = [
            _rank1(
                [(b[person], str(person)) for person in half],
                [(a[person][:rows], str(person)) for person in half],
                config,
            )
            for config in (None, {"annotators": []})
            for half in (range(316), range(316, 632))
        ]
        show(f"the top {rows} of 128 rows", *shares)


def greying_both() -> None:
    """rank-1 by plain cosine on VIPeR's lower / upper 316, with the true half greyed in both"""
    embedder, sides = Embedder(ClothingOptions()), []
    for camera in "ab":
        crops = list(map(read_image, sorted(find("viper").glob(f"cam_{camera}/*.bmp"))))
        halves = embedder([crop[:64] for crop in crops], [0.5] * len(crops))[0]
        ours = embedded(embedder, "standard", [c[:64] for c in crops], np.full(len(crops), 0.5))[0]
        sides.append((embedder(crops)[0], halves, ours))
    (_, halves, ours), (whole, enrolled_halves, _) = sides
    for label, probes, gallery in (("both", halves, enrolled_halves), ("the probe", ours, whole)):
        scores = (probes[half] @ gallery[half].T for half in (np.s_[:316], np.s_[316:]))
        show(label, *(np.mean(each.argmax(axis=1) == np.arange(316)) for each in scores))


def body_ratios() -> None:
    """rank-1 of `body-ratios` on the body network's joints; chance is 0.3 and 1.4"""
    for name in ("viper", "ward"):
        show(name, figures(describe(dataset(name), {"cues": {"body-ratios": {}}}))["rank1"])


PARTS = padded, upper_bodies, greying_both, body_ratios
