"""Large galleries: their times, and what shortlists cost in accuracy."""

import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from common import REID, dataset, describe, postgres, seconds, show
from reid_plugins import Gallery, GalleryAdmin, Template, TemplateSet, unit_rows
from reid_plugins.contracts.template_set import TemplateData
from reid_plugins.host.parallel import batched
from reid_plugins.io.packing import pack_template
from reid_plugins.storage.backend import Query
from reid_plugins.storage.index.scan import highest
from reid_plugins.storage.kinds import current_kinds
from reid_plugins.storage.records import Record, add_records
from reid_plugins.storage.schema import among, templates
from reid_plugins.workflows.identify import Identifier

TEMPLATES = int(os.environ.get("REID_TEMPLATES", 1_000_000))
_EACH, _WIDTH, _LOOKS = 4, 256, 2000


def people(count: int, seed: int) -> np.ndarray:
    """As with real embeddings, variance falls off by direction, and many people share a look."""
    common, rng = np.random.default_rng(0), np.random.default_rng(seed)
    looks = _normal(common, _LOOKS)
    popularity = 1 / np.arange(10, _LOOKS + 10)
    own = rng.choice(_LOOKS, count, p=popularity / popularity.sum())
    return 0.5 * _normal(common, 1) + 0.7 * looks[own] + _normal(rng, count)


def views(persons: np.ndarray, seed: int) -> np.ndarray:
    return unit_rows(persons + 0.7 * _normal(np.random.default_rng(seed), len(persons)))


def _normal(rng: np.random.Generator, count: int) -> np.ndarray:
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(_WIDTH, _WIDTH)))[0]
    spectrum = np.arange(4, _WIDTH + 4) ** -0.4
    return rng.standard_normal((count, _WIDTH), "f") @ (spectrum[:, None] * axes).astype("f")


def fill(gallery: Gallery, rows) -> None:
    """Rows of a name, a camera and templates by cue."""
    made_by, rng = {c.name: c.fingerprint for c in gallery.pipeline.cues}, np.random.default_rng(0)
    for batch in batched(rows, 2000):
        records = [
            Record(
                *(name, rng.bytes(16).hex(), camera, time.time(), "made", None),
                {c: {"fingerprint": made_by[c]} | pack_template(t) for c, t in templates.items()},
            )
            for name, camera, templates in batch
        ]
        with gallery._database.writing() as connection:
            add_records(connection, records)


def sent(gallery: Gallery, vector: np.ndarray) -> TemplateSet:
    [cue] = [each for each in gallery.pipeline.cues if each.name == "clothing"]
    return TemplateSet(templates={"clothing": TemplateData.of(Template(vector), cue.fingerprint)})


