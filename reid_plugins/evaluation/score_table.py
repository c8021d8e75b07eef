"""Partial scores by cue, probe and candidate, with the checks that other systems' scores need."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..contracts.arrays import Floats
from ..contracts.errors import InputError

log = logging.getLogger(__name__)
# In standard errors: how far under the middle true matches must rank to show a distance.
_SURELY_LOW = 2.5


@dataclass(frozen=True)
class ScoreTable:
    probes: list[str]
    candidates: list[str]
    scores: dict[str, Floats]
    """For each cue, probes × candidates; NaN where there is none."""
    truth: dict[str, str]
    """Who a probe really is, where that is known."""

    @classmethod
    def of_matrices(
        cls,
        matrices: Mapping[str, ArrayLike],
        probes: Sequence[str] | None,
        candidates: Sequence[str] | None,
        truth: Sequence[str | None] | None,
    ) -> Self:
        """A data frame brings its own names, by which it is lined up with the others."""
        if not matrices:
            raise InputError("there are no scores to fuse")
        named = {cue: _named(cue, each, probes, candidates) for cue, each in matrices.items()}
        bare = {np.shape(each) for each in matrices.values() if not hasattr(each, "columns")}
        if len(bare) > 1:
            raise InputError(f"the cues' matrices do not line up: their shapes are {sorted(bare)}")
        rows, columns = (
            {
                name: at
                for at, name in enumerate(dict.fromkeys(n for e in named.values() for n in e[k]))
            }
            for k in (1, 2)
        )
        scores = {cue: np.full((len(rows), len(columns)), np.nan) for cue in named}
        for cue, (values, own, theirs) in named.items():
            scores[cue][np.ix_([rows[n] for n in own], [columns[n] for n in theirs])] = values
        labelled = list(rows) if probes is None else list(map(str, probes))
        if truth is not None and len(truth) != len(labelled):
            raise InputError(f"there are {len(labelled)} probes, but the truth of {len(truth)}")
        known = zip(labelled, () if truth is None else truth, strict=False)
        return cls(
            list(rows), list(columns), scores, {p: str(t) for p, t in known if t is not None}
        )

    def check_names(self) -> None:
        """Refuse names that differ from cue to cue: nothing would be fused, and nothing said."""
        for axis, kind, names in ((1, "probe", self.probes), (0, "candidate", self.candidates)):
            by_cue = np.array([np.isfinite(each).any(axis=axis) for each in self.scores.values()])
            for row, cue in enumerate(self.scores):
                own, others = by_cue[row], np.delete(by_cue, row, axis=0).any(axis=0)
                ours = {_plain(names[n]): names[n] for n in np.flatnonzero(own & ~others)}
                theirs = {_plain(names[n]): names[n] for n in np.flatnonzero(others & ~own)}
                twins = [(ours[key], theirs[key]) for key in ours if key in theirs]
                if twins or 2 * (own & others).sum() < min(own.sum(), others.sum()):
                    first, second = twins[0] if twins else (min(e.values()) for e in (ours, theirs))
                    raise InputError(
                        f"the {kind} names do not line up between the cues: '{cue}' has "
                        f"'{first}', and the others have '{second}'"
                    )

    def as_similarities(self) -> Self:
        """With the sign turned of each cue by which true matches score lowest."""
        truth = np.array([self.truth.get(probe, "") for probe in self.probes])
        rows, columns = np.nonzero(truth[:, None] == np.array(self.candidates))
        scores = dict(self.scores)
        for cue, values in self.scores.items():
            gaps = np.sign(values[rows, columns][:, None] - values[rows])
            # From -1 for a match that scores under all other candidates to 1; by chance, uniform.
            ranks = np.nansum(gaps, axis=1) / (np.isfinite(gaps).sum(axis=1) - 1).clip(1)
            if ranks.sum() < -_SURELY_LOW * np.sqrt(max(1, int(np.count_nonzero(ranks))) / 3):
                log.warning("cue '%s' is taken as a distance: true matches score lowest", cue)
                scores[cue] = -values
        return replace(self, scores=scores)


def _named(
    cue: str, matrix: Any, probes: Sequence[str] | None, candidates: Sequence[str] | None
) -> tuple[Floats, list[str], list[str]]:
    try:
        values = np.array(matrix, float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 2 or not values.size or (abs(values) > 1e15).any():
        raise InputError(f"'{cue}' must be a matrix of probes × candidates, with NaN for no score")
    given = (matrix.index, matrix.columns) if hasattr(matrix, "columns") else (probes, candidates)
    rows, columns = (
        list(map(str, range(size) if names is None else names))
        for names, size in zip(given, values.shape, strict=True)
    )
    if (len(set(rows)), len(set(columns))) != values.shape or len(rows + columns) != sum(
        values.shape
    ):
        raise InputError(f"'{cue}' has the shape {values.shape}, but not as many different names")
    return values, rows, columns


def _plain(name: str) -> str:
    """Without the differences that two systems make of one name: case, suffix and padding."""
    return re.sub(r"\.[a-z]\w{1,3}$|(?<!\d)0+(?=\d)|[\s_-]", "", name.casefold())
