"""Parses and formats times. Inside the program, a time is seconds since 1970."""

import numbers
import re
import time
from datetime import UTC, date, datetime, tzinfo

from ..contracts.errors import ConfigError

Moment = datetime | date | str | float
Span = tuple[float | None, float | None]
"""From and until, in seconds since 1970; None for no bound."""
_END = 1e11
# As text, a shorter number is a year, a date or a time of day: 2025, 20250301, 0930.
_LEAST_UNIX_DIGITS = 9


def seconds_of(moment: Moment) -> float:
    """Parse a datetime, a date, ISO 8601 or Unix seconds. With no zone, it is local time."""
    try:
        readings = sorted(_readings(moment))
    except (ValueError, OverflowError, OSError):
        readings = [-1]
    if not all(0 <= each < _END for each in readings):
        raise ConfigError(
            f"the time '{moment}' is neither like 2025-03-01T09:30 nor Unix seconds like 1740821400"
        )
    if len(readings) > 1:
        choice = " or ".join(str(when(each)) for each in readings)
        raise ConfigError(f"the time '{moment}' falls in a change of the clocks: give {choice}")
    return readings[0]


def span_of(since: Moment | None, until: Moment | None) -> Span:
    """Parse the ends of a search."""
    begin, end = (None if each is None else _bound_of(each) for each in (since, until))
    if begin is not None and end is not None and begin >= end:
        raise ConfigError(f"since, {when(begin)}, must be before until, {when(end)}")
    return begin, end


def _bound_of(moment: Moment) -> float:
    """Like `seconds_of`, but "09:00" is today's, and "2h" two hours ago."""
    text = str(moment).strip()
    if clock := re.fullmatch(r"(\d\d?)((?::\d\d){1,2})", text):
        return seconds_of(f"{date.today()}T{clock[1]:0>2}{clock[2]}")
    if re.fullmatch(r"[\d.]+ ?[a-z]+", text):
        # Only here, since `reid --help` imports this file and needs no pydantic.
        from ..host.config import parse_duration

        return max(0.0, time.time() - parse_duration(text).total_seconds())
    return seconds_of(moment)


def _readings(moment: Moment) -> set[float]:
    """The moments that it may mean: two, for a local time that comes twice or never."""
    if isinstance(moment, datetime):
        return {moment.timestamp()}
    whole = (text := str(moment).strip()).partition(".")[0]
    if isinstance(moment, numbers.Real) or (whole.isdecimal() and len(whole) >= _LEAST_UNIX_DIGITS):
        return {float(text)}
    return {datetime.fromisoformat(text).replace(fold=fold).timestamp() for fold in (0, 1)}


def when(
    seconds: float | None, precision: str = "seconds", zone: tzinfo | None = None
) -> str | None:
    """Format a time as ISO 8601, by default in the local zone."""
    if seconds is None:
        return None
    return datetime.fromtimestamp(seconds, UTC).astimezone(zone).isoformat(timespec=precision)


def how_long(seconds: float) -> str:
    """A duration as people say it, such as "45 s" or "2 min 5 s"."""
    minutes, rest = divmod(round(seconds), 60)
    parts = (minutes // 60, "h"), (minutes % 60, "min"), (rest * (minutes < 60), "s")
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 s"
