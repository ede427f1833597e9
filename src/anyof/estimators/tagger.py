"""`Tagger`: the estimator that learns from any mix of answers."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone

from anyof.answers import as_answers
from anyof.answers.records import Ints
from anyof.data.features import Featurizer
from anyof.errors import InputError
from anyof.estimators import checks
from anyof.estimators.base import Auto, Estimator, Prepared
from anyof.learning import ranks
from anyof.learning.cross_fitting import cross_fitted
from anyof.learning.task import Supervision, Task
from anyof.learning.trainer import Recipe, is_resumable, resume, train
from anyof.settings import checked_rng


class CrossFit(NamedTuple):
    rows: Ints
    supervision: Supervision  # of those rows, with the error rates learned
    logits: torch.Tensor


class Tagger(Estimator):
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
    warm_start : bool
        For refits between plans, on the same items. `fit` then goes on from the last one, and searches again only
        once the yeses have grown by 70%. "auto" keeps to the models that can go on: the linear and kernel ones.
    distributed : bool
        Under torchrun, every rank calls `fit` with its own random share of the items, and gets the same tagger. The
        first rank's share settles the features' scaling, C, the blend and the threshold; all shares fit the weights.

    Attributes
    ----------
    classes_ : the labels' names, in the order of the output's columns
    threshold_ : the threshold in use
    sources_ : a frame indexed by source, of miss, false_alarm, basis (how they were obtained), their 95%
        intervals, the source's numbers of answers and yeses, and at_chance (whether it tells nothing)
    label_rates_ : the two rates for each source and label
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
        warm_start: bool = False,
        distributed: bool = False,
    ) -> None:
        self.model = model
        self.features = features
        self.C = C
        self.rank = rank
        self.threshold = threshold
        self.device = device
        self.random_state = random_state
        self.warm_start = warm_start
        self.distributed = distributed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """X is an array, a sparse matrix, a frame, a list of texts, or None; y is `Answers` or a matrix."""
        if self.distributed:
            return self._fit_together(X, y, sample_weight)
        settings = self.get_params(deep=False) | {"labels": as_answers(y).labels if self.warm_start else None}
        if self.warm_start and X is not None and settings == getattr(self, "_fitted_with", None) and self.featurizer_:
            prepared, recipe, _ = self._planned(X, y, sample_weight, self.featurizer_)
            is_lone = prepared.learner and prepared.learner.needs_logits
            if not is_lone and is_resumable(self._trained, prepared.task.supervision):
                return self._adopt(prepared, resume(self._trained, prepared.task, recipe))
        prepared, recipe, rng = self._planned(X, y, sample_weight)
        self._adopt(prepared, train(prepared.task, recipe, prepared.learner, rng))
        self._fitted_with = settings
        return self

    def cross_fit(self, X: Any, y: Any) -> Iterator[CrossFit]:
        """For the layers above: the answered items' logits, part by part, from models that never saw them."""
        prepared, recipe, rng = self._planned(X, y, None)
        rates = None
        for rows, logits in cross_fitted(prepared.task, recipe, prepared.learner, rng):
            rates = rates or prepared.sources().rates
            yield CrossFit(prepared.rows[rows], prepared.task.supervision[rows].with_rates(rates), logits)

    @property
    def models_(self) -> pd.DataFrame:
        self._check_fitted()
        report = pd.DataFrame(self._trained.report.values(), pd.Index(self._trained.report, name="model"))
        return report.reindex(columns=["weight", "C", "log_likelihood"]).astype(float)

    def _fit_together(self, X: Any, y: Any, sample_weight: Any) -> Self:
        if X is None or self.model not in ("auto", "linear", "kernel"):
            raise InputError(
                "distributed=True needs features, and the model 'auto', 'linear' or 'kernel'. To train a network, "
                "use DistributedDataParallel with anyof.nn.AnswerLoss."
            )
        ranks.join()
        alone = clone(self).set_params(distributed=False, warm_start=True)
        labels, featurizer, trained, sources = ranks.from_leader(lambda: alone.fit(X, y, sample_weight)._state())
        prepared, recipe, _ = self._planned(X, as_answers(y, labels), sample_weight, featurizer)
        supervision = prepared.task.supervision
        rates = replace(sources.rates_for(supervision.answers), correlation=0.0)
        share = replace(supervision, rates=rates, is_shared=True)
        return self._become(labels, featurizer, resume(trained, Task(prepared.task.X, share), recipe), sources)

    def _planned(
        self, X: Any, y: Any, sample_weight: Any, featurizer: Featurizer | None = None
    ) -> tuple[Prepared, Recipe, np.random.Generator]:
        recipe = checks.checked_recipe(self.model, self.C, self.rank, self.threshold)
        rng = checked_rng(self.random_state)
        prepared = self._prepare(X, y, sample_weight, featurizer=featurizer)
        supervision = prepared.task.supervision
        # Beside a given C the size of the weights counts, as in scikit-learn. Otherwise only their ratios do.
        if recipe.C is None:
            prepared = prepared._replace(task=Task(prepared.task.X, supervision.normalised()))
        rank = recipe.rank and min(recipe.rank, supervision.n_labels)
        return (
            prepared,
            replace(recipe, model=deepcopy(recipe.model), rank=rank, is_resumed=self.warm_start or self.distributed),
            rng,
        )
