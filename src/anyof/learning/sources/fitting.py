"""Error rates and the calibration of given logits, fitted together by the likelihood of the answers.

A rate's logit is a sum of effects: one for all sources, one for the source, one for the label and so on. Each has a
normal prior, which pulls a source with few answers towards the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Mask
from anyof.learning.evidence import Evidence
from anyof.learning.incidence import Incidence
from anyof.learning.lbfgs import minimise
from anyof.learning.likelihood import Likelihood
from anyof.learning.rates import Doubles, SourceRates
from anyof.learning.task import Supervision, chunks

# The tables are small and change at every step, so a GPU would only wait for them.
CPU = torch.device("cpu")

_MAX_STEPS = 200
_LARGEST_LOGIT = 20.0
_SPREADS = torch.tensor([0, 0.15, 0.25, 0.4, 0.6, 1], dtype=torch.float64)
# The log Bayes factor from which the answers are taken to support an effect.
CLEAR_GAIN = 3.0


class Point(NamedTuple):
    """Also the shape of a gradient or a curvature."""

    rates: Tensor  # the logits of the rates, as [source, column, miss or false alarm]
    labels: Tensor  # (items, labels): the logits of the labels


class Effect(NamedTuple):
    """Adds `scale` × standard normal parameters of `shape` to one side of a point, by broadcasting."""

    side: int
    shape: tuple[int, ...]
    scale: Tensor


RATES, LABELS = range(2)


class RateFitter:
    """Holds the answers, for one fit after another. Only the rates marked in `free` (sources, 2) move."""

    def __init__(self, supervision: Supervision, free: Mask) -> None:
        answers, self._rates, self._weights = supervision.answers, supervision.rates, supervision.weights
        self.free = torch.from_numpy(free)[:, None]
        self._parts = [
            (rows, Incidence.of(answers[rows].records, rows.stop - rows.start, self._rates.errs, self._rates.width))
            for rows in chunks(*answers.shape)
        ]
        self._totals = np.sum([part.totals(self._weights[rows]) for rows, part in self._parts], axis=0)

    def rates_at(self, point: Point) -> SourceRates:
        learned = point.rates.clamp(-_LARGEST_LOGIT, _LARGEST_LOGIT).sigmoid().numpy()
        return replace(self._rates, table=np.where(self.free.numpy(), learned, self._rates.table))

    def fit(self, start: Point, effects: Sequence[Effect], tolerance: float) -> tuple[Point, float]:
        """The likeliest point that these effects can reach, and its penalised loss. `tolerance` is in nats."""
        sizes = [int(np.prod(effect.shape)) for effect in effects]

        def point_at(values: Tensor) -> Point:
            sides = list(start)
            for effect, part in zip(effects, values.split(sizes), strict=True):
                sides[effect.side] = sides[effect.side] + (effect.scale * part.view(effect.shape).to(effect.scale))
            return Point(*sides)

        def by_parameter(of_point: Point, power: int) -> Tensor:
            return torch.cat([_by_effect(of_point, effect, power).flatten() for effect in effects])

        def objective(values: Tensor) -> tuple[float, Tensor, Callable[[], Tensor]]:
            loss, gradient, curvature = self.at(point_at(values))
            penalised = loss + values.square().sum().item() / 2
            losses.append(penalised)
            return penalised, by_parameter(gradient, 1) + values, lambda: 1 / (by_parameter(curvature(), 2) + 1)

        losses: list[float] = []
        zeros = torch.zeros(sum(sizes), dtype=torch.float64)
        best = minimise(objective, zeros, tolerance=0, least_gain=tolerance, max_steps=_MAX_STEPS)[0]
        return point_at(best), min(losses)

    def supported(self, point: Point, effect: Effect) -> Effect | None:
        """The effect on the rates, with the spread that has the best evidence for each of the two, if any has."""
        _, gradient, curvature = self.at(point)
        slope, bend = _by_effect(gradient, effect, 1)[..., None], _by_effect(curvature(), effect, 2)[..., None]
        variance = _SPREADS**2
        evidence = (slope**2 * variance / (1 + bend * variance) - (bend * variance).log1p()).sum(dim=(0, 1)) / 2
        gain, best = evidence.max(dim=1)
        spread = _SPREADS[best] * (gain > CLEAR_GAIN)
        return effect._replace(scale=effect.scale * spread) if spread.any() else None

    def complexity(self, point: Point, effects: Sequence[Effect]) -> float:
        """What Laplace's approximation adds to the penalised loss, to give minus the log evidence."""
        curvature = self.at(point)[2]()
        return sum(float(_by_effect(curvature, effect, 2).log1p().sum()) for effect in effects) / 2

    def at(self, point: Point) -> tuple[float, Point, Callable[[], Point]]:
        """The loss, its gradient, and a way to get the curvature that it would have if the truth were known."""
        rates, weights = self.rates_at(point), torch.from_numpy(self._weights)[:, None]
        loss, by_logit, errors, chances = self._expected(rates, point.labels)

        def curvature() -> Point:
            prior = point.labels.sigmoid()
            return Point(torch.from_numpy(chances * rates.table * (1 - rates.table)), prior * (1 - prior) * weights)

        return loss, Point(torch.from_numpy(chances * rates.table - errors), by_logit.mul_(weights)), curvature

    def chances(self, point: Point) -> Doubles:
        """For each rate, the expected number of answers that could have been such an error."""
        return self._expected(self.rates_at(point), point.labels)[-1]

    def _expected(self, rates: SourceRates, logits: Tensor) -> tuple[float, Tensor, Doubles, Doubles]:
        loss, by_logit, true = 0.0, torch.empty_like(logits), np.zeros_like(self._totals)
        for rows, part in self._parts:
            losses, by_logit[rows], groups_on = Likelihood(Evidence.on(part, rates), CPU)(logits[rows])
            beliefs = logits[rows].sigmoid() - by_logit[rows]
            true += part.tally(beliefs.numpy(), groups_on.numpy(), self._weights[rows])
            loss += float((losses.numpy() * self._weights[rows]).sum())
        return loss, by_logit, *error_counts(true, self._totals)


def error_counts(true: Doubles, totals: Doubles) -> tuple[Doubles, Doubles]:
    """From noes and yeses, true and in all, to misses and false alarms and to the chances for each."""
    (true_no, true_yes), (false_no, false_yes) = np.moveaxis(true, -1, 0), np.moveaxis(totals - true, -1, 0)
    return np.stack([true_no, false_yes], -1), np.stack([true_no + true_yes, false_no + false_yes], -1).clip(min=0)


def _by_effect(of_point: Point, effect: Effect, power: int) -> Tensor:
    return (of_point[effect.side] * effect.scale**power).sum_to_size(effect.shape).double()
