"""The whole job, through the same calls as a user's own program would make."""

import tempfile
import time
from pathlib import Path

from reid_plugins import Gallery, Run, check_outputs, match_page, write_private

# About as many as it takes to learn what all the people of a site have in common.
_ENROLLED = (*range(1, 9), *range(10, 14))
_HOUR, _WEEK = 3600, 7 * 86400
# Who comes by, how, and how long after the enrollment.
_VISITS = (
    (1, "an hour later", "", _HOUR),
    (2, "an hour later", "", _HOUR),
    (4, "a week later, in other clothes", "&outfit=1", _WEEK),
    (7, "a week later, in other clothes", "&outfit=1", _WEEK),
    (5, "in the dark", "&dark=true", _HOUR),
    (9, "a stranger", "", _HOUR),
)


def run_demo(run: Run, out: Path) -> None:
    check_outputs([(out / "index.html", "HTML")], named_by_user=False)
    began = time.time() - _WEEK
    with (
        tempfile.TemporaryDirectory() as folder,
        Gallery(Path(folder, "demo.db"), run.config, host=run.host) as gallery,
    ):
        for index in run.track(range(len(_ENROLLED)), "Enrolling"):
            walk = f"simulator:people={_ENROLLED[index]}&fps=12"
            gallery.enroll(f"walker-{_ENROLLED[index]}", walk, camera="entrance", time=began)
        seen = []
        for index in run.track(range(len(_VISITS)), "Identifying"):
            person, how, extra, later = _VISITS[index]
            probe = gallery.pipeline.observe(f"simulator:people={person}&camera=2&fps=12{extra}")
            probe = probe.stamped("hall", began + later, f"walker-{person}, {how}")
            seen.append((probe, gallery.identify(probe, top=3)))
        title = "Simulated walkers, enrolled at one camera and seen at another"
        write_private(out / "index.html", match_page(gallery, seen, title).encode())
    cues = list(dict.fromkeys(cue for _, match in seen for cue in match.candidates[0].cues))
    table = [["simulated walker", "decision", "evidence", *cues]]
    for _, match in seen:
        first = match.candidates[0]
        terms = (f"{first.cues[cue].evidence:+.1f}" if cue in first.cues else "-" for cue in cues)
        table.append(
            [match.source, match.identity or match.decision, f"{first.evidence:+.1f}", *terms]
        )
    data = {"simulated": True, "page": str(out / "index.html")}
    run.result(data | {"matches": [match.to_dict() for _, match in seen]}, table=table)
    run.notice(f"\nPictures and evidence: {out / 'index.html'}")
