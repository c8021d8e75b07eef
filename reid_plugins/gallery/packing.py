"""Templates and observations as bytes. Plain data only: nothing here can run code when read."""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contracts.lens import DepthView, Intrinsics
from ..contracts.observation import Observation
from ..contracts.skeleton import Skeleton
from ..contracts.template import Template, Templates
from ..reading.images import MAX_PIXELS, decode_image, encode_png


def pack_template(template: Template) -> dict[str, Any]:
    shape = " ".join(map(str, template.data.shape))
    return {
        "quality": template.quality,
        "shape": shape,
        "data": template.data.astype("<f4").tobytes(),
    }


def unpack_templates(rows: Sequence[Sequence[Any]]) -> Templates:
    """Of rows that end in quality, shape and data."""
    if len(shapes := {row[-2] for row in rows}) != 1:
        return Templates(unpack_templates([row])[0] for row in rows)
    data = np.frombuffer(b"".join([row[-1] for row in rows]), "<f4")
    shape = len(rows), *map(int, shapes.pop().split())
    return Templates.stacked(data.reshape(shape), np.array([row[-3] for row in rows], float))


def pack_observation(observation: Observation) -> bytes:
    """A line of JSON that gives each part's place in the bytes after it. Loses nothing."""
    body = bytearray()

    def put(data: bytes) -> list[int]:
        body.extend(data)
        return [len(body) - len(data), len(body)]

    def array(values: NDArray[Any] | None) -> dict[str, Any] | None:
        if values is None:
            return None
        raw = np.packbits(values) if values.dtype == bool else values
        place = put(zlib.compress(raw.tobytes(), 1))
        return {"type": values.dtype.str, "shape": values.shape, "at": place}

    skeleton = observation.skeleton
    header = {
        "crops": [
            put(file) for file in observation.crop_files or map(encode_png, observation.crops)
        ],
        "faces": [put(encode_png(face)) for face in observation.faces],
        "masks": [array(mask) for mask in observation.masks],
        "silhouettes": [array(mask) for mask in observation.silhouettes],
        "landmarks": [dict(joints) for joints in observation.landmarks],
        "frame_rate": observation.frame_rate,
        "depths": [
            {"depth": array(v.depth), "lens": asdict(v.lens), "origin": v.origin, "time": v.time}
            for v in observation.depths
        ],
        "sightlines": array(observation.sightlines),
        "floor": array(observation.floor),
        "skeleton": skeleton
        and {
            "family": skeleton.family,
            "joints": skeleton.joints,
            "positions": array(skeleton.positions),
            "times": array(skeleton.times),
            "confidence": array(skeleton.confidence),
        },
    }
    present = {key: value for key, value in header.items() if value}
    return json.dumps(present, default=np.generic.item).encode() + b"\n" + body


def unpack_observation(data: bytes) -> Observation:
    line, _, body = data.partition(b"\n")
    header = json.loads(line)

    def images(key: str) -> list[NDArray[np.uint8]]:
        return [decode_image(body[a:b], MAX_PIXELS)[0] for a, b in header.get(key, ())]

    def array(part: dict[str, Any] | None) -> Any:
        if part is None:
            return None
        raw = zlib.decompress(body[slice(*part["at"])])
        if np.dtype(part["type"]).kind == "b":
            bits = np.unpackbits(np.frombuffer(raw, np.uint8), count=math.prod(part["shape"]))
            return bits.view(bool).reshape(part["shape"])
        return np.frombuffer(raw, part["type"]).reshape(part["shape"])

    def depth_view(part: dict[str, Any]) -> DepthView:
        lens = Intrinsics(**part["lens"] | {"distortion": tuple(part["lens"]["distortion"])})
        return DepthView(array(part["depth"]), lens, tuple(part["origin"]), part["time"])

    skeleton = header.get("skeleton")
    arrays = ("positions", "times", "confidence")
    return Observation(
        crops=images("crops"),
        faces=images("faces"),
        masks=[array(part) for part in header.get("masks", ())],
        silhouettes=[array(part) for part in header.get("silhouettes", ())],
        landmarks=header.get("landmarks", ()),
        frame_rate=header.get("frame_rate"),
        depths=[depth_view(part) for part in header.get("depths", ())],
        sightlines=array(header.get("sightlines")),
        floor=array(header.get("floor")),
        skeleton=skeleton and Skeleton(**skeleton | {key: array(skeleton[key]) for key in arrays}),
    )
