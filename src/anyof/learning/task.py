"""What a model is trained or checked on: features, answers and item weights, cut into batches."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from anyof.answers import Answers
from anyof.answers.records import Ints
from anyof.evaluation.thresholds import Curve
from anyof.learning.cells import Cells
from anyof.learning.evidence import Evidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.matrices import Features, Floats, tensor
from anyof.learning.rates import SourceRates

# No step holds more logits than this, whatever the number of items.
CELLS_PER_CHUNK = 2**21


def rows_per_chunk(width: int) -> int:
    return max(64, CELLS_PER_CHUNK // width)


def chunks(n_items: int, width: int) -> list[slice]:
    """Runs of rows that are small enough to hold `width` numbers for each."""
    size = rows_per_chunk(width)
    return [slice(start, min(start + size, n_items)) for start in range(0, n_items, size)]


@dataclass(frozen=True)
class Batch:
    rows: slice | Ints
    likelihood: Likelihood
    weights: Tensor | None

    def loss(self, logits: Tensor) -> tuple[float, Tensor]:
        """The weighted sum of the items' losses, and its gradient by the logits."""
        losses, gradient, _ = self.likelihood(logits)
        if self.weights is not None:
            losses, gradient = losses * self.weights, gradient.mul_(self.weights[:, None])
        return losses.sum().item(), gradient


@dataclass(frozen=True)
class Supervision:
    """The answers' side of a task. Its batches are prepared once and shared by every model tried."""

    answers: Answers
    rates: SourceRates
    weights: Floats = field(repr=False)
    device: torch.device
    # In training: how the odds of a label change, given that the planner chose the item and did not ask about it.
    unasked_odds: float = 1.0

    @classmethod
    def declared(cls, answers: Answers, weights: Floats, device: torch.device) -> Supervision:
        """With the rates that follow from how the sources were declared."""
        return cls(answers, SourceRates.declared(answers), weights, device)

    def __len__(self) -> int:
        return len(self.answers)

    def __getitem__(self, rows: Ints) -> Supervision:
        return replace(self, answers=self.answers[rows], weights=self.weights[rows])

    def with_rates(self, rates: SourceRates) -> Supervision:
        return replace(self, rates=rates)

    def normalised(self) -> Supervision:
        """With weights that average 1, so that only their ratios count."""
        return replace(self, weights=self.weights / self.weights.mean())

    @property
    def n_labels(self) -> int:
        return self.answers.shape[1]

    @cached_property
    def is_selective(self) -> bool:
        return self.unasked_odds != 1 and bool(self.answers.planned_items.any())

    def batch(self, rows: slice | Ints) -> Batch:
        weights = self.weights[rows]
        answers = self.answers[rows]
        evidence = Evidence.of(answers, self.rates)
        if self.is_selective:
            evidence.rest[answers.planned_items, :, 1] += np.log(self.unasked_odds)
        likelihood = Likelihood(evidence, self.device)
        return Batch(rows, likelihood, None if np.all(weights == 1) else tensor(weights, self.device))

    @cached_property
    def batches(self) -> list[Batch]:
        """All the items, in order, in as few batches as memory allows."""
        return [self.batch(rows) for rows in chunks(len(self), self.n_labels)]

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.answers, self.rates, self.weights)

    def loss(self, logits: Tensor) -> float:
        return sum(batch.loss(logits[batch.rows])[0] for batch in self.batches)

    def posterior(self, logits: Tensor) -> Tensor:
        return torch.cat([batch.likelihood.posterior(logits[batch.rows]) for batch in self.batches])

    def curve(self, logits: Tensor) -> Curve:
        return Curve.of(logits.sigmoid().cpu().numpy(), self.posterior(logits).cpu().numpy(), self.weights)


@dataclass(frozen=True)
class Task:
    X: Features
    supervision: Supervision
