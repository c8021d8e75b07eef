"""The pipeline from sources to templates, shared by enrolling, identifying and evaluating."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from ..contracts.attributes import Attributes
from ..contracts.dataset import Source
from ..contracts.errors import InputError, OnError, raise_error, unknown_name
from ..contracts.observation import Observation
from ..contracts.rule import Rule
from ..contracts.sensor import ReadOptions
from ..contracts.template import Abstention, Template
from ..contracts.template_set import TemplateData, TemplateSet
from ..host.config import ConfigSource, load_config
from ..host.cues import LACKING, ActiveCue, Description, activate
from ..host.networks import CPU, check_providers
from ..host.parallel import map_ahead
from ..host.plugins import Host
from ..io.files import file_of, suffix_of
from ..io.images import IMAGE_SUFFIXES
from .colour_names import clothing_colours
from .reader import Reader

Tag = TypeVar("Tag")
Progress = Callable[[int, int], None]
"""Told how many items are done, of how many."""
_IMAGES_A_BATCH = 32


@dataclass
class Job(Generic[Tag]):
    """One source to describe, with a `tag` that comes back on its result."""

    source: Source
    options: ReadOptions
    tag: Tag
    takes_everyone: bool = False
    """Whether a picture of several people gives an item for each, and not an error."""


@dataclass
class Described(Generic[Tag]):
    """An observation with each cue's template or abstention."""

    tag: Tag
    observation: Observation
    results: dict[str, Description] = field(default_factory=dict)
    received: TemplateSet | None = None
    """If it came as templates; the observation is then empty."""

    @cached_property
    def digest(self) -> str:
        return (self.received or self.observation).digest()

    def error_if_unusable(self) -> InputError | None:
        """The error to give if every cue abstained."""
        reasons = {n: r.reason for n, r in self.results.items() if isinstance(r, Abstention)}
        if len(reasons) < len(self.results):
            return None
        # A cue for another kind of sensor has nothing to say of what is wrong with this input.
        tried = [reason for reason in reasons.values() if not reason.startswith(LACKING)]
        why = "; ".join(dict.fromkeys(tried or reasons.values()))
        return InputError(f"{self.observation.source}: it cannot be used: {why}")


class Pipeline:
    """Reads sources and describes them with the cues of a config. It needs no gallery."""

    def __init__(
        self, config: ConfigSource = None, preset: str | None = None, host: Host | None = None
    ) -> None:
        self.host = host or Host()
        self.config = load_config(config, preset)
        with self.config.labelling_errors():
            if self.config.providers != CPU:
                check_providers(self.config.providers)
            self.reader = Reader(self.host, config=self.config)
            self.cues = activate(self.host, self.config, self.reader.annotators)
            self.host.calibrators.load(self.config.calibrator)
            self.rule: Rule = self.host.rules.build(self.config.fusion.rule)
            if "tracker" in self.config.watch.model_fields_set:
                self.host.trackers.load(self.config.watch.tracker)
        self.reader.wanted = {m for c in self.cues for need in c.wants for m in need.split(" or ")}

    def run(
        self,
        jobs: Sequence[Job[Tag]],
        on_error: OnError = raise_error,
        progress: Progress | None = None,
        wanted: Callable[[Described[Tag], ActiveCue], bool] = lambda item, cue: True,
    ) -> Iterator[Described[Tag]]:
        """Read and describe on all cores, in order. `wanted` can spare a cue its work."""

        def work(batch: list[Job[Tag]]) -> tuple[int, list[Described[Tag]], list[InputError]]:
            items: list[Described[Tag]] = []
            errors: list[InputError] = []
            for job in batch:
                try:
                    if job.takes_everyone:
                        people = self.reader.read_everyone(job.source, job.options, errors.append)
                    else:
                        people = [self.reader.read(job.source, job.options, errors.append)]
                    received = job.source if isinstance(job.source, TemplateSet) else None
                    items += [
                        Described(
                            job.tag,
                            each,
                            self._results_in(received) if received else {},
                            received,
                        )
                        for each in people
                    ]
                except InputError as error:
                    errors.append(error)
            for cue in self.cues:
                chosen = [item for item in items if not item.received and wanted(item, cue)]
                results = cue.describe([item.observation for item in chosen])
                for item, result in zip(chosen, results, strict=True):
                    item.results[cue.name] = result
            return len(batch), items, errors

        done = 0
        for count, items, errors in (map_ahead if len(jobs) > 1 else map)(work, batches_of(jobs)):
            yield from items
            for error in errors:
                on_error(error)
            done += count
            if progress:
                progress(done, len(jobs))

    def observe(self, source: Source, options: ReadOptions | None = None) -> Observation:
        """Read one source without describing it."""
        return self.reader.read(source, options or ReadOptions(), raise_error)

    def describe(self, source: Source, options: ReadOptions | None = None) -> TemplateSet:
        """One source's templates, to send to a gallery with the same config."""
        [item] = self.run([Job(source, options or ReadOptions(), None)])
        return self.template_set(item)

    def describe_many(
        self,
        sources: Iterable[Source],
        options: ReadOptions | None = None,
        on_error: OnError = raise_error,
    ) -> Iterator[TemplateSet]:
        """Like `describe` for each source in turn, but on all cores."""
        for item in self.run(
            [Job(each, options or ReadOptions(), None) for each in sources], on_error
        ):
            try:
                yield self.template_set(item)
            except InputError as error:
                on_error(error)

    def attributes(
        self, observation: Observation, results: Mapping[str, Description]
    ) -> Attributes:
        """What a search by description goes by. `results` are the cues' for the observation."""
        [annotated] = self.reader.annotators([observation], ["masks", "landmarks"])
        heights = (cue.height_of(results.get(cue.name)) for cue in self.cues)
        return Attributes(clothing_colours(annotated), next(filter(None, heights), None))

    def template_set(self, item: Described[Tag]) -> TemplateSet:
        """The templates of one result of `run`, to send to a gallery."""
        if error := item.error_if_unusable():
            raise error
        templates = {
            cue.name: TemplateData.of(result, cue.fingerprint)
            for cue in self.cues
            if isinstance(result := item.results[cue.name], Template)
        }
        seen = item.observation
        return TemplateSet(
            templates=templates, camera=seen.camera, time=seen.time, source=file_of(seen.source)
        )

    def _results_in(self, given: TemplateSet) -> dict[str, Description]:
        fingerprints = {cue.name: cue.fingerprint for cue in self.cues}
        for name, template in given.templates.items():
            if name not in fingerprints:
                raise InputError(f"{given.source}: {unknown_name('cue', name, fingerprints)}")
            if template.fingerprint != fingerprints[name]:
                raise InputError(
                    f"{given.source}: its '{name}' template was made with other options or weights "
                    f"than this configuration's ({fingerprints[name]}): use one config for both"
                )
        absent = Abstention("no template of it was sent", lasting=False)
        return {
            n: given.templates[n].template() if n in given.templates else absent
            for n in fingerprints
        }


def batches_of(jobs: Iterable[Job[Tag]]) -> Iterator[list[Job[Tag]]]:
    """Group single images into batches. A recording or a sequence is a batch by itself."""
    batch: list[Job[Tag]] = []
    for job in jobs:
        batch.append(job)
        is_path = isinstance(job.source, str | os.PathLike)
        is_long = suffix_of(str(job.source)) not in IMAGE_SUFFIXES if is_path else False
        if is_long or len(batch) == _IMAGES_A_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
