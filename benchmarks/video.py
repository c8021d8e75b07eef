"""Tracking with each detector."""

import itertools
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from common import REID, MissingError, find, seconds, show
from reid_plugins import (
    Detections,
    Detector,
    DetectorSpec,
    Feed,
    Frame,
    Gallery,
    Host,
    Sensor,
    SensorSpec,
    hookimpl,
)
from tracks import scored, true_boxes, without_distractors


def watch_one(video: Path, detector: str) -> tuple[np.ndarray, float]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with Gallery(Path(folder, "g.db")) as gallery:
            list(gallery.watch(Feed(video, detector=detector, mot=Path(folder, "t.txt"))))
        return np.loadtxt(Path(folder, "t.txt"), delimiter=",")[:, :6], time.perf_counter() - start


def pets() -> None:
    """MOTA / IDF1 on PETS09-S2L1"""
    video, truth = find("pets09_s2l1") / "vtest.avi", true_boxes(find("pets09_s2l1"))
    find("yolox_nano.onnx", "REID_MODELS")

    def report(label: str, rows: np.ndarray, took: float) -> None:
        whole, rest = scored(truth, rows), scored(truth, rows, range(401, 796))
        show(label, whole["mota"], whole["idf1"], switches=whole["num_switches"], fps=795 / took)
        show("  frames 401–795, on which nothing was chosen", rest["mota"], rest["idf1"])

    with tempfile.TemporaryDirectory() as folder:
        copy, capture = Path(folder, "copy.avi"), cv2.VideoCapture(video)
        writer = cv2.VideoWriter(copy, cv2.VideoWriter_fourcc(*"MJPG"), 10, (960, 720))
        while (picture := capture.read()[1]) is not None:
            writer.write(cv2.resize(picture[:, ::-1], (960, 720)))
        writer.release()
        for detector in ("people", "yolox", "background"):
            report(detector, *watch_one(video, detector))
            rows, took = watch_one(copy, detector)
            rows[:, 2:] /= 1.25
            rows[:, 2] = 768 - rows[:, 2] - rows[:, 4]
            report(f"{detector}, mirrored and 1.25 times the size", rows, took)


def street_figures(name: str, rows: np.ndarray) -> tuple[float, float]:
    """MOTA and IDF1 on a clip of the folder `mot`."""
    truth = np.loadtxt(find("mot") / f"{name}.gt.txt", delimiter=",")
    if name == "MOT16-11":
        rows, truth = without_distractors(truth, rows), truth[truth[:, 7] == 1]
    found = scored(truth[truth[:, 6] != 0, :6], rows, range(1, int(truth[:, 0].max()) + 1))
    return found["mota"], found["idf1"]


def streets() -> None:
    """MOTA / IDF1 on TUD-Stadtmitte and on MOT16-11, whose camera moves"""
    find("yolox_nano.onnx", "REID_MODELS")
    for name, detector in itertools.product(("TUD-Stadtmitte", "MOT16-11"), ("people", "yolox")):
        rows, took = watch_one(find("mot") / f"{name}.mp4", detector)
        show(f"{name}, {detector}", *street_figures(name, rows), seconds=took)


def against_a_release() -> None:
    """seconds for `reid watch` on PETS, against the `reid` of 0.2.0 that REID_RELEASE names"""
    if not (release := os.environ.get("REID_RELEASE")):
        raise MissingError("REID_RELEASE is not set")
    find("yolox_nano.onnx", "REID_MODELS")

    def once(*command: str) -> float:
        with tempfile.TemporaryDirectory() as folder:
            command += "watch", find("pets09_s2l1") / "vtest.avi", "-g", Path(folder, "g.db")
            return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1)

    ours, theirs = np.median([(once(*REID), once(release)) for _ in range(5)], axis=0)
    show("each with its defaults", ours=ours, release=theirs, ratio=theirs / ours)


def memory() -> None:
    """resident megabytes over 100,000 drawn frames, with a passer-by every 1,000 (Linux)"""
    sizes = defaultdict(float)

    class Passers(Sensor):
        def frames(self, source, options):
            for number in range(100_000):
                picture = np.full((96, 128, 3), 120, np.uint8)
                picture[20:80, number % 1000 :][:, :22] = (
                    np.random.default_rng(number // 1000)
                    .integers(256, size=(6, 1, 3))
                    .repeat(10, 0)
                )
                if number % 10_000 == 9_999:
                    sizes[f"at_{number + 1}"] = (
                        int(Path("/proc/self/statm").read_text().split()[1]) / 256
                    )
                yield Frame(time=number / 25, colour=lambda picture=picture: picture)

    class Known(Detector):
        interval = 0.24

        def detect(self, frame):
            left = (frame.number - 1) % 1000
            boxes = np.array([[left, 20.0, left + 22, 80]])[: int(left < 106)]
            return Detections(boxes, np.ones(len(boxes)))

    class Plugin:
        @hookimpl
        def register_sensors(self):
            return [SensorSpec("passers", Passers, schemes=("passers",))]

        @hookimpl
        def register_detectors(self):
            return [DetectorSpec("known", Known)]

    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder, "g.db"), host=Host([Plugin()])) as gallery,
    ):
        events = sum(
            1 for _ in gallery.watch(Feed("passers:", detector="known", mot=Path(folder, "t")))
        )
    show(f"{events} events", **dict(list(sizes.items())[::3]))


PARTS = pets, streets, against_a_release, memory
