"""Templates and observations as bytes. Plain data only: nothing here can run code when read."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..contracts.arrays import Floats
from ..contracts.geometry import DepthView, Intrinsics
from ..contracts.observation import Observation
from ..contracts.skeleton import Skeleton
from ..contracts.template import Template, Templates
from .images import MAX_PIXELS, decode_image, encode_png

_SKELETON_ARRAYS = "positions", "times", "confidence"


def pack_template(template: Template) -> dict[str, Any]:
    shape = " ".join(map(str, template.data.shape))
    return {
        "quality": template.quality,
        "shape": shape,
        "data": template.data.astype("<f4").tobytes(),
    }


def unpack_templates(rows: Sequence[Sequence[Any]]) -> Templates:
    """Read templates from rows whose last three columns are quality, shape and data."""
    if len(shapes := {row[-2] for row in rows}) != 1:
        return Templates(unpack_templates([row])[0] for row in rows)
    data = np.frombuffer(b"".join([row[-1] for row in rows]), "<f4")
    shape = len(rows), *map(int, shapes.pop().split())
    return Templates.stacked(data.reshape(shape), np.array([row[-3] for row in rows], float))


def pack_observation(observation: Observation) -> bytes:
    """An observation as a NumPy .npz archive, without loss. Pictures go in as image files."""
    o, skeleton = observation, observation.skeleton
    header = {
        "landmarks": [dict(joints) for joints in o.landmarks],
        "frame_rate": o.frame_rate,
        "depths": [{"lens": asdict(v.lens), "origin": v.origin, "time": v.time} for v in o.depths],
        "skeleton": skeleton and {"family": skeleton.family, "joints": skeleton.joints},
    }
    by_frame = {
        "crops": map(_as_array, o.crop_files or map(encode_png, o.crops)),
        "faces": map(_as_array, map(encode_png, o.faces)),
        "masks": o.masks,
        "silhouettes": o.silhouettes,
        "depths": [view.depth for view in o.depths],
        **{f"extras/{name}": values for name, values in o.extras.items()},
    }
    arrays: dict[str, Any] = {
        f"{name}/{n}": a for name, own in by_frame.items() for n, a in enumerate(own)
    }
    arrays |= {name: getattr(skeleton, name, None) for name in _SKELETON_ARRAYS}
    arrays |= {"sightlines": o.sightlines, "floor": o.floor}
    arrays["header"] = _as_array(json.dumps(header, default=np.generic.item).encode())
    np.savez_compressed(file := io.BytesIO(), **{k: v for k, v in arrays.items() if v is not None})
    return file.getvalue()


def unpack_observation(data: bytes) -> Observation:
    """The inverse of `pack_observation`."""
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        arrays = dict(archive)
    header, by_frame = json.loads(arrays["header"].tobytes()), defaultdict(list)
    for key, values in arrays.items():
        by_frame[key.rpartition("/")[0]].append(values)

    def depth_view(depth: Floats, view: dict[str, Any]) -> DepthView:
        lens = Intrinsics(**view["lens"] | {"distortion": tuple(view["lens"]["distortion"])})
        return DepthView(depth, lens, tuple(view["origin"]), view["time"])

    skeleton = header["skeleton"]
    return Observation(
        crops=[decode_image(file.tobytes(), MAX_PIXELS)[0] for file in by_frame["crops"]],
        faces=[decode_image(file.tobytes(), MAX_PIXELS)[0] for file in by_frame["faces"]],
        masks=by_frame["masks"],
        silhouettes=by_frame["silhouettes"],
        landmarks=header["landmarks"],
        frame_rate=header["frame_rate"],
        depths=list(map(depth_view, by_frame["depths"], header["depths"])),
        sightlines=arrays.get("sightlines"),
        floor=arrays.get("floor"),
        skeleton=skeleton and Skeleton(**skeleton | {k: arrays.get(k) for k in _SKELETON_ARRAYS}),
        extras={k.removeprefix("extras/"): v for k, v in by_frame.items() if "extras/" in k},
    )


def _as_array(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, np.uint8)
