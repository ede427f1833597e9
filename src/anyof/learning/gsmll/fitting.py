"""One GS-MLL network from end to end: choose its pace, train it, and record how that went."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from anyof.answers.records import Ints
from anyof.data.features import Featurizer
from anyof.data.features.numbers import Raw
from anyof.errors import InputError
from anyof.evaluation.splits import assign_parts
from anyof.evaluation.thresholds import Curve
from anyof.learning.blend import ALONE, Blend, Member, Trained
from anyof.learning.gsmll.groups import Groups
from anyof.learning.gsmll.networks import Perceptron, Stack
from anyof.learning.gsmll.search import search_pace
from anyof.learning.gsmll.training import Examples, Pace, Regimen, train_stack
from anyof.learning.held_out import FEWEST_ITEMS
from anyof.learning.matrices import Features, spread
from anyof.learning.task import Task
from anyof.progress import track

_N_FOLDS = 5
# From here on, one fold holds enough groups to tell powers of ten apart.
_ITEMS_FOR_ONE_FOLD = 500


class _Fold(NamedTuple):
    train: Examples
    held: Examples
    held_rows: Ints


def at_published_scale(featurizer: Featurizer, X: Features) -> tuple[Featurizer, Features]:
    """Rows of about unit length, as yeast's are, so that a pace means the same on any data. Raw X is left alone."""
    if isinstance(featurizer.scaler, Raw):
        return featurizer, X
    gain = spread(X) ** -0.5
    return replace(featurizer, gain=gain), X * np.float32(gain)


def fit_gsmll(
    task: Task,
    groups: Groups,
    regimen: Regimen,
    given: tuple[float | None, float | None],
    threshold: float | None,
    validation: tuple[Features, Groups] | None,
) -> Trained:
    """`given` are the step size and weight decay. None, there or as `threshold`, leaves it to held-out groups."""
    folds = list(_folds(task, groups, regimen)) if None in (*given, threshold) else []

    def held_out_losses(paces: list[Pace]) -> list[float]:
        by_fold = [_held_out_losses(fold, paces) for fold in track(folds, "Search")]
        # Without folds all paces tie, and the search stays where it starts.
        return np.mean(by_fold or [np.zeros(len(paces))], axis=0).tolist()

    pace, tried = search_pace(held_out_losses, regimen.optimizer, *given)
    watched = {"loss": Examples(task.X, [groups], regimen)}
    if validation:
        watched["validation_loss"] = Examples(validation[0], [validation[1]], regimen)
    history: dict[str, list[float]] = {name: [] for name in watched}

    def record(stack: Stack) -> None:
        for name, examples in watched.items():
            history[name].append(examples.mean_loss(stack).item())
        if not math.isfinite(history["loss"][-1]):
            raise InputError(f"Training diverged at the step size {pace.step_size:g}. Lower it, or leave it to 'auto'.")

    network = _network(train_stack(watched["loss"], [pace], record), regimen)
    curve = _curve(task, folds, pace) if folds and threshold is None else None
    if threshold is None:
        threshold = curve.best_f1() if curve else 0.5
    blend = Blend([Member("gsmll", None, network)], ALONE, task.supervision.n_labels)
    search = [[*tried_pace, loss] for tried_pace, loss in tried.items() if folds]
    return Trained(blend, threshold, pace._asdict() | {"search": search, "history": history}, curve)


def _folds(task: Task, groups: Groups, regimen: Regimen) -> Iterator[_Fold]:
    n_items = len(task.supervision)
    if n_items < FEWEST_ITEMS:
        return
    part = assign_parts(task.supervision.answers, [1 / _N_FOLDS] * _N_FOLDS, np.random.default_rng(regimen.seed))
    for fold in range(_N_FOLDS if n_items < _ITEMS_FOR_ONE_FOLD else 1):
        train, held = np.flatnonzero(part != fold), np.flatnonzero(part == fold)
        examples = [Examples(task.X[rows], [groups[rows]], regimen) for rows in (train, held)]
        yield _Fold(examples[0], examples[1], held)


def _held_out_losses(fold: _Fold, paces: Sequence[Pace]) -> np.ndarray:
    stacks = [paces] if fold.train.regimen.optimizer == "sgd" else [[pace] for pace in paces]
    return torch.cat([fold.held.mean_loss(train_stack(fold.train, stack)) for stack in stacks]).cpu().numpy()


def _network(stack: Stack, regimen: Regimen) -> Perceptron:
    return stack.network(0, linear_output=regimen.loss == "squared_linear")


def _curve(task: Task, folds: list[_Fold], pace: Pace) -> Curve:
    regimen, held = folds[0].train.regimen, task.supervision[np.concatenate([fold.held_rows for fold in folds])]
    logits = [_network(train_stack(f.train, [pace]), regimen).logits(f.held.X, regimen.device) for f in folds]
    return held.curve(torch.cat(logits))
