"""Preconditioned L-BFGS.

PyTorch's own takes no preconditioner. Labels whose frequencies differ a thousandfold need one: with it a
linear model converges in a few dozen steps.
"""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

# From a point: the value, the gradient, and a way to get the inverse of the Hessian's diagonal there.
Objective = Callable[[Tensor], tuple[float, Tensor, Callable[[], Tensor]]]

_HISTORY = 5
_STEPS_PER_PRECONDITIONER = 4
_MAX_BACKTRACKS = 20
_SUFFICIENT_DECREASE = 1e-4


def minimise(
    objective: Objective,
    start: Tensor,
    *,
    tolerance: float,
    max_steps: int,
    least_gain: float = 0.0,
    after_step: Callable[[Tensor], None] = lambda point: None,
) -> tuple[Tensor, bool]:
    """The minimum, and whether it was reached: two steps in a row gained under `tolerance` of the value,
    plus `least_gain`.
    """
    point, history = start, deque[tuple[Tensor, Tensor, float]](maxlen=_HISTORY)
    value, gradient, preconditioner = objective(point)
    small_gains = 0
    for step in range(max_steps):
        if step % _STEPS_PER_PRECONDITIONER == 0:
            scale = preconditioner()
        direction = _direction(gradient, scale, history)
        slope, length = _dot(gradient, direction), 1.0
        for _ in range(_MAX_BACKTRACKS):
            new_point = point.add(direction, alpha=length)
            new_value, new_gradient, preconditioner = objective(new_point)
            if new_value <= value + _SUFFICIENT_DECREASE * length * slope:
                break
            to_minimum = -slope * length / (2 * (new_value - value - slope * length))
            length *= min(0.5, to_minimum) if to_minimum > 0.1 else 0.1
        else:
            return point, True  # Rounding hides any further gain.
        move, turn = direction.mul_(length), new_gradient - gradient
        if (curvature := _dot(move, turn)) > 0:
            history.append((move, turn, curvature))
        small_gains = small_gains + 1 if value - new_value <= tolerance * abs(new_value) + least_gain else 0
        point, value, gradient = new_point, new_value, new_gradient
        after_step(point)
        if small_gains == 2:
            return point, True
    return point, False


def _direction(gradient: Tensor, scale: Tensor, history: deque[tuple[Tensor, Tensor, float]]) -> Tensor:
    """The two-loop recursion, started from the preconditioner."""
    direction, weights = -gradient, []
    for move, turn, curvature in reversed(history):
        weights.append(_dot(move, direction) / curvature)
        direction.sub_(turn, alpha=weights[-1])
    direction.mul_(scale)
    if history:
        _, turn, curvature = history[-1]
        direction.mul_(curvature / _dot(turn, turn * scale))
    for (move, turn, curvature), weight in zip(history, reversed(weights), strict=True):
        direction.add_(move, alpha=weight - _dot(turn, direction) / curvature)
    return direction


def _dot(a: Tensor, b: Tensor) -> float:
    return torch.dot(a.flatten(), b.flatten()).item()
