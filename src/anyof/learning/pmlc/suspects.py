"""The tags that the training set likely lacks, and those that it likely has by mistake."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from anyof.learning.blend import mixed
from anyof.learning.cells import Cells
from anyof.learning.held_out import HeldOut
from anyof.learning.linear import base_rates
from anyof.learning.matrices import Features, tensor
from anyof.learning.pmlc.bounds import Gaussians, Weights, per_cell
from anyof.learning.pmlc.fitting import Fitter
from anyof.learning.pmlc.inference import Settings
from anyof.learning.pmlc.model import LatentModel
from anyof.learning.pmlc.updates import Prior, update_side
from anyof.learning.task import Task, chunks
from anyof.progress import track

_N_FOLDS = 5
# Each part of the labels is hidden in turn, and predicted from the other parts.
_N_LABEL_PARTS = 5
_ITEM_UPDATES = 3
_ITEMS_TO_CALIBRATE = 3000
# A label with fewer yeses is barely learned without the one in question, so all of them would look wrong.
_FEWEST_YESES_TO_DOUBT = 10


def find_suspects(task: Task, fitter: Fitter, settings: Settings, top: int, rng: np.random.Generator) -> pd.DataFrame:
    """The `top` cells of each problem, as item, label, problem and probability.

    A cell is judged by a model that never saw its item, from the item's features and its other labels. A model
    that had seen the cell would agree with it.
    """
    X, supervision, device = task.X, task.supervision, fitter.device
    held_out, cells = HeldOut.in_parts(supervision, [1 / _N_FOLDS] * _N_FOLDS, _N_FOLDS, rng), supervision.cells
    models = [fitter.fit(X[fold.train_rows], fold.train.cells, settings)[0] for fold in track(held_out.folds, "Folds")]

    def judged(model: LatentModel, rows: np.ndarray) -> Tensor:
        informed = _from_other_labels(model, X[rows], cells[rows], settings.B, device)
        return torch.stack([model.logits(X[rows], device), informed])

    sample = held_out.trimmed(_ITEMS_TO_CALIBRATE)
    views = torch.cat([judged(model, fold.held_rows) for model, fold in zip(models, sample.folds, strict=False)], dim=1)
    mix = tensor(sample.best_mix(list(views))[0], device)

    found, is_learned = pd.DataFrame(), tensor(cells.counts()[0] >= _FEWEST_YESES_TO_DOUBT, device)
    for model, fold in zip(models, held_out.folds, strict=True):
        frequency = tensor(base_rates(fold.train).biases, device)
        for rows in (fold.held_rows[part] for part in chunks(*fold.held.answers.shape)):
            members = torch.cat([judged(model, rows), frequency.expand(1, len(rows), -1)])
            logits, is_yes = mixed(members, mix), tensor(cells[rows].ones.toarray() > 0, device)
            found = pd.concat([found, *_most_doubtful(logits, ~is_yes, is_yes & is_learned, rows, top)])
            found = found.sort_values(["problem", "doubt"], ascending=[True, False]).groupby("problem").head(top)
    return found.drop(columns="doubt").reset_index(drop=True)


def _from_other_labels(model: LatentModel, X: Features, cells: Cells, B: float, device: torch.device) -> Tensor:
    """Each cell's logit, once the item's latent vector has taken in its answers on most other labels."""
    start, labels = model.items(X, device), model.label_gaussians(device)
    prior = Prior(start.mean, 1 / start.variance)
    logits = start.mean @ labels.mean.T
    part: np.ndarray = np.arange(cells.shape[1]) % _N_LABEL_PARTS
    for hidden in (part == number for number in range(part.max() + 1) if part.any()):
        weights = Weights.of(Cells(cells.listed[:, ~hidden], cells.rest, cells.unplaced), B, device)
        items, shown = start, Gaussians(labels.mean[~hidden], labels.variance[~hidden])
        for _ in range(_ITEM_UPDATES):
            items, _ = update_side(per_cell, weights, items, shown, prior)
        logits[:, hidden] = items.mean @ labels.mean[hidden].T
    return logits + tensor(model.offsets, device)


def _most_doubtful(
    logits: Tensor, absent: Tensor, present: Tensor, rows: np.ndarray, top: int
) -> Iterator[pd.DataFrame]:
    for problem, doubt, among in (("missing", logits, absent), ("wrong", -logits, present)):
        doubts, places = doubt.masked_fill(~among, -torch.inf).flatten().topk(min(top, int(among.sum())))
        item, label = np.divmod(places.cpu().numpy(), logits.shape[1])
        columns = {"probability": logits.take(places).sigmoid().cpu().numpy(), "doubt": doubts.cpu().numpy()}
        yield pd.DataFrame({"item": rows[item], "label": label, "problem": problem, **columns})
