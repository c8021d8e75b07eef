"""Checks templates from edge devices, since one malformed template would stop its cue for all."""

import functools

from ..contracts.errors import InputError
from ..contracts.template import Template, Templates
from ..contracts.template_set import TemplateSet
from ..evaluation.samples import sample_observations
from ..host.cues import ActiveCue, checked_scores
from ..perception.pipeline import Pipeline
from ..storage.database import Database
from ..storage.kinds import current_kinds, example_template


def check_received(database: Database, pipeline: Pipeline, given: TemplateSet) -> None:
    with database.reading() as connection:
        kinds = current_kinds(connection, pipeline.cues)
        stored = {k.cue: example_template(connection, k) for k in kinds if k.cue in given.templates}
    for cue in (cue for cue in pipeline.cues if cue.name in given.templates):
        template, usual = (
            given.templates[cue.name].template(),
            stored.get(cue.name) or _sample(cue),
        )
        if usual and not _is_like(cue, template, usual):
            raise InputError(
                f"{given.source}: its '{cue.name}' template, of shape {list(template.data.shape)}, "
                f"cannot be compared with that cue's own, of shape {list(usual.data.shape)}"
            )


@functools.lru_cache(64)
def _sample(cue: ActiveCue) -> Template | None:
    results = (cue.describe([observation])[0] for _, observation in sample_observations())
    return next((each for each in results if isinstance(each, Template)), None)


def _is_like(cue: ActiveCue, template: Template, usual: Template) -> bool:
    """A cue that must be fitted before it compares is judged by the shape alone."""
    if _compares(cue, Templates([usual])):
        return _compares(cue, Templates([usual, template]))
    return template.data.shape == usual.data.shape


def _compares(cue: ActiveCue, templates: Templates) -> bool:
    try:
        checked_scores(cue.cue, templates, templates)
    except Exception:
        return False
    return True
