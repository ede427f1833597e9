"""The probability of all of an item's answers together, given its logits."""

from __future__ import annotations

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from anyof.answers import Answers
from anyof.learning.blocks import Blocks
from anyof.learning.evidence import Evidence, Factors
from anyof.learning.overlaps import assign_blocks, propagate
from anyof.learning.rates import SourceRates

# Keeps exp(logit + offset) inside float64, so that a contradiction still has a gradient.
_STRONGEST_OFFSET = 500.0


class Likelihood:
    """The answers on some items, prepared for repeated use on (items, labels) logits z.

    Given z the labels are independent, P(Y = 1) = sigmoid(z). Answers on single labels add an offset to
    their cell's logit; answers on groups are then summed out exactly, block by block. The gradient of the
    loss is sigmoid(z) - q, with q each label's posterior.
    """

    def __init__(self, answers: Answers, rates: SourceRates, device: torch.device) -> None:
        evidence = Evidence.of(answers, rates)
        on_device = partial(torch.as_tensor, device=device)
        item = evidence.cells // evidence.n_labels
        self._cells, self._cell_item = on_device(evidence.cells), on_device(item)
        self._cell_offset = on_device(_offsets(evidence.cell_factors))
        self._rest_offset = on_device(_offsets(evidence.rest))[:, None]
        self._rest_is_silent = not self._rest_offset.any()
        self._rest_is_no = bool((self._rest_offset <= -50).all())

        n_rest = evidence.n_labels - np.bincount(item, minlength=len(answers))
        best_of_cells = np.bincount(item, evidence.cell_factors.max(axis=1), len(answers))
        self._ceiling = on_device(evidence.constant + best_of_cells + n_rest * evidence.rest.max(axis=1))

        block, tangled = assign_blocks(evidence.group_cells)
        self._stages = [
            (
                solve,
                Blocks(
                    block[of], evidence.group_cells[of], evidence.group_factors[of], evidence.group_item[of], device
                ),
            )
            for solve, of in ((Blocks.posterior, ~tangled), (propagate, tangled))
            if of.any()
        ]

    def __call__(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Each item's loss (minus its log-likelihood, in float64), and the gradient by the logits."""
        own = logits.take(self._cells)
        log_likelihood, gradient = self._of_rest(logits)
        log_likelihood.index_add_(0, self._cell_item, _log_evidence(own, self._cell_offset).double())
        posterior = (own + self._cell_offset).sigmoid().to(own.dtype)
        for solve, blocks in self._stages:
            slots = blocks.slot_cell
            of_blocks, of_slots = solve(blocks, own.take(slots).double() + self._cell_offset.take(slots))
            log_likelihood.index_add_(0, blocks.item, of_blocks)
            posterior.put_(slots, of_slots.to(own.dtype))
        return -(log_likelihood + self._ceiling), gradient.put_(self._cells, own.sigmoid() - posterior)

    def posterior(self, logits: Tensor) -> Tensor:
        """P(Y = 1 | logits, answers)."""
        return (logits.sigmoid() - self(logits)[1]).clamp_(0, 1)

    def _of_rest(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The dense pass, over the cells that only a checklist's "rest: no" speaks of."""
        if self._rest_is_silent:
            return torch.zeros_like(self._ceiling), logits.new_zeros(logits.shape)
        terms, gradient = logsigmoid(-logits), logits.sigmoid()
        if not self._rest_is_no:
            shifted = logits + self._rest_offset
            terms -= logsigmoid(-shifted)
            gradient -= shifted.sigmoid_()
        return terms.put_(self._cells, terms.new_zeros(len(self._cells))).sum(dim=1).double(), gradient


def _offsets(factors: Factors) -> np.ndarray:
    return np.clip(factors[:, 1] - factors[:, 0], -_STRONGEST_OFFSET, _STRONGEST_OFFSET).astype(np.float32)


def _log_evidence(logits: Tensor, offsets: Tensor) -> Tensor:
    """log P(a cell's answers), less its value when the cell is surely what they favour."""
    agreeing = logits * offsets.sign()
    return logsigmoid(agreeing) - logsigmoid(agreeing + offsets.abs())
