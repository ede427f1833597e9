"""Rounds of asking, answering, refitting and scoring."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from anyof.answers import Answers, Rates, Taxonomy
from anyof.answers.records import Mask
from anyof.asking import GLANCE, Cost
from anyof.asking.names import mentions
from anyof.data.features import Featurizer
from anyof.errors import AnyofWarning
from anyof.estimators import GSMLL, Tagger
from anyof.evaluation import evaluate
from anyof.learning.matrices import Features
from anyof.progress import track
from anyof.settings import check_choice, check_count, check_range
from anyof.study.annotators import as_seen, checked_rates, simulated_replies
from anyof.study.labelled import Labelled
from anyof.study.replay.results import METRICS, Replay
from anyof.study.replay.strategies import RANDOM_GROUPS, SOURCE, STRATEGIES, Situation

# A round adds this share to the time spent so far, and at least the larger of two minimums.
_GROWTH, _FEWEST_LISTS, _LEAST_SHARE = 0.3, 8, 0.005


def simulate(
    data: Labelled,
    *,
    strategies: Iterable[str] = STRATEGIES,
    cost: Cost = GLANCE,
    rates: tuple[float, float] = (0, 0),
    seeds: int = 3,
    until: float = 0.98,
    model: str = "linear",
    features: str = "auto",
    taxonomy: Taxonomy | None = None,
) -> Replay:
    """Each strategy runs until it has `until` of the LRAP that all whole lists give, or has cost as much as they do.

    The annotator misses labels and adds them at `rates`, and never changes their mind.
    """
    names, errors = list(strategies), checked_rates(rates)
    for name in names:
        check_choice("A strategy", name, STRATEGIES)
    check_count("seeds", seeds)
    check_range("until", until, 0, 2)
    featurizer, X = Featurizer.fit_transform(data.X_train, features, data.labels, "cpu")
    X_test, texts = featurizer.transform(data.X_test, "cpu"), data.X_train.others.get("text")
    hints = None if texts is None else mentions(texts, data.labels, taxonomy.descriptions if taxonomy else {})
    # The one thing that a strategy is told: a size at which about half of the random groups get a yes.
    group_size = min(max(2, round(0.5 / data.Y_train.mean())), len(data.labels))

    trials = [
        _Trial(data, X, X_test, as_seen(data.Y_train, errors, np.random.default_rng(seed)), errors, model, seed)
        for seed in range(seeds)
    ]
    full, rows = [trial.with_full_labels() for trial in track(trials, "Full labels")], []
    for trial, name in track(list(product(trials, names)), "Strategies"):
        now = Situation(X, hints, taxonomy, cost, group_size, np.random.default_rng([1, trial.seed]))
        for point in trial.rounds(name, now):
            rows.append({"strategy": name, "seed": trial.seed, **point})
            if point["lrap"] >= until * full[trial.seed]["lrap"]:
                break
    return Replay(data.name, pd.DataFrame(rows), pd.DataFrame(full), len(data.Y_train) * cost.of_list(len(data.labels)))


@dataclass(frozen=True)
class _Trial:
    data: Labelled
    X: Features
    X_test: Features
    seen: Mask
    rates: Rates
    model: str
    seed: int

    def with_full_labels(self) -> dict[str, float]:
        answers = Answers.from_matrix(self.seen, labels=self.data.labels, errors=self.rates)
        return self._scores(self._learner().fit(self.X, answers))

    def rounds(self, name: str, now: Situation) -> Iterator[dict[str, float]]:
        n_items, labels = len(self.seen), self.data.labels
        answers, spent, one_list = Answers(n_items=n_items, labels=labels), 0.0, now.cost.of_list(len(labels))
        is_blind, learner, tagger = name == RANDOM_GROUPS, self._learner(), None
        while spent < n_items * one_list:
            # Random groups do not depend on the model, so it is refitted for fewer points only.
            growth = 1.5 if is_blind else _GROWTH
            seconds = max(growth * spent, one_list * max(min(_FEWEST_LISTS, n_items / 4), _LEAST_SHARE * n_items))
            if not (
                questions := STRATEGIES[name](now, answers, tagger, min(seconds, (n_items + 1) * one_list - spent))
            ):
                return
            replies = simulated_replies(questions, self.seen, labels)
            spent += now.cost.seconds(questions, replies)
            answers += Answers.from_replies(
                questions, replies, source=SOURCE, errors=self.rates, labels=labels, n_items=n_items
            )
            if not answers[~answers.held_out_items].counts()[:, 0].any():
                continue
            with warnings.catch_warnings(action="ignore", category=AnyofWarning):
                fitted = (GSMLL(random_state=self.seed) if is_blind else (tagger := learner)).fit(self.X, answers)
            yield {"seconds": spent, **self._scores(fitted)}

    def _learner(self) -> Tagger:
        return Tagger(self.model, features="raw", random_state=self.seed, warm_start=True)

    def _scores(self, fitted: Tagger | GSMLL) -> dict[str, float]:
        overall = evaluate(self.data.Y_test, fitted.predict_proba(self.X_test), threshold=fitted.threshold_).overall
        return {name: overall[name] for name in METRICS}
