"""The Jaakkola-Jordan bound, which makes the log-likelihood quadratic in the logits z = items @ labels.T:

    log P(y | z) >= w (y - 1/2) z - w log(2 cosh(xi/2)) - omega (z² - xi²) / 2,    omega = w tanh(xi/2) / (2 xi)

Both forms set xi² to the expected z², where the last term vanishes. Items and labels mirror each other, so
everything here is written for `own` rows against `other` ones.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from anyof.learning.cells import Cells
from anyof.learning.matrices import SparseRows, row_products, tensor

# A block of this many cells stays in the processor's cache through the many passes over it.
_CELLS_PER_BLOCK = 2**19


class Gaussians(NamedTuple):
    """Independent normal variables, a row for each item or label."""

    mean: Tensor
    variance: Tensor

    def with_constant(self) -> Gaussians:
        """With a last variable that is surely 1, which a label's intercept multiplies."""
        return Gaussians(pad(self.mean, (0, 1), value=1), pad(self.variance, (0, 1)))

    def variance_factors(self, other: Gaussians) -> tuple[Tensor, Tensor]:
        """A and B such that A @ B.T holds the variances of the rows' dot products."""
        own = torch.cat([self.mean.square() + self.variance, self.variance], dim=1)
        return own, torch.cat([other.variance, other.mean.square()], dim=1)


@dataclass(frozen=True)
class Weights:
    """The matrix w, as own_rest ⊗ other_rest with other values on the listed cells."""

    listed: SparseRows
    rows: Tensor  # of each listed cell
    is_yes: Tensor
    own_rest: Tensor
    other_rest: Tensor
    of_items: bool

    @classmethod
    def of(cls, cells: Cells, B: float, device: torch.device, *, of_items: bool = True) -> Weights:
        """With a row for each item, or else for each label. B experts must all agree on a yes, so it weighs B."""
        listed = SparseRows.of(cells.listed if of_items else cells.listed.T.tocsr(), device)
        is_yes = listed.values > 0
        listed = listed._replace(values=torch.where(is_yes, B * listed.values, -listed.values))
        rows = torch.repeat_interleave(listed.starts.diff()).long()
        rest, every = tensor(cells.rest, device), listed.values.new_ones(cells.shape[1])
        own, other = (rest, every) if of_items else (every, rest)
        return cls(listed, rows, is_yes, own, other, of_items)

    @cached_property
    def displaced(self) -> Tensor:
        """The values of own_rest ⊗ other_rest on the listed cells."""
        return self.own_rest[self.rows] * self.other_rest[self.listed.columns]

    def dense(self, rows: slice) -> Tensor:
        columns, starts, values = self.listed
        listed = slice(int(starts[rows.start]), int(starts[rows.stop]))
        w = torch.outer(self.own_rest[rows], self.other_rest)
        return w.index_put_((self.rows[listed] - rows.start, columns[listed]), values[listed])

    def pull(self, other: Tensor) -> Tensor:
        """(w (y - 1/2)) @ other"""
        excess = torch.where(self.is_yes, self.listed.values, -self.listed.values) + self.displaced
        return self.times(excess, other).addr_(self.own_rest, self.other_rest @ other, alpha=-1).div_(2)

    def times(self, values: Tensor, table: Tensor) -> Tensor:
        """The matrix with these values on the listed cells, times a table."""
        return self.listed._replace(values=values).times(table)


class Curvature(NamedTuple):
    """What an update needs of omega, on some own rows."""

    rows: slice
    times: Callable[[Tensor], Tensor]  # omega @ table
    bent: Callable[[Tensor], Tensor]  # ((directions @ other.T) * omega) @ other, of the other side's means
    cost: Callable[[], float]  # the sum of w log(2 cosh(xi/2))


Form = Callable[[Weights, Gaussians, Gaussians], Iterator[Curvature]]


def per_cell(weights: Weights, own: Gaussians, other: Gaussians) -> Iterator[Curvature]:
    """A xi for every cell. Time follows items × labels, and memory one block of them."""
    own_factors, other_factors = own.variance_factors(other)

    def block(rows: slice) -> Curvature:
        w, logits = weights.dense(rows), row_products(own.mean[rows], other.mean)
        xi = _root(row_products(own_factors[rows], other_factors).addcmul_(logits, logits))
        omega = _steepness(xi).mul_(w)
        return Curvature(
            rows,
            lambda table: row_products(omega, table.T),
            lambda directions: row_products(row_products(directions, other.mean).mul_(omega), other.mean.T),
            lambda: _cost(w, xi),
        )

    size = max(16, _CELLS_PER_BLOCK // len(other.mean))
    return (block(slice(start, min(start + size, len(own.mean)))) for start in range(0, len(own.mean), size))


def tied(weights: Weights, own: Gaussians, other: Gaussians) -> Iterator[Curvature]:
    """A xi for each listed cell, and one for all the rest of a label. Time follows the listed cells."""
    listed = weights.listed
    squares = listed.sampled(own.mean, other.mean).square_() + listed.sampled(*own.variance_factors(other))
    items, labels = (own, other) if weights.of_items else (other, own)
    rest, label = (weights.own_rest, weights.listed.columns) if weights.of_items else (weights.other_rest, weights.rows)

    # Sums over all of a label's cells, less those over the listed ones; float64, since the two may nearly cancel.
    moments = ((items.mean.T * rest) @ items.mean + torch.diag(rest @ items.variance)).double()
    mean, variance = labels.mean.double(), labels.variance.double()
    rest_squares = ((mean @ moments) * mean).sum(dim=1) + variance @ moments.diag()
    displaced = weights.displaced.double()
    rest_squares.index_add_(0, label, displaced * squares, alpha=-1)
    rest_weight = rest.sum(dtype=torch.float64).repeat(len(mean)).index_add_(0, label, displaced, alpha=-1)
    xi, rest_xi = _root(squares), _root((rest_squares / rest_weight.clamp(min=1e-3)).float())

    # omega = own_part ⊗ other_part + excess on the listed cells
    shared = _steepness(rest_xi)
    own_part, other_part = (rest, shared) if weights.of_items else (shared, rest)
    excess = weights.listed.values * _steepness(xi) - displaced.float() * shared[label]
    gram = (other.mean.T * other_part) @ other.mean

    def bent(directions: Tensor) -> Tensor:
        on_listed = weights.times(excess * weights.listed.sampled(directions, other.mean), other.mean)
        return on_listed.addcmul_(own_part[:, None], directions @ gram)

    yield Curvature(
        slice(None),
        lambda table: weights.times(excess, table).addr_(own_part, other_part @ table),
        bent,
        lambda: _cost(weights.listed.values, xi) + _cost(rest_weight, rest_xi),
    )


FORMS: dict[str, Form] = {"dense": per_cell, "sparse": tied}


def _root(squares: Tensor) -> Tensor:
    """Any xi gives a bound, and the floor keeps its steepness clear of rounding."""
    return squares.clamp_(min=1e-4).sqrt_()


def _steepness(xi: Tensor) -> Tensor:
    """tanh(xi/2) / (2 xi); the sigmoid is several times as fast."""
    return xi.sigmoid().sub_(0.5).div_(xi)


def _cost(w: Tensor, xi: Tensor) -> float:
    return -float(xi.sigmoid().log_().sub_(xi, alpha=0.5).mul_(w).sum(dim=-1).sum(dtype=torch.float64))
