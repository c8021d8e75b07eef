"""Queries on templates by kind: the cue and fingerprint that make them comparable."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from ..contracts.errors import GalleryError
from ..contracts.template import Template, Templates
from ..host.cues import ActiveCue
from ..io.packing import unpack_templates
from .schema import kept, observations, templates

_TEMPLATES_A_PAGE = 8192
_NEXT_KIND = sa.text(
    "SELECT fingerprint, cue FROM templates WHERE (fingerprint, cue) >= (:fingerprint, :cue) "
    "ORDER BY fingerprint, cue LIMIT 1"
)
_SIZE_OF_KIND = sa.text(
    "SELECT length(data) FROM templates WHERE fingerprint = :fingerprint AND cue = :cue "
    "AND written >= 0 ORDER BY written, observation_id LIMIT 1"
)
Mark = tuple[int, int]
"""A place in the order of writing: the revision, and the observation's id."""
BEGINNING: Mark = (0, 0)


class TemplateKind(NamedTuple):
    """Templates that can be compared with each other."""

    cue: str
    fingerprint: str
    size: int
    """How many numbers one of them has."""


def is_of(kind: TemplateKind, since: int = 0) -> sa.ColumnElement[bool]:
    """The condition for templates of one kind, written since a revision. An index answers it."""
    fingerprint, cue, written = templates.c["fingerprint", "cue", "written"]
    return (fingerprint == kind.fingerprint) & (cue == kind.cue) & (written >= since)


def stored_fingerprints(connection: sa.Connection) -> list[tuple[str, str]]:
    """Each cue and fingerprint that has a template or an abstention, by one look into the index."""
    found, least = [], {"fingerprint": "", "cue": ""}
    while row := connection.execute(_NEXT_KIND, least).first():
        found.append((row.cue, row.fingerprint))
        # With > in place of >=, SQLite would walk through all the equal rows.
        least = {"fingerprint": row.fingerprint, "cue": row.cue + "\x01"}
    return found


def template_kinds(connection: sa.Connection) -> list[TemplateKind]:
    """All the kinds that the gallery has templates of."""
    return [
        TemplateKind(cue, fingerprint, size // 4)
        for cue, fingerprint in stored_fingerprints(connection)
        if (size := connection.scalar(_SIZE_OF_KIND, {"cue": cue, "fingerprint": fingerprint}))
    ]


def current_kinds(connection: sa.Connection, cues: Sequence[ActiveCue]) -> list[TemplateKind]:
    """The kinds of templates that these cues have. Outdated ones raise `GalleryError`."""
    wanted = {cue.name: cue for cue in cues}
    found = [kind for kind in template_kinds(connection) if kind.cue in wanted]
    outdated = [kind for kind in found if kind.fingerprint != wanted[kind.cue].fingerprint]
    if not outdated:
        return found
    changed = [kind for kind in outdated if kind.fingerprint not in wanted[kind.cue].superseded]
    if not changed and (count := count_unkept(connection, cues)):
        raise GalleryError(
            f"the gallery's '{outdated[0].cue}' templates were made by an earlier release, and "
            f"{count} observation(s) have no kept copy to rebuild them from; nothing was deleted. "
            "Go on with that release, or run `reid gallery reindex --drop-unkept`, which erases "
            "their outdated templates, and enroll their files again"
        )
    raise GalleryError(
        f"the gallery's '{(changed or outdated)[0].cue}' templates were made with other options or "
        "weights than this configuration's: use the one they were enrolled with, or run "
        "`reid gallery reindex` with this one"
    )


def is_current(cues: Sequence[ActiveCue]) -> sa.ColumnElement[bool]:
    cue, fingerprint = templates.c["cue", "fingerprint"]
    return sa.or_(*((cue == each.name) & (fingerprint == each.fingerprint) for each in cues))


def is_stranded(cues: Sequence[ActiveCue]) -> sa.ColumnElement[bool]:
    """The condition for outdated templates with no kept observation to rebuild them from."""
    is_kept = sa.exists().where(kept.c.observation_id == templates.c.observation_id)
    return templates.c.cue.in_([cue.name for cue in cues]) & ~is_current(cues) & ~is_kept


def count_unkept(connection: sa.Connection, cues: Sequence[ActiveCue]) -> int:
    """Count the observations that have an outdated template and no kept copy."""
    query = sa.select(sa.func.count(templates.c.observation_id.distinct()))
    return connection.scalar(query.where(is_stranded(cues), templates.c.data.is_not(None))) or 0


def written_after(
    connection: sa.Connection, kind: TemplateKind, mark: Mark
) -> Iterator[Sequence[Any]]:
    """Pages of templates, in the order of writing."""
    written, id_ = templates.c["written", "observation_id"]
    query = sa.select(
        *observations.c["id", "is_reference"], written, *templates.c["quality", "shape", "data"]
    ).join_from(templates, observations)
    query = query.where(templates.c.fingerprint == kind.fingerprint, templates.c.cue == kind.cue)
    query = query.order_by(written, id_).limit(
        max(64, _TEMPLATES_A_PAGE * 256 // max(256, kind.size))
    )
    while page := connection.execute(
        query.where(
            sa.tuple_(written, id_) >= sa.tuple_(sa.literal(mark[0], sa.BigInteger), mark[1] + 1)
        )
    ).all():
        yield page
        mark = page[-1].written, page[-1].id


def example_template(connection: sa.Connection, kind: TemplateKind) -> Template:
    query = sa.select(*templates.c["quality", "shape", "data"]).where(is_of(kind)).limit(1)
    return unpacked_templates(kind.cue, connection.execute(query).all())[0]


def unpacked_templates(cue: str, rows: Sequence[Any]) -> Templates:
    try:
        return unpack_templates(rows)
    except (ValueError, TypeError, AttributeError) as error:
        raise GalleryError(
            f"a '{cue}' template is damaged ({error}): run `reid gallery reindex --all`"
        ) from None
