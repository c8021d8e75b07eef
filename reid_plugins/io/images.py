"""Reads image files as upright RGB, however they were saved, and writes PNG and JPEG."""

import io
import os
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.PngImagePlugin

from ..contracts.arrays import Image, Mask, frozen
from ..contracts.errors import InputError
from ..contracts.observation import Landmarks, Observation
from ..contracts.sensor import ImageKind
from .files import FilePath, list_folder, read_bytes, suffix_of
from .landmarks import landmarks_beside
from .outputs import WRITER_MARK

_SUFFIXES = "jpg jpeg jpe jfif png bmp pgm ppm pbm pnm webp tif tiff heic heif hif avif"
IMAGE_SUFFIXES = frozenset(f".{each}" for each in _SUFFIXES.split())
"""The suffixes of the image files that are read."""
MAX_PIXELS = 64_000_000
MAX_FRAMES = 32
"""Crops or faces taken from one sequence, evenly spread."""
MAX_SILHOUETTES = 900
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "TIFF")
LONGEST_SIDE, _THUMBNAIL_SIDE = 1024, 360
_SMALL_FILE = 64_000
_EXIF_ORIENTATION = 0x0112


def images_in(folder: str) -> list[str]:
    return [each.path for each in list_folder(folder) if suffix_of(each.name) in IMAGE_SUFFIXES]


def _opened(file: BinaryIO) -> PIL.Image.Image:
    # Importing the plugin takes longer than identifying a crop, so only its own files pay for that.
    if file.read(8)[4:] != b"ftyp":
        return PIL.Image.open(file, formats=_FORMATS)
    import pillow_heif

    pillow_heif.register_heif_opener()
    return PIL.Image.open(file, formats=("AVIF", "HEIF"))


def is_image(path: FilePath) -> bool:
    """Whether a file starts like an image that can be read, whatever it is called."""
    try:
        with open(path, "rb") as file, _opened(file):
            return True
    except Exception as error:
        return isinstance(error, PIL.Image.DecompressionBombError)


def open_image(data: bytes | PIL.Image.Image) -> PIL.Image.Image:
    """Decode an image file's bytes, or a Pillow image, to an upright one in its own mode."""
    try:
        image = _opened(io.BytesIO(data)) if isinstance(data, bytes) else data
        if image.width * image.height > MAX_PIXELS:
            raise PIL.Image.DecompressionBombError
        image.load()
        if image.getexif().get(_EXIF_ORIENTATION, 1) != 1:
            image = PIL.ImageOps.exif_transpose(image)
    except PIL.UnidentifiedImageError:
        what = (
            "not a JPEG, PNG, BMP, PGM, WebP, TIFF, HEIC or AVIF image"
            if data
            else "the file is empty"
        )
        raise InputError(what) from None
    except PIL.Image.DecompressionBombError:
        raise InputError(f"over the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many unrelated types.
        raise InputError(f"the image is damaged ({error})") from None
    return image


def decode_image(
    data: bytes | PIL.Image.Image, longest_side: int = LONGEST_SIDE
) -> tuple[Image, Mask | None]:
    """Turn a file's bytes or a Pillow image into RGB pixels, with a mask if it is transparent."""
    image = open_image(data)
    if image.mode.startswith(("I", "F")):
        levels = np.nan_to_num(np.asarray(image, np.float32))
        top = levels.max()
        white = 1 if top <= 1 else 255 if image.mode == "F" and top <= 255 else max(65535, top)
        image = PIL.Image.fromarray((levels * (255 / white)).round().clip(0).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image.convert("LA") if image.mode == "La" else image
    image = image if image.mode == mode else image.convert(mode)
    if max(image.size) > longest_side:
        (image := image.copy() if image is data else image).thumbnail((longest_side, longest_side))
    pixels = np.asarray(image)
    if mode == "RGB":
        return pixels, None
    opaque = pixels[..., 3] > pixels[..., 3].max() // 2
    if opaque.all() or not opaque.any():
        return frozen(pixels[..., :3]), None
    # What a transparent pixel holds depends on the program that saved it.
    return frozen(np.where(opaque[..., None], pixels[..., :3], np.uint8(128))), opaque


def encode_png(pixels: Image | Mask) -> bytes:
    """Encode a picture or a mask as the bytes of a PNG file."""
    file, notes = io.BytesIO(), PIL.PngImagePlugin.PngInfo()
    notes.add_text("Comment", WRITER_MARK)
    PIL.Image.fromarray(pixels).save(file, "PNG", compress_level=1, pnginfo=notes)
    return file.getvalue()


def thumbnail(pixels: Image, longest_side: int = _THUMBNAIL_SIDE) -> bytes:
    """A JPEG for a page."""
    picture, file = PIL.Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((longest_side, longest_side))
    picture.save(file, "JPEG", quality=88)
    return file.getvalue()


def read_image(path: FilePath) -> Image:
    """Read an image file as RGB, at its full size."""
    try:
        return decode_image(read_bytes(path), MAX_PIXELS)[0]
    except InputError as error:
        raise InputError(f"{os.fspath(path)}: {error}") from None


def as_silhouette(pixels: Image, opaque: Mask | None) -> Mask:
    """The figure, whether it was saved light on dark, dark on light, or as a cut-out."""
    if opaque is not None:
        return opaque
    grey = pixels[..., 0] | pixels[..., 1] | pixels[..., 2]
    mask = grey > grey.max() // 2
    sides = np.concatenate([mask[:, 0], mask[:, -1], mask[0]])
    return np.asarray(~mask if sides.mean() > 0.7 else mask)


class ImageSequence:
    """Collects decoded files into one observation."""

    def __init__(self, kind: ImageKind) -> None:
        self._kind = kind
        self._pixels: list[Image] = []
        self._masks: list[Mask | None] = []
        self._files: list[bytes] = []
        self._landmarks: list[Landmarks] = []
        self._paths: list[str] = []

    def __len__(self) -> int:
        return len(self._masks)

    def choose(self, paths: Sequence[str]) -> Sequence[str]:
        """The frames worth reading."""
        if self._kind == "silhouette":
            return paths[:MAX_SILHOUETTES]
        rows = np.linspace(0, len(paths) - 1, min(len(paths), MAX_FRAMES))
        return [paths[round(row)] for row in rows]

    def add(self, path: str) -> None:
        pixels, opaque = decode_image(data := read_bytes(path))
        if self._kind == "silhouette":
            self._masks.append(as_silhouette(pixels, opaque))
            return
        self._landmarks.append(landmarks_beside(path, lambda: open_image(data).size, len(pixels)))
        self._pixels.append(pixels)
        self._paths.append(path)
        self._masks.append(opaque)
        # A file with EXIF data may say where it was taken and by whom, so only pixels are kept.
        if len(data) <= _SMALL_FILE and b"exif" not in data.lower():
            self._files.append(data)

    def original(self, index: int) -> Image:
        """A picture at the size of its file, where people may be small."""
        is_shrunk = max(self._pixels[index].shape) >= LONGEST_SIDE
        return read_image(self._paths[index]) if is_shrunk else self._pixels[index]

    def observation(self) -> Observation:
        masks = [mask for mask in self._masks if mask is not None]
        if self._kind == "silhouette":
            return Observation(silhouettes=masks)
        if self._kind == "face":
            return Observation(faces=self._pixels)
        made = Observation(
            crops=self._pixels,
            masks=masks if len(masks) == len(self) else (),
            landmarks=self._landmarks if any(self._landmarks) else (),
        )
        if len(self._files) == len(self):
            object.__setattr__(made, "crop_files", tuple(self._files))
        return made
