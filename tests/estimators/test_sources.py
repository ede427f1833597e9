import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import planted

from anyof import PMLC, Answers, Tagger, load
from anyof.errors import InputError
from anyof.evaluation import evaluate
from anyof.evaluation.calibration import calibration_error, reliability
from anyof.study import simulated_annotators

CROWD = {"careful": (0.05, 0.01), "usual": (0.2, 0.05), "hasty": (0.45, 0.1), "random": (0.68, 0.3)}
X, Y = planted(2000)


def linear():
    return Tagger("linear", random_state=0)


def trusted(n_items):
    return Answers.from_matrix(np.where(np.arange(len(Y))[:, None] < n_items, Y, np.nan), errors="trusted")


@pytest.mark.parametrize("features", [X, None], ids=["features", "none"])
def test_a_crowds_rates_are_recovered_and_the_random_member_is_flagged(features):
    sources = linear().fit(features, simulated_annotators(Y, CROWD, random_state=0)).sources_
    assert_allclose(sources[["miss", "false_alarm"]], list(CROWD.values()), atol=0.03)
    assert sources["miss_low"].lt(sources["miss"]).all()
    assert (sources["miss_high"] - sources["miss_low"]).max() < 0.08
    assert sources["at_chance"].tolist() == [False, False, False, True]
    assert sources[["basis", "answers"]].drop_duplicates().to_numpy().tolist() == [["agreement", Y.size]]


def test_rates_are_learned_from_answers_on_groups():
    X, Y = planted(1500, n_labels=6, seed=1)
    answers = simulated_annotators(Y, CROWD, group_size=2, random_state=0)
    assert_allclose(linear().fit(X, answers).sources_[["miss", "false_alarm"]], list(CROWD.values()), atol=0.05)


def test_a_source_errs_differently_on_groups_and_on_single_labels():
    rates = dict.fromkeys("abc", (0.1, 0.02))
    answers = simulated_annotators(Y, rates, random_state=0)
    answers += simulated_annotators(Y, dict.fromkeys(rates, (0.4, 0.02)), group_size=2, random_state=1)
    misses = Tagger().fit(None, answers).label_rates_.loc["a", "miss"]
    assert [misses["0"], misses["(groups)"]] == pytest.approx([0.1, 0.4], abs=0.04)


def test_a_source_with_few_answers_is_shrunk_towards_the_others():
    answers = simulated_annotators(Y, dict.fromkeys("abc", (0.3, 0.03)), random_state=0)
    flawless = Answers.from_matrix(np.where(np.arange(len(Y))[:, None] < 2, Y, np.nan), source="new")
    sources = Tagger().fit(None, answers + flawless).sources_
    assert 0.1 < sources.loc["new", "miss"] < 0.3
    assert sources.loc["new", "miss_high"] > 0.5


def test_the_consensus_beats_the_majority_and_is_calibrated():
    answers = simulated_annotators(Y, CROWD, per_item=3, random_state=0)
    beliefs = Tagger().fit(None, answers).posterior(None, answers)
    assert np.mean((beliefs > 0.5) != Y) < 0.7 * np.mean(answers.to_matrix() != Y)
    assert calibration_error(reliability(Y * 1.0, beliefs)) < 0.02


def test_annotators_who_err_together_are_believed_less():
    rng = np.random.default_rng(0)
    misleading = Y ^ (rng.random(Y.shape) < 0.1)
    answers = simulated_annotators(misleading, dict.fromkeys("abcde", (0.1, 0.05)), random_state=0)
    beliefs = Tagger().fit(None, answers + trusted(200)).posterior(None, answers)[200:]
    is_sure = np.abs(beliefs - 0.5) > 0.49
    assert ((beliefs > 0.5) != Y[200:])[is_sure].sum() < 0.01 * beliefs.size


def test_auto_leaves_clean_labels_alone_even_if_they_repeat():
    once = Answers.from_matrix(Y, source="ana")
    tagger = linear().fit(X, once + Answers.from_matrix(Y, source="ben"))
    assert set(tagger.sources_["basis"]) == {"at its word"}
    assert_allclose(tagger.predict_proba(X), linear().fit(X, once).predict_proba(X), atol=1e-3)


