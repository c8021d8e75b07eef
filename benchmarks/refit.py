"""Rebuilds the shipped statistics and calibrations: `python benchmarks/refit.py [PART…]`.

Only people whom no benchmark tests are used.
"""

import csv
import json
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from common import dataset, describe, find
from faces import face_sides, scaled
from reid_anthropometry import body, cues, priors
from reid_clothing import partial
from reid_clothing.composed.bodies.deformable import Deformable
from reid_clothing.composed.bodies.learned import WEIGHTS
from reid_clothing.composed.bodies.pictorial import Pictorial
from reid_clothing.composed.interfaces import Person
from reid_clothing.embedder import NETWORKS, Embedder
from reid_clothing.options import ClothingOptions
from reid_face import embedders
from reid_face.finder import Finder
from reid_plugins import Dataset, Observation, Pipeline, Sample, Trial, read_image
from reid_plugins.evaluation.calibrating import learn, rehearsals
from reid_plugins.matching.site import SiteCalibration
from reid_plugins.trainer import split_people

PLUGINS = Path(__file__).parents[1] / "plugins"
# Each cue is measured where it is at home. This share of its separation is expected elsewhere;
# the share of that again for faces, which ORL shows in one studio.
ELSEWHERE = 0.75
# Nor do these sets hold the disguises, swapped tracks and poor pictures that sites do.
MOST_RELIABLE = {"reid_face": 0.7, "reid_gait": 0.8}
# Chosen to hold the false-match rate on the development halves of VIPeR, WARD and KGBD.
CHOSEN = {
    "reid_clothing": {"tail_elsewhere": 0.25, "drift": 1.3},
    "reid_anthropometry": {"tail_margin": 0.3},
}
WIDER_ELSEWHERE = {"reid_clothing": 1.4}
CLOTHING_NETWORKS = {"tail_elsewhere": 0.05}
# Chosen likewise for the face network, on ORL 1–20 and CUHK01 with one person enrolled.
FACE_NETWORK = {"drift": 1.3, "deviation": 0.12}


def everything(labelled: Dataset, samples: list) -> Dataset:
    return replace(labelled, samples=samples, trials=[Trial(range(len(samples)), [])])


def calibrate(plugin: str, described, trials=None, **chosen: float) -> None:
    trials = trials or rehearsals(described, np.unique(described.people))
    site = learn(described, trials, SiteCalibration())
    file = PLUGINS / plugin / "weights" / "calibration.json"
    entries = json.loads(file.read_text())
    for cue in described.pipeline.cues:
        terms = site.cues[cue.fingerprint].model_dump(exclude={"drift"})
        terms["separation"] *= ELSEWHERE ** (2 if plugin == "reid_face" else 1)
        terms["reliability"] = min(terms["reliability"], MOST_RELIABLE.get(plugin, 0.9))
        terms["quality_power"] = max(terms["quality_power"], 0.5)
        terms |= CHOSEN.get(plugin, {})
        terms["deviation"] *= WIDER_ELSEWHERE.get(plugin, 1)
        entries[cue.name] = {name: round(value, 3) for name, value in (terms | chosen).items()}
        print(cue.name, entries[cue.name])
    file.write_text(json.dumps(entries, indent=2) + "\n")


def skeletons() -> None:
    kgbd = dataset("kgbd")
    samples = split_people(kgbd, 0)[0]
    generic = {
        "anthropometry": {"statistics": "generic"},
        "skeleton-gait": {"statistics": "generic"},
    }
    described = describe(everything(kgbd, samples), {"cues": generic})
    entries = described.entries(list(described.probes))
    for cue in described.pipeline.cues:
        values, errors, _ = cues.unpacked(entries[cue.name].templates)
        people, names = entries[cue.name].people, np.array(cue.cue.names)
        firsts = values[np.unique(people, return_index=True)[1]]
        shifted = type(cue.cue).generic().shifted_to(firsts, names[:, None] == names, 100)
        fitted = shifted.refitted(values, errors, people, prior=0.1)
        arrays = {
            n: getattr(fitted, n).astype("f") for n in ("mean", "between", "within", "typical")
        }
        np.savez_compressed(priors.WEIGHTS / f"{cue.name}.npz", **arrays)
    described.pipeline = Pipeline({"cues": {name: {} for name in generic}})
    calibrate("reid_anthropometry", described)
    with (find("kgbd") / "person-data.csv").open() as file:
        heights = {row["Individual"]: row["Height"] for row in csv.DictReader(file)}
    firsts = {sample.person: sample for sample in samples if heights.get(sample.person)}
    measured = {n: body.measures(described.pipeline.observe(s.source)) for n, s in firsts.items()}
    gaps = [float(heights[name]) - each["floor to head"].value for name, each in measured.items()]
    print(f"the crown lies {np.median(gaps):.3f} m over the head joint")


