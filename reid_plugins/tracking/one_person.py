"""A recording of one person as one observation."""

from collections import defaultdict
from collections.abc import Iterable

from ..contracts.observation import Observation
from ..contracts.sensor import Frame
from ..errors import InputError
from .appearance import Appearance
from .collecting import Collector

_MOST_PEOPLE = 50


def observe_one(
    followed: Iterable[tuple[Frame, list[Appearance]]], body: str | None
) -> Observation:
    collectors: dict[str, Collector] = defaultdict(Collector)
    others: dict[str, None] = {}
    first = None
    for frame, appearances in followed:
        first = first or frame
        for seen in appearances:
            if body in (None, seen.track):
                collectors[seen.track].add(frame.time, seen)
            elif len(others) < _MOST_PEOPLE:
                others[seen.track] = None
        if len(collectors) > _MOST_PEOPLE:
            break
    if first is None:
        raise InputError("the recording holds no frame")
    if not collectors:
        raise InputError(
            f"no body '{body}' in it, only {', '.join(others)}"
            if others
            else "no person found in it"
        )
    # Trackers see a person in a chair or a shadow now and then.
    longest = max(each.frames for each in collectors.values())
    people = {id_: c for id_, c in collectors.items() if c.frames >= min(15, 0.2 * longest)}
    if len(people) > 1:
        spans = (f"{id_} ({c.first:.1f}–{c.last:.1f} s)" for id_, c in people.items())
        raise InputError(
            f"it holds several people: {', '.join(spans)}; "
            "choose one with --body, or use `reid watch`"
        )
    [collector] = people.values()
    return collector.observation(first.started and first.started + collector.first)
