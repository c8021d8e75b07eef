from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from helpers import crop, write_pooling_network
from reid_face import SFACE, YUNET
from reid_face.alignment import TEMPLATE, Found, moved, similarity
from reid_face.finder import Finder
from reid_face.frames import grey_face
from reid_face.matchers import _KEEPING, majorised
from reid_face.yunet_finder import YuNetFinder
from reid_plugins import ConfigError, Gallery, Observation, Pipeline, Template, evaluate, read_image
from videos import SCENE


@pytest.fixture
def face(data):
    return lambda person, view: read_image(data("orl") / f"s{person}" / f"{view}.pgm")


def shrunk(picture, width):
    return cv2.resize(picture, None, fx=width / 92, fy=width / 92, interpolation=cv2.INTER_AREA)


def describe(options=None, **modalities):
    return Pipeline({"cues": {"face": options}}).cues[0].describe([Observation(**modalities)])[0]


def share_found(face, probe, **options):
    """People 21 to 40, on whom nothing was tuned."""
    with Gallery(f"{len(list(Path().iterdir()))}.db", {"cues": {"face": options}}) as gallery:
        for person in range(21, 41):
            gallery.enroll(str(person), *(face(person, v) for v in range(1, 6)), kind="face")
        pairs = [(person, view) for person in range(21, 41) for view in (7, 9)]
        matches = gallery.identify_many([Observation(faces=probe(face(*each))) for each in pairs])
        return np.mean(
            [m.candidates[0].identity == str(p) for m, (p, _) in zip(matches, pairs, strict=True)]
        )


@pytest.mark.parametrize("matcher", ["network", "gradients", "pixels", "coupled", "mds"])
def test_each_matcher_at_16_pixels(face, matcher):
    assert share_found(face, lambda picture: [shrunk(picture, 16)], matcher=matcher) >= 0.8


@pytest.mark.parametrize("frames", ["pool", "best", "super-resolution"])
def test_each_way_of_joining_frames(face, frames):
    def probe(picture):
        return [
            shrunk(np.roll(picture, shift, (0, 1)), 12)
            for shift in ((0, 0), (3, 0), (0, 3), (-3, -3))
        ]

    assert share_found(face, probe, matcher="gradients", frames=frames) >= 0.8


def test_super_resolution_restores_stripes_that_no_single_frame_can_hold():
    # They are 21 pixels apart, and a frame's pixel is 12 wide: each frame shows only an alias.
    rows, columns = np.mgrid[:240, :192]
    coarse = 120 + 45 * np.cos(rows / 19) + 45 * np.cos(columns / 23)
    scene = np.dstack([coarse + 30 * np.sin(2 * np.pi * columns / 21)] * 3).astype(np.uint8)
    shifts = (0, 3, -3, 6, -6, 1, -2, 4)
    frames = [
        cv2.resize(np.roll(scene, x, 1), (16, 20), interpolation=cv2.INTER_AREA) for x in shifts
    ]
    truth = grey_face(Found(scene, None))
    stripes = np.sin(2 * np.pi * (np.arange(32) * 6 + 2.5) / 21)

    def joined(how):
        [cue] = Pipeline(
            {"cues": {"face": {"matcher": "pixels", "finder": "yunet", "frames": how}}}
        ).cues
        return cue.describe([Observation(faces=frames)])[0].data[:-1].reshape(truth.shape)

    def restored(face):
        return (face - face.mean(axis=1, keepdims=True)).mean(axis=0)[3:-3] @ stripes[3:-3]

    assert restored(joined("pool")) < 0.45 * restored(truth)
    assert restored(joined("super-resolution")) > 0.6 * restored(truth)


def test_majorisation_lowers_the_stress_to_what_an_optimiser_finds():
    rng, people = np.random.default_rng(0), np.repeat(range(10), 3)
    high = rng.normal(size=(10, 3))[people] + rng.normal(0, 0.3, (30, 3))
    low, is_same = high[:, :2] + rng.normal(0, 0.1, (30, 2)), people[:, None] == people

    def stress(maps):
        first, second = np.split(maps.reshape(5, 3), [2])
        found = cdist(low @ first, high @ second)
        return (
            _KEEPING * ((found - cdist(high, high)) ** 2).sum()
            + (1 - _KEEPING) * (found[is_same] ** 2).sum()
        )

    rounds = list(majorised(low, high, is_same, rng.normal(size=(5, 3))))
    stresses = list(map(stress, rounds))
    assert stresses == sorted(stresses, reverse=True)
    assert stresses[-1] < 1.05 * minimize(stress, rounds[-1].ravel()).fun


