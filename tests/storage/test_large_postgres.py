"""A PostgreSQL gallery that has grown large: its partitions, its graphs, and erasing from them."""

import numpy as np
import pytest

import scale
from helpers import query, stored_bytes
from reid_plugins import Gallery, Template, unit_rows
from reid_plugins.storage.postgres import store

pytestmark = pytest.mark.parametrize("location", ["postgres"], indirect=True)
COUNT, CONFIG = 3000, {"cues": {"clothing": {}}}
SCHEMA = """SELECT tablename || indexname || replace(indexdef, ' ONLY', '') FROM pg_indexes
UNION SELECT conrelid::regclass || pg_get_constraintdef(oid) FROM pg_constraint
UNION SELECT concat(attrelid::regclass, attname, attnotnull, attcollation, attstattarget)
    FROM pg_attribute JOIN pg_class ON attrelid = oid WHERE attnum > 0 AND NOT attisdropped
    AND relkind = ANY('{r,p}')
UNION SELECT concat(table_name, grantee, privilege_type) FROM information_schema.table_privileges
UNION SELECT tablename || tableowner FROM pg_tables
UNION SELECT pg_get_serial_sequence('observations', 'id')"""


def filled(location, width=256):
    """A gallery with two templates of each person."""
    vectors = unit_rows(scale.views(scale.people(COUNT, 1), 2)[:, :width])
    rows = ((f"<{n // 2}>", None, {"clothing": Template(v)}) for n, v in enumerate(vectors))
    scale.fill(gallery := Gallery(location, CONFIG), rows)
    return gallery, vectors


@pytest.fixture(autouse=True)
def _soon_large(monkeypatch):
    monkeypatch.setattr(store, "LARGE_FROM", 1000)


def test_the_graph_finds_what_an_exact_search_does(location):
    gallery, vectors = filled(location)
    with gallery:
        gallery.tidy()
        # At this size the planner would rather sort.
        query(f"ALTER DATABASE {location.rpartition('/')[2]} SET random_page_cost = 0", location)
    with Gallery(location, CONFIG) as gallery:
        queries = scale.views(vectors[:40], 3)
        found = scale.top_ten(gallery)(queries)
        with gallery._database.reading() as connection:
            scans = "SELECT sum(pg_stat_get_xact_numscans(oid) + pg_stat_get_numscans(oid))"
            graph = "FROM pg_class WHERE relname ~ '^vectors.*references'"
            assert connection.exec_driver_sql(f"{scans} {graph}").scalar() == 40
    truth = np.argsort(-queries @ vectors.T)[:, :10]
    assert np.mean([np.isin(a, b) for a, b in zip(truth, found, strict=True)]) >= 0.99


@pytest.mark.parametrize("width", [20, 77, 256])
def test_no_copy_is_left_of_any_who_are_forgotten(location, width):
    gallery, vectors = filled(location, width)
    order = np.random.default_rng(width).permutation(COUNT // 2)
    with gallery:
        gallery.tidy()
        for start, end in ((0, 1), (1, 200), (200, 203), (203, COUNT // 2)):
            # These rows move, and leave a copy behind.
            query("UPDATE vectors SET is_reference = true WHERE observation_id % 40 = 0", location)
            gallery.forget(*(f"<{person}>" for person in order[start:end]))
            left, gone = stored_bytes(location), order[start:end][:40]
            pieces = np.concatenate([vectors[2 * gone], vectors[2 * gone + 1]])[:, -8:]
            for kind in ("<f2", "<f4"):
                assert not [each for each in pieces.astype(kind) if each.tobytes() in left]
                if end < len(order):
                    assert vectors[2 * order[end], -8:].astype(kind).tobytes() in left
            assert query("SELECT count(*) FROM stale", location) == [(0,)]


def test_splitting_keeps_rows_keys_owner_and_grants(location):
    owner, reader = (f"{role}_{location.rpartition('/')[2]}" for role in ("owner", "reader"))
    as_owner, as_reader = (location.replace("reid:", f"{role}:") for role in (owner, reader))
    query(
        f"""CREATE EXTENSION vector; CREATE ROLE {owner} LOGIN; CREATE ROLE {reader} LOGIN;
        GRANT CREATE ON SCHEMA public TO {owner}""",
        location,
    )
    gallery, vectors = filled(as_owner)
    query(f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {reader}", as_owner)
    rows = "SELECT * FROM observations JOIN templates ON id = observation_id ORDER BY id"
    schema, before = query(SCHEMA, location), query(rows, location)
    with gallery, Gallery(location, CONFIG) as superuser, Gallery(as_reader, CONFIG) as reading:
        superuser.tidy()
        assert query("SELECT count(*) > 0 FROM observations_3", location) == [(True,)]
        assert set(schema) <= set(query(SCHEMA, location))
        assert query(rows, location) == before
        gallery.forget("<5>")
        gallery.enroll("again", probe := scale.sent(gallery, vectors[10]))
        assert reading.identify(probe).candidates[0].identity == "again"


def test_a_table_that_cannot_be_split_is_left_as_it_is(location, caplog):
    gallery, _ = filled(location)
    query("CREATE VIEW mine AS SELECT * FROM kept", location)
    with gallery:
        gallery.tidy()
        gallery.tidy()
        gallery.forget("<5>")
    assert caplog.text.count("stay slow") == 1
    assert query("SELECT count(*) FROM observations", location) == [(COUNT - 2,)]
