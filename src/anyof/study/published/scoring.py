"""The study's three errors, for a whole stack at once. `evaluate` would take longer than the training."""

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Mask
from anyof.learning.gsmll.losses import LabelLoss
from anyof.learning.gsmll.networks import Stack
from anyof.learning.matrices import Features, matrix, tensor
from anyof.learning.task import chunks

METRICS = ["mse", "hamming_loss", "ranking_loss"]

# The width for which `chunks` gives runs that stay in the processor's cache.
_WIDTH = 2048


class Scorer:
    def __init__(self, X: Features, truth: Mask, device: torch.device) -> None:
        n_true = truth.sum(axis=1)
        n_pairs = n_true * (truth.shape[1] - n_true)
        pair_weight = (n_pairs > 0) / np.maximum(n_pairs * np.count_nonzero(n_pairs), 1)
        # Items with more labels come first, so those that have a k-th label are a leading run.
        order = np.argsort(-n_true, kind="stable")
        runs = [order[run] for run in chunks(len(order), _WIDTH)]
        self._parts = [_Part(X[run], truth[run], pair_weight[run], device) for run in runs]
        self._n_cells = truth.size

    def __call__(self, stack: Stack, loss: LabelLoss) -> Tensor:
        """(networks, METRICS), and NaN for a network that has diverged."""
        errors = torch.stack([part.sums(stack, loss) for part in self._parts]).sum(dim=0)
        errors[:, :2] /= self._n_cells
        return errors.where(errors[:, :1].isfinite(), torch.nan)


class _Part:
    def __init__(self, X: Features, truth: Mask, pair_weight: np.ndarray, device: torch.device) -> None:
        self._X, self._truth = matrix(X, device), tensor(truth.T.astype(np.float32), device)
        self._hide_true = tensor(np.where(truth.T, -np.inf, 0).astype(np.float32), device)
        self._pair_weight = tensor(pair_weight.astype(np.float32), device)
        n_true, true_first = truth.sum(axis=1), np.argsort(~truth, axis=1, kind="stable")
        self._kth_labels = [tensor(true_first[n_true > k, k], device) for k in range(n_true.max())]

    def sums(self, stack: Stack, loss: LabelLoss) -> Tensor:
        logits = stack(self._X)
        outputs, of_false = loss.output(logits), logits + self._hide_true
        squares = (outputs - self._truth).square_().sum(dim=(1, 2))
        mistakes = (outputs - 0.5).ge_(0).ne_(self._truth).sum(dim=(1, 2))
        outranking, passes = torch.zeros_like(logits), outputs.new_empty(logits.shape)
        for labels in self._kth_labels:
            of_true, run = logits.gather(1, labels.expand(len(logits), 1, -1)), (..., slice(len(labels)))
            outranking[run].add_(torch.ge(of_false[run], of_true, out=passes[run]))
        return torch.stack([squares, mistakes, outranking.sum(dim=1) @ self._pair_weight], dim=1)
