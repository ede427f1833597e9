"""A check of the finished logits against trusted items.

Rates assume that a source errs at random. If it errs by what the item looks like, the model learns those errors
as labels, and only trusted items can show it.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from anyof.answers.records import Ints
from anyof.evaluation.truth import FEWEST_TRUSTED_ITEMS
from anyof.learning.blend import Correction
from anyof.learning.sources.fitting import CLEAR_GAIN, LABELS, Effect, Point, RateFitter
from anyof.learning.task import Supervision

# The priors' standard deviations, and the tolerance in nats.
_OF_STRETCH, _OF_SHIFT, _OF_LABELS = 0.5, 1.0, (0.0, 0.3, 1.0)
_TOLERANCE = 0.01


def trusted_correction(supervision: Supervision, out_of_fold: Tensor) -> Correction | None:
    """A stretch, and a shift for each label, if the trusted items clearly call for them."""
    answers = supervision.answers
    rows: Ints = np.flatnonzero(answers.trusted_items)
    if not FEWEST_TRUSTED_ITEMS <= len(rows) < len(answers):
        return None
    checked = supervision[rows].normalised()
    fitter = RateFitter(checked, np.zeros((len(answers.errors), 2), bool))
    logits = out_of_fold[rows].cpu()
    start, centred = Point(torch.zeros(checked.rates.table.shape), logits), logits - logits.mean(dim=0)
    shared = [Effect(LABELS, (1, 1), _OF_STRETCH * centred), Effect(LABELS, (1, 1), torch.tensor(_OF_SHIFT))]

    def judged(spread: float) -> tuple[float, Tensor]:
        effects = [*shared, Effect(LABELS, (1, logits.shape[1]), torch.tensor(spread))]
        point, loss = fitter.fit(start, effects, _TOLERANCE)
        return loss + fitter.complexity(point, effects), point.labels

    loss, fitted = min(map(judged, _OF_LABELS), key=lambda pair: pair[0])
    if fitter.at(start)[0] - loss < CLEAR_GAIN:
        return None
    stretch = float(((fitted - fitted.mean(dim=0)) * centred).sum() / centred.square().sum().clamp(min=1e-9))
    return Correction(stretch, (fitted - stretch * logits).mean(dim=0).numpy()) if stretch > 0 else None


def favouring_trusted(supervision: Supervision) -> Supervision:
    """Weights halfway, on a log scale, from each item counting alike to trusted and other items counting alike."""
    is_trusted = supervision.answers.trusted_items
    factor = max(1, (~is_trusted).sum() / is_trusted.sum()) ** 0.5
    return replace(supervision, weights=(supervision.weights * factor**is_trusted).astype(np.float32)).normalised()
