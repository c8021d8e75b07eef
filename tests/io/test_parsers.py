"""Properties of the parsers that are our own: what is written in any usual way is read back."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from reid_detectors.mot import MotBoxes
from reid_plugins import Frame, read_columns, to_numbers, without_secrets
from reid_plugins.host.config import parse_duration
from reid_plugins.io.camera_calibration import read_camera
from reid_plugins.io.files import natural_key
from reid_plugins.io.names import clean_name, folded
from reid_plugins.io.times import seconds_of
from reid_plugins.workflows.descriptions import range_of

in_one_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
numbers = st.floats(-1e5, 1e5).map(lambda value: round(value, 3))
names = st.text(
    st.characters(categories=("L", "N"), include_characters=' ,;"-'), min_size=1
).filter(lambda name: name == name.strip())
styles = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    }
)


def write_table(rows, style, encoding):
    comma = "," if style["delimiter"] == ";" else "."
    cells = [
        [str(c).replace(".", comma) if isinstance(c, float) else c for c in row] for row in rows
    ]
    csv.writer(text := io.StringIO(), **style).writerows(cells)
    Path("a.csv").write_bytes(text.getvalue().encode(encoding))
    return "a.csv"


@in_one_folder
@given(
    st.lists(st.tuples(names, numbers), min_size=1, max_size=6),
    styles,
    st.booleans(),
    st.booleans(),
)
def test_a_table_in_any_dialect(rows, style, has_mark, has_title):
    head = [*[["Export of a trial"], []] * has_title, ["Name", "a", "b", " SCORE"]]
    body = [(name, 1, 2, score) for name, score in rows]
    path = write_table([*head, *body, []], style, "utf-8-sig" if has_mark else "utf-8")
    table, lines = read_columns(path, ["name", "score"])
    assert list(zip(table["name"], to_numbers("score", table["score"], lines), strict=True)) == rows


@in_one_folder
@given(
    st.lists(st.tuples(numbers, numbers, st.integers(2, 900)), min_size=1, max_size=5),
    styles,
    st.booleans(),
    st.integers(0, 1),
    st.booleans(),
)
def test_mot_boxes_in_any_dialect(boxes, style, has_spaces, first, has_scores):
    rows = [
        (n, -1, x, y, size, 2 * size, *[0.9, -1] * has_scores)
        for n, (x, y, size) in enumerate(boxes, first)
    ]
    style = style | {"delimiter": " ", "quoting": csv.QUOTE_MINIMAL} if has_spaces else style
    detector = MotBoxes(write_table(rows[::-1], style, "utf-8"))
    found = [detector.detect(Frame(time=0, number=n + 1)).boxes[0] for n in range(len(boxes))]
    np.testing.assert_allclose(found, [(x, y, x + s, y + 2 * s) for x, y, s in boxes], atol=1e-6)


@in_one_folder
@given(st.floats(0.3, 3), st.floats(0.3, 2), st.floats(0.1, 0.9), st.floats(0.1, 0.9))
def test_a_calibration_gives_the_same_ray_however_the_picture_is_stored(aspect, zoom, across, down):
    lens = {"width": 300, "height": 200, "fx": 250 / aspect, "fy": 250, "cx": 150, "cy": 100}
    Path("c.json").write_text(json.dumps(lens | {"floor": [0, -1, 0, 2]}))
    expected = (300 * across - 150) / lens["fx"], (200 * down - 100) / 250, 1
    for size in np.array([[300, 200], [300 * aspect, 200]]) * zoom:
        [ray] = read_camera("c.json").sightlines(np.array([size * (across, down)]), size[::-1])
        np.testing.assert_allclose(ray, expected, atol=0.007)


@given(st.integers(10**9, 4 * 10**9), st.integers(-48, 56), st.sampled_from("T "))
def test_a_time_in_any_zone(seconds, quarters, separator):
    moment = datetime.fromtimestamp(seconds, UTC).astimezone(
        timezone(timedelta(minutes=15 * quarters))
    )
    assert {seconds_of(each) for each in (moment, moment.isoformat(separator), str(seconds))} == {
        seconds
    }


@given(st.integers(1, 9999), st.sampled_from([("s", 1), ("min", 60), (" h", 3600), ("d", 86400)]))
def test_durations(count, unit):
    assert parse_duration(f"{count}{unit[0]}").total_seconds() == count * unit[1]


@given(st.integers(100, 200), st.integers(0, 30), st.sampled_from(["-", " to ", "–", ".."]))
def test_heights_in_either_unit(low, span, dash):
    high = low + span
    for text in (f"{low}{dash}{high} cm", f"{low / 100:.2f}{dash}{high / 100:.2f}m"):
        assert range_of(text) == pytest.approx((low / 100, high / 100))


@given(
    st.text(st.characters(min_codepoint=33, max_codepoint=126), max_size=6),
    st.sampled_from(["rtsp", "http", "postgresql"]),
    st.booleans(),
)
def test_no_password_is_shown(odd, scheme, is_quoted):
    password = f"Q{quote(odd, safe='') if is_quoted else odd}Q"
    for address in (f"admin:{password}@host:81/video", f"host/video?user=a&pwd={password}"):
        assert "Q" not in without_secrets(f"{scheme}://{address}")


@given(st.lists(st.integers(0, 10**6), unique=True), st.integers(0, 7))
def test_frames_sort_by_number_however_padded(frames, width):
    files = [f"img{each:0{width}}.png" for each in sorted(frames)]
    assert sorted(set(files), key=natural_key) == files


@given(names)
def test_a_name_is_found_by_itself_in_capitals(name):
    assume(len(name) < 100)
    assert clean_name(clean_name(name)) == clean_name(name)
    assert folded(name.upper()) == folded(name)
