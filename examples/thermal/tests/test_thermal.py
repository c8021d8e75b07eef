import numpy as np
from reid_thermal import simulated

from reid_plugins import Feed, Gallery
from reid_plugins.testing.checks import check_cue


def walk(path, view, *people):
    """Each person crosses the picture, in a lane of their own."""
    frames = np.full((20, 80 * len(people), 160), 20, np.float32)
    for lane, person in enumerate(people):
        for number, frame in enumerate(frames):
            frame[80 * lane + 8 :, 10 + 5 * number :][:64, :24] = simulated(person, view + number)
    with path.open("wb") as file:
        np.save(file, frames)
    return path


def test_the_checks_pass():
    check_cue("insulation")


def test_heat_is_kept_reindexed_and_matched(tmp_path):
    # Enrolled before the cue is in use, so its templates can only come from what was kept.
    config = {"cues": {"clothing": {"preset": "classic"}}, "annotators": ["heat-profile"]}
    with Gallery(tmp_path / "g.db", config) as gallery:
        for person in range(10):
            file = walk(tmp_path / f"{person}.thermal", 0, person)
            gallery.enroll(f"p{person}", file, detector="warm")
    for file in tmp_path.glob("*.thermal"):
        file.unlink()
    with Gallery(tmp_path / "g.db", config | {"cues": {"insulation": {}}}) as gallery:
        assert gallery.reindex().rebuilt == 10
        match = gallery.identify(walk(tmp_path / "probe.thermal", 50, 4), detector="warm")
        assert match.candidates[0].identity == "p4"
        assert match.candidates[0].cues["insulation"].score > 0.95
        both = Feed(walk(tmp_path / "both.thermal", 90, 2, 7), detector="warm")
        left = [each for each in gallery.watch(both) if each.event == "left"]
        firsts = [
            gallery.search(walk(tmp_path / "p.thermal", 70, p), detector="warm") for p in (2, 7)
        ]
    # Each track got the part of the frame that is in its own box.
    for event, search in zip(left, firsts, strict=True):
        assert event.sighting in [sighting.id for _, sighting in search.found[:2]]
