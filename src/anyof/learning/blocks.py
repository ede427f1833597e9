"""Exact inference inside small blocks of overlapping groups.

Within a block, labels that lie in the same groups form an atom, which is on if any of them is. With V[s]
the log probability of the answers when exactly the groups in the bit set s are on, an atom is summed out by

    V[s] = logaddexp(off + V[s], on + V[s | the atom's groups])

and V[0] ends as the block's log-likelihood. Every term is a probability, so nothing cancels.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn.functional import logsigmoid, softplus

from anyof.answers.records import Ints
from anyof.learning.rates import Doubles

# Blocks × atoms × bit sets in one pass, which bounds the memory of a pass at 32 MB.
_STATES_PER_PASS = 2**22
# exp() of this is still a normal float64.
_LOWEST_LOGIT = -700.0


class _Stack(NamedTuple):
    """Blocks with equally many groups, padded to equally many atoms."""

    blocks: Tensor  # (blocks,)
    groups: Tensor  # (blocks, groups)
    factors: Tensor  # (blocks, groups, 2)
    atoms: Tensor  # (atoms, blocks)
    masks: Tensor  # (atoms, blocks, 1): each atom's groups as a bit set


class Solution(NamedTuple):
    """Each block's log-likelihood, each group's posterior, and each atom's log prior and posterior, off and on."""

    log_likelihood: Tensor
    groups_on: Tensor
    log_off: Tensor
    log_on: Tensor
    off: Tensor
    on: Tensor


class Blocks:
    """Groups arranged in blocks. A slot is one cell in one block; logits come and go by slot, in float64."""

    def __init__(
        self, block: Ints, group_cells: sparse.csr_array, factors: Doubles, item: Ints, device: torch.device
    ) -> None:
        """`block`, `factors` and `item` have an entry for each row of `group_cells`."""
        _, first, block, sizes = np.unique(block, return_index=True, return_inverse=True, return_counts=True)
        by_block, group_starts = np.argsort(block, kind="stable"), np.cumsum(sizes) - sizes
        bits = 2 ** (np.arange(len(block)) - np.repeat(group_starts, sizes))
        # Each group has its own bit, so this product ORs the groups that a slot lies in.
        slots = (sparse.csr_array((bits, (block[by_block], by_block))) @ group_cells).tocoo()
        n_sets = 2 ** int(sizes.max())
        atom_keys, slot_atom = np.unique(
            slots.row.astype(np.int64) * n_sets + slots.data.astype(np.int64), return_inverse=True
        )
        n_atoms = np.bincount(atom_keys // n_sets)
        atom_starts = np.cumsum(n_atoms) - n_atoms
        masks = np.append(atom_keys % n_sets, 0)

        def on_device(array: object) -> Tensor:
            return torch.as_tensor(array, device=device)

        self.item = on_device(item[first]).long()
        self.slot_cell, self.slot_block = on_device(slots.col).long(), on_device(slots.row.astype(np.int32))
        self._slot_atom = on_device(slot_atom.astype(np.int32))
        self._n_atoms, self._n_groups = len(atom_keys), len(block)
        self._stacks = []
        for chosen in _stackable(sizes, n_atoms):
            rank = np.arange(n_atoms[chosen].max())[:, None]
            # Padding points one past the last atom, at an atom without labels, which is never on.
            atoms = np.where(rank < n_atoms[chosen], atom_starts[chosen] + rank, self._n_atoms)
            groups = by_block[group_starts[chosen, None] + np.arange(sizes[chosen[0]])]
            self._stacks.append(_Stack(*map(on_device, (chosen, groups, factors[groups], atoms, masks[atoms, None]))))

    def posterior(self, logits: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each block's log-likelihood, and each slot's and group's probability of being on given its answers."""
        logits = logits.clamp(min=_LOWEST_LOGIT)
        solution = self._solve(-softplus(logits))
        gain = solution.on / solution.log_on.exp()
        return (
            solution.log_likelihood,
            (gain.index_select(0, self._slot_atom) * logits.sigmoid()).clamp_(max=1),
            solution.groups_on,
        )

    def messages(self, logits: Tensor) -> tuple[Solution, Tensor]:
        """The blocks' solution, and what a block's answers add to the logit of each of its slots."""
        slot_off = logsigmoid(-logits.clamp(min=_LOWEST_LOGIT))
        solution = self._solve(slot_off)
        tiny = torch.finfo(torch.float64).tiny
        off_to_on = solution.off.clamp(min=tiny).log() - solution.on.clamp(min=tiny).log()
        off_to_on += solution.log_on - solution.log_off
        others_off = (solution.log_off[self._slot_atom] - slot_off).clamp_(max=0)
        others_on = (-others_off.expm1()).log()
        return solution, -torch.logaddexp(others_on, others_off + off_to_on[self._slot_atom])

    def _solve(self, slot_off: Tensor) -> Solution:
        log_off = slot_off.new_zeros(self._n_atoms + 1).index_add_(0, self._slot_atom.long(), slot_off)
        solution = Solution(
            slot_off.new_empty(len(self.item)),
            slot_off.new_empty(self._n_groups),
            log_off,
            (-log_off.expm1()).log(),
            torch.empty_like(log_off),
            torch.empty_like(log_off),
        )
        for stack in self._stacks:
            _solve_stack(stack, solution)
        return solution


def _stackable(n_groups: Ints, n_atoms: Ints) -> Iterator[Ints]:
    """Sets of blocks that can be solved together with little padding and bounded memory."""
    for size in np.unique(n_groups):
        blocks = np.flatnonzero(n_groups == size)
        blocks = blocks[np.argsort(n_atoms[blocks], kind="stable")]
        per_pass = max(1, _STATES_PER_PASS // (int(n_atoms[blocks[-1]]) * 2 ** int(size)))
        yield from np.split(blocks, range(per_pass, len(blocks), per_pass))


def _solve_stack(stack: _Stack, solution: Solution) -> None:
    """Sum the atoms out, then walk back through them with the posterior over bit sets."""
    value = stack.factors[:, 0]
    for factor in stack.factors.unbind(1)[1:]:
        value = torch.cat([value + factor[:, :1], value + factor[:, 1:]], dim=1)
    bit_sets = torch.arange(value.shape[1], device=value.device)

    log_odds = []
    for atoms, masks in zip(stack.atoms, stack.masks, strict=True):
        if_off = solution.log_off[atoms, None] + value
        if_on = solution.log_on[atoms, None] + value.gather(1, bit_sets | masks)
        value = torch.logaddexp(if_off, if_on)
        log_odds.append(if_on.sub_(if_off))
    solution.log_likelihood[stack.blocks] = value[:, 0]

    belief = (bit_sets == 0).to(value.dtype).expand_as(value)
    for step in reversed(range(len(log_odds))):
        stays, moves = belief * (-log_odds[step]).sigmoid(), belief * log_odds[step].sigmoid()
        solution.off[stack.atoms[step]], solution.on[stack.atoms[step]] = stays.sum(1), moves.sum(1)
        belief = stays.scatter_add_(1, bit_sets | stack.masks[step], moves)
    bits = bit_sets[:, None] >> torch.arange(stack.groups.shape[1], device=value.device) & 1
    solution.groups_on[stack.groups] = belief @ bits.to(belief.dtype)
