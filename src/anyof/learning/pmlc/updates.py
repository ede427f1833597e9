"""The steps that raise the ELBO in one block of variables."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from anyof.learning.pmlc.bounds import Curvature, Form, Gaussians, Weights


class Prior(NamedTuple):
    """Independent normal variables. Both parts broadcast, and a precision of infinity pins a variable."""

    mean: Tensor
    precision: Tensor

    def divergence(self, q: Gaussians) -> float:
        """KL(q || prior), over the variables that are not pinned."""
        ratio = self.precision * q.variance
        terms = self.precision * (q.mean - self.mean).square() + ratio - 1 - ratio.log()
        return float(terms.masked_fill_(self.precision.isinf(), 0).sum(dtype=torch.float64)) / 2


def update_side(
    form: Form, weights: Weights, own: Gaussians, other: Gaussians, prior: Prior
) -> tuple[Gaussians, float]:
    """Better items given the labels, or the reverse; and the bound on the log-likelihood before the change."""
    pull = weights.pull(other.mean)
    bound = float((pull * own.mean).sum(dtype=torch.float64))
    is_free = prior.precision.isfinite()
    precision = prior.precision.where(is_free, 0)
    pull.addcmul_(precision, prior.mean)
    moments = torch.cat([other.variance, other.mean.square()], dim=1)

    def block(curvature: Curvature) -> Gaussians:
        of_variances, of_means = curvature.times(moments).chunk(2, dim=1)
        stiffness = precision + of_variances
        variance = torch.where(is_free, 1 / (stiffness + of_means), 0)

        def product(directions: Tensor) -> Tensor:
            return curvature.bent(directions).addcmul_(stiffness, directions)

        mean = own.mean[curvature.rows]
        return Gaussians(conjugate_steps(mean, pull[curvature.rows] - product(mean), product, variance, 1), variance)

    blocks = []
    for curvature in form(weights, own, other):
        blocks.append(block(curvature))
        bound -= curvature.cost()
    return Gaussians(*map(torch.cat, zip(*blocks, strict=True))), bound


def conjugate_steps(
    start: Tensor, residual: Tensor, product: Callable[[Tensor], Tensor], preconditioner: Tensor, n_steps: int
) -> Tensor:
    """Conjugate gradients on product(x) = product(start) + residual, each row a system of its own."""
    point, direction, size = start, torch.zeros_like(start), torch.ones_like(start[:, :1])
    for _ in range(n_steps):
        scaled = preconditioner * residual
        earlier, size = size, _row_dots(residual, scaled)
        direction = scaled.addcmul_(_ratio(size, earlier), direction)
        bent = product(direction)
        step = _ratio(size, _row_dots(direction, bent))
        point, residual = point.addcmul(step, direction), residual.addcmul(step, bent, value=-1)
    return point


def _row_dots(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(dim=1, keepdim=True)


def _ratio(a: Tensor, b: Tensor) -> Tensor:
    """0 for a row that is solved already."""
    return torch.where(b > 0, a / b, 0)
