"""Scorers and out-of-fold probabilities that take `Answers`, which scikit-learn's own cannot."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from sklearn.base import clone
lazy from sklearn.utils import _safe_indexing, indexable

from anyof.answers import as_answers
from anyof.errors import InputError, listed, quoted
from anyof.evaluation.metrics import LOWER_IS_BETTER, evaluate
from anyof.evaluation.splits import stratified_folds
from anyof.progress import track


def scorer(metric: str) -> Scorer:
    """For `scoring=` in scikit-learn. Losses are negated, since it takes greater to be better."""
    top = metric.removeprefix("p_at_")
    ks = (int(top),) if top.isdecimal() and int(top) > 0 else (1,)
    if metric not in (metrics := evaluate([[1, 0]], [[1, 0]], ks=ks).overall):
        raise InputError(f"There is no metric {quoted(metric)}; expected one of {listed(metrics, 20)}.")
    return Scorer(metric, ks)


@dataclass(frozen=True)
class Scorer:
    metric: str
    ks: tuple[int, ...]

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        tagger = estimator
        while not hasattr(tagger, "threshold_"):
            tagger = tagger.best_estimator_ if hasattr(tagger, "best_estimator_") else tagger[-1]
        scores = estimator.predict_proba(X)
        value = evaluate(y, scores, threshold=tagger.threshold_, labels=tagger.classes_, ks=self.ks).overall[
            self.metric
        ]
        return -value if self.metric in LOWER_IS_BETTER else value


def out_of_fold(
    estimator: Any, X: Any, y: Any, n_folds: int = 5, *, random_state: int | None = None
) -> NDArray[np.float32]:
    """Each item's probabilities from a copy of the estimator that never saw its answers."""

    X, answers = indexable(X, as_answers(y))
    probabilities = np.empty(answers.shape, np.float32)
    for train, test in track(stratified_folds(answers, n_folds, random_state=random_state), "Out of fold"):
        fitted = clone(estimator).fit(_safe_indexing(X, train), answers[train])
        probabilities[test] = fitted.predict_proba(_safe_indexing(X, test))
    return probabilities
