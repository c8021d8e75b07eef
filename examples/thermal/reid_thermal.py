"""A modality that the host knows nothing of, from sensor to annotator to cue.

    reid enroll --name Ana walk.thermal --detector warm

A `.thermal` file is what `np.save` writes: frames × rows × columns in °C, ten frames a second.
The cue shows the plumbing, and has been tried on simulated people only.
"""

import cv2
import numpy as np

import reid_plugins as reid

WARM, BANDS = 25, 8


class ThermalFile(reid.Sensor):
    def frames(self, source, options):
        for number, celsius in enumerate(np.load(source)):
            grey = np.interp(celsius, (15, 40), (0, 255)).astype(np.uint8)
            picture = np.dstack([grey] * 3)
            yield reid.Frame(time=number / 10, colour=picture.copy, extras={"thermal": celsius})


class WarmBodies(reid.Detector):
    def detect(self, frame):
        stats = cv2.connectedComponentsWithStats(np.uint8(frame.extras["thermal"] > WARM))[2][1:]
        corners, sizes = stats[stats[:, 4] > 100, :2], stats[stats[:, 4] > 100, 2:4]
        return reid.Detections(
            np.hstack([corners, corners + sizes], dtype=float), np.ones(len(sizes))
        )


class HeatProfile(reid.Annotator):
    """The mean temperature of each band of the body, from head to foot."""

    needs, gives = ("thermal",), ("heat_profile",)

    def annotate(self, observations):
        return [{"heat_profile": [*map(self.bands, o.extras["thermal"])]} for o in observations]

    def bands(self, celsius):
        return cv2.resize(np.float32(celsius), (1, BANDS), interpolation=cv2.INTER_AREA).ravel()


class Insulation(reid.Cue):
    """Thick clothes are cool outside, and bare skin is warm."""

    needs = ("heat_profile",)

    def describe(self, observations):
        profiles = (np.median(each.extras["heat_profile"], axis=0) for each in observations)
        return [reid.Template(each - each.mean()) for each in profiles]


def simulated(person, view):
    """One person's thermal picture, with a camera's noise."""
    bands = np.random.default_rng(person).uniform(27, 36, (BANDS, 1))
    return bands.repeat(8, 0) + np.random.default_rng([person, view]).normal(0, 0.3, (64, 24))


def samples(path):
    """For `reid plugins check`, since the host's simulated people give off no heat."""
    seen = [
        (p, reid.Observation(extras={"thermal": [simulated(p, v)]})) for p, v in np.ndindex(6, 2)
    ]
    return reid.Dataset([reid.Sample(each, str(person)) for person, each in seen], [], "")


@reid.hookimpl
def register_modalities():
    return [
        reid.ModalitySpec("thermal", "temperatures in °C", is_image=True),
        reid.ModalitySpec("heat_profile", "the temperature of each band of the body"),
    ]


@reid.hookimpl
def register_sensors():
    return [reid.SensorSpec("thermal", ThermalFile, "thermal frames", suffixes=(".thermal",))]


@reid.hookimpl
def register_detectors():
    return [reid.DetectorSpec("warm", WarmBodies, "whatever is warmer than the room")]


@reid.hookimpl
def register_annotators():
    return [reid.AnnotatorSpec("heat-profile", HeatProfile, "bands of temperature")]


@reid.hookimpl
def register_datasets():
    return [reid.DatasetSpec("thermal-samples", samples, "six simulated people, twice")]


@reid.hookimpl
def register_cues():
    return [reid.CueSpec("insulation", Insulation, "where heat escapes", samples="thermal-samples")]
