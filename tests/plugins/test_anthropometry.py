from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from reid_anthropometry.population import Population, compare_traits
from reid_anthropometry.report import measures
from reid_anthropometry.walking import walking_measures
from reid_plugins import Gallery, Observation, Skeleton, evaluate
from reid_simulator.scene import Scene, Stage
from reid_simulator.walker import Walker

BOTH = {"cues": {"anthropometry": {}, "skeleton-gait": {}}}


def walk(person, **scene):
    """Joints alone, which need no drawing."""
    stage = Stage(Scene(people=(person,), **scene))
    times, rng = np.arange(0, 2.9, 1 / stage.scene.fps), np.random.default_rng(stage.scene.take)
    bodies = [stage._body(0, time, rng.normal(size=(32, 3)), None) for time in times]
    skeleton = Skeleton("azure", bodies[0].joints, np.array([b.positions for b in bodies]), times)
    return Observation(skeleton=skeleton, floor=stage.camera.floor)


@pytest.mark.parametrize("scene", [{"heading": 0}, {"heading": 90, "fps": 10}, {"heading": 200}])
def test_cadence_and_stride_hold_at_any_viewpoint_and_frame_rate(scene):
    observation, truth = walk(2, **scene), Walker.numbered(2)
    values, _ = walking_measures(observation.skeleton, observation.floor)
    assert values[0] == pytest.approx(truth.cadence, rel=0.04)
    assert values[1] == pytest.approx(truth.stride, rel=0.08)


def test_standing_is_no_walk():
    assert "walk" in walking_measures(walk(2, standing=True).skeleton, None).reason


def test_lengths_hold_when_the_camera_tilts_and_joints_jump():
    skeleton = walk(1).skeleton
    positions = skeleton.positions @ Rotation.from_euler("x", 15, degrees=True).as_matrix()
    positions[::9, skeleton.joints.index("knee_left")] += 0.15
    found = measures(Observation(skeleton=replace(skeleton, positions=positions)))["left thigh"]
    assert found.value == pytest.approx(Walker.numbered(1).thigh, abs=0.005)
    assert 0 < found.error < 0.01


def test_sides_swapped_in_a_back_view_are_put_right():
    skeleton = walk(1, heading=180, noise=0).skeleton
    positions = skeleton.positions.copy()
    positions[:, skeleton.joints.index("hand_left"), 1] += 0.04
    names = [
        n.replace("left", "?").replace("right", "left").replace("?", "right")
        for n in skeleton.joints
    ]
    true, swapped = (
        measures(
            Observation(skeleton=Skeleton("kinect-v1", tuple(joints), positions, skeleton.times))
        )
        for joints in (skeleton.joints, names)
    )
    assert true["left hand"].value > true["right hand"].value + 0.02
    assert swapped["left hand"].value == pytest.approx(true["left hand"].value, abs=1e-4)


def test_geodesics_are_measured_only_from_the_front(simulated):
    front, side = (measures(simulated(f"standing=true&seconds=0.2&heading={h}")) for h in (0, 90))
    assert front["geodesic to left hip"].value > front["torso to left hip"].value * 0.9
    assert not any(name.startswith("geodesic") for name in side)


def test_a_tracker_with_other_joints_is_learned_from_the_gallery():
    with Gallery("g.db", BOTH) as gallery:
        for person in range(20):
            gallery.enroll(str(person), *(walk(person, take=t, joint_offset=0.03) for t in (0, 1)))
        probes = [walk(person, take=2, camera=2, joint_offset=0.03) for person in range(40)]
        matches = list(gallery.identify_many(probes))
    assert sum(m.candidates[0].identity == str(p) for p, m in enumerate(matches[:20])) >= 19
    assert sum(m.identity == str(p) for p, m in enumerate(matches[:20])) >= 12
    assert sum(m.identity is not None for m in matches[20:]) <= 1


