from pathlib import Path

import numpy as np
import pytest

from helpers import reid, reid_json
from reid_plugins import InputError, Pipeline, ReadOptions
from reid_simulator.walker import Walker
from skeletons import V1, WALKER, csv_text, poses


def read(text, name="walk.csv", encoding="utf-8", **options):
    Path(name).write_bytes(text.encode(encoding))
    return Pipeline().observe(name, ReadOptions(**options)).skeleton


def test_measures_in_centimetres_are_the_walkers_own():
    Path("walk.csv").write_text(csv_text())
    found = {
        n: each["value"] for n, each in reid_json("measure", "walk.csv")[0]["measures"].items()
    }
    assert found["left thigh"] == pytest.approx(100 * WALKER.thigh, abs=0.1)
    assert found["right forearm"] == pytest.approx(100 * WALKER.forearm, abs=0.1)
    assert found["shoulder width"] == pytest.approx(100 * WALKER.shoulder_width, abs=0.1)
    assert found["height"] == pytest.approx(100 * WALKER.height, abs=6)
    assert found["cadence"] == pytest.approx(60 * WALKER.cadence, rel=0.02)
    assert found["stride"] == pytest.approx(100 * WALKER.stride, rel=0.08)


@pytest.mark.parametrize(
    ("change", "encoding"),
    [
        (lambda t: t.replace(",", ";").replace(".", ","), "utf-8-sig"),
        (lambda t: t.replace("\n", "\r\n") + "\r\n", "utf-8"),
        (lambda t: t.replace(",", "\t"), "utf-8"),
        (lambda t: t.replace("Left", "_LEFT").upper(), "utf-8"),
        (lambda t: t.replace(",", ", "), "utf-8"),
        (lambda t: "\n".join([t.split()[0], *t.split()[:0:-1]]), "utf-8"),
    ],
)
def test_a_csv_as_people_save_it(change, encoding):
    clean = read(csv_text(frames=9))
    other = read(change(csv_text(frames=9)), encoding=encoding)
    np.testing.assert_array_equal(other.positions, clean.positions)
    assert other.family == "kinect-v1"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda place: place * 1000, "metres"),
        (lambda place: place * 100, "metres"),
        (lambda place: place * (1, -1, 1), "up"),
        (lambda place: place[[0, 2, 1]], "up"),
    ],
)
def test_wrong_units_or_axes_are_refused(change, message):
    with pytest.raises(InputError, match=rf"walk\.csv: .*{message}"):
        read(csv_text(change, frames=9))


def test_another_encoding_is_named():
    with pytest.raises(InputError, match="UTF-8"):
        read(csv_text(frames=9), encoding="utf-16")


def test_several_bodies_need_a_choice():
    both = csv_text(frames=20) + csv_text(body="8", walker=Walker.numbered(4), frames=20)[22:]
    with pytest.raises(InputError, match=r"several people: 7 .*, 8 .*--body"):
        read(both)
    np.testing.assert_array_equal(
        read(both, body="7").positions, read(csv_text(frames=20)).positions
    )


def test_kgbd_text_equals_the_csv():
    lines = [
        f"{name};{';'.join(f'{v:.4f}' for v in joints[name])}\r\n"
        for _, joints in poses(frames=9)
        for name in ["Head", *(each for each in V1 if each != "Head")]
    ]
    found = read("".join(lines), "1.txt")
    np.testing.assert_allclose(found.positions, read(csv_text(frames=9)).positions)


def test_ntu_is_kinect_v2(caplog):
    order = [*V1, "ShoulderCenter", "HandLeft", "HandLeft", "HandRight", "HandRight"]
    frames = [
        "1\n72057594 0 1 1 1 1 0 0.1 0.1 2\n25\n"
        + "".join(f"{' '.join(map(str, joints[name]))} 0 0 0 0 0 0 0 0 2\n" for name in order)
        for _, joints in poses(frames=6)
    ]
    found, expected = read("6\n" + "".join(frames), "a.skeleton"), read(csv_text(frames=6))
    assert found.family == "kinect-v2"
    knee = [each.positions[:, each.joints.index("knee_left")] for each in (found, expected)]
    np.testing.assert_allclose(*knee, atol=1e-4)
    assert len(read("6\n" + "".join(frames)[:-200], "b.skeleton").times) == 5
    assert "cut short" in caplog.text


def test_skeleton_files_enroll_and_identify_like_any_other():
    for number in range(1, 7):
        Path(f"people/{number}").mkdir(parents=True)
        Path(f"people/{number}/walk.csv").write_text(csv_text(walker=Walker.numbered(number)))
    rng = np.random.default_rng(0)
    Path("probe.csv").write_text(csv_text(lambda place: place + rng.normal(0, 0.005, 3)))
    reid("enroll", "people")
    first = reid_json("identify", "probe.csv")[0]["candidates"][0]
    assert (first["identity"], set(first["cues"])) == ("3", {"anthropometry", "skeleton-gait"})


def test_someone_who_never_moves_has_measures_but_no_stride():
    pose = next(poses())[1]
    rows = (
        f"{n / 30},1,{joint},{x},{y},{z}" for n in range(60) for joint, (x, y, z) in pose.items()
    )
    Path("still.csv").write_text("\n".join(["time,body,joint,x,y,z", *rows]))
    found = reid_json("measure", "still.csv")[0]["measures"]
    assert ("left thigh" in found, "stride" in found) == (True, False)
