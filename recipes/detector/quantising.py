"""Turns the detector to 8-bit integers."""

from pathlib import Path

import cv2
import onnx

from reid_plugins import read_image

from ..packing.coco import PHOTOS
from ..quantising import in_integers, prepare

_EVERY, _SIZE = 30, (384, 288)


def quantised(raw: Path, model: onnx.ModelProto) -> bytes:
    """`model` may be compacted already."""
    prepare(graph := model.graph)
    shapes = {each.name: each.dims for each in graph.initializer}
    # The last layers give sizes and scores together, which no one scale suits.
    last = [n.name for n in graph.node if n.op_type == "Conv" and shapes[n.input[1]][0] == 5]
    decoding = [n.name for n in graph.node if n.op_type == "Add" and int(n.name) > int(last[0])]
    paths = sorted(raw.glob(PHOTOS))[::_EVERY]
    photos = (cv2.dnn.blobFromImage(read_image(path), size=_SIZE) for path in paths)
    return in_integers(model, photos, ["Conv", "Add", "Clip", "Relu", "Resize"], last + decoding)
