"""What every estimator does alike: take items and answers in, predict, and save."""

import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, Tags
from torch import Tensor

from anyof.answers import Answers, as_answers
from anyof.answers.sources import ERROR_KINDS
from anyof.data.features import Featurizer
from anyof.data.features.columns import Columns
from anyof.data.files import PathLike
from anyof.errors import ContradictionWarning, InputError, quoted
from anyof.estimators import checks
from anyof.estimators.model_file import write_model
from anyof.learning.blend import Trained
from anyof.learning.devices import checked_device
from anyof.learning.evidence import Evidence
from anyof.learning.matrices import Features, Floats
from anyof.learning.rates import SourceRates
from anyof.learning.selection import unasked_odds
from anyof.learning.sources.learner import RateLearner
from anyof.learning.sources.profiles import Profiles
from anyof.learning.sources.scope import Scope
from anyof.learning.task import Supervision, Task
from anyof.settings import check_count

Auto = Literal["auto"]


class Prepared(NamedTuple):
    """The items that have answers and weight, ready to train on. `rows` are their places in X."""

    task: Task
    featurizer: Featurizer | None
    rows: NDArray[np.intp]
    learner: RateLearner | None

    def sources(self) -> Profiles:
        supervision = self.task.supervision
        return self.learner.profiles() if self.learner else Profiles.of(supervision.answers, supervision.rates)


