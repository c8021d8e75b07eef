"""The gallery's own state: its revision numbers, and its settings such as the calibration."""

from typing import Any

import sqlalchemy as sa

from ..scoring.calibrating import SiteCalibration
from .schema import revision, settings

CALIBRATION, CALIBRATED = "calibration", "calibrated"
"""The keys of the site's calibration, which may be large, and of the revision that wrote it."""


def state_of(connection: sa.Connection) -> Any:
    return connection.execute(sa.select(revision)).one()


def get_setting(connection: sa.Connection, key: str) -> Any:
    return connection.scalar(sa.select(settings.c.value).filter_by(key=key))


def set_setting(connection: sa.Connection, key: str, value: object) -> None:
    """Store a setting as JSON, or with None remove it."""
    connection.execute(settings.delete().filter_by(key=key))
    if value is not None:
        connection.execute(settings.insert().values(key=key, value=value))


def read_calibration(connection: sa.Connection) -> SiteCalibration:
    return SiteCalibration.model_validate(get_setting(connection, CALIBRATION) or {})


def write_calibration(connection: sa.Connection, site: SiteCalibration | None) -> None:
    """Store the site's calibration, or with None remove it."""
    set_setting(connection, CALIBRATION, site.model_dump() if site else None)
    set_setting(connection, CALIBRATED, state_of(connection).number)
