"""The Python API: open a gallery, then enroll, identify, watch and search."""

import functools
import itertools
import logging
import os
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from .contracts.arrays import Image
from .contracts.dataset import Source
from .contracts.errors import (
    ConfigError,
    InputError,
    NotFoundError,
    OnError,
    ReidError,
    StoreError,
    raise_error,
)
from .contracts.observation import Observation
from .contracts.template_set import TemplateSet
from .host.config import ConfigSource
from .host.parallel import batched
from .host.plugins import Host
from .io.hints import Hints, read_options
from .io.names import clean_name
from .io.pages import render
from .io.times import Moment, span_of
from .perception.pipeline import Described, Job, Pipeline, Progress
from .scoring.entries import Probe
from .scoring.result import Match
from .storage.database import Database
from .storage.descriptions import Resemblance, best_fitting
from .storage.leftovers import remove_leftovers
from .storage.retention import RetentionHeldError
from .storage.tokens import Holder, Role, Tokens, digest_of
from .storage.visit_pages import seen_within
from .storage.visits import Visits
from .workflows.admin import GalleryAdmin
from .workflows.descriptions import Height, colour_of, complete_attributes, range_of
from .workflows.duplicates import anonymous_duplicates
from .workflows.enroll import Enrollment, enroll, record_of
from .workflows.identify import Identifier
from .workflows.reindex import Reindexing, reindex, upgrade
from .workflows.search import Search, search
from .workflows.template_checks import check_received
from .workflows.watch.naming import TrackNamer

if TYPE_CHECKING:
    from .evaluation.site_calibration import Calibrating
    from .workflows.cluster import Cluster
    from .workflows.watch.events import Event
    from .workflows.watch.feeds import Feed

__all__ = ["Gallery", "Holder", "Role", "Tokens", "digest_of", "match_page"]
log = logging.getLogger(__name__)
_PROBES_A_BATCH = 128


