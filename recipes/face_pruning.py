"""Thins the face network's early blocks, which work on large maps and take most of its time.

A block widens, filters each channel, and narrows again. The channels that the others predict best
are dropped, and the narrowing is refitted by least squares (He, Zhang and Sun, 2017).
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from reid_clothing.training.compact import compacted
from reid_clothing.training.openvino import PICTURES
from reid_face.finder import Finder
from reid_plugins import Floats, read_image

_BLOCKS, _KEPT_SHARE, _EVERY = 6, 0.625, 200
_WIDTHS = (14, 20, 32, 64, 128)


def pruned(raw: Path, model: onnx.ModelProto) -> bytes:
    """`model` may be compacted already."""
    graph, faces = model.graph, _faces(raw)
    stored = {each.name: each for each in graph.initializer}
    stored |= {n.output[0]: stored[n.input[0]] for n in graph.node if n.op_type == "Cast"}
    convolutions = [node for node in graph.node if node.op_type == "Conv"]

    def change(name: str, values: Floats) -> None:
        tensor = stored[name]
        dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
        tensor.CopyFrom(numpy_helper.from_array(values.astype(dtype), tensor.name))

    def read(name: str) -> Floats:
        return np.asarray(numpy_helper.to_array(stored[name]), np.float64)

    # The first such filter belongs to the stem.
    filters = [i for i, node in enumerate(convolutions) if stored[node.input[1]].dims[1] == 1]
    del graph.value_info[:]
    for index in filters[1 : 1 + _BLOCKS]:
        widen, each_channel, narrow = convolutions[index - 1 : index + 2]
        mean, covariance = _moments(model, narrow.input[0], faces)
        weights = read(narrow.input[1])[:, :, 0, 0]
        kept = _worth_keeping(covariance, weights)
        refitted = weights @ np.linalg.solve(covariance[np.ix_(kept, kept)], covariance[kept]).T
        change(narrow.input[2], read(narrow.input[2]) + weights @ mean - refitted @ mean[kept])
        change(narrow.input[1], refitted[..., None, None])
        for name in (*widen.input[1:], *each_channel.input[1:]):
            change(name, read(name)[kept])
        next(a for a in each_channel.attribute if a.name == "group").i = len(kept)
    return compacted(model)


def _faces(raw: Path) -> list[Floats]:
    pictures = map(read_image, sorted(raw.glob("fair/fair_face/train/*.jpg"))[::_EVERY])
    small = [
        np.asarray(cv2.resize(picture, (width, width), interpolation=cv2.INTER_AREA), np.uint8)
        for picture, width in zip(pictures, np.resize(_WIDTHS, 10**6).tolist(), strict=False)
    ]
    found = filter(None, Finder().in_face_pictures(small))
    return [each.aligned(128).transpose(2, 0, 1)[None].astype(np.float32) for each in found]


def _moments(model: onnx.ModelProto, name: str, faces: Sequence[Floats]) -> tuple[Floats, Floats]:
    """The mean and covariance of a map's channels."""
    tapped = onnx.ModelProto.FromString(model.SerializeToString())
    tapped.graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
    session = onnxruntime.InferenceSession(tapped.SerializeToString())
    maps = (session.run([name], {PICTURES: face})[0][0] for face in faces)
    rows = np.hstack([each.reshape(len(each), -1) for each in maps])
    covariance = np.cov(rows)
    return rows.mean(axis=1), covariance + 1e-6 * np.diag(covariance.diagonal() + 1e-6)


def _worth_keeping(covariance: Floats, weights: Floats) -> list[int]:
    """Drops one channel at a time: the one whose loss the rest make up for best."""
    kept = list(range(len(covariance)))
    while len(kept) > _KEPT_SHARE * len(covariance):
        inverse = np.linalg.inv(covariance[np.ix_(kept, kept)])
        refitted = weights @ covariance[:, kept] @ inverse
        del kept[int(((refitted**2).sum(axis=0) / inverse.diagonal()).argmin())]
    return kept
