"""Step size and weight decay, chosen among powers of ten by the loss on held-out groups."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from anyof.errors import InputError, quoted
from anyof.learning.gsmll.training import Pace
from anyof.settings import is_auto, is_number

# The published range. Walking downhill through it takes about 8 fits, where all of it would take 256.
_POWERS = range(-10, 6)
_FIRST_STEP_SIZE = {"sgd": 0.1, "adam": 0.001, "lbfgs": 1.0}
_FIRST_DECAY = 0.001
# A smaller relative gain is noise, and would send the walk along a plateau to the end of the range.
_LEAST_GAIN = 1e-3


def checked_pace(step_size: Any, weight_decay: Any) -> tuple[float | None, float | None]:
    """None stands for "auto"."""
    if not is_auto(step_size) and not (is_number(step_size) and step_size > 0):
        raise InputError(f"step_size is {quoted(step_size)}; expected 'auto' or a positive number.")
    if not is_auto(weight_decay) and not (is_number(weight_decay) and weight_decay >= 0):
        raise InputError(f"weight_decay is {quoted(weight_decay)}; expected 'auto' or a number from 0.")
    return None if is_auto(step_size) else float(step_size), None if is_auto(weight_decay) else float(weight_decay)


def search_pace(
    held_out_losses: Callable[[list[Pace]], Sequence[float]],
    optimizer: str,
    step_size: float | None,
    weight_decay: float | None,
) -> tuple[Pace, dict[Pace, float]]:
    """The best pace, and the loss of each that was tried. A setting that is given is held fixed."""
    best = Pace(step_size or _FIRST_STEP_SIZE[optimizer], _FIRST_DECAY if weight_decay is None else weight_decay)
    free = ["step_size"] * (step_size is None and optimizer != "lbfgs") + ["weight_decay"] * (weight_decay is None)
    tried: dict[Pace, float] = {}
    while paces := [pace for pace in _around(best, free) if pace not in tried]:
        for pace, loss in zip(paces, held_out_losses(paces), strict=True):
            tried[pace] = loss if math.isfinite(loss) else math.inf
        # Among fits that all diverged, the smallest step is the way out.
        least, lowest = min((loss, pace) for pace, loss in tried.items())
        if math.isinf(least) or least < tried[best] * (1 - _LEAST_GAIN):
            best = lowest
    return best, tried


def _around(pace: Pace, free: list[str]) -> Iterator[Pace]:
    if free:
        yield pace
    for name in free:
        power = round(math.log10(getattr(pace, name)))
        yield from (pace._replace(**{name: float(f"1e{near}")}) for near in (power - 1, power + 1) if near in _POWERS)
