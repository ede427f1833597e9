"""Mini-batch training of a network, stopped by held-out answers where there are some."""

import math
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch

from anyof.errors import InputError
from anyof.learning.linear import base_rates
from anyof.learning.matrices import Matrix, matrix, tensor
from anyof.learning.networks import MLP, Custom, State
from anyof.learning.optimisers import Adam
from anyof.learning.task import Batch, Task
from anyof.progress import track

_STEP_SIZE = 3e-3
_DECAY = 0.7
# The weights that are kept are a running average over epochs, which evens out the noise of the steps.
_AVERAGING = 0.3
_MAX_EPOCHS = 200


def train_network(
    build: Callable[[], MLP | Custom], task: Task, held_out: Task | None, C: float | None, seed: int
) -> State:
    """Train with an L2 penalty of 1 / C or, without a C, with decoupled weight decay."""
    supervision, rng = task.supervision, np.random.default_rng(seed)
    device = supervision.device
    batches = _mini_batches(task, rng)
    checks = [(matrix(held_out.X[b.rows], device), b) for b in held_out.supervision.batches] if held_out else []
    # Small sets have few steps an epoch, so patience and length are counted in steps too.
    patience = max(3, math.ceil(60 / len(batches)))
    n_epochs = _MAX_EPOCHS if checks else min(_MAX_EPOCHS, max(20, 1000 // len(batches)))

    with torch.random.fork_rng([device] if device.type == "cuda" else []), torch.enable_grad():
        torch.manual_seed(seed)
        network = build().to(device, torch.float32).eval()
        with torch.no_grad():
            network.biases.add_(tensor(base_rates(supervision).biases, device) - network(batches[0][0]).mean(dim=0))
        average, network = deepcopy(network), network.train()
        decay = _DECAY if C is None else 1 / (C * float(supervision.weights.sum()))
        parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        optimiser = Adam(parameters, _STEP_SIZE, decay, decoupled=C is None)
        per_item = len(batches) / float(supervision.weights.sum())
        best_loss, best_epoch, best = math.inf, 0, None
        for epoch in track(range(n_epochs), "Epochs"):
            for index in rng.permutation(len(batches)):
                X, batch = batches[index]
                logits = network(X)
                by_logit = batch.loss(logits.detach())[1].mul_(per_item)
                optimiser.step(torch.autograd.grad(logits, parameters, by_logit, materialize_grads=True))
            _blend_into(average, network, max(_AVERAGING, 1 / (epoch + 1)))
            with torch.no_grad():
                loss = sum(batch.loss(average(X))[0] for X, batch in checks) if checks else -epoch
            if loss < best_loss:
                best_loss, best_epoch = loss, epoch
                best = {name: value.cpu().numpy().copy() for name, value in average.state_dict().items()}
            elif epoch >= best_epoch + patience:
                break
    if best is None or not np.isfinite(best["biases"]).all():
        raise InputError("The network's loss is not finite. Check the model's output, and scale the features.")
    return best


def _mini_batches(task: Task, rng: np.random.Generator) -> list[tuple[Matrix, Batch]]:
    """Drawn once and visited in a new order each epoch, since preparing a batch costs more than a step."""
    n_items = len(task.supervision)
    size = int(np.clip(n_items // 16, 32, np.clip(n_items // 100, 128, 1024)))
    parts = np.array_split(rng.permutation(n_items), max(1, n_items // size))
    return [(matrix(task.X[rows], task.supervision.device), task.supervision.batch(rows)) for rows in parts]


@torch.no_grad()
def _blend_into(average: torch.nn.Module, network: torch.nn.Module, share: float) -> None:
    for kept, new in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        kept.copy_(kept.lerp(new, share) if kept.is_floating_point() else new)
