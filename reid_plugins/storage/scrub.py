"""Zeroes the unused space in a SQLite file's pages, in place: `python scrub.py FILE`.

`secure_delete` zeroes a deleted row, but not the copies that moving rows between pages has left in
the middle of a page, nor what an aborted write has left on free pages. VACUUM clears those by
writing the whole file twice. This reads it once, by https://sqlite.org/fileformat.html, and
touches no byte that SQLite reads, so readers carry on and a kill does no harm.

It is a program of its own, since a process that closes a file loses all its POSIX locks on it. It
exits with 1 where the file needs VACUUM instead.
"""

import itertools
import mmap
import re
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing

_WAIT_FOR_LOCK_SECONDS = 600
_FACTS = "page_size page_count freelist_count auto_vacuum journal_mode user_version"
# A b-tree page starts with its type. Any other starts with a page number, and up to this many
# pages the first byte of that is no type.
_MOST_PAGES = 1 << 25
_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
_IS_B_TREE = re.compile(b"[%s]" % bytes(_HEADER_BYTES))
_Span = tuple[int, int]


def scrub(path: str) -> bool:
    """Says if it did."""
    # The connection is closed first, since closing either of the others takes its locks away.
    with (
        open(path, "r+b") as file,
        ExitStack() as mapped,
        closing(sqlite3.connect(path, _WAIT_FOR_LOCK_SECONDS, isolation_level=None)) as connection,
    ):
        connection.execute("BEGIN IMMEDIATE")
        size, pages, free, has_pointer_maps, journal, version = (
            connection.execute(f"PRAGMA {name}").fetchone()[0] for name in _FACTS.split()
        )
        # A file that is mostly free is better made smaller.
        if has_pointer_maps or journal == "wal" or not 2 * free < pages < _MOST_PAGES:
            return False
        data = mapped.enter_context(mmap.mmap(file.fileno(), pages * size, access=mmap.ACCESS_READ))
        has_reserved_bytes, unused = data[20], list(_free_pages(data, size, free))
        if has_reserved_bytes or len(unused) != free:
            return False
        zeros = bytes(size)
        for start, end in itertools.chain(unused, _gaps(data, size)):
            if not zeros.startswith(data[start:end]):
                file.seek(start)
                file.write(zeros[: end - start])
        file.flush()
        # A commit syncs the file, and makes other connections drop the pages that they hold.
        connection.execute(f"PRAGMA user_version = {version}")
        connection.execute("COMMIT")
    return True


def _gaps(data: mmap.mmap, size: int) -> Iterator[_Span]:
    """In each b-tree page, the space between the cells' pointers and the cells."""
    header = struct.Struct(">B2xHH").unpack_from
    for found in _IS_B_TREE.finditer(data[::size]):
        kind, cells, content = header(data, page := found.start() * size)
        start, end = _HEADER_BYTES[kind] + 2 * cells, content or 65536
        if start < end <= size:
            yield page + start, page + end


def _free_pages(data: mmap.mmap, size: int, count: int) -> Iterator[_Span]:
    """Each leaf of the freelist, and each trunk past its list of leaves."""
    [trunk] = struct.unpack_from(">I", data, 32)
    while trunk and count >= 0:
        trunk, leaves = struct.unpack_from(">II", data, page := (trunk - 1) * size)
        yield page + 8 + 4 * leaves, page + size
        for leaf in struct.unpack_from(f">{leaves}I", data, page + 8):
            yield (leaf - 1) * size, leaf * size
        count -= 1 + leaves


if __name__ == "__main__":
    sys.exit(not scrub(sys.argv[1]))
