"""The per-label losses l(z, 1) and l(z, 0), on a network's raw output z."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus


class LabelLoss(NamedTuple):
    # The prediction g, on the scale of 0 to 1.
    output: Callable[[Tensor], Tensor]
    if_yes: Callable[[Tensor], Tensor]
    if_no: Callable[[Tensor], Tensor]
    # From g and each cell's weights as a yes and as a no: the gradient of yes × l(z, 1) + no × l(z, 0) by z.
    gradient: Callable[[Tensor, Tensor, Tensor], Tensor]
    # Greatest where l(z, 1) is least, and cheaper.
    nearness: Callable[[Tensor], Tensor] = lambda z: z


def _residual(g: Tensor, yes: Tensor, no: Tensor) -> Tensor:
    return (yes + no).mul_(g).sub_(yes)


def _slope(g: Tensor) -> Tensor:
    return torch.addcmul(g, g, g, value=-1)


LOSSES = {
    "squared": LabelLoss(
        torch.sigmoid,
        lambda z: (-z).sigmoid().square(),
        lambda z: z.sigmoid().square(),
        lambda g, yes, no: _residual(g, yes, no).mul_(_slope(g)).mul_(2),
    ),
    "logistic": LabelLoss(torch.sigmoid, lambda z: softplus(-z), softplus, _residual),
    "sigmoid": LabelLoss(
        torch.sigmoid, lambda z: (-z).sigmoid(), torch.sigmoid, lambda g, yes, no: (no - yes).mul_(_slope(g))
    ),
    "squared_linear": LabelLoss(
        lambda z: z,
        lambda z: (1 - z).square(),
        torch.square,
        lambda g, yes, no: _residual(g, yes, no).mul_(2),
        nearness=lambda z: -(1 - z).abs(),
    ),
}
