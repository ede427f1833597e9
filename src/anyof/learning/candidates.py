"""The kinds of model that can be tried. Each is run on the folds first, and finished only if it is kept."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Says
from anyof.learning.blend import Model
from anyof.learning.descent import train_network
from anyof.learning.held_out import HeldOut
from anyof.learning.linear import Linear, LinearFitter, Prior
from anyof.learning.matrices import Features, spread
from anyof.learning.networks import MLP, Custom, Networks
from anyof.learning.task import Task
from anyof.progress import track

# The search for C starts here, for rows of unit spread, and moves by a constant factor.
_FIRST_C, _C_FACTOR, _MOST_MOVES = 3.0, 3.0, 8
# A smaller relative gain in held-out log-likelihood is not worth another step.
_LEAST_GAIN = 1e-3
_LEAST_POOLING = 0.25
_SEARCH_TOLERANCE, _FINAL_TOLERANCE = 1e-3, 1e-4
# With a given C: the tolerance from this many cells on. Smaller sets converge much further.
_GIVEN_TOLERANCE, _LARGE = 5e-4, 500_000


class Candidate(Protocol):
    @property
    def C(self) -> float | None:
        """The inverse strength of its penalty, if it has one."""

    def try_out(self, held_out: HeldOut) -> Tensor:
        """Choose its settings, and return its out-of-fold logits."""

    def finish(self) -> Model:
        """The model to keep."""


class _Trial(NamedTuple):
    C: float
    models: list[Linear]
    logits: Tensor


class LinearCandidate:
    """A linear model, with the given C or with the one that explains held-out answers best."""

    def __init__(self, task: Task, *, C: float | None, rank: int | None, knee: float | None) -> None:
        scale = spread(task.X)
        self._task, self._rank, self._searching = task, rank, C is None
        # A given C on answers about single labels means exactly scikit-learn's model, whose biases are free.
        pooling = _pooling(task) + _LEAST_POOLING * self._searching
        self._prior = Prior(C or _FIRST_C / scale, pooling, knee and knee / scale**0.5)
        self._warm: Linear | None = None

    @property
    def C(self) -> float:
        return self._prior.C

    def try_out(self, held_out: HeldOut) -> Tensor:
        fitters = [LinearFitter(Task(self._task.X, fold.train), self._rank, fold.train_rows) for fold in held_out.folds]
        blanks = [fitter.blank(self._prior.pooling) for fitter in fitters]

        def run(C: float, starts: list[Linear]) -> _Trial:
            prior = replace(self._prior, C=C)
            # A low-rank fit cannot regrow the directions that a stronger penalty has switched off.
            pairs = zip(fitters, blanks if self._rank else starts, strict=True)
            models = [fitter.fit(prior, start, tolerance=_SEARCH_TOLERANCE) for fitter, start in pairs]
            return _Trial(C, models, held_out.logits(models, self._task.X))

        best = run(self._prior.C, blanks)
        if self._searching:
            best = _climb(best, run, held_out)
        self._prior, self._warm = replace(self._prior, C=best.C), best.models[0]
        return best.logits

    def finish(self) -> Linear:
        fitter = LinearFitter(self._task, self._rank)
        return fitter.fit(
            self._prior, self._warm or fitter.blank(self._prior.pooling), tolerance=self._final_tolerance()
        )

    def resume(self, model: Linear, C: float) -> Linear:
        """The model that was finished with this C on fewer answers, brought up to date."""
        fitter = LinearFitter(self._task, self._rank)
        tolerance = self._final_tolerance() if self._task.supervision.is_shared else _SEARCH_TOLERANCE
        return fitter.fit(replace(self._prior, C=C), fitter.recentred(model), tolerance=tolerance)

    def _final_tolerance(self) -> float:
        """With a given C the result should be that C's optimum, as closely as is cheap."""
        supervision = self._task.supervision
        n_cells = float(supervision.total(torch.tensor(len(supervision) * supervision.n_labels)))
        return _FINAL_TOLERANCE if self._searching else max(1e-10, _GIVEN_TOLERANCE * min(1, n_cells / _LARGE) ** 3)


def _pooling(task: Task) -> float:
    """The more labels share a typical "yes", the less it says of any one's base rate."""
    records = task.supervision.answers.records
    sizes = records.sizes[records.says == Says.YES]
    log_sizes, count = task.supervision.total(torch.tensor([np.log(sizes).sum(), len(sizes)])).tolist()
    return math.expm1(log_sizes / max(count, 1))


def _climb(best: _Trial, run: Callable[[float, list[Linear]], _Trial], held_out: HeldOut) -> _Trial:
    """Raise C while that helps; if the first raise does not, lower it while that helps."""
    best_score, factor = held_out.calibrated_score(best.logits), _C_FACTOR
    for move in track(range(_MOST_MOVES), "Penalties"):
        trial = run(best.C * factor, best.models)
        if (trial_score := held_out.calibrated_score(trial.logits)) > best_score * (1 - _LEAST_GAIN):
            best, best_score = trial, trial_score
        elif move == 0:
            factor = 1 / _C_FACTOR
        else:
            break
    return best


class NetworkCandidate:
    """The MLP, or the user's module. The copies trained on the folds are kept together as the model."""

    def __init__(
        self, task: Task, *, module: torch.nn.Module | None, C: float | None, rank: int | None, seed: int
    ) -> None:
        self.C = C
        self._task, self._rank, self._seeds = task, rank, count(seed)
        self._networks = Networks([], module)

    def try_out(self, held_out: HeldOut) -> Tensor:
        X = self._task.X
        trained = [self._train(fold.training_task(X), fold.held_task(X)) for fold in track(held_out.folds, "Folds")]
        return held_out.logits(trained, X)

    def finish(self) -> Networks:
        if not self._networks.states:
            self._train(self._task, None)
        return self._networks

    def _train(self, task: Task, held: Task | None) -> Networks:
        state = train_network(lambda: self._build(task.X), task, held, self.C, next(self._seeds))
        self._networks.states.append(state)
        return replace(self._networks, states=[state])

    def _build(self, X: Features) -> MLP | Custom:
        module, n_labels = self._networks.module, self._task.supervision.n_labels
        return MLP.fresh(X, n_labels, self._rank) if module is None else Custom(module, n_labels)
