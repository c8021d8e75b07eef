"""Uploaded files as sources. They lie in a private folder for as long as the request lasts."""

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fastapi import UploadFile

from .. import Reader
from ..contracts.errors import InputError
from ..io.files import suffix_of
from ..io.images import IMAGE_SUFFIXES, is_image
from ..io.scratch import scratch_folder


@contextmanager
def received(reader: Reader, files: Sequence[UploadFile], as_one: bool) -> Iterator[list[str]]:
    """A path for each observation. Errors inside name the files as the client did."""
    with scratch_folder() as private:
        os.mkdir(folder := os.path.join(private, "upload"))
        try:
            for file in files:
                _save(file, folder, reader)
            # What no sensor claims is a source too, so that the client hears why it is of no use.
            strays: list[str] = []
            sources = reader.sources_in(folder, strays.append) + strays
            if not sources:
                raise InputError("send a picture, a clip or a recording")
            if as_one and len(sources) > 1:
                if any(suffix_of(each) not in IMAGE_SUFFIXES for each in sources):
                    raise InputError("send one recording, or the frames of one sequence")
                sources = [folder]
            yield sources
        except InputError as error:
            raise error.reworded(without_folder(error.cause, folder)) from None


def without_folder(text: str, folder: str) -> str:
    return text.replace(folder + os.sep, "").replace(os.path.dirname(folder) + os.sep, "")


def _save(file: UploadFile, folder: str, reader: Reader) -> None:
    base = re.split(r"[/\\]", file.filename or "")[-1]
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", base).lstrip(". ") or "file"
    name = name.encode(errors="replace")[-200:].decode(errors="ignore")
    path = _free_path(folder, name)
    with open(path, "xb") as target:
        shutil.copyfileobj(file.file, target)
    # Clients often send a picture under a name such as "blob"; its content tells its format.
    if (
        not reader.knows_suffix(suffix_of(name))
        and not reader.is_recording(path)
        and is_image(path)
    ):
        os.rename(path, _free_path(folder, f"{name}.png"))


def _free_path(folder: str, name: str) -> str:
    stem, suffix = os.path.splitext(name)
    twins = 0
    while os.path.exists(
        path := os.path.join(folder, f"{stem}~{twins}{suffix}" if twins else name)
    ):
        twins += 1
    return path
