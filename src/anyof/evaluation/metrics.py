"""Multi-label metrics, over the cells and groups whose truth is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from anyof.answers import Answers, as_answers
from anyof.answers.records import Records, Says
from anyof.errors import InputError, listed
from anyof.evaluation.ranking import Array, rank_items, rank_weighted, ratio
from anyof.evaluation.truth import Truth
from anyof.settings import check_count, checked_rng

LOWER_IS_BETTER = ("ranking_loss", "coverage", "hamming_loss", "mse", "group_log_loss")
USUAL_RESAMPLES = 400

# More items than this are resampled in random bundles, which is as good and bounds the table of weights.
_MOST_UNITS = 1000
_LEAST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Evaluation:
    """`overall` maps each metric to its value, NaN where no answer defines it; `per_label` has a row a label.

    `against` says in words what they were measured against. `resampled` has a row of metrics for each resample.
    """

    overall: dict[str, float]
    per_label: pd.DataFrame
    against: str
    resampled: pd.DataFrame

    @property
    def intervals(self) -> pd.DataFrame:
        """Each metric's value, and the low and high end of its 95% interval."""
        low, high = self.resampled.quantile([0.025, 0.975]).to_numpy()
        return pd.DataFrame({"value": pd.Series(self.overall), "low": low, "high": high}).rename_axis("metric")

    def lead_over(self, other: Evaluation) -> pd.DataFrame:
        """As `intervals`, for the difference from an evaluation on the same items and resamples."""
        leads = {name: value - other.overall[name] for name, value in self.overall.items()}
        return replace(self, overall=leads, resampled=self.resampled - other.resampled).intervals


def evaluate(
    truth: Any,
    scores: Any,
    *,
    threshold: float = 0.5,
    labels: Sequence[str] | None = None,
    ks: Sequence[int] = (1, 3, 5),
    resamples: int | None = None,
    random_state: int | None = 0,
) -> Evaluation:
    """Score (items, labels) probabilities against `Answers`, or a matrix of 1, 0 and NaN.

    `labels` names the columns of `scores`, such as `tagger.classes_`, and aligns them with the truth by
    name. A label that only the truth has is then never predicted, and ranked last. A tag is a score at or
    above `threshold`. `resamples` is the number of bootstrap draws of the items behind `intervals`.
    """
    answers, scores = _aligned(truth, scores, labels)
    basis = Truth.of(answers)
    scores = scores if len(basis.rows) == len(scores) else scores[basis.rows]
    bootstrap, tagged = _Bootstrap(len(scores), resamples, random_state), scores >= threshold
    overall, per_label = _on_cells(basis.cells, scores, tagged, ks, bootstrap)
    if len(basis.groups):
        overall |= _on_groups(basis.groups, scores, tagged, bootstrap)
    figures = pd.DataFrame(overall)
    by_label = pd.DataFrame(per_label, pd.Index(answers.labels, name="label"))
    return Evaluation(figures.iloc[0].to_dict(), by_label, basis.description, figures[1:].reset_index(drop=True))


class _Bootstrap:
    """Weights for the items: first all ones, then one column a resample.

    They are exponential (Rubin's Bayesian bootstrap). Drawing with replacement would drop rare labels' few
    positives, and shift the macro means.
    """

    def __init__(self, n_items: int, resamples: int | None, random_state: int | None) -> None:
        if resamples is not None:
            check_count("resamples", resamples)
        rng, n_units = checked_rng(random_state), min(n_items, _MOST_UNITS) if resamples else 1
        self.units = rng.permutation(n_items) % n_units
        self.weights = np.column_stack([np.ones(n_units), rng.exponential(size=(n_units, resamples or 0))])
        self._members = sparse.csr_array((np.ones(n_items, np.float32), (self.units, np.arange(n_items))))

    def total(self, by_item: Array) -> Array:
        """From (items, ...) to (..., weightings)."""
        return (self._members @ by_item).T @ self.weights

    def mean(self, by_item: Array) -> Array:
        return ratio(self.total(np.nan_to_num(by_item)), self.total(~np.isnan(by_item)))


