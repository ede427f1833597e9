"""Which groups are solved together, and message passing where too many overlap for one exact block."""

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch import Tensor
from torch.nn.functional import softplus

from anyof.answers.records import Ints, Mask
from anyof.learning.blocks import Blocks

# An exact block costs 2^groups. Past 12, the sweeps over several blocks of 8 are cheaper.
MAX_EXACT_GROUPS = 12
_GROUPS_PER_TANGLED_BLOCK = 8

_MAX_SWEEPS = 40
_DAMPING = 0.3
_TOLERANCE = 1e-4
_STRONGEST_MESSAGE = 100.0


def assign_blocks(group_cells: sparse.csr_array) -> tuple[Ints, Mask]:
    """A block number for each group, and whether that block is tangled: shares cells with other blocks."""
    n_groups = group_cells.shape[0]
    if np.bincount(group_cells.indices, minlength=1).max() <= 1:
        return np.arange(n_groups), np.zeros(n_groups, bool)
    overlap = (group_cells @ group_cells.T).tocsr()
    n_blocks, block = connected_components(overlap, directed=False)
    sizes = np.bincount(block)
    tangled = sizes[block] > MAX_EXACT_GROUPS
    for groups in np.split(np.argsort(block, kind="stable"), np.cumsum(sizes)[:-1]):
        if len(groups) > MAX_EXACT_GROUPS:
            block[groups] = n_blocks + _split(overlap[groups][:, groups].toarray())
            n_blocks = block[groups].max() + 1
    return block, tangled


def _split(overlap: np.ndarray) -> Ints:
    """Grow blocks of the most alike groups, since near twins in two blocks would be counted twice."""
    sizes = overlap.diagonal()
    likeness = (overlap / np.sqrt(np.outer(sizes, sizes))) ** 2
    np.fill_diagonal(likeness, 0)
    block = np.full(len(overlap), -1)
    for placed in range(len(overlap)):
        number, rank = divmod(placed, _GROUPS_PER_TANGLED_BLOCK)
        free = block < 0
        pull = likeness[block == number].sum(axis=0) if rank else likeness[free].max(axis=0)
        block[np.argmax(np.where(free, pull, -1))] = number
    return block


def propagate(blocks: Blocks, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """As `Blocks.posterior`, for blocks that share cells: damped belief propagation between them.

    The log-likelihoods add up to Bethe's approximation, whose gradient at convergence is still the
    prior less the posterior.
    """
    _, cell, sharing = blocks.slot_cell.unique(return_inverse=True, return_counts=True)
    messages = torch.zeros_like(logits)
    beliefs = logits
    for _ in range(_MAX_SWEEPS):
        cavity = beliefs - messages
        solution, proposed = blocks.messages(cavity)
        messages = proposed.clamp(-_STRONGEST_MESSAGE, _STRONGEST_MESSAGE).lerp(messages, _DAMPING)
        previous = beliefs.sigmoid()
        beliefs = logits + logits.new_zeros(len(sharing)).index_add_(0, cell, messages)[cell]
        if (beliefs.sigmoid() - previous).abs().max() < _TOLERANCE:
            break
    as_one = (softplus(beliefs) - softplus(logits)) / sharing[cell]
    as_sent = softplus(cavity + messages) - softplus(cavity)
    log_likelihood = solution.log_likelihood.index_add(0, blocks.slot_block, as_one - as_sent)
    return log_likelihood, beliefs.sigmoid(), solution.groups_on
