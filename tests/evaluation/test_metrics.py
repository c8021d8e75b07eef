import importlib.util
import itertools
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from helpers import crop, reid, reid_json, save
from reid_plugins import rank, rerank, unit_rows
from reid_plugins.evaluation.metrics import cllr, interval


def torchreid(*path):
    """One file of it: the package itself would import PyTorch."""
    package = importlib.util.find_spec("torchreid") or pytest.skip("torchreid is not installed")
    spec = importlib.util.spec_from_file_location(
        "peer", Path(package.origin).parent.joinpath(*path)
    )
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def problem(seed, probes=60, gallery=300):
    rng = np.random.default_rng(seed)
    people = rng.integers(50, size=probes), rng.integers(45, size=gallery)
    centres = rng.normal(size=(50, 24))
    vectors = [unit_rows(centres[p] + rng.normal(size=(len(p), 24))) for p in people]
    return vectors, (*people, rng.integers(3, size=probes), rng.integers(3, size=gallery))


def test_a_case_worked_by_hand():
    ranking = rank(np.array([[0.9, 0.8, 0.7, 0.6, 0.5]]), [1], [2, 1, 3, 1, 4]).summary()
    assert (ranking["rank1"], ranking["rank5"]) == (0, 1)
    assert ranking["map"] == pytest.approx((1 / 2 + 2 / 4) / 2)
    assert (ranking["minp"], ranking["nauc"]) == pytest.approx((2 / 4, 4 / 5))


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_ties_never_favour_the_right_answer(value):
    assert rank(np.full((4, 4), value), range(4), range(4)).first.tolist() == [4] * 4


@given(st.integers(0, 10_000))
def test_average_precision_equals_scikit_learns(seed):
    (ours, theirs), (probes, gallery, *_) = problem(seed, 5, 100)
    scores, found = ours @ theirs.T, rank(ours @ theirs.T, probes, gallery)
    for row in np.flatnonzero(found.first):
        expected = average_precision_score(gallery == probes[row], scores[row])
        assert found.average_precision[row] == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:Cython")
@pytest.mark.parametrize("seed", range(3))
def test_metrics_equal_torchreids(seed):
    (ours, theirs), labels = problem(seed)
    scores = ours @ theirs.T
    cmc, mean_precision = torchreid("reid", "metrics", "rank.py").eval_market1501(
        -scores, *labels, 20
    )
    found = rank(scores, *labels)
    np.testing.assert_allclose(found.cmc(20), cmc, atol=1e-6)
    assert found.summary()["map"] == pytest.approx(mean_precision)


def test_reranking_equals_torchreids():
    (ours, theirs), labels = problem(0, 150, 700)
    pairs = (ours, theirs), (ours, ours), (theirs, theirs)
    # Its "euclidean" distances are squared.
    distances = [2 - 2 * a @ b.T for a, b in pairs]
    expected = torchreid("reid", "utils", "rerank.py").re_ranking(*distances)
    found = rerank(ours, theirs)
    assert abs(1 - found - expected).mean() < 1e-3
    assert rank(found, *labels).summary()["map"] == pytest.approx(
        rank(-expected, *labels).summary()["map"], abs=1e-3
    )


def test_cllr_of_no_evidence_is_one_bit():
    assert cllr(np.zeros(3), np.zeros(5)) == pytest.approx(1)


def test_intervals_resample_people_not_probes():
    values = np.random.default_rng(0).random(100) < 0.5
    low, high = interval(np.repeat(values, 20), np.repeat(np.arange(100), 20))
    assert high - low == pytest.approx(2 * 1.96 * 0.05, rel=0.15)


@pytest.mark.parametrize("hits", [0, 15])
def test_a_share_of_none_or_all_keeps_its_doubt(hits):
    exact = scipy.stats.binomtest(hits, 15).proportion_ci()
    assert interval(np.full(45, hits > 0), np.arange(45) // 3) == pytest.approx(exact)


def test_market_layout_with_junk_and_the_same_camera_rule():
    files = {
        "query": ["0001_c1s1_1.jpg", "0002_c1s1_1.jpg.jpg"],
        "bounding_box_test": [
            "0001_c2s1_1.jpg",
            "0002_c1s1_2.jpg",
            "0000_c2s1_1.jpg",
            "-1_c2s1.jpg",
        ],
    }
    for folder, names in files.items():
        for view, name in enumerate(names):
            save(Path("market", folder, name), crop(abs(int(name.split("_")[0])), view))
    Path("market/query/Thumbs.db").touch()
    [result] = reid_json("evaluate", "market1501", "market", "--preset", "classic")
    assert (result["queries"], result["dropped_queries"], result["rank1"]) == (1, 1, 1)
    assert result["same_camera"] == "excluded"


def test_folders_with_a_report_and_scores_that_fuse_again(people):
    Path("people/person-0").rename("people/=<b>x")
    arguments = "--preset", "classic", "--report", "r.html", "--scores", "s.csv"
    [result] = reid_json("evaluate", "folders", people, *arguments)
    assert {"rank1", "rank5", "map", "nauc"} <= set(result["cues"]["clothing"]) & set(result)
    assert result["rank1"] == 1
    page = Path("r.html").read_text("utf-8")
    assert all(word in page for word in ("<svg", "CMC", "DET", "Cllr", "eliability"))
    assert "<b>x" not in page
    assert 'src="http' not in page
    assert ",=<b>" not in Path("s.csv").read_text("utf-8-sig")
    assert reid_json("fuse", "s.csv", "--figures")[0]["rank1"] == 1
    assert "=<b>x" in {match["candidates"][0]["identity"] for match in reid_json("fuse", "s.csv")}


def test_a_wrong_layout_is_named(people):
    assert "cam_a" in reid("evaluate", "viper", people, status=1).stderr


def test_one_cameras_folder_of_noise_scores_as_noise_and_is_said_to_flatter(caplog):
    rng = np.random.default_rng(0)
    for person, view in np.ndindex(20, 2):
        save(
            Path(f"set/camera-door/{person}/{view}.png"),
            rng.integers(256, size=(64, 28, 3), dtype="u1"),
        )
    for path in ("set", "set/camera-door"):
        [result] = reid_json("evaluate", "folders", path, "--preset", "classic")
        assert (result["people"], result["cameras"], result["probes"]) == (20, 1, 20)
        assert result["rank1"] < 0.3
        assert "20 of the 20 probes share a camera" in result["cautions"][0]
    assert result["cautions"][0] in caplog.text
    Path("set/camera-door").rename("set/door")
    error = reid("evaluate", "folders", "set", "--preset", "classic", status=1).stderr
    assert "the gallery holds one person, 'door'" in error


def test_probes_that_are_copies_of_the_gallery_are_counted(people):
    for person in range(3):
        save(Path(f"people/person-{person}/1.png"), crop(person, 0))
    [result] = reid_json("evaluate", "folders", people, "--preset", "classic", "--report", "r.html")
    assert "cameras are not known" in result["cautions"][0]
    assert result["cautions"][1].startswith("3 of the 10 probes are the same files")
    assert result["cautions"][1] in Path("r.html").read_text("utf-8")


def test_market_names_with_cameras_past_nine():
    for person, (view, folder) in itertools.product(
        range(1, 5), enumerate(("query", "bounding_box_test"))
    ):
        save(
            Path("market", folder, f"{person:04}_c{10 + person + view}s1_1.jpg"), crop(person, view)
        )
    [result] = reid_json("evaluate", "market1501", "market", "--preset", "classic")
    assert (result["queries"], result["cameras"], result["cautions"]) == (4, 5, [])
