"""Clearing a SQLite file in place, against a search of its bytes and SQLite's own checks."""

import random
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from helpers import crop, query, sqlite_only, stored_bytes
from reid_plugins.storage import sqlite
from reid_plugins.storage.scrub import scrub


def churned(seed, *settings):
    """An open file of rows that were added, grown and deleted at random."""
    rng, connection = random.Random(seed), sqlite3.connect("f.db", isolation_level=None)
    for setting in ("secure_delete = ON", "synchronous = OFF", "cache_size = 5000", *settings):
        connection.execute(f"PRAGMA {setting}")
    connection.executescript("CREATE TABLE t (name TEXT UNIQUE, data TEXT); BEGIN")
    for _ in range(6000):
        name = f"<{rng.randrange(4000):05}>"
        data = name * rng.choice([1, 1, 5, 20, 100, 900])
        connection.execute("REPLACE INTO t VALUES (?, ?)", (name, data))
    connection.execute("DELETE FROM t WHERE rowid % 4 = 0")
    connection.execute("COMMIT")
    return connection


def ghosts(connection):
    """Names that are in the file, but in no row."""
    live = {name.encode() for (name,) in connection.execute("SELECT name FROM t")}
    return set(re.findall(rb"<\d{5}>", Path("f.db").read_bytes())) - live


@pytest.mark.parametrize(("seed", "size"), list(enumerate([512, 4096, 4096, 65536])))
def test_only_what_was_deleted_goes(seed, size):
    with closing(churned(seed, f"page_size = {size}")) as connection:
        rows = connection.execute("SELECT * FROM t").fetchall()
        assert ghosts(connection)
        assert scrub("f.db")
        assert not ghosts(connection)
        # This connection held the old pages, and must not write them back.
        connection.execute("UPDATE t SET name = name || '.' WHERE rowid % 50 = 0")
        connection.execute("UPDATE t SET name = rtrim(name, '.') WHERE rowid % 50 = 0")
        assert not ghosts(connection)
    assert query("SELECT * FROM t", "f.db") == rows
    assert query("PRAGMA integrity_check", "f.db") == [("ok",)]


def test_what_an_aborted_write_left_on_free_pages_goes():
    with closing(churned(0)) as connection:
        assert scrub("f.db")
        connection.executescript("PRAGMA cache_size = 10; BEGIN")
        connection.execute("INSERT INTO t VALUES ('', ?)", ("<99999>" * 100_000,))
        connection.execute("ROLLBACK")
        assert ghosts(connection) == {b"<99999>"}
        assert scrub("f.db")
        assert not ghosts(connection)


@pytest.mark.parametrize("oddity", ["auto_vacuum = FULL", "journal_mode = WAL", "empty", "damaged"])
def test_an_unusual_file_is_left_to_vacuum(oddity):
    with closing(churned(0, *[oddity] * ("=" in oddity))) as connection:
        if oddity == "empty":
            connection.execute("DELETE FROM t")
    if oddity == "damaged":
        with open("f.db", "r+b") as file:
            file.seek(36)
            file.write((3).to_bytes(4))
    before = Path("f.db").read_bytes()
    assert not scrub("f.db")
    assert Path("f.db").read_bytes() == before


@sqlite_only
@pytest.mark.parametrize("can_start_python", [True, False])
def test_a_large_gallery_forgets_in_place(gallery, location, monkeypatch, can_start_python):
    monkeypatch.setattr(sqlite, "_SCRUBBED_FROM_BYTES", 0)
    if not can_start_python:
        monkeypatch.setattr("sys.executable", "missing")
    gallery.enroll("Quirinus", crop(30))
    size = Path(location).stat().st_size
    gallery.forget("Quirinus")
    assert (Path(location).stat().st_size == size) == can_start_python
    assert b"uirinus" not in stored_bytes(location)
    assert gallery.identify(crop(3, 5)).candidates[0].identity == "person-3"
