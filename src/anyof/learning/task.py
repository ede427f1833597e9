"""What a model is trained or checked on: features, answers and item weights, cut into batches."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from anyof.answers import Answers
from anyof.answers.records import Ints, Mask, Says
from anyof.evaluation.thresholds import Curve
from anyof.learning import ranks
from anyof.learning.cells import Cells
from anyof.learning.evidence import Evidence
from anyof.learning.likelihood import Likelihood
from anyof.learning.matrices import Features, Floats, tensor
from anyof.learning.rates import SourceRates
from anyof.learning.touched import Touched

# No step holds more logits than this, whatever the number of items.
CELLS_PER_CHUNK = 2**21
# A touched cell costs about this many times as much as one in a dense product, which small sets need not avoid.
_COST_OF_TOUCHED, _FEWEST_CELLS_TO_SPARE = 20, 2**22
_TOUCHED_PER_CHUNK = 2**19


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

    def loss_on_cells(self, own: Tensor) -> tuple[float, Tensor]:
        """As `loss`, from and to the cells that answers touch."""
        losses, gradient, _ = self.likelihood.on_cells(own)
        if self.weights is not None:
            losses, gradient = losses * self.weights, gradient.mul_(self.weights[self.likelihood.cell_item])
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
    # Whether this is one rank's share of the items.
    is_shared: bool = False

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
    def touches_few(self) -> bool:
        """Whether it pays to compute only the logits of the cells that answers touch."""
        sizes, n_cells = self.answers.records.sizes, len(self) * self.n_labels
        is_few = n_cells > max(_FEWEST_CELLS_TO_SPARE, _COST_OF_TOUCHED * int(sizes.sum(dtype=np.int64)))
        return bool(is_few and 2 * sizes.max() <= self.n_labels and not self.is_selective)

    @cached_property
    def touched_batches(self) -> list[tuple[Batch, Touched]]:
        return [(batch, Touched(batch.likelihood)) for batch in map(self.batch, self.runs())]

    def runs(self) -> list[slice]:
        """Runs of rows whose answers are few enough to spell out together."""
        records = self.answers.records
        n_touched = np.where(
            records.says == Says.REST_NO, np.minimum(records.sizes, self.n_labels - records.sizes), records.sizes
        )
        return chunks(
            len(self), max(1, int(n_touched.sum(dtype=np.int64)) * CELLS_PER_CHUNK // _TOUCHED_PER_CHUNK // len(self))
        )

    def release(self) -> None:
        """Free the batches, which take more memory than the answers do."""
        for name in ("batches", "touched_batches"):
            vars(self).pop(name, None)

    def total(self, own: Tensor) -> Tensor:
        """A sum over this share's items, as the sum over all shares."""
        return ranks.summed(own) if self.is_shared else own

    def contradicted(self) -> Mask:
        return np.concatenate([Evidence.of(self.answers[rows], self.rates).contradicted() for rows in self.runs()])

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
