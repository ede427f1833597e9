"""SGD with momentum whose steps cost what a sparse batch holds, and not what the vocabulary does."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from anyof.answers.records import Ints
from anyof.learning.gsmll.networks import Stack
from anyof.learning.matrices import Features, tensor
from anyof.learning.optimisers import Momentum, momentum_step

# A weight that is looked up costs about this many times as much as one in a pass over all.
_COST_OF_LOOKING_UP = 4


def touches_few_features(X: Features, batch_size: int) -> bool:
    if not isinstance(X, sparse.csr_array):
        return False
    return _COST_OF_LOOKING_UP * len(np.unique(X[:batch_size].indices)) < X.shape[1]


class LazyMomentum:
    """Gives the result of `Momentum`, once it has caught up.

    Without a gradient, a step is a linear map of a weight and its velocity. So the k steps that a feature has sat
    out are made up for when it next occurs, by the k-th power of that map.
    """

    def __init__(self, stack: Stack, step_size: Tensor, decay: Tensor, most_idle_steps: int) -> None:
        first, *self._others = stack.parameters
        self._pace, self._of_others = (step_size, decay), Momentum(self._others, step_size, decay)
        self._weights = first.movedim(2, 0)  # (features, networks, units)
        self._velocities = torch.zeros_like(self._weights)
        self._n_steps, self._steps_taken = 0, np.zeros(len(self._weights), np.int64)
        # (k, to weight or velocity, networks, from weight or velocity, 1)
        self._powers = torch.eye(2).to(first)[:, None, :, None].repeat(most_idle_steps + 1, 1, len(stack), 1, 1)
        for k in range(1, len(self._powers)):
            weight, velocity = self._powers[k].copy_(self._powers[k - 1])
            momentum_step(weight, torch.zeros_like(weight), velocity, *self._pace)

    def narrowed(self, X: sparse.csr_array) -> tuple[Stack, sparse.csr_array]:
        """The networks and the batch, on only the features that it has. `step` takes the gradients of these."""
        features, columns = np.unique(X.indices, return_inverse=True)
        self._awake = features, *self._caught_up(features)
        narrow = sparse.csr_array((X.data, columns.astype(X.indptr.dtype), X.indptr), (X.shape[0], len(features)))
        return Stack([self._awake[1].movedim(0, 2), *self._others]), narrow

    def step(self, gradients: Sequence[Tensor]) -> None:
        features, weights, velocities = self._awake
        momentum_step(weights.movedim(0, 2), gradients[0], velocities.movedim(0, 2), *self._pace)
        self._of_others.step(gradients[1:])
        self._n_steps += 1
        self._keep(features, weights, velocities)

    def catch_up(self) -> None:
        features = np.arange(len(self._weights))
        self._keep(features, *self._caught_up(features))

    def _caught_up(self, features: Ints) -> tuple[Tensor, Tensor]:
        device = self._weights.device
        maps = self._powers.index_select(0, tensor(self._n_steps - self._steps_taken[features], device))
        weights, velocities = (of.index_select(0, tensor(features, device)) for of in (self._weights, self._velocities))
        new_weights = (weights * maps[:, 0, :, 0]).addcmul_(velocities, maps[:, 0, :, 1])
        return new_weights, velocities.mul_(maps[:, 1, :, 1]).addcmul_(weights, maps[:, 1, :, 0])

    def _keep(self, features: Ints, weights: Tensor, velocities: Tensor) -> None:
        rows = tensor(features, weights.device).long()
        self._weights.index_copy_(0, rows, weights)
        self._velocities.index_copy_(0, rows, velocities)
        self._steps_taken[features] = self._n_steps
