"""Races against the best peer at its best settings, each in one run on the same cores."""

import itertools
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import av
import cv2
import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from common import dataset, find, seconds, show
from identities import watched, who_is_who
from peers import Followed, Glue, Retail
from reid_anthropometry.geodesic import geodesic, smooth_surface
from reid_clothing.embedder import NETWORKS, Embedder
from reid_clothing.options import ClothingOptions
from reid_plugins import Feed, Gallery, Pipeline, Template, batched, read_image, unit_rows
from reid_plugins.host.parallel import map_ahead
from scale import fill, top_ten
from tracks import scored, true_boxes
from video import street_figures, watch_one

# The seconds between the peer's looks, and the score at which it starts a track.
_GLUE_SETTINGS = list(itertools.product((0.24, 0.12, 0), (0.3, 0.5)))
_EMBEDDINGS = int(os.environ.get("REID_EMBEDDINGS", 200_000))


def _counting_crops(work) -> tuple[object, int]:
    """What it gives, and how many crops the clothing network saw meanwhile."""
    with patch.object(Embedder, "__call__", autospec=True, side_effect=Embedder.__call__) as calls:
        result = work()
    return result, sum(len(call.args[1]) for call in calls.call_args_list)


def _race(label: str, ours, tracks_in, theirs, figures_of, their_figures) -> None:
    """For each of the peer's intervals, its better threshold is shown."""
    found, crops = _counting_crops(ours)
    our_time, crops_a_track = seconds(ours), crops / tracks_in(found)
    show(f"{label}: ours", *figures_of(found), seconds=our_time, crops_a_track=crops_a_track)
    for interval, own in itertools.groupby(_GLUE_SETTINGS, lambda each: each[0]):
        runs = {each: their_figures(theirs(*each, crops_a_track)) for each in own}
        best = max(runs, key=lambda each: runs[each][-1])
        taken = seconds(lambda best=best: theirs(*best, crops_a_track), 3 if interval else 1)
        show(f"  the peer, every {interval} s", *runs[best], seconds=taken, ratio=taken / our_time)


def video() -> None:
    """MOTA / IDF1, with all default cues, against YOLOX, ByteTrack and retail-0287"""
    glue, pets = Glue(), true_boxes(find("pets09_s2l1"))
    for name, file, figures_of in (
        (
            "PETS",
            find("pets09_s2l1") / "vtest.avi",
            lambda rows: [*scored(pets, rows).values()][:2],
        ),
        ("MOT16-11", find("mot") / "MOT16-11.mp4", lambda rows: street_figures("MOT16-11", rows)),
    ):
        _race(
            name,
            lambda file=file: watch_one(file, "people")[0],
            lambda rows: len(set(rows[:, 1])),
            lambda *settings, file=file: glue(file, *settings),
            figures_of,
            lambda tracks, of=figures_of: of(np.vstack([t.rows(n) for n, t in enumerate(tracks)])),
        )


def _clustered_in_hindsight(tracks: list[tuple[str, Followed]]) -> list[float]:
    """IDF1 of average linkage on the tracks' vectors, at the threshold that turns out best."""
    tree, best = linkage([each.vector for _, each in tracks], "average", "cosine"), 0
    for threshold in np.arange(0.1, 0.9, 0.05):
        found = defaultdict(list)
        for (camera, track), person in zip(
            tracks, fcluster(tree, threshold, "distance"), strict=True
        ):
            for frame, _, *box in track.rows(0):
                row = dict(zip("xywh", box, strict=True), person=person, camera=camera)
                found[camera, f"{frame:.0f}"].append(row)
        best = max(best, who_is_who("four_cameras", found)[0])
    return [best]


def cameras() -> None:
    """IDF1 over four cameras, against MODEL-LABELLED truth; the peer's tracks are clustered"""
    glue, files = Glue(), sorted(find("four_cameras").glob("*.mp4"))
    _race(
        "four_cameras",
        lambda: watched("four_cameras"),
        lambda found: len({(row["camera"], row["track"]) for own in found.values() for row in own}),
        lambda *settings: [(file.stem, track) for file in files for track in glue(file, *settings)],
        lambda found: who_is_who("four_cameras", found)[:1],
        _clustered_in_hindsight,
    )


