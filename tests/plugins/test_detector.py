"""The default detector. People are simulated unless `data` is used."""

import csv
from pathlib import Path

import numpy as np
import pytest

from helpers import reid
from reid_body.boxes import BoxNetwork
from reid_body.detector import People
from reid_body.sizing import LARGEST, SMALLEST, WorkingSizes
from reid_plugins import Detections, Frame, overlaps
from tracks import scored, without_distractors
from videos import scene, write_video


@pytest.fixture
def person(simulated):
    return simulated("people=1&fps=12").crops[2]


def looks(pictures):
    detector = People()
    return [
        detector.detect(Frame(time=n / 4, colour=lambda p=p: p)) for n, p in enumerate(pictures)
    ]


@pytest.mark.parametrize("shares", [(0.04,), (0.2,), (0.95,), (0.04, 0.9), (0.1, 0.5)], ids=str)
def test_everyone_gets_a_working_size_that_suits_them(shares):
    sizes = WorkingSizes()
    assert sizes.at(0, 1920) == [224, 576, 960]
    sizes.add(0, np.repeat(shares, 5))
    chosen = np.array(sizes.at(0.25, 1920))
    assert len(chosen) == (2 if max(shares) / min(shares) > LARGEST / SMALLEST else 1)
    for share in shares:
        assert ((share * chosen > 0.9 * SMALLEST) & (share * chosen < 1.1 * LARGEST)).any()


def test_someone_who_steps_in_and_fills_an_upright_picture_is_found_at_once(person):
    near, true = scene([person], (1280, 720), height=1240)
    *_, found = looks([scene([], (1280, 720))[0]] * 3 + [near])
    assert overlaps(true, found.boxes[found.scores >= 0.5])[0].max(initial=0) > 0.6


def test_small_people_are_found_as_well_as_one_nearby(person):
    picture, far = scene([person] * 6, (1080, 1920), height=66)
    near, [box] = scene([person], (1080, 480), height=1000)
    picture, true = np.hstack([picture[:, :1440], near]), [*far[:5], box + np.array([1440, 0] * 2)]
    for found in looks([picture] * 3):
        fits = overlaps(np.array(true), found.boxes[found.scores >= 0.5])[0]
        assert fits.shape[1] == 6
        assert fits.max(axis=1).min() > 0.5


def test_a_box_on_no_person_is_dropped_however_long_it_stays(monkeypatch):
    picture = scene([])[0]
    picture[200:330, 300:390], picture[330:400, 340:350] = 30, 20
    chair = Detections(np.array([[295.0, 195, 395, 405]]), np.array([0.78]))
    monkeypatch.setattr(BoxNetwork, "__call__", lambda *_: chair)
    assert max(each.scores.max(initial=0) for each in looks([picture] * 20)) < 0.5


def test_someone_still_is_kept_when_the_network_misses_them_until_they_go(person, monkeypatch):
    picture, true = scene([person])
    proposals = iter([Detections(true, np.array([0.9]))] * 3)
    nothing = Detections(np.empty((0, 4)), np.empty(0))
    monkeypatch.setattr(People, "_proposals", lambda *_: next(proposals, nothing))
    *stays, gone = looks([picture] * 40 + [scene([])[0]])
    assert [each.boxes.tolist() for each in stays] == [true.tolist()] * 40
    assert not len(gone.boxes)


def test_a_moving_camera_needs_no_option(person):
    wide, [box] = scene([person], (240, 640), height=150)
    write_video("pan.mp4", (wide[:, 60 + 5 * n :][:, :320] for n in range(40)))
    reid("watch", "pan.mp4", "--tracks", "t.csv")
    rows = list(csv.DictReader(Path("t.csv").read_text().splitlines()))
    assert [(int(r["frame"]), r["track"]) for r in rows] == [(n, "1") for n in range(1, 41)]
    middles = [float(r["x"]) + float(r["w"]) / 2 for r in rows]
    np.testing.assert_allclose(middles, box[::2].mean() - 60 - 5 * np.arange(40), atol=8)


def test_a_wrong_working_size_is_refused():
    write_video("a.mp4", [scene([])[0]])
    assert "64 to 4096" in reid("watch", "a.mp4", "--detector", "people:big", status=2).stderr


@pytest.mark.parametrize(("name", "least"), [("TUD-Stadtmitte", (75, 78)), ("MOT16-11", (53, 64))])
def test_streets(data, name, least):
    reid("watch", data("mot") / f"{name}.mp4", "--mot", "t.txt")
    truth, rows = (np.loadtxt(f, delimiter=",") for f in (data("mot") / f"{name}.gt.txt", "t.txt"))
    if name == "MOT16-11":
        rows, truth = without_distractors(truth, rows), truth[truth[:, 7] == 1]
    found = scored(truth[truth[:, 6] != 0], rows, range(1, int(truth[:, 0].max()) + 1))
    assert 100 * found["mota"] >= least[0]
    assert 100 * found["idf1"] >= least[1]
