"""Each part, on a picture whose answer is known by construction."""

import cv2
import numpy as np
import pytest

from helpers import crop
from reid_clothing.composed import catalogue
from reid_clothing.composed.bodies.deformable import Deformable
from reid_clothing.composed.bodies.fixed import limb_ends
from reid_clothing.composed.bodies.pictorial import Pictorial
from reid_clothing.composed.bodies.triangulated import Triangulated
from reid_clothing.composed.features.palettes import CULTURE_COLOURS
from reid_clothing.composed.interfaces import COLUMNS, ROWS, Person
from reid_clothing.composed.matching import set_distances
from reid_plugins import Observation, Pipeline, build_choice, read_image

RED, BLUE = (200, 30, 30), (30, 30, 200)
WHOLE = np.ones((1, 128, 48), np.float32)


def dressed(upper=RED, lower=BLUE, waist=64):
    return np.where(ROWS[..., None] < waist, upper, lower).astype(np.uint8)


def grey(values):
    return np.dstack([np.broadcast_to(values, (128, 48))] * 3).astype(np.uint8)


def figure(waist=60, middle=24, legs=(0, 0), neck=22):
    """On a white ground, with its mask and joints."""
    picture, joints = np.full((128, 48, 3), 250, np.uint8), {}
    cv2.circle(picture, (middle, neck - 10), 6, (150, 110, 90), -1)
    for side, sign, stride in zip(("left", "right"), (-1, 1), legs, strict=True):
        for name, across, row in (
            ("shoulder", 10, neck + 2),
            ("hip", 5, 64),
            ("knee", 6, 92),
            ("ankle", 6 + stride, 120),
        ):
            joints[f"{name}_{side}"] = np.array([middle + sign * across, row])
        leg = np.array([joints[f"{name}_{side}"] for name in ("hip", "knee", "ankle")])
        cv2.polylines(picture, [leg.astype(np.int32)], False, BLUE, 8)
    picture[neck:66, middle - 11 : middle + 11] = BLUE
    picture[neck:waist, middle - 11 : middle + 11] = RED
    return Person(picture, picture[..., 1] < 240, joints)


def normalised(choice, pixels):
    return build_choice("", choice, catalogue.NORMALISATIONS)(Person(pixels)).astype(int)


def parts(choice, person):
    return build_choice("", choice, catalogue.BODY_MODELS)(person)


def feature(choice, pixels, within=WHOLE):
    return build_choice("", choice, catalogue.FEATURES)(Person(pixels), within)[0]


def rows_of(part):
    rows = np.flatnonzero(part.any(axis=1))
    return rows[0], rows[-1] + 1


def centre_of(part):
    return np.array([(part * COLUMNS).sum(), (part * ROWS).sum()]) / part.sum()


@pytest.mark.parametrize(
    ("name", "light"),
    [
        ("chromaticity", lambda p: p * (0.5 + COLUMNS[..., None] / 96)),
        ("grey-world", lambda p: p * (0.9, 0.7, 0.5)),
        ("affine", lambda p: p * (0.8, 0.7, 0.6) + (30, 10, 0)),
        ("equalise", lambda p: 255 * (p / 255) ** 0.8),
        ("retinex", lambda p: p * 0.6),
    ],
)
def test_each_normalisation_undoes_its_kind_of_light(name, light):
    plain = crop(1)[:, 4:52]
    relit = light(plain).round().astype(np.uint8)
    assert abs(relit.astype(int) - plain).mean() > 8
    assert abs(normalised(name, relit) - normalised(name, plain)).mean() < 1.5
    assert normalised(name, plain).std() > 15


def test_fixed_parts():
    person = figure()
    assert parts("whole", person).sum() == 128 * 48
    assert [rows_of(p) for p in parts({"use": "stripes", "count": 4}, person)] == [
        (0, 32),
        (32, 64),
        (64, 96),
        (96, 128),
    ]
    assert [rows_of(p) for p in parts("torso-legs", person)] == [(21, 58), (58, 128)]
    middles = [centre_of(p)[1] for p in parts({"use": "soft-stripes", "count": 8}, person)]
    np.testing.assert_allclose(np.diff(middles), 14, atol=1.5)


@pytest.mark.parametrize("waist", [52, 60])
@pytest.mark.parametrize("name", ["colour-split", "symmetry"])
def test_adaptive_parts_meet_at_the_waist(name, waist):
    torso, legs = parts(name, figure(waist))
    assert rows_of(torso)[1] == rows_of(legs)[0] == pytest.approx(waist, abs=2)


def test_symmetry_finds_the_neck_and_the_axis():
    torso, _ = parts("symmetry", figure(middle=28, neck=25))
    assert rows_of(torso)[0] == pytest.approx(25, abs=1)
    assert centre_of(torso)[0] == pytest.approx(27.5, abs=1)