def _as_a_camera_sends_it(source: Path, target: Path, first: int, length: int) -> None:
    """H.264 at 1080p, 25 frames a second and 4 Mbit/s, with no B-frames."""
    with av.open(source) as old, av.open(target, "w") as new:
        stream = new.add_stream("h264", 25, options={"preset": "veryfast", "bf": "0", "g": "50"})
        codec = stream.codec_context
        codec.width, codec.height, codec.bit_rate = 1920, 1080, 4_000_000
        frames = (each for each in old.decode(video=0) if each.time >= first)
        frame = next(frames)
        for number in range(25 * length):
            while frame.time < first + number / 25:
                frame = next(frames)
            large = av.VideoFrame.from_ndarray(
                frame.to_ndarray(width=1920, height=1080, format="yuv420p"), "yuv420p"
            )
            new.mux(stream.encode(large))
        new.mux(stream.encode())


def streams() -> None:
    """1080p streams that `watch` keeps up with: real clips, enlarged, eight at once"""
    scenes = {
        "a hallway, one person at a time": next(find("one_by_one").glob("*.mp4")),
        "an office, three people": find("four_cameras") / "cam2.mp4",
        "PETS, six people": find("pets09_s2l1") / "vtest.avi",
    }
    for label, source in scenes.items():
        with tempfile.TemporaryDirectory() as folder:
            _as_a_camera_sends_it(source, clip := Path(folder, "clip.mp4"), 2, 24)
            feeds = [Feed(clip, camera=str(number), time=1.7e9) for number in range(8)]
            with Gallery(Path(folder, "g.db")) as gallery:
                taken = seconds(lambda feeds=feeds: list(gallery.watch(*feeds)), 1)

            def decode(_: object, clip: Path = clip) -> None:
                with av.open(clip) as container:
                    sum(1 for _ in container.decode(video=0))

            decoding = seconds(lambda feeds=feeds: list(map_ahead(decode, feeds)), 1)
            show(label, streams=8 * 24 / taken, by_decoding_alone=8 * 24 / decoding)


def embedding() -> None:
    """VIPeR rank-1 by plain cosine, and ms a crop on one core; REID_PLOT names a picture to draw"""
    viper, points = dataset("viper"), {}
    crops = [read_image(each.source) for each in viper.samples]
    flipped = [np.ascontiguousarray(each[..., ::-1]) for each in crops]
    networks = {
        f"{name}{suffix}": Embedder(ClothingOptions(network=name, precision=precision))
        for name in NETWORKS
        for precision, suffix in (("float", ""), ("int8", ", int8"))
    }
    runs = {name: lambda n, own=own: own(crops[:n])[0] for name, own in networks.items()}
    for number in ("0288", "0287", "0286", "0277"):
        peer = Retail(number)
        runs[f"retail-{number}"] = lambda n, own=peer: np.array(list(map(own, flipped[:n])))
    for name, run in runs.items():
        vectors = unit_rows(run(len(crops)))
        firsts = [(vectors[t.probes] @ vectors[t.gallery].T).argmax(axis=1) for t in viper.trials]
        rank1 = np.mean([each == np.arange(len(each)) for each in firsts])
        points[name] = seconds(lambda run=run: run(250), 5) * 4, rank1
        show(name, rank1, ms=points[name][0])
    if path := os.environ.get("REID_PLOT"):
        _plot(points, path)


