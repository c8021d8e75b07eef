"""Chooses, builds and calls the detector for a source."""

import logging

from ..contracts.detector import Detections, Detector
from ..contracts.errors import ConfigError, InputError, reported_as
from ..contracts.hooks import DetectorSpec
from ..contracts.sensor import Frame
from ..host.config import Config
from ..host.plugins import Host

log = logging.getLogger(__name__)


class Detectors:
    """The installed detectors, under one config."""

    def __init__(self, host: Host, config: Config, chosen: str | None = None) -> None:
        self._specs, self._config = host.detectors, config
        self.configured, self._has_advised = chosen or config.watch.detector, False

    def ranked(self, needs_depth: bool = False) -> list[DetectorSpec]:
        """Those that can be the default for colour or for depth, the best first."""
        specs = (
            each
            for each in self._specs.values()
            if each.rank is not None and each.needs_depth == needs_depth
            if not (each.uses_shipped_weights and self._config.is_classic)
        )
        return sorted(specs, key=lambda each: each.rank or 0)

    def for_stills(self) -> Detector:
        """The default one: the configured one may need video, as a file of boxes does."""
        return self._build(self._default(False))

    def for_frames(
        self, wanted: str | None, has_depth: bool, prefers_colour: bool
    ) -> tuple[Detector, bool]:
        """The detector, and whether it needs depth. A configured one for colour leaves RGB-D be."""
        if not wanted and self.configured and (self._needs_depth(self.configured) or not has_depth):
            wanted = self.configured
        wanted = wanted or self._default(has_depth and not prefers_colour)
        if (needs_depth := self._needs_depth(wanted)) and not has_depth:
            raise InputError(f"it has no depth images for the {wanted} detector")
        return self._build(wanted), needs_depth

    def detect(self, detector: Detector, frame: Frame) -> Detections:
        """Run a detector. Its failure is an error of that input alone."""
        with reported_as(InputError, "the detector failed"), self._config.networks():
            return detector.detect(frame)

    def _needs_depth(self, wanted: str) -> bool:
        return self._specs[wanted.partition(":")[0]].needs_depth

    def _build(self, wanted: str) -> Detector:
        name, _, argument = wanted.partition(":")
        with self._config.networks():
            detector: Detector = self._specs.build(name, argument)
        return detector

    def _default(self, needs_depth: bool) -> str:
        ranked = self.ranked(needs_depth)
        ready = next((each for each in ranked if not each.model or each.model.path()), None)
        if ready is None:
            raise ConfigError("no detector can run: see `reid plugins list`")
        if ready is not ranked[0] and ranked[0].model and not self._has_advised:
            self._has_advised, better = True, ranked[0].model.name
            log.warning(
                "using the %s detector; `reid models pull %s` gets a better one", ready.name, better
            )
        return ready.name
