"""The service's tokens. Only their hashes are stored."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from ..contracts.errors import GalleryError, NotFoundError, unknown_name
from ..io.names import clean_name
from .database import Database
from .schema import tokens

Role = Literal["read", "admin"]


@dataclass(frozen=True)
class Holder:
    name: str
    role: Role
    made: float


def digest_of(token: str) -> str:
    """The hash under which a token is stored. A token is random, so a fast hash is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    """The tokens that give access to the service."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def holders(self) -> dict[str, Holder]:
        """The name and role behind each token, by the token's hash."""
        with self._database.reading() as connection:
            rows = connection.execute(sa.select(tokens).order_by(tokens.c.name))
            return {row.digest: Holder(row.name, row.role, row.made) for row in rows}

    def add(self, name: str, role: Role) -> str:
        """Make a token, and give it. It cannot be shown again."""
        name = clean_name(name)
        with self._database.writing(affects_matching=False) as connection:
            if connection.scalar(sa.select(tokens.c.name).filter_by(name=name)):
                raise GalleryError(f"there is a token called '{name}' already: revoke it first")
            return _add(connection, name, role)

    def make_first(self) -> dict[str, str]:
        """Make a token of each role, unless there is any token already."""
        with self._database.writing(affects_matching=False) as connection:
            if connection.scalar(sa.select(tokens.c.name).limit(1)):
                return {}
            return {
                "admin": _add(connection, "admin", "admin"),
                "read": _add(connection, "read", "read"),
            }

    def revoke(self, name: str) -> None:
        """Delete a token, by its name."""
        with self._database.writing(affects_matching=False) as connection:
            if not connection.execute(tokens.delete().filter_by(name=clean_name(name))).rowcount:
                known = connection.scalars(sa.select(tokens.c.name))
                raise NotFoundError(unknown_name("token", name, known))


def _add(connection: sa.Connection, name: str, role: Role) -> str:
    token = f"reid_{secrets.token_hex(24)}"
    row = {"name": name, "role": role, "digest": digest_of(token), "made": time.time()}
    connection.execute(tokens.insert().values(row))
    return token
