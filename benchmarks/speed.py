"""Each figure beside its peer's, from one run."""

import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import cv2
import numpy as np

from common import REID, dataset, describe, find, seconds, show, torchreid
from peers import Retail
from reid_plugins import Gallery, Observation, Pipeline, ReadOptions, rank, rerank
from reid_plugins.host.parallel import cores, map_ahead


def _ratio(label: str, ours: float, theirs: float) -> None:
    show(label, ours=ours, peer=theirs, ratio=theirs / ours)


def enrolling() -> None:
    """seconds for Market-1501's 12,936 training files, against retail-0286 in OpenVINO"""
    files = sorted(find("market1501").absolute().glob("bounding_box_train/*.jpg"))

    peer = Retail("0286", cores())
    theirs = seconds(lambda: list(map_ahead(lambda file: peer(cv2.imread(file)), files)), 1)
    with tempfile.TemporaryDirectory() as folder:
        for file in files:
            link = Path(folder, "people", file.name.split("_")[0], file.name)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
        options = {"cwd": folder, "capture_output": True}
        Path(folder, "plain.yaml").write_text("{cues: {clothing: }, annotators: []}")
        for label, more in (
            ("as installed", []),
            ("clothing alone", ["--config", "plain.yaml"]),
        ):
            command = [*REID, "enroll", "people", "-g", label, *more]
            ours = seconds(lambda c=command: subprocess.run(c, **options), 1)
            _ratio(f"reid enroll, {label}", ours, theirs)
        command = [*REID, "identify", files[0], "-g", "as installed"]
        options |= {"check": True}
        show(
            "reid identify, one probe against them",
            seconds=seconds(lambda: subprocess.run(command, **options)),
        )


def ranking() -> None:
    """seconds at Market-1501's size, against Torchreid"""
    described = describe(dataset("market1501"), {"cues": {"clothing": {}}})
    [trial] = described.dataset.trials
    sides = [
        [i for i in side if hasattr(described.probes[i].results["clothing"], "data")]
        for side in (trial.probes, trial.gallery)
    ]
    ours, theirs = (described.entries(side)["clothing"].templates.unit for side in sides)
    labels = [column[side] for column in (described.people, described.cameras) for side in sides]
    scores = ours @ theirs.T
    # Its Cython evaluator is not on PyPI, and begins with this sort.
    _ratio(
        "metrics, against its first step alone",
        seconds(lambda: rank(scores, *labels)),
        seconds(lambda: np.argsort(-scores), 1),
    )
    results = []
    our_time = seconds(lambda: results.append(rerank(ours, theirs)), 1)
    tracemalloc.start()
    rerank(ours, theirs)
    show("re-ranking", peak_megabytes=tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    peer, pairs = (
        torchreid("reid", "utils", "rerank.py").re_ranking,
        ((ours, theirs), (ours, ours), (theirs, theirs)),
    )
    _ratio(
        "re-ranking",
        our_time,
        seconds(lambda: results.append(-peer(*(2 - 2 * a @ b.T for a, b in pairs))), 1),
    )
    show(
        "mAP",
        **{
            name: 100 * rank(each, *labels).summary()["map"]
            for name, each in zip(("ours", "peer"), results, strict=True)
        },
    )


def gait() -> None:
    """ms a CASIA-B sequence on one core, beyond decoding"""
    pipeline = Pipeline({"cues": {"gait": {}}})
    walks: list[Observation] = [
        pipeline.observe(each.source, ReadOptions(kind="silhouette"))
        for each in dataset("casia-b").samples[-900::9]
    ]
    show("describe", ms=1000 * seconds(lambda: pipeline.cues[0].describe(walks)) / len(walks))


def rgbd() -> None:
    """times real time, all default cues, on a simulated 30 fps Azure Kinect recording"""
    with tempfile.TemporaryDirectory() as folder, Gallery(Path(folder, "g.db")) as gallery:
        for length in (3, 12):
            file = Path(folder, f"{length}.mkv")
            subprocess.run(
                [*REID, "simulate", file, f"seconds={length}"], check=True, capture_output=True
            )
            gallery.enroll("walker", file)
            command = [*REID, "identify", file, "-g", Path(folder, "g.db")]
            show(
                f"identify, {length} s",
                python=length / seconds(lambda file=file: gallery.identify(file)),
                command=length
                / seconds(lambda c=command: subprocess.run(c, check=True, capture_output=True), 1),
            )
        # Its walkers start again every three seconds, so a long recording is one for `watch`.
        for verb, length in (("identify", 2.9), ("watch", 12), ("watch", 30)):
            file = Path(folder, f"plain-{length}.mkv")
            scene = f"seconds={length}&tracker=none"
            subprocess.run([*REID, "simulate", file, scene], check=True, capture_output=True)
            command = [*REID, verb, file, "-g", Path(folder, "g.db")]
            taken = seconds(lambda c=command: subprocess.run(c, check=True, capture_output=True))
            show(f"{verb}, {length} s with no skeletons", command=length / taken)


PARTS = enrolling, ranking, gait, rgbd
