"""One malformed template would stop its cue for everyone, so those from outside are tried first."""

import functools

from ..contracts.template import Template, Templates
from ..contracts.template_set import TemplateSet
from ..cues import ActiveCue
from ..errors import InputError
from ..pipeline import Pipeline
from ..scoring.entries import checked_scores
from . import store
from .database import Database


def check_sent(database: Database, pipeline: Pipeline, sent: TemplateSet) -> None:
    with database.reading() as connection:
        kinds = store.current_kinds(connection, pipeline.cues)
        stored = {k.cue: store.example(connection, k) for k in kinds if k.cue in sent.templates}
    for cue in (cue for cue in pipeline.cues if cue.name in sent.templates):
        template, usual = sent.templates[cue.name].template(), stored.get(cue.name) or _sample(cue)
        if usual and not _is_like(cue, template, usual):
            raise InputError(
                f"{sent.source}: its '{cue.name}' template, of shape {list(template.data.shape)}, "
                f"cannot be compared with that cue's own, of shape {list(usual.data.shape)}"
            )


@functools.lru_cache(64)
def _sample(cue: ActiveCue) -> Template | None:
    from ..testing.samples import sample_observations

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
