"""ReLU networks of one shape, stacked so that a few large products run them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from anyof.errors import InputError
from anyof.learning.linear import MAX_WEIGHTS
from anyof.learning.matrices import Features, Floats, Matrix, matrix, tensor

# A linear output is read as a probability between this and 1 less this.
_EDGE = 0.01


def usual_hidden_units(n_features: int) -> int:
    """Half the features, as published, but no more than a wide vocabulary can afford."""
    return min((n_features + 1) // 2, max(52, 2**18 // n_features))


class Stack:
    """`parameters` are each layer's weights (networks, outputs, inputs) and biases (networks, outputs, 1).

    The networks see the same items, so their first layers together are a single product. Gradients are
    written out, since autograd could neither follow that product nor work in place.
    """

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.parameters = parameters

    def __len__(self) -> int:
        return len(self.parameters[0])

    @classmethod
    def fresh(
        cls, X: Features, widths: Sequence[int], count: int, rng: np.random.Generator, device: torch.device
    ) -> Stack:
        """`count` equal networks whose layers have these widths, drawn as PyTorch draws a Linear layer."""
        shapes = list(pairwise([X.shape[1], *widths]))
        if (n_weights := sum(inputs * outputs for inputs, outputs in shapes)) > MAX_WEIGHTS:
            raise InputError(f"The network would have {n_weights:,} weights, over {MAX_WEIGHTS:,}. Lower hidden.")
        drawn = [
            rng.uniform(-(inputs**-0.5), inputs**-0.5, (outputs, columns)).astype(np.float32)
            for inputs, outputs in shapes
            for columns in (inputs, 1)
        ]
        first, *others = (tensor(part, device).repeat(count, 1, 1) for part in drawn)
        # Sparse products want each feature's weights side by side.
        return cls([first.movedim(2, 0).contiguous().movedim(0, 2) if sparse.issparse(X) else first, *others])

    def __call__(self, X: Matrix) -> Tensor:
        """Logits, as (networks, labels, items)."""
        return self.signals(X)[-1]

    def signals(self, X: Matrix, kept: Sequence[Tensor] = ()) -> list[Tensor]:
        """Each layer's output. For dropout, `kept` has a factor (units, items) for each hidden layer."""
        first, first_biases, *later = self.parameters
        signals = [X.to_items(first.flatten(0, 1)).unflatten(0, first.shape[:2]).add_(first_biases)]
        for layer, (weights, biases) in enumerate(zip(later[::2], later[1::2], strict=True)):
            hidden = signals[-1].relu_()
            signals.append(torch.baddbmm(biases, weights, hidden.mul_(kept[layer]) if kept else hidden))
        return signals

    def gradients(
        self, X: Matrix, signals: list[Tensor], by_logit: Tensor, kept: Sequence[Tensor] = ()
    ) -> list[Tensor]:
        """Back from the gradient by the logits to that by each parameter. Overwrites the hidden signals."""
        by_output, gradients = by_logit, list[Tensor]()
        for layer in reversed(range(len(signals) - 1)):
            gradients[:0] = by_output @ signals[layer].mT, by_output.sum(dim=2, keepdim=True)
            passed = signals[layer].sign_().mul_(kept[layer]) if kept else signals[layer].sign_()
            by_output = passed.mul_(self.parameters[2 * layer + 2].mT @ by_output)
        of_first = X.to_features(by_output.flatten(0, 1)).unflatten(0, by_output.shape[:2])
        return [of_first, by_output.sum(dim=2, keepdim=True), *gradients]

    def network(self, index: int, *, linear_output: bool) -> Perceptron:
        return Perceptron([part[index].cpu().numpy().copy() for part in self.parameters], linear_output)


@dataclass(frozen=True)
class Perceptron:
    """One trained network: each layer's weights (outputs, inputs) and biases (outputs, 1)."""

    parameters: list[Floats]
    linear_output: bool

    def logits(self, X: Features, device: torch.device) -> Tensor:
        raw = Stack([tensor(part, device)[None] for part in self.parameters])(matrix(X, device))[0].T
        if not self.linear_output:
            return raw
        # Outputs beyond 0 and 1 keep their order, so that they still rank the labels.
        inside = raw.clamp(_EDGE, 1 - _EDGE)
        return inside.logit() + 10 * (raw - inside)
