"""The whole job, through the same calls as a user's own program would make."""

import random
import tempfile
import time
from pathlib import Path

from reid_plugins import Gallery, Match, Run, check_outputs, match_page, write_private

# About as many as it takes to learn what all the people of a site have in common.
_ENROLLED, _STRANGERS, _WALKERS = 12, 3, 10_000
_HOUR, _WEEK = 3600, 7 * 86400
# How each of those who come back does so, and how long after the enrollment.
_RETURNS = (
    ("an hour later", "", _HOUR),
    ("a week later, in other clothes", "&outfit=1", _WEEK),
    ("in the dark", "&dark=true", _HOUR),
) * 3


def run_demo(run: Run, out: Path, seed: int) -> None:
    check_outputs([(out / "index.html", "HTML")], named_by_user=False)
    began, walkers = (
        time.time() - _WEEK,
        random.Random(seed).sample(range(_WALKERS), _ENROLLED + _STRANGERS),
    )
    visits = [(person, *how) for person, how in zip(walkers, _RETURNS, strict=False)]
    visits += [(person, "a stranger", "", _HOUR) for person in walkers[_ENROLLED:]]
    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder, "demo.db"), run.config, host=run.host) as gallery,
    ):
        for index in run.track(range(_ENROLLED), "Enrolling"):
            walk = f"simulator:people={walkers[index]}&fps=12"
            gallery.enroll(f"walker-{walkers[index]}", walk, camera="entrance", time=began)
        seen = []
        for index in run.track(range(len(visits)), "Identifying"):
            person, how, extra, later = visits[index]
            probe = gallery.pipeline.observe(f"simulator:people={person}&camera=2&fps=12{extra}")
            probe = probe.stamped("hall", began + later, f"walker-{person}, {how}")
            seen.append((probe, gallery.identify(probe, top=3)))
        matches = [match for _, match in seen]
        counts, outcome = _outcome(matches)
        title = f"Simulated walkers, enrolled at one camera and seen at another. {outcome}"
        write_private(out / "index.html", match_page(gallery, seen, title).encode())
    cues = list(dict.fromkeys(cue for match in matches for cue in match.candidates[0].cues))
    table = [["simulated walker", "decision", "evidence", *cues]]
    for match in matches:
        first = match.candidates[0]
        terms = (f"{first.cues[cue].evidence:+.1f}" if cue in first.cues else "-" for cue in cues)
        table.append(
            [match.source, match.identity or match.decision, f"{first.evidence:+.1f}", *terms]
        )
    data = {"simulated": True, "page": str(out / "index.html")} | counts
    run.result(data | {"matches": [match.to_dict() for match in matches]}, table=table)
    run.notice(f"\n{outcome}\nPictures and evidence: {out / 'index.html'}")


def _outcome(matches: list[Match]) -> tuple[dict[str, int], str]:
    right = sum(each.identity == each.source.partition(",")[0] for each in matches)
    wrong = sum(each.identity is not None for each in matches) - right
    return {"named_rightly": right, "named_wrongly": wrong}, (
        f"{right} of the {len(_RETURNS)} who came back were named ({right / len(_RETURNS):.0%}), "
        f"and {wrong} of all {len(matches)} got a wrong name."
    )
