"""Rebuilds the shipped statistics and calibrations: `python benchmarks/refit.py [PART…]`.

Only people whom no benchmark tests are used.
"""

import csv
import functools
import itertools
import json
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from bodies import LAST_FITTED, SKELETONS, colour_walkers, ucalgary_walks
from common import dataset, describe, find
from faces import face_sides, scaled
from reid_anthropometry import cues, measure, priors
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
from reid_plugins.evaluation.described import DescribedSet
from reid_plugins.evaluation.site_calibration import learn_cue, rehearsals
from reid_plugins.scoring.calibrating import SiteCalibration
from reid_plugins.training.fine_tuning import split_people

PLUGINS = Path(__file__).parents[1] / "plugins"
# The share of true matches that a cue sees at all. These sets hold none of the changed clothes,
# swapped tracks and steep views that sites do, so it is set by hand.
RELIABILITY = {"reid_clothing": 0.95, "reid_gait": 0.8, "skeleton-gait": 0.7}
# The share of the evidence that is kept, where it was measured on the cue's own training people or
# in one studio. That of the skeleton cues holds 1% of strangers on UCalgary's first 13 people.
SHARES = {
    ("reid_anthropometry", "anthropometry"): 0.85,
    ("reid_anthropometry", "skeleton-gait"): 0.85,
    ("reid_gait", "network"): 2 / 3,
} | {("reid_face", matcher): 0.5 for matcher in ("gradients", "pixels", "coupled", "mds")}
GALLERY_SIZES = 1, 3, 10, 30, 100, 300
# These sets hold no return to one camera. If half of the genuine pairs that may share a camera do,
# and score far over any threshold, then half as many lie near it.
ONE_CAMERA = -np.log(2).item()


def everything(labelled: Dataset, samples: list) -> Dataset:
    return replace(labelled, samples=samples, trials=[Trial(range(len(samples)), [])])


def calibrate(plugin: str, described, trials=None, one_camera=0.0, **fixed) -> None:
    trials = trials or rehearsals(described, np.unique(described.people))
    file = PLUGINS / plugin / "weights" / "calibration.json"
    entries = json.loads(file.read_text())
    for cue in described.pipeline.cues:
        found = learn_cue(cue, described, trials, SiteCalibration()).model_dump(exclude={"tail"})
        found |= {"reliability": RELIABILITY.get(plugin) or RELIABILITY.get(cue.name, 0.97)}
        share = SHARES.get((plugin, cue.name), 1)
        found["separation"] *= share
        found["terms"]["same_camera"] += one_camera
        found["terms"] = {name: round(share * value, 3) for name, value in found["terms"].items()}
        found |= fixed
        entries[cue.name] = found | {
            name: round(found[name], 3) for name in ("mean", "deviation", "separation")
        }
        print(cue.name, entries[cue.name])
    file.write_text(json.dumps(entries, indent=2) + "\n")


