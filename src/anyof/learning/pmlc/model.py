"""A fitted PMLC, and what it predicts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from anyof.learning.linear import Linear
from anyof.learning.matrices import Features, Floats, matrix, squared_lengths, tensor
from anyof.learning.pmlc.bounds import Gaussians


@dataclass(frozen=True)
class Process:
    """The latent functions' prior, in weight form: h(x) = (x - centre) @ v + a residual, v ~ N(0, I / precision).

    Only Nyström features leave a residual: the part of k(x, x) = 1 that the inducing rows cannot express.
    """

    centre: Floats
    precision: float
    has_residual: bool

    def residuals(self, X: Features) -> Floats:
        """Each row's residual variance."""
        return (1 - squared_lengths(X)).clip(min=0) if self.has_residual else np.zeros(X.shape[0], np.float32)


@dataclass(frozen=True)
class LatentModel:
    """The posterior over the functions' weights and the labels. A label's last entry is its intercept."""

    process: Process
    weights: Floats  # (features, rank)
    weight_variance: Floats  # (features,), the same for every function
    labels: Floats  # (labels, rank + 1)
    label_variance: Floats
    noise: float
    offsets: Floats  # what takes the experts' bias out of each label's logit
    item_covariance: Floats  # of the training items' latent vectors

    def logits(self, X: Features, device: torch.device) -> Tensor:
        decoder, intercepts = self.labels[:, :-1].T, self.labels[:, -1]
        return Linear(self.process.centre, self.weights, decoder, intercepts + self.offsets).logits(X, device)

    def deviations(self, X: Features, device: torch.device) -> Tensor:
        """The standard deviation of each logit."""
        of_items, of_labels = self.items(X, device).variance_factors(self.label_gaussians(device))
        return (of_items @ of_labels.T).sqrt_()

    def items(self, X: Features, device: torch.device) -> Gaussians:
        """The latent vectors of new items, from their features alone."""
        centre, u = self.process.centre, self.weight_variance
        # The sum of u (x - centre)², expanded so that sparse features stay sparse.
        of_weights = ((X * X) @ u - 2 * (X @ (centre * u)) + centre**2 @ u).clip(min=0)
        variance = tensor((of_weights + self.process.residuals(X) + self.noise).astype(np.float32), device)
        mean = matrix(X, device, centre).times(tensor(self.weights, device))
        return Gaussians(mean, variance[:, None].expand_as(mean)).with_constant()

    def label_gaussians(self, device: torch.device) -> Gaussians:
        return Gaussians(tensor(self.labels, device), tensor(self.label_variance, device))

    def embeddings(self) -> Floats:
        """A vector for each label, such that dot products are the covariances of logits over the training items."""
        sizes, directions = np.linalg.eigh(self.item_covariance)
        return self.labels[:, :-1] @ (directions * np.sqrt(sizes.clip(min=0)))[:, ::-1]
