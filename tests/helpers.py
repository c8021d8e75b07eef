"""Drawn people, and the command line."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import onnx
import PIL.Image
import PIL.ImageColor
import pytest
from onnx import TensorProto, helper
from typer.testing import CliRunner

from reid_plugins import Cue, CueSpec, Host, Template, hookimpl
from reid_plugins.cli.main import build_app
from reid_plugins.storage.records import Record, add_records

CLASSIC = {"cues": {"clothing": {"preset": "classic"}}}
REID = [sys.executable, "-m", "reid_plugins"]


def crop(person, view=0):
    """A figure in bands of its own colours; each view has other light, noise and background."""
    own, rng = np.random.default_rng([7, person]), np.random.default_rng([person, view])
    picture = rng.normal(120, 12, (128, 56, 3))
    for top, bottom in ((4, 20), (20, 44), (44, 68), (68, 98), (98, 124)):
        picture[top:bottom, 8:48] = own.uniform(20, 235, 3)
    picture = picture * rng.uniform(0.92, 1.08) + rng.normal(0, 4, picture.shape)
    return np.roll(picture, rng.integers(-2, 3), axis=1).clip(0, 255).astype(np.uint8)


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path)
    return path


def write_people(folder, count, views=2):
    for person in range(count):
        for view in range(views):
            save(folder / f"person-{person}" / f"{view}.png", crop(person, view))
    return folder


def reid(*arguments, status=0, host=None, typed=None):
    """In this process. An uncaught exception, which would be a traceback, fails the test."""
    arguments = list(map(str, arguments))
    result = CliRunner().invoke(build_app(host or Host()), arguments, typed, catch_exceptions=False)
    assert status in (None, result.exit_code), result.output
    return result


def reid_json(*arguments, **options):
    return [json.loads(line) for line in reid(*arguments, "--json", **options).stdout.splitlines()]


def reid_process(*arguments, **options):
    return subprocess.run([*REID, *map(str, arguments)], capture_output=True, text=True, **options)


def host_with(**cues):
    class Plugin:
        @hookimpl
        def register_cues(self):
            return [CueSpec(name, cue) for name, cue in cues.items()]

    return Host([Plugin()])


class Bands(Cue):
    def describe(self, observations):
        return [Template(each.crops[0][::8, 28].ravel() - 128.0) for each in observations]


def write_pooling_network(path, shape):
    """Means over a 4 × 4 grid: a real ONNX embedder whose output has a closed form."""
    cell = [shape[2] // 4, shape[3] // 4]
    nodes = [
        helper.make_node("AveragePool", ["x"], ["pooled"], kernel_shape=cell, strides=cell),
        helper.make_node("Flatten", ["pooled"], ["y"]),
    ]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, dimensions)]
        for name, dimensions in (("x", shape), ("y", [shape[0], 16 * shape[1]]))
    ]
    graph = helper.make_graph(nodes, "pooling", *ends)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), path
    )
    return path


sqlite_only = pytest.mark.parametrize("location", ["sqlite"], indirect=True)


def query(sql, location):
    """Straight to the database, past the product."""
    connect = __import__("psycopg").connect if "://" in location else sqlite3.connect
    with closing(connect(location)) as connection:
        cursor = connection.execute(sql)
        rows = cursor.fetchall() if cursor.description else []
        connection.commit()
    return rows


def stored_bytes(location):
    """All of a gallery's files. Of PostgreSQL, that leaves out the write-ahead log."""
    if "://" in location:
        query("checkpoint", location)
        own = "oid from pg_database where datname = current_database()"
        [(folder,)] = query(
            f"select current_setting('data_directory') || '/base/' || {own}", location
        )
        files = Path(folder).iterdir()
    else:
        files = [*Path().glob(f"{location}*"), *Path().glob(f"{location}.index/*")]
    return b"".join(each.read_bytes() for each in files if each.is_file())


NINE = 1_740_819_600  # 2025-03-01T09:00Z


def add_visits(gallery, visits):
    """Store rows of a person, a camera, a start and a length, as `watch` would."""
    records = [
        Record(name, f"visit {n}", camera, start, "clip", None, {}, seconds, is_reference=False)
        for n, (name, camera, start, seconds) in enumerate(visits)
    ]
    with gallery._database.writing() as connection:
        add_records(connection, records)


def dressed(upper, lower):
    """A figure whose top and bottom have these CSS colours."""
    picture = crop(0).copy()
    for rows, colour in ((np.s_[20:64], upper), (np.s_[64:124], lower)):
        picture[rows, 8:48] = PIL.ImageColor.getrgb(colour)
    return picture
