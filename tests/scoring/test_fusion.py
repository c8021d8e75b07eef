"""On simulated scores, whose true likelihood ratios are known."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score

from helpers import reid_json
from reid_plugins import Calibration, Config, Host, InputError, Pairs, Partials, fuse
from reid_plugins.evaluation.score_files import read_scores
from reid_plugins.scoring import clustering
from reid_plugins.scoring.calibrating import fit_calibration, freshness, to_evidence
from reid_plugins.scoring.deciding import decide, probabilities, threshold
from reid_plugins.scoring.fusing import Fused, correlation
from reid_plugins.scoring.normalising import t_norm

HOST = Host()
RULES = list(HOST.rules)


def pairs(standard, quality=1.0):
    standard = np.asarray(standard, float)
    return Pairs(standard, np.full(standard.shape, quality), np.zeros(standard.shape, bool))


def normal(separation, reliability=0.9):
    return Calibration(mean=0, deviation=1, tail=1, separation=separation, reliability=reliability)


def cue(people, probes, separation, seed):
    """Probe i is person i, or a stranger if there is none."""
    scores = np.random.default_rng(seed).standard_normal((len(probes), people))
    return scores + separation * (probes[:, None] == np.arange(people)), separation


def fused(*cues, correlations=None):
    partials = {str(n): to_evidence(HOST, normal(d), s, pairs(s)) for n, (s, d) in enumerate(cues)}
    return Fused(cues[0][0].shape, partials, {}, correlations or {})


def rank1(order, probes):
    return np.mean(order.argmax(axis=1) == probes)


def named(total):
    return np.mean([decide(row, row.argmax(), len(row), Config())[0] == "match" for row in total])


@given(st.floats(-4, 4), st.floats(0.1, 3), st.floats(0.05, 0.99))
def test_evidence_is_the_log_likelihood_ratio(score, separation, reliability):
    same = reliability * norm.pdf(score, separation) + (1 - reliability) * norm.pdf(score)
    found = to_evidence(
        HOST, normal(separation, reliability), np.array([[score]]), pairs([[score]])
    )
    assert found.evidence[0, 0] == pytest.approx(np.log(same / norm.pdf(score)), abs=1e-6)


def test_logistic_regression_finds_the_ratio_of_normal_scores():
    is_genuine = np.arange(300_000) < 5000
    scores = np.random.default_rng(0).standard_normal(len(is_genuine)) + 3 * is_genuine
    known = fit_calibration(HOST, "logistic", normal(0, 1 - 1e-9), pairs(scores), is_genuine, 5000)
    asked = np.array([[0.0, 2, 4]])
    assert known.separation == pytest.approx(3, abs=0.05)
    found = to_evidence(HOST, known, asked, pairs(asked)).evidence
    np.testing.assert_allclose(found, 3 * (asked - 1.5), atol=0.25)
    assert not to_evidence(HOST, known, asked, pairs(asked, quality=0)).evidence.any()


def test_many_templates_give_a_stranger_no_better_odds():
    scores = cue(12, np.full(50_000, -1), 1, 0)[0]
    ratios = np.exp(
        to_evidence(HOST, normal(1), scores, pairs(scores), 1, np.array([0, 1, 4])).evidence
    )
    np.testing.assert_allclose(ratios.mean(axis=0), 1, atol=0.03)


def test_age_weakens_a_mismatch_at_once_and_a_strong_match_slowly():
    scores, lifetime = np.array([[0.0, 6]]), 12
    assert freshness(np.array(lifetime), lifetime) == pytest.approx(1 / np.e)
    new, hour, month = (
        to_evidence(
            HOST, normal(4), scores, pairs(scores), freshness(np.array(age), lifetime)
        ).evidence[0]
        for age in (0, 1, 720)
    )
    assert 0.6 * new[0] < hour[0] < month[0] < 0
    assert month[1] > 0.8 * new[1]


def test_probabilities_follow_bayes():
    each, anyone = probabilities(np.log([6.0, 2.0]), 2, 0.5)
    np.testing.assert_allclose([*each, anyone], [0.6, 0.2, 0.8])


@given(st.floats(0.1, 9), st.integers(1, 10**6), st.floats(1e-4, 0.2))
def test_the_threshold_holds_for_any_separation(separation, people, rate):
    assert people * norm.sf(threshold(people, rate) / separation + separation / 2) <= rate * 1.0001


@pytest.mark.parametrize("people", [1, 10, 750])
def test_the_false_match_rate_holds(people):
    strangers = np.full(3000, -1)
    assert named(fused(cue(people, strangers, 3, 1), cue(people, strangers, 2, 2)).total) <= 0.013


def test_the_threshold_is_near_the_best_one():
    probes = np.arange(1000) % 100
    best = norm.sf(norm.isf(0.01 / 100) - 5)
    assert named(fused(cue(100, probes, 4, 1), cue(100, probes, 3, 2)).total) > 0.9 * best


def test_t_norm_takes_out_what_a_probe_shares_with_many_but_not_with_two():
    cohort, alone = cue(200, np.full(300, -1), 0, 1)[0], np.zeros((300, 1))
    assert t_norm(alone, cohort).mean() == pytest.approx(0, abs=0.05)
    assert t_norm(alone, cohort + 1.5).mean() == pytest.approx(-1.5, abs=0.05)
    assert t_norm(alone, cohort + 8 * (np.arange(200) < 2)).mean() > -0.2
    assert t_norm(alone, cohort + 5 * (np.arange(200) < 20)).mean() < -3


def test_a_copy_does_not_double_the_confidence():
    good = cue(50, np.arange(50), 3, 1)
    shared = correlation(good[0], good[0])
    both = fused(good, good, correlations={("0", "1"): shared, ("1", "0"): shared})
    np.testing.assert_allclose(both.total, fused(good).total, rtol=0.04)


def test_independent_cues_add_up_and_a_missing_one_adds_nothing():
    first, second = (cue(200, np.full(200, -1), 3, seed) for seed in (1, 2))
    assert correlation(first[0], second[0]) == 0
    second[0][:50] = np.nan
    total, own, other = fused(first, second).total, fused(first).total, fused(second).total
    np.testing.assert_allclose(total[:50], own[:50])
    np.testing.assert_allclose(total[50:], (own + other)[50:])


@given(st.integers(0, 99), st.floats(-1, 1))
def test_clusters_are_scipys_average_linkage(seed, least):
    evidence = np.triu(np.random.default_rng(seed).normal(size=(12, 12)), 1)
    tree = hierarchy.average(9 - evidence[np.triu_indices(12, 1)])
    free = np.zeros((12, 12), bool)
    ours = clustering.average_linkage(evidence + evidence.T, least, np.arange(12), free)
    assert adjusted_rand_score(ours, hierarchy.fcluster(tree, 9 - least, "distance")) == 1


@given(st.integers(0, 99))
def test_clusters_keep_groups_whole_and_never_link_what_cannot_be(seed):
    rng = np.random.default_rng(seed)
    evidence, groups = rng.normal(3, 3, (15, 15)), rng.integers(10, size=15)
    together = groups[:, None] == groups
    apart = (rng.random((15, 15)) < 0.05) & ~together
    labels = clustering.average_linkage(evidence + evidence.T, 0, groups, apart)
    is_linked = labels[:, None] == labels
    assert is_linked[together].all()
    assert is_linked.sum() > together.sum()
    assert not is_linked[apart].any()


def test_with_labels_a_poor_cue_does_not_drag_a_good_one_down():
    probes, rng = np.arange(600) % 30, np.random.default_rng(0)
    good = cue(30, probes, 2.8, 1)[0]
    # It often puts a wrong person far ahead.
    poor = cue(30, probes, 1, 2)[0] + 6 * (rng.integers(90, size=(600, 1)) == np.arange(30))
    rows = [
        f"q{probe},p{person},{name},{scores[probe, person]},p{probes[probe]}"
        for name, scores in (("good", good), ("poor", poor))
        for probe, person in np.ndindex(600, 30)
    ]
    Path("scores.csv").write_text("\n".join(["probe,candidate,cue,score,truth", *rows]))
    figures = fuse(["scores.csv"]).figures
    assert figures["rank1"] >= figures["cues"]["good"]["rank1"] - 0.01


@pytest.mark.parametrize("normalise", ["z", "min-max", "tanh"])
@pytest.mark.parametrize("name", RULES)
def test_every_rule_copes_with_missing_cues(name, normalise):
    probes, rng = np.arange(300) % 30, np.random.default_rng(0)
    cues = [cue(30, probes, 4, seed) for seed in range(3)]
    for scores, _ in cues[1:]:
        scores[rng.random(300) < 0.3] = scores[:, rng.random(30) < 0.15] = np.nan
    config = Config(fusion={"rule": name, "normalise": normalise}).fusion
    order = fused(*cues).order(HOST.rules.load(name)(), config, {})
    assert np.isfinite(order).all()
    assert rank1(order, probes) > 0.75


@pytest.mark.parametrize("name", ["logistic", "adaboost", "ranksvm"])
def test_learned_rules_weigh_noise_down(name):
    probes = np.arange(300) % 30
    scores = np.array([cue(30, probes, separation, separation)[0] for separation in (3, 0)])
    partials = Partials(("good", "noise"), scores, scores, np.ones(2), "z")
    good, noise = Host().rules.load(name)().learn(partials, probes[:, None] == np.arange(30))
    assert good > 4 * abs(noise)


def test_fuse_takes_cues_that_disagree_about_who_is_first():
    rng, rows = np.random.default_rng(0), ["probe,candidate,cue,score"]
    for probe, person in np.ndindex(12, 30):
        rows += [f"q{probe},p{person},noise,{rng.normal()}"]
        rows += [f"q{probe},p{person},good,{rng.normal(9 * (person == probe % 3))}"]
    Path("scores.csv").write_text("\n".join(rows))
    firsts = [each["candidates"][0]["identity"] for each in reid_json("fuse", "scores.csv")]
    assert firsts == ["p0", "p1", "p2"] * 4


def test_a_no_break_space_makes_no_second_candidate():
    rows = "probe,candidate,cue,score\nq,Ana B,voice,1\nq,Ana\N{NO-BREAK SPACE}B,shoes,2\n"
    Path("scores.csv").write_text(rows, "utf-8")
    assert read_scores(["scores.csv"]).candidates == ["Ana B"]


def two_cues():
    return {name: cue(20, np.arange(20), 3, seed)[0] for seed, name in enumerate(("iris", "voice"))}


def as_rows(matrices, name=lambda cue, probe: f"q{probe}"):
    rows = (
        f"{name(cue, a)},p{b},{cue},{score},p{a}\n"
        for cue, each in matrices.items()
        for (a, b), score in np.ndenumerate(each)
    )
    Path("scores.csv").write_text("probe,candidate,cue,score,truth\n" + "".join(rows))
    return ["scores.csv"]


def test_matrices_fuse_as_their_file_does():
    probes, people = ([f"{letter}{n}" for n in range(20)] for letter in "qp")
    assert fuse(two_cues(), probes=probes, candidates=people, truth=people) == fuse(
        as_rows(two_cues())
    )
    assert [each.source for each in fuse(two_cues()).matches[:2]] == ["0", "1"]


def test_data_frames_are_lined_up_by_their_names():
    pandas = pytest.importorskip("pandas")
    tables = {name: pandas.DataFrame(each) for name, each in two_cues().items()}
    assert fuse(tables | {"voice": tables["voice"].iloc[::-1, ::-1]}) == fuse(two_cues())


def test_a_column_of_distances_is_noticed_where_there_are_labels(caplog):
    expected = fuse(as_rows(two_cues())).figures
    assert not caplog.text
    assert fuse(as_rows(two_cues() | {"voice": -two_cues()["voice"]})).figures == expected
    assert "'voice' is taken as a distance" in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        lambda cue, probe: f"{cue}/{probe}",
        lambda cue, probe: f"q{probe}" + ".jpg" * (cue == "iris" and probe == 7),
        lambda cue, probe: f"q{probe:02}" if cue == "iris" else f"Q{probe}",
    ],
)
def test_probe_names_that_do_not_line_up_are_refused(name):
    with pytest.raises(InputError, match=r"probe names do not line up.*'iris'"):
        fuse(as_rows(two_cues(), name))


def test_a_cue_may_lack_most_probes_but_matrices_must_be_of_one_shape():
    scores = two_cues()
    scores["voice"][3:] = np.nan
    assert "voice" in fuse(scores).matches[9].abstained
    with pytest.raises(InputError, match="do not line up"):
        fuse(scores | {"voice": scores["voice"][:3]})
