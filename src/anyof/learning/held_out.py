"""The answers that are held out, and the mix of models that explains them best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from anyof.answers.records import Ints
from anyof.evaluation.splits import assign_parts
from anyof.learning.blend import Model, log_count, mixed
from anyof.learning.linear import base_rates
from anyof.learning.matrices import Features, Floats, tensor
from anyof.learning.task import Supervision, Task

FEWEST_ITEMS = 10

_MOST_ITEMS_IN_FOLDS = 5000
# Held-out logits are kept for every candidate, so their number is capped.
_MOST_ITEMS, MOST_CELLS = 10_000, 2**24
# The pull towards a plain average, which decides when held-out answers are few.
_RIDGE = 3.0


@dataclass(frozen=True)
class Fold:
    train_rows: Ints
    held_rows: Ints
    train: Supervision
    held: Supervision

    def training_task(self, X: Features) -> Task:
        return Task(X[self.train_rows], self.train)

    def held_task(self, X: Features) -> Task:
        return Task(X[self.held_rows], self.held)


@dataclass(frozen=True)
class HeldOut:
    """Folds, and the answers that they hold out. Out-of-fold logits list the items fold after fold."""

    folds: list[Fold]
    supervision: Supervision

    @classmethod
    def of(cls, supervision: Supervision, rng: np.random.Generator) -> HeldOut | None:
        """Five folds for a small set, three for a middling one, and one held-out part for a large one."""
        n_items = len(supervision)
        if n_items < FEWEST_ITEMS:
            return None
        most = _most_items(supervision)
        if n_items > min(most, _MOST_ITEMS_IN_FOLDS):
            share = min(0.2, most / n_items)
            return cls.in_parts(supervision, [share, 1 - share], 1, rng)
        return cls.covering(supervision, rng)

    @classmethod
    def covering(cls, supervision: Supervision, rng: np.random.Generator) -> HeldOut:
        """Folds that hold out every item once."""
        n_folds = 5 if len(supervision) < 2000 else 3
        return cls.in_parts(supervision, [1 / n_folds] * n_folds, n_folds, rng)

    @classmethod
    def in_parts(cls, supervision: Supervision, shares: list[float], n_folds: int, rng: np.random.Generator) -> HeldOut:
        """Cut the items into parts of these shares, and hold out each of the first `n_folds` in turn."""
        part = assign_parts(supervision.answers, shares, rng)
        rows = [(np.flatnonzero(part != fold), np.flatnonzero(part == fold)) for fold in range(n_folds)]
        folds = [Fold(train, held, supervision[train], supervision[held]) for train, held in rows]
        return cls(folds, supervision[np.concatenate([held for _, held in rows])])

    def trimmed(self, enough: int) -> HeldOut:
        """Only as many folds as hold out `enough` items; of a fold that is too large to score, a sample."""
        sizes = np.cumsum([len(fold.held) for fold in self.folds])
        n_folds = min(int(np.searchsorted(sizes, enough)) + 1, len(sizes))
        stride = -(-sizes[n_folds - 1] // _most_items(self.supervision))
        folds, places = [], []
        for fold, end in zip(self.folds[:n_folds], sizes, strict=False):
            kept = np.arange(0, len(fold.held), stride)
            folds.append(replace(fold, held_rows=fold.held_rows[kept], held=fold.held[kept]))
            places.append(end - len(fold.held) + kept)
        return HeldOut(folds, self.supervision[np.concatenate(places)])

    @property
    def rows(self) -> Ints:
        return np.concatenate([fold.held_rows for fold in self.folds])

    @cached_property
    def frequency(self) -> Tensor:
        """The out-of-fold logits of label frequency alone."""
        biases = [tensor(base_rates(fold.train).biases, self.supervision.device) for fold in self.folds]
        return torch.cat([row.expand(len(fold.held), -1) for row, fold in zip(biases, self.folds, strict=True)])

    def release(self) -> None:
        """Once no more models will be trained on the folds."""
        _ = self.frequency
        for fold in self.folds:
            fold.train.release()

    def logits(self, models: Sequence[Model], X: Features) -> Tensor:
        """The out-of-fold logits of one model a fold."""
        pairs = zip(models, self.folds, strict=True)
        return torch.cat([model.logits(X[fold.held_rows], self.supervision.device) for model, fold in pairs])

    def score(self, logits: Tensor) -> float:
        """The mean log-likelihood."""
        return -self.supervision.loss(logits) / float(self.supervision.weights.sum())

    def calibrated_score(self, logits: Tensor) -> float:
        """A model is judged as it will be used, after calibration: a timid or a bold one may rank best."""
        return self.score(self.best_mix([logits], tolerance=1e-4)[1])

    def best_mix(self, members: list[Tensor], tolerance: float = 1e-5) -> tuple[Floats, Tensor]:
        """The mix of these members and, last, label frequency; and the logits that it gives.

        Frequency may get a negative weight, which sharpens what the features say without sharpening the
        base rates, or a positive one, which gives base rates back to a model with pooled biases.
        """
        logits = torch.stack([*members, self.frequency])
        start = np.array([1 / len(members)] * len(members) + [0.0, 0.0, 0.0])
        # Centring the members and the count decouples the weights from the shift, for faster convergence.
        average = logits[:-1].mean(dim=0)
        likely = average.sigmoid() / average.sigmoid().sum().clamp(min=1e-30)
        levels, level = (logits * likely).sum(dim=(1, 2)), (average * likely).sum()
        usual_count = log_count(average).mean()
        n_items = float(self.supervision.weights.sum())

        def as_mix(point: Tensor) -> Tensor:
            weights, rivalry, shift = point[:-2], point[-2], point[-1]
            return torch.cat([weights, torch.stack([level - weights @ levels, rivalry, shift + rivalry * usual_count])])

        @torch.enable_grad()
        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            point = logits.new_tensor(values, requires_grad=True)
            total, gradient = _RIDGE / 2 * np.sum((values - start) ** 2), _RIDGE * (values - start)
            for batch in self.supervision.batches:
                z = mixed(logits[:, batch.rows], as_mix(point))
                loss, by_logit = batch.loss(z.detach())
                total += loss
                gradient += torch.autograd.grad((z * by_logit).sum(), point)[0].cpu().numpy()
            return total / n_items, gradient / n_items

        most_rivalry = float(self.supervision.n_labels > 2)
        bounds = [(0.0, None)] * len(members) + [(None, None), (0.0, most_rivalry), (None, None)]
        best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": tolerance}).x
        mix = as_mix(logits.new_tensor(best))
        return mix.cpu().numpy(), mixed(logits, mix)


def _most_items(supervision: Supervision) -> int:
    return min(_MOST_ITEMS, max(FEWEST_ITEMS, MOST_CELLS // 2 // supervision.n_labels))
