"""Chooses and builds the detector for a source."""

import logging

from ..contracts.detector import Detections, Detector
from ..contracts.sensor import Frame
from ..contracts.specs import DetectorSpec
from ..errors import ConfigError, InputError, ReidError, explain
from ..host import Host

log = logging.getLogger(__name__)
DEPTH = "depth"
"""No plugin's: people are the sensor's own bodies, or are found in its depth images."""


class Detectors:
    def __init__(self, host: Host, configured: str | None, is_classic: bool) -> None:
        self._specs, self.configured, self._is_classic = host.detectors, configured, is_classic
        self._has_said = False

    def ranked(self) -> list[DetectorSpec]:
        """Those that can be the default, the best first."""
        specs = (
            each
            for each in self._specs.values()
            if each.rank is not None and not (each.uses_shipped_weights and self._is_classic)
        )
        return sorted(specs, key=lambda each: each.rank or 0)

    def for_stills(self) -> Detector:
        """The default one: another that is configured may need video, as a file of boxes does."""
        return self.build(self._default())

    def build(self, wanted: str | None) -> Detector:
        name, _, argument = (wanted or self.configured or self._default()).partition(":")
        factory = self._specs.load(name)
        try:
            detector: Detector = factory(argument)
        except ReidError:
            raise
        except Exception as error:
            raise ConfigError(f"detector '{name}' cannot load: {explain(error)}") from error
        return detector

    def _default(self) -> str:
        ranked = self.ranked()
        ready = next((each for each in ranked if not each.model or each.model.path()), None)
        if ready is None:
            raise ConfigError("no detector can run: see `reid plugins list`")
        if ready is not ranked[0] and ranked[0].model and not self._has_said:
            self._has_said = True
            log.warning(
                "using the %s detector; `reid models pull %s` gets a better one",
                ready.name,
                ranked[0].model.name,
            )
        return ready.name


def detect(detector: Detector, frame: Frame) -> Detections:
    try:
        return detector.detect(frame)
    except ReidError:
        raise
    except Exception as error:
        raise InputError(f"the detector failed: {explain(error)}") from error
