"""Trackers, detectors and modalities that plugins bring."""

from pathlib import Path

import numpy as np
import pytest

import reid_plugins as r
from helpers import CLASSIC, crop, query, reid
from reid_plugins.io.packing import pack_observation, unpack_observation
from videos import crossing, pictures, write_boxes, write_video


def host_of(**specs):
    hooks = {f"register_{k}": r.hookimpl(lambda self, own=v: own) for k, v in specs.items()}
    return r.Host([type("Plugin", (), hooks)()])


class ByRow(r.Tracker):
    def update(self, frame, detections):
        return [r.TrackedBox(f"row-{box[1]:.0f}", box) for box in detections.boxes]


class Broken(r.Tracker):
    def update(self, frame, detections):
        raise RuntimeError("no")


def test_a_plugins_tracker_gives_the_tracks():
    walks = crossing(1, 0, 5), crossing(2, 0, 105, True)
    write_video("a.mp4", pictures(5, *walks))
    feed = r.Feed("a.mp4", detector=write_boxes(Path("boxes.txt"), 5, *walks))
    host = host_of(trackers=[r.TrackerSpec("by-row", ByRow), r.TrackerSpec("broken", Broken)])
    with r.Gallery("g.db", CLASSIC | {"watch": {"tracker": "by-row"}}, host=host) as gallery:
        left = [(e.track, e.seconds) for e in gallery.watch(feed) if e.event == "left"]
    assert left == [("row-5", 4.9), ("row-105", 4.9)]
    with pytest.raises(r.InputError, match=r"a\.mp4: the tracker failed: RuntimeError"):
        r.Pipeline({"watch": {"tracker": "broken"}}, host=host).observe("a.mp4")
    with pytest.raises(r.ConfigError, match="nearest valid one is 'kalman'"):
        r.Pipeline({"watch": {"tracker": "kalmann"}})


def test_a_depth_detector_without_ids_is_followed_by_the_tracker():
    from reid_detectors.depth.detector import DepthDetector

    class NoIds(DepthDetector):
        def detect(self, frame):
            return r.Detections(**vars(super().detect(frame)) | {"ids": None})

    pipeline = r.Pipeline(
        host=host_of(detectors=[r.DetectorSpec("no-ids", NoIds, needs_depth=True)])
    )
    source = "simulator:people=2&fps=10&tracker=none"
    ours, usual = (pipeline.observe(source, r.ReadOptions(detector=d)) for d in ("no-ids", None))
    assert len(ours.depths) == len(usual.depths)
    assert ours.floor == pytest.approx(usual.floor)
    with pytest.raises(r.InputError, match="no depth images for the no-ids detector"):
        pipeline.observe(write_video(Path("a.mp4"), pictures(1)), r.ReadOptions(detector="no-ids"))


class Door(r.Sensor):
    """`door:A,B` has these people in view, and reads the badge of the first."""

    def frames(self, source, options):
        names = source.partition(":")[2].split(",")
        for number in range(10):
            bodies = [r.Body(name, extras={"voice": [ord(name), 1, 2]}) for name in names]
            yield r.Frame(time=number / 10, bodies=bodies, extras={"badge": f"badge-{names[0]}"})


class Voice(r.Cue):
    needs = ("voice",)

    def describe(self, observations):
        return [r.Template(each.extras["voice"][0]) for each in observations]


@pytest.fixture
def door():
    return host_of(
        modalities=[r.ModalitySpec("voice"), r.ModalitySpec("badge")],
        sensors=[r.SensorSpec("door", Door, schemes=("door",))],
        cues=[r.CueSpec("voice", Voice)],
    )


def test_a_frames_value_goes_only_to_someone_who_is_alone(door):
    observe = r.Pipeline({"cues": {"voice": {}}}, host=door).observe
    assert set(map(str, observe("door:A").extras["badge"])) == {"badge-A"}
    second = observe("door:A,B", r.ReadOptions(body="B"))
    assert (second.has("badge"), second.extras["voice"][0][0]) == (False, ord("B"))


def test_a_plugins_modality_is_kept_exported_and_erased(door, location):
    config = {"cues": {"voice": {}}}
    with r.Gallery(location, config, host=door) as gallery:
        assert [gallery.enroll(n, f"door:{n}").added for n in "ABA"] == [1, 1, 0]
        gallery.export("copy.db")
        assert all(b"extras/badge" in data for [data] in query("select data from kept", location))
        gallery.forget("A", "B")
        assert query("select data from kept", location) == []
    with r.Gallery("copy.db", config, host=door) as copy:
        assert copy.reindex(everything=True).rebuilt == 2
        assert copy.identify("door:B").candidates[0].identity == "B"
    assert "badge" in reid("plugins", "list", host=door).stdout


@pytest.mark.parametrize("value", ["B-17", 3, [1.5, np.nan], np.eye(3, dtype="u2"), np.zeros(0)])
def test_packing_loses_nothing_of_a_plugins_modality(value):
    given = r.Observation(crops=[crop(0)], extras={"a/b": [value] * 11 + [7]})
    back = unpack_observation(pack_observation(given))
    np.testing.assert_equal(back.extras, given.extras)
    assert back.digest() == given.digest() != r.Observation(crops=[crop(0)]).digest()


def test_a_wrong_modality_is_refused(door):
    with pytest.raises(r.InputError, match="nearest valid one is 'voice'"):
        r.Pipeline(host=door).observe(r.Observation(extras={"voise": [1]}))
    for values in ([object()], "B-17"):
        with pytest.raises(r.InputError, match="numbers or text"):
            r.Observation(extras={"badge": values})


@pytest.mark.parametrize("typo", ["kinect_v2", "Kinect-V2", "kinect-v22", "kinnect-v2"])
def test_a_mistyped_family_is_refused_and_a_new_one_is_not(typo, simulated):
    own, observe = vars(simulated("people=1&fps=12").skeleton), r.Pipeline().observe
    with pytest.raises(r.InputError, match=f"'{typo}': write 'kinect-v2'"):
        observe(r.Observation(skeleton=r.Skeleton(**own | {"family": typo})))
    assert observe(r.Observation(skeleton=r.Skeleton(**own | {"family": "zed"}))).skeleton


def test_a_mistyped_family_is_refused_for_any_input(people):
    error = reid("enroll", people, "--sensor", "kinnect-v2", status=2).stderr
    assert "nearest valid one is 'kinect-v2'" in error
