"""Holds back a routine erasure that would take most named people by surprise.

People who were enrolled together grow old together, and that must erase them. So the check asks
whether time has simply passed since the last run, or the setting or the clock has changed.
"""

from datetime import timedelta

import sqlalchemy as sa

from ..contracts.errors import GalleryError
from .database import Database
from .erasing import count_enrollments
from .journal import add_entries
from .settings import get_setting, set_setting

LAST_RUN = "retention"
"""The key of the setting that holds the last run's age and time."""
_SHORTEST_JUMP_SECONDS, _JUMP_SHARE = 120, 0.1


class RetentionHeldError(GalleryError):
    """A routine erasure would have taken most of the named people, and took nobody."""


def check_routine(database: Database, age: timedelta, now: float) -> None:
    """Notes this run, or raises `RetentionHeldError`."""
    with database.writing(affects_matching=False) as connection:
        held = _held(connection, age.total_seconds(), now)
    if held:
        raise RetentionHeldError(
            f"{database.label}: retention is on hold and has erased nothing: it would take "
            f"{held[0]} of the {held[1]} named people at once, after a change of the setting or "
            "the clock, or a long pause. If that is meant, run `reid gallery prune`"
        )


def end_hold(connection: sa.Connection, age: timedelta) -> None:
    """End a hold on retention, because someone has asked for that erasure or for more."""
    if (get_setting(connection, LAST_RUN) or {}).get("held", 0) >= age.total_seconds():
        set_setting(connection, LAST_RUN, None)


def _held(connection: sa.Connection, age: float, now: float) -> tuple[int, int] | None:
    last = get_setting(connection, LAST_RUN) or {"age": 0, "time": 0}
    longest_pause = max(_SHORTEST_JUMP_SECONDS, _JUMP_SHARE * age)
    if age < last["age"] or abs(now - last["time"]) > longest_pause:
        losing, named = count_enrollments(connection, now - age)
        # People who are enrolled during a hold must not end it by outnumbering the others.
        was_held = last.get("held") == age
        if 2 * losing > named or (was_held and losing):
            if not was_held:
                set_setting(connection, LAST_RUN, last | {"held": age})
                add_entries(connection, "retention", "hold", [None], f"{losing} of {named} people")
            return losing, named
    set_setting(connection, LAST_RUN, {"age": age, "time": now})
    return None
