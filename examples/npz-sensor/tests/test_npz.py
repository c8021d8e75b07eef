import numpy as np
import pytest

from reid_plugins import InputError, Pipeline, ReadOptions

DEPTH_ALONE = ReadOptions(detector="depth")


def height(observation):
    view, floor = observation.depths[0], observation.floor
    return np.nanmax(view.points()[view.depth > 0] @ floor[:3] + floor[3])


def test_a_saved_walk_gives_the_height_that_its_source_gives(tmp_path):
    pipeline, source = Pipeline(), "simulator:people=2&fps=5&tracker=none"
    frames = list(pipeline.reader.frames(source, ReadOptions()))
    lens = frames[0].rig.depth
    np.savez(
        tmp_path / "walk.npz",
        depth=[np.uint16(1000 * frame.depth) for frame in frames],
        times=[frame.time for frame in frames],
        lens=(lens.fx, lens.fy, lens.cx, lens.cy),
    )
    saved, direct = pipeline.observe(tmp_path / "walk.npz"), pipeline.observe(source, DEPTH_ALONE)
    assert height(saved) == pytest.approx(height(direct), abs=0.02)


def test_another_kind_of_archive_is_refused_by_name(tmp_path):
    np.savez(tmp_path / "other.npz", weights=[1])
    with pytest.raises(InputError, match=r"other\.npz: it holds no array called 'depth'"):
        Pipeline().observe(tmp_path / "other.npz")
