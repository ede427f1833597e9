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
