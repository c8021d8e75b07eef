"""Reads and writes partial scores as CSV, with the columns `probe,candidate,cue,score[,truth]`."""

import functools
import math
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from ..contracts.arrays import Floats
from ..contracts.errors import InputError
from ..io.outputs import replacing
from ..io.tables import ACTIVE, as_text, csv_writer, read_columns, to_numbers
from .described import DescribedSet
from .ranking import OnScores
from .score_table import ScoreTable

COLUMNS = ("probe", "candidate", "cue", "score")
_MOST_CELLS = 50_000_000


@contextmanager
def score_writer(path: str | os.PathLike[str], described: DescribedSet) -> Iterator[OnScores]:
    people = [as_text(sample.person) for sample in described.dataset.samples]

    def write(probes: Sequence[int], entries: Sequence[int], scores: Mapping[str, Floats]) -> None:
        order = np.argsort(described.people[list(entries)], kind="stable")
        starts = np.unique(described.people[list(entries)][order], return_index=True)[1]
        names = [people[entries[column]] for column in order[starts]]
        for cue, values in scores.items():
            if described.dataset.exclude_same_camera:
                own = described.people, described.cameras
                is_left_out = [each[list(probes)][:, None] == each[list(entries)] for each in own]
                values = np.where(np.logical_and(*is_left_out), np.nan, values)
            best = np.fmax.reduceat(values[:, order], starts, axis=1).tolist()
            for probe, row in zip(probes, best, strict=True):
                label, truth = as_text(described.probes[probe].source), people[probe]
                writer.writerows(
                    (label, name, as_text(cue), f"{score:.7g}", truth)
                    for name, score in zip(names, row, strict=True)
                    if not math.isnan(score)
                )

    with replacing(path) as partial, csv_writer(partial) as writer:
        writer.writerow((*COLUMNS, "truth"))
        yield write


def read_scores(paths: Iterable[str | os.PathLike[str]]) -> ScoreTable:
    """The rows of all the files, joined by the names of probes and candidates."""
    numbering: list[dict[str, int]] = [{}, {}, {}]
    files, truth = [], dict[str, str]()
    for path in map(str, paths):
        try:
            table, lines = read_columns(path, COLUMNS, ("truth",))
            values = to_numbers("score", table.pop("score"), lines)
            texts = {name: list(map(_plain, cells)) for name, cells in table.items()}
            for name in COLUMNS[:3]:
                if "" in texts[name]:
                    raise InputError(f"line {lines[texts[name].index('')]}: the {name} is missing")
            for probe, person, line in zip(
                texts["probe"], texts.get("truth", ()), lines, strict=False
            ):
                if person and truth.setdefault(probe, person) != person:
                    raise InputError(f"line {line}: this probe's truth was '{truth[probe]}' before")
            if not (is_usable := ~(abs(values) > 1e15)).all():
                raise InputError(f"line {lines[is_usable.argmin()]}: the score is out of range")
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        cells = tuple(
            np.array([known.setdefault(text, len(known)) for text in texts[name]])
            for known, name in zip(numbering, ("cue", "probe", "candidate"), strict=True)
        )
        spelt: dict[str, str] = {}
        for cue in numbering[0]:
            key = unicodedata.normalize("NFKC", cue).casefold().rstrip(".")
            if spelt.setdefault(key, cue) != cue:
                raise InputError(f"{path}: a cue is spelt both '{spelt[key]}' and '{cue}'")
        files.append((path, cells, values, lines))
        if math.prod(map(len, numbering)) > _MOST_CELLS:
            raise InputError(
                f"{path}: cues × probes × candidates is over the limit of {_MOST_CELLS:,}"
            )
    scores = np.full([len(each) for each in numbering], np.nan)
    for path, cells, values, lines in files:
        scores[cells] = np.where(np.isnan(scores[cells]), values, scores[cells])
        if (clashes := (scores[cells] != values) & np.isfinite(values)).any():
            raise InputError(
                f"{path}: line {lines[clashes.argmax()]}: this pair has two scores for one cue"
            )
    cues, probes, candidates = map(list, numbering)
    return ScoreTable(probes, candidates, dict(zip(cues, scores, strict=True)), truth)


@functools.lru_cache(4096)
def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell.strip().replace("\N{NO-BREAK SPACE}", " "))
    return text[1:] if text[:1] == "'" and text[1:].startswith(ACTIVE) else text
