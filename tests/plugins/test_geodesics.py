import numpy as np
import pytest

from reid_anthropometry.geodesic import geodesic, smooth_surface
from reid_plugins import DepthView, Intrinsics

LENS = Intrinsics(320, 320, 504, 504, 159.5, 159.5)
CENTRE, RADIUS = np.array([0, 0, 2.0]), 0.2


def seen(axes, noise, rng):
    """A sphere, or with no y in `axes` an upright cylinder, in whole millimetres."""
    rays = LENS.rays().astype(float) * axes
    a, b = (rays**2).sum(axis=2), rays @ CENTRE
    reach = b**2 - a * (CENTRE @ CENTRE - RADIUS**2)
    depth = (b - np.sqrt(reach.clip(0))) / a + rng.normal(0, noise, a.shape)
    return DepthView(np.where(reach > 0, depth.round(3), 0), LENS)


@pytest.mark.parametrize(("noise", "tolerance"), [(0, 0.02), (0.003, 0.04)])
@pytest.mark.parametrize("shape", ["cylinder", "sphere"])
def test_lengths_equal_the_closed_form(shape, noise, tolerance):
    rng = np.random.default_rng(0)
    surface = smooth_surface(seen((1, shape == "sphere", 1), noise, rng))
    for _ in range(25):
        turns, rises = rng.uniform((-0.9, 0.2), (-0.2, 0.9)), rng.uniform(-0.6, 0.6, 2)
        outwards = np.column_stack([np.sin(turns), rises, -np.cos(turns)])
        expected = RADIUS * np.hypot(np.ptp(turns), np.ptp(rises))
        if shape == "sphere":
            outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
            expected = RADIUS * np.arccos(outwards[0] @ outwards[1])
        length, _ = geodesic(surface, *LENS.project(CENTRE + RADIUS * outwards))
        assert length == pytest.approx(expected, rel=tolerance)


def test_no_length_across_an_arm_or_off_the_surface():
    depth = np.full((320, 320), 2.0)
    ends = np.array([100.0, 160]), np.array([220.0, 160])
    assert geodesic(smooth_surface(DepthView(depth, LENS)), *ends)[0] == pytest.approx(240 / 504)
    depth[:, 150:170] = 1.7
    assert geodesic(smooth_surface(DepthView(depth, LENS)), *ends) is None
    depth[:, 150:] = 0
    assert geodesic(smooth_surface(DepthView(depth, LENS)), *ends) is None