def test_side_light_and_misalignment(face):
    def probe(picture):
        lit = picture * np.linspace(0.35, 1, 92)[:, None]
        moved = np.pad(lit, ((4, 0), (0, 4), (0, 0)), "edge")[:-4, 4:]
        return [shrunk(moved.astype(np.uint8), 16)]

    assert share_found(face, probe) >= 0.8


def test_a_loose_crop(face):
    def probe(picture):
        return [shrunk(cv2.copyMakeBorder(picture, 30, 30, 40, 40, cv2.BORDER_REPLICATE), 24)]

    assert share_found(face, probe) >= 0.75


@pytest.mark.parametrize("options", [{}, {"preset": "classic"}], ids=["ours", "yunet"])
def test_faces_are_found_in_person_crops_and_backs_are_not(face, data, with_models, options):
    def with_head(picture):
        body, head = cv2.resize(crop(1), (80, 190)), shrunk(picture, 22)
        body[4 : 4 + len(head), 29:51] = head
        return body

    found = [describe(options, crops=[with_head(face(person, 1))]) for person in range(1, 41)]
    assert np.mean([isinstance(each, Template) for each in found]) >= 0.9
    backs = [
        describe(options, crops=[read_image(f)])
        for f in sorted(data("viper").glob("*/*_180.bmp"))[:60]
    ]
    assert np.mean([isinstance(each, Template) for each in backs]) <= 0.1


def test_quality_falls_with_size_and_blur(face):
    sharp = face(1, 1)
    pictures = sharp, shrunk(sharp, 12), cv2.GaussianBlur(sharp, (0, 0), 6)
    best, *worse = (describe(faces=[each]).quality for each in pictures)
    assert best > max(worse)
    assert "too small" in describe(faces=[shrunk(sharp, 5)]).reason


def test_sface_is_used_when_asked_for(monkeypatch):
    sface = {"matcher": "sface", "finder": "yunet"}
    with pytest.raises(ConfigError, match="reid models pull sface"):
        Pipeline({"cues": {"face": sface}})
    default = Pipeline({"cues": {"face": {}}}).cues[0].fingerprint
    monkeypatch.setenv("REID_MODELS", ".")
    write_pooling_network(Path(SFACE.file_name), [1, 3, 112, 112])
    assert Pipeline({"cues": {"face": {"matcher": "auto"}}}).cues[0].fingerprint == default
    reddish = (crop(1)[:64] * (1, 0.5, 0.2)).astype(np.uint8)
    red, green, blue = describe(sface, faces=[reddish]).data.reshape(3, 16).sum(axis=1)
    # SFace takes RGB.
    assert red > green > blue


def test_our_landmarks_agree_with_the_teachers(face, model):
    pictures = [face(person, 2) for person in range(21, 41)]
    ours = Finder().in_face_pictures([shrunk(each, 23) for each in pictures])
    theirs = YuNetFinder(model(YUNET.file_name)).in_face_pictures(pictures)
    misses = [
        np.hypot(*(4 * a.points - b.points).T).mean() for a, b in zip(ours, theirs, strict=True)
    ]
    assert np.mean(misses) < 0.04 * 92


def test_simulated_faces_of_every_skin_tone_are_found_and_walls_are_not(simulated):
    for person in range(1, 7):
        seen = simulated(f"people={person}&camera=2&fps=6")
        assert isinstance(describe(faces=seen.faces), Template)
    assert "no face" in describe(faces=[SCENE[:100, :100]]).reason


def test_a_similarity_transform_is_recovered():
    matrix = np.array([[1.6, -1.2, 7], [1.2, 1.6, -3]])
    assert similarity(TEMPLATE, moved(TEMPLATE, matrix)) == pytest.approx(matrix, abs=1e-4)


@pytest.mark.parametrize("matcher", ["network", "gradients"])
def test_orl(data, matcher):
    conditions = evaluate("orl", data("orl"), {"cues": {"face": {"matcher": matcher}}})[
        "conditions"
    ]
    assert conditions["16 px, 1 enrolled"]["rank1"] >= 0.82
    assert conditions["16 px, 5 enrolled"]["rank1"] >= 0.98