class Gallery(GalleryAdmin):
    """The people seen before, with the cues that recognise them; in SQLite or PostgreSQL.

    A source is a path (an image, a folder of frames, a recording), an RGB array, a Pillow image,
    a list of either, an `Observation` or a `TemplateSet`.
    Bad sources go to `on_error`, which raises `InputError` by default. Threads
    may share a gallery. Opening one that an earlier release filled rebuilds its templates, and
    `progress` is told how far that is.
    """

    def __init__(
        self,
        location: str | os.PathLike[str],
        config: ConfigSource = None,
        *,
        preset: str | None = None,
        host: Host | None = None,
        create: bool = True,
        progress: Progress | None = None,
    ) -> None:
        self.pipeline = Pipeline(config, preset, host)
        super().__init__(location, create=create)
        try:
            upgrade(self._database, self.pipeline, progress)
        except BaseException:
            self.close()
            raise
        self._identifier = Identifier(self._database, self.pipeline)
        self._visits = Visits(self._database, self.pipeline.config.watch.anonymous_for)
        self._why_held: str | None = None

    def enroll(
        self,
        name: str,
        *sources: Source,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        cluster: "Cluster | None" = None,
        **hints: Unpack[Hints],
    ) -> Enrollment:
        """Add one observation of a person for each source, and give them their earlier visits."""
        name, options = clean_name(name), read_options(hints)
        jobs = [Job(source, options, name) for source in self._checked(sources, on_error)]
        return self._enroll(jobs, [], on_error, progress, cluster)

    def enroll_folder(
        self,
        *folders: str | os.PathLike[str],
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        cluster: "Cluster | None" = None,
        **hints: Unpack[Hints],
    ) -> Enrollment:
        """Enroll each sub-folder as a person; in it, each file or folder is one observation."""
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
        enrollment = self._enroll(jobs, failures, on_error, progress, cluster)
        self._identifier.prepare()
        self._reorganise()
        return enrollment

    def identify(self, source: Source, *, top: int = 5, **hints: Unpack[Hints]) -> Match:
        """Say who this is, with the `top` candidates. A picture of several people needs `body`."""
        [match] = self._matches(self._described([source], hints), top)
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
        """Like `identify` for each source in turn, but faster. `rerank` takes them as a whole.

        A picture of several people gives a match for each, with its `body` and `box`.
        """
        items = self._described(sources, hints, on_error, progress, takes_everyone=True)
        yield from self._matches(items, top, rerank)

    def identify_or_ask(
        self, source: Source, *, top: int = 5, **hints: Unpack[Hints]
    ) -> tuple[Match, int | None]:
        """Like `identify`, but an undecided probe with `leads` is kept for `reviews`.

        Also gives its sighting. It replaces an earlier question on the same content.
        """
        [item], now = self._described([source], hints), time.time()
        [match] = self._identifier.identify([Probe.of(item.observation, item.results, now)], top)
        if match.decision == "undecided" and (leads := match.leads()):
            return match, self._visits.hold(record_of(item, self.pipeline, now), leads)
        self.reviews.withdraw([item.digest])
        return match, None

    def watch(
        self,
        *sources: "str | os.PathLike[str] | Feed",
        tracks: str | os.PathLike[str] | None = None,
        report: str | os.PathLike[str] | None = None,
        stop: threading.Event | None = None,
        on_error: OnError = raise_error,
        cluster: "Cluster | None" = None,
    ) -> "Iterator[Event]":
        """Follow people through videos and cameras, say who they are, and store each visit.

        `tracks` names a CSV file to write at the end, with every box and who it was, and
        `report` a `summary_page` of this run's visits.
        However it ends, also by `stop` or by closing the iterator, open tracks are stored.
        On a `cluster` they are left to a rerun, which passes over finished recordings.
        """
        from .workflows.watch.camera_names import with_cameras
        from .workflows.watch.feeds import Feed
        from .workflows.watch.outputs import check_outputs, folders_of
        from .workflows.watch.run import watch

        feeds = [each if isinstance(each, Feed) else Feed(each) for each in sources]
        check_outputs(self.pipeline.reader, feeds, tracks, report)
        # An outdated gallery is an error before the first frame, not at the first person.
        self._identifier.prepare()
        parts = self.pipeline, self._identifier, self._visits
        named, stop = with_cameras(feeds, self._visits), stop or threading.Event()

        def events() -> "Iterator[Event]":
            with ExitStack() as stack:
                for folder in folders_of(feeds, tracks, report):
                    stack.enter_context(self.writing_in(folder))
                yield from watch(self, *parts, named, stop, on_error, cluster, tracks, report)

        return events()

    def search(
        self,
        source: Source,
        *,
        top: int = 5,
        seen_by: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        **hints: Unpack[Hints],
    ) -> Search:
        """Find the sightings most like a photo or clip. To search by name, use `sightings`.

        `seen_by` picks one camera's, and `since` and `until` are as in `visits`.
        """
        with self._database.reading() as connection:
            where = seen_within(connection, None, seen_by, span_of(since, until))
        [item] = self._described([source], hints)
        return search(self, self._identifier, item, top, where)

    def search_by_description(
        self,
        *,
        upper: str | None = None,
        lower: str | None = None,
        height: Height | None = None,
        camera: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        top: int = 20,
        progress: Progress | None = None,
    ) -> list[Resemblance]:
        """Rank the sightings by the colour of the top, that of the bottom, and the height.

        A colour is one of `COLOURS`. A height is like "170-185" or (1.7, 1.85).
        """
        words = {"upper": upper, "lower": lower}
        colours = {part: colour_of(word) for part, word in words.items() if word}
        heights, span = range_of(height) if height else None, span_of(since, until)
        if not (colours or heights):
            raise ConfigError("describe the colour of the top or of the bottom, or the height")
        _check_top(top)
        self._database.expire()
        complete_attributes(self._database, self.pipeline, progress)
        with self._database.reading() as connection:
            where = seen_within(connection, None, camera, span)
            return best_fitting(connection, colours, heights, where, top)

    def calibrate(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        dataset: str = "folders",
        on_error: OnError = raise_error,
        progress: Progress | None = None,
    ) -> "Calibrating":
        """Fit the evidence to labelled data, or else to the people enrolled or confirmed twice."""
        from .evaluation.described import DescribedSet
        from .evaluation.evaluate import load_dataset
        from .evaluation.site_calibration import calibrate
        from .workflows.calibrate import described_gallery

        if path is None:
            with self._database.reading() as connection:
                described, rejected = described_gallery(connection, self.pipeline)
        else:
            labelled = load_dataset(self.pipeline.host, dataset, path)
            described, rejected = DescribedSet.read(self.pipeline, labelled, on_error, progress), []
        site, report = calibrate(described, self.calibration(), rejected)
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
        """Learn a camera's mean vector from unlabelled observations, and give their number."""
        from .workflows.calibrate import with_camera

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
        done = reindex(self._database, self.pipeline, everything, drop_unkept, on_error, progress)
        self._reorganise()
        return done

    def import_from(self, location: str | os.PathLike[str]) -> int:
        """Add an export or another gallery, whose templates are brought up to date first."""
        count = super().import_from(location)
        self._reorganise()
        return count

    def tidy(self) -> int:
        """Erase what has expired or is past the retention. A long-running process calls this.

        Gives the number of observations that retention erased.
        """
        self._database.expire()
        age, count, said = self.pipeline.config.retention, 0, self._why_held
        try:
            count, self._why_held = self.prune(age, routine=True) if age else 0, None
        except RetentionHeldError as error:
            self._why_held = str(error)
            if self._why_held != said:
                log.warning("%s", error)
        self.journal.drop_old_events()
        self._database.finish_erasures()
        remove_leftovers(self._database)
        self._reorganise()
        return count

    def refresh(self) -> None:
        """Drop from memory whoever has been erased, and ready the index. Matching does so too."""
        self._identifier.prepare()

    def _enroll(
        self,
        jobs: Sequence[Job[str]],
        failures: list[InputError],
        on_error: OnError,
        progress: Progress | None,
        cluster: "Cluster | None",
    ) -> Enrollment:
        done = enroll(self._database, self.pipeline, jobs, failures.append, progress, cluster)
        naming = TrackNamer(self.pipeline.config, self._identifier, self._visits)
        duplicates = self._anonymous_duplicates({job.tag for job in jobs}) if done.people else ()
        if claimed := sum(map(naming.claim, duplicates)):
            # As after a merge, every process is to read the people anew.
            with self._database.erasing(routine=True):
                pass
        # Only now, so that a handler that raises loses none of the good inputs.
        for failure in failures:
            on_error(failure)
        return replace(done, claimed=claimed)

    def _reorganise(self) -> None:
        self._database.reorganise({each.name for each in self.pipeline.cues if each.cue.is_vector})

    def _before_import(self, source: Database) -> None:
        upgrade(source, self.pipeline, None, may_change=False)

    def _anonymous_duplicates(self, names: Collection[str]) -> Collection[str]:
        try:
            return anonymous_duplicates(self._database, self._identifier, names)
        except (NotFoundError, StoreError):
            raise
        except ReidError as error:
            # Nothing may stand in the way of an erasure or an enrollment.
            log.warning("anonymous ids are not searched for this person, and expire: %s", error)
            return ()

    def _matches(
        self, items: Iterable[Described[str]], top: int, rerank: bool = False
    ) -> Iterator[Match]:
        _check_top(top)
        now = time.time()
        probes: Iterable[Probe] = (Probe.of(item.observation, item.results, now) for item in items)
        whole = self._identifier.whole() if rerank else None
        if whole:
            probes = list(probes)
            whole.rerank_for(probes)
        for batch in batched(probes, _PROBES_A_BATCH):
            yield from self._identifier.identify(batch, top, whole)

    def _described(
        self,
        sources: Iterable[Source],
        hints: Hints,
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        takes_everyone: bool = False,
    ) -> Iterator[Described[str]]:
        options = read_options(hints)
        jobs = [Job(each, options, "", takes_everyone) for each in self._checked(sources, on_error)]
        return self.pipeline.run(jobs, on_error, progress)

    def _checked(self, sources: Iterable[Source], on_error: OnError) -> Iterator[Source]:
        for source in sources:
            try:
                if isinstance(source, TemplateSet):
                    check_received(self._database, self.pipeline, source)
                yield source
            except InputError as error:
                on_error(error)


def _check_top(top: int) -> None:
    if top < 1:
        raise ConfigError("top must be at least 1")


def match_page(
    gallery: Gallery, seen: Iterable[tuple[Observation, Match]], title: str = "Identification"
) -> str:
    """An HTML page of probes with their candidates, and each cue's evidence as bars."""

    @functools.cache
    def portrait(name: str) -> Image | None:
        return gallery.picture(name)

    def pictures(observation: Observation) -> dict[str, Image]:
        drawn = {"seen": observation.picture()}
        drawn |= {cue.name: cue.draw(observation) for cue in gallery.pipeline.cues}
        return {name: picture for name, picture in drawn.items() if picture is not None}

    probes = ((match, pictures(observation)) for observation, match in seen)
    return render("matches.html", title=title, probes=probes, portrait=portrait)