def _on_cells(
    actual: Array, scores: Array, tagged: Array, ks: Sequence[int], bootstrap: _Bootstrap
) -> tuple[dict[str, Array], dict[str, Array]]:
    known, positive = ~np.isnan(actual), actual == 1
    by_item, depth, precision_at = rank_items(scores, actual, ks)
    by_label = rank_weighted(scores.T, actual.T, bootstrap.units, bootstrap.weights)
    units = np.repeat(bootstrap.units, known.sum(axis=1))
    pooled = rank_weighted(scores[known][None], actual[known][None], units, bootstrap.weights)

    errors = np.where(known, np.clip(scores, 0, 1) - actual, 0).astype(float) ** 2
    sums = np.stack([bootstrap.total(cells) for cells in (known, positive, tagged & known, tagged & positive, errors)])
    counted, micro = _from_counts(*sums), _from_counts(*sums.sum(axis=1))
    n_known, n_true = sums[:2, :, 0].astype(int)
    overall = {
        "lrap": bootstrap.mean(by_item.average_precision[:, 0]),
        **{f"p_at_{k}": precision for k, precision in zip(ks, bootstrap.mean(precision_at), strict=True)},
        "ranking_loss": bootstrap.mean(by_item.misordered[:, 0]),
        "coverage": bootstrap.mean(depth),
        "micro_precision": micro["precision"],
        "micro_recall": micro["recall"],
        "micro_f1": micro["f1"],
        "macro_f1": _mean_of_labels(counted["f1"][n_true > 0]),
        "micro_ap": pooled.average_precision[0],
        "macro_ap": _mean_of_labels(by_label.average_precision),
        "micro_auc": pooled.auc[0],
        "macro_auc": _mean_of_labels(by_label.auc),
        "hamming_loss": micro["hamming_loss"],
        "mse": micro["mse"],
    }
    figures = counted | {"ap": by_label.average_precision, "auc": by_label.auc}
    order = ("precision", "recall", "f1", "ap", "auc", "hamming_loss", "mse")
    return overall, {"known": n_known, "positives": n_true} | {name: figures[name][:, 0] for name in order}


def _on_groups(groups: Records, scores: Array, tagged: Array, bootstrap: _Bootstrap) -> dict[str, Array]:
    """The tagger answers each question too: yes if it gives any of the tags, and with 1 - P(none applies)."""
    (record, label), says = groups.members(), groups.says == Says.YES
    cells = groups.item[record], label
    log_none = np.bincount(record, np.log1p(-np.clip(scores[cells], 0, 1 - _LEAST_PROBABILITY, dtype=float)))
    loss = -np.where(says, np.log(np.maximum(-np.expm1(log_none), _LEAST_PROBABILITY)), log_none)
    has_tag = np.bincount(record, tagged[cells]) > 0
    columns = np.ones(len(says)), says, has_tag, says & has_tag, loss
    sums = bootstrap.total(np.column_stack([np.bincount(groups.item, values, len(scores)) for values in columns]))
    ranking = rank_weighted(-log_none[None], says[None] * 1.0, bootstrap.units[groups.item], bootstrap.weights)
    return {"group_auc": ranking.auc[0], "group_f1": _from_counts(*sums)["f1"], "group_log_loss": sums[-1] / sums[0]}


def _from_counts(n_known: Array, n_true: Array, n_tags: Array, n_hits: Array, errors: Array) -> dict[str, Array]:
    return {
        "precision": ratio(n_hits, n_tags),
        "recall": ratio(n_hits, n_true),
        "f1": ratio(2 * n_hits, n_true + n_tags),
        "hamming_loss": ratio(n_true + n_tags - 2 * n_hits, n_known),
        "mse": ratio(errors, n_known),
    }


def _mean_of_labels(values: Array) -> Array:
    return ratio(np.nansum(values, axis=0), np.sum(~np.isnan(values), axis=0))


def _aligned(truth: Any, scores: Any, labels: Sequence[str] | None) -> tuple[Answers, Array]:
    if labels is None and hasattr(scores, "columns") and all(isinstance(name, str) for name in scores.columns):
        labels = list(scores.columns)
    is_named = hasattr(truth, "labels") or all(isinstance(name, str) for name in getattr(truth, "columns", [0]))
    answers = as_answers(truth, None if is_named else labels)
    scores = np.asarray(scores.toarray() if sparse.issparse(scores) else scores)
    scores = scores.astype(np.result_type(scores.dtype, np.float32), copy=False)
    expected = (len(answers), answers.shape[1] if labels is None else len(labels))
    if scores.shape != expected:
        raise InputError(f"scores has shape {scores.shape}; expected {expected}, as (items, labels).")
    if np.isnan(scores).any():
        raise InputError("scores holds NaN; expected a number for every item and label.")
    if labels is not None and list(labels) != answers.labels:
        columns = pd.Index(labels).get_indexer(answers.labels)
        if (columns < 0).all():
            raise InputError(
                f"The truth's labels ({listed(answers.labels)}) and the scores' ({listed(labels)}) share none."
            )
        scores = np.where(columns >= 0, scores[:, columns], -np.inf)
    return answers, scores
