"""Who is who through `watch`: clustering, anonymous copies, a shared look, and many strangers."""

import csv
import itertools
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import PIL.Image
from scipy.optimize import linear_sum_assignment

from common import find, show
from reid_plugins import Feed, Gallery, overlaps, read_image
from reid_plugins.workflows.watch import clustering
from reid_plugins.workflows.watch.identities import IdentityAssigner


def _ignore(error: Exception) -> None:
    """A crop in which no person is found."""


@contextmanager
def _site() -> Iterator[tuple[Gallery, Path]]:
    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder, "g.db")) as gallery:
        yield gallery, Path(folder)


def _ready_cut(folder: Path, tracks: dict[str, list[Path]]) -> Path:
    for name, files in tracks.items():
        (folder / name).mkdir(parents=True)
        for file in files:
            (folder / name / file.name).symlink_to(file.absolute())
    return folder


def _ward(people: range, frames: int = 32) -> dict[str, dict[str, list[Path]]]:
    """By camera and person."""
    files = defaultdict(lambda: defaultdict(list))
    for file in sorted(find("ward").glob("*.png")):
        if int(file.name[:4]) in people:
            files[file.name[4:8]][file.name[:4]].append(file)
    return {
        c: {p: own[:: -(-len(own) // frames)] for p, own in at.items()} for c, at in files.items()
    }


def _pairwise(label: str, seen: dict[tuple[str, str], str]) -> None:
    pairs = np.array(
        [(a[1] == b[1], seen[a] == seen[b]) for a, b in itertools.combinations(seen, 2)]
    )
    right, (true, found) = pairs.all(axis=1).sum(), pairs.sum(axis=0)
    show(label, right / found, right / true, 2 * right / (true + found))


def _clustered(people: range, frames: int = 32) -> tuple[dict, dict]:
    """Each track's identity when it left, and in the end."""
    with _site() as (gallery, folder):
        cameras = [_ready_cut(folder / name, own) for name, own in _ward(people, frames).items()]
        events = list(gallery.watch(*cameras, on_error=_ignore))
    left = {(e.camera, e.track): e.identity for e in events if e.event == "left"}
    return left, {(e.camera, e.track): e.identity for e in events}


def ward() -> None:
    """pairwise precision / recall / F1 of WARD as three cameras, with nobody enrolled"""
    left, final = _clustered(range(1, 71))
    _pairwise("all 210 tracklets", final)
    _pairwise("people 36–70", {key: name for key, name in final.items() if int(key[1]) > 35})
    _pairwise("all, as each was when it left", left)


def ablation() -> None:
    """the same of WARD 1–35: six frames a track, and one"""
    for label, without in (
        ("all steps", patch.dict({})),
        ("without revision", patch.object(IdentityAssigner, "revise")),
        ("without the odds for fragments", patch.object(clustering, "FRAGMENT_ODDS", 0)),
    ):
        with without:
            for frames in (6, 1):
                _pairwise(f"{label}, {frames}", _clustered(range(1, 36), frames)[1])
            show("four_cameras", found=who_is_who("four_cameras", watched("four_cameras"))[2])


def copies() -> None:
    """WARD 36–70, enrolled from camera 1: tracklets of camera 2 named rightly"""
    tracks = _ward(range(36, 71), 30)

    def enroll(gallery: Gallery, folder: Path, count: int) -> int:
        own = _ready_cut(folder / "enrolled", dict(list(tracks["0001"].items())[:count]))
        return sum(gallery.enroll(each.name, each, camera="0001").claimed for each in own.iterdir())

    def right(gallery: Gallery, probes: Path) -> int:
        matches = gallery.identify_many(sorted(probes.iterdir()), camera="0002")
        return sum(each.identity == Path(each.source).name for each in matches)

    def passes(folder: Path, count: int) -> list[Path]:
        """Five at each of two cameras, of a crop each, which often goes unnamed."""
        return [
            _ready_cut(
                folder / camera,
                {
                    f"{n}-{p}": [own[n * len(own) // 5]]
                    for n in range(5)
                    for p, own in list(tracks[camera].items())[:count]
                },
            )
            for camera in ("0002", "0003")
        ]

    for count in (3, 35):
        with _site() as (gallery, folder):
            probes = _ready_cut(folder / "probes", dict(list(tracks["0002"].items())[:count]))
            enroll(gallery, folder, count)
            clean = right(gallery, probes)
            list(gallery.watch(*passes(folder, count), on_error=_ignore))
            show(f"{count} enrolled", clean=clean, after_ten_passes=right(gallery, probes))
            with _site() as (later, other):
                list(later.watch(*passes(other, count), on_error=_ignore))
                claimed = enroll(later, other, count)
                show("  enrolled after their passes", right=right(later, probes), claimed=claimed)


def shared_look() -> None:
    """of 100 strangers in an orange vest, PAINTED on VIPeR's upper half, those who get the name"""
    files = sorted((find("viper") / "cam_a").iterdir())[316:]
    for label, region in (("a vest", np.s_[23:70, 7:41]), ("overalls", np.s_[19:, 7:41])):
        for others in (0, 35):
            with _site() as (gallery, folder):
                for number, file in enumerate(files[:101]):
                    pixels = read_image(file).copy()
                    pixels[region] = 255, 120, 0
                    (track := folder / ("door" if number else "Ana") / f"{number:03}").mkdir(
                        parents=True
                    )
                    PIL.Image.fromarray(pixels).save(track / "0.png")
                gallery.enroll("Ana", folder / "Ana" / "000")
                for file in files[200 : 200 + others]:
                    gallery.enroll(file.stem, file)
                tracks = sorted((folder / "door").iterdir())
                before = [m.identity for m in gallery.identify_many(tracks, on_error=_ignore)]
                events = list(gallery.watch(folder / "door", on_error=_ignore))
                left = [e.identity for e in events if e.event == "left"]
                final = list({e.track: e.identity for e in events}.values())
                counts = {"before_any_was_seen": before, "on_leaving": left, "in_the_end": final}
                show(
                    f"{label}, {others + 1} enrolled",
                    **{k: v.count("Ana") for k, v in counts.items()},
                )


def _by_frame(path: Path) -> dict[tuple[str, str], list[dict[str, str]]]:
    frames = defaultdict(list)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            frames[row["camera"], row["frame"]].append(row)
    return frames


def watched(name: str) -> dict[tuple[str, str], list[dict[str, str]]]:
    """The rows of `--tracks` for a set of videos, by camera and frame."""
    with _site() as (gallery, folder):
        feeds = [
            Feed(each, time=time.time() // 1e3 * 1e3) for each in sorted(find(name).glob("*.mp4"))
        ]
        list(gallery.watch(*feeds, tracks=folder / "t.csv"))
        return _by_frame(folder / "t.csv")


def who_is_who(name: str, found: dict) -> tuple[float, int, int]:
    """IDF1 over all cameras, and how many people there are and were found."""

    def corners(own: list[dict[str, str]]) -> np.ndarray:
        boxes = np.array([[float(row[key]) for key in "xywh"] for row in own]).reshape(-1, 4)
        return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])

    together, boxes = Counter(), 0
    for frame, own in _by_frame(find("labels") / f"{name}.csv").items():
        true, ours = [row for row in own if row["person"] != "?"], found[frame]
        shared = overlaps(corners(true), corners(ours))[0]
        unclear = overlaps(corners(ours), corners([row for row in own if row not in true]))[1]
        counted = ~(unclear > 0.5).any(axis=1)
        for i, j in zip(*linear_sum_assignment(shared * (shared >= 0.5), True), strict=True):
            if shared[i, j] >= 0.5:
                together[true[i]["person"], ours[j]["person"] or (frame[0], ours[j]["track"])] += 1
                counted[j] = True
        boxes += len(true) + counted.sum()
    sides = [list(dict.fromkeys(side)) for side in zip(*together, strict=True)]
    table = np.array([[together[a, b] for b in sides[1]] for a in sides[0]])
    people = {r["person"] or (r["camera"], r["track"]) for own in found.values() for r in own}
    right = table[linear_sum_assignment(table, True)].sum()
    return 2 * right / boxes, len(sides[0]), len(people)


def videos() -> None:
    """IDF1 over all cameras, against MODEL-LABELLED truth"""
    for name in ("four_cameras", "hall", "one_by_one"):
        idf1, people, found = who_is_who(name, watched(name))
        show(name, idf1, people=people, found=found)


def strangers() -> None:
    """seconds to watch single crops of Market-1501's test part, drawn at random"""
    files = sorted((find("market1501") / "bounding_box_test").glob("*.jpg"))
    for count in (1000, 10_000):
        chosen = np.random.default_rng(0).permutation(len(files))[:count]
        with _site() as (gallery, folder):
            door = _ready_cut(
                folder / "door", {f"{n:05}": [files[i]] for n, i in enumerate(chosen)}
            )
            start = time.perf_counter()
            list(gallery.watch(door, on_error=_ignore))
            show(f"{count} tracks", seconds=time.perf_counter() - start, ids=len(gallery.people()))


PARTS = ward, ablation, copies, shared_look, videos, strangers