def test_maximal_occurrence_ignores_how_much_of_a_row_a_colour_covers():
    def first_scale(width):
        pixels = np.where(np.arange(48)[:, None] < width, RED, BLUE).astype(np.uint8)
        counts = feature("max-occurrence", np.tile(pixels, (128, 1, 1)))[: 24 * 512]
        return counts / counts.max()

    np.testing.assert_allclose(first_scale(10), first_scale(30), atol=1e-6)


def test_the_triangulated_graph_lies_on_the_outline():
    vertices = Triangulated().vertices(figure(middle=29))
    np.testing.assert_allclose(vertices[4:8, 0], [17.5, 39.5] * 2, atol=1.5)
    assert len(parts("triangulated", figure())) == 6


def test_skeleton_parts_lie_between_their_joints():
    torso, _, _, _, shin, _ = parts("skeleton", figure(legs=(8, 0)))
    np.testing.assert_allclose([centre_of(torso), centre_of(shin)], [(24, 44), (14, 106)], atol=1)


@pytest.fixture(scope="module")
def figures():
    rng = np.random.default_rng(0)
    return [figure(middle=int(m), legs=rng.integers(-2, 10, 2)) for m in rng.integers(19, 30, 50)]


def test_deformable_parts_learn_to_follow_the_person(figures):
    np.savez("own.npz", **Deformable.fit([figure(middle=m) for m in (24, 24, 24, 23, 25)] * 6))
    for model in (Deformable(model="own.npz"), Deformable()):
        left, right = (centre_of(model(figure(middle=m))[0])[0] for m in (20, 28))
        assert right - left == pytest.approx(8, abs=4)


def test_pictorial_structures_learn_to_find_the_limbs(figures):
    np.savez("own.npz", **Pictorial.fit(figures, stumps=20))
    person = figure(middle=28, legs=(9, 1))
    misses = (Pictorial(model="own.npz").ends(person) - limb_ends(person)).mean(axis=1)
    assert np.median(np.linalg.norm(misses, axis=1)) < 2.5


def test_the_shipped_pictorial_structures_follow_real_limbs(data):
    crops = map(read_image, sorted(data("viper").glob("cam_b/*.bmp"))[-100:])
    seen = Pipeline().reader.annotators([Observation(crops=[c]) for c in crops], ["landmarks"])
    people = [Person.of(each.crops[0], None, each.landmarks[0]) for each in seen]
    truth, model = np.array(list(map(limb_ends, people))), Pictorial()
    found = np.array(list(map(model.ends, people)))
    assert np.linalg.norm(found - truth, axis=3).mean() < 4.5
    assert np.corrcoef(found[:, 0, :, 0].ravel(), truth[:, 0, :, 0].ravel())[0, 1] > 0.3


@pytest.mark.parametrize("space", ["rgb", "hsv", "ycbcr", "lab"])
def test_histograms_hold_each_colours_share(space):
    joint = feature({"use": "histogram", "space": space, "joint": True}, dressed(waist=32)) ** 2
    np.testing.assert_allclose(np.sort(joint)[-2:], [0.25, 0.75], atol=1e-5)
    marginal = 3 * feature({"use": "histogram", "space": space}, dressed(waist=32)) ** 2
    assert set(marginal.round(3).tolist()) <= {0, 0.25, 0.75, 1}


def test_axis_weighting_discounts_the_sides():
    pixels = np.where(abs(COLUMNS[..., None] - 23.5) < 12, RED, BLUE).astype(np.uint8)
    shares = feature({"use": "histogram", "joint": True, "axis": True}, pixels) ** 2
    # The share of a normal within 1.25 deviations, of that within 2.5.
    assert shares.max() == pytest.approx(0.7887 / 0.9876, abs=0.01)


@pytest.mark.parametrize("name", ["colour-position", "radial", "colour-context"])
def test_spatial_histograms_tell_red_over_blue_from_blue_over_red(name):
    first, second, nearly = (
        feature(name, p) for p in (dressed(), dressed(BLUE, RED), dressed(waist=66))
    )
    assert first @ second < 0.5 < 0.9 < first @ nearly


def test_colour_structure_counts_windows_not_pixels():
    scattered = np.where(((ROWS % 8 == 3) & (COLUMNS % 8 == 3))[..., None], RED, BLUE).astype(
        np.uint8
    )
    np.testing.assert_allclose(
        np.sort(feature("colour-structure", scattered))[-2:], 0.5**0.5, atol=0.01
    )


def test_colour_ratios_outlast_shade():
    lit, shaded, other = (
        feature("colour-ratios", dressed(c, c))
        for c in ((200, 90, 60), (170, 76, 51), (60, 90, 200))
    )
    assert lit @ shaded > 0.9 > 0.1 > lit @ other


