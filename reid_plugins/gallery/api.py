"""The Python API: open a gallery, enroll, identify."""

import itertools
import os
import threading
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TypedDict, Unpack

import sqlalchemy as sa

from ..config import ConfigSource
from ..contracts.dataset import Source
from ..contracts.sensor import ImageKind, ReadOptions
from ..errors import ConfigError, InputError
from ..evaluation.api import load_dataset
from ..evaluation.calibrating import Calibrating, calibrate
from ..evaluation.described import DescribedSet
from ..host import Host
from ..matching.matcher import Matcher, Probe
from ..matching.result import Match
from ..parallel import batched
from ..pipeline import Job, OnError, Pipeline, Progress, raise_error
from ..watching.events import Event
from ..watching.feeds import Feed
from ..watching.identities import Identities
from . import enrolling, schema, store
from .calibrating import described_gallery, with_camera
from .enrolling import Enrollment, Reindexing
from .roster import Roster, clean_name, read_calibration
from .searching import Search, search
from .visits import Visits

_PROBES_A_BATCH = 128


class Hints(TypedDict, total=False):
    """What the caller knows about the inputs; see `ReadOptions`."""

    camera: str | None
    time: datetime | float | None
    body: str | None
    kind: ImageKind
    sensor: str | None
    floor: tuple[float, float, float, float] | None
    detector: str | None
    calibration: str | None


class Gallery(Roster):
    """People seen before, in one file that is made if it is not there.

    A source is a path (an image, a folder of frames, a recording), an RGB array, or an
    `Observation`. Bad sources go to `on_error`, which raises `InputError` by default.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        config: ConfigSource = None,
        *,
        preset: str | None = None,
        host: Host | None = None,
        create: bool = True,
    ) -> None:
        self.pipeline = Pipeline(config, preset, host)
        super().__init__(location, create=create)
        self._loaded: tuple[int, Matcher] | None = None

    def enroll(
        self,
        name: str,
        *sources: Source,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        **hints: Unpack[Hints],
    ) -> Enrollment:
        """Add one observation of a person for each source."""
        name, options = clean_name(name), read_options(hints)
        return self._enroll([Job(source, options, name) for source in sources], on_error, progress)

    def enroll_folder(
        self,
        *folders: str | os.PathLike[str],
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        **hints: Unpack[Hints],
    ) -> Enrollment:
        """Each sub-folder is a person; in it, each file or folder is one observation."""
        options = read_options(hints)
        jobs: list[Job[str]] = []
        failures: list[InputError] = []
        found = (self.pipeline.reader.people_in(folder, failures.append) for folder in folders)
        for name, sources in itertools.chain.from_iterable(found):
            try:
                name = clean_name(name)
                jobs += [Job(source, options, name) for source in sources]
            except InputError as error:
                failures.append(error)
        enrollment = self._enroll(jobs, on_error, progress)
        for failure in failures:
            on_error(failure)
        return enrollment

    def identify(self, source: Source, *, top: int = 5, **hints: Unpack[Hints]) -> Match:
        """Who this is, with the `top` candidates."""
        [match] = self.identify_many([source], top=top, **hints)
        return match

    def identify_many(
        self,
        sources: Iterable[Source],
        *,
        top: int = 5,
        rerank: bool = False,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        **hints: Unpack[Hints],
    ) -> Iterator[Match]:
        """Like `identify` for each source in turn, but faster. `rerank` takes them as a whole."""
        if top < 1:
            raise ConfigError("top must be at least 1")
        matcher, options, now = self._matcher(shared=not rerank), read_options(hints), time.time()
        items = self.pipeline.run(
            [Job(each, options, None) for each in sources], on_error, progress
        )
        probes: Iterable[Probe] = (Probe.of(item.observation, item.results, now) for item in items)
        if rerank:
            probes = list(probes)
            matcher.rerank_for(probes)
        for batch in batched(probes, _PROBES_A_BATCH):
            yield from matcher.match(batch, top)

    def watch(
        self,
        *sources: "str | os.PathLike[str] | Feed",
        stop: threading.Event | None = None,
        on_error: OnError = raise_error,
    ) -> Iterator[Event]:
        """Follow people through videos and cameras, say who they are, and store each visit.

        However it ends, also by `stop` or by closing the iterator, open tracks are stored.
        """
        from ..watching.watcher import watch

        feeds = [each if isinstance(each, Feed) else Feed(each) for each in sources]
        identities = Identities(self.pipeline, Visits(self._database, self.pipeline), self._matcher)
        return watch(self.pipeline, identities, feeds, stop or threading.Event(), on_error)

    def search(self, source: Source, *, top: int = 5, **hints: Unpack[Hints]) -> Search:
        """Where and when the person in a photo or clip was seen. By name, use `sightings`."""
        [item] = self.pipeline.run([Job(source, read_options(hints), None)])
        matcher = self._matcher(shared=False, sightings=True)
        return search(self, matcher, item, top)

    def calibrate(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        dataset: str = "folders",
        on_error: OnError = raise_error,
        progress: Progress | None = None,
    ) -> Calibrating:
        """Fit the evidence to labelled data, or else to the people enrolled more than once."""
        if path is None:
            with self._database.reading() as connection:
                described = described_gallery(connection, self.pipeline)
        else:
            labelled = load_dataset(self.pipeline.host, dataset, path)
            described = DescribedSet.read(self.pipeline, labelled, on_error, progress)
        site, report = calibrate(described, self.calibration())
        self.set_calibration(site)
        return report

    def learn_camera(
        self,
        camera: str,
        folder: str | os.PathLike[str],
        *,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
    ) -> int:
        """Learn what a camera adds to everyone, from unlabelled observations. Counts them."""
        options, before = read_options({"camera": camera}), self.calibration()
        site, count = with_camera(
            before, self.pipeline, options, os.fspath(folder), on_error, progress
        )
        self.set_calibration(site)
        return count

    def reindex(
        self,
        *,
        everything: bool = False,
        drop_unkept: bool = False,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
    ) -> Reindexing:
        """Make the templates that this configuration lacks, from the kept observations."""
        return enrolling.reindex(
            self._database, self.pipeline, everything, drop_unkept, on_error, progress
        )

    def _enroll(
        self, jobs: list[Job[str]], on_error: OnError, progress: Progress | None
    ) -> Enrollment:
        return enrolling.enroll(self._database, self.pipeline, jobs, on_error, progress)

    def _matcher(self, shared: bool = True, sightings: bool = False) -> Matcher:
        """Reloads whenever any process has changed the gallery."""
        self._expire()
        with self._database.reading() as connection:
            revision = connection.execute(sa.select(schema.revision.c.number)).scalar_one()
            if shared and self._loaded and self._loaded[0] == revision:
                return self._loaded[1]
            names, entries = store.load(connection, self.pipeline.cues, sightings)
            site = read_calibration(connection)
        matcher = Matcher(self.pipeline, names, entries, site)
        if shared:
            self._loaded = revision, matcher
        return matcher


def read_options(hints: Hints) -> ReadOptions:
    when, camera = hints.get("time"), hints.get("camera")
    cleaned = {
        "time": when.timestamp() if isinstance(when, datetime) else when,
        "camera": None if camera is None else clean_name(str(camera), "camera name"),
    }
    if hints.get("kind", "crop") not in ("crop", "face", "silhouette"):
        raise ConfigError("kind must be 'crop', 'face' or 'silhouette'")
    return ReadOptions(**{**hints, **cleaned})  # type: ignore[arg-type]
