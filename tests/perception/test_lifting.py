"""RGB-D with no body tracker: people are found in colour, and their joints lifted into depth."""

from dataclasses import replace

import numpy as np
import pytest

from helpers import reid, reid_json
from reid_anthropometry import measure
from reid_body.lifting import JOINTS, lifted
from reid_plugins import (
    DepthView,
    Gallery,
    Host,
    InputError,
    Intrinsics,
    Observation,
    Pipeline,
    Reader,
    ReadOptions,
    Rgbd,
)
from reid_plugins.perception.registration import registered
from reid_simulator.scene import Scene, Stage
from reid_simulator.walker import Walker

BARBOSA = {"height", "floor to head", "floor to neck", "torso to legs ratio"}
BARBOSA |= {"neck to left shoulder", "torso to right shoulder"}
BARBOSA |= {f"geodesic to {end}" for end in ("left shoulder", "left hip", "right hip")}


@pytest.fixture(scope="module")
def still():
    [frame] = Stage(Scene(people=(3,), standing=True, seconds=0.04, tracker="masks")).frames()
    return frame


def test_a_joint_lies_behind_the_surface_by_the_limbs_radius():
    lens = Intrinsics(101, 101, 100, 100, 50, 50)
    view = DepthView(np.full((101, 101), 2.0), lens)
    landmarks = {"knee_left": (50.5, 50.5), "hip_left": (60.5, 30.5), "wrist_left": (500, 0)}
    joints = dict(zip(JOINTS, lifted(landmarks, view, np.array([0, -1, 0]))[:, :3], strict=True))
    np.testing.assert_allclose(joints["knee_left"], (0, 0, 2.055), atol=1e-6)
    np.testing.assert_allclose(joints["hip_left"], (0.21, -0.42, 2.1), atol=1e-6)
    assert np.isnan([joints["wrist_left"], joints["head"]]).all()


def test_colour_is_registered_to_within_a_pixel_on_the_person(still):
    rig, mask = still.rig, still.bodies[0].mask
    columns, rows = np.meshgrid(np.arange(rig.colour.width), np.arange(rig.colour.height))
    ramp = np.dstack([columns % 256, rows % 256, 0 * rows]).astype(np.uint8)
    truth = rig.colour_pixels(rig.depth.rays() * still.depth[..., None])
    box = np.concatenate([truth[mask].min(axis=0), truth[mask].max(axis=0)])
    crop, view = registered(replace(still, colour=lambda: ramp), box)
    misses = (crop[..., :2] - truth[view.window] % 256)[mask[view.window]]
    assert np.quantile(abs(misses), 0.95) < 1.5


def test_a_recording_alone_gives_every_cue_and_all_of_barbosas_measures():
    reid("simulate", "walk.mkv", "people=2&fps=15&seconds=2.9&tracker=none")
    found, truth = reid_json("measure", "walk.mkv")[0]["measures"], Walker.numbered(2)
    assert found.keys() >= BARBOSA
    expected = {"height": truth.height, "left forearm": truth.forearm, "right thigh": truth.thigh}
    for name, metres in expected.items():
        assert found[name]["value"] == pytest.approx(100 * metres, abs=2.5 * found[name]["error"])
    assert found["cadence"]["value"] == pytest.approx(60 * truth.cadence, rel=0.06)
    assert found["stride"]["value"] == pytest.approx(100 * truth.stride, rel=0.08)
    reid("enroll", "--name", "a", "walk.mkv")
    cues = set(reid_json("gallery", "list")[0][0]["templates"])
    assert cues >= {"anthropometry", "skeleton-gait", "gait", "clothing", "face"}


def test_a_thing_of_a_persons_shape_is_nobody_where_there_is_colour(still):
    [empty] = Stage(Scene(people=(), seconds=0.04)).frames()
    assert "height" in measure(Rgbd(still.depth, still.rig))
    with pytest.raises(InputError, match="no person found"):
        measure(Rgbd(still.depth, still.rig, empty.colour()))


def test_in_the_dark_depth_alone_finds_the_person(still):
    assert "height" in measure(Rgbd(still.depth, still.rig, still.colour() // 20))


def test_the_preset_classic_lifts_nothing(still):
    seen = Pipeline(preset="classic").observe(Rgbd(still.depth, still.rig, still.colour()))
    assert (seen.skeleton, len(seen.depths), len(seen.crops)) == (None, 1, 1)


def test_arrays_in_metres_or_millimetres_and_one_frame_or_several(still):
    millimetres = (1000 * still.depth).round().astype(np.uint16)
    sources = [
        Rgbd(still.depth, still.rig, still.colour()),
        Rgbd([millimetres] * 3, still.rig, np.array([still.colour()] * 3)),
        Rgbd(millimetres, still.rig.depth),
        Observation(depths=[DepthView(still.depth, still.rig.depth)]),
        Observation(depths=[DepthView(still.depth * still.bodies[0].mask, still.rig.depth)]),
    ]
    with Gallery("g.db") as gallery:
        assert gallery.enroll("a", *sources[:4:3]).added == 2
    for source in sources:
        assert measure(source)["height"].value == pytest.approx(Walker.numbered(3).height, abs=0.04)


def test_arrays_with_a_trackers_skeleton_keep_it(still, simulated):
    skeleton = simulated("people=3&standing=true&seconds=0.04").skeleton
    later = replace(skeleton, times=skeleton.times + 50)
    view = DepthView(still.depth, still.rig.depth, time=50)
    for source in (
        Rgbd(still.depth, still.rig, times=[50], skeleton=later),
        Observation(depths=[view], skeleton=later),
    ):
        assert Pipeline().observe(source).skeleton.family == "azure"
        assert measure(source).keys() >= BARBOSA


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda f: Rgbd(f.depth * 1000, f.rig), "millimetres"),
        (lambda f: Rgbd(f.depth.T, f.rig), "shape"),
        (lambda f: Rgbd([], f.rig), "shape"),
        (lambda f: Rgbd(f.depth, f.rig.depth, f.colour()), "colour image has the shape"),
        (lambda f: Rgbd(f.depth, f.rig, f.colour() / 255), "uint8"),
        (lambda f: Rgbd([f.depth] * 2, f.rig, [f.colour()]), "not as many"),
        (lambda f: Rgbd([f.depth] * 2, f.rig, times=[1, 1]), "rise"),
    ],
)
def test_wrong_arrays_are_named(still, make, message):
    with pytest.raises(InputError, match=message):
        measure(make(still))


def test_on_real_depth_lifted_joints_lie_near_the_kinects_own(data):
    [frame] = Reader(Host()).frames(str(data("biwi")), ReadOptions())
    source = Rgbd(frame.depth, frame.rig, frame.colour(), floor=frame.floor)
    ours, theirs = (Pipeline().observe(each).skeleton for each in (source, data("biwi")))
    assert ours.family == "lifted"
    # The first Kinect puts the pelvis far above the hips.
    gaps = [np.linalg.norm(ours[joint] - theirs[joint]) for joint in JOINTS if joint != "pelvis"]
    assert np.median(gaps) < 0.07
    assert max(gaps) < 0.12
    assert measure(source).keys() >= BARBOSA