@pytest.mark.parametrize("name", ["dominant-colours", "major-colours"])
def test_palettes_give_each_colours_share_and_place(name):
    bag = feature({"use": name, "count": 2}, dressed(waist=32))
    np.testing.assert_allclose(bag[:, [0, 2]], [(0.75, 79.5), (0.25, 15.5)], atol=0.01)


def test_culture_colours():
    shares = dict(
        zip(CULTURE_COLOURS, feature("culture-colours", dressed(waist=32)) ** 2, strict=True)
    )
    assert (shares["red"], shares["blue"] + shares["purple"]) == pytest.approx((0.25, 0.75))
    assert feature("culture-colours", grey(5))[0] == 1


UPRIGHT, LEVEL = (grey(128 + 80 * np.cos(np.pi * each / 3)) for each in (COLUMNS, ROWS))


@pytest.mark.parametrize(
    ("name", "upright", "level"),
    [
        ("homogeneous-texture", 2, 17),
        ("gaussian-derivatives", 0, 8),
        ("quadrature-mirror", 3, 4),
        ("edge-histogram", 0, 1),
    ],
)
def test_directed_filters_answer_to_their_own_direction(name, upright, level):
    first, second = feature(name, UPRIGHT), feature(name, LEVEL)
    assert first[upright] > 2 * first[level]
    assert second[level] > 2 * second[upright]


def test_gabor_has_a_direction_and_schmid_none():
    def strengths(name, pixels):
        return (feature(name, pixels).reshape(-1, 16) ** 2) @ np.arange(16)

    assert (strengths("gabor", UPRIGHT).argmax(), strengths("gabor", LEVEL).argmax()) == (2, 6)
    np.testing.assert_allclose(strengths("schmid", UPRIGHT), strengths("schmid", LEVEL), atol=0.05)
    assert strengths("schmid", UPRIGHT).sum() > 5 > strengths("schmid", grey(90)).sum()


def test_patterns_of_a_ramp_and_of_flat_grey():
    # Each neighbour is a digit in base 3: darker 0, level 1, lighter 2; above, left, below, right.
    assert feature("patterns", grey(90))[:81].argmax() == int("1111", 3)
    assert feature("patterns", grey(np.where(COLUMNS % 2, 200, 50)))[
        int("1212", 3)
    ] ** 2 == pytest.approx(0.25, abs=0.02)
    assert feature("lbp", grey(90)).argmax() == 8
    assert feature("lbp", grey(40 + 4 * COLUMNS)).argmax() == 5


def spot(column, row):
    return cv2.circle(grey(230), (column, row), 6, RED, -1)


@pytest.mark.parametrize("name", ["sift", "mscr"])
def test_interest_regions_lie_on_a_spot(name):
    noise = np.random.default_rng(0).integers(10, size=(128, 48, 3), dtype=np.uint8)
    bag = feature(name, spot(20, 70) + noise)
    assert np.linalg.norm(bag[bag[:, 0] > 0, 1:3] - (20, 70), axis=1).min() < 2


def test_rhsp_keeps_a_recurring_pattern_and_nothing_of_plain_cloth():
    pixels = np.where(ROWS[..., None] < 64, LEVEL, 90).astype(np.uint8)
    bag = feature("rhsp", pixels)
    assert bag[0, 0] > 0
    assert bag[bag[:, 0] > 0, 2].max() < 70
    assert not feature("rhsp", grey(90)).any()


@pytest.mark.parametrize(
    "choice",
    [
        {"use": "sift", "dense": True},
        *({"use": "patches", "sampling": s} for s in ("grid", "random", "strips")),
    ],
)
def test_sampled_bags_stay_in_their_part_and_match_like_with_like(choice):
    upper = (ROWS < 50).astype(np.float32)[None]
    moved = np.roll(LEVEL, 6, axis=0)
    bags = np.array(
        [feature(choice, each, upper) for each in (LEVEL, moved, UPRIGHT * np.uint8((1, 0, 0)))]
    )
    assert bags[..., 2].max() < 50
    same, other = set_distances(bags[:1], bags[1:])[0]
    assert same < 0.1 < 0.5 < other


def test_max_occurrence_does_not_mind_where_along_a_row():
    left, right, lower = (
        feature("max-occurrence", spot(*at))[: 24 * 512] for at in ((15, 40), (30, 40), (15, 90))
    )
    np.testing.assert_allclose(left / left.max(), right / right.max(), atol=1e-6)
    assert abs(left - lower).max() > 0.01


def test_set_distance_by_hand():
    first = np.array([[[0.5, 0, 0, 0], [0.5, 0, 0, 4]]], np.float32)
    others = np.array([[[1, 0, 0, 1], [0, 0, 0, 99]], [[0, 0, 0, 0], [0, 0, 0, 0]]], np.float32)
    np.testing.assert_allclose(set_distances(first, others), [[((1 + 3) / 2 + 1) / 2, np.nan]])
