"""`GSMLL`: learning from group supervision, as Xu and Guo published it."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from anyof.answers import Answers, as_answers
from anyof.errors import AnyofWarning, InputError, listed, quoted
from anyof.estimators import checks
from anyof.estimators.base import Auto, Estimator
from anyof.learning.gsmll.fitting import at_published_scale, fit_gsmll
from anyof.learning.gsmll.groups import Groups
from anyof.learning.gsmll.losses import LOSSES
from anyof.learning.gsmll.networks import usual_hidden_units
from anyof.learning.gsmll.search import checked_pace
from anyof.learning.gsmll.training import OPTIMIZERS, Regimen
from anyof.learning.matrices import Floats
from anyof.learning.task import Task
from anyof.settings import check_choice, check_count, checked_rng, is_number

GroupWeight = Mapping[str, float] | Callable[[pd.DataFrame], Any] | None


class GSMLL(Estimator):
    """A ReLU network trained by the group loss of Xu and Guo (2021). The defaults are the published set-up.

    With outputs g and a per-label loss l, a yes on the group S costs min over S of l(g, 1), and a no the
    sum over S of l(g, 0). An item's groups are summed, items averaged, and weight_decay × |parameters|² / 2
    added. Every answer is taken at its word. To get the best tags from your answers, use `Tagger`.

    Parameters
    ----------
    loss : "squared", "logistic", "sigmoid" or "squared_linear"
        The first three have sigmoid outputs; the last is the squared loss on linear ones.
    hidden : "auto", int or a sequence of ints
        The hidden layers' widths; () is a linear model. "auto" is one layer of half the features.
    dropout : float
        The share of hidden units dropped at each step.
    optimizer : "sgd", "adam" or "lbfgs"
        SGD has momentum 0.9. L-BFGS takes all items at once, and each of its steps counts as an epoch.
    step_size, weight_decay : "auto" or float
        "auto" chooses among powers of ten by the loss on held-out groups.
    epochs, batch_size : int
    features, threshold, device, random_state
        As for `Tagger`.

    Attributes
    ----------
    classes_, threshold_, sources_ : as for `Tagger`
    step_size_, weight_decay_ : the values in use
    search_ : a frame of each step_size and weight_decay tried, and its held_out_loss
    history_ : a frame indexed by epoch, of the group loss an item and, if asked for, the validation_loss
    """

    def __init__(
        self,
        loss: str = "squared",
        *,
        hidden: int | Sequence[int] | Auto = "auto",
        dropout: float = 0.0,
        optimizer: str = "sgd",
        step_size: float | Auto = "auto",
        weight_decay: float | Auto = "auto",
        epochs: int = 100,
        batch_size: int = 100,
        features: str = "auto",
        threshold: float | Auto = 0.5,
        device: str | torch.device = "auto",
        random_state: int | None = None,
    ) -> None:
        self.loss = loss
        self.hidden = hidden
        self.dropout = dropout
        self.optimizer = optimizer
        self.step_size = step_size
        self.weight_decay = weight_decay
        self.epochs = epochs
        self.batch_size = batch_size
        self.features = features
        self.threshold = threshold
        self.device = device
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        group_weight: GroupWeight = None,
        validation: tuple[Any, Any] | None = None,
    ) -> Self:
        """X and y are as for `Tagger`. `validation` is another (X, y), whose loss only goes into `history_`.

        `group_weight` is {source: weight}, or a function from `Answers.to_frame()` to a weight for each row.
        """
        self._check_settings()
        pace = checked_pace(self.step_size, self.weight_decay)
        threshold, rng = checks.checked_threshold(self.threshold), checked_rng(self.random_state)
        hidden = checks.checked_widths(self.hidden)
        prepared = self._prepare(X, y, sample_weight, learns_rates=False)
        if prepared.featurizer is None:
            raise InputError("GSMLL needs features. To merge answers without any, use Tagger.")
        featurizer, features = at_published_scale(prepared.featurizer, prepared.task.X)
        task = Task(features, prepared.task.supervision)
        answers, device = task.supervision.answers, task.supervision.device
        if erring := [name for name, errors in answers.errors.items() if errors not in ("auto", "trusted")]:
            message = f"GSMLL trains on {listed(erring)} as if they never erred. Tagger uses their error rates."
            warnings.warn(message, AnyofWarning, stacklevel=2)

        weights = task.supervision.weights[answers.records.item] * _weights(group_weight, answers, prepared.rows)
        watched = None
        if validation is not None:
            features = featurizer.transform(validation[0], str(device))
            others = as_answers(validation[1], answers.labels)
            checks.check_same_items(features.shape[0], others)
            watched = features, Groups.evenly(others.records)
        regimen = Regimen(
            (usual_hidden_units(task.X.shape[1]),) if hidden is None else hidden,
            int(self.random_state if isinstance(self.random_state, int | np.integer) else rng.integers(2**31)),
            device,
            self.loss,
            self.optimizer,
            self.dropout,
            self.epochs,
            self.batch_size,
        )
        trained = fit_gsmll(task, Groups(answers.records, weights), regimen, pace, threshold, watched)
        return self._adopt(prepared._replace(featurizer=featurizer), trained)

    @property
    def step_size_(self) -> float:
        return self._reported("step_size")

    @property
    def weight_decay_(self) -> float:
        return self._reported("weight_decay")

    @property
    def search_(self) -> pd.DataFrame:
        return pd.DataFrame(self._reported("search"), columns=["step_size", "weight_decay", "held_out_loss"])

    @property
    def history_(self) -> pd.DataFrame:
        history = pd.DataFrame(self._reported("history"))
        return history.set_axis(pd.RangeIndex(1, len(history) + 1, name="epoch"))

    def _check_settings(self) -> None:
        check_choice("loss", self.loss, LOSSES)
        check_choice("optimizer", self.optimizer, OPTIMIZERS)
        check_count("epochs", self.epochs)
        check_count("batch_size", self.batch_size)
        if not (is_number(self.dropout) and 0 <= self.dropout < 1):
            raise InputError(f"dropout is {quoted(self.dropout)}; expected a share from 0 up to, not at, 1.")
        if self.dropout and self.optimizer == "lbfgs":
            raise InputError("L-BFGS needs the same loss at every step, which dropout breaks. Use 'sgd' or 'adam'.")


def _weights(group_weight: GroupWeight, answers: Answers, rows: Any) -> Floats:
    """A weight for each record. A plain list could not be matched to them, since Answers sorts and merges."""
    if group_weight is None:
        return np.ones(len(answers.records), np.float32)
    if callable(group_weight):
        weights = group_weight(answers.to_frame().assign(item=rows[answers.records.item]))
    elif isinstance(group_weight, Mapping) and set(group_weight) <= set(answers.errors):
        weights = np.array([group_weight.get(name, 1) for name in answers.errors])[answers.records.source]
    else:
        raise InputError(
            f"group_weight is {quoted(group_weight)}; expected {{source: weight}} for some of "
            f"{listed(answers.errors)}, or a function from Answers.to_frame() to a weight for each row."
        )
    return checks.checked_weights(weights, len(answers.records), "group_weight")
