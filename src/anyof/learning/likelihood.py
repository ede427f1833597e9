"""The probability of all of an item's answers together, given its logits."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from anyof.learning.blocks import Blocks
from anyof.learning.evidence import Evidence
from anyof.learning.overlaps import assign_blocks, propagate
from anyof.learning.rates import Doubles

# Keeps exp(logit + offset) inside float64, so that a contradiction still has a gradient.
_STRONGEST_OFFSET = 500.0


class Inference(NamedTuple):
    losses: Tensor  # minus each item's log-likelihood, in float64
    gradient: Tensor  # by the logits
    groups_on: Tensor  # the posterior of each group of the evidence


class Likelihood:
    """The answers on some items, prepared for repeated use on (items, labels) logits z.

    Given z the labels are independent, P(Y = 1) = sigmoid(z). Answers on single labels add an offset to
    their cell's logit; answers on groups are then summed out exactly, block by block. The gradient of the
    loss is sigmoid(z) - q, with q each label's posterior.
    """

    def __init__(self, evidence: Evidence, device: torch.device) -> None:
        incidence, on_device = evidence.incidence, partial(torch.as_tensor, device=device)
        (n_items, width, _), (item, label) = evidence.rest.shape, np.divmod(incidence.cells, incidence.n_labels)
        self.cell_item, self.cell_label = on_device(item.astype(np.int32)), on_device(label.astype(np.int32))
        self.shape = n_items, incidence.n_labels
        self._cell_offset = on_device(_offsets(evidence.cell_factors))
        self._rest_offset = on_device(_offsets(evidence.rest))
        self._rest_is_silent = not self._rest_offset.any()
        self._rest_is_no = bool((self._rest_offset <= -50).all())

        rest_off = evidence.rest[..., 0]
        of_cells = np.bincount(item, np.maximum(*evidence.cell_factors.T) - rest_off[item, label % width], n_items)
        self._ceiling = on_device(of_cells + incidence.n_labels * rest_off.mean(axis=1))

        members, factors = incidence.group_cells, evidence.group_factors
        block, tangled = assign_blocks(members)
        self._n_groups = len(block)
        self._stages = [
            (solve, on_device(of), Blocks(block[of], members[of], factors[of], incidence.group_item[of], device))
            for solve, of in ((Blocks.posterior, np.flatnonzero(~tangled)), (propagate, np.flatnonzero(tangled)))
            if len(of)
        ]

    @cached_property
    def _cells(self) -> Tensor:
        """The listed cells' places in the flat logits, which only the dense pass needs."""
        return self.cell_item.long() * self.shape[1] + self.cell_label

    def __call__(self, logits: Tensor) -> Inference:
        of_rest, gradient = self._of_rest(logits)
        listed = self.on_cells(logits.take(self._cells))
        return Inference(listed.losses - of_rest, gradient.put_(self._cells, listed.gradient), listed.groups_on)

    def on_cells(self, own: Tensor) -> Inference:
        """From and to a value for each listed cell. Without checklists, that is the whole likelihood."""
        log_likelihood = self._ceiling.index_add(
            0, self.cell_item.long(), _log_evidence(own, self._cell_offset).double()
        )
        posterior = (own + self._cell_offset).sigmoid().to(own.dtype)
        groups_on = self._ceiling.new_empty(self._n_groups)
        for solve, groups, blocks in self._stages:
            slots = blocks.slot_cell
            shifted = own.take(slots).double() + self._cell_offset.take(slots)
            of_blocks, of_slots, groups_on[groups] = solve(blocks, shifted)
            log_likelihood.index_add_(0, blocks.item, of_blocks)
            posterior.put_(slots, of_slots.to(own.dtype))
        return Inference(-log_likelihood, own.sigmoid() - posterior, groups_on)

    def posterior(self, logits: Tensor) -> Tensor:
        """P(Y = 1 | logits, answers)."""
        return (logits.sigmoid() - self(logits).gradient).clamp_(0, 1)

    def _of_rest(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The dense pass, over the cells that only a checklist's "rest: no" speaks of."""
        if self._rest_is_silent:
            return torch.zeros_like(self._ceiling), logits.new_zeros(logits.shape)
        terms, gradient = _log_off(logits), logits.sigmoid()
        if not self._rest_is_no:
            shifted = logits + self._rest_offset
            terms -= _log_off(shifted)
            gradient -= shifted.sigmoid_()
        return terms.put_(self._cells, terms.new_zeros(len(self._cells))).sum(dim=1).double(), gradient


def _log_off(logits: Tensor) -> Tensor:
    """logsigmoid(-logits), to within 1e-7. PyTorch's own takes four times as long, but cannot underflow."""
    return logsigmoid(-logits) if logits.numel() < 4096 or logits.max() > 80 else logits.neg().sigmoid_().log_()


def _offsets(factors: Doubles) -> np.ndarray:
    return np.clip(factors[..., 1] - factors[..., 0], -_STRONGEST_OFFSET, _STRONGEST_OFFSET).astype(np.float32)


def _log_evidence(logits: Tensor, offsets: Tensor) -> Tensor:
    """log P(a cell's answers), less its value when the cell is surely what they favour."""
    opposed = -logits * offsets.sign()
    return _log_off(opposed) - _log_off(opposed - offsets.abs())
