"""Gives the body network its output `person`.

It is a logistic regression on the network's two deepest maps, which tells the detector's true
boxes from its false ones. The other outputs stay as they are.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from sklearn.linear_model import LogisticRegression

from reid_body.boxes import BoxNetwork
from reid_body.network import Window
from reid_clothing.training.compact import compacted
from reid_plugins import Floats, Image, overlaps, read_image

from .packing.coco import labelled_photos

# The convolutions that read the two maps, by the shape of their kernels.
_READERS = (128, 160, 1, 1), (17, 128, 4, 3)
_VIEWS_OF_A_THING, _VIEWS_OF_A_ROOM, _REGULARISATION = 10, 4, 0.0003
_Example = tuple[Image, Floats | None, bool]
"""A picture, a box in it or None for all of it, and whether that is a person."""


def examples(raw: Path, rng: np.random.Generator) -> Iterator[_Example]:
    detect = BoxNetwork()
    for photo, true in labelled_photos(raw):
        picture = _dimmed(photo, rng)
        found = detect(picture, int(rng.choice([256, 320, 416])), 0.35).boxes[:8]
        fits = overlaps(found, true)[0].max(axis=1)
        yield from ((picture, b, True) for b in found[fits > 0.55] if b[3] - b[1] > 24)
        # The same photos' other things, or their chairs and tables would come to mean a person.
        sizes = len(picture) * rng.uniform(0.2, 0.7, (12, 1)) * rng.uniform((0.35, 1), 1, (12, 2))
        corners = rng.random((12, 2)) * (picture.shape[1::-1] - sizes).clip(0)
        boxes = np.hstack([corners, corners + sizes])
        is_empty = overlaps(boxes + np.array([-20, -20, 20, 20]), true)[0].max(axis=1) == 0
        yield from ((picture, box, False) for box in boxes[is_empty][:4])
    for path in [*sorted(raw.glob("lsp/images/*.jpg"))[::5], *sorted(raw.glob("ccp/photos/*.jpg"))]:
        photo = read_image(path)
        # A close camera often cuts off the top of the head.
        picture = _dimmed(photo[int(len(photo) * max(0, rng.uniform(-0.15, 0.15))) :], rng)
        yield from ((picture, box, True) for box in detect(picture, 160, 0.5).boxes[:1])
    crops = [*raw.glob("market/*/bounding_box_train/*.jpg"), *raw.glob("cuhk/*/*/*.*")]
    for path in sorted(crops)[::8]:
        picture = _dimmed(read_image(path), rng)
        yield picture[: int(len(picture) * rng.uniform(0.25, 1.6))], None, True
    for path in sorted([*raw.glob("fair/fair_face/train/*.jpg"), *raw.glob("fiw/*/train/*/*/*")])[
        ::80
    ]:
        yield _dimmed(read_image(path), rng), None, True
    for path in sorted([*raw.glob("houses/*/*.jpg"), *raw.glob("office/[dw]*/*/*.jpg")]):
        room = read_image(path)
        for _ in range(_VIEWS_OF_A_ROOM):
            picture = _dimmed(_part_of(room, rng), rng)
            yield from ((picture, box, False) for box in detect(picture, 224, 0.02).boxes[:2])
        yield _dimmed(room, rng), np.tile(room.shape[1::-1], 2) * (0.25, 0.1, 0.75, 0.9), False
        yield picture[:, : int(len(picture) / rng.uniform(0.7, 2.8))], None, False
    for path in sorted(raw.glob("office/[dw]*/*/*.jpg")):
        thing = cv2.resize(read_image(path), (200, 200), interpolation=cv2.INTER_AREA)
        for reach in rng.uniform(50, 100, (_VIEWS_OF_A_THING, 2)):
            yield _dimmed(np.asarray(thing, np.uint8), rng), np.r_[100 - reach, 100 + reach], False


def _part_of(room: Image, rng: np.random.Generator) -> Image:
    """Zoomed, squeezed and at times upside down: the detector has learned the rooms as they are."""
    rows, columns = (int(side * rng.uniform(0.3, 1)) for side in room.shape[:2])
    top, left = rng.integers(len(room) - rows + 1), rng.integers(room.shape[1] - columns + 1)
    part = room[top : top + rows, left : left + columns][:: -1 if rng.random() < 0.3 else 1]
    return np.asarray(cv2.resize(part, (256, 256), interpolation=cv2.INTER_AREA), np.uint8)


def _dimmed(picture: Image, rng: np.random.Generator) -> Image:
    if rng.random() < 0.4:
        return picture
    saturation, gamma, gain, haze = rng.uniform((0.2, 1, 0.35, 0), (1, 2.2, 0.9, 25))
    faded = cv2.transform(picture, saturation * np.eye(3) + (1 - saturation) / 3)
    levels = 255 * gain * np.linspace(0, 1, 256) ** gamma + haze
    return np.asarray(cv2.LUT(faded, levels.astype(np.uint8)), np.uint8)


def with_person_output(raw: Path, model: onnx.ModelProto) -> bytes:
    graph, rng = model.graph, np.random.default_rng(0)
    shapes = {each.name: tuple(each.dims) for each in graph.initializer}
    shapes |= {n.output[0]: shapes.get(n.input[0], ()) for n in graph.node if n.op_type == "Cast"}
    maps = [
        n.input[0] for n in graph.node if n.op_type == "Conv" and shapes[n.input[1]] in _READERS
    ]
    graph.node.append(helper.make_node("Concat", maps, ["maps"], axis=1))
    graph.node.append(helper.make_node("Flatten", ["maps"], ["features"]))
    graph.output.append(helper.make_tensor_value_info("features", TensorProto.FLOAT, None))
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
    rows, labels = [], []
    for picture, box, is_person in examples(raw, rng):
        # The detector's boxes are seen in their surroundings, and a user's crops without.
        if box is not None and rng.random() < 0.3:
            left, top, right, bottom = box.astype(int)
            picture, box = picture[top : bottom + 1, left : right + 1], None
        feed = Window.on(picture, box).pixels.transpose(2, 0, 1)[None].astype(np.float32)
        rows.append(session.run(["features"], {"pictures": feed})[0][0])
        labels.append(is_person)
    features = np.array(rows)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.01
    regression = LogisticRegression(C=_REGULARISATION, class_weight="balanced", max_iter=300)
    regression.fit((features - mean) / deviation, labels)
    weights = regression.coef_[0] / deviation
    for name, values in (("weights", weights), ("bias", regression.intercept_ - weights @ mean)):
        graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
    graph.node.append(helper.make_node("MatMul", ["features", "weights"], ["product"]))
    graph.node.append(helper.make_node("Add", ["product", "bias"], ["person"]))
    graph.output[-1].CopyFrom(helper.make_tensor_value_info("person", TensorProto.FLOAT, ["n"]))
    return compacted(model)
