"""Labs' own exports, against the same walk as a long table."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import reid_rgbd
from helpers import reid, reid_json
from reid_plugins import InputError, Pipeline, ReadOptions, Skeleton
from reid_simulator.walker import Walker
from skeletons import V1, csv_text, poses

TIMES, POSES = zip(*poses(frames=12), strict=True)
PLACES = np.array([[pose[name] for name in V1] for pose in POSES]).round(4)
PIPELINE = Pipeline({"cues": {"anthropometry": {}}})


def table(form="{joint}_{axis}", clock=("Time", TIMES), scale=1, places=PLACES):
    header = [form.format(joint=joint, axis=axis) for joint in V1 for axis in "XYZ"]
    rows = [header, *(np.round(scale * pose.ravel(), 4).tolist() for pose in places)]
    if clock:
        rows = [[first, *row] for first, row in zip([clock[0], *clock[1]], rows, strict=False)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def read(text, name="walk.csv", **options):
    Path(name).write_text(text, "utf-8")
    return PIPELINE.observe(name, ReadOptions(**options)).skeleton


def assert_is_the_walk(found, frames=12):
    expected = read(csv_text(frames=frames), "long.csv")
    assert found.family == "kinect-v1"
    np.testing.assert_allclose(found.positions, expected.positions, atol=1e-4)
    np.testing.assert_allclose(found.times, expected.times, atol=1e-3)


@pytest.mark.parametrize(
    "form",
    [
        "{joint}{axis}",
        "{joint} ({axis})",
        "{axis}_{joint}",
        "Body1.{joint}.Position.{axis}",
        "JointType_{joint} {axis} [m]",
    ],
)
def test_columns_by_any_usual_name(form):
    assert_is_the_walk(read(table(form)))


@pytest.mark.parametrize(
    "change",
    [
        lambda t: "Gait lab, subject 1, walk 2\n\n" + t,
        lambda t: "Subject 1" + "," * 60 + "\n" + t,
        lambda t: t.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        lambda t: t.replace(",", "\t").replace("\n", "\t\n"),
        lambda t: t.replace(",", "  "),
        lambda t: t.replace("ShoulderLeft", "ShouldL").replace("KneeRight", "RKnee"),
        lambda t: t + t.splitlines()[-1] + "\n",
        lambda t: t + "0.4\n0.5" + ",0" * 60 + "\n0.6" + "," * 60 + "\n",
    ],
)
def test_as_labs_save_it(change):
    assert_is_the_walk(read(change(table())))


def test_names_that_stand_once_for_three_columns():
    rows = table().partition("\n")[2]
    assert_is_the_walk(read(f"t,{','.join(f'{joint} X, Y, Z' for joint in V1)}\n{rows}"))
    assert_is_the_walk(read(f",{',,,'.join(V1)},,\nTime{',X,Y,Z' * 20}\n{rows}"))


@given(
    st.sampled_from([1, 100, 1000]), st.sampled_from([1, 1e3, 1e6, 1e7, 1e9]), st.integers(0, 99)
)
def test_any_units_of_length_and_time(scale, ticks, start):
    clock = "timestamp", [(start + time) * ticks for time in TIMES]
    assert_is_the_walk(read(table(clock=clock, scale=scale)))


@pytest.mark.parametrize(
    "clock",
    [
        None,
        ("Frame", range(7, 19)),
        ("Time", [f"9:30:{time:06.3f}" for time in TIMES]),
        ("Time", [f"2026-03-02 09:30:{time:06.3f}" for time in TIMES]),
    ],
)
def test_other_clocks(clock):
    assert_is_the_walk(read(table(clock=clock)))


def test_inferred_units_are_said_and_a_cut_line_is_left_out(caplog):
    assert_is_the_walk(read(table(scale=1000)[:-90]), frames=11)
    assert "millimetres" in caplog.text
    assert "cut short" in caplog.text


def test_a_main_joint_under_an_unknown_name_is_not_lost_in_silence(caplog):
    read(table().replace("KneeLeft", "Genou"))
    assert "'Genou_X'" in caplog.text


def test_bodies_and_confidences():
    header = ",".join(f"{joint} (c),{joint} (x),{joint} (y),{joint} (z)" for joint in V1)
    rows = (
        f"{time},{body}," + ",".join(f"{body},{x + body},{y},{z}" for x, y, z in pose)
        for time, pose in zip(TIMES, PLACES, strict=True)
        for body in (1, 2)
    )
    text = "\n".join([f"timestamp,body_idx,{header}", *rows])
    assert [read(text, body=body).confidence.mean() for body in "12"] == [0.5, 1]


def test_the_error_gives_a_map_that_then_reads_a_whole_data_set():
    for number in (1, 2):
        own = [[pose[name] for name in V1] for _, pose in poses(Walker.numbered(number), 12)]
        Path(f"people/{number}").mkdir(parents=True)
        text = table(clock=("n", range(12)), places=np.array(own)).partition("\n")[2]
        Path(f"people/{number}/walk.txt").write_text(text.replace(",", " "))
    with pytest.raises(InputError, match=r"walk\.txt: .*columns\.yaml") as error:
        PIPELINE.observe("people/1/walk.txt")
    Path("people/columns.yaml").write_text(str(error.value).partition("\n")[2])
    assert "passed over" not in reid("enroll", "people").stderr
    assert reid_json("identify", "people/2/walk.txt")[0]["candidates"][0]["identity"] == "2"


def test_a_map_need_name_only_what_the_header_does_not_explain():
    text = table(clock=("k", range(12))).replace("ShoulderLeft", "Epaule")
    Path("columns.yaml").write_text("frame: k\njoints: {ShoulderLeft: Epaule_X}")
    assert_is_the_walk(read(text))
    Path("columns.yaml").write_text("joints: {ShoulderLeft: Epaule}")
    with pytest.raises(InputError, match=r"columns\.yaml names the column 'Epaule'"):
        read(text)
    Path("columns.yaml").write_text("joint: {}")
    with pytest.raises(InputError, match="nearest valid one is 'joints'"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(clock=("Time", [0] * 6 + [1] * 6)), "rounded"),
        (table().replace("\n0.1,", "\n0.1,1,2\n0.11,"), "line 5 has too few"),
        (table(places=PLACES * 0), "no row holds"),
        (table(places=PLACES * (1, -1, 1)), "up axis"),
        (table().partition("\n")[0], "no rows"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_arrays_with_an_sdks_names_equal_the_file():
    assert_is_the_walk(
        PIPELINE.observe(reid_rgbd.skeleton(PLACES * 100, [*V1], unit="cm")).skeleton
    )
    with pytest.raises(InputError, match=r"reid_rgbd\.skeleton"):
        Skeleton("kinect-v1", tuple(V1), PLACES, np.array(TIMES))


@pytest.mark.parametrize("missing", [np.nan, np.inf])
def test_a_joint_that_lacks_a_coordinate_is_not_tracked_in_arrays_as_in_files(missing):
    places = PLACES.copy()
    places[3, 5, 0] = missing
    for skeleton in (reid_rgbd.skeleton(places, [*V1]), read(table(places=places))):
        is_lost = np.isnan(skeleton.positions)
        assert is_lost[3].all(axis=1).sum() == is_lost[2].all(axis=1).sum() + 1