def _plot(points: dict[str, tuple[float, float]], path: str) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure((6, 3.4), layout="constrained")).subplots()
    lines = {"reid-plugins": [*NETWORKS], "reid-plugins, int8": [f"{n}, int8" for n in NETWORKS]}
    lines["Intel, OpenVINO"] = [name for name in points if "retail" in name]
    for label, names in lines.items():
        own = sorted((points[name][0], 100 * points[name][1], name) for name in names)
        axes.plot(*list(zip(*own, strict=True))[:2], "o-", label=label)
        for *place, name in own if "int8" not in label else ():
            axes.annotate(name, place, (6, -11), textcoords="offset points")
    axes.set(xlabel="milliseconds a crop, on one core", ylabel="rank-1 on VIPeR, %", xlim=0)
    axes.set_xlim(right=1.25 * max(t for t, _ in points.values()))
    axes.margins(y=0.12)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def _real_embeddings(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Of Market-1501's training crops, each cut, mirrored and lit anew; and of 256 queries."""
    root, embed = find("market1501"), Embedder(ClothingOptions(network="fast", precision="int8"))
    crops = [read_image(each) for each in sorted(root.glob("bounding_box_train/*.jpg"))]

    def varied(number: int) -> np.ndarray:
        rng = np.random.default_rng(number)
        (top, bottom), (left, right) = rng.integers(0, 14, 2), rng.integers(0, 9, 2)
        view = crops[number % len(crops)][top : 128 - bottom, left : 64 - right][
            :, :: rng.choice([1, -1])
        ]
        return cv2.transform(view, np.diag(rng.uniform(0.7, 1.3) * rng.uniform(0.85, 1.15, 3)))

    parts = map_ahead(lambda own: embed(list(map(varied, own)))[0], batched(range(count), 64))
    queries = [read_image(each) for each in sorted(root.glob("query/*.jpg"))[::13][:256]]
    return unit_rows(np.vstack(list(parts))), unit_rows(embed(queries)[0])


def search() -> None:
    """ms for the top ten among real embeddings, against FAISS, tuned to a recall of 0.99"""
    import faiss

    vectors, queries = _real_embeddings(_EMBEDDINGS)
    truth = np.argpartition(queries @ vectors.T, -10, axis=1)[:, -10:]

    def recall(search) -> float:
        return np.mean([np.isin(a, b) for a, b in zip(truth, search(queries), strict=True)])

    def report(label: str, search, **more: float) -> None:
        alone, batch = (
            1000 * seconds(lambda parts=parts: list(map(search, parts))) / len(queries)
            for parts in (np.split(queries, len(queries)), np.split(queries, 4))
        )
        show(label, recall(search), alone=alone, in_64s=batch, **more)

    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder, "g.db")) as gallery:
        fill(gallery, ((str(n), None, {"clothing": Template(v)}) for n, v in enumerate(vectors)))
        report("ours, an int8 scan", top_ten(gallery), seconds_to_index=seconds(gallery.refresh, 1))
    knobs = {"SQ8,RFlat": None, "IVF1024,PQ128x4fs,RFlat": "nprobe", "HNSW32": "efSearch"}
    for kind, knob in knobs.items():
        index = faiss.index_factory(vectors.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        # With its defaults for these two, no search setting reaches the recall.
        if knob == "efSearch":
            index.hnsw.efConstruction = 200
        else:
            index.k_factor = 16
        start = time.perf_counter()
        index.train(vectors[::4])
        index.add(vectors)
        taken = time.perf_counter() - start

        def top(own: np.ndarray, index=index) -> np.ndarray:
            return index.search(own, 10)[1]

        for value in np.geomspace(8, 1024, 15).round() if knob else ():
            faiss.ParameterSpace().set_index_parameter(index, knob, value)
            if recall(top) >= 0.99:
                break
        report(f"FAISS {kind}", top, seconds_to_index=taken)


def geodesics() -> None:
    """ms for three paths on the BIWI frame, against potpourri3d's heat method on their patch"""
    import potpourri3d

    [view] = Pipeline().observe(find("biwi")).depths
    surface, (rows, columns) = smooth_surface(view), np.nonzero(view.depth)
    chest = np.array([np.median(columns), np.quantile(rows, 0.35)]).round()
    ends = chest + np.array([[-18, -30], [-14, 32], [14, 32]])
    # Our paths may stray by a quarter of their length, so the patch leaves that much room too.
    corners = np.vstack([chest, ends]).astype(int)
    (left, top), (right, bottom) = corners.min(axis=0) - 8, corners.max(axis=0) + 9

    def heat() -> np.ndarray:
        points = surface[top:bottom, left:right].reshape(-1, 3).astype(float)
        grid = np.arange(len(points)).reshape(bottom - top, -1)
        a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, :-1], grid[1:, 1:]
        faces = np.concatenate([np.dstack(each).reshape(-1, 3) for each in ((a, c, b), (b, c, d))])
        used, faces = np.unique(faces[np.ptp(points[faces, 2], axis=1) < 0.05], return_inverse=True)
        start, *targets = np.searchsorted(used, grid[corners[:, 1] - top, corners[:, 0] - left])
        solver = potpourri3d.MeshHeatMethodDistanceSolver(
            points[used], faces.reshape(-1, 3), use_robust=False
        )
        return solver.compute_distance(start)[targets]

    def ours() -> list[float]:
        return [geodesic(surface, chest, end)[0] for end in ends]

    mine, theirs = (1000 * seconds(each, 15) for each in (ours, heat))
    show(
        "largest difference in length",
        abs(ours() / heat() - 1).max(),
        ours=mine,
        peer=theirs,
        ratio=theirs / mine,
    )


PARTS = video, cameras, streams, embedding, search, geodesics
