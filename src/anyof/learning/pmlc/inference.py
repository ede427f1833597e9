"""Mean-field inference: sweeps over the labels, the items and the latent functions."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anyof.learning.bases import Topics
from anyof.learning.cells import Cells
from anyof.learning.matrices import Features, Floats, Sparse, matrix, tensor
from anyof.learning.pmlc.bounds import Form, Gaussians, Weights
from anyof.learning.pmlc.model import LatentModel, Process
from anyof.learning.pmlc.updates import Prior, conjugate_steps, update_side

# Weak beside any answer, but it holds in place the intercept of a label that has none.
_INTERCEPT_PRECISION = 0.1
_FIRST_VARIANCE = 1e-3
_FIRST_FUNCTION_STEPS = 8


class Settings(NamedTuple):
    B: float
    rank: int
    noise: float


class Inference:
    """q(items) q(labels) q(weights), all with diagonal covariances. No sweep lowers the ELBO."""

    def __init__(
        self, X: Features, process: Process, cells: Cells, settings: Settings, form: Form, device: torch.device
    ) -> None:
        self._process, self._settings, self._form = process, settings, form
        self._X = matrix(X, device, process.centre)
        self._by_item = Weights.of(cells, settings.B, device)
        self._by_label = Weights.of(cells, settings.B, device, of_items=False)
        self.items, self.labels = _start(cells, settings, device)

        precision = self.labels.mean.new_tensor([1] * settings.rank + [_INTERCEPT_PRECISION])
        usual = torch.zeros_like(precision)
        usual[-1] = self.labels.mean[:, -1].mean()
        self.label_prior = Prior(usual, precision)

        squares = self._X.column_squares()
        variance = 1 / (process.precision + squares / settings.noise)
        self.weights = Gaussians(variance.new_zeros(settings.rank, len(variance)), variance)
        # The functions' variance, summed over the items, which no update changes.
        self._doubt = settings.rank * (float(squares @ variance) + float(process.residuals(X).sum(dtype=float)))
        self._functions = variance.new_zeros(settings.rank, X.shape[0])
        self._update_functions(_FIRST_FUNCTION_STEPS)

    def sweep(self) -> float:
        """Update everything once, and return the ELBO from before that."""
        noise = self._settings.noise
        functions = Gaussians(self._functions.T, torch.full_like(self._functions.T, noise)).with_constant()
        item_prior = Prior(functions.mean, 1 / functions.variance[0])
        weight_prior = Prior(*self._functions.new_tensor([0, self._process.precision]))
        priors = (item_prior, self.items), (self.label_prior, self.labels), (weight_prior, self.weights)
        divergence = sum(prior.divergence(q) for prior, q in priors) + self._doubt / (2 * noise)

        self.labels, bound = update_side(self._form, self._by_label, self.labels, self.items, self.label_prior)
        self.items, _ = update_side(self._form, self._by_item, self.items, self.labels, item_prior)
        self._update_functions(1)
        return bound - divergence

    def model(self) -> LatentModel:
        """Without offsets yet."""
        rank, noise = self._settings.rank, self._settings.noise
        covariance = self.items.mean[:, :-1].T.cov(correction=0).view(rank, rank)
        return LatentModel(
            self._process,
            weights=_array(self.weights.mean.T),
            weight_variance=_array(self.weights.variance),
            labels=_array(self.labels.mean),
            label_variance=_array(self.labels.variance),
            noise=noise,
            offsets=np.zeros(len(self.labels.mean), np.float32),
            item_covariance=_array(covariance),
        )

    def _update_functions(self, n_steps: int) -> None:
        """A ridge regression of the items on the features. One step solves it if those are uncorrelated."""
        X, noise, precision = self._X, self._settings.noise, self._process.precision

        def product(directions: Tensor) -> Tensor:
            return X.to_features(X.to_items(directions)).div_(noise).add_(directions, alpha=precision)

        mean, variance = self.weights
        missed = self.items.mean[:, :-1].T.contiguous() - self._functions
        residual = X.to_features(missed).div_(noise).sub_(mean, alpha=precision)
        self.weights = Gaussians(conjugate_steps(mean, residual, product, variance, n_steps), variance)
        self._functions = X.to_items(self.weights.mean)


def _start(cells: Cells, settings: Settings, device: torch.device) -> tuple[Gaussians, Gaussians]:
    """The principal components of the yeses. From zero, no update would move."""
    ones = cells.ones
    directions = tensor(Topics.fit(ones, settings.rank, np.random.default_rng(0), device).directions, device)
    scores = Sparse(ones, device, ones.mean(axis=0)).times(directions)
    variances, rotation = torch.linalg.eigh(scores.T @ scores / len(scores))
    deviations = variances.clamp(min=1e-6).sqrt()
    # The items get their prior's spread, and the labels a length that leaves the logits a spread of 1.
    spread = math.sqrt(1 + settings.noise)
    items = scores @ rotation * (spread / deviations)
    labels = directions @ rotation * (deviations / (deviations.square().sum() / len(directions)).sqrt() / spread)
    intercepts = tensor(cells.log_odds() + math.log(settings.B), device)
    labels = torch.cat([labels, intercepts[:, None]], dim=1)
    return (
        Gaussians(items, torch.full_like(items, _FIRST_VARIANCE)).with_constant(),
        Gaussians(labels, torch.full_like(labels, _FIRST_VARIANCE)),
    )


def _array(values: Tensor) -> Floats:
    return values.contiguous().cpu().numpy()
