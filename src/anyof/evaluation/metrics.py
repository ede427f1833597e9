"""Multi-label metrics, over the cells whose truth is known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from anyof.answers import as_answers
from anyof.errors import InputError, listed

Array = NDArray[Any]

LOWER_IS_BETTER = ("ranking_loss", "coverage", "hamming_loss", "mse")

_CELLS_PER_PASS = 2**21


@dataclass(frozen=True)
class Evaluation:
    """`overall` maps each metric to its value, NaN where no cell defines it; `per_label` has a row a label."""

    overall: dict[str, float]
    per_label: pd.DataFrame


def evaluate(
    truth: Any,
    scores: Any,
    *,
    threshold: float = 0.5,
    labels: Sequence[str] | None = None,
    ks: Sequence[int] = (1, 3, 5),
) -> Evaluation:
    """Score (items, labels) probabilities against `Answers`, or a matrix of 1, 0 and NaN.

    `labels` names the columns of `scores`, such as `tagger.classes_`, and aligns them with the truth by
    name. A label that only the truth has is then never predicted, and ranked last. A tag is a score at or
    above `threshold`.
    """
    names, actual, scores = _aligned(truth, scores, labels)
    known, positive = ~np.isnan(actual), actual == 1
    if not known.any():
        raise InputError("The truth settles no cell, so there is nothing to score. A yes on a group settles none.")
    tagged = (scores >= threshold) & known
    errors = np.where(known, np.clip(scores, 0, 1) - actual, 0) ** 2
    by_item, by_label = _ranked(scores, actual, ks), _ranked(scores.T, actual.T)
    pooled = _ranked(scores[known][None], actual[known][None])

    n_known, n_true, n_tags, n_hits = (cells.sum(axis=0) for cells in (known, positive, tagged, tagged & positive))
    per_label = {
        "known": n_known,
        "positives": n_true,
        "precision": _ratio(n_hits, n_tags),
        "recall": _ratio(n_hits, n_true),
        "f1": _ratio(2 * n_hits, n_true + n_tags),
        "ap": by_label.average_precision,
        "auc": by_label.auc,
        "hamming_loss": _ratio(n_true + n_tags - 2 * n_hits, n_known),
        "mse": _ratio(errors.sum(axis=0, dtype=float), n_known),
    }
    overall = {
        "lrap": by_item.average_precision,
        **{f"p_at_{k}": precision for k, precision in zip(ks, by_item.precision_at.T, strict=True)},
        "ranking_loss": by_item.misordered,
        "coverage": by_item.depth,
        "micro_f1": _ratio(2 * n_hits.sum(), n_true.sum() + n_tags.sum()),
        "macro_f1": per_label["f1"][n_true > 0],
        "micro_ap": pooled.average_precision,
        "macro_ap": by_label.average_precision,
        "micro_auc": pooled.auc,
        "macro_auc": by_label.auc,
        "hamming_loss": _ratio((tagged != positive).sum(), n_known.sum()),
        "mse": _ratio(errors.sum(dtype=float), n_known.sum()),
    }
    means = {name: float(_ratio(np.nansum(values), np.sum(~np.isnan(values)))) for name, values in overall.items()}
    return Evaluation(means, pd.DataFrame(per_label, pd.Index(names, name="label")))


def _aligned(truth: Any, scores: Any, labels: Sequence[str] | None) -> tuple[list[str], Array, Array]:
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
    return answers.labels, answers.to_matrix(), scores


class _Ranking(NamedTuple):
    """An entry for each list that was ranked; NaN where it has no positive, or no pair to order."""

    average_precision: Array
    auc: Array
    misordered: Array
    depth: Array
    precision_at: Array


def _ranked(scores: Array, actual: Array, ks: Sequence[int] = ()) -> _Ranking:
    """Rank each row's known cells. Rows are items for LRAP, labels for the macro means, or all cells at once."""
    step = max(1, _CELLS_PER_PASS // scores.shape[1])
    parts = [_ranked_at_once(scores[at : at + step], actual[at : at + step], ks) for at in range(0, len(scores), step)]
    return _Ranking(*map(np.concatenate, zip(*parts, strict=True)))


def _ranked_at_once(scores: Array, actual: Array, ks: Sequence[int]) -> _Ranking:
    keys = np.where(np.isnan(actual), np.nan, -scores)  # NaN sorts last.
    order = np.argsort(keys, axis=1)
    keys, positive = np.take_along_axis(keys, order, 1), np.take_along_axis(actual, order, 1) == 1
    n_rows, width = keys.shape
    n_known, n_true = (~np.isnan(keys)).sum(axis=1), positive.sum(axis=1)

    # For each positive, the run of cells that tie with it, and the positives before and through that run.
    opens_run = np.ones(keys.shape, bool)
    opens_run[:, 1:] = keys[:, 1:] != keys[:, :-1]
    bounds, hits = np.append(np.flatnonzero(opens_run), keys.size), np.flatnonzero(positive)
    run, row = np.searchsorted(bounds, hits, side="right"), hits // width
    above, through = bounds[run - 1] - row * width, bounds[run] - row * width
    earlier_rows = (np.cumsum(n_true) - n_true)[row]
    hits_above, hits_through = (np.searchsorted(hits, bounds[at]) - earlier_rows for at in (run - 1, run))

    def per_row(values: Array) -> Array:
        return np.bincount(row, values, n_rows)

    n_pairs = n_true * (n_known - n_true)
    misordered = _ratio(per_row(through - hits_through), n_pairs)
    depth = np.full(n_rows, np.nan)
    np.fmax.at(depth, row, through)
    # A tie across the k-th place counts by its share, so that the order of the labels cannot matter.
    in_top = [per_row(np.clip((k - above) / (through - above), 0, 1)) for k in ks]
    return _Ranking(
        _ratio(per_row(hits_through / through), n_true),
        1 - (misordered + _ratio(per_row(above - hits_above), n_pairs)) / 2,
        misordered,
        depth,
        _ratio(np.reshape(in_top, (len(ks), n_rows)).T, np.minimum(ks, n_known[:, None]) * (n_true > 0)[:, None]),
    )


def _ratio(numerator: Any, denominator: Any) -> Array:
    return np.divide(numerator, denominator, out=np.full(np.shape(numerator), np.nan), where=denominator > 0)