def street_sites() -> dict[str, list[Sample]]:
    """Each person once at each camera: as a crop, as a track, and as a small or cut-off crop."""
    files = defaultdict(lambda: defaultdict(list))
    for each in split_people(dataset("market1501"), 0)[0]:
        if int(each.person) < 700:
            files["market"][each.person, each.camera].append(each.source)
    for file in sorted(find("cuhk").glob("detected/*/*.jpg")):
        if file.parent.name == "val" or int(file.name[:4]) % 2:
            files["cuhk03"][file.parent.name + file.name[:4], int(file.name[5:7]) // 5].append(file)
    for file in sorted(find("cuhk").glob("CUHK01/*/*.png")):
        files["cuhk01"][file.name[:4], int(file.stem[-1]) // 3].append(file)
    rng, sites = np.random.default_rng(0), defaultdict(list)
    for site, own in files.items():
        for (person, camera), paths in own.items():
            poor = rng.choice([1, 0.7, 0.5]), rng.choice([28, 40, 56, 128])
            sources = {"crops": paths[0], "tracks": functools.partial(_track, paths)}
            sources["poor"] = functools.partial(_poor, paths[-1], *poor)
            for form, source in sources.items():
                sites[site, form].append(Sample(source, f"{site} {person}", str(camera)))
    return sites


def _track(paths: list) -> Observation:
    return Observation(crops=[read_image(each) for each in paths[:: -(-len(paths) // 6)]])


def _poor(path: Path, extent: float, height: int) -> Observation:
    crop = scaled(pixels := read_image(path), min(1, height / len(pixels)))
    return Observation(crops=[crop[: max(20, round(extent * len(crop)))]])


def street_trials(sites: dict) -> list[Trial]:
    """Galleries of every size from one camera; their people at the others, and strangers at any."""
    samples, rng, trials = [s for own in sites.values() for s in own], np.random.default_rng(0), []
    people, cameras = (np.array([getattr(s, key) for s in samples]) for key in ("person", "camera"))
    spans = dict(
        zip(
            sites,
            np.split(np.arange(len(samples)), np.cumsum([*map(len, sites.values())])),
            strict=False,
        )
    )
    for (site, form), size in itertools.product(sites, GALLERY_SIZES):
        for _ in range(max(2, 60 // size)):
            enrolled, probes = (
                rng.permutation(spans[site, "crops" if form == "poor" else form]),
                rng.permutation(spans[site, form]),
            )
            gallery = enrolled[cameras[enrolled] == cameras[enrolled[0]]][:size]
            is_known = np.isin(people[probes], people[gallery])
            genuine = probes[is_known & (cameras[probes] != cameras[gallery[0]])][: min(size, 100)]
            trials.append(
                Trial(gallery.tolist(), [*genuine.tolist(), *probes[~is_known][:100].tolist()])
            )
    return trials


def ship_statistics(described: DescribedSet, indices: list[int], family: str, prior: float) -> None:
    entries = described.entries(indices)
    for cue in described.pipeline.cues:
        values, errors, _ = cues.unpacked(entries[cue.name].templates)
        people, names = entries[cue.name].people, np.array(cue.cue.names)
        firsts = values[np.unique(people, return_index=True)[1]]
        shifted = type(cue.cue).generic(family).shifted_to(firsts, names[:, None] == names, 100)
        fitted = shifted.refitted(values, errors, people, prior)
        arrays = {
            n: getattr(fitted, n).astype("f") for n in ("mean", "between", "within", "typical")
        }
        np.savez_compressed(priors.WEIGHTS / f"{cue.name}.{family}.npz", **arrays)


def walk_trials(people: np.ndarray, own: np.ndarray, size: int, repeats: int) -> list[Trial]:
    """One walk each of `size` people is enrolled. Statistics come from the other half of `own`."""
    rng, trials = np.random.default_rng(size), []
    for _ in range(repeats):
        order = rng.permutation(np.unique(people[own]))
        is_taught = np.isin(people[own], order[: len(order) // 2])
        walks = rng.permutation(own[~is_taught])
        gallery = rng.permutation(walks[np.unique(people[walks], return_index=True)[1]])[:size]
        probes = np.setdiff1d(walks, gallery)
        trials.append(Trial(gallery.tolist(), probes.tolist(), own[is_taught].tolist()))
    return trials


def _glimpse(path: Path) -> Observation:
    skeleton = Pipeline().observe(path).skeleton
    start = np.random.default_rng(list(Path(path).read_bytes()[-99:])).choice(skeleton.times[:-15])
    return Observation(skeleton=skeleton.between(start, start + 0.5))


def skeletons() -> None:
    first = split_people(dataset("kgbd"), 0)[0]
    second = [each for each in ucalgary_walks() if int(each.person) <= LAST_FITTED]
    postures = [
        Sample(functools.partial(Pipeline().observe, file), file.name[8:12])
        for file in sorted(find("ntu").rglob("*A0[0-4]?.skeleton"))
    ]
    # Glimpses of half a second, so that weak evidence is calibrated too.
    glimpses = [replace(s, source=functools.partial(_glimpse, s.source)) for s in first + second]
    parts = first, second, postures, glimpses[: len(first)], glimpses[len(first) :]
    generic = {"cues": {name: {"statistics": "generic"} for name in SKELETONS["cues"]}}
    described = describe(everything(Dataset([], [], ""), [s for p in parts for s in p]), generic)
    v1, v2, ntu, *short = np.split(np.arange(len(described.people)), np.cumsum([*map(len, parts)]))
    # The fewer the people, the more the generic statistics count.
    ship_statistics(described, v1.tolist(), "kinect-v1", prior=0.2)
    ship_statistics(described, [*v2, *ntu], "kinect-v2", prior=1)
    plan = [(own, (1, 3, 10, 40), 3) for own in (v1, short[0])]
    plan += [(v2, (1, 3, 7), 12), (short[1], (1, 3, 7), 6)]
    trials = [
        trial
        for own, sizes, repeats in plan
        for size in sizes
        for trial in walk_trials(described.people, own, size, repeats)
    ]
    # At a site that the statistics do not suit, the gallery is all there is to learn from.
    trials += [replace(each, train=()) for each in trials[::2]]
    calibrate("reid_anthropometry", described, trials)
    with (find("kgbd") / "person-data.csv").open() as file:
        heights = {row["Individual"]: row["Height"] for row in csv.DictReader(file)}
    firsts = {sample.person: sample for sample in first if heights.get(sample.person)}
    gaps = [float(heights[name]) - measure(s.source)["height"].value for name, s in firsts.items()]
    print(f"stated heights lie {np.median(gaps):.3f} m over the measured ones")


def on_streets(config: dict, sites: dict):
    samples = [sample for own in sites.values() for sample in own]
    return describe(everything(Dataset([], [], ""), samples), config, on_error=lambda error: None)


def readable(described, trials: list[Trial]) -> list[Trial]:
    return [Trial(described.readable(t.gallery), described.readable(t.probes)) for t in trials]


def clothing() -> None:
    methods = {name: {"use": "clothing", "network": name} for name in NETWORKS}
    methods["classic"] = {"use": "clothing", "preset": "classic"}
    described = on_streets({"cues": methods}, sites := street_sites())
    calibrate(
        "reid_clothing", described, readable(described, street_trials(sites)), one_camera=ONE_CAMERA
    )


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
    crops = [read_image(each.source) for each in split_people(dataset("market1501"), None)[0][::8]]
    np.savez_compressed(WEIGHTS / Deformable.shipped, **Deformable.fit(list(map(Person.of, crops))))
    seen = Pipeline().reader.annotators([Observation(crops=[c]) for c in crops], ["landmarks"])
    people = [Person.of(each.crops[0], None, each.landmarks[0]) for each in seen if each.landmarks]
    whole = [each for each in people if {"ankle_left", "ankle_right"} <= set(each.landmarks)]
    np.savez_compressed(WEIGHTS / Pictorial.shipped, **Pictorial.fit(whole))


def gait() -> None:
    casia = dataset("casia-b")
    samples = split_people(casia, 0)[0]
    # Each view stands for a camera.
    spread = [replace(sample, camera=Path(sample.source).name) for sample in samples[::7]]
    config = {"cues": {"network": {"use": "gait"}}}
    described = describe(everything(casia, spread), config)
    # On colour video, all the masks of a site share a style, which lifts impostors' scores.
    # The network knows these people too well for logistic terms: they would trust a mismatch.
    calibrate("reid_gait", described, mean=colour_walkers()[1].mean().item(), terms={}, tail=1.0)
    # The published matchers are meant for one view.
    side_on = [sample for sample in samples if Path(sample.source).name == "090"]
    methods = {name: {"use": "gait", "method": name} for name in ("pca", "pca-lda")}
    calibrate("reid_gait", describe(everything(casia, side_on), {"cues": methods}))


def mean_face() -> None:
    files = sorted(find("fairface").glob("*/train/*.jpg"))[::20]
    found = Finder().in_face_pictures([scaled(read_image(each), 0.25) for each in files])
    np.save(embedders.MEAN, embedders.Shipped().vectors([*filter(None, found)]).mean(axis=0))


def face_network() -> None:
    """Faces in street crops, and Families in the Wild: one sharp, the others 12 to 48 pixels."""
    rng = np.random.default_rng(0)
    sites = {
        key: own for key, own in street_sites().items() if key[1] == "tracks" and key[0] != "market"
    }
    for family in sorted(find("fiw").iterdir()):
        files = sorted(min(family.glob("MID*"), default=family).glob("*.jpg"))[:2]
        pictures = list(map(read_image, files))
        for index, (picture, side) in enumerate(zip(pictures, face_sides(pictures), strict=True)):
            small = scaled(picture, min(1, 12 * 4 ** rng.random() / side) if index else 1)
            sample = Sample(Observation(faces=[small]), family.name, str(index))
            sites.setdefault(("fiw", "crops"), []).append(sample)
    described = on_streets({"cues": {"network": {"use": "face"}}}, sites)
    calibrate("reid_face", described, readable(described, street_trials(sites)))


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
