"""One fit of PMLC, with given settings."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from anyof.learning.cells import Cells
from anyof.learning.matrices import Features, Floats, spread, tensor
from anyof.learning.pmlc.bounds import FORMS, Weights
from anyof.learning.pmlc.inference import Inference, Settings
from anyof.learning.pmlc.model import LatentModel, Process
from anyof.learning.task import chunks
from anyof.progress import track

# With more labels the dense form is several times slower, and no longer the more accurate.
_MOST_DENSE_LABELS = 256
# A listed cell costs the sparse form about as much as this many cells cost the dense one.
_SPARSE_COST = 8
_MOST_CELLS_FOR_OFFSETS = 2**27
_OFFSET_STEPS = 5


@dataclass(frozen=True)
class Fitter:
    """How to fit, whatever the data and settings. `form` may be "auto"."""

    device: torch.device
    form: str = "auto"
    max_sweeps: int = 25
    tol: float = 1e-3
    is_linear: bool = True

    def fit(self, X: Features, cells: Cells, settings: Settings) -> tuple[LatentModel, list[float]]:
        """The model, and the ELBO before each sweep."""
        inference = Inference(X, self._process(X), cells, settings, FORMS[self.form_for(cells)], self.device)
        trace: list[float] = []
        for _ in track(range(self.max_sweeps), "Sweeps"):
            trace.append(inference.sweep())
            if len(trace) > 1 and abs(trace[-1] - trace[-2]) < self.tol * abs(trace[-1]):
                break
        model = inference.model()
        return replace(model, offsets=_offsets(model, X, cells, self.device)), trace

    def form_for(self, cells: Cells) -> str:
        if self.form != "auto":
            return self.form
        n_items, n_labels = cells.shape
        return "dense" if n_labels <= _MOST_DENSE_LABELS + _SPARSE_COST * cells.listed.nnz / n_items else "sparse"

    def _process(self, X: Features) -> Process:
        if not self.is_linear:
            return Process(np.zeros(X.shape[1], np.float32), 1.0, has_residual=True)
        # Centred, and scaled so that k(x, x) averages 1 as the RBF kernel's does.
        return Process(X.mean(axis=0, dtype=float).astype(np.float32), spread(X), has_residual=False)


def _offsets(model: LatentModel, X: Features, cells: Cells, device: torch.device) -> Floats:
    """For each label, the shift that makes its probabilities on the known cells add up to its yeses.

    A yes weighs B, so the logits are too high; by less than log B, though, since the priors shrink them.
    """
    wanted = tensor(cells.log_odds(), device)
    sample = slice(None, None, 1 + cells.shape[0] * cells.shape[1] // _MOST_CELLS_FOR_OFFSETS)
    items, labels = model.items(X[sample], device).mean, tensor(model.labels, device)
    known = Weights.of(cells[sample], 1, device)

    def sums(rows: slice, offsets: Tensor) -> Tensor:
        # Where a label has no known cell, all items count alike.
        weights, p = known.dense(rows).add_(1e-6), torch.addmm(offsets, items[rows], labels.T).sigmoid_()
        of_yes = weights * p
        return torch.stack([of_yes.sum(dim=0), weights.sub_(of_yes).sum(dim=0), of_yes.mul_(1 - p).sum(dim=0)])

    offsets = torch.zeros_like(wanted)
    for _ in range(_OFFSET_STEPS):
        yes, no, slope = torch.stack([sums(rows, offsets) for rows in chunks(len(items), len(labels))]).sum(0) + 1e-12
        # Newton's step on the log-odds of the total, cut short where that is nearly flat.
        offsets += (wanted - (yes / no).log()) / (slope / yes + slope / no).clamp(0.25, 1)
    return offsets.cpu().numpy()
