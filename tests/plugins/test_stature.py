"""Heights only where the pose allows them, with errors that cover the truth."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from reid_anthropometry import measure
from reid_anthropometry.pooling import aggregate
from reid_plugins import DepthView, Intrinsics, Observation

LENS = Intrinsics(400, 560, 500, 500, 200, 300)
FLOOR = np.array([0, -1, 0, 1.0])
ARM_DOWN, ARM_UP = [(0.2, 1.4), (0.26, 0.8)], [(0.2, 1.4), (0.35, 2.05)]


def figure(arm=ARM_DOWN, knees=0.0, drop=0.0, floor=FLOOR, hair=2.5, lens=LENS):
    """A flat person 1.75 m tall, 2.5 m away, in profile if the `knees` jut."""
    depth = np.zeros((LENS.height, LENS.width), np.float32)

    def limb(points, width, lowered=drop):
        line = [(200 + 200 * x, 500 - 200 * (y - lowered * (y > 0.6))) for x, y in points]
        cv2.polylines(depth, [np.array(line, np.int32)], False, 2.5, round(200 * width))

    limb([(0, 1.67), (0, 1.55)], 0.16)
    limb([(0, 1.3), (0, 0.95)], 0.36)
    limb(arm, 0.08)
    for x in (-0.09, 0.09):
        limb([(x, 0.9), (x + knees, 0.48), (x, 0.07)], 0.14)
    depth[(depth > 0) & (np.arange(LENS.height)[:, None] < 150 + 200 * 0.25)] *= hair / 2.5
    return Observation(depths=[DepthView(depth[: lens.height], lens)], floor=floor)


@pytest.mark.parametrize("changes", [{}, {"arm": ARM_UP}, {"floor": None}])
def test_the_crown_is_the_head_and_not_a_raised_hand(changes):
    assert measure(figure(**changes))["height"].value == pytest.approx(1.75, abs=0.02)


def test_soles_in_place_of_a_floor_widen_the_error():
    assert measure(figure(floor=None))["height"].error > measure(figure())["height"].error > 0.025


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"knees": 0.3, "drop": 0.3}, "does not stand upright"),
        ({"hair": 0}, "top of the head"),
        ({"floor": None, "lens": replace(LENS, height=380)}, "feet"),
        ({"lens": replace(LENS, height=380)}, "feet"),
    ],
)
def test_a_pose_that_hides_the_height_gives_a_reason_instead(changes, reason):
    found = measure(figure(**changes))
    assert "height" not in found
    assert reason in found.abstained["height"]


def test_hair_without_depth_is_made_up_for_by_the_head_joint(simulated):
    whole = simulated("people=3&standing=true&seconds=0.2")
    rows = round(0.09 * len(whole.depths[0].depth) / 1.8)
    shorn = [
        replace(v, depth=v.depth * (np.arange(len(v.depth)) > rows)[:, None]) for v in whole.depths
    ]
    truth, found = (measure(o)["height"] for o in (whole, replace(whole, depths=shorn)))
    assert found.value == pytest.approx(truth.value, abs=0.04)


def bent(skeleton, depth):
    """With the hips lowered by `depth` metres in each frame, and the knees forward."""
    positions = skeleton.positions.copy()
    for row, name in enumerate(skeleton.joints):
        if name.startswith("knee"):
            positions[:, row, 1:] += np.column_stack([depth / 2, -np.sqrt(depth / 2.5)])
        elif not name.startswith(("ankle", "foot")):
            positions[:, row, 1] += depth
    return replace(skeleton, positions=positions)


def test_sitting_is_no_stature_and_lunging_no_gait(simulated):
    walk = simulated("people=2&fps=15&seconds=2.6")
    assert {"height", "stride"} <= measure(walk.skeleton).keys()
    found = measure(Observation(skeleton=bent(walk.skeleton, np.full(39, 0.4)), floor=walk.floor))
    assert ("left forearm" in found, "height" in found, "stride" in found) == (True, False, False)
    assert "upright" in found.abstained["height"]
    assert "not walking" in found.abstained["gait"]


def test_someone_who_sits_down_keeps_the_height_that_they_stood_at(simulated):
    skeleton = simulated("people=2&fps=15&seconds=2.6").skeleton
    seated = bent(skeleton, np.repeat([0, 0.4], [13, 26]))
    assert measure(seated)["height"].value == pytest.approx(
        measure(skeleton)["height"].value, abs=0.03
    )


def test_pooling_is_the_trimmed_mean_and_weights_count_as_repeats():
    from scipy.stats import trim_mean

    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(20, 3)), np.tile([[1], [2]], (10, 3))
    np.testing.assert_allclose(aggregate(values, np.arange(20), 1)[0], trim_mean(values, 0.2))
    repeated = trim_mean(np.repeat(values, weights[:, 0], axis=0), 0.2)
    np.testing.assert_allclose(aggregate(values, np.arange(20), 1, weights / 2)[0], repeated)


def test_many_poor_frames_do_not_make_up_for_a_few_good_ones():
    good, poor = (
        aggregate(np.zeros((count, 1)), np.arange(count), 0.01, weight)[1]
        for count, weight in ((4, 1), (4000, 0.05))
    )
    assert poor > 3 * good
