"""Training a stack of networks on group answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anyof.learning.gsmll.groups import GroupLosses, Groups
from anyof.learning.gsmll.lazy import LazyMomentum, touches_few_features
from anyof.learning.gsmll.losses import LOSSES
from anyof.learning.gsmll.networks import Stack
from anyof.learning.lbfgs import minimise
from anyof.learning.matrices import Features, matrix, tensor
from anyof.learning.optimisers import Adam, Momentum
from anyof.learning.task import rows_per_chunk
from anyof.progress import track

OPTIMIZERS = ("sgd", "adam", "lbfgs")
_MOST_LABELS_AT_FIRST = 8

Watcher = Callable[[Stack], None]
type Optimiser = Momentum | LazyMomentum | Adam


@dataclass(frozen=True)
class Regimen:
    """What the networks of a stack have in common. The seed gives their start, batches and dropout."""

    hidden: tuple[int, ...]
    seed: int
    device: torch.device
    loss: str = "squared"
    optimizer: str = "sgd"
    dropout: float = 0.0
    epochs: int = 100
    batch_size: int = 100


class Pace(NamedTuple):
    """What may differ between the networks of a stack, besides their answers."""

    step_size: float
    weight_decay: float


class Examples:
    """Features, with one set of answers for all networks or a set for each."""

    def __init__(self, X: Features, sets: Sequence[Groups], regimen: Regimen) -> None:
        self.X, self.regimen, self.n_items = X, regimen, X.shape[0]
        self.losses = GroupLosses(sets, self.n_items, regimen.device)

    def mean_loss(self, stack: Stack, gradients: Stack | None = None) -> Tensor:
        """Each network's group loss an item. Its gradients are added to `gradients`, if given."""
        loss, total = LOSSES[self.regimen.loss], stack.parameters[0].new_zeros(len(stack))
        size = rows_per_chunk(len(stack) * max(part.shape[1] for part in stack.parameters))
        for items, batch in self.losses.batches(np.arange(self.n_items), size):
            X = matrix(self.X[items], self.regimen.device)
            signals = stack.signals(X)
            total += batch.value(signals[-1], loss)
            if gradients:
                parts = stack.gradients(X, signals, batch.gradient(signals[-1], loss) / self.n_items)
                for so_far, part in zip(gradients.parameters, parts, strict=True):
                    so_far += part
        return total / self.n_items


@torch.inference_mode()
def train_stack(examples: Examples, paces: Sequence[Pace], after_epoch: Watcher = lambda stack: None) -> Stack:
    """A network for each pace, the same as it would be if trained alone. Only SGD takes more than one."""
    regimen, rng = examples.regimen, np.random.default_rng(examples.regimen.seed)
    stack = Stack.fresh(examples.X, [*regimen.hidden, examples.losses.n_labels], len(paces), rng, regimen.device)
    if regimen.loss != "squared_linear":
        stack.parameters[-1].add_(_first_logit(examples.losses.n_labels))
    if regimen.optimizer == "sgd":
        step_sizes, decays = tensor(np.array(paces, np.float32).T[:, :, None, None], regimen.device)
        if touches_few_features(examples.X, regimen.batch_size):
            lazy = LazyMomentum(stack, step_sizes, decays, math.ceil(examples.n_items / regimen.batch_size))
            return _descend(stack, examples, lazy, rng, after_epoch)
        return _descend(stack, examples, Momentum(stack.parameters, step_sizes, decays), rng, after_epoch)
    (pace,) = paces
    if regimen.optimizer == "adam":
        return _descend(stack, examples, Adam(stack.parameters, *pace), rng, after_epoch)
    return _solve(stack, examples, pace.weight_decay, after_epoch)


def _first_logit(n_labels: int) -> float:
    """Even odds, unless labels are many: their noes together would then drive every sigmoid into its flat end."""
    return -math.log(max(1, n_labels / _MOST_LABELS_AT_FIRST - 1))


def _descend(
    stack: Stack, examples: Examples, optimiser: Optimiser, rng: np.random.Generator, after_epoch: Watcher
) -> Stack:
    regimen, loss = examples.regimen, LOSSES[examples.regimen.loss]
    for _ in track(range(regimen.epochs), "Epochs"):
        for items, batch in examples.losses.batches(rng.permutation(examples.n_items), regimen.batch_size):
            draws = [rng.random((units, len(items))) >= regimen.dropout for units in regimen.hidden if regimen.dropout]
            kept = [tensor(draw / np.float32(1 - regimen.dropout), regimen.device) for draw in draws]
            rows = examples.X[items]
            part, rows = optimiser.narrowed(rows) if isinstance(optimiser, LazyMomentum) else (stack, rows)
            X = matrix(rows, regimen.device)
            signals = part.signals(X, kept)
            optimiser.step(part.gradients(X, signals, batch.gradient(signals[-1], loss).div_(len(items)), kept))
        if isinstance(optimiser, LazyMomentum):
            optimiser.catch_up()
        after_epoch(stack)
    return stack


def _solve(start: Stack, examples: Examples, decay: float, after_epoch: Watcher) -> Stack:
    """L-BFGS on all items at once. An epoch is one of its steps."""

    def stack_at(point: Tensor) -> Stack:
        parts = point.split([part.numel() for part in start.parameters])
        return Stack([part.view_as(like) for part, like in zip(parts, start.parameters, strict=True)])

    def objective(point: Tensor) -> tuple[float, Tensor, Callable[[], Tensor]]:
        gradient = decay * point
        value = examples.mean_loss(stack_at(point), stack_at(gradient)) + decay / 2 * point.square().sum()
        return value.item(), gradient, lambda: point.new_ones(())

    first = torch.cat([part.flatten() for part in start.parameters])
    last, _ = minimise(
        objective,
        first,
        tolerance=1e-7,
        max_steps=examples.regimen.epochs,
        after_step=lambda at: after_epoch(stack_at(at)),
    )
    return stack_at(last)