@contextmanager
def _filled(location):
    persons = people(TEMPLATES // _EACH, 1)
    vectors = views(np.repeat(persons, _EACH, axis=0), 2)
    with Gallery(location) as gallery:
        rows = ((f"p{i // _EACH}", None, {"clothing": Template(v)}) for i, v in enumerate(vectors))
        show("storing them", seconds=seconds(lambda: fill(gallery, rows), 1))
        show("making the index", seconds=seconds(gallery.refresh, 1) + seconds(gallery.tidy, 1))
        yield gallery, vectors, views(persons[:: len(persons) // 512][:512], 3), len(persons) // 512


def top_ten(gallery: Gallery):
    """The product's shortlist, rescored from the stored templates. Gives row numbers."""
    [cue] = [each for each in gallery.pipeline.cues if each.name == "clothing"]
    backend, table = gallery._database.backend, templates

    with gallery._database.reading() as connection:
        [kind] = current_kinds(connection, [cue])

    def search(queries: np.ndarray) -> list[np.ndarray]:
        with gallery._database.reading() as connection:
            lists = backend.nearest(connection, Query(kind, unit_rows(queries), 20, False))
            own = among(table.c.observation_id, np.concatenate(lists))
            query = table.select().with_only_columns(table.c.observation_id, table.c.data)
            data = dict(connection.execute(query.where(own)).all())
        exact = (
            np.frombuffer(b"".join(map(data.get, ids)), "f").reshape(len(ids), -1) for ids in lists
        )
        return [i[highest(v @ q, 10)] - 1 for i, v, q in zip(lists, exact, queries, strict=True)]

    return search


def _recall(gallery: Gallery, vectors: np.ndarray, queries: np.ndarray) -> None:
    truth = [highest(vectors @ query, 10) for query in queries]
    found = top_ten(gallery)(queries)
    show("top ten", recall=np.mean([np.isin(a, b) for a, b in zip(truth, found, strict=True)]))


def _as_used(gallery: Gallery, location, queries: np.ndarray, step: int) -> None:
    probes = [sent(gallery, each) for each in queries[:256]]
    # Each is timed once, since the people on a shortlist stay in memory.
    rest = iter(probes[64:])
    alone = seconds(lambda: gallery.identify(next(rest)), 192)
    matches = []
    together = seconds(lambda: matches.extend(gallery.identify_many(probes[:64])), 1) / 64
    first = np.mean([m.candidates[0].identity == f"p{i * step}" for i, m in enumerate(matches)])
    show("identify, ms a probe", alone=1000 * alone, in_batches=1000 * together, right=first)
    newcomers = iter(enumerate(views(people(9, 4), 5)))

    def enroll_and_find() -> None:
        number, vector = next(newcomers)
        gallery.enroll(f"new {number}", probe := sent(gallery, vector))
        assert gallery.identify(probe).candidates[0].identity == f"new {number}"

    show("enrolling one, then finding them", ms=1000 * seconds(enroll_and_find, 9))
    command = [*REID, "identify", next(iter(dataset("viper").samples)).source, "-g", location]
    run = lambda: subprocess.run(command, check=True, capture_output=True)  # noqa: E731
    show("reid identify, from start to end", seconds=seconds(run))
    for label, name in (("forget, the first time", "p7"), ("forget", "p8"), ("forget", "p9")):
        _forgetting(label, gallery, location, name, probes[0])


def _forgetting(label: str, gallery: Gallery, location, name: str, probe: TemplateSet) -> None:
    """With the longest that another process's reading or writing has to wait meanwhile."""
    with GalleryAdmin(location) as other, ThreadPoolExecutor() as pool:
        forgetting = pool.submit(seconds, lambda: gallery.forget(name), 1)

        def longest(work) -> float:
            waits = [0.0]
            while wait([forgetting], 0.02).not_done:
                waits.append(seconds(work, 1))
            return max(waits)

        reads = pool.submit(longest, lambda: other.sightings("p1"))
        writes = longest(lambda: other.journal.record("benchmark", "write", (), ""))
        show(label, seconds=forgetting.result(), a_read_waits=reads.result(), a_write_waits=writes)
    show("  the next identify", seconds=seconds(lambda: gallery.identify(probe), 1))


def million() -> None:
    """seeded vectors in a SQLite gallery"""
    with tempfile.TemporaryDirectory() as folder:
        location = Path(folder, "g.db")
        with _filled(location) as (gallery, vectors, queries, step):
            _recall(gallery, vectors, queries)
            index = sum(each.stat().st_size for each in Path(folder).glob("*.index/*"))
            show("MB", index=index / 1e6, file=location.stat().st_size / 1e6)
            _as_used(gallery, location, queries, step)


def million_in_postgres() -> None:
    """the same vectors in PostgreSQL"""
    with postgres("shared_buffers=4GB", "max_wal_size=8GB") as server:
        location = server.new_database()
        with _filled(location) as (gallery, vectors, queries, step):
            _recall(gallery, vectors, queries)
            _as_used(gallery, location, queries, step)


def shortlists() -> None:
    """Market-1501 with two cues: rank-1 / named / strangers named, of everyone and of shortlists"""
    config = {"cues": {"clothing": {}, "stripes": {"use": "clothing", "preset": "classic"}}}
    described = describe(labelled := dataset("market1501"), config)
    [trial], samples = labelled.trials, labelled.samples
    # A fifth of the people are strangers. One camera of each gives the probes, and is not enrolled.
    absent = set(sorted({samples[i].person for i in trial.probes})[::5])
    shuffled = np.random.default_rng(0).permutation(trial.probes)[::-1]
    held = {samples[i].person: samples[i].camera for i in shuffled}
    is_held = {i: held.get(samples[i].person) == samples[i].camera for i in described.probes}
    probes = [i for i in trial.probes if is_held[i]]
    truth = np.array([samples[i].person for i in probes])
    is_known = ~np.isin(truth, list(absent))
    asked = [replace(described.probes[i], time=time.time()) for i in probes]

    def row(index: int) -> tuple:
        sample, results = samples[index], described.probes[index].results
        name = sample.person if int(sample.person) > 0 else f"distractor {index}"
        return name, sample.camera, {c: t for c, t in results.items() if isinstance(t, Template)}

    rows = [row(i) for i in trial.gallery if samples[i].person not in absent and not is_held[i]]
    for enrolled in ([each for each in rows if each[0].isdecimal()], rows):
        with tempfile.TemporaryDirectory() as at, Gallery(Path(at, "g.db"), config) as gallery:
            fill(gallery, enrolled)
            show("gallery", observations=len(enrolled), people=len({e[0] for e in enrolled}))
            finder = Identifier(gallery._database, gallery.pipeline)
            for label, match in (("everyone", finder.whole().match), ("shortlists", finder.named)):
                matches = [m for batch in batched(asked, 128) for m in match(batch, 1)]
                first = np.array([m.candidates[0].identity for m in matches]) == truth
                named = np.array([m.identity is not None for m in matches])
                shares = first[is_known], (first & named)[is_known], named[~is_known]
                show(label, *map(np.mean, shares))


PARTS = million, million_in_postgres, shortlists
