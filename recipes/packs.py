"""A pack: many small encoded pictures, and their labels, in one .npz file. Pictures are RGB."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor

from reid_plugins import Image, InputError, Track, read_image, replacing
from reid_plugins.training import DEVICE


def encoded(picture: np.ndarray, quality: int | None = None) -> bytes:
    """JPEG, or with no quality PNG."""
    pixels = picture[..., ::-1] if picture.ndim == 3 else picture
    settings = [cv2.IMWRITE_JPEG_QUALITY, quality] if quality else []
    return cv2.imencode(".jpg" if quality else ".png", pixels, settings)[1].tobytes()


def decoded(file: bytes | np.ndarray) -> Image:
    pixels = np.asarray(cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_UNCHANGED))
    return np.ascontiguousarray(pixels[..., ::-1] if pixels.ndim == 3 else pixels[..., None])


def write_pack(path: Path, files: dict[str, Sequence[bytes]], **labels: Any) -> None:
    for name, each in files.items():
        labels[name] = np.frombuffer(b"".join(each), np.uint8)
        labels[f"{name}_ends"] = np.cumsum([len(file) for file in each])
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **labels)


class Pack:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file; `pack-{path.stem}` writes it")
        self._arrays = np.load(path)
        self.fingerprint = self._arrays["pictures_ends"].tobytes()

    def labels(self, name: str) -> Tensor:
        return torch.from_numpy(self._arrays[name]).to(DEVICE)

    def pictures(self, name: str = "pictures") -> list[Image]:
        files = np.split(self._arrays[name], self._arrays[f"{name}_ends"][:-1])
        return [decoded(file) for file in files]


def stacked(pictures: Sequence[np.ndarray]) -> Tensor:
    """As n × channels × height × width, on the device."""
    return torch.from_numpy(np.stack(pictures)).to(DEVICE).permute(0, 3, 1, 2)


def found(folder: Path, *patterns: str) -> list[Path]:
    """A set that is missing is left out, so long as one is there."""
    if not (paths := [path for pattern in patterns for path in sorted(folder.glob(pattern))]):
        raise InputError(f"{folder}: holds none of {', '.join(patterns)}")
    return paths


def read_each(paths: Sequence[Path], track: Track) -> Iterator[tuple[Path, Image]]:

    return (
        (paths[index], read_image(paths[index])) for index in track(range(len(paths)), "Reading")
    )


def scaled(picture: np.ndarray, zoom: float) -> Image:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=method), np.uint8)