def clothing() -> None:
    market = dataset("market1501")
    held_out = everything(market, split_people(market, None)[1])
    methods = {name: {"use": "clothing", "network": name} for name in NETWORKS}
    calibrate("reid_clothing", describe(held_out, {"cues": methods}), **CLOTHING_NETWORKS)
    classic = {"classic": {"use": "clothing", "preset": "classic"}}
    calibrate("reid_clothing", describe(held_out, {"cues": classic}))


def upper_bodies() -> None:
    crops = [read_image(each.source) for each in split_people(dataset("market1501"), None)[0][::12]]
    means = {}
    for name in NETWORKS:
        embedder = Embedder(ClothingOptions(network=name))
        cuts = ([crop[: round(extent * len(crop))] for crop in crops] for extent in partial.EXTENTS)
        pairs = zip(cuts, partial.EXTENTS, strict=True)
        means[name] = np.array([embedder(own, [e] * len(own))[0].mean(axis=0) for own, e in pairs])
    np.savez_compressed(partial.MEANS, **means)


def body_models() -> None:
    crops = split_people(dataset("market1501"), None)[0][::8]
    fitted = Deformable.fit([Person.of(read_image(each.source)) for each in crops])
    np.savez_compressed(WEIGHTS / Deformable.shipped, **fitted)
    pipeline, rng, people = Pipeline(), np.random.default_rng(0), []
    for number in range(100, 220):
        scene = (
            f"people={number}&camera={1 + number % 2}&heading={number * 67 % 360}&fps=3&seconds=2"
        )
        seen = pipeline.observe(f"simulator:{scene}")
        for crop, mask, joints in zip(seen.crops, seen.masks, seen.landmarks, strict=True):
            person = Person.of(crop, mask, joints)
            # The simulator's room is too plain to teach what is not a limb.
            clutter = np.roll(Person.of(read_image(rng.choice(crops).source)).raw[::-1], 24, axis=1)
            pasted = np.where(person.mask[..., None], person.raw, clutter // 2 + person.raw // 2)
            people.append(Person(cv2.GaussianBlur(pasted, (0, 0), 0.7), None, person.landmarks))
    np.savez_compressed(WEIGHTS / Pictorial.shipped, **Pictorial.fit(people))


def gait() -> None:
    casia = dataset("casia-b")
    samples = split_people(casia, 0)[0]
    # Each view stands for a camera.
    spread = [replace(sample, camera=Path(sample.source).name) for sample in samples[::7]]
    calibrate(
        "reid_gait", describe(everything(casia, spread), {"cues": {"network": {"use": "gait"}}})
    )
    # The published matchers are meant for one view.
    side_on = [sample for sample in samples if Path(sample.source).name == "090"]
    methods = {name: {"use": "gait", "method": name} for name in ("pca", "pca-lda")}
    calibrate("reid_gait", describe(everything(casia, side_on), {"cues": methods}))


def mean_face() -> None:
    files = sorted(find("fairface").glob("*/train/*.jpg"))[::20]
    found = Finder().in_face_pictures([scaled(read_image(each), 0.25) for each in files])
    np.save(embedders.MEAN, embedders.Shipped().vectors([*filter(None, found)]).mean(axis=0))


def face_network() -> None:
    """Families in the Wild: one sharp picture of each person, and others at 12 to 48 pixels."""
    rng, samples, trial = np.random.default_rng(0), [], Trial([], [])
    for family in sorted(find("fiw").iterdir()):
        files = sorted(min(family.glob("MID*"), default=family).glob("*.jpg"))[:5]
        pictures = list(map(read_image, files))
        for index, (picture, side) in enumerate(zip(pictures, face_sides(pictures), strict=True)):
            small = scaled(picture, min(1, 12 * 4 ** rng.random() / side) if index else 1)
            (trial.probes if index else trial.gallery).append(len(samples))
            samples.append(Sample(Observation(faces=[small]), family.name))
    config = {"cues": {"network": {"use": "face"}}}
    calibrate("reid_face", describe(Dataset(samples, [trial], ""), config), [trial], **FACE_NETWORK)


def face() -> None:
    orl = dataset("orl")
    own = {f"s{number}" for number in range(1, 21)}
    trials = [
        Trial(
            *([i for i in part if orl.samples[i].person in own] for part in (t.gallery, t.probes))
        )
        for t in orl.trials[::4]
    ]
    for matcher in ("gradients", "pixels", "coupled", "mds"):
        config = {"cues": {matcher: {"use": "face", "matcher": matcher}}}
        calibrate("reid_face", describe(replace(orl, trials=trials), config), trials)


if __name__ == "__main__":
    for part in sys.argv[1:] or (
        "skeletons",
        "upper_bodies",
        "clothing",
        "body_models",
        "gait",
        "face",
        "mean_face",
        "face_network",
    ):
        globals()[part]()
