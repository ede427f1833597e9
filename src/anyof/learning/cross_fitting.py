"""Every item's logits from a model that never saw its answers."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Ints
from anyof.learning.held_out import FEWEST_ITEMS, MOST_CELLS, HeldOut
from anyof.learning.sources.learner import RateLearner
from anyof.learning.task import Task, chunks
from anyof.learning.trainer import Recipe, best_blend, train, try_models
from anyof.progress import track


def cross_fitted(
    task: Task, recipe: Recipe, learner: RateLearner | None, rng: np.random.Generator
) -> Iterator[tuple[Ints, Tensor]]:
    """Some rows and their logits, until all are done. By the first of them the learner has its final rates."""
    supervision, device = task.supervision, task.supervision.device
    if task.X.shape[1] == 0 or len(supervision) < FEWEST_ITEMS:
        frequency = train(Task(task.X[:, :0], supervision), recipe, None, rng).blend
        everything = np.arange(len(supervision))
        yield from ((everything[part], logits) for part, logits in frequency.logits(task.X[:, :0], device))
        return
    held_out = HeldOut.covering(supervision, rng)
    if len(supervision) * supervision.n_labels <= MOST_CELLS:
        with torch.inference_mode(False):
            logits = best_blend(try_models(task, recipe, held_out, rng), held_out, learner).logits
        yield from ((held_out.rows[part], logits[part]) for part in chunks(*supervision.answers.shape))
        return
    # Too many logits to keep for each model tried, so each fold gets a whole tagger of its own.
    if learner:
        train(task, recipe, learner, rng)
        supervision = supervision.with_rates(learner.rates)
    for fold in track(held_out.folds, "Out of fold"):
        blend = train(Task(task.X[fold.train_rows], supervision[fold.train_rows]), recipe, None, rng).blend
        yield from ((fold.held_rows[part], logits) for part, logits in blend.logits(task.X[fold.held_rows], device))
