import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from sklearn import metrics

from anyof import Answers
from anyof.errors import InputError
from anyof.evaluation import evaluate


def problem(seed):
    """Scores with many ties, and a truth in which every row and column has both values."""
    rng = np.random.default_rng(seed)
    truth = (rng.random((40, 7)) < 0.3).astype(float)
    truth[np.arange(40), np.arange(40) % 7], truth[np.arange(40), (np.arange(40) + 1) % 7] = 1, 0
    return truth, np.round(0.3 * truth + 0.7 * rng.random(truth.shape), 1 + seed % 3), rng


@pytest.mark.parametrize("seed", range(6))
def test_complete_labels_score_as_in_scikit_learn(seed):
    truth, scores, _ = problem(seed)
    overall, tags = evaluate(truth, scores, threshold=0.4).overall, scores >= 0.4
    expected = {
        "lrap": metrics.label_ranking_average_precision_score(truth, scores),
        "ranking_loss": metrics.label_ranking_loss(truth, scores),
        "coverage": metrics.coverage_error(truth, scores),
        "hamming_loss": metrics.hamming_loss(truth, tags),
        "mse": metrics.mean_squared_error(truth, scores),
    }
    for average in ("micro", "macro"):
        expected[f"{average}_f1"] = metrics.f1_score(truth, tags, average=average)
        expected[f"{average}_ap"] = metrics.average_precision_score(truth, scores, average=average)
        expected[f"{average}_auc"] = metrics.roc_auc_score(truth, scores, average=average)
    assert {name: overall[name] for name in expected} == approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_unknown_cells_are_left_out(seed):
    truth, scores, rng = problem(seed)
    known = rng.random(truth.shape) < 0.7
    result = evaluate(np.where(known, truth, np.nan), scores)
    rows = [(t[k], s[k]) for t, s, k in zip(truth, scores, known, strict=True) if t[k].any()]
    assert result.overall["lrap"] == approx(np.mean([metrics.average_precision_score(t, s) for t, s in rows]))
    assert result.overall["micro_auc"] == approx(metrics.roc_auc_score(truth[known], scores[known]))
    assert result.overall["hamming_loss"] == approx(np.mean(truth[known] != (scores[known] >= 0.5)))
    for t, s, k, row in zip(truth.T, scores.T, known.T, result.per_label.itertuples(), strict=True):
        assert (row.known, row.f1) == approx((k.sum(), metrics.f1_score(t[k], s[k] >= 0.5)))
        assert row.ap == approx(metrics.average_precision_score(t[k], s[k]))


def test_precision_at_k_shares_out_ties_and_skips_items_without_labels():
    truth, scores = [[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]], [[0.9, 0.8, 0.7, 0], [0.5, 0.5, 0, 0], [1, 1, 1, 1]]
    overall = evaluate(truth, scores, ks=(1, 3)).overall
    assert (overall["p_at_1"], overall["p_at_3"]) == approx((0.75, 0.5))


def test_labels_are_aligned_by_name_and_an_unseen_one_counts_as_missed():
    truth = Answers.from_tags([["new", "a"], ["b"]])
    result = evaluate(truth, [[0.1, 0.9], [0.8, 0.2]], labels=["b", "a"])
    assert result.per_label["recall"].to_dict() == {"a": 1, "b": 1, "new": 0}
    assert result.overall["micro_f1"] == approx(0.8)


def test_a_label_without_positives_does_not_drag_macro_means_down():
    overall = evaluate([[1, 0], [0, 0]], [[0.9, 0.1], [0.1, 0.1]]).overall
    assert (overall["macro_f1"], overall["macro_ap"], overall["macro_auc"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("truth", "scores", "message"),
    [([[np.nan]], [[1]], "settles no cell"), ([[1, 0]], [[1]], "shape"), ([[1]], [[np.nan]], "holds NaN")],
)
def test_unusable_input_is_refused(truth, scores, message):
    with pytest.raises(InputError, match=message):
        evaluate(truth, scores)


@pytest.mark.parametrize("seed", range(3))
def test_each_resample_scores_as_scikit_learn_does_with_its_weights(seed):
    truth, scores, _ = problem(seed)
    rng = np.random.default_rng(7)
    units = rng.permutation(40)
    resampled = evaluate(truth, scores, threshold=0.4, resamples=3, random_state=7).resampled
    for weights, (_, row) in zip(rng.exponential(size=(40, 3))[units].T, resampled.iterrows(), strict=True):
        expected = {"lrap": metrics.label_ranking_average_precision_score(truth, scores, sample_weight=weights)}
        for average in ("micro", "macro"):
            how = {"average": average, "sample_weight": weights}
            expected[f"{average}_f1"] = metrics.f1_score(truth, scores >= 0.4, **how)
            expected[f"{average}_ap"] = metrics.average_precision_score(truth, scores, **how)
            expected[f"{average}_auc"] = metrics.roc_auc_score(truth, scores, **how)
        assert row[list(expected)].to_dict() == approx(expected)


def test_intervals_hold_the_value_of_the_whole_population():
    rng = np.random.default_rng(0)
    scores = rng.beta(0.5, 2, (12_000, 6))
    truth = rng.random(scores.shape) < scores
    whole = evaluate(truth, scores).overall
    parts = [evaluate(truth[at::60], scores[at::60], resamples=200).intervals for at in range(60)]
    held = [[part.low[name] <= value <= part.high[name] for name, value in whole.items()] for part in parts]
    assert 0.9 < np.mean(held) < 0.98


def test_group_answers_are_scored_as_questions_and_their_noes_alone_settle_no_cell():
    truth = Answers.from_groups([0, 0, 1], [["a", "b"], ["c", "d"], ["a", "c"]], [True, False, True], n_items=2)
    result = evaluate(truth, [[0.6, 0.5, 0.1, 0.2], [0.1, 0.9, 0.1, 0.9]])
    assert result.overall["group_log_loss"] == approx(-np.mean(np.log([0.8, 0.72, 0.19])))
    assert (result.overall["group_f1"], result.overall["group_auc"]) == approx((2 / 3, 0.5))
    assert np.isnan(result.overall["hamming_loss"])
    assert "0 known cells and 3 group answers" in result.against


def test_a_no_on_a_group_settles_its_cells_once_the_yeses_are_followed_up():
    truth = Answers.from_groups([0, 0, 0], [["a", "b"], ["a"], ["c", "d"]], [True, True, False], n_items=1)
    assert evaluate(truth, [[0.9, 0.9, 0.9, 0]]).overall["micro_precision"] == 0.5


def test_trusted_items_are_preferred_and_fallible_answers_are_called_so():
    truth, _, rng = problem(0)
    crawl = Answers.from_matrix(truth * (rng.random(truth.shape) < 0.5), source="crawl", errors="misses")
    expert = Answers.from_matrix(np.where(np.arange(40)[:, None] < 12, truth, np.nan), source="ana", errors="trusted")
    alone, both = evaluate(crawl, truth), evaluate(crawl + expert, truth)
    assert alone.overall["micro_f1"] < 0.75
    assert "miss labels" in alone.against
    assert both.overall["micro_f1"] == 1
    assert both.against == "Measured against 84 known cells on 12 trusted items, from 'ana'."


def test_spot_checks_are_no_trusted_items():
    truth, scores, _ = problem(0)
    checks = Answers.from_groups(range(40), [[0]] * 40, truth[:, 0] == 1, labels=list("0123456"), n_items=40)
    result = evaluate(Answers.from_matrix(truth, source="crawl") + checks.with_errors({"default": "trusted"}), scores)
    assert result.overall == approx(evaluate(truth, scores).overall)
