"""The best peers on a CPU, at their best settings: Intel's networks and YOLOX, in OpenVINO."""

import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from common import MissingError, find
from reid_detectors.yolox import Yolox
from reid_plugins import Frame, unit_rows
from reid_plugins.host.parallel import cores, map_ahead


class Compiled:
    """A network in OpenVINO, in the precision that it picks for the processor."""

    def __init__(self, path: Path, streams: int) -> None:
        # Importing its converter would report to Intel.
        sys.modules["openvino.tools.ovc"] = None
        try:
            from openvino import Core
        except ImportError:
            raise MissingError("openvino is not installed") from None
        settings = {"NUM_STREAMS": streams, "INFERENCE_NUM_THREADS": streams}
        self._model, self._own = Core().compile_model(path, "CPU", settings), threading.local()
        # Its binding deadlocks if two threads make their first call at once.
        self.run(None, {"": np.zeros(self._model.input().shape, np.float32)})

    def run(self, _outputs: None, feed: dict) -> list[np.ndarray]:
        if not hasattr(self._own, "request"):
            self._own.request = self._model.create_infer_request()
        return list(self._own.request.infer(list(feed.values()), share_inputs=True).to_tuple())


class Retail:
    """One of Intel's person-reidentification-retail networks. It takes BGR crops."""

    def __init__(self, number: str, streams: int = 1) -> None:
        name = f"person-reidentification-retail-{number}.xml"
        self._network = Compiled(find(name, "REID_MODELS"), streams)

    def __call__(self, crop: np.ndarray) -> np.ndarray:
        feed = cv2.dnn.blobFromImage(crop, 1, (128, 256))
        return unit_rows(self._network.run(None, {"": feed})[0].ravel())


@dataclass
class Followed:
    """One of the glue's tracks."""

    boxes: dict[int, np.ndarray] = field(default_factory=dict)
    crops: list[np.ndarray] = field(default_factory=list)
    vector: np.ndarray | None = None

    def rows(self, id_: int) -> np.ndarray:
        """Frame, id, left, top, width and height, with the frames between two looks filled in."""
        seen, corners = list(self.boxes), np.array(list(self.boxes.values()))
        frames = np.arange(seen[0], seen[-1] + 1)
        left, top, right, bottom = (np.interp(frames, seen, each) for each in corners.T)
        return np.column_stack([frames, frames * 0 + id_, left, top, right - left, bottom - top])


class Glue:
    """YOLOX-nano, ByteTrack and retail-0287, on all cores. Skipped frames are never converted."""

    def __init__(self) -> None:
        path = find("yolox_nano.onnx", "REID_MODELS")
        self._detector, self._embedder = Yolox(str(path)), Retail("0287", cores())
        self._detector._session = Compiled(path, cores())

    def __call__(
        self, video: Path, interval: float, sureness: float, crops: float
    ) -> list[Followed]:
        """It looks once in an `interval`, and embeds so many `crops` of each track."""
        capture, tracks = cv2.VideoCapture(video), defaultdict(Followed)
        fps = capture.get(cv2.CAP_PROP_FPS)
        step = max(1, int(np.ceil(interval * fps - 1e-6)))

        def due() -> Iterator[tuple[int, np.ndarray]]:
            number = 0
            while capture.grab():
                if (number := number + 1) % step == 1 % step:
                    yield number, capture.retrieve()[1]

        def detect(frame: tuple[int, np.ndarray]) -> tuple:
            rgb = cv2.cvtColor(frame[1], cv2.COLOR_BGR2RGB)
            return *frame, self._detector.detect(Frame(time=0, colour=lambda: rgb))

        with warnings.catch_warnings(action="ignore"):
            import supervision

            # Across skipped frames, boxes overlap less than ByteTrack's default asks.
            tracker = supervision.ByteTrack(
                sureness, 90, 0.8 if step == 1 else 0.95, round(fps / step)
            )
        for number, picture, found in map_ahead(detect, due()):
            seen = supervision.Detections(found.boxes, confidence=found.scores)
            seen = tracker.update_with_detections(seen)
            for id_, box in zip(seen.tracker_id, seen.xyxy, strict=True):
                left, top, right, bottom = box.clip(0).astype(int)
                tracks[id_].boxes[number] = box
                tracks[id_].crops.append(picture[top : bottom + 1, left : right + 1].copy())
        kept = [each for each in tracks.values() if len(each.boxes) > 1]

        def embed(track: Followed) -> None:
            count = min(len(track.crops), round(crops))
            chosen = np.linspace(0, len(track.crops) - 1, count + 2)[1:-1].round().astype(int)
            track.vector = unit_rows(sum(self._embedder(track.crops[each]) for each in chosen))

        list(map_ahead(embed, kept))
        return kept
