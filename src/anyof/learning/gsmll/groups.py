"""The group loss: a yes costs the least l(z, 1) in its group, and a no the sum of l(z, 0) over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Ints, Records, Says, concatenated_ranges
from anyof.learning.gsmll.losses import LabelLoss
from anyof.learning.matrices import Floats, tensor

# Up to this many numbers, the dense form of all items is built once and not for every batch.
_MOST_KEPT = 2**24


@dataclass(frozen=True)
class Groups:
    """One network's answers, sorted by item, with a weight for each record."""

    records: Records
    weights: Floats

    @classmethod
    def evenly(cls, records: Records) -> Groups:
        return cls(records, np.ones(len(records), np.float32))

    def __getitem__(self, items: Ints) -> Groups:
        """The answers of `items`, which become items 0, 1, 2 and so on."""
        chosen, item = self.records.places_of(items)
        return Groups(replace(self.records[chosen], item=item), self.weights[chosen])

    @property
    def open_yeses(self) -> Ints:
        """The yeses that do not say which label applies."""
        return np.flatnonzero((self.records.says == Says.YES) & (self.records.sizes > 1))

    def on_cells(self, n_items: int) -> Floats:
        """Each cell's weight as a yes and as a no, leaving out the open yeses: (items, 2, labels)."""
        records = self.records
        settling = np.delete(np.arange(len(records)), self.open_yeses)
        record, label = records[settling].members()
        record = settling[record]
        side = 2 * records.item[record].astype(np.int64) + (records.says[record] != Says.YES)
        sums = np.bincount(side * records.n_labels + label, self.weights[record], 2 * n_items * records.n_labels)
        cells = sums.reshape(n_items, 2, -1)
        # A tick takes the place of the "no" that its checklist gave to every label shown.
        checklist = records.covering_checklist()
        ticks = checklist >= 0
        np.subtract.at(cells[:, 1], (records.item[ticks], records.first_label[ticks]), self.weights[checklist[ticks]])
        return cells.astype(np.float32)

    def padding(self) -> tuple[int, int]:
        """The most open yeses on one item, and the most labels in one of them."""
        yeses = self.records[self.open_yeses]
        return int(np.bincount(yeses.item).max(initial=0)), int(yeses.sizes.max(initial=1))

    def padded_yeses(self, n_items: int, n_groups: int, size: int) -> tuple[Ints, Floats]:
        """The open yeses' labels (items, groups, size) and weights. A short group repeats its last label."""
        chosen = self.open_yeses
        yeses, table = self.records[chosen], self.records.groups
        counts = np.bincount(yeses.item, minlength=n_items)
        places = yeses.item, concatenated_ranges(np.zeros_like(counts), counts)
        members, weights = np.zeros((n_items, n_groups, size), np.int64), np.zeros((n_items, n_groups), np.float32)
        steps = np.minimum(np.arange(size), yeses.sizes[:, None] - 1)
        members[places], weights[places] = table.indices[table.indptr[yeses.group, None] + steps], self.weights[chosen]
        return members, weights


@dataclass(frozen=True)
class GroupLoss:
    """The dense form of some items' answers, for logits of shape (networks, labels, items).

    The networks share one set of answers, or have one each.
    """

    # Items come last, where they make the innermost loops long.
    cells: Tensor  # (2, sets, labels, items)
    members: Tensor  # (sets, groups, size, items)
    weights: Tensor  # (sets, groups, items)

    @classmethod
    def of(cls, sets: Sequence[Groups], n_items: int, device: torch.device) -> GroupLoss:
        padding = _padding(sets)
        members, weights = zip(*(groups.padded_yeses(n_items, *padding) for groups in sets), strict=True)
        parts = np.stack([groups.on_cells(n_items) for groups in sets], 2), np.stack(members, 1), np.stack(weights, 1)
        return cls(*(tensor(np.moveaxis(part, 0, -1), device) for part in parts))

    def shuffled(self, order: Tensor) -> GroupLoss:
        parts = self.cells, self.members, self.weights
        return GroupLoss(
            *(part.flatten(0, -2).index_select(1, order).view(*part.shape[:-1], len(order)) for part in parts)
        )

    def split(self, size: int) -> Iterator[GroupLoss]:
        parts = (part.split(size, dim=-1) for part in (self.cells, self.members, self.weights))
        return map(GroupLoss, *parts, strict=True)

    def value(self, logits: Tensor, loss: LabelLoss) -> Tensor:
        """Each network's loss, summed over the items."""
        yes, no = self._targets(logits, loss)
        return (yes * loss.if_yes(logits) + no * loss.if_no(logits)).sum(dim=(1, 2))

    def gradient(self, logits: Tensor, loss: LabelLoss) -> Tensor:
        return loss.gradient(loss.output(logits), *self._targets(logits, loss))

    def _targets(self, logits: Tensor, loss: LabelLoss) -> tuple[Tensor, Tensor]:
        """Each cell's weight as a yes and as a no, once every open yes has gone to its cheapest label."""
        yes, no = self.cells.expand(-1, len(logits), -1, -1)
        if not self.weights.numel():
            return yes, no
        members = self.members.expand(len(logits), -1, -1, -1)
        nearness = loss.nearness(logits).gather(1, members.flatten(1, 2)).view(members.shape)
        return yes.scatter_add(1, _best(members, nearness), self.weights.expand(len(logits), -1, -1)), no


def _best(labels: Tensor, scores: Tensor) -> Tensor:
    """The label with the highest float32 score, along dimension 2.

    As a float64 a score has 29 spare bits, in which its label rides along. That is three times as fast as argmax.
    """
    tagged = scores.nan_to_num_().double().view(torch.int64).bitwise_or_(labels)
    return tagged.view(torch.float64).amax(dim=2).view(torch.int64).bitwise_and_(2**29 - 1)


class GroupLosses:
    """The answers on all items, from which the loss of any batch is made."""

    def __init__(self, sets: Sequence[Groups], n_items: int, device: torch.device) -> None:
        self._sets, self._device = sets, device
        n_groups, size = _padding(sets)
        self.n_labels = sets[0].records.n_labels
        is_small = n_items * len(sets) * (self.n_labels + n_groups * size) <= _MOST_KEPT
        self._whole = GroupLoss.of(sets, n_items, device) if is_small else None

    def batches(self, order: Ints, size: int) -> Iterator[tuple[Ints, GroupLoss]]:
        """The items in this order, `size` at a time."""
        runs = np.split(order, range(size, len(order), size))
        if self._whole is None:
            return ((run, GroupLoss.of([groups[run] for groups in self._sets], len(run), self._device)) for run in runs)
        return zip(runs, self._whole.shuffled(tensor(order, self._device)).split(size), strict=True)


def _padding(sets: Sequence[Groups]) -> tuple[int, int]:
    n_groups, sizes = zip(*(groups.padding() for groups in sets), strict=True)
    return max(n_groups), max(sizes)