@pytest.mark.parametrize(("errors", "rates"), [("misses", (0.5, 0)), ("extras", (0, 0.2)), ("both", (0.3, 0.1))])
def test_a_lone_declared_source_is_measured_out_of_fold(errors, rates):
    tagger = linear().fit(X, simulated_annotators(Y, {"crawl": rates}, errors=errors, random_state=0))
    assert tagger.sources_.loc["crawl", "basis"] == "out of fold"
    assert_allclose(tagger.sources_.loc["crawl", ["miss", "false_alarm"]].astype(float), rates, atol=0.07)
    assert tagger.predict(X).sum() == pytest.approx(Y.sum(), rel=0.15)


def test_trusted_items_give_a_rate_for_each_label():
    added = np.array([0.02, 0.1, 0.3, 0.5, 0.6])
    candidates = Answers.from_matrix(Y | (np.random.default_rng(0).random(Y.shape) < added), source="sets")
    tagger = linear().fit(X, candidates.with_errors({"sets": "extras"}) + trusted(300))
    assert tagger.sources_.loc["sets", "basis"] == "trusted items"
    assert_allclose(tagger.label_rates_.loc["sets", "false_alarm"][:-1], added, atol=0.1)


def test_trusted_items_correct_a_source_that_errs_by_the_features(tmp_path):
    bundled = Y.copy()
    bundled[:, :2] |= X[:, :1] > 0
    tagger = linear().fit(X, Answers.from_matrix(bundled, errors="extras") + trusted(200))
    assert_allclose(tagger.predict_proba(X).mean(axis=0), Y.mean(axis=0), atol=0.06)
    tagger.save(tmp_path / "t.anyof")
    assert_array_equal(load(tmp_path / "t.anyof").predict_proba(X), tagger.predict_proba(X))


@pytest.mark.parametrize("estimator", [linear(), PMLC(2, rank=4, noise=0.3, kernel="linear", random_state=0)])
def test_learned_rates_survive_saving(estimator, tmp_path):
    answers = simulated_annotators(Y[:300], CROWD, per_item=3, random_state=0)
    estimator.fit(X[:300], answers).save(tmp_path / "t.anyof")
    opened = load(tmp_path / "t.anyof")
    pd.testing.assert_frame_equal(opened.sources_, estimator.sources_)
    assert_array_equal(opened.posterior(X[:300], answers), estimator.posterior(X[:300], answers))


def test_a_newcomer_does_not_overrule_a_known_crowd():
    answers = simulated_annotators(Y, dict.fromkeys("abcd", (0.1, 0.05)), random_state=0)
    contrary = Answers.from_matrix(1 - Y, source="new")
    assert np.mean((Tagger().fit(None, answers).posterior(None, answers + contrary) > 0.5) == Y) > 0.9


@pytest.mark.parametrize("wanted", [{"precision": 0.9}, {"recall": 0.9}, {"precision": 0.7}])
def test_a_wanted_precision_or_recall_holds_on_new_items_despite_missing_tags(wanted):
    answers = simulated_annotators(Y[:1000], {"crawl": (0.3, 0)}, errors={"miss": 0.3}, random_state=0)
    tagger = linear().fit(X[:1000], answers)
    scores = evaluate(Y[1000:], tagger.predict_proba(X[1000:]), threshold=tagger.threshold_for(**wanted)).overall
    assert {name: scores[f"micro_{name}"] for name in wanted} == pytest.approx(wanted, abs=0.04)


def test_an_unreachable_or_double_wish_is_refused():
    tagger = linear().fit(X[:200], np.random.default_rng(0).random((200, 3)) < 0.2)
    with pytest.raises(InputError, match="the best was"):
        tagger.threshold_for(precision=0.99)
    with pytest.raises(InputError, match="not both"):
        tagger.threshold_for(precision=0.5, recall=0.5)
