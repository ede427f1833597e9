"""A fitted model from end to end: its members, and how their logits are mixed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from anyof.evaluation.thresholds import Curve
from anyof.learning.bases import Basis, on_basis
from anyof.learning.gsmll.networks import Perceptron
from anyof.learning.linear import Linear
from anyof.learning.matrices import Features, Floats, tensor
from anyof.learning.networks import Networks
from anyof.learning.pmlc.model import LatentModel
from anyof.learning.task import chunks

Model = Linear | Networks | Perceptron | LatentModel

# The mix that leaves one member's logits as they are.
ALONE = np.array([1, 0, 0, 0], np.float32)


@dataclass(frozen=True)
class Member:
    name: str
    basis: Basis | None
    model: Model

    def logits(self, X: Features, device: torch.device) -> Tensor:
        return self.model.logits(on_basis(self.basis, X, device), device)


def mixed(logits: Tensor, mix: Tensor) -> Tensor:
    """From the members' logits (members, items, labels) to the blend's (items, labels).

    `mix` is a weight for each member and then an offset, a rivalry and a shift:

        z = the weighted sum + offset,    logits = z - rivalry × log(sum of sigmoid(z)) + shift

    Independent labels can add up to any count, while real items carry about equally many. Rivalry, from 0
    to 1, pulls each item's expected count towards the usual one. It changes no ranking within an item.
    """
    offset, rivalry, shift = mix[-3:]
    z = torch.tensordot(mix[:-3], logits, 1) + offset
    return z + (shift - rivalry * log_count(z))


def log_count(logits: Tensor) -> Tensor:
    return logits.sigmoid().sum(dim=1, keepdim=True).clamp(min=1e-6).log()


@dataclass(frozen=True)
class Correction:
    stretch: float
    shifts: Floats  # for each label

    def __call__(self, logits: Tensor) -> Tensor:
        return self.stretch * logits + tensor(self.shifts, logits.device)


@dataclass(frozen=True)
class Blend:
    members: list[Member]
    mix: Floats
    n_labels: int
    correction: Correction | None = None

    def logits(self, X: Features, device: torch.device) -> Iterator[tuple[slice, Tensor]]:
        """The logits of one run of rows after another, so that callers choose what to keep."""
        for rows in chunks(X.shape[0], max(self.n_labels, 256)):
            part = X if rows == slice(0, X.shape[0]) else X[rows]
            each = [member.logits(part, device) for member in self.members]
            logits = each[0] if np.array_equal(self.mix, ALONE) else mixed(torch.stack(each), tensor(self.mix, device))
            yield rows, self.correction(logits) if self.correction else logits


@dataclass(frozen=True)
class Trained:
    """`report` holds plain values that say how training went, in a form of the estimator's own."""

    blend: Blend
    threshold: float
    report: dict[str, Any]
    curve: Curve | None = None  # out of fold
    searched_at: int = 1  # one more than the number of yeses when its settings were chosen