class Estimator(BaseEstimator):
    """A subclass's `fit` goes from `_prepare` through its own training to `_adopt`."""

    features: str
    threshold: float | Auto
    device: str | torch.device
    random_state: int | None

    def predict_proba(self, X: Any) -> Floats:
        """Each label's probability, as (items, labels)."""
        features = self._features(X)
        probabilities = np.empty((features.shape[0], len(self.classes_)), np.float32)
        for rows, logits in self._logits(features):
            probabilities[rows] = logits.sigmoid().cpu().numpy()
        return probabilities

    def predict(self, X: Any) -> NDArray[np.int64]:
        """1 where the probability reaches `threshold_` and 0 elsewhere, as (items, labels)."""
        return (self.predict_proba(X) >= self.threshold_).astype(np.int64)

    def predict_top(self, X: Any, k: int = 5) -> tuple[NDArray[np.int64], Floats]:
        """Each item's k likeliest labels, as positions in `classes_`, and their probabilities. Both are (items, k)."""
        check_count("k", k)
        features = self._features(X)
        shape = features.shape[0], min(k, len(self.classes_))
        columns, probabilities = np.empty(shape, np.int64), np.empty(shape, np.float32)
        for rows, logits in self._logits(features):
            top = logits.topk(shape[1])
            columns[rows], probabilities[rows] = top.indices.cpu().numpy(), top.values.sigmoid().cpu().numpy()
        return columns, probabilities

    def posterior(self, X: Any, y: Any) -> Floats:
        """What is believed of each label after these answers, as (items, labels)."""
        supervision, features = self._paired(X, y, None, correlated=True)
        beliefs = np.empty(supervision.answers.shape, np.float32)
        for rows, logits in self._logits(features):
            beliefs[rows] = supervision.batch(rows).likelihood.posterior(logits).cpu().numpy()
        return beliefs

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean log-likelihood of the answers, over the items that have any. Greater is better."""
        supervision, features = self._paired(X, y, sample_weight)
        if not (total := float(supervision.weights[supervision.answers.answered].sum())):
            raise InputError("There are no answers to score against.")
        return -sum(supervision.batch(rows).loss(logits)[0] for rows, logits in self._logits(features)) / total

    @property
    def threshold_(self) -> float:
        self._check_fitted()
        given = checks.checked_threshold(self.threshold)
        return self._trained.threshold if given is None else given

    def threshold_for(self, *, precision: float | None = None, recall: float | None = None) -> float:
        """The threshold at which tags had this precision, or this recall, out of fold. Give one of the two."""
        self._check_fitted()
        if self._trained.curve is None:
            raise InputError(
                "This tagger held no answers out, so it does not know its precision or recall. Fit it on 10 or more "
                "answered items with features, and leave the threshold to be tuned."
            )
        return self._trained.curve.threshold_for(precision, recall)

    def rates_for(self, answers: Answers) -> SourceRates:
        """For the layers above: the error rates under which `posterior` reads these answers."""
        self._check_fitted()
        is_same = answers.labels == self.classes_.tolist() or self._sources.rates.width == 1
        return self._sources.rates_for(answers) if is_same else SourceRates.declared(answers)

    def declared_as_in_fit(self, answers: Answers) -> Answers:
        """The answers, in which undeclared sources err as the sources of the same name were declared to."""
        self._check_fitted()
        declared = dict(zip(self._sources.names, self._sources.declarations, strict=True))
        kinds = {name: declared.get(name) for name, errors in answers.errors.items() if errors == "auto"}
        return answers.with_errors({name: kind for name, kind in kinds.items() if kind in ERROR_KINDS})

    @property
    def label_rates_(self) -> pd.DataFrame:
        self._check_fitted()
        return self._sources.by_label(self.classes_.tolist())

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        self._check_fitted()
        if self.featurizer_ is None or self.featurizer_.columns is None:
            raise AttributeError("This estimator was fitted on features without names.")
        return np.array(self.featurizer_.columns, object)

    def behind(self, featurizer: Featurizer, features: str) -> Self:
        """For the layers above: a copy with `featurizer` in front, this one having been fitted on its output."""
        labels, _, trained, sources = self._state()
        return copy(self).set_params(features=features)._become(labels, featurizer, trained, sources)

    def save(self, path: PathLike) -> None:
        """Write one file that holds the feature pipeline too. `anyof.load` opens it."""
        self._check_fitted()
        # The device belongs to the machine, and a generator has no place in a file.
        settings = self.get_params(deep=False) | {"device": "auto"}
        settings.pop("distributed", None)
        if not isinstance(self.random_state, int | np.integer):
            settings["random_state"] = None
        state = dict(zip(("labels", "featurizer", "trained", "sources"), self._state(), strict=True))
        write_model(Path(path), {"estimator": type(self).__name__, "settings": settings, "state": state})

    def _prepare(
        self, X: Any, y: Any, sample_weight: Any, *, learns_rates: bool = True, featurizer: Featurizer | None = None
    ) -> Prepared:
        device = checked_device(self.device)
        if not isinstance(self.features, str):
            raise InputError(f"features is {quoted(self.features)}; expected 'auto', 'raw' or an encoder's name.")
        columns = None if X is None else Columns.of(X)
        answers = as_answers(y)
        if learns_rates:
            answers = answers.with_records(answers.records.as_checklists())
        checks.check_same_items(len(answers if columns is None else columns), answers)
        weights = checks.checked_weights(sample_weight, len(answers))
        is_used = answers.answered & (weights > 0)
        # A first plan of a few seconds may hold nothing but held-out lists.
        rows = np.flatnonzero(
            is_used & ~answers.held_out_items if (is_used > answers.held_out_items).any() else is_used
        )
        supervision = Supervision.declared(checks.trainable(answers[rows]), weights[rows], device)
        supervision = replace(supervision, unasked_odds=unasked_odds(supervision.answers))
        if not supervision.is_selective:
            checks.warn_of_silent_labels(answers)
        contradicted = supervision.contradicted()
        scope = learns_rates and Scope.of(supervision.answers, supervision.rates, contradicted, X is not None)
        learner = RateLearner(supervision, scope) if scope else None
        if learner:
            supervision = supervision.with_rates(learner.rates)
            contradicted[contradicted] = Evidence.of(supervision.answers[contradicted], learner.rates).contradicted()
        if contradicted.any():
            warnings.warn(ContradictionWarning(rows[contradicted].tolist()), stacklevel=3)

        if columns is None:
            features = np.zeros((len(rows), 0), np.float32)
        elif featurizer:
            features = featurizer.transform(columns if len(rows) == len(answers) else columns[rows], str(device))
        else:
            featurizer, features = Featurizer.fit_transform(columns, self.features, answers.labels, str(device))
            features = features if len(rows) == len(answers) else features[rows]
        task = Task(features, supervision)
        return Prepared(task, featurizer, rows, learner)

    def _adopt(self, prepared: Prepared, trained: Trained) -> Self:
        return self._become(prepared.task.supervision.answers.labels, prepared.featurizer, trained, prepared.sources())

    def _become(self, labels: list[str], featurizer: Featurizer | None, trained: Trained, sources: Profiles) -> Self:
        """Take on a fitted state all at once, so that a fit that fails leaves the previous one whole."""
        self.classes_ = np.array(labels, object)
        self.featurizer_, self._trained = featurizer, trained
        self.n_features_in_ = featurizer.n_numbers + len(featurizer.encoders) if featurizer else 0
        self._sources, self.sources_ = sources, sources.frame()
        return self

    def _state(self) -> tuple[list[str], Featurizer | None, Trained, Profiles]:
        return self.classes_.tolist(), self.featurizer_, self._trained, self._sources

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit, or use anyof.load.")

    def _reported(self, name: str) -> Any:
        self._check_fitted()
        return self._trained.report[name]

    def _features(self, X: Any, n_items: int | None = None) -> Features:
        self._check_fitted()
        if X is None:
            if n_items is None or self.featurizer_:
                raise InputError("X is None; expected the items' features, in the form that fit was given.")
            return np.zeros((n_items, 0), np.float32)
        if self.featurizer_ is None:
            return np.zeros((len(Columns.of(X)), 0), np.float32)
        return self.featurizer_.transform(X, str(checked_device(self.device)))

    def _logits(self, features: Features) -> Iterator[tuple[slice, Tensor]]:
        return self._trained.blend.logits(features, checked_device(self.device))

    def _paired(self, X: Any, y: Any, sample_weight: Any, *, correlated: bool = False) -> tuple[Supervision, Features]:
        """Correlated errors make beliefs more cautious, but they give no likelihood to score by."""
        self._check_fitted()
        answers: Answers = as_answers(y, self.classes_.tolist())
        features = self._features(X, len(answers))
        checks.check_same_items(features.shape[0], answers)
        weights = checks.checked_weights(sample_weight, len(answers))
        rates = self.rates_for(answers)
        rates = rates if correlated else replace(rates, correlation=0.0)
        return Supervision(answers, rates, weights, checked_device(self.device)), features

    def __sklearn_tags__(self) -> Tags:
        # Not a classifier to scikit-learn, which would then stratify on y and pick one column of predict_proba.
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False, multi_label=True)
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.input_tags.sparse = tags.input_tags.string = True
        tags.input_tags.allow_nan = self.features != "raw"
        return tags
