import numpy as np
import pytest

from reid_plugins import InputError, Pipeline


def test_a_post_of_a_known_height_is_found_and_measured(tmp_path):
    """A level camera 1 m above the floor, and a post 1.7 m tall that crosses 3 m away."""
    down, right = (np.mgrid[:240, :320] - np.array([120, 160])[:, None, None]) / 250
    room = np.minimum(1 / down.clip(1e-3), 6)
    frames = [
        np.where((abs(3 * right - x) < 0.22) & (3 * down > -0.7) & (room > 3), 3, room)
        for x in np.linspace(-1, 1, 30)
    ]
    file, lens = tmp_path / "walk.npz", (250, 250, 160, 120)
    np.savez(file, depth=np.uint16(1000 * np.array(frames)), times=np.arange(30) / 15, lens=lens)
    seen = Pipeline().observe(file)
    points = seen.depths[0].points()[seen.depths[0].depth > 0]
    assert (points @ seen.floor[:3] + seen.floor[3]).max() == pytest.approx(1.7, abs=0.03)


def test_another_kind_of_archive_is_refused_by_name(tmp_path):
    np.savez(tmp_path / "other.npz", weights=[1])
    with pytest.raises(InputError, match=r"other\.npz: it holds no array called 'depth'"):
        Pipeline().observe(tmp_path / "other.npz")
