"""An operator's questions: how well colours are named, and how quickly a large site answers."""

import itertools
import os
import subprocess
import tempfile
import time
from functools import partial

import numpy as np
import scipy.io
from sklearn.metrics import average_precision_score

from common import REID, find, postgres, seconds, show
from reid_plugins import COLOURS, Gallery, Observation, Pipeline, batched, read_image
from reid_plugins.storage import schema
from servers import Service

# Model-labelled, by eye and before any was named: top and bottom; ? where no one colour shows.
_LETTERS = "kweroygbpin"
_VIPER = (
    "ke ke wb k? ke w? kb we ib kk bo e? ke gg bw wb kk kk kk gb wb eg bb bb g? bb ob ?? gg kk we "
    "kr eb bk kn re ww wk we ge gg kb rk nb wk kk wb pk w? ?b ee ib ek rb ik rb kn bk kb kb wk kb "
    "?b k? wb"
)
_WARD = (
    "kn wk kk w? ?k eb kk we bb ?b kb pe ee ?k ke ?? wk ek we wb gn w? kk ?k k? kk wb ee wk ee we "
    "wk kb w? bk"
)
_MARKET_NAMES = {"gray": "grey"}


def _colours(files: list, preset: str | None = None) -> dict[str, np.ndarray]:
    pipeline = Pipeline(preset=preset)
    found = [pipeline.attributes(Observation(crops=[read_image(f)]), {}).colours for f in files]
    unseen = [0] * len(COLOURS)
    return {
        part: np.array([each.get(part, unseen) for each in found]) for part in ("upper", "lower")
    }


def _show_colours(label: str, shares: np.ndarray, truth: np.ndarray) -> None:
    shares, truth = shares[truth >= 0], truth[truth >= 0]
    ranks = (shares >= shares[np.arange(len(truth)), truth][:, None]).sum(axis=1)
    precisions = [average_precision_score(truth == n, shares[:, n]) for n in set(truth)]
    figures = np.mean(ranks == 1), np.mean(ranks <= 2), np.mean(precisions), 1 / len(precisions)
    show(label, *figures, crops=len(truth))


def colours() -> None:
    """named first / among the first two / mAP of a search for each colour / the same by chance"""
    cameras = [sorted(find("viper").glob(f"cam_{each}/*.bmp")) for each in "ab"]
    files = [cameras[n % 2][316 + 4 * n] for n in range(65)]
    files += [sorted(find("ward").glob(f"{n:04d}{n % 3 + 1:04d}*.png"))[2] for n in range(36, 71)]
    labels = np.array([list(map(_LETTERS.find, each)) for each in f"{_VIPER} {_WARD}".split()])
    for preset in (None, "classic"):
        for (part, shares), truth in zip(_colours(files, preset).items(), labels.T, strict=True):
            _show_colours(f"100 crops, {part}, {preset or 'default'}", shares, truth)


def market_colours() -> None:
    """The same on Market-1501's queries, with Lin et al.'s labels of each person"""
    root = find("market1501")
    labels = scipy.io.loadmat(find("market_attribute.mat"), simplify_cells=True)
    labels = labels["market_attribute"]["test"]
    files = sorted(root.glob("**/query/*.jpg"))
    rows = [list(labels["image_index"]).index(each.name[:4]) for each in files]
    for (part, shares), prefix in zip(_colours(files).items(), ("up", "down"), strict=True):
        truth = np.full(len(files), -1)
        for key, values in labels.items():
            name = key.removeprefix(prefix)
            if key.startswith(prefix) and name:
                truth[values[rows] == 2] = COLOURS.index(_MARKET_NAMES.get(name, name))
        _show_colours(part, shares, truth)


def _fill(gallery: Gallery, count: int) -> str:
    """Synthetic visits over 30 days. Gives the name of a visitor."""
    rng, start = np.random.default_rng(0), time.time() - 30 * 86400
    times = np.sort(start + 30 * 86400 * rng.random(count)).tolist()
    # Staff pass all day, and visitors a few times. One camera is seldom passed.
    is_staff, is_rare = rng.random((2, count)) < [[0.2], [0.001]]
    who = np.where(is_staff, rng.integers(20, size=count), np.arange(count) // 8)
    where = np.where(is_rare, 9, rng.integers(8, size=count))
    same = {"seconds": 9.0, "is_reference": False, "source": "clip", "digest": ""}
    visits = (
        same | {"person_id": p + 1, "camera": f"c{c}", "time": t}
        for p, c, t in zip(who.tolist(), where.tolist(), times, strict=True)
    )
    shares = (100 * rng.dirichlet([0.2] * len(COLOURS), (count, 2))).astype("u1").reshape(count, -1)
    columns = schema.attributes.c.keys()
    looks = (
        dict(zip(columns, [n, None, *s.tolist()], strict=True)) for n, s in enumerate(shares, 1)
    )
    names = ({"id": n + 1, "name": f"p{n}"} for n in range(who.max() + 1))
    with gallery._database.writing() as connection:
        for table, rows in (
            (schema.people, names),
            (schema.observations, visits),
            (schema.attributes, looks),
        ):
            for batch in batched(rows, 50_000):
                connection.execute(table.insert(), batch)
        if connection.dialect.name == "postgresql":
            connection.exec_driver_sql("ANALYZE")
    return f"p{who[-5:].max()}"


def _get(service: Service, path: str, options: dict) -> None:
    service.reader.get(f"/api/{path}", params=options).raise_for_status()


def _ask(label: str, location: str, count: int) -> None:
    with Gallery(location) as gallery:
        visitor = _fill(gallery, count)
        gallery.tidy()
        middle = gallery.visits(since="15d", limit=1)[0].cursor
        spans = ({}, {"since": "2h"}, {"since": "16d", "until": "15d"}, {"after": middle})
        mixes = itertools.product((None, "p3", visitor), (None, "c1", "c9"), spans)
        taken = [
            1000 * seconds(lambda p=person, c=camera, s=span: gallery.visits(p, c, **s, limit=100))
            for person, camera, span in mixes
        ]
        show(f"{label}: a page of visits, in Python", median=np.median(taken), slowest=max(taken))
        described = {"upper": "red", "lower": "blue"}
        questions = [
            ("visits", gallery.visits, {"since": "2h", "limit": 100}),
            ("route", gallery.route, {"person": visitor}),
            ("summary", gallery.summary, {"since": "24h"}),
            ("summary", gallery.summary, {}),
            ("search", gallery.search_by_description, described | {"since": "2h"}),
            ("search", gallery.search_by_description, described),
        ]
        with Service(location) as service:
            for name, method, options in questions:
                words = [f"--{key}={value}" for key, value in options.items()]
                words, path = ([visitor], f"routes/{visitor}") if name == "route" else (words, name)
                command = [*REID, name, *words, "-g", location]
                calls = {
                    "python": partial(method, **options),
                    "http": partial(_get, service, path, options),
                    "command": partial(subprocess.run, command, capture_output=True, check=True),
                }
                title = f"{label}: {name} {options.get('since', '')}"
                show(title, **{key: 1000 * seconds(call) for key, call in calls.items()})


def sites() -> None:
    """ms, among synthetic visits; the pages of 100 are under 36 mixes of filters"""
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            _ask(f"SQLite, {count:,}", os.path.join(folder, "g.db"), count)
    with postgres() as server:
        _ask("PostgreSQL, 1,000,000", server.new_database(), 1_000_000)


PARTS = colours, market_colours, sites
