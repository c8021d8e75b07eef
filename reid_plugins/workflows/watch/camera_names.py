"""Names for the cameras that the user has not named: no two sources get the same."""

import hashlib
import itertools
import logging
import os
from collections.abc import Sequence
from dataclasses import replace

from ...io.addresses import stream_of
from ...storage.visits import Visits
from .feeds import Feed

log = logging.getLogger(__name__)


def with_cameras(feeds: Sequence[Feed], visits: Visits) -> list[Feed]:
    """Name the feeds' cameras. A source keeps its name while the gallery has visits of it."""
    taken, names = {feed.name for feed in feeds if feed.camera}, dict[str, str]()
    for feed in feeds:
        if not feed.camera and (source := _resolved(feed)) not in names:
            # A number, since the folders above a file may name people who ask to be forgotten.
            numbered = (f"{feed.name}-{number}" for number in itertools.count(2))
            free = (each for each in itertools.chain([feed.name], numbered) if each not in taken)
            origin = stream_of(source) if "://" in source else source
            name = visits.claim_camera(free, hashlib.sha256(os.fsencode(origin)).hexdigest()[:16])
            if name != feed.name:
                log.warning("%s is camera '%s', as '%s' is another", feed.label, name, feed.name)
            names[source] = name
            taken.add(name)
    return [
        feed if feed.camera else replace(feed, assigned=names[_resolved(feed)]) for feed in feeds
    ]


def _resolved(feed: Feed) -> str:
    source = os.fspath(feed.source)
    return os.path.abspath(source) if os.path.exists(source) else source
