"""Any ONNX network that turns a person crop into a vector."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from reid_plugins import ConfigError, Floats, Image, open_network

from .options import ClothingOptions

SHIPPED = Path(__file__).with_name("weights") / "clothing.onnx"
NETWORKS = {"standard": SHIPPED, "fast": SHIPPED.with_name("clothing-fast.onnx")}
GREY = 114
# A network whose input has this name takes RGB from 0 to 255, and normalises it itself.
_RAW_INPUT, _PERSON_OUTPUT = "pictures", "person"
# Small batches stay in the processor's cache; accelerators want large ones.
_CPU_BATCH, _ACCELERATOR_BATCH = 4, 64


class Embedder:
    def __init__(self, options: ClothingOptions) -> None:
        self._path = options.model or NETWORKS[options.network]
        in_integers = options.precision == "int8" and not options.model
        integers = self._path.with_suffix(".int8.onnx") if in_integers else None
        self._session, weights = open_network(self._path, options.providers, on_cpu=integers)
        # Either precision gives the same vectors but for rounding, so they share a fingerprint.
        weights = self._path.read_bytes() if integers else weights
        self._channels = [0, 1, 2] if options.colour_order == "rgb" else [2, 1, 0]
        self._scale = (1 / (255 * np.array(options.deviation, np.float32)))[:, None, None]
        self._shift = (255 * np.array(options.mean, np.float32))[:, None, None] * self._scale
        self._inspect(options)
        self.signature = f"{hashlib.sha256(weights).hexdigest()} {self._size}"

    def __call__(
        self, crops: Sequence[Image], extents: Sequence[float] = ()
    ) -> tuple[Floats, Floats]:
        """The vectors, and the chance that each crop shows a person (1 if the model cannot say).

        A crop that reaches only an `extent` of the way down its person takes that share of the
        input, so that each part lies where it does in a whole crop. The rest is grey.
        """
        vectors, logits, extents = [], [], extents or [1] * len(crops)
        for first in range(0, len(crops), self._batch):
            own = crops[first : first + self._batch]
            feed = np.zeros(
                (self._batch if self._is_fixed else len(own), 3, *self._size), np.float32
            )
            for planes, crop, extent in zip(feed, own, extents[first:], strict=False):
                rows = max(1, round(extent * self._size[0]))
                planes[:, :rows] = self._resized(crop, rows).transpose(2, 0, 1)[self._channels]
                planes[:, rows:] = GREY
            if self._input != _RAW_INPUT:
                feed *= self._scale
                feed -= self._shift
            vector, *person = self._session.run(self._outputs, {self._input: feed})
            vectors.append(vector.reshape(len(feed), -1)[: len(own)])
            logits.append(person[0][: len(own), 0] if person else np.full(len(own), np.inf))
        return np.concatenate(vectors), (1 + np.tanh(np.concatenate(logits) / 2)) / 2

    def _resized(self, crop: Image, height: int) -> np.ndarray:
        width = self._size[1]
        method = cv2.INTER_AREA if crop.shape[0] > height else cv2.INTER_LINEAR
        return (
            crop
            if crop.shape[:2] == (height, width)
            else cv2.resize(crop, (width, height), interpolation=method)
        )

    def _inspect(self, options: ClothingOptions) -> None:
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        shape = [n if isinstance(n, int) and n > 0 else None for n in inputs[0].shape]
        if len(inputs) != 1 or len(shape) != 4 or shape[1] not in (3, None):
            raise ConfigError(
                f"{self._path}: takes {inputs[0].shape}, not one batch × 3 × height × width"
            )
        height, width = options.size or shape[2:]
        if height is None or width is None:
            raise ConfigError(f"{self._path}: takes any size, so set `size: [height, width]`")
        if shape[2] not in (None, height) or shape[3] not in (None, width):
            raise ConfigError(f"{self._path}: takes size {shape[2:]}, not {[height, width]}")
        self._size, self._input, self._is_fixed = (height, width), inputs[0].name, bool(shape[0])
        on_cpu = self._session.get_providers()[0] == "CPUExecutionProvider"
        self._batch = shape[0] or (_CPU_BATCH if on_cpu else _ACCELERATOR_BATCH)
        self._outputs = [
            outputs[0].name,
            *(o.name for o in outputs[1:] if o.name == _PERSON_OUTPUT),
        ]
        try:
            feed = np.zeros((shape[0] or 1, 3, height, width), np.float32)
            result = self._session.run(self._outputs[:1], {self._input: feed})[0]
        except Exception as error:
            raise ConfigError(
                f"{self._path}: does not run at {height} × {width}: {error}"
            ) from None
        if result.ndim < 2 or result[0].squeeze().ndim != 1:
            raise ConfigError(f"{self._path}: gives {list(result.shape)}, not one vector a crop")
