"""A vector cue's templates as int8 in memory-mapped files, beside a SQLite gallery.

The database is the truth. Whoever finds the files behind it brings them up to date, always inside
a transaction, during which SQLite lets nobody commit.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from ...contracts.arrays import Floats, Integers
from ..kinds import Mark, TemplateKind, is_of, template_kinds, unpacked_templates, written_after
from ..schema import templates
from .scan import CHUNK, Codes, nearest_rows, quantise

# A place with a zero id is free. A negative scale marks a sighting that is no reference.
_KEY = np.dtype([("written", "<i8"), ("id", "<i4"), ("scale", "<f4")])
_PRIME, _BYTES_AT_ONCE = 1_000_003, 1 << 24


class FileIndex:
    """The index files of one kind of template."""

    def __init__(self, folder: Path, kind: TemplateKind) -> None:
        self._folder, self._kind = folder, kind
        self._keys_file, self._codes_file = (folder / f"{_stem(kind)}.{e}" for e in ("keys", "i8"))
        self._revision: int | None = None
        self._mapped: tuple[int, int] | None = None
        self._codes: Codes = np.empty(0, np.int8)
        self._ids: Integers = np.empty(0, int)
        self._scales: Floats = np.empty(0, np.float32)

    def nearest(self, queries: Floats, count: int, sightings: bool) -> list[Integers]:
        """The observations with the highest cosines, for each query."""
        if not len(self._ids):
            return [self._ids] * len(queries)
        codes = self._codes.reshape(-1, queries.shape[1])[: len(self._ids)]
        scales = abs(self._scales) if sightings else self._scales.clip(0)
        return [self._ids[rows] for rows in nearest_rows(codes, scales, queries, count)]

    def update(self, connection: sa.Connection, revision: int) -> None:
        if revision == self._revision:
            return
        with _locked(self._folder):
            keys = self._read_keys()
            is_trusted = self._revision is not None and revision > self._revision
            if len(keys) and _last(keys)[0] <= revision:
                keys = self._append(connection, keys, _last(keys))
            if not (is_trusted and len(keys)) and _checksum(keys) != self._checksum(connection):
                keys = self.reconcile(connection)
            self._ids, self._scales = keys["id"].copy(), keys["scale"].copy()
            if len(keys):
                self._map()
        self._revision = revision

    def reconcile(self, connection: sa.Connection) -> NDArray[Any]:
        """Zeroes what the database no longer has, and adds what is missing here."""
        keys = self._read_keys()
        own = sa.select(
            *(sa.func.group_concat(c) for c in templates.c["observation_id", "written"])
        )
        texts = connection.execute(own.where(is_of(self._kind))).one()
        ids, written = (np.fromstring(text or "", np.int64, sep=",") for text in texts)
        wanted = np.full(max(ids.max(initial=0), keys["id"].max(initial=0)) + 1, -1)
        wanted[ids] = written
        is_gone = (wanted[keys["id"]] != keys["written"]) & keys.view(np.int64).reshape(-1, 2).any(
            1
        )
        if len(gone := np.flatnonzero(is_gone)):
            width = self._codes_file.stat().st_size // len(keys)
            keys = self._write(keys, gone, np.zeros((len(gone), width), np.int8), None)
        wanted[keys["id"]] = -1
        if len(missing := np.flatnonzero(wanted >= 0)):
            keys = self._append(connection, keys, (int(wanted[missing].min()), 0), wanted >= 0)
        return keys

    def _append(
        self, connection: sa.Connection, keys: NDArray[Any], after: Mark, only: Any = None
    ) -> NDArray[Any]:
        for page in written_after(connection, self._kind, after):
            if rows := [row for row in page if only is None or only[row.id]]:
                codes, scales = quantise(unpacked_templates(self._kind.cue, rows).unit)
                new = np.array([(r.written, r.id, 1 if r.is_reference else -1) for r in rows], _KEY)
                new["scale"] *= scales
                lacking = len(rows) - int(np.count_nonzero(keys["id"] == 0))
                keys = self._grown(keys, lacking, codes.shape[1]) if lacking > 0 else keys
                keys = self._write(keys, np.flatnonzero(keys["id"] == 0)[: len(rows)], codes, new)
        return keys

    def _grown(self, keys: NDArray[Any], more: int, width: int) -> NDArray[Any]:
        size = -(-(len(keys) + more) // CHUNK) * CHUNK
        for path, each in ((self._codes_file, width), (self._keys_file, _KEY.itemsize)):
            with _opened(path) as file:
                file.truncate(size * each)
        return np.concatenate([keys, np.zeros(size - len(keys), _KEY)])

    def _write(
        self, keys: NDArray[Any], places: Integers, codes: Codes, new: NDArray[Any] | None
    ) -> NDArray[Any]:
        """Write codes, and claim their keys first, so that an erasure can always find them."""
        if new is not None:
            claimed = np.zeros(len(places), _KEY)
            claimed["written"] = 1
            _write_rows(self._keys_file, places, claimed)
        _write_rows(self._codes_file, places, codes)
        keys[places] = 0 if new is None else new
        _write_rows(self._keys_file, places, keys[places])
        return keys

    def _read_keys(self) -> NDArray[Any]:
        """Files that do not fit each other, as after a kill while they grew, are made anew."""
        with contextlib.suppress(FileNotFoundError, ZeroDivisionError):
            keys = np.fromfile(self._keys_file, _KEY)
            width, rest = divmod(self._codes_file.stat().st_size, len(keys))
            if (
                not len(keys) % CHUNK
                and not rest
                and keys["id"].min() >= 0
                and width == self._kind.size
            ):
                return keys
        self._codes, self._mapped, self._ids = self._codes[:0].copy(), None, self._ids[:0]
        _discard(self._codes_file)
        return np.zeros(0, _KEY)

    def _map(self) -> None:
        status = self._codes_file.stat()
        if self._mapped != (status.st_ino, status.st_size):
            self._codes = np.asarray(np.memmap(self._codes_file, np.int8, "r"))
            self._mapped = status.st_ino, status.st_size

    def _checksum(self, connection: sa.Connection) -> tuple[int, int]:
        total = sa.func.total((templates.c.observation_id + templates.c.written) % _PRIME)
        query = sa.select(sa.func.count(), total).where(is_of(self._kind))
        count, total = connection.execute(query).one()
        return count, total


def sweep(connection: sa.Connection, folder: Path) -> None:
    """Remove from the index files whatever the database no longer has."""
    kinds = {_stem(kind): kind for kind in template_kinds(connection)}
    with _locked(folder):
        for file in folder.glob("*.i8"):
            if file.stem in kinds:
                FileIndex(folder, kinds[file.stem]).reconcile(connection)
            else:
                _discard(file)


def _discard(codes: Path) -> None:
    """Delete an index. Windows refuses while anyone has it mapped, and it is then emptied."""
    files = codes, codes.with_suffix(".keys")
    try:
        for path in files:
            path.unlink(missing_ok=True)
    except PermissionError:
        for path in files:
            with _opened(path) as file:
                for left in range(os.fstat(file.fileno()).st_size, 0, -_BYTES_AT_ONCE):
                    file.write(bytes(min(left, _BYTES_AT_ONCE)))
                file.flush()
                os.fsync(file.fileno())


def _stem(kind: TemplateKind) -> str:
    return hashlib.sha256(f"{kind.fingerprint} {kind.cue}".encode()).hexdigest()[:16]


def _last(keys: NDArray[Any]) -> Mark:
    written = keys["written"].max()
    return int(written), int(keys["id"][keys["written"] == written].max())


def _checksum(keys: NDArray[Any]) -> tuple[int, int]:
    return int(np.count_nonzero(keys["id"])), int(((keys["id"] + keys["written"]) % _PRIME).sum())


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    folder.mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder / "lock"):
        yield


def _opened(path: Path) -> BinaryIO:
    return open(path, "r+b", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o600))


def _write_rows(path: Path, places: Integers, rows: NDArray[Any]) -> None:
    """Not through the mapping, where a full disk would be a signal instead of an error."""
    breaks: Sequence[int] = (np.flatnonzero(np.diff(places) != 1) + 1).tolist()
    with _opened(path) as file:
        for first, run in zip(places[[0, *breaks]], np.split(rows, breaks), strict=True):
            file.seek(int(first) * rows[0].nbytes)
            file.write(run.tobytes())
        file.flush()
        os.fsync(file.fileno())
