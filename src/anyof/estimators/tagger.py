"""`Tagger`: the estimator that learns from any mix of answers."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, Tags
from torch import Tensor

from anyof.answers import Answers, as_answers
from anyof.data.features import Featurizer
from anyof.data.features.columns import Columns
from anyof.data.files import PathLike
from anyof.errors import InputError, ModelFileError, quoted
from anyof.estimators import checks
from anyof.estimators.model_file import read_model, write_model
from anyof.learning.matrices import Features, Floats
from anyof.learning.networks import Networks
from anyof.learning.rates import SourceRates
from anyof.learning.task import Supervision, Task
from anyof.learning.trainer import Trained, train

Auto = Literal["auto"]


class Tagger(BaseEstimator):
    """A multi-label tagger, trained by the likelihood of whatever answers there are.

    Parameters
    ----------
    model : "auto", "linear", "kernel", "mlp" or a torch.nn.Module
        "auto" tries several and blends them by held-out answers; with a given `C` it is "linear". A module
        turns a float32 batch of features into logits. It is copied, and never changed.
    features : "auto", "raw" or the name of a pretrained encoder
        "auto" scales by the kind of input, and "raw" leaves X alone.
    C : "auto" or float
        The inverse strength of the L2 penalty, as in scikit-learn's logistic regression.
    rank : int or None
        The size of a label space that all labels share.
    threshold : "auto" or float
        `predict` tags at or above it. "auto" maximises micro-F1 out of fold. With `C` and `threshold` both
        given, nothing is searched.
    device : "auto" or a PyTorch device
        "auto" is a CUDA GPU if there is one.
    random_state : int or None
        With a seed, a fit repeats exactly on the same CPU.

    Attributes
    ----------
    classes_ : the labels' names, in the order of the output's columns
    threshold_ : the threshold in use
    sources_ : a frame indexed by source, of miss, false_alarm and basis (how they were obtained)
    models_ : a frame indexed by the models tried, of weight, C and held-out log_likelihood
    """

    def __init__(
        self,
        model: str | torch.nn.Module = "auto",
        *,
        features: str = "auto",
        C: float | Auto = "auto",
        rank: int | None = None,
        threshold: float | Auto = "auto",
        device: str | torch.device = "auto",
        random_state: int | None = None,
    ) -> None:
        self.model = model
        self.features = features
        self.C = C
        self.rank = rank
        self.threshold = threshold
        self.device = device
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """X is an array, a sparse matrix, a frame, a list of texts, or None; y is `Answers` or a matrix."""
        recipe = checks.checked_recipe(self.model, self.C, self.rank, self.threshold)
        device, rng = checks.checked_device(self.device), checks.checked_rng(self.random_state)
        if not isinstance(self.features, str):
            raise InputError(f"features is {quoted(self.features)}; expected 'auto', 'raw' or an encoder's name.")
        columns = None if X is None else Columns.of(X)
        answers = as_answers(y)
        checks.check_same_items(len(answers if columns is None else columns), answers)
        weights = checks.checked_weights(sample_weight, len(answers))
        rows = np.flatnonzero(answers.answered & (weights > 0))
        used = checks.trainable(answers[rows])
        # Beside a given C the size of the weights counts, as in scikit-learn. Otherwise only their ratios do.
        weights = weights[rows] / (weights[rows].mean() if recipe.C is None else 1)
        rates = SourceRates.declared(used)
        checks.warn_of_gaps(answers, rates)

        featurizer, features = None, np.zeros((len(answers), 0), np.float32)
        if columns is not None:
            featurizer, features = Featurizer.fit_transform(columns, self.features, answers.labels, str(device))
        task = Task(
            features if len(rows) == len(answers) else features[rows], Supervision(used, rates, weights, device)
        )
        recipe = replace(recipe, model=deepcopy(recipe.model), rank=recipe.rank and min(recipe.rank, answers.shape[1]))
        sources = {
            "source": list(answers.errors),
            "miss": rates.miss,
            "false_alarm": rates.false_alarm,
            "basis": rates.basis,
        }
        return self._become(answers.labels, featurizer, train(task, recipe, rng), sources)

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

    def posterior(self, X: Any, y: Any) -> Floats:
        """What is believed of each label after these answers, as (items, labels)."""
        supervision, features = self._paired(X, y, None)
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

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        self._check_fitted()
        if self.featurizer_ is None or self.featurizer_.columns is None:
            raise AttributeError("This Tagger was fitted on features without names.")
        return np.array(self.featurizer_.columns, object)

    def save(self, path: PathLike) -> None:
        """Write one file that holds the feature pipeline too. `anyof.load` opens it."""
        self._check_fitted()
        # The device belongs to the machine, and a generator has no place in a file.
        settings = self.get_params(deep=False) | {"device": "auto"}
        if not isinstance(self.random_state, int | np.integer):
            settings["random_state"] = None
        state = {
            "labels": self.classes_.tolist(),
            "featurizer": self.featurizer_,
            "trained": self._trained,
            "sources": self.sources_.reset_index().to_dict("list"),
        }
        write_model(Path(path), {"estimator": "Tagger", "settings": settings, "state": state})

    def _become(
        self, labels: list[str], featurizer: Featurizer | None, trained: Trained, sources: dict[str, Any]
    ) -> Self:
        """Take on a fitted state all at once, so that a fit that fails leaves the previous one whole."""
        self.classes_ = np.array(labels, object)
        self.featurizer_, self._trained = featurizer, trained
        self.n_features_in_ = featurizer.n_numbers + len(featurizer.encoders) if featurizer else 0
        self.sources_ = pd.DataFrame(sources).set_index("source")
        report = pd.DataFrame(trained.report.values(), pd.Index(trained.report, name="model"))
        self.models_ = report.reindex(columns=["weight", "C", "log_likelihood"]).astype(float)
        return self

    def _check_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise NotFittedError("This Tagger is not fitted yet. Call fit, or open a saved one with anyof.load.")

    def _features(self, X: Any, n_items: int | None = None) -> Features:
        self._check_fitted()
        if X is None:
            if n_items is None or self.featurizer_:
                raise InputError("X is None; expected the items' features, in the form that fit was given.")
            return np.zeros((n_items, 0), np.float32)
        if self.featurizer_ is None:
            return np.zeros((len(Columns.of(X)), 0), np.float32)
        return self.featurizer_.transform(X, str(checks.checked_device(self.device)))

    def _logits(self, features: Features) -> Iterator[tuple[slice, Tensor]]:
        return self._trained.blend.logits(features, checks.checked_device(self.device))

    def _paired(self, X: Any, y: Any, sample_weight: Any) -> tuple[Supervision, Features]:
        self._check_fitted()
        answers: Answers = as_answers(y, self.classes_.tolist())
        features = self._features(X, len(answers))
        checks.check_same_items(features.shape[0], answers)
        weights = checks.checked_weights(sample_weight, len(answers))
        return Supervision(
            answers, SourceRates.declared(answers), weights, checks.checked_device(self.device)
        ), features

    def __sklearn_tags__(self) -> Tags:
        # Not a classifier to scikit-learn, which would then stratify on y and pick one column of predict_proba.
        tags = super().__sklearn_tags__()
        tags.classifier_tags = ClassifierTags(multi_class=False, multi_label=True)
        tags.target_tags.required = tags.target_tags.multi_output = True
        tags.target_tags.single_output = False
        tags.input_tags.sparse = tags.input_tags.string = True
        tags.input_tags.allow_nan = self.features != "raw"
        return tags


def load(path: PathLike, *, model: torch.nn.Module | None = None) -> Tagger:
    """Open a saved tagger. One that was trained with your own module needs an instance of it as `model`."""
    content = read_model(Path(path), model)
    try:
        tagger = Tagger(**content["settings"])._become(**content["state"])
        for member in tagger._trained.blend.members:
            if isinstance(member.model, Networks):
                member.model.restored(member.model.states[0], torch.device("cpu"))
    except RuntimeError as error:
        raise ModelFileError(f"The weights in {path} do not fit the module that was passed: {error}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise ModelFileError(f"{path} does not hold a Tagger that this release can use ({error!r}).") from None
    return tagger
