"""Where to cut probabilities into tags."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

# Even in the logit, so that rare labels' small probabilities are resolved too.
_CANDIDATES = expit(np.linspace(-8, 4, 601))
_NEAR_BEST = 0.995


def best_f1_threshold(probabilities: NDArray[Any], beliefs: NDArray[Any], weights: NDArray[Any]) -> float:
    """The threshold with the best expected micro-F1, when each cell is true with probability `beliefs`.

    With complete labels that is plain F1. With unknown cells or groups the beliefs are the posterior,
    so every answer counts for as much as it tells. `weights` has an entry for each item.
    """
    passed = np.searchsorted(_CANDIDATES, probabilities.ravel(), side="right")

    def at_or_above(amounts: NDArray[Any]) -> NDArray[np.float64]:
        return np.bincount(passed, amounts.ravel(), len(_CANDIDATES) + 1)[::-1].cumsum()[::-1].astype(float)

    hits = at_or_above(beliefs * weights[:, None])
    tags = at_or_above(np.broadcast_to(weights[:, None], beliefs.shape))
    if hits[0] < 0.5 * weights.min():
        return 0.5
    f1 = 2 * hits[1:] / (hits[0] + tags[1:])
    # The very best point of a flat, noisy curve is luck; the middle of its top is steadier.
    near_best = _CANDIDATES[f1 >= _NEAR_BEST * f1.max()]
    return float(near_best[len(near_best) // 2])
