"""The linear model, on plain features or on a basis, fitted to all items at once."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from anyof.errors import AnyofWarning, InputError
from anyof.learning.cells import Cells
from anyof.learning.lbfgs import minimise
from anyof.learning.matrices import Features, Floats, matrix, tensor
from anyof.learning.task import Supervision, Task

MAX_WEIGHTS = 2**27

_MAX_STEPS = 1000
# Too weak to move a bias that has data, but it keeps finite one whose answers are all "no".
_BIAS_ANCHOR = 1e-3


@dataclass(frozen=True)
class Prior:
    """The penalty added to the summed loss: rho(weights) / C + pooling |biases - their mean|² / 2.

    rho is w² / 2, as in scikit-learn. With a `knee` it grows only linearly past that size (pseudo-Huber),
    so a few telling features can carry a label. Pooling matters when answers are on groups: these say
    little about base rates, and a label that starts out lucky takes the credit for every "yes".
    """

    C: float
    pooling: float = 0.0
    knee: float | None = None

    def of_weights(self, weights: Tensor) -> tuple[float, Tensor]:
        """The penalty, and the stiffness k for which its gradient is k × weights."""
        if self.knee is None:
            return weights.square().sum().item() / (2 * self.C), weights.new_tensor(1 / self.C)
        squares = weights.square()
        root = (squares / self.knee**2).add_(1).sqrt_()
        return squares.div_(root + 1).sum().item() / self.C, root.mul_(self.C).reciprocal_()

    def of_biases(self, biases: Tensor) -> tuple[float, Tensor]:
        """The penalty and its gradient."""
        gradient = self.pooling * (biases - biases.mean()) + _BIAS_ANCHOR * biases
        return torch.dot(gradient, biases).item() / 2, gradient


@dataclass(frozen=True)
class Linear:
    """logits = (X - centre) @ weights @ decoder + biases. Only a low-rank model has a decoder."""

    centre: Floats
    weights: Floats
    decoder: Floats | None
    biases: Floats

    def logits(self, X: Features, device: torch.device) -> Tensor:
        if not self.weights.size:
            return tensor(self.biases, device).repeat(X.shape[0], 1)
        scores = matrix(X, device, self.centre).times(tensor(self.weights, device))
        if self.decoder is not None:
            scores = scores @ tensor(self.decoder, device)
        return scores.add_(tensor(self.biases, device))


def base_rates(supervision: Supervision, pooling: float = 1.0) -> Linear:
    """The model that explains the answers best without any features."""
    no_features = np.zeros((len(supervision), 0), np.float32)
    # About one label an item. From even odds, a "yes" on a long group would have no gradient at all.
    biases = np.full(supervision.n_labels, -np.log(supervision.n_labels), np.float32)
    start = Linear(no_features[0], np.zeros((0, supervision.n_labels), np.float32), None, biases)
    prior = Prior(1.0, pooling)
    if supervision.rates.are_zero and not supervision.is_selective and not supervision.cells.unplaced.any():
        return replace(start, biases=_from_counts(supervision.cells, prior))
    return LinearFitter(Task(no_features, supervision)).fit(prior, start, tolerance=1e-5)


def _from_counts(cells: Cells, prior: Prior) -> Floats:
    """Exact answers on single cells need only be counted, which spares the passes over items × labels."""
    yeses, noes = torch.from_numpy(cells.counts())

    def objective(biases: Tensor) -> tuple[float, Tensor, Callable[[], Tensor]]:
        penalty, gradient = prior.of_biases(biases)
        p, known = biases.sigmoid(), yeses + noes
        loss = float(yeses @ softplus(-biases) + noes @ softplus(biases)) + penalty
        return loss, gradient + known * p - yeses, lambda: 1 / (known * p * (1 - p) + prior.pooling + _BIAS_ANCHOR)

    start = torch.from_numpy(cells.log_odds()).double()
    return minimise(objective, start, tolerance=1e-7, max_steps=_MAX_STEPS)[0].float().numpy()


class LinearFitter:
    """Holds one task's matrices, for fits under one prior after another."""

    def __init__(self, task: Task, rank: int | None = None) -> None:
        self._n_features, self._n_labels = task.X.shape[1], task.supervision.n_labels
        self._rank, self._device = rank, task.supervision.device
        self._width, self._supervision = rank or self._n_labels, task.supervision
        if self._n_features * self._width > MAX_WEIGHTS:
            raise InputError(
                f"{self._n_features:,} features × {self._width:,} outputs is more than the {MAX_WEIGHTS:,} weights "
                "that a linear model may have. Share a low-rank label space (rank=128), or use fewer features."
            )
        weights = task.supervision.weights.astype(float)
        self._centre = (weights / weights.sum() @ task.X).astype(np.float32)
        self._parts = [
            (matrix(task.X[batch.rows], self._device, self._centre), batch) for batch in task.supervision.batches
        ]

    def blank(self, pooling: float) -> Linear:
        """A model that predicts the base rates for every item."""
        biases, decoder = base_rates(self._supervision, pooling).biases, None
        if self._rank:
            # With both factors at zero, neither would have a gradient.
            decoder = np.random.default_rng(0).normal(0, 0.3, (self._rank, self._n_labels)).astype(np.float32)
        return Linear(self._centre, np.zeros((self._n_features, self._width), np.float32), decoder, biases)

    def recentred(self, model: Linear) -> Linear:
        """The same function, about this task's centre."""
        shift = (self._centre - model.centre) @ model.weights
        biases = model.biases + (shift if model.decoder is None else shift @ model.decoder)
        return replace(model, centre=self._centre, biases=biases)

    def fit(self, prior: Prior, start: Linear, *, tolerance: float) -> Linear:
        parts = [part.ravel() for part in (start.weights, start.decoder, start.biases) if part is not None]
        point, converged = minimise(
            lambda point: self._objective(point, prior),
            tensor(np.concatenate(parts), self._device),
            tolerance=tolerance,
            max_steps=_MAX_STEPS,
        )
        if not converged:
            message = f"The fit had not converged after {_MAX_STEPS} steps. Scale the features, or lower C."
            warnings.warn(message, AnyofWarning, stacklevel=2)
        weights, decoder, biases = (part.numpy() for part in self._split(point.cpu()))
        return Linear(self._centre, weights, decoder if self._rank else None, biases)

    def _split(self, point: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        sizes = [self._n_features * self._width, (self._rank or 0) * self._n_labels, self._n_labels]
        weights, decoder, biases = point.split(sizes)
        return (weights.view(self._n_features, self._width), decoder.view(self._rank or 0, self._n_labels), biases)

    def _objective(self, point: Tensor, prior: Prior) -> tuple[float, Tensor, Callable[[], Tensor]]:
        """The penalised loss, its gradient, and a way to get the inverse of its curvature."""
        n = self._n_labels
        gradient = torch.empty_like(point)
        value, stiffness = prior.of_weights(point[:-n])
        torch.mul(point[:-n], stiffness, out=gradient[:-n])
        of_biases, gradient[-n:] = prior.of_biases(point[-n:])
        value += of_biases + self._add_data_terms(point, gradient, curvature=False)

        def inverse_curvature() -> Tensor:
            diagonal = torch.full_like(point, prior.pooling + _BIAS_ANCHOR)
            diagonal[:-n] = stiffness
            self._add_data_terms(point, diagonal, curvature=True)
            return diagonal.reciprocal_()

        return value, gradient, inverse_curvature

    def _add_data_terms(self, point: Tensor, total: Tensor, *, curvature: bool) -> float:
        """Add the loss's gradient, or its curvature along each parameter, to `total`; return the loss."""
        weights, decoder, biases = self._split(point)
        of_weights, of_decoder, of_biases = self._split(total)
        power, value = 2 if curvature else 1, 0.0
        for X, batch in self._parts:
            scores = X.times(weights)
            loss, by_logit = batch.loss((scores @ decoder if self._rank else scores).add_(biases))
            value += loss
            if curvature:
                # This is p (1 - p) for an exact answer on one label, and 0 for a cell without answers.
                size = by_logit.abs_()
                by_logit = size * (1 - size / (1 if batch.weights is None else batch.weights[:, None]))
            of_biases += by_logit.sum(dim=0)
            if self._rank:
                of_decoder += scores.T**power @ by_logit
                by_logit = by_logit @ decoder.T**power
            of_weights += X.squares_transposed_times(by_logit) if curvature else X.transposed_times(by_logit)
        return value
