"""How good a tagger gets on some answers, measured on items that it never saw and beside two baselines."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import _safe_indexing, indexable

from anyof.answers import Answers, as_answers
from anyof.answers.parsing import parse_selection
from anyof.answers.records import Ints
from anyof.errors import InputError, counted
from anyof.estimators import Tagger, checks
from anyof.evaluation.agreement import agreement
from anyof.evaluation.calibration import reliability
from anyof.evaluation.metrics import USUAL_RESAMPLES, Evaluation, evaluate
from anyof.evaluation.splits import assign_parts
from anyof.evaluation.truth import Truth, few_enough, scored_items
from anyof.progress import track
from anyof.reports.baselines import FREQUENCY, LOGISTIC, fitted_baselines
from anyof.reports.curve import has_curve, learning_curve
from anyof.reports.queue import review
from anyof.settings import checked_rng

TAGGER = "tagger"

_FEWEST_ITEMS, _N_FOLDS, _ENOUGH_SCORED = 20, 5, 1000
_MANY_MISSES = 0.1
_HEADLINES = ("lrap", "macro_ap", "micro_f1", "group_auc", "group_f1")


@dataclass(frozen=True)
class Assessment:
    """`evaluations` has the tagger and the two baselines, on the same items and resamples."""

    evaluations: dict[str, Evaluation]
    method: str
    calibration: pd.DataFrame
    sources: pd.DataFrame
    agreement: pd.DataFrame
    queue: pd.DataFrame
    curve: pd.DataFrame | None

    @property
    def headlines(self) -> list[str]:
        overall = self.evaluations[TAGGER].overall
        return [name for name in _HEADLINES if not np.isnan(overall.get(name, np.nan))]

    def gains(self, baseline: str) -> pd.DataFrame:
        """The tagger's lead on each headline metric, with its paired 95% interval."""
        return self.evaluations[TAGGER].lead_over(self.evaluations[baseline]).loc[self.headlines]

    def beats(self, baseline: str) -> bool:
        """Whether the tagger is clearly ahead on some headline metric, and clearly behind on none."""
        gains = self.gains(baseline)
        return bool((gains["low"] > 0).any() and not (gains["high"] < 0).any())

    @property
    def verdict(self) -> str:
        if not self.beats(FREQUENCY):
            return (
                "The tagger is no better than label frequency alone. Either the features say little of these "
                "labels, or the answers are too few to show it."
            )
        if not self.beats(LOGISTIC):
            return "The tagger is better than label frequency alone, but no better than plain logistic regression."
        return "The tagger is better than plain logistic regression, and than label frequency alone."


def assess(X: Any, y: Any, *, test: Any = None, tagger: Tagger | None = None, top: int = 15) -> Assessment:
    """Train copies of `tagger` and the baselines, and score them on the rows `test`, or else fold by fold.

    `top` is the length of the review queue for each kind of mistake.
    """
    if X is None:
        raise InputError("X is None; a report needs the items' features. To merge a crowd without any, use Tagger.")
    tagger, answers = tagger or Tagger(random_state=0), as_answers(y)
    checks.check_same_items(len(X) if isinstance(X, list) else np.shape(X)[0], answers)
    (X,), rng = indexable(X), checked_rng(tagger.random_state)
    if (n_answered := int(answers.answered.sum())) < _FEWEST_ITEMS:
        raise InputError(f"There are {counted(n_answered, 'answered item')}; a report needs {_FEWEST_ITEMS} or more.")
    folds = _folds(answers, rng) if test is None else [parse_selection(test, len(answers))]

    scores, thresholds = defaultdict(list), defaultdict(list)
    scored = [few_enough(held, len(folds) * answers.shape[1]) for held in folds]
    for held, rows in zip(track(folds, "Held-out parts"), scored, strict=True):
        train = np.setdiff1d(np.arange(len(answers)), held)
        given = _safe_indexing(X, train), answers[train]
        fitted = {TAGGER: clone(tagger).fit(*given), **fitted_baselines(tagger, *given)}
        for name, model in fitted.items():
            scores[name].append(model.predict_proba(_safe_indexing(X, rows)))
            thresholds[name].append(model.threshold_)

    truth = answers[np.concatenate(scored)]
    evaluations = {
        name: evaluate(truth, np.vstack(parts), threshold=np.mean(thresholds[name]), resamples=USUAL_RESAMPLES)
        for name, parts in scores.items()
    }
    basis, sources = Truth.of(truth), fitted[TAGGER].sources_
    return Assessment(
        evaluations,
        _method(len(folds), sources, basis),
        reliability(basis.cells, np.vstack(scores[TAGGER])[basis.rows]),
        sources,
        agreement(answers),
        review(X, answers, top=top, tagger=tagger),
        learning_curve(X, answers, tagger=tagger) if has_curve(answers) else None,
    )


def _method(n_folds: int, sources: pd.DataFrame, basis: Truth) -> str:
    parts = "one part" if n_folds == 1 else f"{n_folds} parts in turn"
    method = f"Each model was trained without the items that it is scored on, which were held out as {parts}."
    if (miss := np.average(sources["miss"], weights=sources["answers"])) > _MANY_MISSES and not basis.is_trusted:
        method += (
            f" The tagger makes up for the {miss:.0%} of true labels that a source misses on average, so here it looks "
            "too generous, in F1 and in calibration. Trusted items would give a fair measure."
        )
    return method


def _folds(answers: Answers, rng: np.random.Generator) -> list[Ints]:
    """The planner's held-out lists. Or else fifths of the trusted items, or of all, until enough are held out."""
    rows = scored_items(answers)[0]
    if answers.held_out_items.any():
        return [rows]
    part = assign_parts(answers[rows], [1 / _N_FOLDS] * _N_FOLDS, rng)
    return [rows[part == fold] for fold in range(min(_N_FOLDS, -(-_ENOUGH_SCORED * _N_FOLDS // len(rows))))]
