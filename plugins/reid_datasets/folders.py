"""A user's own data, laid out as for `reid enroll`."""

import logging
from pathlib import Path

from reid_plugins import Dataset, Host, Reader, Sample, Trial, list_folder

log = logging.getLogger(__name__)
_CAMERA = "camera-"


def load(path: Path) -> Dataset:
    reader = Reader(Host())

    def samples_in(folder: Path, camera: str | None = None) -> list[Sample]:
        people = reader.people_in(folder, lambda error: log.warning("%s", error))
        return [Sample(source, name, camera) for name, sources in people for source in sources]

    folders = [each.name for each in list_folder(path) if each.is_dir()] if path.is_dir() else []
    if len(folders) > 1 and all(name.startswith(_CAMERA) for name in folders):
        enrolled, *rest = (samples_in(path / name, name.removeprefix(_CAMERA)) for name in folders)
        samples = [each for own in (enrolled, *rest) for each in own]
        trial = Trial(range(len(enrolled)), range(len(enrolled), len(samples)))
        return Dataset(samples, [trial], f"{folders[0]}/ is enrolled, and the rest is identified.")
    for probes in ("probes", "probe", "query"):
        if (path / "gallery").is_dir() and (path / probes).is_dir():
            enrolled = samples_in(path / "gallery")
            samples = enrolled + samples_in(path / probes)
            trial = Trial(range(len(enrolled)), range(len(enrolled), len(samples)))
            return Dataset(samples, [trial], f"gallery/ is enrolled, and {probes}/ is identified.")
    is_one_camera = len(folders) == 1 and folders[0].startswith(_CAMERA)
    root = path / folders[0] if is_one_camera else path
    name = root.resolve().name
    samples = samples_in(root, name.removeprefix(_CAMERA) if name.startswith(_CAMERA) else None)
    first = {sample.person: index for index, sample in reversed(list(enumerate(samples)))}
    others = [index for index, sample in enumerate(samples) if first[sample.person] != index]
    protocol = "Each person's first observation is enrolled, and the others are identified."
    return Dataset(samples, [Trial(sorted(first.values()), others)], protocol)
