"""The linear model, on plain features or on a basis, fitted to all items at once."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import softplus

from anyof.answers.records import Ints
from anyof.errors import AnyofWarning, InputError
from anyof.learning import ranks
from anyof.learning.cells import Cells
from anyof.learning.lbfgs import minimise
from anyof.learning.linear_terms import Parts, add_all, add_touched
from anyof.learning.matrices import Features, Floats, Matrix, matrix, tensor
from anyof.learning.task import Batch, Supervision, Task, chunks
from anyof.learning.touched import Touched

MAX_WEIGHTS = 2**27

_MAX_STEPS = 1000
_MOST_KEPT, _MOSTLY_USED = 2**26, 0.9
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
    is_plain = not (supervision.is_selective or supervision.is_shared or supervision.touches_few)
    if is_plain and supervision.rates.are_zero and not supervision.cells.unplaced.any():
        return replace(start, biases=_from_counts(supervision.cells, prior))
    return LinearFitter(Task(no_features, supervision)).fit(
        prior, start, tolerance=1e-3 if supervision.touches_few else 1e-5
    )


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
    """Holds one task's matrices, for fits under one prior after another.

    `rows` are those of X that the answers are about, if not all. A large X is not copied for them.
    """

    def __init__(self, task: Task, rank: int | None = None, rows: Ints | None = None) -> None:
        X, supervision = task.X, task.supervision
        self._n_features, self._n_labels = X.shape[1], supervision.n_labels
        self._rank, self._device = rank, supervision.device
        self._width, self._supervision = rank or self._n_labels, supervision
        if self._n_features * self._width > MAX_WEIGHTS:
            raise InputError(
                f"{self._n_features:,} features × {self._width:,} outputs is more than the {MAX_WEIGHTS:,} weights "
                "that a linear model may have. Share a low-rank label space (rank=128), or use fewer features."
            )
        # Keeping the centred rows would double the memory of a large matrix, and load all of a mapped one.
        is_kept = sparse.issparse(X) or X.size <= _MOST_KEPT
        if is_kept and rows is not None:
            X, rows = X[rows], None
        self._used = slice(None) if supervision.is_shared else _used_features(X)
        self._X, self._rows = X[:, self._used] if isinstance(self._used, np.ndarray) else X, rows
        self._centre = np.zeros(self._n_features, np.float32)
        self._centre[self._used] = self._mean_row()
        # Only a model whose last product is a dense one can leave cells out of it.
        takes_touched = supervision.touches_few and (bool(rank) or not sparse.issparse(X))
        self._batches: list[tuple[Batch, Touched | None]] = (
            [*supervision.touched_batches] if takes_touched else [(batch, None) for batch in supervision.batches]
        )
        self._matrices = [self._matrix(batch) for batch, _ in self._batches] if is_kept else None

    def _features(self, items: slice | Ints) -> Features:
        return self._X[items if self._rows is None else self._rows[items]]

    def _mean_row(self) -> np.ndarray:
        weights = self._supervision.weights.astype(float)
        runs = chunks(len(weights), 1 if sparse.issparse(self._X) else max(1, self._X.shape[1]))
        sums = np.append(sum(weights[run] @ self._features(run) for run in runs), weights.sum())
        sums = self._supervision.total(torch.from_numpy(sums)).numpy()
        return sums[:-1] / sums[-1]

    def _matrix(self, batch: Batch) -> Matrix:
        return matrix(self._features(batch.rows), self._device, self._centre[self._used])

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
        parts = [part.ravel() for part in (start.weights[self._used], start.decoder, start.biases) if part is not None]
        point, converged = minimise(
            lambda point: self._objective(point, prior),
            tensor(np.concatenate(parts), self._device),
            tolerance=tolerance,
            max_steps=_MAX_STEPS,
        )
        if not converged:
            message = f"The fit had not converged after {_MAX_STEPS} steps. Scale the features, or lower C."
            warnings.warn(message, AnyofWarning, stacklevel=2)
        weights = np.zeros((self._n_features, self._width), np.float32)
        weights[self._used], decoder, biases = (part.numpy() for part in self._split(point.cpu()))
        return Linear(self._centre, weights, decoder if self._rank else None, biases)

    def _split(self, point: Tensor) -> Parts:
        sizes = [self._X.shape[1] * self._width, (self._rank or 0) * self._n_labels, self._n_labels]
        weights, decoder, biases = point.split(sizes)
        return Parts(weights.view(self._X.shape[1], self._width), decoder.view(self._rank or 0, self._n_labels), biases)

    def _objective(self, point: Tensor, prior: Prior) -> tuple[float, Tensor, Callable[[], Tensor]]:
        """The penalised loss, its gradient, and a way to get the inverse of its curvature."""
        n, gradient = self._n_labels, torch.empty_like(point)
        value, stiffness = prior.of_weights(point[:-n])
        torch.mul(point[:-n], stiffness, out=gradient[:-n])
        of_biases, gradient[-n:] = prior.of_biases(point[-n:])
        value = self._with_data_terms(point, value + of_biases, gradient, curvature=False)

        def inverse_curvature() -> Tensor:
            diagonal = torch.full_like(point, prior.pooling + _BIAS_ANCHOR)
            diagonal[:-n] = stiffness
            self._with_data_terms(point, 0, diagonal, curvature=True)
            return diagonal.reciprocal_()

        return value, gradient, inverse_curvature

    def _with_data_terms(self, point: Tensor, value: float, total: Tensor, *, curvature: bool) -> float:
        """Add the loss to the prior's `value`, and its gradient, or its curvature along each parameter, to `total`."""
        if self._supervision.is_shared and not ranks.is_leader():
            value, _ = 0.0, total.zero_()  # The prior counts once.
        model, sums = self._split(point), self._split(total)
        for at, (batch, touched) in enumerate(self._batches):
            X = self._matrices[at] if self._matrices else self._matrix(batch)
            value += (
                add_touched(X, batch, touched, model, sums, curvature)
                if touched
                else add_all(X, batch, model, sums, curvature)
            )
        self._supervision.total(total)
        return float(self._supervision.total(torch.tensor(value, dtype=torch.float64)))


def _used_features(X: Features) -> Ints | slice:
    """A few answered texts hold a small part of the vocabulary, and the other weights would stay 0."""
    if not isinstance(X, sparse.csr_array):
        return slice(None)
    used = np.flatnonzero(np.bincount(X.indices))
    return used if len(used) < _MOSTLY_USED * X.shape[1] else slice(None)