def test_two_families_are_not_compared_as_one():
    with Gallery("g.db", BOTH) as gallery:
        gallery.enroll("one", walk(1))
        match = gallery.identify(
            Observation(skeleton=replace(walk(1).skeleton, family="kinect-v2"))
        )
    assert (match.decision, match.candidates[0].cues) == ("undecided", {})
    assert "cannot be compared" in match.abstained["anthropometry"]


def as_family(observation, family):
    return replace(observation, skeleton=replace(observation.skeleton, family=family))


@pytest.mark.parametrize("shift", [(0, 0, 4), (3.5, 0, 0)])
def test_frames_too_far_or_at_the_edge_of_the_picture_hardly_count(shift):
    skeleton = as_family(walk(1, standing=True, noise=0), "kinect-v2").skeleton
    positions = skeleton.positions - skeleton["pelvis"][:, None] + (0, 0, 3)
    # Most of the walk is where the tracker makes everyone a tenth too small.
    positions[30:] = 0.9 * positions[30:] + shift
    found = measures(Observation(skeleton=replace(skeleton, positions=positions)))["left thigh"]
    assert found.value == pytest.approx(Walker.numbered(1).thigh, abs=0.008)


def test_a_tracker_that_scales_one_model_is_compared_by_size_alone():
    """As Microsoft's Azure tracker does: in real recordings, its proportions never vary."""
    model, rng = walk(1, noise=0).skeleton, np.random.default_rng(0)

    def of_size(size):
        scales = size * rng.normal(1, 0.008, (len(model), 1, 1))
        centre = model["pelvis"][:, None]
        return replace(model, positions=centre + scales * (model.positions - centre))

    with Gallery("g.db", {"cues": {"anthropometry": {}}}) as gallery:
        gallery.enroll("one", of_size(1))
        alike, taller = (gallery.identify(of_size(size)) for size in (1.005, 1.12))
    assert (alike.decision, taller.decision) == ("undecided", "unknown")
    assert measures(Observation(skeleton=of_size(1)))["left thigh"].error > 0.02


def test_a_view_that_the_gallery_has_not_seen_makes_nobody_unknown():
    def seen(person, heading, shoulders):
        skeleton = walk(person, heading=heading, take=heading).skeleton
        positions = skeleton.positions.copy()
        for side in ("left", "right"):
            positions[:, skeleton.joints.index(f"shoulder_{side}"), 1] += shoulders
        return Observation(skeleton=replace(skeleton, positions=positions))

    with Gallery("g.db", {"cues": {"anthropometry": {}}}) as gallery:
        for person in range(8):
            gallery.enroll(str(person), seen(person, 0, 0))
        # From the side, this tracker puts the shoulders two centimetres lower.
        matches = list(gallery.identify_many(seen(person, 70, 0.02) for person in range(8)))
    assert sum(each.decision == "unknown" for each in matches) <= 1
    assert sum(m.candidates[0].identity == str(p) for p, m in enumerate(matches)) >= 6


def test_scores_are_the_likelihood_ratios_of_the_two_covariance_model():
    from scipy.stats import multivariate_normal as normal

    rng = np.random.default_rng(0)
    between, within = (root @ root.T + np.eye(4) for root in rng.normal(size=(2, 4, 4)))
    pair, total = rng.normal(size=(2, 4)), between + within
    joint = normal(cov=np.block([[total, between], [between, total]])).logpdf(pair.ravel())
    population = Population(np.zeros(4), between, within, np.zeros(4))
    first, second = (population.traits(each[None], np.zeros((1, 4))) for each in pair)
    expected = joint - normal(cov=total).logpdf(pair).sum()
    assert compare_traits(first, second).values[0, 0] == pytest.approx(expected, abs=1e-4)


def test_pavis(data):
    assert evaluate("pavis", data("pavis"))["nauc"] >= 0.915


def test_kgbd(data):
    assert evaluate("kgbd", data("kgbd"))["rank1"] >= 0.85
