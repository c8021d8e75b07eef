"""Galleries too large to match whole. The threshold is lowered, so that they can be small."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
import sqlalchemy
from hypothesis import given
from hypothesis import strategies as st

import scale
from helpers import host_with, query, sqlite_only, stored_bytes
from reid_plugins import Calibration, Cue, Gallery, Observation, ReadOptions, Template, unit_rows
from reid_plugins.perception.pipeline import Job
from reid_plugins.storage import database, sampling
from reid_plugins.storage.index import scan
from reid_plugins.storage.index.files import FileIndex
from reid_plugins.workflows.enroll import record_of

PEOPLE, NOW = 600, 1.8e9


class Numbers(Cue):
    calibration = Calibration(mean=0, deviation=0.15, separation=6)

    def describe(self, observations):
        return [Template(each.crops[0][0].ravel() - 128.0) for each in observations]


class Distances(Cue):
    calibration = Calibration(mean=-290, deviation=30, separation=5)

    def describe(self, observations):
        return [Template(each.crops[0][1].ravel()) for each in observations]

    def compare(self, probes, gallery):
        return -np.linalg.norm(probes.data[:, None] - gallery.data, axis=2)


def seen(person, view=0):
    own, rng = np.random.default_rng(person), np.random.default_rng([person, view])
    pixels = own.normal(128, 30, (2, 16, 3)) + rng.normal(0, 8, (2, 16, 3))
    return Observation(crops=[pixels.clip(0, 255).astype(np.uint8)], time=NOW)


def opened(location, *cues):
    config = {"cues": {name: {} for name in cues or ("numbers", "distances")}, "shortlist": 20}
    return Gallery(location, config, host=host_with(numbers=Numbers, distances=Distances))


def first(gallery, person):
    return gallery.identify(seen(person, 9)).candidates[0].identity


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    with opened(path := tmp_path_factory.mktemp("large") / "g.db") as gallery:
        for person in range(PEOPLE):
            gallery.enroll(f"p{person}", *(seen(person, view) for view in range(1 + person % 3)))
    return path


@pytest.fixture
def large(export, location, monkeypatch):
    monkeypatch.setattr(sampling, "WHOLE_UP_TO", 200)
    monkeypatch.setattr(sampling, "_FEWEST_PEOPLE", 100)
    monkeypatch.setattr("reid_plugins.storage.postgres.store.LARGE_FROM", 1000)
    monkeypatch.setattr("reid_plugins.storage.sqlite._SCRUBBED_FROM_BYTES", 0)
    with opened(location) as gallery:
        gallery.import_from(export)
        yield gallery


@given(st.integers(0, 99), st.integers(1, 70), st.integers(1, 5), st.integers(1, 30))
def test_the_scan_finds_the_highest_dot_products(seed, width, queries, count):
    rng = np.random.default_rng(seed)
    codes, scales = scan.quantise(rng.standard_normal((2 * scan.CHUNK, width), "f"))
    scales[rng.random(len(scales)) < 0.3] = 0
    asked = rng.standard_normal((queries, width), "f")
    exact = codes * scales[:, None] @ asked.T
    for rows, own in zip(scan.nearest_rows(codes, scales, asked, 3 * count), exact.T, strict=True):
        assert scales[rows].all()
        np.testing.assert_allclose(np.sort(own[rows])[-count:], np.sort(own)[-count:], rtol=1e-2)


def test_the_product_is_made_of_this_source():
    source = """<ir_version: 8, opset_import: ["" : 13]>
    product (uint8[n, d] rows, int8[d, q] by) => (float[n, q] dots) <uint8 zero = {128}> {
        whole = MatMulInteger(rows, by, zero)
        dots = Cast<to = 1>(whole)
    }"""
    assert onnx.load(Path(scan.__file__).with_name("product.onnx")) == onnx.parser.parse_model(
        source
    )


@pytest.mark.parametrize("cues", [("numbers",), ("distances",), ("numbers", "distances")])
def test_shortlists_decide_as_everyone_would(large, location, cues, monkeypatch):
    probes = [seen(person, 9) for person in range(PEOPLE - 50, PEOPLE + 50)]
    with opened(location, *cues) as gallery:
        listed, alone = list(gallery.identify_many(probes)), gallery.identify(probes[7])
        assert (gallery._identifier._view.everyone, gallery._identifier._view.named) == (
            None,
            PEOPLE,
        )
    monkeypatch.setattr(sampling, "WHOLE_UP_TO", 10**6)
    with opened(location, *cues) as gallery:
        whole = list(gallery.identify_many(probes))
    assert alone.candidates[0].evidence == pytest.approx(listed[7].candidates[0].evidence, abs=1e-2)
    assert [m.candidates[0].identity for m in listed[:50]] == [f"p{p}" for p in range(550, 600)]
    assert all(len({each.identity for each in m.candidates}) == 5 for m in listed)
    assert sum(a.identity == b.identity for a, b in zip(listed, whole, strict=True)) >= 90
    assert sum(each.identity is not None for each in listed[50:]) <= 2
    pairs = zip(listed[:50], whole, strict=False)
    assert (
        np.median([abs(a.candidates[0].evidence / b.candidates[0].evidence - 1) for a, b in pairs])
        < 0.15
    )


def test_an_enrollment_rebuilds_nothing(large, location, monkeypatch):
    assert first(large, 5) == "p5"
    view = large._identifier._view
    monkeypatch.delattr(FileIndex, "reconcile")
    with opened(location) as other:
        other.enroll("new", seen(1000))
        other.enroll("p5", seen(2000))
        assert first(other, 1000) == "new"
    assert (first(large, 1000), first(large, 2000)) == ("new", "p5")
    assert large._identifier._view is view


def test_someone_forgotten_is_gone_from_every_process_and_file(large, location):
    assert first(large, 3) == "p3"
    vector = seen(3).crops[0][0].ravel() - 128.0
    unit = unit_rows(vector[None].astype("f"))
    indexed = (unit.astype("<f2") if "://" in location else scan.quantise(unit)[0]).tobytes()
    assert indexed in stored_bytes(location)
    with opened(location) as other:
        other.forget("p3")
    left = stored_bytes(location)
    assert indexed not in left
    assert vector.astype("<f4").tobytes() not in left
    assert "p3" not in [each.identity for each in large.identify(seen(3), top=100).candidates]
    large.enroll("next", seen(1000))
    assert (first(large, 1000), first(large, 4)) == ("next", "p4")


def test_a_sighting_is_searched_but_not_matched_against(large):
    [item] = large.pipeline.run([Job(seen(1000), ReadOptions(), "p8")])
    record = replace(record_of(item, large.pipeline, NOW), is_reference=False)
    sighting = large._visits.add(record, is_new=False)
    assert large.identify(seen(1000, 1)).identity is None
    assert sighting in [each.id for _, each in large.search(seen(1000, 1)).found]


def test_a_confirmed_probe_is_matched_against(large):
    large.enroll("twin", seen(6))
    match, sighting = large.identify_or_ask(seen(6, 7))
    assert {each.identity for each in match.candidates[:2]} == {"p6", "twin"}
    assert large.identify(seen(6, 7)).candidates[0].identity in ("p6", "twin")
    large.reviews.confirm(sighting, "p6")
    best = {each.identity: each for each in large.identify(seen(6, 7)).candidates}["p6"]
    assert best.cues["numbers"].score == pytest.approx(1, abs=1e-3)


@sqlite_only
@pytest.mark.parametrize("harm", ["restored", "cut", "zeroed", "removed"])
def test_an_index_that_does_not_fit_its_gallery_mends_itself(large, location, harm):
    large.refresh()
    shutil.copy(location, "backup.db")
    [keys], [codes] = (Path().glob(f"{location}.index/*.{each}") for each in ("keys", "i8"))
    assert keys.parent.stat().st_mode & 0o077 == codes.stat().st_mode & 0o077 == 0
    if harm == "restored":
        large.forget(*(f"p{person}" for person in range(20)))
        large.enroll("new", seen(1000))
        large.refresh()
        shutil.copy("backup.db", location)
    elif harm == "cut":
        codes.write_bytes(codes.read_bytes()[:1000])
    elif harm == "zeroed":
        keys.write_bytes(bytes(1600) + keys.read_bytes()[1600:])
    else:
        shutil.rmtree(keys.parent)
    with opened(location, "numbers") as again:
        again.enroll("later", seen(2000))
        assert [first(again, person) for person in range(20)] == [f"p{n}" for n in range(20)]
        assert first(again, 2000) == "later"


@sqlite_only
def test_a_gallery_that_may_only_be_read_is_matched_from_memory(large, location, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    assert first(large, 5) == "p5"
    assert not Path(f"{location}.index").exists()


def test_a_slow_gallery_puts_off_routine_rewrites_but_never_forget(large, location, monkeypatch):
    monkeypatch.setattr(database, "_SLOW_REWRITE_SECONDS", 0)
    monkeypatch.setattr(database, "_REST", 1e6)
    large.forget("p1")
    large.rename("p2", "other")
    assert query("select rewrite_due > 0 from revision", location) == [(True,)]
    large.forget("p3")
    assert query("select rewrite_due from revision", location) == [(None,)]


def test_the_sql_for_a_probe_does_not_grow_with_the_people():
    """In steps of SQLite's virtual machine, which a query that scans would multiply."""
    steps = []
    for count in (2500, 10_000):
        vectors = scale.views(scale.people(count, 1), 2)
        with Gallery(f"{count}.db", {"cues": {"clothing": {}}}) as gallery:
            rows = ((f"p{n}", None, {"clothing": Template(v)}) for n, v in enumerate(vectors))
            scale.fill(gallery, rows)
            gallery.identify(scale.sent(gallery, vectors[0]))
            steps.append([])
            count_steps = lambda own, *_: own.set_progress_handler(lambda: steps[-1].append(1), 10)  # noqa: E731
            sqlalchemy.event.listen(gallery._database.backend.engine, "checkout", count_steps)
            assert gallery.identify(scale.sent(gallery, vectors[1])).identity == "p1"
    assert 0 < len(steps[1]) < 1.5 * len(steps[0])


@sqlite_only
def test_an_index_that_windows_will_not_delete_is_emptied(large, location, monkeypatch):
    assert first(large, 3) == "p3"
    files, unlink = list(Path().glob("*/*.i8")), Path.unlink

    def refuse_if_mapped(path, **options):
        if str(path.absolute()) in Path("/proc/self/maps").read_text():
            raise PermissionError
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", refuse_if_mapped)
    query("DELETE FROM templates", location)
    with opened(location) as other:
        other.forget("p3")
    assert files
    assert not any(any(each.read_bytes()) for each in files)
