"""On simulated scores, whose true likelihood ratios are known."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reid_plugins.matching.decision import decide, probabilities
from reid_plugins.matching.evidence import evidence_of
from reid_plugins.matching.panel import Panel, Seat, order_of
from reid_plugins.matching.scoring import PersonScores
from scipy.stats import norm

from helpers import reid_json
from reid_plugins import Calibration, Config, Host, Partials
from reid_plugins.evaluation.score_files import read_scores

ONE = np.ones((1, 1))
RULES = list(Host().rules)


def cue(people, probes, separation, seed, site=(0, 1), calibrated=True):
    """Probe i is person i, or a stranger if there is none. `site` shifts and scales the scores."""
    rng, enrolled = np.random.default_rng(seed), np.arange(people)
    cohort = rng.standard_normal((min(people, 256), people), np.float32)
    np.fill_diagonal(cohort, np.nan)
    scores = rng.standard_normal((len(probes), people), np.float32)
    scores += np.float32(separation) * (probes[:, None] == enrolled)
    known = Calibration(mean=0, deviation=1, tail=1, separation=separation) if calibrated else None
    seat = Seat(enrolled, np.ones(people, int), site[0] + site[1] * cohort, enrolled[:256], known)
    return seat, site[0] + site[1] * scores


def fused(*cues):
    panel = Panel({str(n): seat for n, (seat, _) in enumerate(cues)}, len(cues[0][0].people), {})
    rows = np.arange(len(cues[0][1]))
    scores = {
        str(n): (rows, PersonScores(values, ONE, ONE, ONE)) for n, (_, values) in enumerate(cues)
    }
    return panel.fuse(len(rows), scores)


def rank1(order, probes):
    return np.mean(order.argmax(axis=1) == probes)


def named(result):
    leaders = result.total.argmax(axis=1)
    return np.array(
        [decide(result, row, top, Config())[0] == "match" for row, top in enumerate(leaders)]
    )


@given(st.floats(-4, 4), st.floats(0.1, 3), st.floats(0.05, 0.99))
def test_evidence_is_the_log_likelihood_ratio(score, separation, reliability):
    same = reliability * norm.pdf(score, separation) + (1 - reliability) * norm.pdf(score)
    found = evidence_of(np.array([score]), separation, reliability)
    assert found[0] == pytest.approx(np.log(same / norm.pdf(score)), abs=1e-6)


def test_probabilities_follow_bayes():
    np.testing.assert_allclose(
        probabilities(np.log([6.0, 2.0]), 0.5, np.ones(2)), [1.5 / 2.5, 0.5 / 2.5]
    )


@pytest.mark.parametrize(("people", "galleries"), [(1, 20), (10, 20), (750, 2), (10_000, 1)])
def test_the_false_match_rate_holds_at_a_site_with_other_scores(people, galleries):
    strangers, rates = np.full(1000 // galleries, -1), []
    for seed in range(galleries):
        cues = (
            cue(people, strangers, 4, [seed, 1], (0.7, 1.15)),
            cue(people, strangers, 3, [seed, 2]),
        )
        rates.append(named(fused(*cues)).mean())
    assert np.mean(rates) <= 0.02


def test_the_threshold_is_near_the_best_one():
    probes = np.arange(1000) % 100
    best = norm.sf(norm.isf(0.01 / 100) - 5)
    assert named(fused(cue(100, probes, 4, 1), cue(100, probes, 3, 2))).mean() > 0.9 * best


def test_noise_costs_under_a_point():
    probes = np.arange(4000) % 50
    good, noise = cue(50, probes, 2.5, 1), cue(50, probes, 0, 2, calibrated=False)
    assert rank1(fused(good, noise).total, probes) > rank1(fused(good).total, probes) - 0.01


def test_a_copy_does_not_double_the_confidence():
    good = cue(50, np.arange(50), 3, 1)
    np.testing.assert_allclose(fused(good, good).total, fused(good).total, rtol=0.03, atol=0.01)


def test_independent_cues_add_up_and_a_missing_one_adds_nothing():
    first, second = (cue(200, np.arange(200), 3, seed) for seed in (1, 2))
    second[1][:50] = np.nan
    total, own, other = fused(first, second).total, fused(first).total, fused(second).total
    np.testing.assert_allclose(total[:50], own[:50])
    np.testing.assert_allclose(total[50:], (own + other)[50:], atol=0.2)


def test_a_common_look_is_weaker_evidence():
    seat, scores = cue(100, np.full(200, -1), 3, 1)
    seat.cohort[:, 0] += 1.5
    scores[:, :2] = 3
    total = fused((seat, scores)).total
    assert (total[:, 0] < total[:, 1] - 0.5).all()
    crowd = scores[:1] + 1.5
    crowd[:, :2] = 3
    assert fused((seat, crowd)).total[0, 1] < total[0, 1] - 2


@pytest.mark.parametrize("normalise", ["z", "min-max", "tanh"])
@pytest.mark.parametrize("name", RULES)
def test_every_rule_copes_with_missing_cues(name, normalise):
    probes, rng = np.arange(300) % 30, np.random.default_rng(0)
    cues = [cue(30, probes, 4, seed, (0, 10**seed), calibrated=False) for seed in range(3)]
    for _, scores in cues[1:]:
        scores[rng.random(300) < 0.3] = scores[:, rng.random(30) < 0.15] = np.nan
    config = Config(fusion={"rule": name, "normalise": normalise}).fusion
    order = order_of(fused(*cues), Host().rules.load(name)(), config, {})
    assert np.isfinite(order).all()
    assert rank1(order, probes) > 0.75


@pytest.mark.parametrize("name", ["logistic", "adaboost", "ranksvm"])
def test_learned_rules_weigh_noise_down(name):
    probes = np.arange(300) % 30
    scores = np.array([cue(30, probes, separation, separation)[1] for separation in (3, 0)])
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
