"""Steps of gradient descent.

PyTorch's optimiser classes import its compiler, which takes over a second, and have one step size for a
whole tensor, which rules out a stack of networks.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.optim.adam import adam

MOMENTUM = 0.9


class Momentum:
    """SGD with momentum and an L2 penalty. `step_size` and `decay` broadcast against every parameter."""

    def __init__(self, parameters: Sequence[Tensor], step_size: Tensor, decay: Tensor) -> None:
        self._parameters, self._step_size, self._decay = parameters, step_size, decay
        self._velocities = [torch.zeros_like(parameter) for parameter in parameters]

    def step(self, gradients: Sequence[Tensor]) -> None:
        for parameter, gradient, velocity in zip(self._parameters, gradients, self._velocities, strict=True):
            momentum_step(parameter, gradient, velocity, self._step_size, self._decay)


def momentum_step(parameter: Tensor, gradient: Tensor, velocity: Tensor, step_size: Tensor, decay: Tensor) -> None:
    torch.add(gradient, velocity, alpha=MOMENTUM, out=velocity).addcmul_(parameter, decay)
    parameter.addcmul_(velocity, step_size, value=-1)


class Adam:
    """`decay` is an L2 penalty or, if `decoupled`, AdamW's decay. Parameters of one dimension have none."""

    def __init__(self, parameters: Sequence[Tensor], step_size: float, decay: float, decoupled: bool = False) -> None:
        self._parameters, self._step_size, self._decay, self._decoupled = parameters, step_size, decay, decoupled
        self._moments = [(torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in parameters]

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor]) -> None:
        for parameter, gradient, (mean, square, count) in zip(self._parameters, gradients, self._moments, strict=True):
            # The fused step goes through memory in order, whatever the strides.
            if gradient.is_sparse or gradient.stride() != parameter.stride():
                gradient = torch.empty_like(parameter).copy_(gradient.to_dense())
            adam(
                [parameter], [gradient], [mean], [square], [], [count],
                fused=True, amsgrad=False, maximize=False, lr=self._step_size, beta1=0.9, beta2=0.999, eps=1e-8,
                weight_decay=self._decay if parameter.ndim > 1 else 0.0, decoupled_weight_decay=self._decoupled,
            )  # fmt: skip
